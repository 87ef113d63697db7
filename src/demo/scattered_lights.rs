//! Coloured lights that circle over a scene's surfaces, in any number.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::orbit::{Beat, Orbit, Orbits, rng_for};
use super::surfaces::Surfaces;
use crate::jobs::Workers;
use crate::light::{Light, LightError, LightHandle, LightSet, MAX_LOCAL_LIGHTS};

const LIGHTS_PER_JOB: usize = 512;
/// What the scattered lights give a surface on average, in lux.
const ILLUMINANCE: f32 = 15.0;
/// A loop of hues: gold, amber, red, pink, blue, azure, green.
const PALETTE: [Vec3; 7] = [
    vec3(1.0, 0.6, 0.12),
    vec3(1.0, 0.34, 0.05),
    vec3(1.0, 0.13, 0.06),
    vec3(0.9, 0.1, 0.45),
    vec3(0.1, 0.18, 1.0),
    vec3(0.05, 0.55, 1.0),
    vec3(0.1, 0.9, 0.5),
];

#[derive(Clone, Default)]
pub struct ScatteredLights {
    orbits: Orbits<LightHandle>,
}

impl ScatteredLights {
    pub fn len(&self) -> usize {
        self.orbits.handles().len()
    }

    /// A scattered light's position among them.
    pub fn number(&self, light: LightHandle) -> Option<usize> {
        self.orbits.get(light).map(|(number, _)| number)
    }

    pub fn replace(
        &mut self,
        wanted: usize,
        seed: u64,
        surfaces: &mut Surfaces,
        set: &mut LightSet,
    ) -> Result<(), LightError> {
        if wanted > MAX_LOCAL_LIGHTS {
            return Err(LightError::TooManyLights);
        }
        // The last light goes first, which moves no row. One that the game removed is already gone.
        for &handle in std::mem::take(&mut self.orbits).handles().iter().rev() {
            set.remove(handle).ok();
        }
        let room = MAX_LOCAL_LIGHTS - set.iter().filter(|(_, light)| light.is_local()).count();
        if wanted > room {
            log::warn!(
                "scattering {room} lights, since the scene's own fill the rest of the limit"
            );
        }
        let count = wanted.min(room);
        let swarm = Swarm::new(count.max(1), surfaces);
        let shares = Workers::Current.map((0..count).step_by(LIGHTS_PER_JOB), |first| {
            let light = |index| swarm.light(index, surfaces, &mut rng_for(seed, index));
            (first..count).take(LIGHTS_PER_JOB).map(light).collect::<Vec<_>>()
        });
        for (light, orbit) in shares.into_iter().flatten() {
            self.orbits.push(set.add(light)?, orbit);
        }
        Ok(())
    }

    pub fn pose(&self, beat: &Beat, set: &mut LightSet) {
        if self.len() == 0 {
            return;
        }
        set.update_positions_by_handle(|light, position| {
            self.orbits
                .get(light)
                .map_or(position, |(number, orbit)| orbit.position(beat.of(number)))
        });
    }
}

/// The sizes that suit one count of lights on one scene.
struct Swarm {
    range: f32,
    /// The typical distance between neighbours.
    spacing: f32,
    intensity: f32,
}

impl Swarm {
    fn new(count: usize, surfaces: &mut Surfaces) -> Self {
        let count = count as f32;
        // Lights in range of a point: 8 at 1,024 lights, 19 at 16,384 and 36 at 131,072.
        let overlap = (8.0 * (count / 1024.0).powf(0.31)).max(3.0).min(0.9 * count);
        let range = surfaces.radius_holding(overlap / count);
        let spacing = range * (PI / overlap.max(3.0)).sqrt();
        // A light sends at most 2π sr toward its patch of surface. Its range cuts off a part of that.
        let landing = 2.0 * PI * (1.0 - 0.6 * spacing / range);
        Self { range, spacing, intensity: ILLUMINANCE * spacing * spacing / landing }
    }

    fn light(&self, index: usize, surfaces: &Surfaces, rng: &mut Rng) -> (Light, Orbit) {
        let point = surfaces.sample(rng);
        // A light that is nearer to the surface than to its neighbours keeps a pool of its colour.
        let height = self.spacing * (0.25 + 0.25 * rng.f32());
        let mut orbit = Orbit::over(&point, height, self.spacing * (0.2 + 0.4 * rng.f32()), rng);
        let color = self.color(point.position, rng);
        let light = if index % 5 == 4 {
            orbit.center.y += 0.15 * self.range * point.normal.y.max(0.0);
            let outer = (25.0 + 20.0 * rng.f32()).to_radians();
            Light::spot(orbit.center, Vec3::NEG_Y, color, 2.5 * self.intensity, 0.6 * outer, outer)
        } else {
            Light::point(orbit.center, color, self.intensity)
        };
        (light.with_range(self.range).with_source_radius(0.08 * self.spacing), orbit)
    }

    /// Hue drifts with place, since overlapping lights of unrelated hues would add up to grey.
    fn color(&self, position: Vec3, rng: &mut Rng) -> Vec3 {
        let place = position / self.range;
        let drift = place.dot(vec3(0.13, 0.09, 0.11)) + 0.2 * place.dot(vec3(0.7, 0.4, -0.9)).sin();
        let hue = (drift + 0.35 * rng.f32()).rem_euclid(1.0) * PALETTE.len() as f32;
        let [from, to] = [0, 1].map(|step| PALETTE[(hue as usize + step) % PALETTE.len()]);
        let color = from.lerp(to, hue.fract());
        // Halfway to equal luminance: blue is not lost, and does not burn out either.
        color * 1.5 / color.dot(vec3(0.2126, 0.7152, 0.0722)).sqrt()
    }
}
