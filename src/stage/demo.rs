//! The demo's town, scattering and framing, on a stage.

use super::playback::Stage;
use crate::camera::Camera;
use crate::demo::{Town, framing_camera};
use crate::light::LightError;
use crate::scene::SceneError;

/// These need the `demo` feature.
impl Stage {
    /// The most instances that [`Self::scatter_instances`] makes.
    pub const MAX_SCATTERED_INSTANCES: usize = crate::scene::MAX_SCATTERED_INSTANCES;

    /// A canal town at night under 4,096 moving lights. It needs no files.
    ///
    /// The first camera looks along the canal from above, and the second stands on the quay.
    pub fn demo() -> Self {
        let Town { scene, cameras, lamps, scatter } = Town::build();
        Self {
            cameras,
            scatter,
            first_scattered_number: lamps.len() as u32,
            light_numbers: lamps.into_iter().zip(0..).collect(),
            ..Self::new(scene)
        }
    }

    /// Replaces the scattered lights with `count` coloured ones that circle over the scene's
    /// surfaces, as those were when anything was first scattered. Every fifth is a spot pointing
    /// down.
    ///
    /// More lights are smaller and dimmer, so that surfaces get about 15 lux at any count. The
    /// scene's other lights count toward [`MAX_LOCAL_LIGHTS`](crate::light::MAX_LOCAL_LIGHTS), and
    /// take their places from `count` when it is at that limit.
    pub fn scatter_lights(&mut self, count: usize, seed: u64) -> Result<(), LightError> {
        self.scatter.replace_lights(count, seed, self.time, &mut self.scene)
    }

    /// How many scattered lights there are.
    pub fn scattered_light_count(&self) -> usize {
        self.scatter.lights.len()
    }

    /// Replaces the scattered instances with `count` small cubes that tumble over the surfaces.
    pub fn scatter_instances(&mut self, count: usize, seed: u64) -> Result<(), SceneError> {
        if count > Self::MAX_SCATTERED_INSTANCES {
            return Err(SceneError::TooManyInstances(count));
        }
        self.scatter.replace_instances(count, seed, self.time, &mut self.scene)
    }

    /// A camera that frames the scene in a picture whose width over height is `aspect`.
    ///
    /// A flat, upright scene is seen from the front (+Z), and others from the front, right and above.
    /// A level of 25 m or more, with walls all round an open court, is seen from inside. Looking
    /// for that view takes tens of milliseconds, so keep the result.
    pub fn framing_camera(&self, aspect: f32) -> Camera {
        framing_camera(&self.scene, aspect)
    }
}
