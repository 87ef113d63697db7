//! What stands in the streets and floats in the canal.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

use super::buildings::awning;
use super::paint::{LAMPLIGHT, Paint};
use super::prefab::{Prefab, spot};
use crate::light::Light;

pub const CANAL_HALF_WIDTH: f32 = 5.5;
pub const BED_LEVEL: f32 = -2.2;

const IRON: Vec3 = vec3(0.16, 0.17, 0.18);
const TIMBER: Vec3 = vec3(0.24, 0.14, 0.08);

pub fn street_lamp() -> Prefab {
    let mut prefab = Prefab::default();
    let mut iron = prefab.brush(Paint::Metal, IRON);
    iron.turned(Vec3::ZERO, 6, &[(0.04, 3.6), (0.07, 1.0), (0.15, 0.8), (0.17, 0.0)]);
    iron.turned(Vec3::ZERO, 6, &[(0.0, 4.5), (0.28, 4.2), (0.0, 4.2)]);
    prefab.brush(Paint::Lantern, Vec3::ONE).turned(
        Vec3::ZERO,
        6,
        &[(0.23, 4.2), (0.13, 3.68), (0.0, 3.6)],
    );
    let light = Light::point(Vec3::Y * 3.95, LAMPLIGHT, 420.0);
    prefab.lights.push(light.with_range(14.0).with_source_radius(0.15));
    prefab
}

pub fn tree(rng: &mut Rng) -> Prefab {
    let mut prefab = Prefab::default();
    let mut direction = || {
        let (y, turn) = (rng.f32() * 2.0 - 1.0, Quat::from_rotation_y(rng.f32() * TAU));
        turn * vec3((1.0 - y * y).sqrt(), y, 0.0)
    };
    let crown = Vec3::Y * 5.0;
    let mut bark = prefab.brush(Paint::Plaster, TIMBER);
    bark.turned(Vec3::ZERO, 7, &[(0.05, 5.5), (0.16, 2.8), (0.2, 0.4), (0.32, 0.0)]);
    for _ in 0..5 {
        bark.rod(Vec3::Y * 2.7, crown + direction() * 1.5, 0.06);
    }
    let mut leaves = prefab.brush(Paint::Leaves, Vec3::ONE);
    for _ in 0..110 {
        let outward = direction();
        let facing = (outward + direction() * 0.9).normalize();
        let right = facing.any_orthonormal_vector() * 1.4;
        let center = crown + outward * vec3(1.6, 1.7, 1.6) + direction() * 0.45;
        leaves.card(center, right, facing.cross(right));
    }
    prefab
}

/// A stone arch that spans the canal along X.
pub fn bridge() -> Prefab {
    const SEGMENTS: u32 = 14;
    const HALF_WIDTH: f32 = 2.2;
    let mut prefab = Prefab::default();
    let half_span = CANAL_HALF_WIDTH + 2.5;
    let deck = |x: f32| vec3(x, 0.01 + 1.5 * (x / half_span * PI / 2.0).cos().max(0.0), HALF_WIDTH);
    let arch = |x: f32| {
        let height = (1.0 - (x / CANAL_HALF_WIDTH).powi(2)).max(0.0).sqrt();
        vec3(x, BED_LEVEL + (1.0 - BED_LEVEL) * height, HALF_WIDTH)
    };
    let far = |p: Vec3| p.with_z(-HALF_WIDTH);
    for segment in 0..SEGMENTS {
        let [a, b] =
            [segment, segment + 1].map(|i| (2.0 * i as f32 / SEGMENTS as f32 - 1.0) * half_span);
        prefab.brush(Paint::Cobbles, Vec3::ONE).perch(&[
            deck(a),
            deck(b),
            far(deck(b)),
            far(deck(a)),
        ]);
        prefab.brush(Paint::Stone, Vec3::ONE).face(&[arch(b), arch(a), far(arch(a)), far(arch(b))]);
        for side in [spot(Vec3::ZERO, 0.0), spot(Vec3::ZERO, PI)] {
            let mut stone = prefab.brush(Paint::Stone, Vec3::ONE).within(side);
            stone.perch(&[arch(a), arch(b), deck(b), deck(a)]);
            stone.rod(deck(a), deck(b), 0.16);
            let mut iron = prefab.brush(Paint::Metal, IRON).within(side);
            iron.rod(deck(a) + Vec3::Y, deck(b) + Vec3::Y, 0.05);
            for foot in [a, (a + b) / 2.0, b].map(deck) {
                iron.rod(foot, foot + Vec3::Y, 0.03);
            }
        }
    }
    prefab
}

/// A rowing boat along Z, with a lantern at the bow.
pub fn boat(tint: Vec3) -> Prefab {
    let mut prefab = Prefab::default();
    let gunwale = [(0.0, 2.9), (0.65, 1.8), (0.9, 0.0), (0.7, -1.8), (0.0, -2.5)]
        .map(|(x, z): (f32, f32)| vec3(x, 0.45 + 0.04 * z * z, z));
    for (edge, side) in gunwale.windows(2).flat_map(|edge| [(edge, 1.0), (edge, -1.0)]) {
        let [a, b] = [edge[0], edge[1]].map(|p| p * vec3(side, 1.0, 1.0));
        let bilge = |p: Vec3| (p * 0.75).with_y(0.03);
        prefab.brush(Paint::Cloth, tint).face(&[a, b, bilge(b), bilge(a)]);
        prefab.brush(Paint::Cloth, TIMBER).face(&[bilge(a), bilge(b), bilge(Vec3::ZERO)]);
        prefab.brush(Paint::Wood, Vec3::splat(0.7)).rod(a, b, 0.06);
    }
    for z in [-1.0, 0.8] {
        prefab.brush(Paint::Wood, TIMBER * 2.0).block(vec3(0.0, 0.35, z), vec3(1.45, 0.06, 0.35));
    }
    bulb(&mut prefab, gunwale[0] + Vec3::Y * 0.15);
    prefab
}

pub fn market_stall(tint: Vec3) -> Prefab {
    let mut prefab = Prefab::default();
    let mut timber = prefab.brush(Paint::Wood, TIMBER);
    timber.block(Vec3::Y * 0.45, vec3(2.8, 0.9, 1.2));
    for (x, z) in [(-1.4, -0.9), (1.4, -0.9), (-1.4, 0.9), (1.4, 0.9)] {
        timber.rod(vec3(x, 0.0, z), vec3(x, 2.5 - 0.27 * z, z), 0.05);
    }
    awning(&mut prefab, Vec3::Y * 2.5, vec3(3.3, 0.6, 2.2), tint);
    bulb(&mut prefab, vec3(0.0, 2.05, 0.9));
    prefab
}

pub fn fountain() -> Prefab {
    let mut prefab = Prefab::default();
    let basin = [(0.0, 0.2), (2.7, 0.2), (2.7, 0.7), (3.1, 0.7), (3.2, 0.0)];
    prefab.brush(Paint::Stone, Vec3::ONE).turned(Vec3::ZERO, 16, &basin);
    prefab.brush(Paint::Water, Vec3::ONE).turned(Vec3::ZERO, 16, &[(0.0, 0.55), (2.7, 0.55)]);
    let stem =
        [(0.0, 4.2), (0.35, 3.5), (0.12, 3.0), (0.2, 2.1), (1.4, 2.2), (0.3, 1.5), (0.6, 0.2)];
    prefab.brush(Paint::Metal, vec3(0.95, 0.7, 0.35)).turned(Vec3::ZERO, 16, &stem);
    prefab
}

pub fn bollard() -> Prefab {
    let mut prefab = Prefab::default();
    prefab.brush(Paint::Metal, IRON).turned(
        Vec3::ZERO,
        6,
        &[(0.0, 0.85), (0.08, 0.78), (0.12, 0.0)],
    );
    prefab
}

/// A sagging string of bulbs along X.
pub fn garland(half_span: f32) -> Prefab {
    const BULBS: u32 = 26;
    let mut prefab = Prefab::default();
    let point = |index: u32| {
        let t = 2.0 * index as f32 / BULBS as f32 - 1.0;
        vec3(t * half_span, 1.6 * (t * t - 1.0), 0.0)
    };
    for index in 0..BULBS {
        prefab.brush(Paint::Wood, IRON * 0.2).rod(point(index), point(index + 1), 0.012);
        bulb(&mut prefab, point(index) - Vec3::Y * 0.08);
    }
    prefab
}

fn bulb(prefab: &mut Prefab, center: Vec3) {
    prefab.brush(Paint::Bulb, Vec3::ONE).turned(
        center,
        5,
        &[(0.0, 0.08), (0.07, 0.0), (0.0, -0.08)],
    );
}
