//! The renderer's one copy of each mesh, material and texture.

use glam::UVec2;

use super::arena::Arena;
use super::cache::{Cache, Shared};
use super::environment::Environments;
use super::materials::{GpuMaterial, SharedTexture};
use super::meshes::GpuMesh;
use super::textures::{self, Encoding};
use crate::gpu::{FilledBy, Format, GpuError, Owned, TextureDesc, TextureId};
use crate::render::error::RenderError;
use crate::render::graph::Gpu;
use crate::scene::{Asset, Material, Mesh, Revision, Scene, Texture};

pub(super) type SharedMesh = Shared<Revision, GpuMesh>;
pub(super) type SharedMaterial = Shared<Revision, GpuMaterial>;
type Textures = Cache<(Revision, Encoding), Texture, Owned<TextureId>>;

pub(super) struct Assets {
    pub geometry: Arena,
    pub environments: Environments,
    records: Arena,
    meshes: Cache<Revision, Mesh, GpuMesh>,
    materials: Cache<Revision, Material, GpuMaterial>,
    textures: Textures,
    blank: Owned<TextureId>,
}

impl Assets {
    pub fn new(gpu: &mut Gpu) -> Result<Self, RenderError> {
        let blank = TextureDesc::new("a blank texture", UVec2::ONE, Format::Rgba8, FilledBy::Copy);
        Ok(Self {
            geometry: GpuMesh::arena(gpu.device.info()),
            environments: Environments::default(),
            records: GpuMaterial::arena(),
            meshes: Cache::default(),
            materials: Cache::default(),
            textures: Cache::default(),
            blank: gpu.texture_of(&blank, &[u8::MAX; 4])?,
        })
    }

    pub fn mesh(&mut self, gpu: &mut Gpu, mesh: &Asset<Mesh>) -> Result<SharedMesh, GpuError> {
        self.meshes
            .share(mesh.revision(), mesh.watch(), || GpuMesh::upload(gpu, &mut self.geometry, mesh))
    }

    pub fn material(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
        material: &Asset<Material>,
    ) -> Result<SharedMaterial, RenderError> {
        let Self { materials, records, textures, blank, .. } = self;
        materials.share(material.revision(), material.watch(), || {
            GpuMaterial::upload(gpu, records, material, blank.id(), |gpu, slot, encoding| {
                share_texture(textures, gpu, scene.textures.get(slot.texture)?, encoding)
            })
        })
    }

    pub fn render_target(
        &mut self,
        gpu: &mut Gpu,
        texture: &Asset<Texture>,
    ) -> Result<SharedTexture, RenderError> {
        share_texture(&mut self.textures, gpu, texture, Encoding::Srgb)
    }

    /// Forgets the copies that no world has a share in: see [`Cache::collect`].
    pub fn collect(&mut self, even_live: bool) {
        self.meshes.collect(even_live);
        self.materials.collect(even_live);
        self.textures.collect(even_live);
        self.environments.collect();
    }

    /// Makes the room of forgotten copies free again.
    pub fn reclaim(&mut self, gpu: &mut Gpu) -> Result<(), GpuError> {
        self.geometry.collect(gpu)?;
        self.records.collect(gpu)
    }
}

fn share_texture(
    textures: &mut Textures,
    gpu: &mut Gpu,
    texture: &Asset<Texture>,
    encoding: Encoding,
) -> Result<SharedTexture, RenderError> {
    // A view draws into one copy, and what it draws is opaque colour.
    let encoding = if texture.is_render_target() { Encoding::Srgb } else { encoding };
    textures.share((texture.revision(), encoding), texture.watch(), || {
        textures::upload(gpu, texture, encoding)
    })
}
