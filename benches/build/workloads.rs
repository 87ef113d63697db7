//! The scenes that the builder is timed on. The camera is at the origin and looks down -Z.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use froxel::glam::{Mat4, Quat, Vec2, Vec3};
use froxel::{Camera, Light, LightSet, Projection, View};

/// The scenes that tuning looks at.
pub const STANDARD: [(&str, usize); 8] = [
    ("village", 300),
    ("village", 1024),
    ("front", 256),
    ("front", 1024),
    ("front", 4096),
    ("city", 16_384),
    ("city", 65_536),
    ("sphere", 100_000),
];

/// Other shapes, which check that the tuning carries over.
pub const OTHER: [(&str, usize); 9] = [
    ("corridor", 1024),
    ("spots", 2048),
    ("huge", 32),
    ("one-slice", 4096),
    ("orthographic", 4096),
    ("tiny", 8192),
    ("tower", 6000),
    ("sparks", 20_000),
    ("mixed", 3000),
];

const ASPECT: f32 = 16.0 / 9.0;

pub struct Workload {
    pub name: String,
    pub lights: Vec<Light>,
    pub lens: Projection,
}

impl Workload {
    pub fn new((shape, count): (&str, usize)) -> Self {
        let lens = match shape {
            "sphere" => Projection::perspective(PI / 4.0, ASPECT, 0.1, 500.0),
            "orthographic" => Projection::orthographic(45.0 * ASPECT, 45.0, 0.1, 500.0),
            _ => Projection::perspective(PI / 3.0, ASPECT, 0.1, 500.0),
        };
        let mut dice = Dice(Rng::with_seed(count as u64));
        let lights = (0..count).map(|index| {
            let (position, range) = match shape {
                "village" => (dice.in_box(80.0, -2.0, 10.0), dice.between(6.0, 14.0)),
                "city" => (dice.in_box(400.0, -2.0, 30.0), dice.between(2.0, 8.0)),
                "front" | "spots" => (dice.on_screen(lens, 5.0, 150.0), dice.between(2.0, 8.0)),
                "sphere" => (fibonacci(index, count) * 50.0, 0.3),
                "corridor" => {
                    let across = dice.in_box(2.0, -1.5, 1.5);
                    (across.with_z(-dice.between(0.0, 300.0)), dice.between(2.0, 5.0))
                }
                "huge" => (dice.in_box(80.0, -2.0, 30.0), dice.between(100.0, 400.0)),
                "one-slice" => (dice.on_screen(lens, 48.0, 54.0), dice.between(1.0, 3.0)),
                "orthographic" => (dice.on_screen(lens, 5.0, 150.0), dice.between(2.0, 8.0)),
                "tiny" => (dice.on_screen(lens, 5.0, 150.0), dice.between(0.05, 0.3)),
                "tower" => {
                    (dice.in_box(12.0, -90.0, 90.0) - Vec3::Z * 70.0, dice.between(1.0, 4.0))
                }
                "sparks" => {
                    let burst =
                        (fibonacci(index % 12, 12) * 10.0 - Vec3::Z * 25.0, dice.direction());
                    (burst.0 + burst.1 * dice.between(0.0, 3.0), dice.between(0.02, 0.2))
                }
                "mixed" => (dice.in_box(120.0, -20.0, 20.0), dice.between(-1.0, 3.5).exp()),
                _ => panic!("there is no workload called {shape}"),
            };
            let outer = dice.between(25.0, 45.0).to_radians();
            let spot = |toward| Light::spot(position, toward, Vec3::ONE, 100.0, outer * 0.8, outer);
            let light = match shape {
                "spots" => spot(dice.direction()),
                _ if index % 5 == 4 && shape != "sphere" => spot(Vec3::NEG_Y),
                _ => Light::point(position, Vec3::ONE, 100.0),
            };
            light.with_range(range)
        });
        Self { name: format!("{shape} {count}"), lights: lights.collect(), lens }
    }

    pub fn set(&self) -> LightSet {
        let mut set = LightSet::new();
        for &light in &self.lights {
            set.add(light).expect("workloads hold valid lights");
        }
        set
    }

    /// The camera sways, so that no branch predictor can learn a frame.
    pub fn view(&self, frame: usize) -> View {
        let wave = |rate: f32| (frame as f32 * rate).sin();
        let turn =
            Quat::from_rotation_y(0.06 * wave(0.37)) * Quat::from_rotation_x(0.03 * wave(0.23));
        let eye = Vec3::new(wave(0.31), 0.3 * wave(0.17), wave(0.41)) * 0.5;
        let world_from_view = Mat4::from_rotation_translation(turn, eye);
        Camera { world_from_view, projection: self.lens }.into()
    }
}

/// The workloads whose names hold one of the command line's words, or all if it has none.
pub fn chosen(all: &[(&str, usize)], words: &[String]) -> Vec<Workload> {
    let named = |(shape, count): &&(&str, usize)| {
        words.is_empty() || words.iter().any(|word| format!("{shape} {count}").contains(word))
    };
    all.iter().filter(named).copied().map(Workload::new).collect()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn fibonacci(index: usize, count: usize) -> Vec3 {
    let turns = (index as f64 * 2.0 / (1.0 + 5f64.sqrt())).fract() as f32;
    let z = 1.0 - 2.0 * (index as f32 + 0.5) / count as f32;
    (Vec2::from_angle(turns * TAU) * (1.0 - z * z).sqrt()).extend(z)
}

struct Dice(Rng);

impl Dice {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    fn in_box(&mut self, half: f32, low: f32, high: f32) -> Vec3 {
        Vec3::new(self.between(-half, half), self.between(low, high), self.between(-half, half))
    }

    fn on_screen(&mut self, lens: Projection, near: f32, far: f32) -> Vec3 {
        let depth = self.between(near, far);
        let (min, max) = lens.window_at(depth);
        Vec3::new(self.between(min.x, max.x), self.between(min.y, max.y), -depth)
    }

    fn direction(&mut self) -> Vec3 {
        fibonacci(self.0.usize(..1 << 16), 1 << 16)
    }
}
