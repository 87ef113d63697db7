//! Finds a view inside a walled game level, which from outside is only a block.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::surfaces::Surfaces;

const EYE_HEIGHTS: [f32; 3] = [2.0, 4.0, 7.0];
const CANDIDATES: usize = 256;
const RAYS: usize = 60;
/// The rays from the middle of a picture to its edge.
const HALF_VIEW: usize = 8;

/// The eye and target of the most open view from a floor that has walls all round and no
/// roof. Demanding open sky keeps the camera out of closed models.
pub fn best_view(surfaces: &Surfaces) -> Option<(Vec3, Vec3)> {
    puffin::profile_function!();
    let mut rng = Rng::with_seed(0);
    let points = (0..CANDIDATES * 16).map(|_| surfaces.sample(&mut rng));
    let floors: Vec<_> = points.filter(|point| point.normal.y > 0.99).take(CANDIDATES).collect();
    let views = floors.par_iter().enumerate().filter_map(|(index, floor)| {
        let height = EYE_HEIGHTS[index % EYE_HEIGHTS.len()];
        let eye = floor.position + Vec3::Y * height;
        let distances = walls_around(eye, surfaces.triangles())?;
        // A product of distances, weighted to the middle: one wall in the way spoils a long view.
        let openness = |middle: usize| -> f32 {
            let at = |offset: usize| distances[(middle + offset) % RAYS].ln();
            (0..HALF_VIEW).map(|i| (at(i) + at(RAYS - i)) * (2 * HALF_VIEW - i) as f32).sum()
        };
        let directions = (0..RAYS).map(|middle| (openness(middle), ray(middle)));
        let (score, toward) = directions.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((score, eye, eye + toward.extend(-0.04 * height).xzy()))
    });
    views.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, eye, target)| (eye, target))
}

fn ray(index: usize) -> Vec2 {
    Vec2::from_angle(index as f32 / RAYS as f32 * TAU)
}

/// The distance to a wall's front along each level ray, if there always is one and no roof.
fn walls_around(eye: Vec3, triangles: &[[Vec3; 3]]) -> Option<[f32; RAYS]> {
    let rays: [Vec2; RAYS] = std::array::from_fn(ray);
    let mut nearest = [(f32::INFINITY, false); RAYS];
    for triangle in triangles.iter().filter(|[a, b, c]| a.y.max(b.y).max(c.y) > eye.y) {
        let (a, b, c) = (triangle[0] - eye, triangle[1] - eye, triangle[2] - eye);
        let turn = |from: Vec3, to: Vec3| from.xz().perp_dot(to.xz());
        let is_overhead = turn(a, b) * turn(b, c) > 0.0 && turn(b, c) * turn(c, a) > 0.0;
        if is_overhead {
            return None;
        }
        let edges = [(a, b), (b, c), (c, a)];
        // Where the triangle cuts the eye's level. The order of the ends tells its front.
        let crossing = |rising: bool| {
            let (from, to) =
                edges.iter().find(|(from, to)| (from.y < 0.0, to.y < 0.0) == (rising, !rising))?;
            Some(from.xz().lerp(to.xz(), from.y / (from.y - to.y)))
        };
        let (Some(start), Some(end)) = (crossing(false), crossing(true)) else { continue };
        for (ray, nearest) in rays.iter().zip(&mut nearest) {
            let (to_start, to_end) = (ray.perp_dot(start), ray.perp_dot(end));
            let distance = start.perp_dot(end) / (to_end - to_start);
            if to_start * to_end <= 0.0 && distance > 0.0 && distance < nearest.0 {
                *nearest = (distance, to_end > to_start);
            }
        }
    }
    nearest.iter().all(|&(_, is_front)| is_front).then(|| nearest.map(|(distance, _)| distance))
}
