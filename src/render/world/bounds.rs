//! Boxes and frusta, in the forms that are quickest to test.

use glam::{Mat4, Vec3, Vec3A, Vec4};

use crate::{Frustum, scene::Aabb};

/// A box along the world's axes.
#[derive(Clone, Copy)]
pub(in crate::render) struct Bounds {
    pub center: Vec3A,
    pub half_size: Vec3A,
}

impl From<Aabb> for Bounds {
    fn from(aabb: Aabb) -> Self {
        Self { center: aabb.center().into(), half_size: aabb.half_size().into() }
    }
}

impl Bounds {
    pub const EMPTY: Self = Self { center: Vec3A::ZERO, half_size: Vec3A::NEG_INFINITY };

    pub fn transformed(&self, by: &glam::Affine3A) -> Self {
        Self {
            center: by.transform_point3a(self.center),
            half_size: by.matrix3.abs() * self.half_size,
        }
    }

    /// Of those that are finite. It is a little larger, so that rounding loses none of them.
    pub fn around(all: &[Self]) -> Self {
        let grow = |(min, max): (Vec3A, Vec3A), one: &Self| {
            (min.min(one.center - one.half_size), max.max(one.center + one.half_size))
        };
        let finite = all.iter().filter(|one| (one.center.abs() + one.half_size).is_finite());
        let (min, max) = finite.fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), grow);
        if min.x > max.x {
            return Self::EMPTY;
        }
        let slack = 2.0 * f32::EPSILON * min.abs().max(max.abs());
        Self { center: 0.5 * min + 0.5 * max, half_size: 0.5 * max - 0.5 * min + slack }
    }

    pub fn to_aabb(self) -> Option<Aabb> {
        let (min, max) = (self.center - self.half_size, self.center + self.half_size);
        Some(Aabb { min: min.into(), max: max.into() }).filter(|aabb| !aabb.is_empty())
    }
}

/// A frustum around an origin of its own, which keeps it precise far from the world's.
#[derive(Clone, Copy)]
pub(in crate::render) struct Volume {
    /// A plane in each row, so that one product tests four.
    planes: [Mat4; 2],
    origin: Vec3A,
}

impl Volume {
    pub fn new(clip_from_offset: Mat4, origin: Vec3) -> Self {
        let [left, right, bottom, top, near, far] =
            Frustum::from_clip_from_world(clip_from_offset).planes;
        let planes =
            [Mat4::from_cols(left, right, bottom, top), Mat4::from_cols(near, far, near, far)];
        Self { planes: planes.map(|rows| rows.transpose()), origin: origin.into() }
    }

    pub fn without_near_plane(self) -> Self {
        let far = self.planes[1].row(1);
        Self { planes: [self.planes[0], Mat4::from_cols(far, far, far, far).transpose()], ..self }
    }

    #[inline]
    pub fn touches(&self, bounds: &Bounds) -> bool {
        let (center, half_size) =
            ((bounds.center - self.origin).extend(1.0), bounds.half_size.extend(0.0));
        let depth_inside = |planes: &Mat4| planes * center + planes.abs() * half_size;
        depth_inside(&self.planes[0]).min(depth_inside(&self.planes[1])).cmpge(Vec4::ZERO).all()
    }
}
