use glam::{Vec3, Vec4};

use super::error::ensure_finite;
use super::{SceneError, TextureSlot};
use crate::non_exhaustive::NonExhaustive;

/// What the base colour's alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface is cut away where alpha is below this value.
    Mask(f32),
    /// The surface is blended over what lies behind it.
    Blend,
}

/// glTF's metallic-roughness material. The default is a white matte dielectric.
///
/// Each factor multiplies its texture, if there is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// Linear RGBA.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness: 0 is a mirror, 1 is matte.
    pub roughness: f32,
    /// Emitted linear RGB, in cd/m².
    pub emissive: Vec3,
    /// Scales the normal texture's X and Y.
    pub normal_scale: f32,
    /// 0 ignores the occlusion texture, 1 applies it fully.
    pub occlusion_strength: f32,
    /// Scales a dielectric's specular reflection. 0 gives pure Lambert.
    pub specular: f32,
    /// Tints a dielectric's reflection head on, where white reflects 4%. It may exceed 1.
    pub specular_color: Vec3,
    /// What alpha does.
    pub alpha: AlphaMode,
    /// Whether back faces are drawn.
    pub two_sided: bool,
    /// Shows the base colour as it is, whatever the lights do.
    pub unlit: bool,
    /// sRGB colour and linear alpha.
    pub base_color_texture: Option<TextureSlot>,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<TextureSlot>,
    /// Tangent-space normals, green pointing to the image's top.
    pub normal_texture: Option<TextureSlot>,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<TextureSlot>,
    /// sRGB colour.
    pub emissive_texture: Option<TextureSlot>,
    /// `specular_color` in sRGB, and `specular` in alpha.
    pub specular_texture: Option<TextureSlot>,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 1.0,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            specular: 1.0,
            specular_color: Vec3::ONE,
            alpha: AlphaMode::Opaque,
            two_sided: false,
            unlit: false,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emissive_texture: None,
            specular_texture: None,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}

impl Material {
    /// The base colour, metallic-roughness, normal, occlusion, emissive and specular slots, in that order.
    pub fn texture_slots(&self) -> [Option<&TextureSlot>; 6] {
        [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
            &self.specular_texture,
        ]
        .map(Option::as_ref)
    }

    pub(super) fn check(&self) -> Result<(), SceneError> {
        ensure_finite(self.base_color.is_finite(), "the base colour")?;
        ensure_finite(self.emissive.is_finite(), "the emissive colour")?;
        ensure_finite(self.metallic.is_finite(), "the metallic factor")?;
        ensure_finite(self.roughness.is_finite(), "the roughness")?;
        ensure_finite(self.normal_scale.is_finite(), "the normal scale")?;
        ensure_finite(self.occlusion_strength.is_finite(), "the occlusion strength")?;
        ensure_finite(self.specular.is_finite(), "the specular factor")?;
        ensure_finite(self.specular_color.is_finite(), "the specular colour")?;
        if let AlphaMode::Mask(cutoff) = self.alpha {
            ensure_finite(cutoff.is_finite(), "the alpha cutoff")?;
        }
        for slot in self.texture_slots().into_iter().flatten() {
            ensure_finite(slot.transform.is_finite(), "a texture transform")?;
            if slot.uv_set > 1 {
                return Err(SceneError::UvSet(slot.uv_set));
            }
        }
        Ok(())
    }
}
