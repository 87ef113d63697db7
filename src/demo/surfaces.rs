//! Random points on a scene's surfaces, and how close together such points lie.

use fastrand::Rng;
use glam::{Vec3, vec3};

use crate::scene::{Scene, Topology};

/// A scene with more triangles keeps this many: its large ones, and a sample of the small.
const MAX_TRIANGLES: usize = 1 << 18;
/// Past this many triangles, dense meshes are read with a stride.
const MAX_VISITS: usize = 1 << 22;
/// The triangles of an instance that any stride leaves, so that a plain floor or wall stays whole.
const FEWEST_VISITS: usize = 32;
/// The points whose pairwise distances stand for the whole surface.
const PROBES: usize = 1024;

#[derive(Clone)]
pub struct Surfaces {
    triangles: Vec<[Vec3; 3]>,
    /// Twice the area that the triangles stand for, up to and including each one.
    running_area: Vec<f64>,
    /// The squared distance of every pair of probes, in no particular order.
    pair_distances: Vec<f32>,
}

pub struct SurfacePoint {
    pub position: Vec3,
    pub normal: Vec3,
}

impl Surfaces {
    /// The visible triangles of a scene.
    pub fn of(scene: &Scene) -> Self {
        let solids = scene.instances().1.iter().filter(|i| i.visible).filter_map(|instance| {
            let mesh = scene.mesh(instance.mesh).filter(|m| m.topology() == Topology::Triangles)?;
            Some((instance.world_from_mesh, mesh.vertices(), mesh.indices().as_chunks::<3>().0))
        });
        let total: usize = solids.clone().map(|(_, _, faces)| faces.len()).sum();
        let visits = solids.enumerate().flat_map(|(place, (transform, vertices, faces))| {
            let stride = total.div_ceil(MAX_VISITS).min(faces.len() / FEWEST_VISITS).max(1);
            let mirrors = transform.matrix3.determinant() < 0.0;
            let corner = move |index: u32| {
                transform.transform_point3(vertices[index as usize].position.into())
            };
            faces.iter().skip(place % stride).step_by(stride).filter_map(move |&[a, b, c]| {
                let triangle = if mirrors { [a, c, b] } else { [a, b, c] }.map(corner);
                Some((triangle, double_area(&triangle)? * stride as f64))
            })
        });
        if total <= MAX_TRIANGLES {
            return Self::weighted(visits);
        }
        let least = visits.clone().map(|(_, area)| area).sum::<f64>() / MAX_TRIANGLES as f64;
        // A small triangle is kept once the small ones before it add up to the least area.
        let mut owed = 0.0;
        Self::weighted(visits.filter_map(|(triangle, area)| {
            if area >= least {
                return Some((triangle, area));
            }
            owed += area;
            (owed >= least).then(|| (triangle, std::mem::take(&mut owed)))
        }))
    }

    /// Counter-clockwise triangles. If they have no area, a floor of 20 by 20 m stands in.
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self::weighted(triangles.iter().filter_map(|one| Some((*one, double_area(one)?))))
    }

    /// Triangles, each with twice the area that it stands for.
    fn weighted(all: impl Iterator<Item = ([Vec3; 3], f64)>) -> Self {
        let running = all.scan(0.0, |sum, (triangle, area)| {
            *sum += area;
            Some((triangle, *sum))
        });
        let (triangles, running_area): (Vec<_>, _) = running.unzip();
        if triangles.is_empty() {
            let [u, v] = [vec3(10.0, 0.0, 10.0), vec3(10.0, 0.0, -10.0)];
            return Self::new(vec![[u, v, -u], [-u, -v, u]]);
        }
        let mut surfaces = Self { triangles, running_area, pair_distances: Vec::new() };
        let mut rng = Rng::with_seed(0);
        let probes: Vec<Vec3> = (0..PROBES).map(|_| surfaces.sample(&mut rng).position).collect();
        for (index, probe) in probes.iter().enumerate() {
            surfaces
                .pair_distances
                .extend(probes[..index].iter().map(|p| p.distance_squared(*probe)));
        }
        surfaces
    }

    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    /// A point chosen evenly by area.
    pub fn sample(&self, rng: &mut Rng) -> SurfacePoint {
        let last = self.triangles.len() - 1;
        let area = rng.f64() * self.running_area[last];
        let triangle = &self.triangles[self.running_area.partition_point(|&sum| sum < area)];
        let (along, across) = (rng.f32().sqrt(), rng.f32());
        let position = triangle[0].lerp(triangle[1].lerp(triangle[2], across), along);
        SurfacePoint { position, normal: area_normal(triangle).normalize() }
    }

    /// The radius of a sphere about a typical surface point that holds `share` of all the surface.
    ///
    /// Measuring this, where a formula would assume one flat sheet, keeps it right for storeys,
    /// corridors and foliage.
    pub fn radius_holding(&mut self, share: f32) -> f32 {
        // Below this many pairs the count is mostly noise, and the surface is flat at that scale.
        const FEWEST_PAIRS: f32 = 200.0;
        let pairs = share.min(0.9) * self.pair_distances.len() as f32;
        let rank = pairs.max(FEWEST_PAIRS);
        let (_, squared, _) =
            self.pair_distances.select_nth_unstable_by(rank as usize, f32::total_cmp);
        (*squared * pairs / rank).sqrt().clamp(1e-9, 1e9)
    }
}

fn area_normal([a, b, c]: &[Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

/// `None` for a triangle that has no normal.
fn double_area(triangle: &[Vec3; 3]) -> Option<f64> {
    Some(area_normal(triangle).length()).filter(|area| area.is_normal()).map(f64::from)
}
