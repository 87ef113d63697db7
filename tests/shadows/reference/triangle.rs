//! A triangle in the world, and where a ray meets it.

use froxel::glam::DVec3;

/// The points `origin + t * direction` for `t` from `start` to `end`.
#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [DVec3; 3],
    /// As long as twice the area, toward the side from which the corners run counter-clockwise.
    pub normal: DVec3,
}

impl Triangle {
    /// `None` if it has no area.
    pub fn new(corners @ [a, b, c]: [DVec3; 3]) -> Option<Self> {
        let normal = (b - a).cross(c - a);
        (normal != DVec3::ZERO).then_some(Self { corners, normal })
    }

    pub fn bounds(&self) -> [DVec3; 2] {
        let [a, b, c] = self.corners;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    /// Each corner's weight at the point of the plane nearest to `point`.
    fn weights(&self, point: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        let area = |(from, to): (DVec3, DVec3)| (to - from).cross(point - from).dot(self.normal);
        DVec3::from([(b, c), (c, a), (a, b)].map(area)) / self.normal.length_squared()
    }

    /// The ray's `t` and the corners' weights. Edges overlap a little, so that no ray slips through.
    pub fn hit(&self, ray: &Ray) -> Option<(f64, DVec3)> {
        let t = (self.corners[0] - ray.origin).dot(self.normal) / ray.direction.dot(self.normal);
        let weights =
            (ray.start < t && t < ray.end).then(|| self.weights(ray.origin + t * ray.direction))?;
        (weights.min_element() > -1e-9).then_some((t, weights))
    }

    pub fn distance(&self, point: DVec3) -> f64 {
        let [a, b, c] = self.corners;
        if self.weights(point).min_element() >= 0.0 {
            return (point - a).dot(self.normal.normalize()).abs();
        }
        let to_edge = |(from, to): (DVec3, DVec3)| {
            let along = (point - from).dot(to - from) / from.distance_squared(to);
            point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        [(a, b), (b, c), (c, a)].map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
    }
}
