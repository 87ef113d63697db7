//! What a scene's lights say about its brightness, before there is a picture to measure.

use std::f32::consts::PI;

use super::{
    Exposure,
    exposure::{LEAST_FACTOR, MOST_FACTOR},
};
use crate::{Light, LightKind, scene::Scene};

impl Exposure {
    /// A guess from the lights alone, for when there is no picture to measure: the factor from cd/m²
    /// to display white at which a white surface under their mean illuminance is white.
    pub fn estimate_factor(scene: &Scene) -> f32 {
        let lux = mean_illuminance(scene);
        if lux > 0.0 { (PI / lux).clamp(LEAST_FACTOR, MOST_FACTOR) } else { 1.0 }
    }
}

/// A rough figure in lux: all the lights' flux, spread over the box around the scene and them.
pub(crate) fn mean_illuminance(scene: &Scene) -> f32 {
    let lights = || scene.lights.iter().map(|(_, light)| light).filter(|light| light.enabled);
    let places = crate::scene::Aabb::from_points(
        lights().filter(Light::is_local).map(|light| light.position),
    );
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
