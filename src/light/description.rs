use std::f32::consts::PI;

use glam::{Vec2, Vec3};

use super::LightError;
use crate::non_exhaustive::NonExhaustive;

/// Longer ranges are cut to this many metres, so that a range's square is a finite `f32`.
pub const MAX_RANGE: f32 = 1e18;

/// A light without a range ends where it falls to display white divided by this.
const CUTOFF_RATIO: f32 = 1024.0;

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Parallel rays, everywhere. Intensity is in lux.
    Directional,
    /// Shines equally in all directions. Intensity is in candela.
    Point,
    /// A cone. Intensity is in candela.
    Spot {
        /// The half-angle in radians within which it is at full strength. At or above `outer`, the
        /// edge is hard.
        inner: f32,
        /// The half-angle in radians, up to pi, outside which it is dark.
        outer: f32,
    },
    /// A glowing rectangle centred on the position. Intensity is in nits (cd/m²).
    Area {
        /// The direction of its width.
        right: Vec3,
        /// Its whole width and height in metres.
        size: Vec2,
        /// Whether its back shines too.
        two_sided: bool,
    },
}

/// A plain description of one light. Start from a constructor: `Light { tag, ..Light::point(..) }`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Its shape.
    pub kind: LightKind,
    /// Where it is, in the world. A directional light ignores this.
    pub position: Vec3,
    /// The way the light travels, of any length. A point light ignores this.
    pub direction: Vec3,
    /// Linear RGB.
    pub color: Vec3,
    /// Scales the colour, in the unit that [`LightKind`] gives.
    pub intensity: f32,
    /// The distance in metres at which it reaches zero, from the nearest point of an area light.
    /// Infinite means none: the light then ends where it falls below 1/1024 of display white.
    pub range: f32,
    /// The size of the source in metres, which softens its shadows, and the falloff close to it.
    pub source_radius: f32,
    /// Whether walls stop it. They do, unless this is turned off.
    pub casts_shadow: bool,
    /// A disabled light keeps its handle and costs a build nothing.
    pub enabled: bool,
    /// The game's own number, which column updates hand back to tell which light a row is.
    pub tag: u32,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Light {
    /// A point light of `intensity` candela, with no range and a 1 cm source.
    pub fn point(position: Vec3, color: Vec3, intensity: f32) -> Self {
        Self {
            kind: LightKind::Point,
            position,
            direction: Vec3::NEG_Z,
            color,
            intensity,
            range: f32::INFINITY,
            source_radius: 0.01,
            casts_shadow: true,
            enabled: true,
            tag: 0,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }

    /// A spot of `intensity` candela. `inner` and `outer` are half-angles in radians.
    pub fn spot(
        position: Vec3,
        direction: Vec3,
        color: Vec3,
        intensity: f32,
        inner: f32,
        outer: f32,
    ) -> Self {
        let kind = LightKind::Spot { inner, outer };
        Self { kind, direction, ..Self::point(position, color, intensity) }
    }

    /// A sun or moon whose light travels along `direction`.
    pub fn directional(direction: Vec3, color: Vec3, lux: f32) -> Self {
        Self { kind: LightKind::Directional, direction, ..Self::point(Vec3::ZERO, color, lux) }
    }

    /// A one-sided rectangle that faces `direction`, with its width along `right`.
    pub fn area(
        position: Vec3,
        direction: Vec3,
        right: Vec3,
        size: Vec2,
        color: Vec3,
        nits: f32,
    ) -> Self {
        let kind = LightKind::Area { right, size, two_sided: false };
        Self { kind, direction, ..Self::point(position, color, nits) }
    }

    /// Sets [`Self::range`].
    #[must_use]
    pub fn with_range(self, range: f32) -> Self {
        Self { range, ..self }
    }

    /// Sets [`Self::source_radius`].
    #[must_use]
    pub fn with_source_radius(self, source_radius: f32) -> Self {
        Self { source_radius, ..self }
    }

    /// Sets [`Self::casts_shadow`].
    #[must_use]
    pub fn with_shadow(self, casts_shadow: bool) -> Self {
        Self { casts_shadow, ..self }
    }

    /// Sets [`Self::enabled`].
    #[must_use]
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled, ..self }
    }

    /// Sets [`Self::tag`].
    #[must_use]
    pub fn with_tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// Sets whether an area light's back shines. Other kinds are unchanged.
    #[must_use]
    pub fn with_two_sided(mut self, both: bool) -> Self {
        if let LightKind::Area { two_sided, .. } = &mut self.kind {
            *two_sided = both;
        }
        self
    }

    /// Whether it is a point, spot or area light.
    pub fn is_local(&self) -> bool {
        self.kind != LightKind::Directional
    }

    /// The radius of the sphere outside which a local light is dark, at `exposure`.
    pub fn reach(&self, exposure: f32) -> f32 {
        let (fixed, glow) = self.reach_terms();
        fixed + glow_range(glow, exposure.sqrt())
    }

    /// Splits the reach into a fixed part, and a part that grows with the root of the exposure.
    pub(super) fn reach_terms(&self) -> (f32, f32) {
        let (half_diagonal, area) = match self.kind {
            LightKind::Area { size, .. } => (size.length() / 2.0, size.element_product()),
            _ => (0.0, 1.0),
        };
        if self.range.is_finite() {
            return (half_diagonal + self.range.min(MAX_RANGE), 0.0);
        }
        let peak = self.color.max_element() * self.intensity;
        (half_diagonal, (peak.sqrt() * area.sqrt() * CUTOFF_RATIO.sqrt()).min(f32::MAX))
    }

    /// Checks the light as [`LightSet::add`](super::LightSet::add) does.
    pub fn validate(&self) -> Result<(), LightError> {
        finite("position", self.position.is_finite())?;
        finite("direction", self.direction.is_finite())?;
        amounts("colour", &self.color.to_array())?;
        amounts("intensity", &[self.intensity])?;
        finite("colour times intensity", (self.color * self.intensity).is_finite())?;
        if self.range != f32::INFINITY {
            amounts("range", &[self.range])?;
        }
        amounts("source radius", &[self.source_radius, self.source_radius.powi(2)])?;
        if self.kind != LightKind::Point && self.direction == Vec3::ZERO {
            return Err(LightError::NoDirection);
        }
        match self.kind {
            LightKind::Spot { inner, outer } => {
                amounts("cone angle", &[inner, outer])?;
                if outer > PI.next_up() {
                    return Err(LightError::ConeTooWide);
                }
            }
            LightKind::Area { right, size, .. } => {
                amounts("size", &[size.x, size.y, size.length_squared()])?;
                finite("right axis", right.is_finite())?;
                if unit(right).cross(unit(self.direction)).length() < 1e-4 {
                    return Err(LightError::NoRightAxis);
                }
            }
            LightKind::Directional | LightKind::Point => {}
        }
        Ok(())
    }
}

/// The range of a light that has none of its own.
#[inline(always)]
pub(super) fn glow_range(glow: f32, root_exposure: f32) -> f32 {
    (glow * root_exposure).min(MAX_RANGE)
}

/// Normalises in `f64`, where no finite `f32` vector's length overflows or vanishes.
pub(super) fn unit(vector: Vec3) -> Vec3 {
    vector.as_dvec3().normalize_or_zero().as_vec3()
}

pub(super) fn finite(name: &'static str, is_finite: bool) -> Result<(), LightError> {
    if is_finite { Ok(()) } else { Err(LightError::NotFinite(name)) }
}

fn amounts(name: &'static str, values: &[f32]) -> Result<(), LightError> {
    finite(name, values.iter().all(|value| value.is_finite()))?;
    if values.iter().any(|&value| value < 0.0) { Err(LightError::Negative(name)) } else { Ok(()) }
}
