use std::sync::Arc;

use glam::Affine3A;
use slotmap::{DenseSlotMap, SlotMap, new_key_type};

use super::error::ensure_finite;
use super::{Aabb, Asset, Material, Mesh, Revision, SceneError, Texture};
use crate::{jobs::Workers, light::LightSet};

/// Fewer instances than this take less time to update than a thread takes to wake.
const FEWEST_SHARED: usize = 4096;
const INSTANCES_PER_JOB: usize = 512;

new_key_type! {
    /// Names a mesh of one [`Scene`] and of its clones.
    pub struct MeshHandle;
    /// Names a texture of one [`Scene`] and of its clones.
    pub struct TextureHandle;
    /// Names a material of one [`Scene`] and of its clones.
    pub struct MaterialHandle;
    /// Names an instance of one [`Scene`] and of its clones.
    pub struct InstanceHandle;
}

/// A mesh placed in the world with a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// The geometry.
    pub mesh: MeshHandle,
    /// The surface.
    pub material: MaterialHandle,
    /// The placement. It may scale, shear and mirror.
    pub world_from_mesh: Affine3A,
    /// A hidden instance is not drawn and casts no shadow.
    pub visible: bool,
    /// Whether it is drawn into shadow maps.
    pub casts_shadow: bool,
}

impl Instance {
    /// A visible instance that casts shadows.
    pub fn new(mesh: MeshHandle, material: MaterialHandle, world_from_mesh: Affine3A) -> Self {
        Self { mesh, material, world_from_mesh, visible: true, casts_shadow: true }
    }
}

#[derive(Clone, Default)]
struct Assets {
    meshes: SlotMap<MeshHandle, Asset<Mesh>>,
    textures: SlotMap<TextureHandle, Asset<Texture>>,
    materials: SlotMap<MaterialHandle, Asset<Material>>,
    revision: Revision,
}

/// Everything that a frame draws.
///
/// Every handle that a scene holds is live: an asset cannot be removed while it is in use. Clones
/// share their assets and `clone_from` reuses its allocations, so a snapshot a frame is cheap.
#[derive(Default)]
pub struct Scene {
    /// The lights.
    pub lights: LightSet,
    assets: Arc<Assets>,
    instances: DenseSlotMap<InstanceHandle, Instance>,
}

impl Clone for Scene {
    fn clone(&self) -> Self {
        let mut scene = Self::default();
        scene.clone_from(self);
        scene
    }

    fn clone_from(&mut self, source: &Self) {
        self.lights.clone_from(&source.lights);
        self.assets.clone_from(&source.assets);
        self.instances.clone_from(&source.instances);
    }
}

impl Scene {
    /// Changes whenever a mesh, texture or material is added, changed or removed.
    pub fn assets_revision(&self) -> Revision {
        self.assets.revision
    }

    fn edit_assets(&mut self) -> &mut Assets {
        let assets = Arc::make_mut(&mut self.assets);
        assets.revision = Revision::next();
        assets
    }

    /// The box around all visible instances, which is [`Aabb::EMPTY`] if there are none.
    pub fn bounds(&self) -> Aabb {
        let visible = self.instances.values().filter(|instance| instance.visible);
        visible
            .map(|i| self.assets.meshes[i.mesh].bounds().transformed(&i.world_from_mesh))
            .fold(Aabb::EMPTY, Aabb::union)
    }
}

/// Meshes.
impl Scene {
    /// Stores a mesh for instances to use.
    pub fn add_mesh(&mut self, mesh: Mesh) -> Result<MeshHandle, SceneError> {
        mesh.check_finite()?;
        Ok(self.edit_assets().meshes.insert(Asset::new(mesh)))
    }

    /// Replaces a mesh for all of its instances.
    pub fn set_mesh(&mut self, handle: MeshHandle, mesh: Mesh) -> Result<(), SceneError> {
        self.mesh(handle).ok_or(SceneError::Stale("mesh"))?;
        mesh.check_finite()?;
        self.edit_assets().meshes[handle] = Asset::new(mesh);
        Ok(())
    }

    /// Removes a mesh that no instance uses. The check visits every instance.
    pub fn remove_mesh(&mut self, handle: MeshHandle) -> Result<(), SceneError> {
        self.mesh(handle).ok_or(SceneError::Stale("mesh"))?;
        if self.instances.values().any(|instance| instance.mesh == handle) {
            return Err(SceneError::InUse { asset: "mesh", user: "an instance" });
        }
        self.edit_assets().meshes.remove(handle);
        Ok(())
    }

    /// The mesh, unless it was removed.
    pub fn mesh(&self, handle: MeshHandle) -> Option<&Asset<Mesh>> {
        self.assets.meshes.get(handle)
    }

    /// All meshes.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = (MeshHandle, &Asset<Mesh>)> {
        self.assets.meshes.iter()
    }
}

/// Textures.
impl Scene {
    /// Stores a texture for materials to use.
    pub fn add_texture(&mut self, texture: Texture) -> TextureHandle {
        self.edit_assets().textures.insert(Asset::new(texture))
    }

    /// Removes a texture that no material uses.
    pub fn remove_texture(&mut self, handle: TextureHandle) -> Result<(), SceneError> {
        self.texture(handle).ok_or(SceneError::Stale("texture"))?;
        let slots = self.assets.materials.values().flat_map(|material| material.texture_slots());
        if slots.flatten().any(|slot| slot.texture == handle) {
            return Err(SceneError::InUse { asset: "texture", user: "a material" });
        }
        self.edit_assets().textures.remove(handle);
        Ok(())
    }

    /// The texture, unless it was removed.
    pub fn texture(&self, handle: TextureHandle) -> Option<&Asset<Texture>> {
        self.assets.textures.get(handle)
    }

    /// All textures.
    pub fn textures(&self) -> impl ExactSizeIterator<Item = (TextureHandle, &Asset<Texture>)> {
        self.assets.textures.iter()
    }
}

/// Materials.
impl Scene {
    /// Stores a material for instances to use.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialHandle, SceneError> {
        self.check_material(&material)?;
        Ok(self.edit_assets().materials.insert(Asset::new(material)))
    }

    /// Replaces a material for all of its instances.
    pub fn set_material(
        &mut self,
        handle: MaterialHandle,
        material: Material,
    ) -> Result<(), SceneError> {
        self.material(handle).ok_or(SceneError::Stale("material"))?;
        self.check_material(&material)?;
        self.edit_assets().materials[handle] = Asset::new(material);
        Ok(())
    }

    /// Removes a material that no instance uses. The check visits every instance.
    pub fn remove_material(&mut self, handle: MaterialHandle) -> Result<(), SceneError> {
        self.material(handle).ok_or(SceneError::Stale("material"))?;
        if self.instances.values().any(|instance| instance.material == handle) {
            return Err(SceneError::InUse { asset: "material", user: "an instance" });
        }
        self.edit_assets().materials.remove(handle);
        Ok(())
    }

    /// The material, unless it was removed.
    pub fn material(&self, handle: MaterialHandle) -> Option<&Asset<Material>> {
        self.assets.materials.get(handle)
    }

    /// All materials.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = (MaterialHandle, &Asset<Material>)> {
        self.assets.materials.iter()
    }

    fn check_material(&self, material: &Material) -> Result<(), SceneError> {
        for slot in material.texture_slots().into_iter().flatten() {
            self.texture(slot.texture).ok_or(SceneError::Stale("texture"))?;
        }
        material.check()
    }
}

/// Instances.
impl Scene {
    /// Places a mesh in the world.
    pub fn add_instance(&mut self, instance: Instance) -> Result<InstanceHandle, SceneError> {
        self.mesh(instance.mesh).ok_or(SceneError::Stale("mesh"))?;
        self.material(instance.material).ok_or(SceneError::Stale("material"))?;
        check_transform(&instance.world_from_mesh)?;
        Ok(self.instances.insert(instance))
    }

    /// Removes an instance. Its mesh and material stay.
    pub fn remove_instance(&mut self, handle: InstanceHandle) -> Result<Instance, SceneError> {
        self.instances.remove(handle).ok_or(SceneError::Stale("instance"))
    }

    /// Moves an instance.
    pub fn set_transform(
        &mut self,
        handle: InstanceHandle,
        world_from_mesh: Affine3A,
    ) -> Result<(), SceneError> {
        check_transform(&world_from_mesh)?;
        self.instance_mut(handle)?.world_from_mesh = world_from_mesh;
        Ok(())
    }

    /// Shows or hides an instance.
    pub fn set_visible(&mut self, handle: InstanceHandle, visible: bool) -> Result<(), SceneError> {
        self.instance_mut(handle)?.visible = visible;
        Ok(())
    }

    /// Lets `update` change every instance's transform, as rayon jobs.
    ///
    /// An instance whose transform becomes non-finite keeps its old one and makes the result an
    /// error. All others still move.
    pub fn update_transforms(
        &mut self,
        update: impl Fn(InstanceHandle, &mut Affine3A) + Sync,
    ) -> Result<(), SceneError> {
        puffin::profile_function!();
        let (handles, instances) = self.instances.as_mut_slices();
        let workers = Workers::Current.when(instances.len() >= FEWEST_SHARED);
        let shares = handles.chunks(INSTANCES_PER_JOB).zip(instances.chunks_mut(INSTANCES_PER_JOB));
        let outcomes = workers.map(shares, |(handles, instances)| {
            let moves = handles.iter().zip(instances).map(|(&handle, instance)| {
                let mut transform = instance.world_from_mesh;
                update(handle, &mut transform);
                check_transform(&transform).map(|()| instance.world_from_mesh = transform)
            });
            moves.fold(Ok(()), Result::and)
        });
        outcomes.into_iter().collect()
    }

    /// The instance, unless it was removed.
    pub fn instance(&self, handle: InstanceHandle) -> Option<&Instance> {
        self.instances.get(handle)
    }

    /// All instances and their handles, in matching order. A removal reorders them.
    pub fn instances(&self) -> (&[InstanceHandle], &[Instance]) {
        self.instances.as_slices()
    }

    fn instance_mut(&mut self, handle: InstanceHandle) -> Result<&mut Instance, SceneError> {
        self.instances.get_mut(handle).ok_or(SceneError::Stale("instance"))
    }
}

fn check_transform(transform: &Affine3A) -> Result<(), SceneError> {
    ensure_finite(transform.is_finite(), "an instance's transform")
}
