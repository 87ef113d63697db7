//! Lights and instances that circle over a scene's surfaces, in any number.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Affine3A, Mat3, Vec2, Vec3, vec3, vec4};
use rayon::prelude::*;

use super::stage::SCATTERED_TAG;
use super::surfaces::{SurfacePoint, Surfaces};
use super::{
    Instance, InstanceHandle, Material, MaterialHandle, Mesh, MeshHandle, Scene, SceneError,
};
use crate::light::{Light, LightError, LightHandle, LightSet, MAX_LOCAL_LIGHTS};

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
/// Orbits share this many rhythms, so that a frame takes no sine per orbit.
const RHYTHMS: usize = 256;

/// The cosine and sine of each rhythm's angle at one moment.
pub struct Beat([Vec2; RHYTHMS]);

impl Beat {
    pub fn at(seconds: f64) -> Self {
        Self(std::array::from_fn(|rhythm| {
            let turns_per_second = 0.06 + 0.12 * rhythm as f64 / RHYTHMS as f64;
            Vec2::from_angle((seconds * turns_per_second).fract() as f32 * TAU)
        }))
    }

    fn of(&self, orbit: usize) -> Vec2 {
        self.0[orbit % RHYTHMS]
    }
}

/// An ellipse parallel to a surface.
#[derive(Clone, Copy)]
struct Orbit {
    center: Vec3,
    axes: [Vec3; 2],
}

impl Orbit {
    fn over(point: &SurfacePoint, height: f32, radius: f32, rng: &mut Rng) -> Self {
        let (u, v) = point.normal.any_orthonormal_pair();
        let start = Vec2::from_angle(rng.f32() * TAU);
        let major = (u * start.x + v * start.y) * radius;
        let minor = point.normal.cross(major) * (2.0 * rng.f32() - 1.0);
        Self { center: point.position + point.normal * height, axes: [major, minor] }
    }

    fn position(&self, beat: Vec2) -> Vec3 {
        self.center + self.axes[0] * beat.x + self.axes[1] * beat.y
    }
}

/// A generator for one item, so that items can be made in parallel and stay put as the count grows.
fn rng_for(seed: u64, item: usize) -> Rng {
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ item as u64);
    rng.fork()
}

#[derive(Clone, Default)]
pub struct ScatteredLights {
    handles: Vec<LightHandle>,
    orbits: Vec<Orbit>,
}

impl ScatteredLights {
    pub fn len(&self) -> usize {
        self.handles.len()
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
        for handle in self.handles.drain(..).rev() {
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
        let lights: Vec<Light>;
        (lights, self.orbits) = (0..count)
            .into_par_iter()
            .map(|index| swarm.light(index, surfaces, &mut rng_for(seed, index)))
            .unzip();
        for light in lights {
            self.handles.push(set.add(light)?);
        }
        Ok(())
    }

    pub fn pose(&self, beat: &Beat, set: &mut LightSet) {
        if self.orbits.is_empty() {
            return;
        }
        set.update_positions(|tag, position| {
            let index = tag.wrapping_sub(SCATTERED_TAG) as usize;
            self.orbits.get(index).map_or(position, |orbit| orbit.position(beat.of(index)))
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
        let light = light.with_range(self.range).with_source_radius(0.08 * self.spacing);
        (light.with_tag(SCATTERED_TAG | index as u32), orbit)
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

#[derive(Clone, Default)]
pub struct ScatteredInstances {
    /// Each instance's number and path, in its slot.
    orbits: Vec<Option<(InstanceHandle, usize, Orbit)>>,
    size: f32,
    assets: Option<(MeshHandle, MaterialHandle)>,
}

impl ScatteredInstances {
    pub fn is_empty(&self) -> bool {
        self.orbits.is_empty()
    }

    pub fn replace(
        &mut self,
        count: usize,
        seed: u64,
        surfaces: &mut Surfaces,
        scene: &mut Scene,
    ) -> Result<(), SceneError> {
        // What the game removed is already gone, and what it still uses must stay.
        for (handle, ..) in self.orbits.drain(..).flatten() {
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
            self.orbits.resize(self.orbits.len().max(handle.index() + 1), None);
            self.orbits[handle.index()] = Some((handle, index, orbit));
        }
        Ok(())
    }

    pub fn pose(&self, beat: &Beat, scene: &mut Scene) {
        let moved = scene.update_transforms(|handle, transform| {
            if let Some(&Some((own, index, orbit))) = self.orbits.get(handle.index())
                && own == handle
            {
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
