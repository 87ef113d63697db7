//! Small cubes that tumble over a scene's surfaces, in any number.

use glam::{Affine3A, Mat3, Vec3, vec3, vec4};

use super::orbit::{Beat, Orbit, Orbits, rng_for};
use super::surfaces::Surfaces;
use crate::scene::{
    Instance, InstanceHandle, Material, MaterialHandle, Mesh, MeshHandle, Scene, SceneError,
};

#[derive(Clone, Default)]
pub struct ScatteredInstances {
    orbits: Orbits<InstanceHandle>,
    size: f32,
    assets: Option<(MeshHandle, MaterialHandle)>,
}

impl ScatteredInstances {
    pub fn is_empty(&self) -> bool {
        self.orbits.handles().is_empty()
    }

    pub fn replace(
        &mut self,
        count: usize,
        seed: u64,
        surfaces: &mut Surfaces,
        scene: &mut Scene,
    ) -> Result<(), SceneError> {
        // What the game removed is already gone, and what it still uses must stay.
        for &handle in std::mem::take(&mut self.orbits).handles().iter().rev() {
            scene.remove_instance(handle).ok();
        }
        if let Some((mesh, material)) = self.assets.take() {
            scene.remove_mesh(mesh).ok();
            scene.remove_material(material).ok();
        }
        if count == 0 {
            return Ok(());
        }
        let mesh = scene.add_mesh(Mesh::cuboid(Vec3::ONE))?;
        let base_color = vec4(0.7, 0.7, 0.7, 1.0);
        let material =
            scene.add_material(Material { base_color, roughness: 0.4, ..Material::default() })?;
        self.assets = Some((mesh, material));
        self.size = 0.25 * surfaces.radius_holding(1.0 / count.max(1000) as f32);
        for index in 0..count {
            // Not the lights' seed, or each cube would swallow a light.
            let rng = &mut rng_for(!seed, index);
            let height = self.size * (1.0 + 3.0 * rng.f32());
            let orbit = Orbit::over(&surfaces.sample(rng), height, 4.0 * self.size, rng);
            let handle = scene.add_instance(Instance::new(mesh, material, Affine3A::IDENTITY))?;
            self.orbits.push(handle, orbit);
        }
        Ok(())
    }

    pub fn pose(&self, beat: &Beat, scene: &mut Scene) {
        let moved = scene.update_transforms(|handle, transform| {
            if let Some((index, orbit)) = self.orbits.get(handle) {
                let (yaw, pitch) = (beat.of(index * 7), beat.of(index * 13));
                let right = vec3(yaw.x, 0.0, -yaw.y);
                let up = vec3(yaw.y * pitch.y, pitch.x, yaw.x * pitch.y);
                let axes = Mat3::from_cols(right, up, right.cross(up)) * self.size;
                *transform = Affine3A::from_mat3_translation(axes, orbit.position(beat.of(index)));
            }
        });
        if let Err(error) = moved {
            log::debug!("a scattered instance stayed where it was: {error}");
        }
    }
}
