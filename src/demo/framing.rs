//! A camera for a scene that has none.

use glam::{BVec3, Mat4, Vec3, Vec3Swizzles, vec2, vec3};

use super::courtyard;
use super::surfaces::Surfaces;
use crate::camera::{Camera, Projection};
use crate::scene::{Aabb, Scene};

const Y_FOV: f32 = 0.7;
const LEVEL_Y_FOV: f32 = 1.0;
/// A scene that is narrower than this many metres is an object, not a level.
const LEVEL_WIDTH: f32 = 25.0;

pub fn framing_camera(scene: &Scene, aspect: f32) -> Camera {
    let aspect = if aspect.is_normal() { aspect.abs() } else { 1.0 };
    let mut bounds = scene.bounds();
    if bounds.is_empty() {
        let lights = scene.lights.iter().filter(|(_, light)| light.is_local());
        bounds = Aabb::from_points(lights.map(|(_, light)| light.position));
    }
    let center = Some(bounds.center()).filter(|center| center.is_finite()).unwrap_or_default();
    let half =
        Some(bounds.half_size()).filter(|half| half.length().is_normal()).unwrap_or(Vec3::ONE);
    if 2.0 * half.xz().min_element() >= LEVEL_WIDTH
        && let Some((eye, target)) = courtyard::best_view(&Surfaces::of(scene))
    {
        let lens = Projection::perspective(LEVEL_Y_FOV, aspect, 0.1, 4.0 * half.length());
        return Camera::look_at(eye, target, lens);
    }
    from_outside(center, half, aspect)
}

/// Frames the box that reaches `half` each way from `center`.
fn from_outside(center: Vec3, half: Vec3, aspect: f32) -> Camera {
    let toward_eye = if half.z < 0.7 * half.x.min(half.y) {
        Vec3::Z
    } else if half.y < 0.1 * half.x.min(half.z) {
        vec3(0.0, 1.0, 0.9)
    } else if half.x < 0.4 * half.z.min(half.y) {
        vec3(1.0, 0.25, 0.5)
    } else {
        vec3(0.4, 0.35, 1.0)
    };
    let lens = Projection::perspective(Y_FOV, aspect, 1.0, 2.0);
    let view_from_world = Camera::look_at(toward_eye, Vec3::ZERO, lens).view_from_world();
    let slopes = vec2(aspect, 1.0) * (Y_FOV / 2.0).tan() / 1.08;
    // How far back the eye must stand to see each corner.
    let distances = (0..8).map(|bits| {
        let corner =
            Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), half, -half);
        let corner = view_from_world.transform_vector3(corner);
        corner.z + (corner.truncate().abs() / slopes).max_element().max(0.1 * half.length())
    });
    let distance = distances.fold(0.0, f32::max);
    let lens = lens.with_depth_range(0.01 * half.length(), 4.0 * (distance + half.length()));
    // Turned first, since far from the origin the eye may round to the centre.
    let turned = Camera::look_at(toward_eye.normalize() * distance, Vec3::ZERO, lens);
    Camera { world_from_view: Mat4::from_translation(center) * turned.world_from_view, ..turned }
}
