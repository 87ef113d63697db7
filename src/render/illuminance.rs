//! What a scene's lights say about its brightness, before there is a picture to measure.

use std::f32::consts::PI;

use super::settings::{Exposure, Settings};
use crate::scene::{Aabb, Scene};
use crate::{Light, LightKind};

impl Exposure {
    /// A guess from the lights alone, for when there is no picture to measure: the factor from cd/m²
    /// to display white at which a white surface under their mean illuminance is white.
    pub fn estimate_factor(scene: &Scene) -> f32 {
        let lux = mean_illuminance(scene);
        if lux > 0.0 { (PI / lux).clamp(1e-12, 1e12) } else { 1.0 }
    }
}

/// A rough figure in lux: all the lights' flux, spread over the box around the scene and them.
pub(crate) fn mean_illuminance(scene: &Scene) -> f32 {
    let lights = || scene.lights.iter().map(|(_, light)| light).filter(|light| light.enabled);
    let places = Aabb::from_points(lights().filter(Light::is_local).map(|light| light.position));
    let size = 2.0 * scene.bounds().union(places).half_size();
    let walls = 2.0 * size.length_squared();
    let lux = |light: Light| {
        let steradians = match light.kind {
            LightKind::Directional => walls,
            LightKind::Point => 4.0 * PI,
            LightKind::Spot { outer, .. } => 2.0 * PI * (1.0 - outer.cos()),
            LightKind::Area { size, .. } => PI * size.element_product(),
        };
        light.color.element_sum() / 3.0 * light.intensity * steradians / walls
    };
    Some(lights().map(lux).sum::<f32>()).filter(|lux| lux.is_finite()).unwrap_or(0.0)
}

/// Where the dark ends, in cd/m². A picture alone cannot tell an unlit room from a dim one, but a
/// sky that is far fainter than the scene's lamps is only there to fill shadows.
pub(super) struct Darkness {
    /// What is no brighter than this has ambient light alone.
    pub unlit_level: f32,
    /// The least that a picture is metered as.
    pub least_level: f32,
}

impl Darkness {
    pub fn of(scene: &Scene, settings: &Settings, extent: Option<Aabb>) -> Self {
        /// Ambient light is shown at most four stops under what is lit.
        const DEEPEST: f32 = 16.0;
        /// Lamps up to this many times the sky's light leave it as bright as day.
        const DAYLIGHT: f32 = 4.0;
        let sky = &settings.sky;
        let (radiance, is_night) = match &settings.environment {
            Some(map) => (map.mean_radiance(), false),
            None => (0.4 * (sky.zenith + sky.ground) + 0.2 * sky.horizon, sky.stars > 0.0),
        };
        let ambient = (radiance.max_element() * settings.ambient).min(1e30);
        let depth = match typical_illuminance(scene, extent) / (DAYLIGHT * PI * ambient) {
            _ if is_night => DEEPEST,
            ratio if ratio > 1.0 => ratio.min(DEEPEST),
            _ => 1.0,
        };
        Self { unlit_level: ambient * (depth - 1.0).min(1.5), least_level: ambient * depth }
    }
}

/// In lux: the main light's, or that of a middling lamp on what is near it, whichever is more.
fn typical_illuminance(scene: &Scene, extent: Option<Aabb>) -> f32 {
    const SAMPLES: usize = 31;
    /// From a lamp without a range to what it lights, in metres, unless the scene is small.
    const NEARBY: f32 = 3.0;
    let nearby = extent.map_or(NEARBY, |extent| NEARBY.min(0.2 * extent.half_size().length()));
    let strength = |light: &Light| light.color.max_element() * light.intensity;
    let lamps = &scene.lights.local.details.description;
    let mut samples: Vec<f32> = (lamps.iter().step_by(lamps.len().div_ceil(SAMPLES).max(1)))
        .map(|lamp| {
            let area = if let LightKind::Area { size, .. } = lamp.kind {
                size.element_product()
            } else {
                1.0
            };
            let distance =
                if lamp.range.is_finite() { (0.35 * lamp.range).min(nearby) } else { nearby };
            strength(lamp) * area / (distance * distance).max(f32::MIN_POSITIVE)
        })
        .collect();
    samples.sort_by(f32::total_cmp);
    let sun = scene.lights.main_directional().map_or(0.0, |(_, light)| strength(&light));
    samples.get(samples.len() / 2).map_or(sun, |lamp| lamp.max(sun))
}
