//! Houses, the clock tower and the glasshouse. Each stands on the origin and faces +Z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::paint::{LAMPLIGHT, Paint, SHOP_GLOW};
use super::prefab::{Prefab, rectangle, spot};
use crate::light::Light;

pub const HOUSE_WIDTH: f32 = 6.4;
pub const HOUSE_DEPTH: f32 = 9.0;
const STOREY: f32 = 3.0;
const TRIM: Vec3 = vec3(0.75, 0.72, 0.66);
const COPPER: Vec3 = vec3(0.35, 0.62, 0.52);

const WALLS: [(Paint, Vec3); 7] = [
    (Paint::Brick, vec3(0.75, 0.36, 0.26)),
    (Paint::Plaster, vec3(0.8, 0.76, 0.68)),
    (Paint::Brick, vec3(0.45, 0.3, 0.27)),
    (Paint::Plaster, vec3(0.8, 0.58, 0.3)),
    (Paint::Brick, vec3(0.85, 0.66, 0.48)),
    (Paint::Plaster, vec3(0.42, 0.54, 0.62)),
    (Paint::Plaster, vec3(0.7, 0.42, 0.38)),
];
const ROOFS: [Vec3; 3] = [vec3(0.5, 0.2, 0.12), vec3(0.17, 0.19, 0.23), vec3(0.36, 0.2, 0.15)];
const WOODWORK: [Vec3; 4] =
    [vec3(0.04, 0.2, 0.12), vec3(0.4, 0.05, 0.04), vec3(0.05, 0.12, 0.32), vec3(0.2, 0.1, 0.05)];

/// A gabled house. `number` picks its colours, and every third has a shop.
pub fn house(number: usize, rng: &mut Rng) -> Prefab {
    let mut prefab = Prefab::default();
    let storeys = rng.u32(2..=4);
    let (eaves, rise) = (storeys as f32 * STOREY + 0.6, 3.4 + rng.f32() * 1.4);
    let (paint, tint) = WALLS[number % WALLS.len()];
    let woodwork = WOODWORK[number % WOODWORK.len()];
    let (x, z) = (HOUSE_WIDTH / 2.0, HOUSE_DEPTH / 2.0);

    let gable = [(-x, 0.0), (x, 0.0), (x, eaves), (0.0, eaves + rise), (-x, eaves)];
    let gable = gable.map(|(x, y)| vec3(x, y, z));
    prefab.brush(paint, tint).perch(&gable);
    prefab.brush(paint, tint).within(spot(Vec3::ZERO, PI)).face(&gable);
    prefab
        .brush(Paint::Brick, WALLS[0].1)
        .block(vec3(1.5, eaves + rise - 0.9, -1.5), vec3(0.7, 2.6, 0.9));

    for yaw in [FRAC_PI_2, -FRAC_PI_2] {
        let side = spot(Vec3::ZERO, yaw);
        let wall = rectangle(vec3(0.0, eaves / 2.0, x), Vec3::X * HOUSE_DEPTH, Vec3::Y * eaves);
        prefab.brush(paint, tint).within(side).face(&wall);
        let slope = vec3(0.0, rise, -x);
        let middle = vec3(0.0, eaves + 0.08, x) + slope / 2.0;
        let roof = rectangle(middle, Vec3::X * (HOUSE_DEPTH + 0.3), slope);
        prefab.brush(Paint::Tiles, ROOFS[number % ROOFS.len()]).within(side).perch(&roof);
        for (storey, across) in (0..storeys).flat_map(|s| [(s, -2.0), (s, 2.0)]) {
            pane(&mut prefab, side * spot(vec3(across, 1.9 + storey as f32 * STOREY, x), 0.0), rng);
        }
    }

    let mut trim = prefab.brush(Paint::Plaster, TRIM);
    trim.block(vec3(0.0, STOREY + 0.45, z), vec3(HOUSE_WIDTH - 0.02, 0.2, 0.3));
    if number.is_multiple_of(2) {
        for edge in gable[2..].windows(2) {
            trim.rod(edge[0] + Vec3::Z * 0.1, edge[1] + Vec3::Z * 0.1, 0.2);
        }
    } else {
        stepped_gable(&mut prefab, (paint, tint), eaves, rise);
    }

    let shutters = (number % 4 < 2).then_some(woodwork);
    for (storey, across) in (1..storeys).flat_map(|s| [(s, -2.0), (s, 0.0), (s, 2.0)]) {
        window(&mut prefab, vec3(across, 2.0 + storey as f32 * STOREY, z), shutters, rng);
    }
    window(&mut prefab, vec3(0.0, eaves + 1.2, z + 0.06), None, rng);
    prefab.brush(Paint::Wood, woodwork).block(vec3(2.1, 1.2, z), vec3(1.15, 2.4, 0.14));
    prefab.brush(Paint::Plaster, TRIM).block(vec3(2.1, 2.5, z), vec3(1.5, 0.2, 0.36));
    if number.is_multiple_of(3) {
        shop_front(&mut prefab, vec3(-0.9, 1.6, z), woodwork);
    } else {
        for across in [-2.0, 0.0] {
            window(&mut prefab, vec3(across, 1.8, z), shutters, rng);
        }
    }
    prefab
}

fn stepped_gable(prefab: &mut Prefab, (paint, tint): (Paint, Vec3), eaves: f32, rise: f32) {
    const STEPS: u32 = 5;
    let height = (rise + 0.5) / STEPS as f32;
    for step in 0..STEPS {
        let width = (HOUSE_WIDTH - 0.04) * (1.0 - step as f32 / (STEPS as f32 + 0.3));
        let top = vec3(0.0, eaves + (step + 1) as f32 * height, HOUSE_DEPTH / 2.0 - 0.1);
        prefab.brush(paint, tint).block(top - Vec3::Y * height / 2.0, vec3(width, height, 0.54));
    }
}

/// Glass, lit or not, just proud of the wall at `frame`.
fn pane(prefab: &mut Prefab, frame: Affine3A, rng: &mut Rng) {
    let paint = match rng.u32(..10) {
        0..3 => Paint::BrightWindow,
        3..6 => Paint::DimWindow,
        _ => Paint::DarkWindow,
    };
    prefab.brush(paint, Vec3::ONE).within(frame).card(
        Vec3::Z * 0.13,
        Vec3::X * 0.95,
        Vec3::Y * 1.55,
    );
}

fn window(prefab: &mut Prefab, center: Vec3, shutters: Option<Vec3>, rng: &mut Rng) {
    pane(prefab, spot(center, 0.0), rng);
    let mut trim = prefab.brush(Paint::Plaster, TRIM);
    trim.block(center, vec3(1.15, 1.8, 0.22));
    trim.block(center - Vec3::Y * 0.9, vec3(1.35, 0.12, 0.5));
    if let Some(tint) = shutters {
        prefab.brush(Paint::Wood, tint).card(
            center + Vec3::Z * 0.05,
            Vec3::X * 1.85,
            Vec3::Y * 1.6,
        );
    }
}

/// A lit display under a striped awning.
fn shop_front(prefab: &mut Prefab, center: Vec3, tint: Vec3) {
    let size = vec2(3.6, 1.8);
    prefab.brush(Paint::Wood, tint).block(center, (size + 0.3).extend(0.2));
    let glass = center + Vec3::Z * 0.12;
    prefab.brush(Paint::Shop, Vec3::ONE).card(glass, Vec3::X * size.x, Vec3::Y * size.y);
    // The shelves hide about half of the glow.
    let light = Light::area(glass + Vec3::Z * 0.02, Vec3::Z, Vec3::X, size, SHOP_GLOW, 0.5);
    prefab.lights.push(light.with_range(6.0));
    awning(prefab, center + vec3(0.0, 1.4, 0.65), vec3(4.2, 0.55, 1.3), tint);
}

/// Striped cloth that falls toward +Z.
pub fn awning(prefab: &mut Prefab, center: Vec3, size: Vec3, tint: Vec3) {
    const STRIPES: u32 = 9;
    let stripe = Vec3::X * size.x / STRIPES as f32;
    for index in 0..STRIPES {
        let middle = center + stripe * (index as f32 - (STRIPES - 1) as f32 / 2.0);
        let tint = if index % 2 == 0 { tint * 1.5 } else { TRIM };
        prefab.brush(Paint::Cloth, tint).card(middle, stripe, vec3(0.0, size.y, -size.z));
    }
}

pub fn clock_tower(rng: &mut Rng) -> Prefab {
    let mut prefab = Prefab::default();
    let (half, height) = (4.0, 30.0);
    for quarter in 0..4 {
        let side = spot(Vec3::ZERO, quarter as f32 * FRAC_PI_2);
        let wall = rectangle(vec3(0.0, height / 2.0, half), Vec3::X * 2.0 * half, Vec3::Y * height);
        prefab.brush(Paint::Stone, Vec3::ONE).within(side).perch(&wall);
        for (level, across) in (1..4).flat_map(|level| [(level, -1.4), (level, 1.4)]) {
            pane(&mut prefab, side * spot(vec3(across, level as f32 * 7.0 - 3.0, half), 0.0), rng);
        }
        let dial = vec3(0.0, 25.6, half + 0.1);
        let rim: Vec<_> = (0..24)
            .map(|i| dial + Vec2::from_angle(TAU * i as f32 / 24.0).extend(0.0) * 2.3)
            .collect();
        let mut face = prefab.brush(Paint::Bulb, Vec3::ONE).within(side);
        face.face(&rim);
        let mut hands = prefab.brush(Paint::Wood, Vec3::splat(0.02)).within(side);
        for tip in [vec3(-1.1, 0.8, 0.2), vec3(1.6, 1.1, 0.2)] {
            hands.rod(dial + Vec3::Z * 0.2, dial + tip, 0.22);
        }
    }
    for level in [8.0, 15.0, 22.0, height] {
        prefab.brush(Paint::Stone, Vec3::ONE).block(Vec3::Y * level, vec3(8.8, 0.6, 8.8));
    }
    let spire = [(0.0, 15.0), (1.2, 7.0), (2.6, 5.5), (2.6, 2.5), (4.3, 0.3)];
    prefab.brush(Paint::Tiles, COPPER).turned(Vec3::Y * height, 8, &spire);
    let flood = Light::spot(vec3(0.0, 1.0, 16.0), vec3(0.0, 2.0, -1.1), LAMPLIGHT, 1.2e4, 0.2, 0.5);
    prefab.lights.push(flood.with_range(60.0));
    prefab
        .lights
        .push(Light::point(vec3(0.0, height + 6.0, 8.0), LAMPLIGHT, 2500.0).with_range(16.0));
    prefab
}

/// An eight-sided pavilion of glass on brass ribs.
pub fn glasshouse() -> Prefab {
    let mut prefab = Prefab::default();
    let outline = [(0.0, 6.6), (2.4, 5.6), (4.2, 3.4), (4.2, 0.5)];
    prefab.brush(Paint::Glass, Vec3::ONE).turned(Vec3::ZERO, 8, &outline);
    prefab.brush(Paint::Stone, Vec3::ONE).turned(
        Vec3::ZERO,
        8,
        &[(0.0, 0.5), (4.5, 0.5), (4.5, 0.0)],
    );
    for rib in 0..8 {
        let mut brass = prefab
            .brush(Paint::Metal, vec3(0.9, 0.7, 0.35))
            .within(spot(Vec3::ZERO, rib as f32 * TAU / 8.0));
        for edge in outline.map(|(radius, height)| vec3(0.0, height, radius)).windows(2) {
            brass.rod(edge[0], edge[1], 0.08);
            brass.rod(edge[1], Quat::from_rotation_y(TAU / 8.0) * edge[1], 0.07);
        }
    }
    prefab
}
