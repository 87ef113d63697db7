//! Random points on a scene's surfaces, and how close together such points lie.

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::{Scene, Topology};

/// A scene with more triangles is represented by an even sample of this many.
const MAX_TRIANGLES: usize = 1 << 18;
/// The points whose pairwise distances stand for the whole surface.
const PROBES: usize = 1024;

#[derive(Clone)]
pub struct Surfaces {
    triangles: Vec<[Vec3; 3]>,
    /// Twice the area of the triangles up to and including each one.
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
        let stride = total.div_ceil(MAX_TRIANGLES).max(1);
        let mut rng = Rng::with_seed(0);
        let mut triangles = Vec::new();
        for (transform, vertices, faces) in solids {
            let mirrors = transform.matrix3.determinant() < 0.0;
            let corner =
                |index: u32| transform.transform_point3(vertices[index as usize].position.into());
            for &[a, b, c] in faces.iter().skip(rng.usize(..stride)).step_by(stride) {
                triangles.push(if mirrors { [a, c, b] } else { [a, b, c] }.map(corner));
            }
        }
        Self::new(triangles)
    }

    /// Counter-clockwise triangles. If they have no area, a floor of 20 by 20 m stands in.
    pub fn new(mut triangles: Vec<[Vec3; 3]>) -> Self {
        triangles.retain(|triangle| area_normal(triangle).length().is_normal());
        if triangles.is_empty() {
            let [u, v] = [vec3(10.0, 0.0, 10.0), vec3(10.0, 0.0, -10.0)];
            triangles = vec![[u, v, -u], [-u, -v, u]];
        }
        let running_area = triangles.iter().scan(0.0, |sum, triangle| {
            *sum += f64::from(area_normal(triangle).length());
            Some(*sum)
        });
        let running_area = running_area.collect();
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
