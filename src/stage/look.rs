//! Settings that make a stage look right with no further thought.

use std::f32::consts::PI;

use glam::Vec3;

use super::playback::Stage;
use crate::render::{Exposure, Settings, Shadows, Sky, mean_illuminance};
use crate::{Light, LightHandle};

/// Beside [`Sky::DAY`], in the units of glTF viewers.
const SUN_LUX: f32 = 3.0;
/// The share of a file's own light that comes back as ambient light, so that shadows are not black.
const BOUNCE: f32 = 0.02;

impl Settings {
    /// The demo town's night: stars, and mist over the canal.
    #[cfg(feature = "demo")]
    pub fn for_demo() -> Self {
        let fog = crate::render::Fog {
            color: Sky::NIGHT.horizon * 1.2,
            density: 0.003,
            height_density: 0.008,
            height_falloff: 0.25,
            ..Default::default()
        };
        Self { fog: Some(fog), wrap: 0.3, bloom: 0.06, ..Self::default() }
    }

    /// For a loaded file. One with no lights gets a daylight sky; see [`Stage::add_sun_if_unlit`].
    /// One with lights gets a faint sky in proportion to them. There is no fog or wrap, since
    /// glTF has none.
    pub fn for_file(stage: &Stage) -> Self {
        let scene = &stage.scene;
        let sky = match scene.lights.is_empty() {
            true => Sky::DAY,
            false => Sky::uniform(Vec3::splat(BOUNCE * mean_illuminance(scene) / PI)),
        };
        // A file's units may be anything, so its shadows reach across the whole of it.
        let shadows = Shadows { distance: f32::INFINITY, ..Shadows::default() };
        // Daylight is even, so its usual surfaces are put well above the middle.
        let exposure =
            Exposure::Automatic { compensation: if scene.lights.is_empty() { 0.6 } else { 0.0 } };
        Self { sky, shadows, exposure, ..Self::default() }
    }
}

impl Stage {
    /// Gives a scene with no lights a sun that casts shadows and suits [`Sky::DAY`], scaled by `strength`.
    pub fn add_sun_if_unlit(&mut self, strength: f32) -> Option<LightHandle> {
        let sun = Light::directional(
            Vec3::new(-0.25, -0.7, -0.67),
            Vec3::new(1.0, 0.96, 0.9),
            SUN_LUX * strength,
        );
        (self.scene.lights.is_empty() && strength > 0.0).then(|| self.scene.lights.add(sun).ok())?
    }
}
