//! A square of texels over all that some meshes use of one UV set.

use glam::{Affine2, Mat2, UVec2, Vec2, Vec3, uvec2};

use crate::scene::{Mesh, Topology, Vertex};

/// Texels this far outside a triangle continue it, for filtering.
const MARGIN: f32 = 2.0;
/// A chart shrinks until the boxes around its triangles hold no more texels than this.
const MOST_VISITS: f32 = (1 << 26) as f32;
/// Triangles smaller than a texel lose their place to neighbours, which does no harm.
const HARMLESS_LOSS: f32 = 0.05;

pub struct UvChart {
    pub uv_set: usize,
    pub side: u32,
    /// Onto the chart, which runs from 0 to 1.
    pub unit_from_uv: Affine2,
    uv_from_texel: Affine2,
    /// Each texel's nearest triangle, if the other UV set matters.
    owners: Vec<u32>,
    /// For each triangle, the way to the other UV set.
    other_from_uv: Vec<Affine2>,
}

pub fn uv_bounds(meshes: &[&Mesh], uv_set: usize) -> (Vec2, Vec2) {
    let uvs = meshes.iter().flat_map(|mesh| mesh.vertices()).map(|v| Vec2::from(v.uv[uv_set]));
    uvs.map(|uv| (uv, uv)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

impl UvChart {
    pub fn of_one_set(meshes: &[&Mesh], uv_set: usize, side: u32) -> Self {
        let (min, max) = uv_bounds(meshes, uv_set);
        let extent = (max - min).clamp(Vec2::splat(1e-6), Vec2::splat(1e12));
        let (uv_from_unit, unit_from_texel) = (
            Affine2::from_scale_angle_translation(extent, 0.0, min),
            Affine2::from_scale(Vec2::ONE / side as f32),
        );
        Self {
            uv_set,
            side,
            unit_from_uv: uv_from_unit.inverse(),
            uv_from_texel: uv_from_unit * unit_from_texel,
            owners: Vec::new(),
            other_from_uv: Vec::new(),
        }
    }

    /// Over the set that better tells the other, and whether it does tell it.
    pub fn of_both_sets(meshes: &[&Mesh], side: u32) -> (Self, bool) {
        let solid = meshes.iter().filter(|mesh| mesh.topology() == Topology::Triangles);
        let triangles = solid.flat_map(|mesh| {
            let faces = mesh.indices().as_chunks::<3>().0.iter();
            faces.map(|face| face.map(|index| &mesh.vertices()[index as usize]))
        });
        let triangles: Vec<_> = triangles.collect();
        let [first, second] = [0, 1].map(|uv_set| {
            let chart = Self::rasterize(meshes, &triangles, uv_set, side);
            (chart.lost_share(&triangles), chart)
        });
        let (lost, chart) = if second.0 < first.0 { second } else { first };
        (chart, lost <= HARMLESS_LOSS)
    }

    /// Both UV sets at a point that is given in texels.
    pub fn uvs_at(&self, texel: Vec2) -> [Vec2; 2] {
        let mut uvs = [self.uv_from_texel.transform_point2(texel); 2];
        if let Some(other_from_uv) = self.owner(texel) {
            uvs[1 - self.uv_set] = other_from_uv.transform_point2(uvs[0]);
        }
        uvs
    }

    fn owner(&self, texel: Vec2) -> Option<&Affine2> {
        let UVec2 { x, y } = texel.as_uvec2().min(UVec2::splat(self.side - 1));
        self.other_from_uv.get(*self.owners.get((y * self.side + x) as usize)? as usize)
    }

    fn rasterize(meshes: &[&Mesh], triangles: &[[&Vertex; 3]], uv_set: usize, side: u32) -> Self {
        let unit_from_uv = Self::of_one_set(meshes, uv_set, side).unit_from_uv;
        let in_unit = |triangle| uvs(triangle, uv_set).map(|uv| unit_from_uv.transform_point2(uv));
        let bounds = |[a, b, c]: [Vec2; 3]| (a.min(b).min(c), a.max(b).max(c));
        let boxes = triangles.iter().map(|triangle| bounds(in_unit(triangle)));
        let cover: f32 = boxes.map(|(min, max)| (max - min).element_product()).sum();
        let side = side.min((MOST_VISITS / cover).sqrt() as u32).max(1);

        let mut chart = Self::of_one_set(meshes, uv_set, side);
        chart.owners = vec![u32::MAX; (side * side) as usize];
        let mut distances = vec![f32::INFINITY; chart.owners.len()];
        for triangle in triangles {
            let other_from_uv =
                frame(uvs(triangle, 1 - uv_set)) * frame(uvs(triangle, uv_set)).inverse();
            if !other_from_uv.is_finite() {
                continue;
            }
            let [a, b, c] = in_unit(triangle).map(|corner| corner * side as f32);
            let turn = (b - a).perp_dot(c - a).signum();
            let edges = [(a, b), (b, c), (c, a)]
                .map(|(from, to)| (from, (from - to).perp().normalize_or_zero() * turn));
            let (min, max) = bounds([a, b, c]);
            let (min, max) =
                ((min - MARGIN).as_uvec2(), (max + MARGIN).as_uvec2().min(UVec2::splat(side - 1)));
            for texel in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| uvec2(x, y))) {
                let outside =
                    edges.map(|(from, outward)| (texel.as_vec2() + 0.5 - from).dot(outward));
                let (distance, at) =
                    (outside.into_iter().fold(0.0, f32::max), (texel.y * side + texel.x) as usize);
                if distance < distances[at] {
                    (distances[at], chart.owners[at]) =
                        (distance, chart.other_from_uv.len() as u32);
                }
            }
            chart.other_from_uv.push(other_from_uv);
        }
        chart
    }

    /// The share of the surface for which the chart gives the wrong other UV, judged at each
    /// triangle's middle.
    fn lost_share(&self, triangles: &[[&Vertex; 3]]) -> f32 {
        let (mut lost, mut total) = (0.0, f32::MIN_POSITIVE);
        for triangle in triangles {
            let [uv, other] = [self.uv_set, 1 - self.uv_set]
                .map(|set| uvs(triangle, set).iter().sum::<Vec2>() / 3.0);
            let owner = self.owner(self.unit_from_uv.transform_point2(uv) * self.side as f32);
            let is_right =
                owner.is_some_and(|owner| owner.transform_point2(uv).abs_diff_eq(other, 2e-3));
            let [a, b, c] = triangle.map(|vertex| Vec3::from(vertex.position));
            let area = (b - a).cross(c - a).length();
            total += area;
            lost += if is_right { 0.0 } else { area };
        }
        lost / total
    }
}

fn uvs(triangle: &[&Vertex; 3], uv_set: usize) -> [Vec2; 3] {
    triangle.map(|vertex| vertex.uv[uv_set].into())
}

/// From barycentric coordinates.
fn frame([a, b, c]: [Vec2; 3]) -> Affine2 {
    Affine2::from_mat2_translation(Mat2::from_cols(b - a, c - a), a)
}
