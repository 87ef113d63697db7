//! Materials, first as plans that name images, then as the scene's own.

use glam::{Affine2, Vec3};
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::{Document, extension, extensions_of, follow, known};
use super::error::{Context, Result};
use crate::scene::{AlphaMode, Filter, Material, Sampler, TextureHandle, TextureSlot, Wrap};

/// A texture slot whose image is not decoded yet. Its UV set is the file's until it is remapped.
#[derive(Clone, Copy)]
pub struct SlotPlan {
    pub image: usize,
    sampler: Sampler,
    uv_set: u32,
    transform: Affine2,
}

impl SlotPlan {
    pub fn with_texture(&self, texture: TextureHandle) -> TextureSlot {
        TextureSlot {
            sampler: self.sampler,
            uv_set: self.uv_set as u8,
            transform: self.transform,
            ..TextureSlot::new(texture)
        }
    }

    pub fn is_mapped_like(&self, other: &Self) -> bool {
        (self.uv_set, self.transform) == (other.uv_set, other.transform)
    }
}

/// A material whose images are not decoded yet.
pub struct MaterialPlan {
    /// Without textures.
    pub factors: Material,
    /// In the order of [`Material::texture_slots`], then the transmission texture.
    pub slots: [Option<SlotPlan>; 6],
    pub transmission: f32,
    /// The file's UV sets that become sets 0 and 1.
    pub uv_sets: [u32; 2],
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transmission {
    transmission_factor: f32,
    transmission_texture: Option<json::texture::Info>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specular {
    specular_factor: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<json::texture::Info>,
    glossiness_factor: Option<f32>,
    specular_glossiness_texture: Option<json::texture::Info>,
}

impl MaterialPlan {
    pub fn new(document: &Document, json: &json::Material) -> Result<Self> {
        let (pbr, others) = (&json.pbr_metallic_roughness, extensions_of!(json));
        let mut factors = factors(json)?;
        let mut base_color_texture = pbr.base_color_texture.clone();
        let older = extension::<SpecularGlossiness>(others, "KHR_materials_pbrSpecularGlossiness")?;
        if let Some(older) = older.filter(|_| base_color_texture.is_none()) {
            document
                .warn("KHR_materials_pbrSpecularGlossiness is drawn as a plain dielectric".into());
            let textured = if older.specular_glossiness_texture.is_some() { 0.5 } else { 1.0 };
            factors.base_color = older.diffuse_factor.unwrap_or([1.0; 4]).into();
            factors.roughness = 1.0 - older.glossiness_factor.unwrap_or(1.0) * textured;
            factors.metallic = 0.0;
            base_color_texture = older.diffuse_texture;
        }
        let glass: Transmission =
            extension(others, "KHR_materials_transmission")?.unwrap_or_default();

        let plain = |info: &Option<json::texture::Info>| {
            let Some(info) = info else { return Ok(None) };
            let transform = info.extensions.as_ref().and_then(|all| all.texture_transform.clone());
            slot(document, info.index, info.tex_coord, transform)
        };
        let special = |found: Option<(_, _, Option<&Map<String, Value>>)>| {
            let Some((index, uv_set, others)) = found else { return Ok(None) };
            slot(document, index, uv_set, extension(others, "KHR_texture_transform")?)
        };
        let mut slots = [
            plain(&base_color_texture)?,
            plain(&pbr.metallic_roughness_texture)?,
            special(
                json.normal_texture.as_ref().map(|t| (t.index, t.tex_coord, extensions_of!(t))),
            )?,
            special(
                json.occlusion_texture.as_ref().map(|t| (t.index, t.tex_coord, extensions_of!(t))),
            )?,
            plain(&json.emissive_texture)?,
            plain(&glass.transmission_texture)?,
        ];
        let uv_sets = remap_uv_sets(document, &mut slots);
        Ok(Self { factors, slots, transmission: glass.transmission_factor, uv_sets })
    }

    /// The material, given the handle of each image.
    pub fn resolve(&self, mut texture: impl FnMut(usize) -> TextureHandle) -> Material {
        let mut slot =
            |index: usize| self.slots[index].map(|plan| plan.with_texture(texture(plan.image)));
        Material {
            base_color_texture: slot(0).or(self.factors.base_color_texture),
            metallic_roughness_texture: slot(1),
            normal_texture: slot(2),
            occlusion_texture: slot(3),
            emissive_texture: slot(4),
            ..self.factors
        }
    }
}

fn factors(json: &json::Material) -> Result<Material> {
    let pbr = &json.pbr_metallic_roughness;
    let extensions = json.extensions.as_ref();
    let strength = extensions.and_then(|all| all.emissive_strength.as_ref());
    let specular = extension::<Specular>(extensions_of!(json), "KHR_materials_specular")?;
    Ok(Material {
        base_color: pbr.base_color_factor.0.into(),
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        emissive: Vec3::from(json.emissive_factor.0)
            * strength.map_or(1.0, |s| s.emissive_strength.0),
        normal_scale: json.normal_texture.as_ref().map_or(1.0, |texture| texture.scale),
        occlusion_strength: json
            .occlusion_texture
            .as_ref()
            .map_or(1.0, |texture| texture.strength.0),
        specular: specular.and_then(|specular| specular.specular_factor).unwrap_or(1.0),
        alpha: match known(&json.alpha_mode, "alphaMode")? {
            json::material::AlphaMode::Opaque => AlphaMode::Opaque,
            json::material::AlphaMode::Mask => {
                AlphaMode::Mask(json.alpha_cutoff.unwrap_or_default().0)
            }
            json::material::AlphaMode::Blend => AlphaMode::Blend,
        },
        two_sided: json.double_sided,
        unlit: extensions.is_some_and(|all| all.unlit.is_some()),
        ..Material::default()
    })
}

/// Vertices have two UV sets, which go to the first two that the slots use.
fn remap_uv_sets(document: &Document, slots: &mut [Option<SlotPlan>]) -> [u32; 2] {
    let used = slots.iter().flatten().map(|slot| slot.uv_set);
    let first = used.clone().next().unwrap_or(0);
    let second = used.clone().find(|&set| set != first).unwrap_or(0);
    let kept = if first.max(second) <= 1 { [0, 1] } else { [first, second] };
    for slot in slots {
        let Some(plan) = slot else { continue };
        if let Some(position) = kept.iter().position(|&set| set == plan.uv_set) {
            plan.uv_set = position as u32;
        } else {
            document.warn("a material's textures on a third UV set are not drawn".into());
            *slot = None;
        }
    }
    kept
}

/// `None` for a texture that has no image.
fn slot(
    document: &Document,
    index: Index<json::Texture>,
    uv_set: u32,
    transform: Option<TextureTransform>,
) -> Result<Option<SlotPlan>> {
    let texture = follow(&document.root.textures, index, "texture")?;
    let Some(image) = image_of(texture).at("texture", index)? else { return Ok(None) };
    follow(&document.root.images, image, "image").at("texture", index)?;
    let sampler = match texture.sampler {
        Some(index) => {
            sampler(follow(&document.root.samplers, index, "sampler")?).at("sampler", index)?
        }
        None => Sampler::default(),
    };
    let TextureTransform { offset, rotation, scale, tex_coord, .. } = transform.unwrap_or_default();
    // V points down, so glTF's counter-clockwise turn is a negative angle.
    let transform =
        Affine2::from_scale_angle_translation(scale.0.into(), -rotation.0, offset.0.into());
    Ok(Some(SlotPlan {
        image: image.value(),
        sampler,
        uv_set: tex_coord.unwrap_or(uv_set),
        transform,
    }))
}

fn image_of(texture: &json::Texture) -> Result<Option<Index<json::Image>>> {
    #[derive(Deserialize)]
    struct Alternative {
        source: Index<json::Image>,
    }
    for name in ["EXT_texture_webp", "KHR_texture_basisu"] {
        if let Some(Alternative { source }) = extension(extensions_of!(texture), name)? {
            return Ok(Some(source));
        }
    }
    // The `gltf` crate's mark for a missing `source`.
    Ok(Some(texture.source).filter(|source| source.value() != u32::MAX as usize))
}

fn sampler(json: &json::texture::Sampler) -> Result<Sampler> {
    use Filter::{Linear, Nearest};
    let wrap = |mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    };
    let mag = match json.mag_filter.map(|filter| known(&filter, "magFilter")).transpose()? {
        Some(MagFilter::Nearest) => Nearest,
        Some(MagFilter::Linear) | None => Linear,
    };
    let (min, mip) = match json.min_filter.map(|filter| known(&filter, "minFilter")).transpose()? {
        Some(MinFilter::Nearest) => (Nearest, None),
        Some(MinFilter::Linear) => (Linear, None),
        Some(MinFilter::NearestMipmapNearest) => (Nearest, Some(Nearest)),
        Some(MinFilter::LinearMipmapNearest) => (Linear, Some(Nearest)),
        Some(MinFilter::NearestMipmapLinear) => (Nearest, Some(Linear)),
        Some(MinFilter::LinearMipmapLinear) | None => (Linear, Some(Linear)),
    };
    let wrap = [known(&json.wrap_s, "wrapS")?, known(&json.wrap_t, "wrapT")?].map(wrap);
    Ok(Sampler { wrap, mag, min, mip })
}
