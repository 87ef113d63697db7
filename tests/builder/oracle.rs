//! Which clusters a light reaches, in `f64` and with none of the builder's maths: each cluster is
//! the hull of its eight corners, each light a convex volume, and GJK says whether they meet.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use froxel::glam::{DMat3, DQuat, DVec2, DVec3};
use froxel::{Camera, Light, LightKind};

pub struct Oracle {
    eye: DVec3,
    columns: usize,
    /// Camera-relative corners, in the order of the cells.
    clusters: Vec<[DVec3; 8]>,
    boxes: Vec<[DVec3; 2]>,
    row_boxes: Vec<[DVec3; 2]>,
}

impl Oracle {
    pub fn new(camera: &Camera, [columns, rows, slices]: [u32; 3], depth_edges: &[f32]) -> Self {
        let basis = DMat3::from_mat4(camera.world_from_view.as_dmat4());
        let (min, max) = camera.projection.window_at(1.0);
        let (min, max) = (min.as_dvec2(), max.as_dvec2());
        let corner = |column: u32, row: u32, slice: u32| {
            let depth = f64::from(depth_edges[slice as usize]) / basis.z_axis.length();
            let across = f64::from(column) / f64::from(columns);
            let up = 1.0 - f64::from(row) / f64::from(rows);
            let spread = if camera.projection.is_orthographic() { 1.0 } else { depth };
            basis * ((min + (max - min) * DVec2::new(across, up)) * spread).extend(-depth)
        };
        let clusters: Vec<_> = (0..columns * rows * slices)
            .map(|cell| {
                let (x, y, z) = (cell % columns, cell / columns % rows, cell / columns / rows);
                [0, 1, 2, 3, 4, 5, 6, 7]
                    .map(|i| corner(x + (i & 1), y + (i >> 1 & 1), z + (i >> 2)))
            })
            .collect();
        let boxes: Vec<_> = clusters.iter().map(|corners| bounding_box(corners)).collect();
        let rows = boxes.chunks(columns as usize);
        let row_boxes = rows.map(|row| bounding_box(row.as_flattened())).collect();
        let eye = camera.position().as_dvec3();
        Self { eye, columns: columns as usize, clusters, boxes, row_boxes }
    }

    /// The cells that a light reaches, in order.
    pub fn reached(&self, light: &Light, exposure: f32) -> Vec<usize> {
        let (center, radius) = (light.position.as_dvec3() - self.eye, reach(light, exposure));
        let near = |&[min, max]: &[DVec3; 2]| center.clamp(min, max).distance(center) < radius;
        let rows = (0..self.row_boxes.len()).filter(|&row| near(&self.row_boxes[row]));
        let cells = rows.flat_map(|row| row * self.columns..(row + 1) * self.columns);
        let sectors = convex_sectors(light);
        let reaches = |cell: usize| {
            let corners = trim(self.clusters[cell].map(|corner| corner - center), radius);
            // Nothing past the cluster matters, and a vast radius would drown it in rounding.
            let farthest = corners.iter().map(|corner| corner.length()).fold(0.0, f64::max);
            let radius = radius.min(farthest * 2.0);
            sectors.iter().any(|&(axis, angle)| meet(&corners, radius, axis, angle))
        };
        cells.filter(|&cell| near(&self.boxes[cell]) && reaches(cell)).collect()
    }
}

/// The radius of a light's bounding sphere, from the documented rule.
pub fn reach(light: &Light, exposure: f32) -> f64 {
    let (half_diagonal, area) = match light.kind {
        LightKind::Area { size, .. } => (size.length() / 2.0, size.x * size.y),
        _ => (0.0, 1.0),
    };
    let peak = f64::from(light.color.max_element() * light.intensity) * f64::from(area);
    let range = match light.range.is_finite() {
        true => f64::from(light.range),
        false => (peak * f64::from(exposure) * 1024.0).sqrt(),
    };
    range.min(1e18) + f64::from(half_diagonal)
}

/// Cuts off the ends of a cluster that lie well beyond a sphere at the origin, to keep it short.
fn trim(corners: [DVec3; 8], radius: f64) -> [DVec3; 8] {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
    let (front, back) = (normal.dot(corners[0]), normal.dot(corners[4]));
    let [a, b] = [-2.0, 2.0].map(|side| ((side * radius - front) / (back - front)).clamp(0.0, 1.0));
    if a == b || front == back {
        return corners;
    }
    std::array::from_fn(|i| corners[i % 4].lerp(corners[i % 4 + 4], if i < 4 { a } else { b }))
}

fn bounding_box(points: &[DVec3]) -> [DVec3; 2] {
    points.iter().fold([DVec3::MAX, DVec3::MIN], |[min, max], &p| [min.min(p), max.max(p)])
}

/// Axes and half-angles. A spot wider than a half-space is covered from within by half-spaces.
fn convex_sectors(light: &Light) -> Vec<(DVec3, f64)> {
    let axis = light.direction.as_dvec3().normalize();
    match light.kind {
        LightKind::Spot { outer, .. } if f64::from(outer) > FRAC_PI_2 => {
            let tilt =
                DQuat::from_axis_angle(axis.any_orthonormal_vector(), f64::from(outer) - FRAC_PI_2);
            let turned = (0..12).map(|i| DQuat::from_axis_angle(axis, f64::from(i) * TAU / 12.0));
            turned.map(|turn| turn * tilt * axis).chain([axis]).map(|a| (a, FRAC_PI_2)).collect()
        }
        LightKind::Spot { outer, .. } => vec![(axis, outer.into())],
        LightKind::Area { two_sided: false, .. } => vec![(axis, FRAC_PI_2)],
        _ => vec![(DVec3::X, PI)],
    }
}

/// Whether a hull meets a sector whose apex is at the origin.
fn meet(corners: &[DVec3; 8], radius: f64, axis: DVec3, angle: f64) -> bool {
    let (sin, cos) = angle.sin_cos();
    let sector_support = |toward: DVec3| {
        let across = toward.cross(axis);
        let outward = if across.length() < 1e-12 { across } else { axis.cross(across).normalize() };
        let rim = axis * cos + outward * sin;
        let best = if toward.dot(axis) >= cos { toward } else { rim };
        if best.dot(toward) > 0.0 { best * radius } else { DVec3::ZERO }
    };
    let mut simplex = vec![corners[0]];
    for _ in 0..64 {
        let closest = shrink_to_closest(&mut simplex);
        if closest.length() <= radius * 1e-8 {
            return true;
        }
        simplex.truncate(3);
        let toward = closest.normalize();
        let corner = corners.iter().min_by(|a, b| a.dot(toward).total_cmp(&b.dot(toward))).unwrap();
        let vertex = corner - sector_support(toward);
        if vertex.dot(toward) > 0.0 {
            return false;
        }
        simplex.insert(0, vertex);
    }
    // The two only graze each other.
    false
}

/// Keeps the face of the simplex, among those with its first vertex, that is closest to the origin.
fn shrink_to_closest(simplex: &mut Vec<DVec3>) -> DVec3 {
    let first = simplex[0];
    let (mut best, mut best_face) = (first, 0);
    for face in 1..1usize << (simplex.len() - 1) {
        let used = |i: usize| face >> i & 1 == 1;
        let edges = [0, 1, 2].map(|i| if used(i) { simplex[i + 1] - first } else { DVec3::ZERO });
        let edges = DMat3::from_cols(edges[0], edges[1], edges[2]);
        let unused = DVec3::from([0, 1, 2].map(|i| f64::from(!used(i))));
        let Some(inverse) =
            (edges.transpose() * edges + DMat3::from_diagonal(unused)).try_inverse()
        else {
            continue;
        };
        let weights = inverse * (edges.transpose() * -first);
        let point = first + edges * weights;
        let inside = weights.min_element() >= 0.0 && weights.element_sum() <= 1.0;
        if inside && point.length() < best.length() {
            (best, best_face) = (point, face);
        }
    }
    let mut bits = best_face << 1 | 1;
    simplex.retain(|_| {
        let keep = bits & 1 == 1;
        bits >>= 1;
        keep
    });
    best
}
