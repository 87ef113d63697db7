use std::collections::HashMap;

use crate::camera::Camera;
use crate::light::LightHandle;
use crate::scene::Scene;

/// A scene that is ready to show: with cameras, and a pose for every moment.
///
/// ```
/// # #[cfg(feature = "demo")] {
/// let mut stage = froxel::Stage::demo();
/// stage.scatter_lights(1024, 7)?;
/// stage.set_time(2.5);
/// assert!(stage.scene.lights.len() > 1024);
/// # }
/// # Ok::<(), froxel::LightError>(())
/// ```
#[derive(Clone, Default)]
pub struct Stage {
    /// What to draw.
    pub scene: Scene,
    /// The source's cameras, which [`Self::set_time`] moves. A file may have none.
    pub cameras: Vec<Camera>,
    #[cfg(feature = "gltf")]
    pub(super) animation: crate::import::Animation,
    #[cfg(feature = "demo")]
    pub(super) scatter: crate::demo::Scatter,
    pub(super) warnings: Vec<String>,
    /// The numbers of the lights that came with the file or the town.
    pub(super) light_numbers: HashMap<LightHandle, u32>,
    #[cfg_attr(not(feature = "demo"), allow(dead_code))]
    pub(super) first_scattered_number: u32,
    pub(super) time: f64,
}

impl Stage {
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
        self.animation.play(seconds, &mut self.scene, &mut self.cameras);
        #[cfg(feature = "demo")]
        self.scatter.pose(seconds, &mut self.scene);
    }

    /// The moment that the stage is posed for: 0 at first.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// A file's light has its glTF node's index, and generated lights are numbered after the nodes.
    /// A light that the stage did not make has no number.
    pub fn light_number(&self, light: LightHandle) -> Option<u32> {
        self.scene.lights.get(light).ok()?;
        #[cfg(feature = "demo")]
        if let Some(number) = self.scatter.lights.number(light) {
            return Some(self.first_scattered_number + number as u32);
        }
        self.light_numbers.get(&light).copied()
    }

    /// What the file holds that is not drawn, such as an optional extension. Each was logged once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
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
