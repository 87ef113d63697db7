use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Affine3A;

use super::derived::Derived;
use super::error::ensure_finite;
use super::table::Table;
use super::{
    Aabb, Asset, Instance, InstanceHandle, Material, MaterialHandle, Mesh, MeshHandle, Revision,
    SceneError, Texture, TextureHandle,
};
use crate::light::LightSet;

/// Everything that a frame draws.
///
/// Every handle that a scene holds is live: an asset cannot be removed while it is in use. Adding,
/// changing or removing one thing costs the same in a scene of any size. Clones share their assets,
/// and `clone_from` copies only what differs, so a snapshot a frame is cheap.
#[derive(Default)]
pub struct Scene {
    /// The lights.
    pub lights: LightSet,
    pub(crate) meshes: Table<MeshHandle, Asset<Mesh>>,
    pub(crate) textures: Table<TextureHandle, Asset<Texture>>,
    pub(crate) materials: Table<MaterialHandle, Asset<Material>>,
    pub(crate) instances: Table<InstanceHandle, Instance>,
    assets_revision: Revision,
    /// Shared by clones. A renderer keeps its copy of the scene for as long as one of them lives.
    pub(crate) lineage: Arc<()>,
    /// Whatever changes an instance, or an asset that one may use, must outdate it.
    pub(crate) ray_tree: Derived,
}

impl Clone for Scene {
    fn clone(&self) -> Self {
        let mut scene = Self::default();
        scene.clone_from(self);
        scene
    }

    fn clone_from(&mut self, source: &Self) {
        self.ray_tree.outdate();
        self.lights.clone_from(&source.lights);
        self.meshes.copy_from(&source.meshes);
        self.textures.copy_from(&source.textures);
        self.materials.copy_from(&source.materials);
        self.instances.copy_from(&source.instances);
        self.assets_revision = source.assets_revision;
        self.lineage.clone_from(&source.lineage);
    }
}

impl Scene {
    /// Changes whenever a mesh, texture or material is added, changed or removed.
    pub fn assets_revision(&self) -> Revision {
        self.assets_revision
    }

    fn new_asset<T>(&mut self, content: T) -> Asset<T> {
        let asset = Asset::new(content);
        self.assets_revision = asset.revision();
        asset
    }

    /// The box around all visible instances, which is [`Aabb::EMPTY`] if there are none.
    pub fn bounds(&self) -> Aabb {
        let visible = self.instances().1.iter().filter(|instance| instance.visible);
        visible
            .filter_map(|i| Some(self.mesh(i.mesh)?.bounds().transformed(&i.world_from_mesh)))
            .fold(Aabb::EMPTY, Aabb::union)
    }
}

/// Meshes.
impl Scene {
    /// Stores a mesh for instances to use.
    pub fn add_mesh(&mut self, mesh: Mesh) -> Result<MeshHandle, SceneError> {
        mesh.check_finite()?;
        let asset = self.new_asset(mesh);
        Ok(self.meshes.insert(asset))
    }

    /// Replaces a mesh for all of its instances.
    pub fn set_mesh(&mut self, handle: MeshHandle, mesh: Mesh) -> Result<(), SceneError> {
        self.meshes.get(handle)?;
        mesh.check_finite()?;
        self.ray_tree.outdate();
        *self.meshes.get_mut(handle)? = self.new_asset(mesh);
        Ok(())
    }

    /// Removes a mesh that no instance uses.
    pub fn remove_mesh(&mut self, handle: MeshHandle) -> Result<(), SceneError> {
        self.meshes.remove(handle, "an instance")?;
        self.assets_revision = Revision::next();
        Ok(())
    }

    /// The mesh, unless it was removed.
    pub fn mesh(&self, handle: MeshHandle) -> Option<&Asset<Mesh>> {
        self.meshes.get(handle).ok()
    }

    /// All meshes.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = (MeshHandle, &Asset<Mesh>)> {
        self.meshes.iter()
    }
}

/// Textures.
impl Scene {
    /// Stores a texture for materials to use.
    pub fn add_texture(&mut self, texture: Texture) -> TextureHandle {
        let asset = self.new_asset(texture);
        self.textures.insert(asset)
    }

    /// Removes a texture that no material uses.
    pub fn remove_texture(&mut self, handle: TextureHandle) -> Result<(), SceneError> {
        self.textures.remove(handle, "a material")?;
        self.assets_revision = Revision::next();
        Ok(())
    }

    /// The texture, unless it was removed.
    pub fn texture(&self, handle: TextureHandle) -> Option<&Asset<Texture>> {
        self.textures.get(handle).ok()
    }

    /// All textures.
    pub fn textures(&self) -> impl ExactSizeIterator<Item = (TextureHandle, &Asset<Texture>)> {
        self.textures.iter()
    }
}

/// Materials.
impl Scene {
    /// Stores a material for instances to use.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialHandle, SceneError> {
        self.check_material(&material)?;
        self.count_texture_users(&material, 1);
        let asset = self.new_asset(material);
        Ok(self.materials.insert(asset))
    }

    /// Replaces a material for all of its instances.
    pub fn set_material(
        &mut self,
        handle: MaterialHandle,
        material: Material,
    ) -> Result<(), SceneError> {
        let before = **self.materials.get(handle)?;
        self.check_material(&material)?;
        self.count_texture_users(&material, 1);
        self.count_texture_users(&before, -1);
        self.ray_tree.outdate();
        *self.materials.get_mut(handle)? = self.new_asset(material);
        Ok(())
    }

    /// Removes a material that no instance uses.
    pub fn remove_material(&mut self, handle: MaterialHandle) -> Result<(), SceneError> {
        let material = self.materials.remove(handle, "an instance")?;
        self.count_texture_users(&material, -1);
        self.assets_revision = Revision::next();
        Ok(())
    }

    /// The material, unless it was removed.
    pub fn material(&self, handle: MaterialHandle) -> Option<&Asset<Material>> {
        self.materials.get(handle).ok()
    }

    /// All materials.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = (MaterialHandle, &Asset<Material>)> {
        self.materials.iter()
    }

    fn check_material(&self, material: &Material) -> Result<(), SceneError> {
        for slot in material.texture_slots().into_iter().flatten() {
            self.textures.get(slot.texture)?;
        }
        material.check()
    }

    fn count_texture_users(&mut self, material: &Material, change: i32) {
        for slot in material.texture_slots().into_iter().flatten() {
            self.textures.count_users(slot.texture, change);
        }
    }
}

/// Instances.
impl Scene {
    /// Places a mesh in the world.
    pub fn add_instance(&mut self, instance: Instance) -> Result<InstanceHandle, SceneError> {
        self.meshes.get(instance.mesh)?;
        self.materials.get(instance.material)?;
        check_transform(&instance.world_from_mesh)?;
        self.count_asset_users(&instance, 1);
        self.ray_tree.outdate();
        Ok(self.instances.insert(instance))
    }

    /// Removes an instance. Its mesh and material stay.
    pub fn remove_instance(&mut self, handle: InstanceHandle) -> Result<Instance, SceneError> {
        let instance = self.instances.remove(handle, "nothing")?;
        self.count_asset_users(&instance, -1);
        self.ray_tree.outdate();
        Ok(instance)
    }

    /// Moves an instance.
    pub fn set_transform(
        &mut self,
        handle: InstanceHandle,
        world_from_mesh: Affine3A,
    ) -> Result<(), SceneError> {
        check_transform(&world_from_mesh)?;
        self.ray_tree.outdate();
        self.instances.get_mut(handle)?.world_from_mesh = world_from_mesh;
        Ok(())
    }

    /// Shows or hides an instance.
    pub fn set_visible(&mut self, handle: InstanceHandle, visible: bool) -> Result<(), SceneError> {
        self.ray_tree.outdate();
        self.instances.get_mut(handle)?.visible = visible;
        Ok(())
    }

    /// Lets `update` change every instance's transform, with help from rayon's current pool.
    ///
    /// An instance whose transform becomes non-finite keeps its old one and makes the result an
    /// error. All others still move.
    pub fn update_transforms(
        &mut self,
        update: impl Fn(InstanceHandle, &mut Affine3A) + Sync,
    ) -> Result<(), SceneError> {
        puffin::profile_function!();
        self.ray_tree.outdate();
        let all_finite = AtomicBool::new(true);
        self.instances.update_all(|handle, instance| {
            let mut transform = instance.world_from_mesh;
            update(handle, &mut transform);
            if !transform.is_finite() {
                all_finite.store(false, Ordering::Relaxed);
                return false;
            }
            std::mem::replace(&mut instance.world_from_mesh, transform) != transform
        });
        ensure_finite(all_finite.into_inner(), TRANSFORM)
    }

    /// The instance, unless it was removed.
    pub fn instance(&self, handle: InstanceHandle) -> Option<&Instance> {
        self.instances.get(handle).ok()
    }

    /// All instances and their handles, in matching order. A removal reorders them.
    pub fn instances(&self) -> (&[InstanceHandle], &[Instance]) {
        self.instances.rows()
    }

    fn count_asset_users(&mut self, instance: &Instance, change: i32) {
        self.meshes.count_users(instance.mesh, change);
        self.materials.count_users(instance.material, change);
    }
}

const TRANSFORM: &str = "an instance's transform";

fn check_transform(transform: &Affine3A) -> Result<(), SceneError> {
    ensure_finite(transform.is_finite(), TRANSFORM)
}
