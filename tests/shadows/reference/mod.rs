//! Direct light on Lambert surfaces, traced on the CPU in `f64`. It shares no code with the shaders
//! or with the renderer's tree.
//!
//! Both sides of a solid triangle stop light, even one that closes round a lamp. A source radius is
//! a disc that faces the surface, shrunk to the light's distance from the nearest caster.

mod grid;
mod lamp;
mod surfaces;
mod triangle;

use std::f64::consts::PI;

use froxel::glam::{DVec2, DVec3, UVec2, dvec2, uvec2};
use froxel::{Camera, Scene, image::Rgb32FImage};
use rayon::prelude::*;

use self::{lamp::Lamp, surfaces::Surfaces, triangle::Ray};

pub struct Reference<'a> {
    surfaces: Surfaces<'a>,
    lamps: Vec<Lamp>,
}

impl<'a> Reference<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let surfaces = Surfaces::new(scene);
        let lights = scene.lights.iter().map(|(_, light)| light).filter(|light| light.enabled);
        Self { lamps: lights.map(|light| Lamp::new(light, &surfaces)).collect(), surfaces }
    }

    /// Radiance in cd/m², sampled `offset` pixels from each pixel's centre.
    pub fn picture(&self, camera: &Camera, size: UVec2, offset: DVec2) -> Rgb32FImage {
        let pixels = (0..size.element_product()).into_par_iter().flat_map_iter(|index| {
            let pixel = uvec2(index % size.x, index / size.x).as_dvec2() + 0.5 + offset;
            self.radiance(primary_ray(camera, pixel / size.as_dvec2())).as_vec3().to_array()
        });
        Rgb32FImage::from_vec(size.x, size.y, pixels.collect()).unwrap()
    }

    fn radiance(&self, ray: Ray) -> DVec3 {
        let Some(hit) = self.surfaces.seen(ray) else { return DVec3::ZERO };
        let lux: DVec3 = self.lamps.iter().map(|lamp| lamp.illuminance(&hit, &self.surfaces)).sum();
        let own = hit.albedo * lux / PI;
        if hit.coverage >= 1.0 {
            return own;
        }
        self.radiance(Ray { start: hit.t * (1.0 + 1e-9), ..ray }).lerp(own, hit.coverage)
    }
}

/// Its `t` is the view depth. `uv` starts at the top left.
fn primary_ray(camera: &Camera, uv: DVec2) -> Ray {
    let (lens, world_from_view) = (camera.projection, camera.world_from_view.as_dmat4());
    let [origin, ahead] = [0.0, 1.0].map(|depth: f32| {
        let (min, max) = lens.window_at(depth);
        let across = min.as_dvec2() + (max - min).as_dvec2() * dvec2(uv.x, 1.0 - uv.y);
        world_from_view.transform_point3(across.extend((-depth).into()))
    });
    Ray { origin, direction: ahead - origin, start: lens.near().into(), end: lens.far().into() }
}
