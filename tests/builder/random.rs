//! Seeded random cameras, grids and lights, which lean toward the kinds that break builders.

use std::f32::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use froxel::glam::{EulerRot, Mat4, Quat, Vec2, Vec3};
use froxel::{Camera, Grid, Light, LightSet, Projection, View};

pub struct Random(Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    /// Every order of magnitude is as likely as another.
    pub fn scale(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.0.u32(..odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.0.usize(..options.len())]
    }

    pub fn direction(&mut self) -> Vec3 {
        let y = self.between(-1.0, 1.0);
        let around = Vec2::from_angle(self.between(-PI, PI)) * (1.0 - y * y).sqrt();
        Vec3::new(around.x, y, around.y)
    }

    pub fn grid(&mut self) -> Grid {
        match self.0.u32(..6) {
            0 | 1 => Grid::default(),
            2 => Grid::new(self.0.u32(17..70), self.0.u32(1..30), self.0.u32(1..4)),
            _ => Grid {
                first_depth: self.scale(0.05, 20.0),
                ..Grid::new(self.0.u32(1..20), self.0.u32(1..14), self.0.u32(1..20))
            },
        }
    }

    pub fn projection(&mut self) -> Projection {
        let half = Vec2::new(self.scale(0.3, 3.0), 1.0);
        let shift = Vec2::new(self.between(-1.5, 1.5), self.between(-1.5, 1.5)) * half;
        let shift = if self.one_in(3) { shift } else { Vec2::ZERO };
        let (min, max) = (shift - half, shift + half);
        if self.one_in(4) {
            let (size, near) = (self.scale(0.5, 100.0), self.pick(&[0.0, 0.1, -20.0, -500.0]));
            let far = self.scale(0.5, 600.0);
            return Projection::orthographic_off_center(min * size, max * size, near, far);
        }
        let usual = self.between(30.0, 100.0);
        let size = (self.pick(&[1.0, 170.0, usual, usual, usual]).to_radians() / 2.0).tan();
        let near = self.scale(0.01, 2.0);
        let far = if self.one_in(5) { f32::INFINITY } else { near * self.scale(2.0, 1e4) };
        Projection::perspective_off_center(min * size, max * size, near, far)
    }

    pub fn view(&mut self) -> View {
        let [a, b, c] = [(); 3].map(|()| self.between(-PI, PI));
        let turn = Quat::from_euler(EulerRot::YXZ, a, b, c);
        let turn = self.pick(&[Quat::IDENTITY, turn, turn]);
        let stretched =
            Vec3::from([(); 3].map(|()| self.scale(0.3, 3.0) * self.pick(&[1.0, -1.0])));
        let scale = self.pick(&[Vec3::ONE, Vec3::ONE, stretched]);
        let eye = self.direction() * self.pick(&[0.0, 30.0, 1e4]);
        let mut world_from_view = Mat4::from_scale_rotation_translation(scale, turn, eye);
        if self.one_in(10) {
            // A parent's uneven scale shears the camera.
            world_from_view = Mat4::from_scale(Vec3::new(1.0, 1.7, 0.8)) * world_from_view;
        }
        let camera = Camera { world_from_view, projection: self.projection() };
        View { camera, exposure: self.scale(1e-4, 1.0) }
    }

    /// A place within `spread` times the view's width and height, and that width.
    pub fn place(&mut self, camera: &Camera, spread: f32) -> (Vec3, f32) {
        let lens = camera.projection;
        let depth = match lens.is_orthographic() {
            true => self.between(lens.near(), lens.far()),
            false => self.scale(lens.near(), lens.far().min(5000.0)),
        };
        let (min, max) = lens.window_at(depth);
        let share = Vec2::new(self.between(-0.5, 0.5), self.between(-0.5, 0.5)) * spread + 0.5;
        let in_view = (min + (max - min) * share).extend(-depth);
        (camera.world_from_view.transform_point3(in_view), (max - min).length())
    }

    pub fn light(&mut self, camera: &Camera) -> Light {
        let (place, width) = self.place(camera, 1.3);
        let range = width * self.scale(0.003, 1.0);
        let near_eye = camera.position() + self.direction() * range * self.pick(&[0.0, 0.5, 1.0]);
        let beside = place + self.direction() * range;
        let position = self.pick(&[place, place, place, beside, beside, near_eye]);
        let any = self.direction();
        let axis =
            camera.world_from_view.col(self.0.usize(..3)).truncate() * self.pick(&[1.0, -1.0]);
        let at_eye = (camera.position() - position).normalize_or(any) * self.pick(&[1.0, -1.0]);
        let direction = self.pick(&[any, any, any, axis, axis + any * 1e-3, at_eye]);
        let light = match self.0.u32(..6) {
            0 | 1 => Light::point(position, Vec3::ONE, 1.0),
            2 => {
                let size = Vec2::new(self.scale(0.05, 1.0), self.scale(0.05, 1.0)) * range;
                let right = direction.any_orthogonal_vector();
                Light::area(position, direction, right, size, Vec3::ONE, 1.0)
                    .with_two_sided(self.one_in(4))
            }
            _ => {
                let [usual, narrow] = [self.between(0.1, 1.5), self.scale(1e-4, 0.1)];
                let [flat, wide] = [self.between(1.5, 1.6), self.between(1.6, PI)];
                let outer = self.pick(&[usual, usual, usual, narrow, flat, FRAC_PI_2, wide, PI]);
                Light::spot(position, direction, Vec3::ONE, 1.0, outer * self.0.f32(), outer)
            }
        };
        match self.0.u32(..40) {
            0 | 1 => light,
            2 => light.with_range(self.pick(&[0.0, f32::MAX, range * 1e3])),
            3 => light.with_enabled(false),
            _ => light.with_range(range),
        }
    }

    pub fn lights(&mut self, camera: &Camera, count: usize) -> LightSet {
        crate::check::set_of((0..count).map(|_| self.light(camera)))
    }
}
