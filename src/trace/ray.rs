//! One ray against boxes and triangles, in `f64`, where no product of scene numbers overflows.
//!
//! Both tests look along the ray, so that it is the point (0, 0), and invert no matrix.

use glam::{Affine3A, DAffine3, DMat3, DVec3, Vec3};

use super::format::{Child, Triangle};

pub(super) struct Ray {
    pub origin: DVec3,
    /// Of length 1.
    pub direction: DVec3,
    /// Its Z is along the ray.
    ray_from_world: DMat3,
}

impl Ray {
    /// `None` if it is not finite or has no direction.
    pub fn new(origin: DVec3, direction: DVec3) -> Option<Self> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite())?;
        let (x, y) = direction.any_orthonormal_pair();
        Some(Self {
            origin,
            direction,
            ray_from_world: DMat3::from_cols(x, y, direction).transpose(),
        })
    }

    pub fn in_space(&self, world_from_local: &Affine3A) -> LocalRay<'_> {
        let world_from_local = world_from_local.as_daffine3();
        let rows = (self.ray_from_world * world_from_local.matrix3).transpose();
        let offset = self.ray_from_world * (world_from_local.translation - self.origin);
        let reach = (world_from_local.translation.abs() + self.origin.abs()).element_sum();
        LocalRay {
            ray: self,
            world_from_local,
            direction: rows.x_axis.cross(rows.y_axis),
            moment: rows.x_axis * offset.y - rows.y_axis * offset.x,
            rounding: (rows.x_axis.abs() + rows.y_axis.abs() + rows.z_axis.abs()) * (reach * 1e-14),
            depth: (rows.z_axis, offset.z),
        }
    }
}

/// A ray as the nodes of one instance, or of the top level, meet it.
pub(super) struct LocalRay<'a> {
    ray: &'a Ray,
    world_from_local: DAffine3,
    /// The line's Plücker coordinates in local space, times the matrix's determinant.
    direction: DVec3,
    moment: DVec3,
    rounding: DVec3,
    /// Gives a local point's distance along the ray.
    depth: (DVec3, f64),
}

pub(super) struct Crossing {
    pub distance: f64,
    pub barycentric: DVec3,
    /// In world space, of any length, to either side.
    pub normal: DVec3,
}

impl LocalRay<'_> {
    /// Bounds the distances at which the line can be in a box, if it meets it.
    pub fn span(&self, child: &Child) -> Option<[f64; 2]> {
        let [center, half] = [child.center, child.half_size].map(|v| Vec3::from(v).as_dvec3());
        // The separating axes are the line's direction crossed with each edge of the box.
        let apart = (self.moment + center.cross(self.direction)).abs();
        let w = self.direction.abs();
        let reach = DVec3::new(
            w.y * half.z + w.z * half.y,
            w.z * half.x + w.x * half.z,
            w.x * half.y + w.y * half.x,
        );
        apart.cmple(reach + self.rounding).all().then(|| {
            let (middle, radius) =
                (self.depth.0.dot(center) + self.depth.1, self.depth.0.abs().dot(half));
            [middle - radius, middle + radius]
        })
    }

    /// Two triangles get exactly opposite numbers for an edge that they share, so no line passes
    /// between them: Woop and others, "Watertight Ray/Triangle Intersection", 2013.
    pub fn cross(&self, triangle: &Triangle) -> Option<Crossing> {
        let world = |point: glam::Vec3A| self.world_from_local.transform_point3(point.as_dvec3());
        let points = triangle.points().map(|point| world(point) - self.ray.origin);
        let [a, b, c] = points.map(|point| self.ray.ray_from_world * point);
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        // Seen edge on, the signs below are only rounding.
        if low.x > 0.0 || low.y > 0.0 || high.x < 0.0 || high.y < 0.0 {
            return None;
        }
        let edge = |from: DVec3, to: DVec3| from.truncate().perp_dot(to.truncate());
        let edges = DVec3::new(edge(b, c), edge(c, a), edge(a, b));
        if (edges.min_element() < 0.0) == (edges.max_element() > 0.0) {
            return None;
        }
        let normal = (points[1] - points[0]).cross(points[2] - points[0]);
        let distance = normal.dot(points[0]) / normal.dot(self.ray.direction);
        distance.is_finite().then(|| Crossing {
            distance: distance.clamp(low.z, high.z),
            barycentric: edges / edges.element_sum(),
            normal,
        })
    }
}
