//! Boxes in SIMD registers, which stay finite whatever they hold.

use glam::{Affine3A, Vec3A};

/// Four roundings' worth, as a share of a number's size.
const ROUNDING: f32 = 2.0 * f32::EPSILON;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3A::MAX, max: Vec3A::MIN };
    const EVERYTHING: Self = Self { min: Vec3A::MIN, max: Vec3A::MAX };

    pub fn point(point: Vec3A) -> Self {
        Self { min: point, max: point }
    }

    pub fn around(center: Vec3A, half_size: Vec3A) -> Self {
        Self {
            min: (center - half_size).max(Vec3A::MIN),
            max: (center + half_size).min(Vec3A::MAX),
        }
    }

    pub fn of(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::EMPTY, Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn contains(self, other: Self) -> bool {
        (self.min.cmple(other.min) & self.max.cmpge(other.max)).all()
    }

    pub fn center(self) -> Vec3A {
        self.min * 0.5 + self.max * 0.5
    }

    pub fn half_size(self) -> Vec3A {
        self.max * 0.5 - self.min * 0.5
    }

    /// With room for the rounding of itself and of [`Self::center`].
    pub fn padded_half_size(self) -> Vec3A {
        let padding = self.min.abs().max(self.max.abs()) * ROUNDING + f32::MIN_POSITIVE;
        (self.half_size() + padding).min(Vec3A::MAX)
    }

    /// Half the surface, capped so that any sum of areas is finite.
    pub fn area(self) -> f32 {
        let size = (self.max - self.min).clamp(Vec3A::ZERO, Vec3A::splat(1e13));
        size.dot(Vec3A::new(size.y, size.z, size.x))
    }

    /// Holds the exact image of this box, as far as that is finite.
    pub fn transformed(self, transform: &Affine3A) -> Self {
        let (center, matrix) =
            (transform.transform_point3a(self.center()), transform.matrix3.abs());
        let rounding = self.min.abs().max(self.max.abs()) * (2.0 * ROUNDING);
        let half_size =
            matrix * (self.half_size() + rounding) + transform.translation.abs() * f32::EPSILON;
        let is_finite = center.abs().cmple(Vec3A::MAX) & half_size.cmple(Vec3A::MAX);
        if is_finite.all() { Self::around(center, half_size) } else { Self::EVERYTHING }
    }
}
