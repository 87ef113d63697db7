//! Materials, first as plans that name images, then as the scene's own.

use glam::Vec3;
use gltf::json::texture::Info;
use gltf::json::{self, Index};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::document::{Document, extensions_of, known};
use super::error::{Context, Result};
use super::slot::{SlotPlan, remap_uv_sets};
use crate::scene::{AlphaMode, Material, TextureHandle};

/// A material whose images are not decoded yet.
pub struct MaterialPlan {
    /// Its name in warnings.
    pub place: String,
    /// Without textures.
    pub factors: Material,
    pub slots: Slots,
    pub transmission: f32,
    /// For a specular-glossiness material: its specular colour and glossiness. Until it is
    /// converted, its base colour is the diffuse one.
    pub glossiness: Option<(Vec3, f32)>,
    /// The file's UV sets that become sets 0 and 1.
    pub uv_sets: [u32; 2],
}

#[derive(Default)]
pub struct Slots {
    pub base_color: Option<SlotPlan>,
    pub metallic_roughness: Option<SlotPlan>,
    pub normal: Option<SlotPlan>,
    pub occlusion: Option<SlotPlan>,
    pub emissive: Option<SlotPlan>,
    pub specular: Option<SlotPlan>,
    // A `Material` has no place for the rest, which are baked into those above.
    pub specular_color: Option<SlotPlan>,
    pub specular_glossiness: Option<SlotPlan>,
    pub transmission: Option<SlotPlan>,
}

impl Slots {
    /// In the order of their claim to a UV set.
    pub fn all(&mut self) -> [&mut Option<SlotPlan>; 9] {
        [
            &mut self.base_color,
            &mut self.metallic_roughness,
            &mut self.specular_glossiness,
            &mut self.normal,
            &mut self.occlusion,
            &mut self.emissive,
            &mut self.transmission,
            &mut self.specular,
            &mut self.specular_color,
        ]
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transmission {
    transmission_factor: f32,
    transmission_texture: Option<Info>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specular {
    specular_factor: Option<f32>,
    specular_texture: Option<Info>,
    specular_color_factor: Option<[f32; 3]>,
    specular_color_texture: Option<Info>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<Info>,
    specular_factor: Option<[f32; 3]>,
    glossiness_factor: Option<f32>,
    specular_glossiness_texture: Option<Info>,
}

impl MaterialPlan {
    /// Without an index, or with a broken one, it is glTF's default material.
    pub fn new(document: &Document, index: Option<Index<json::Material>>) -> Result<Self> {
        let json = index.map(|index| document.materials.get(index)).transpose();
        let json = document.warnings.excuse(json, "the default material stands in")?.flatten();
        let place =
            index.map_or("the default material".into(), |index| format!("material {index}"));
        MaterialReader { document, place }.plan(json.unwrap_or(&json::Material::default()))
    }

    /// The material, given the handle of each image.
    pub fn resolve(&self, mut texture: impl FnMut(usize) -> TextureHandle) -> Material {
        let mut slot =
            |plan: Option<SlotPlan>| plan.map(|plan| plan.with_texture(texture(plan.image)));
        Material {
            base_color_texture: slot(self.slots.base_color),
            metallic_roughness_texture: slot(self.slots.metallic_roughness),
            normal_texture: slot(self.slots.normal),
            occlusion_texture: slot(self.slots.occlusion),
            emissive_texture: slot(self.slots.emissive),
            specular_texture: slot(self.slots.specular),
            ..self.factors
        }
    }
}

type Extensions<'a> = Option<&'a Map<String, Value>>;

struct MaterialReader<'a> {
    document: &'a Document,
    place: String,
}

impl MaterialReader<'_> {
    fn plan(self, json: &json::Material) -> Result<MaterialPlan> {
        let (pbr, others) = (&json.pbr_metallic_roughness, extensions_of!(json));
        let glass: Transmission =
            self.extension(others, "KHR_materials_transmission")?.unwrap_or_default();
        let specular: Specular =
            self.extension(others, "KHR_materials_specular")?.unwrap_or_default();
        let mut factors = Material {
            specular: specular.specular_factor.unwrap_or(1.0),
            specular_color: specular.specular_color_factor.map_or(Vec3::ONE, Vec3::from),
            ..self.factors(json)?
        };
        let (normal, occlusion) = (json.normal_texture.as_ref(), json.occlusion_texture.as_ref());
        let mut slots = Slots {
            normal: self.special_slot(normal.map(|t| (t.index, t.tex_coord, extensions_of!(t))))?,
            occlusion: self
                .special_slot(occlusion.map(|t| (t.index, t.tex_coord, extensions_of!(t))))?,
            emissive: self.slot(&json.emissive_texture)?,
            specular: self.slot(&specular.specular_texture)?,
            specular_color: self.slot(&specular.specular_color_texture)?,
            transmission: self.slot(&glass.transmission_texture)?,
            ..Slots::default()
        };
        // Beside this extension, the core properties are only a fallback.
        let older: Option<SpecularGlossiness> =
            self.extension(others, "KHR_materials_pbrSpecularGlossiness")?;
        if let Some(older) = &older {
            factors.base_color = older.diffuse_factor.unwrap_or([1.0; 4]).into();
            slots.base_color = self.slot(&older.diffuse_texture)?;
            slots.specular_glossiness = self.slot(&older.specular_glossiness_texture)?;
        } else {
            slots.base_color = self.slot(&pbr.base_color_texture)?;
            slots.metallic_roughness = self.slot(&pbr.metallic_roughness_texture)?;
        }
        Ok(MaterialPlan {
            uv_sets: remap_uv_sets(self.document, &mut slots.all()),
            glossiness: older.map(|older| {
                (
                    older.specular_factor.map_or(Vec3::ONE, Vec3::from),
                    older.glossiness_factor.unwrap_or(1.0),
                )
            }),
            transmission: glass.transmission_factor,
            place: self.place,
            factors,
            slots,
        })
    }

    fn factors(&self, json: &json::Material) -> Result<Material> {
        let pbr = &json.pbr_metallic_roughness;
        let extensions = json.extensions.as_ref();
        let strength = extensions.and_then(|all| all.emissive_strength.as_ref());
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
            alpha: match self.excuse(known(&json.alpha_mode, "alphaMode"), "it is opaque")? {
                Some(json::material::AlphaMode::Opaque) | None => AlphaMode::Opaque,
                Some(json::material::AlphaMode::Mask) => {
                    AlphaMode::Mask(json.alpha_cutoff.unwrap_or_default().0)
                }
                Some(json::material::AlphaMode::Blend) => AlphaMode::Blend,
            },
            two_sided: json.double_sided,
            unlit: extensions.is_some_and(|all| all.unlit.is_some()),
            ..Material::default()
        })
    }

    fn slot(&self, info: &Option<Info>) -> Result<Option<SlotPlan>> {
        let Some(info) = info else { return Ok(None) };
        let transform = info.extensions.as_ref().and_then(|all| all.texture_transform.clone());
        self.or_no_slot(SlotPlan::new(self.document, info.index, info.tex_coord, transform))
    }

    /// The `gltf` crate has other types for normal and occlusion textures, without their transform.
    fn special_slot(
        &self,
        info: Option<(Index<json::Texture>, u32, Extensions)>,
    ) -> Result<Option<SlotPlan>> {
        let Some((index, uv_set, others)) = info else { return Ok(None) };
        let transform = self.extension(others, "KHR_texture_transform")?;
        self.or_no_slot(SlotPlan::new(self.document, index, uv_set, transform))
    }

    fn or_no_slot(&self, slot: Result<Option<SlotPlan>>) -> Result<Option<SlotPlan>> {
        self.excuse(slot, "it is drawn without that texture").map(Option::flatten)
    }

    fn excuse<T>(&self, result: Result<T>, cost: &str) -> Result<Option<T>> {
        self.document.warnings.excuse(result.at("in", &self.place), cost)
    }

    fn extension<T: DeserializeOwned>(&self, all: Extensions, name: &str) -> Result<Option<T>> {
        let Some(json) = all.and_then(|all| all.get(name)) else { return Ok(None) };
        let warnings = &self.document.warnings;
        let parsed = warnings.salvage(json.clone(), &format!("{}: {name}", self.place));
        warnings.excuse(parsed, "the extension is ignored")
    }
}
