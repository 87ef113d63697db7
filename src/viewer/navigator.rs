//! The camera: one of the scene's until the user moves, then one that orbits and flies.

use std::f32::consts::FRAC_PI_2;

use glam::{EulerRot, Mat4, Quat, Vec2, Vec3};

use crate::{Camera, Projection, scene::Aabb};

/// Radians for a drag across the window's height.
const TURN: f32 = 3.0;
/// Flying covers this share of the distance to the pivot each second.
const SPEED: f32 = 0.5;

/// One frame's input. Drags are in window heights, with +Y down.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub orbit: Vec2,
    pub look: Vec2,
    pub pan: Vec2,
    /// The natural logarithm of how much nearer the pivot comes.
    pub zoom: f32,
    /// Right, up and back, in multiples of the usual speed.
    pub fly: Vec3,
}

#[derive(Clone, Copy)]
pub struct Navigator {
    home: Camera,
    /// The scene's camera that `home` follows, since it may be animated.
    followed: Option<usize>,
    free: Option<FreeCamera>,
    center: Vec3,
    radius: f32,
}

#[derive(Clone, Copy)]
struct FreeCamera {
    eye: Vec3,
    yaw: f32,
    pitch: f32,
    /// To the pivot, which lies straight ahead.
    distance: f32,
    /// The lens and the distance that it was taken over with.
    start: (Projection, f32),
}

impl Navigator {
    pub fn new(home: Camera, cameras: &[Camera], bounds: Aabb) -> Self {
        let same_lens = |camera: &Camera| camera.projection.with_aspect(home.projection.aspect());
        let followed = cameras.iter().position(|camera| {
            let lenses = [same_lens(camera), home.projection].map(|lens| lens.clip_from_view());
            camera.world_from_view == home.world_from_view && lenses[0].abs_diff_eq(lenses[1], 1e-4)
        });
        let (center, radius) = match bounds.half_size().length() {
            radius if radius.is_normal() => (bounds.center(), radius),
            _ => (home.position(), 10.0),
        };
        Self { home, followed, free: None, center, radius }
    }

    /// Keeps the view of a scene that was loaded again, unless that is now of quite another size.
    pub fn carry_on_from(&mut self, before: &Self) {
        if (0.1..10.0).contains(&(self.radius / before.radius)) {
            (self.home, self.followed, self.free) = (before.home, before.followed, before.free);
        } else {
            self.followed = before.followed.or(self.followed);
        }
    }

    /// The eye, and the point that it turns about.
    pub fn eye_and_pivot(&self) -> [Vec3; 2] {
        let free = self.free.unwrap_or_else(|| self.take_over());
        [free.eye, free.eye + free.to_pivot()]
    }

    pub fn reset(&mut self) {
        self.free = None;
    }

    pub fn next_camera(&mut self, cameras: &[Camera]) {
        self.followed = self.followed.map_or(0, |index| index + 1).checked_rem(cameras.len());
        self.reset();
    }

    pub fn steer(&mut self, cameras: &[Camera], motion: &Motion, seconds: f32) -> Camera {
        self.home = *self.followed.and_then(|index| cameras.get(index)).unwrap_or(&self.home);
        if self.free.is_none() && *motion == Motion::default() {
            return self.home;
        }
        let mut free = self.free.unwrap_or_else(|| self.take_over());
        free.apply(motion, seconds, self.radius);
        self.free = Some(free);
        let deepest = free.eye.distance(self.center) + self.radius;
        Camera {
            world_from_view: Mat4::from_rotation_translation(free.rotation(), free.eye),
            projection: free.lens(deepest),
        }
    }

    fn take_over(&self) -> FreeCamera {
        let Camera { world_from_view, projection } = self.home;
        let (eye, forward) = (self.home.position(), self.home.forward());
        let distance = (self.center - eye).dot(forward).max(0.2 * self.radius);
        // Straight down, only the picture's top edge tells which way the camera faces.
        let up = world_from_view.y_axis.truncate();
        let heading = if forward.y.abs() < 0.999 { forward } else { -forward.y * up };
        let scale = world_from_view.z_axis.length();
        let lens = scale_window(projection, scale)
            .with_depth_range(projection.near() * scale, projection.far() * scale);
        let (yaw, pitch) = ((-heading.x).atan2(-heading.z), forward.y.clamp(-1.0, 1.0).asin());
        FreeCamera { eye, yaw, pitch, distance, start: (lens, distance) }
    }
}

impl FreeCamera {
    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    fn to_pivot(self) -> Vec3 {
        self.rotation() * Vec3::NEG_Z * self.distance
    }

    fn turn(&mut self, drag: Vec2) {
        self.yaw -= drag.x * TURN;
        self.pitch = (self.pitch - drag.y * TURN).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    fn apply(&mut self, motion: &Motion, seconds: f32, scene_radius: f32) {
        let before = self.to_pivot();
        self.turn(motion.orbit);
        let farthest = (100.0 * scene_radius).max(self.start.1);
        self.distance = (self.distance / motion.zoom.exp()).clamp(1e-4 * scene_radius, farthest);
        self.eye += before - self.to_pivot();
        self.turn(0.5 * motion.look);

        let (low, high) = self.lens(0.0).window_at(self.distance);
        let pan = Vec3::new(-motion.pan.x, motion.pan.y, 0.0) * (high.y - low.y);
        let flight = motion.fly * SPEED * self.distance * seconds;
        self.eye += self.rotation() * (pan + flight.with_y(0.0)) + Vec3::Y * flight.y;
    }

    /// The lens, with planes that cut off neither the pivot nor anything up to `deepest`.
    fn lens(&self, deepest: f32) -> Projection {
        let (lens, first_distance) = self.start;
        let near = match lens.is_orthographic() {
            true => lens.near().min(-deepest),
            false => lens.near().min(0.05 * self.distance),
        };
        scale_window(lens, self.distance / first_distance)
            .with_depth_range(near, lens.far().max(deepest))
    }
}

/// Gives a camera the window's shape, and shifts its picture by `middle` of that window.
pub fn fit_to_window(camera: Camera, aspect: f32, middle: Vec2) -> Camera {
    let lens = camera.projection.with_aspect(aspect);
    let (min, max) = lens.window_at(1.0);
    let shift = middle * (max - min);
    Camera { projection: with_window(lens, min - shift, max - shift), ..camera }
}

/// Widens an orthographic lens, whose picture does not change with distance.
fn scale_window(lens: Projection, scale: f32) -> Projection {
    let (min, max) = lens.window_at(1.0);
    if lens.is_orthographic() { with_window(lens, min * scale, max * scale) } else { lens }
}

fn with_window(lens: Projection, min: Vec2, max: Vec2) -> Projection {
    match lens.is_orthographic() {
        true => Projection::orthographic_off_center(min, max, lens.near(), lens.far()),
        false => Projection::perspective_off_center(min, max, lens.near(), lens.far()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EYE: Vec3 = Vec3::new(3.0, 4.0, 12.0);

    fn after(lens: Projection, motion: Motion) -> Camera {
        let bounds = Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE };
        let mut navigator = Navigator::new(Camera::look_at(EYE, Vec3::ZERO, lens), &[], bounds);
        let camera = navigator.steer(&[], &motion, 1.0);
        camera.validate().unwrap();
        camera
    }

    #[test]
    fn orbiting_keeps_the_pivot_and_looking_keeps_the_eye() {
        let (lens, drag) = (Projection::perspective(1.0, 1.0, 0.1, 20.0), Vec2::new(0.3, -0.1));
        let orbited = after(lens, Motion { orbit: drag, ..Motion::default() });
        assert!(orbited.position().distance(EYE) > 5.0);
        assert!((orbited.position() + 13.0 * orbited.forward()).length() < 1e-3);
        let turned = after(lens, Motion { look: drag, ..Motion::default() });
        assert!(turned.position() == EYE && turned.forward().dot(-EYE / 13.0) < 0.95);
        let flown = after(lens, Motion { fly: Vec3::NEG_Z, ..Motion::default() });
        assert!(flown.position().distance(EYE / 2.0) < 1e-3);
    }

    #[test]
    fn zooming_keeps_the_scene_between_the_planes_and_scales_an_orthographic_lens() {
        let zoom = |zoom: f32| Motion { zoom, ..Motion::default() };
        for amount in [-200.0, -2.0, 6.0, 200.0] {
            let camera = after(Projection::perspective(1.0, 1.0, 0.1, 20.0), zoom(amount));
            let distance = camera.position().length();
            assert!(camera.projection.near() < distance && distance < camera.projection.far());
        }
        let flat = after(Projection::orthographic(4.0, 4.0, 0.0, 20.0), zoom(2f32.ln()));
        assert!((flat.projection.window_at(1.0).1.y - 2.0).abs() < 1e-4);
    }
}
