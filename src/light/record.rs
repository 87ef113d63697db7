use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::description::{glow_range, unit};
use super::{Light, LightKind, MAX_RANGE};

/// A cone whose ramp is 1 in every direction.
const NO_CONE: [f32; 4] = [4.0, 1.0, -1.0, 0.0];

/// One light as shaders read it: 64 bytes, laid out the same in std140, std430 and an HLSL cbuffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GpuLight {
    /// Along the world's axes, relative to the camera's position.
    pub position: Vec3,
    /// The radius of the bounding sphere: the range, plus half the diagonal of an area light.
    pub reach: f32,
    /// Colour times intensity times the budget's fade, without exposure.
    pub color: Vec3,
    /// The source radius squared. For an area light, its range.
    pub softness: f32,
    /// The way the light travels: a unit vector along the world's axes.
    pub direction: Vec3,
    /// The kind in bits 0 and 1, [`Self::TWO_SIDED`] and [`Self::NO_SHADOW`]. Bits 8 to 31 are zero, for the renderer.
    pub flags: u32,
    /// Spot: `1 - cos outer`, `1 / (cos inner - cos outer)`, `cos outer`, `sin outer`. Point: a
    /// cone that is 1 everywhere. Area: the right axis times half the width, then half the height.
    pub shape: [f32; 4],
}

impl GpuLight {
    /// The bits of [`Self::flags`] that hold the kind.
    pub const KIND_MASK: u32 = 3;
    /// The kind of a point light.
    pub const POINT: u32 = 0;
    /// The kind of a spot.
    pub const SPOT: u32 = 1;
    /// The kind of an area light.
    pub const AREA: u32 = 2;
    /// The kind of a directional light.
    pub const DIRECTIONAL: u32 = 3;
    /// The flag of an area light whose back shines.
    pub const TWO_SIDED: u32 = 4;
    /// The flag of a light whose [`Light::casts_shadow`] is off.
    pub const NO_SHADOW: u32 = 8;

    /// The record of a valid light, for a camera at `eye` with the given exposure.
    pub fn new(light: &Light, eye: Vec3, exposure: f32) -> Self {
        let template = Self::template(light);
        if !light.is_local() {
            return template;
        }
        template.placed(light.position - eye, exposure.sqrt())
    }

    /// [`Self::POINT`], [`Self::SPOT`], [`Self::AREA`] or [`Self::DIRECTIONAL`].
    pub fn kind(&self) -> u32 {
        self.flags & Self::KIND_MASK
    }

    /// The part of a record that no view changes. Until [`Self::placed`] fills in the position,
    /// `position.x` holds the factor by which the range grows with the root of the exposure.
    pub(super) fn template(light: &Light) -> Self {
        let direction = unit(light.direction);
        let (reach, glow) = light.reach_terms();
        let point = Self {
            position: Vec3::X * glow,
            reach,
            color: light.color * light.intensity,
            softness: light.source_radius * light.source_radius,
            direction: if direction == Vec3::ZERO { Vec3::NEG_Z } else { direction },
            flags: Self::POINT,
            shape: NO_CONE,
        };
        let record = match light.kind {
            LightKind::Point => point,
            LightKind::Directional => {
                Self { position: Vec3::ZERO, reach: 0.0, flags: Self::DIRECTIONAL, ..point }
            }
            LightKind::Spot { inner, outer } => {
                Self { flags: Self::SPOT, shape: cone(inner, outer), ..point }
            }
            LightKind::Area { right, size, two_sided } => {
                let right = unit(right).reject_from_normalized(direction).normalize();
                Self {
                    softness: if light.range.is_finite() {
                        light.range.min(MAX_RANGE)
                    } else {
                        0.0
                    },
                    flags: Self::AREA | if two_sided { Self::TWO_SIDED } else { 0 },
                    shape: (right * size.x / 2.0).extend(size.y / 2.0).to_array(),
                    ..point
                }
            }
        };
        Self {
            flags: record.flags | if light.casts_shadow { 0 } else { Self::NO_SHADOW },
            ..record
        }
    }

    /// Completes a local light's template for one view.
    #[inline(always)]
    pub(super) fn placed(&self, position: Vec3, root_exposure: f32) -> Self {
        let grown = glow_range(self.position.x, root_exposure);
        let softness = self.softness + if self.kind() == Self::AREA { grown } else { 0.0 };
        Self { position, reach: self.reach + grown, softness, ..*self }
    }
}

fn cone(inner: f32, outer: f32) -> [f32; 4] {
    // Half-angle sines keep `1 - cos` exact for narrow cones, where the cosine rounds to 1.
    let (half_sin, half_cos) = (outer / 2.0).sin_cos();
    let edge = 2.0 * half_sin * half_sin;
    let ramp = edge - 2.0 * (inner.min(outer) / 2.0).sin().powi(2);
    let steepness = 1.0 / ramp.max(edge * 1e-4).max(1e-30);
    [edge, steepness, 1.0 - edge, (2.0 * half_sin * half_cos).max(0.0)]
}
