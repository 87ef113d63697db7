//! Keeps the GPU's copy of each scene in step with it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::assets::{Assets, SharedMaterial, SharedMesh};
use super::batch::Coverage;
use super::environment::Environments;
use super::instances::{InstanceUpdate, Instances, Slots};
use super::materials::{GpuMaterial, SharedTexture};
use super::meshes::GpuMesh;
use super::tree::GpuTree;
use crate::gpu::{BufferId, Resource, TextureId};
use crate::jobs::Workers;
use crate::render::environment::EnvironmentMap;
use crate::render::error::RenderError;
use crate::render::graph::{Bindable, Bindings, Gpu};
use crate::scene::{Asset, Handle, Revision, Scene, Stamps, Table, TextureHandle};

/// One scene, and its clones, on the GPU. Meshes and materials are found by their slots.
#[derive(Default)]
pub(in crate::render) struct World {
    pub instances: Instances,
    meshes: Vec<Option<SharedMesh>>,
    /// The last frame's copy of each mesh whose vertices have only moved since.
    previous_meshes: HashMap<usize, SharedMesh>,
    materials: Vec<Option<SharedMaterial>>,
    /// Only render targets, since other textures are held by the materials that use them.
    textures: Vec<Option<SharedTexture>>,
    tinted_materials: usize,
    /// Of meshes, materials and textures.
    seen: [Stamps; 3],
    pages: Vec<Option<BufferId>>,
    lineage: Weak<()>,
}

/// Every scene that a renderer has drawn and that still exists.
#[derive(Default)]
pub(in crate::render) struct Worlds {
    worlds: Vec<(World, GpuTree)>,
    assets: Option<Assets>,
}

/// A world whose assets are up to date, and whose instances are about to be.
pub(in crate::render) struct Syncing<'a> {
    world: &'a mut World,
    tree: &'a mut GpuTree,
    pub update: InstanceUpdate,
    /// The tables of ambient light for each environment that was asked for.
    pub ambient: Vec<Bindings>,
}

impl Worlds {
    /// Uploads what is new in the scene and frees what is gone. The uploads run even if the frame
    /// fails later; if this fails, everything is uploaded again next time.
    pub fn sync<'e>(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
        environments: impl Iterator<Item = Option<&'e Arc<EnvironmentMap>>>,
    ) -> Result<Syncing<'_>, RenderError> {
        puffin::profile_scope!("sync the world");
        let Self { mut worlds, assets } = std::mem::take(self);
        let mut assets = assets.map_or_else(|| Assets::new(gpu), Ok)?;
        worlds.retain(|(world, _)| world.lineage.strong_count() > 0);
        let at = worlds.iter().position(|(world, _)| world.is_of(scene)).unwrap_or_else(|| {
            let world = World { lineage: Arc::downgrade(&scene.lineage), ..World::default() };
            worlds.push((world, GpuTree::default()));
            worlds.len() - 1
        });
        let (world, _) = &mut worlds[at];
        world.previous_meshes.clear();
        assets.collect(false);
        assets.reclaim(gpu)?;
        world.sync_meshes(gpu, &mut assets, scene)?;
        world.sync_materials(gpu, &mut assets, scene)?;
        assets.collect(false);
        world.pages = assets.geometry.buffers().collect();
        let update = world.instances.begin_update(gpu, scene)?;
        let ambient = environments
            .map(|map| assets.environments.bindings(gpu, map))
            .collect::<Result<_, _>>()?;
        gpu.commit();
        *self = Self { worlds, assets: Some(assets) };
        let (world, tree) = &mut self.worlds[at];
        Ok(Syncing { world, tree, update, ambient })
    }

    /// Makes again what shaders made.
    pub fn forget_tables(&mut self) {
        self.assets.iter_mut().for_each(|assets| assets.environments = Environments::default());
    }

    /// Frees a scene's copy, and all assets that no other scene's copy uses.
    pub fn release(&mut self, scene: &Scene) {
        self.worlds.retain(|(world, _)| !world.is_of(scene));
        self.assets.iter_mut().for_each(|assets| assets.collect(true));
    }
}

impl<'a> Syncing<'a> {
    /// Returns the rest of the work, which needs no device and so can run on any thread, and the
    /// tree of casters, which is brought up to date only for frames that trace.
    pub fn rest<'g>(
        self,
        gpu: &'g mut Gpu,
        scene: &'g Scene,
        workers: Workers<'g>,
    ) -> (impl FnOnce() -> &'a World + Send + use<'a, 'g>, &'a mut GpuTree) {
        let Self { world, tree, update, .. } = self;
        let records = gpu.staged(update.staged);
        let rest = move || {
            let world = world;
            let assets = Slots { meshes: &world.meshes, materials: &world.materials };
            world.instances.update(scene, assets, &update, records, workers);
            &*world
        };
        (rest, tree)
    }

    pub fn instance_count(&self) -> usize {
        self.world.instances.slot_count()
    }
}

impl World {
    fn is_of(&self, scene: &Scene) -> bool {
        self.lineage.as_ptr() == Arc::as_ptr(&scene.lineage)
    }

    fn sync_meshes(
        &mut self,
        gpu: &mut Gpu,
        assets: &mut Assets,
        scene: &Scene,
    ) -> Result<(), RenderError> {
        let bindable_words = gpu.device.info().max_storage_buffer_size / size_of::<u32>() as u64;
        for (slot, mesh) in
            changed(&scene.meshes, &mut self.seen[0], &mut self.meshes, SharedMesh::key)
        {
            let uploaded = mesh.map(|mesh| assets.mesh(gpu, mesh)).transpose()?;
            let before = std::mem::replace(&mut self.meshes[slot], uploaded);
            let shape = |mesh: &GpuMesh| (mesh.vertex_count, mesh.elements.len());
            if let Some((before, now)) = before.zip(self.meshes[slot].as_ref())
                && shape(&before) == shape(now)
                && u64::from(before.elements.end) <= bindable_words
            {
                self.previous_meshes.insert(slot, before);
            }
            self.instances.mesh_changed(slot);
        }
        Ok(())
    }

    fn sync_materials(
        &mut self,
        gpu: &mut Gpu,
        assets: &mut Assets,
        scene: &Scene,
    ) -> Result<(), RenderError> {
        for (slot, texture) in
            changed(&scene.textures, &mut self.seen[2], &mut self.textures, |held| held.key().0)
        {
            let target = texture.filter(|texture| texture.is_render_target());
            self.textures[slot] =
                target.map(|target| assets.render_target(gpu, target)).transpose()?;
        }
        for (slot, material) in
            changed(&scene.materials, &mut self.seen[1], &mut self.materials, SharedMaterial::key)
        {
            let uploaded =
                material.map(|material| assets.material(gpu, scene, material)).transpose()?;
            let before = std::mem::replace(&mut self.materials[slot], uploaded);
            let [before, now] = [&before, &self.materials[slot]].map(Option::as_deref);
            let tinted =
                |material: Option<&GpuMaterial>| usize::from(material.is_some_and(|m| m.is_tinted));
            self.tinted_materials = self.tinted_materials + tinted(now) - tinted(before);
            // A new colour changes neither batches nor shadows, but a new mask may.
            let kind = |material: Option<&GpuMaterial>| material.map(|m| (m.coverage, m.two_sided));
            if kind(before) != kind(now) || now.is_some_and(|now| now.coverage == Coverage::Mask) {
                self.instances.material_changed(slot);
            }
        }
        Ok(())
    }

    /// The slot must be one that a batch names.
    pub fn mesh(&self, slot: u32) -> &GpuMesh {
        self.meshes[slot as usize].as_ref().expect("a mesh in use cannot be removed")
    }

    pub fn previous_mesh(&self, slot: u32) -> Option<&GpuMesh> {
        self.previous_meshes.get(&(slot as usize)).map(|mesh| &**mesh)
    }

    pub fn material(&self, slot: u32) -> &GpuMaterial {
        self.materials[slot as usize].as_ref().expect("a material in use cannot be removed")
    }

    pub fn buffer_of(&self, mesh: &GpuMesh) -> BufferId {
        self.pages[mesh.page()].expect("a page that holds a mesh has a buffer")
    }

    /// The handle must be of a render target of the scene.
    pub fn render_target(&self, texture: TextureHandle) -> TextureId {
        self.textures[texture.index()].as_ref().expect("the view's target was checked").id()
    }

    pub fn has_tinted_materials(&self) -> bool {
        self.tinted_materials > 0
    }

    pub fn bindings(&self) -> Bindings {
        let buffers = [
            ("instances", self.instances.buffer()),
            ("geometry", self.pages.first().copied().flatten()),
        ];
        let present = buffers
            .into_iter()
            .filter_map(|(name, buffer)| Some((name, Resource::Buffer(buffer?))));
        present.fold(Bindings::default(), |all, (name, buffer)| {
            all.bind(name, Bindable::owned(buffer))
        })
    }
}

/// The slots whose assets are not the ones that are `held`, with what each has now.
fn changed<'a, H: Handle, T, Held>(
    table: &'a Table<H, Asset<T>>,
    seen: &mut Stamps,
    held: &mut Vec<Option<Held>>,
    revision: impl Fn(&Held) -> Revision,
) -> Vec<(usize, Option<&'a Asset<T>>)> {
    held.resize_with(held.len().max(table.slot_count()), || None);
    let mut found = Vec::new();
    seen.follow(table.stamps(), |slots| {
        for (slot, held) in slots.clone().zip(held.iter().skip(slots.start)) {
            let asset = table.in_slot(slot).map(|(_, asset)| asset);
            if asset.map(Asset::revision) != held.as_ref().map(&revision) {
                found.push((slot, asset));
            }
        }
    });
    found
}
