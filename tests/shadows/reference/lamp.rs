//! The illuminance that one light gives a point.

use std::f64::consts::TAU;

use froxel::glam::{DVec2, DVec3, dvec2};
use froxel::{Light, LightKind};

use super::surfaces::{Hit, Surfaces};
use super::triangle::Ray;

const DENSE_SAMPLES: u32 = 256;
/// A source of the default size casts a penumbra that is far narrower than a pixel.
const SMALL_SOURCE: f64 = 0.011;
const SMALL_SOURCE_SAMPLES: u32 = 8;
/// A shadow ray starts this share of the view depth above its surface, which clears another face in
/// the same plane whose corners were rounded otherwise.
const LIFT: f64 = 1e-5;

pub struct Lamp {
    light: Light,
    /// Of the disc that casts a point light's or a spot's shadow.
    disc_radius: f64,
}

impl Lamp {
    pub fn new(light: Light, surfaces: &Surfaces) -> Self {
        let disc_radius = surfaces.clearance(light.position.as_dvec3(), light.source_radius.into());
        Self { light, disc_radius }
    }

    pub fn illuminance(&self, hit: &Hit, surfaces: &Surfaces) -> DVec3 {
        let Self { light, disc_radius } = *self;
        let (center, axis) = (light.position.as_dvec3(), light.direction.as_dvec3().normalize());
        let origin = hit.position + hit.flat_normal * LIFT * hit.t.abs();
        let open = |direction, end| {
            let ray = Ray { origin, direction, start: 0.0, end };
            f64::from(!(light.casts_shadow && surfaces.stops(ray)))
        };
        let window =
            |distance: f64| (1.0 - (distance / f64::from(light.range)).powi(4)).max(0.0).powi(2);
        let (toward, distance) = (center - hit.position).normalize_and_length();
        let share = match light.kind {
            LightKind::Directional => dimmed(hit.normal.dot(-axis), || open(-axis, f64::INFINITY)),
            LightKind::Area { right, size, two_sided } => {
                let (size, up) = (size.as_dvec2(), axis.cross(right.as_dvec3()).normalize());
                let right = up.cross(axis);
                let on_light = |at: DVec2| center + right * at.x + up * at.y;
                let over = dvec2(right.dot(-toward), up.dot(-toward)) * distance;
                let nearest = on_light(over.clamp(-size / 2.0, size / 2.0));
                let from_point = |at: DVec2| {
                    let source = on_light((at - 0.5) * size);
                    let (toward, distance) = (source - hit.position).normalize_and_length();
                    let cosine = axis.dot(-toward);
                    let emitted = if two_sided { cosine.abs() } else { cosine.max(0.0) };
                    let unshadowed = hit.normal.dot(toward) * emitted / distance.powi(2);
                    dimmed(unshadowed, || open(source - origin, 1.0))
                };
                dimmed(window(nearest.distance(hit.position)) * size.element_product(), || {
                    mean_over_square(DENSE_SAMPLES, from_point)
                })
            }
            kind => {
                let cone = match kind {
                    LightKind::Spot { inner, outer } => {
                        let [inner, outer] = [inner, outer].map(|angle| f64::from(angle).cos());
                        let ramp = (axis.dot(-toward) - outer) / (inner - outer).max(1e-12);
                        ramp.clamp(0.0, 1.0).powi(2)
                    }
                    _ => 1.0,
                };
                let softened = distance.powi(2) + f64::from(light.source_radius).powi(2);
                let samples = match disc_radius {
                    0.0 => 1,
                    ..SMALL_SOURCE => SMALL_SOURCE_SAMPLES,
                    _ => DENSE_SAMPLES,
                };
                dimmed(hit.normal.dot(toward) * cone * window(distance) / softened, || {
                    let (right, up) = toward.any_orthonormal_pair();
                    mean_over_square(samples, |at| {
                        let on_disc = DVec2::from_angle(TAU * at.y) * disc_radius * at.x.sqrt();
                        open(center + right * on_disc.x + up * on_disc.y - origin, 1.0)
                    })
                })
            }
        };
        light.color.as_dvec3() * f64::from(light.intensity) * share
    }
}

/// Traces no rays where there is no light to stop.
fn dimmed(unshadowed: f64, factor: impl FnOnce() -> f64) -> f64 {
    if unshadowed > 0.0 { unshadowed * factor() } else { 0.0 }
}

/// Over a Fibonacci lattice in the unit square.
fn mean_over_square(samples: u32, value: impl Fn(DVec2) -> f64) -> f64 {
    let golden = (5f64.sqrt() - 1.0) / 2.0;
    let at = |index: u32| (f64::from(index) + 0.5) * dvec2(1.0 / f64::from(samples), golden);
    (0..samples).map(|index| value(at(index).fract())).sum::<f64>() / f64::from(samples)
}
