//! Materials: a record in an arena, and the textures that a draw binds with it.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3, Vec4};

use super::arena::{Arena, Lease};
use super::batch::Coverage;
use super::cache::Shared;
use super::textures::Encoding;
use crate::gpu::{Binding, Owned, Resource, TextureId};
use crate::render::error::RenderError;
use crate::render::graph::Gpu;
use crate::scene::{AlphaMode, Material, Revision, TextureSlot};

pub(super) type SharedTexture = Shared<(Revision, Encoding), Owned<TextureId>>;

/// For each of a material's slots: the shader's names, and what its texture holds.
const SLOTS: [(&str, &str, Encoding); 6] = [
    ("base_color_texture", "base_color_sampler", Encoding::Srgb),
    ("metallic_roughness_texture", "metallic_roughness_sampler", Encoding::Linear),
    ("normal_texture", "normal_sampler", Encoding::Normals),
    ("occlusion_texture", "occlusion_sampler", Encoding::Linear),
    ("emissive_texture", "emissive_sampler", Encoding::Srgb),
    ("specular_texture", "specular_sampler", Encoding::Srgb),
];

/// 256 bytes, which is also the coarsest alignment that a device may ask of a uniform block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct MaterialRecord {
    pub base_color: Vec4,
    pub emissive: Vec3,
    pub alpha_cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub specular_color: Vec3,
    /// Negative for an unlit material.
    pub specular: f32,
    slots: [[Vec4; 2]; 6],
}

impl MaterialRecord {
    fn new(material: &Material) -> Self {
        let rows = |slot: &TextureSlot| {
            let matrix = Mat3::from(slot.transform);
            [matrix.row(0).extend(slot.uv_set.into()), matrix.row(1).extend(1.0)]
        };
        Self {
            base_color: material.base_color,
            emissive: material.emissive,
            alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { 0.0 },
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            specular_color: material.specular_color,
            specular: if material.unlit { -1.0 } else { material.specular.max(0.0) },
            slots: material.texture_slots().map(|slot| slot.map(rows).unwrap_or_default()),
        }
    }
}

pub(in crate::render) struct GpuMaterial {
    pub bindings: Arc<[Binding]>,
    pub coverage: Coverage,
    pub two_sided: bool,
    pub unlit: bool,
    /// Whether the G-buffer needs its second texture for this material's specular colour.
    pub(super) is_tinted: bool,
    _textures: Vec<SharedTexture>,
    _record: Lease,
}

impl GpuMaterial {
    /// Its pages have one size, so that a record's buffer never changes.
    pub(super) fn arena() -> Arena {
        Arena::new("materials", size_of::<MaterialRecord>(), 1024..=1024)
    }

    /// Empty slots are bound to `blank`.
    pub(super) fn upload(
        gpu: &mut Gpu,
        arena: &mut Arena,
        material: &Material,
        blank: TextureId,
        mut texture: impl FnMut(&mut Gpu, &TextureSlot, Encoding) -> Result<SharedTexture, RenderError>,
    ) -> Result<Self, RenderError> {
        let coverage = match material.alpha {
            AlphaMode::Mask(cutoff) if cutoff > 0.0 => Coverage::Mask,
            AlphaMode::Blend => Coverage::Blend,
            AlphaMode::Opaque | AlphaMode::Mask(_) => Coverage::Opaque,
        };
        let mut slots = SLOTS;
        if coverage != Coverage::Opaque {
            slots[0].2 = Encoding::Premultiplied;
        }
        let (mut bindings, mut textures) = (Vec::new(), Vec::new());
        for (slot, (texture_name, sampler_name, encoding)) in
            material.texture_slots().into_iter().zip(slots)
        {
            let shared = slot.map(|slot| texture(gpu, slot, encoding)).transpose()?;
            let sampler = gpu.sampler(slot.map(|slot| slot.sampler).unwrap_or_default(), false)?;
            bindings
                .push((texture_name, Resource::Texture(shared.as_ref().map_or(blank, |t| t.id()))));
            bindings.push((sampler_name, sampler));
            textures.extend(shared);
        }
        let (record, buffer, memory) = arena.store(gpu, size_of::<MaterialRecord>())?;
        memory.copy_from_slice(bytemuck::bytes_of(&MaterialRecord::new(material)));
        let offset = record.range.start * size_of::<MaterialRecord>() as u32;
        bindings.push(("material", Resource::Block(buffer, offset)));
        Ok(Self {
            bindings: bindings.into(),
            coverage,
            two_sided: material.two_sided,
            unlit: material.unlit,
            is_tinted: coverage != Coverage::Blend
                && (material.specular_color != Vec3::ONE || material.specular_texture.is_some()),
            _textures: textures,
            _record: record,
        })
    }
}
