//! Everything that is scattered over one scene.

use super::orbit::Beat;
use super::scattered_instances::ScatteredInstances;
use super::scattered_lights::ScatteredLights;
use super::surfaces::Surfaces;
use crate::jobs::Workers;
use crate::light::LightError;
use crate::scene::{Scene, SceneError};

#[derive(Clone, Default)]
pub struct Scatter {
    /// Where things are scattered, measured on first use.
    surfaces: Option<Surfaces>,
    pub lights: ScatteredLights,
    instances: ScatteredInstances,
}

impl Scatter {
    pub fn over(surfaces: Surfaces) -> Self {
        Self { surfaces: Some(surfaces), ..Self::default() }
    }

    pub fn replace_lights(
        &mut self,
        count: usize,
        seed: u64,
        seconds: f64,
        scene: &mut Scene,
    ) -> Result<(), LightError> {
        puffin::profile_scope!("scatter_lights");
        let surfaces = self.surfaces.get_or_insert_with(|| Surfaces::of(scene));
        self.lights.replace(count, seed, surfaces, &mut scene.lights)?;
        self.lights.pose(&Beat::at(seconds), &mut scene.lights);
        Ok(())
    }

    pub fn replace_instances(
        &mut self,
        count: usize,
        seed: u64,
        seconds: f64,
        scene: &mut Scene,
    ) -> Result<(), SceneError> {
        puffin::profile_scope!("scatter_instances");
        let surfaces = self.surfaces.get_or_insert_with(|| Surfaces::of(scene));
        self.instances.replace(count, seed, surfaces, scene)?;
        self.instances.pose(&Beat::at(seconds), scene);
        Ok(())
    }

    pub fn pose(&self, seconds: f64, scene: &mut Scene) {
        let beat = &Beat::at(seconds);
        if self.instances.is_empty() {
            return self.lights.pose(beat, &mut scene.lights);
        }
        // Side by side, since waking the pool takes longer than moving the lights.
        let mut lights = std::mem::take(&mut scene.lights);
        Workers::Current
            .beside(|| self.instances.pose(beat, scene), || self.lights.pose(beat, &mut lights));
        scene.lights = lights;
    }
}
