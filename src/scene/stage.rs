use glam::Affine3A;

use super::scatter::{Beat, ScatteredInstances, ScatteredLights};
use super::surfaces::Surfaces;
use super::{Scene, SceneError};
use crate::camera::Camera;
use crate::light::{Light, LightError, LightHandle, LightKind};

/// Marks the tag of one of the stage's fixed lights. The other bits are its number.
pub(super) const NUMBERED_TAG: u32 = 1 << 30;
/// Marks the tag of a scattered light. The other bits are its position among them.
pub(super) const SCATTERED_TAG: u32 = 1 << 31;

/// A scene that is ready to show: with cameras, and a pose for every moment.
///
/// A stage knows its own lights by the top two bits of [`Light::tag`], so a light that you add to
/// its scene should have a tag below 2³⁰.
///
/// ```
/// let mut stage = froxel::Stage::demo();
/// stage.scatter_lights(1024, 7)?;
/// stage.set_time(2.5);
/// assert!(stage.scene.lights.len() > 1024);
/// # Ok::<(), froxel::LightError>(())
/// ```
#[derive(Clone, Default)]
pub struct Stage {
    /// What to draw.
    pub scene: Scene,
    /// The source's cameras, which [`Self::set_time`] moves. A file may have none.
    pub cameras: Vec<Camera>,
    #[cfg(feature = "gltf")]
    pub(super) rig: super::gltf::Rig,
    pub(super) warnings: Vec<String>,
    /// Where things are scattered, measured on first use.
    pub(super) surfaces: Option<Surfaces>,
    /// The number of the next generated light.
    pub(super) next_number: u32,
    lights: ScatteredLights,
    instances: ScatteredInstances,
    time: f64,
}

impl Stage {
    /// The most instances that [`Self::scatter_instances`] makes.
    pub const MAX_SCATTERED_INSTANCES: usize = super::MAX_SCATTERED_INSTANCES;

    /// A stage around a scene of your own, with no cameras.
    pub fn new(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// Poses everything for a moment. The result depends only on `seconds`, and animations loop.
    /// A time that is not finite is ignored.
    pub fn set_time(&mut self, seconds: impl Into<f64>) {
        puffin::profile_function!();
        let seconds = seconds.into();
        if seconds == self.time || !seconds.is_finite() {
            return;
        }
        self.time = seconds;
        #[cfg(feature = "gltf")]
        self.rig.play(seconds, &mut self.scene, &mut self.cameras);
        let beat = &Beat::at(seconds);
        if self.instances.is_empty() {
            return self.lights.pose(beat, &mut self.scene.lights);
        }
        // One fork for both, since waking the pool takes longer than moving the lights.
        let mut lights = std::mem::take(&mut self.scene.lights);
        rayon::join(
            || self.instances.pose(beat, &mut self.scene),
            || self.lights.pose(beat, &mut lights),
        );
        self.scene.lights = lights;
    }

    /// The moment that the stage is posed for: 0 at first.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Replaces the scattered lights with `count` coloured ones that circle over the scene's
    /// surfaces, as those were when anything was first scattered. Every fifth is a spot pointing
    /// down, and none casts a shadow.
    ///
    /// More lights are smaller and dimmer, so that surfaces get about 15 lux at any count. The
    /// scene's other lights count toward [`MAX_LOCAL_LIGHTS`](crate::light::MAX_LOCAL_LIGHTS), and
    /// take their places from `count` when it is at that limit.
    pub fn scatter_lights(&mut self, count: usize, seed: u64) -> Result<(), LightError> {
        puffin::profile_function!();
        let surfaces = self.surfaces.get_or_insert_with(|| Surfaces::of(&self.scene));
        self.lights.replace(count, seed, surfaces, &mut self.scene.lights)?;
        self.lights.pose(&Beat::at(self.time), &mut self.scene.lights);
        Ok(())
    }

    /// How many scattered lights there are.
    pub fn scattered_light_count(&self) -> usize {
        self.lights.len()
    }

    /// Replaces the scattered instances with `count` small cubes that tumble over the surfaces.
    pub fn scatter_instances(&mut self, count: usize, seed: u64) -> Result<(), SceneError> {
        puffin::profile_function!();
        if count > Self::MAX_SCATTERED_INSTANCES {
            return Err(SceneError::TooManyInstances(count));
        }
        let surfaces = self.surfaces.get_or_insert_with(|| Surfaces::of(&self.scene));
        self.instances.replace(count, seed, surfaces, &mut self.scene)?;
        self.instances.pose(&Beat::at(self.time), &mut self.scene);
        Ok(())
    }

    /// A file's light has its glTF node's index, and generated lights are numbered after the nodes.
    /// A light that the stage did not make has no number.
    pub fn light_number(&self, light: LightHandle) -> Option<u32> {
        let tag = self.scene.lights.get(light).ok()?.tag;
        let scattered = || tag.checked_sub(SCATTERED_TAG).map(|index| self.next_number + index);
        scattered().or(tag.checked_sub(NUMBERED_TAG))
    }

    /// What the file holds that is not drawn, such as an optional extension. Each was logged once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn add_generated_light(&mut self, light: Light) -> Result<(), LightError> {
        self.scene.lights.add(light.with_tag(NUMBERED_TAG | self.next_number))?;
        self.next_number += 1;
        Ok(())
    }
}

impl std::fmt::Debug for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stage")
            .field("instances", &self.scene.instances().0.len())
            .field("lights", &self.scene.lights.len())
            .field("cameras", &self.cameras.len())
            .finish_non_exhaustive()
    }
}

/// Moves and turns a light. Scale changes neither its range nor its brightness.
pub(super) fn place_light(light: &Light, world_from_local: &Affine3A) -> Light {
    let turned = |axis| world_from_local.transform_vector3(axis).normalize_or(axis);
    let mut placed = *light;
    placed.position = world_from_local.transform_point3(light.position);
    placed.direction = turned(light.direction);
    if let LightKind::Area { right, .. } = &mut placed.kind {
        *right = turned(*right);
    }
    placed
}
