//! A material's use of a texture, before its image is decoded.

use glam::Affine2;
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use serde::Deserialize;

use super::document::{Document, extension, extensions_of, known};
use super::error::{Context, Result, ensure};
use crate::scene::{Filter, Sampler, TextureHandle, TextureSlot, Wrap};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotPlan {
    /// The index of one of the file's images, or the key of a baked one.
    pub image: usize,
    pub sampler: Sampler,
    /// The file's, until [`remap_uv_sets`] makes it the vertices'.
    pub uv_set: u32,
    pub transform: Affine2,
}

impl SlotPlan {
    /// `None` for a texture that has no image.
    pub fn new(
        document: &Document,
        index: Index<json::Texture>,
        uv_set: u32,
        transform: Option<TextureTransform>,
    ) -> Result<Option<Self>> {
        let texture = document.textures.get(index)?;
        let Some(image) = image_of(texture).at("texture", index)? else { return Ok(None) };
        let sampler = texture.sampler.map_or(Ok(Sampler::default()), |index| {
            sampler(document.samplers.get(index)?).at("sampler", index)
        });
        let sampler = document.warnings.excuse(sampler, "the default sampler stands in")?;
        let TextureTransform { offset, rotation, scale, tex_coord, .. } =
            transform.unwrap_or_default();
        // V points down, so glTF's counter-clockwise turn is a negative angle.
        let transform =
            Affine2::from_scale_angle_translation(scale.0.into(), -rotation.0, offset.0.into());
        ensure!(transform.is_finite(), "the transform of texture {index} is not finite");
        Ok(Some(Self {
            image: image.value(),
            sampler: sampler.unwrap_or_default(),
            uv_set: tex_coord.unwrap_or(uv_set),
            transform,
        }))
    }

    pub fn with_texture(&self, texture: TextureHandle) -> TextureSlot {
        TextureSlot {
            sampler: self.sampler,
            uv_set: self.uv_set as u8,
            transform: self.transform,
            ..TextureSlot::new(texture)
        }
    }

    pub fn is_mapped_like(&self, other: &Self) -> bool {
        let mapping = |slot: &Self| (slot.uv_set, slot.transform, slot.sampler.wrap);
        mapping(self) == mapping(other)
    }
}

/// Vertices have two UV sets, which go to the first two that the slots use.
pub fn remap_uv_sets(document: &Document, slots: &mut [&mut Option<SlotPlan>]) -> [u32; 2] {
    let used = slots.iter().filter_map(|slot| slot.map(|slot| slot.uv_set));
    let first = used.clone().next().unwrap_or(0);
    let second = used.clone().find(|&set| set != first).unwrap_or(0);
    let kept = if first.max(second) <= 1 { [0, 1] } else { [first, second] };
    for slot in slots {
        let Some(plan) = slot else { continue };
        if let Some(position) = kept.iter().position(|&set| set == plan.uv_set) {
            plan.uv_set = position as u32;
        } else {
            document.warnings.add("a material's textures on a third UV set are not drawn".into());
            **slot = None;
        }
    }
    kept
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
