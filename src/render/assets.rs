//! The GPU's copies of a scene's meshes, materials and textures.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4};

use super::{context::Gpu, culling::Bounds};
use crate::{gpu::*, scene::*};

/// For each of a material's slots: the shader's names, and whether its texture is sRGB.
const SLOTS: [(&str, &str, bool); 6] = [
    ("base_color_texture", "base_color_sampler", true),
    ("metallic_roughness_texture", "metallic_roughness_sampler", false),
    ("normal_texture", "normal_sampler", false),
    ("occlusion_texture", "occlusion_sampler", false),
    ("emissive_texture", "emissive_sampler", true),
    ("specular_texture", "specular_sampler", true),
];

pub(super) const VERTEX_LAYOUT: VertexLayout = {
    use std::mem::offset_of;
    VertexLayout {
        stride: size_of::<Vertex>() as u32,
        attributes: &[
            (offset_of!(Vertex, position) as u32, Attribute::Float3),
            (offset_of!(Vertex, normal) as u32, Attribute::Float3),
            (offset_of!(Vertex, tangent) as u32, Attribute::Float4),
            (offset_of!(Vertex, uv) as u32, Attribute::Float4),
            (offset_of!(Vertex, color) as u32, Attribute::Float4),
        ],
    }
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MaterialRecord {
    pub base_color: Vec4,
    pub emissive: Vec3,
    pub alpha_cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub specular: f32,
    pub unlit: u32,
    padding: [u32; 2],
    pub specular_color: Vec4,
    slots: [[Vec4; 2]; 6],
}

impl MaterialRecord {
    fn new(material: &Material) -> Self {
        let rows = |slot: &TextureSlot| {
            let matrix = glam::Mat3::from(slot.transform);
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
            specular: material.specular,
            unlit: material.unlit.into(),
            padding: [0; 2],
            specular_color: material.specular_color.extend(0.0),
            slots: material.texture_slots().map(|slot| slot.map(rows).unwrap_or_default()),
        }
    }
}

pub(super) struct GpuMesh {
    pub revision: Revision,
    pub geometry: Owned<BufferId>,
    /// The geometry of the last frame, if only its vertices' values have changed since.
    pub previous: Option<Owned<BufferId>>,
    pub elements: Range<u32>,
    pub topology: Topology,
    pub bounds: Bounds,
}

/// What a material's alpha does, in the order in which materials are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coverage {
    Opaque,
    Mask,
    Blend,
}

pub(super) struct GpuMaterial {
    pub revision: Revision,
    pub bindings: Arc<[Binding]>,
    pub coverage: Coverage,
    pub two_sided: bool,
    pub unlit: bool,
    textures: [TextureKey; 6],
    _record: Owned<BufferId>,
}

/// A texture's content, if the slot has one, and whether it is read as sRGB.
type TextureKey = (Option<Revision>, bool);

#[derive(Default)]
pub(super) struct Assets {
    pub meshes: HashMap<MeshHandle, GpuMesh>,
    pub materials: HashMap<MaterialHandle, GpuMaterial>,
    textures: HashMap<TextureKey, Owned<TextureId>>,
    revision: Revision,
    deformed: Vec<MeshHandle>,
}

impl Assets {
    /// Frees what the scene no longer has, and uploads what is new.
    pub fn sync(&mut self, gpu: &mut Gpu, scene: &Scene) -> Result<(), GpuError> {
        for handle in self.deformed.drain(..) {
            self.meshes.entry(handle).and_modify(|mesh| mesh.previous = None);
        }
        if self.revision == scene.assets_revision() && self.revision != Revision::default() {
            return Ok(());
        }
        puffin::profile_scope!("upload assets");
        self.revision = Revision::default();
        self.meshes.retain(|&handle, _| scene.mesh(handle).is_some());
        self.materials.retain(|&handle, held| {
            scene.material(handle).map(Asset::revision) == Some(held.revision)
        });
        for (handle, mesh) in scene.meshes() {
            if self.meshes.get(&handle).is_some_and(|held| held.revision == mesh.revision()) {
                continue;
            }
            let mut uploaded = upload_mesh(gpu, mesh)?;
            let fits_shader =
                4 * u64::from(uploaded.elements.end) <= gpu.device.info().max_storage_buffer_size;
            let before = self
                .meshes
                .remove(&handle)
                .filter(|held| held.elements == uploaded.elements && fits_shader);
            uploaded.previous = before.map(|held| held.geometry);
            self.deformed.extend(uploaded.previous.is_some().then_some(handle));
            self.meshes.insert(handle, uploaded);
        }
        for (handle, material) in scene.materials() {
            if !self.materials.contains_key(&handle) {
                let uploaded = self.upload_material(gpu, scene, material)?;
                self.materials.insert(handle, uploaded);
            }
        }
        let used: HashSet<_> =
            self.materials.values().flat_map(|material| material.textures).collect();
        self.textures.retain(|key, _| used.contains(key));
        self.revision = scene.assets_revision();
        Ok(())
    }

    fn upload_material(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
        material: &Asset<Material>,
    ) -> Result<GpuMaterial, GpuError> {
        let record =
            gpu.buffer_of("a material", &[bytemuck::bytes_of(&MaterialRecord::new(material))])?;
        let mut bindings = vec![("material", (&record).into())];
        let mut textures = [TextureKey::default(); 6];
        for ((slot, (texture_name, sampler_name, srgb)), key) in
            material.texture_slots().into_iter().zip(SLOTS).zip(&mut textures)
        {
            let texture = slot.and_then(|slot| scene.texture(slot.texture));
            *key = (texture.map(Asset::revision), srgb);
            if !self.textures.contains_key(key) {
                let (size, texels) = match texture {
                    Some(texture) => {
                        (UVec2::new(texture.width(), texture.height()), texture.rgba8())
                    }
                    None => (UVec2::ONE, &[u8::MAX; 4][..]),
                };
                let format = if srgb { Format::Rgba8Srgb } else { Format::Rgba8 };
                let desc =
                    TextureDesc::new("a texture", size, format, FilledBy::Copy).with_all_levels();
                self.textures.insert(*key, gpu.texture_of(&desc, texels)?);
            }
            bindings.push((texture_name, (&self.textures[key]).into()));
            bindings.push((
                sampler_name,
                gpu.sampler(slot.map(|slot| slot.sampler).unwrap_or_default(), false)?,
            ));
        }
        let coverage = match material.alpha {
            AlphaMode::Opaque => Coverage::Opaque,
            AlphaMode::Mask(_) => Coverage::Mask,
            AlphaMode::Blend => Coverage::Blend,
        };
        let (revision, two_sided) = (material.revision(), material.two_sided);
        Ok(GpuMaterial {
            revision,
            bindings: bindings.into(),
            coverage,
            two_sided,
            unlit: material.unlit,
            textures,
            _record: record,
        })
    }
}

fn upload_mesh(gpu: &mut Gpu, mesh: &Asset<Mesh>) -> Result<GpuMesh, GpuError> {
    let (vertices, indices) = (bytemuck::cast_slice(mesh.vertices()), mesh.indices());
    let first = (vertices.len() / size_of::<u32>()) as u32;
    Ok(GpuMesh {
        revision: mesh.revision(),
        geometry: gpu.buffer_of("a mesh", &[vertices, bytemuck::cast_slice(indices)])?,
        previous: None,
        elements: first..first + indices.len() as u32,
        topology: mesh.topology(),
        bounds: mesh.bounds().into(),
    })
}
