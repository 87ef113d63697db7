//! A binary tree of patches of the sphere, each of which can stand in for all the light inside it.
//!
//! Each `Vec4` has a lane for red, green and blue, and one for a map that is 1 everywhere.

use glam::{UVec2, Vec2, Vec3A, Vec4};

use super::equirect::{Equirect, band_solid_angle, direction};

/// A patch this small is a point to the narrowest lobe.
const LEAF_RADIUS: f32 = 0.012;

/// A ball around some unit vectors.
#[derive(Clone, Copy, Default)]
pub(super) struct Cap {
    pub center: Vec3A,
    /// A straight distance, and not an angle.
    pub radius: f32,
}

impl Cap {
    /// Around the directions between two corners in `uv`.
    pub fn around(low: Vec2, high: Vec2) -> Self {
        let center = direction(low.x.midpoint(high.x), low.y.midpoint(high.y));
        // Up to half a turn wide, the farthest point is a corner.
        let [top, bottom] = [low.y, high.y].map(|v| center.distance(direction(low.x, v)));
        Self { center, radius: if high.x - low.x > 0.5 { 2.0 } else { top.max(bottom) } }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Patch {
    /// Radiance times solid angle.
    pub flux: Vec4,
    /// The x, y and z of the flux's mean direction.
    pub centroid: [Vec4; 3],
    /// The flux's variance in angle about the centroid, along one axis.
    pub variance: Vec4,
    pub bounds: Cap,
    /// The first of its two neighbouring halves, or 0 for a leaf.
    halves: usize,
}

pub(super) struct FluxTree(Vec<Patch>);

/// Flux, and flux times x, y and z.
type Moments = [Vec4; 4];

impl FluxTree {
    pub fn new(map: &Equirect) -> Self {
        let size = map.size.as_vec2();
        let columns = (0..map.size.x).map(|x| direction((x as f32 + 0.5) / size.x, 0.5)).collect();
        let row = |y: u32| {
            let [top, bottom] = [y, y + 1].map(|y| f64::from(y) / f64::from(map.size.y));
            let middle = direction(0.5, top.midpoint(bottom) as f32);
            (
                Vec3A::new(middle.x, middle.y, middle.x),
                band_solid_angle(top, bottom) as f32 / size.x,
            )
        };
        let grid = TexelGrid { map, columns, rows: (0..map.size.y).map(row).collect() };
        let mut tree = Self(vec![Patch::default()]);
        tree.fill(0, &grid, UVec2::ZERO, map.size);
        tree
    }

    pub fn root(&self) -> &Patch {
        &self.0[0]
    }

    pub fn halves(&self, patch: &Patch) -> Option<&[Patch]> {
        (patch.halves > 0).then(|| &self.0[patch.halves..][..2])
    }

    fn fill(&mut self, index: usize, grid: &TexelGrid, low: UVec2, high: UVec2) -> Moments {
        let [from, to] = [low, high].map(|corner| corner.as_vec2() / grid.map.size.as_vec2());
        let (bounds, span) = (Cap::around(from, to), high - low);
        let (halves, moments) = if bounds.radius < LEAF_RADIUS || span == UVec2::ONE {
            (0, grid.moments(low, high))
        } else {
            // Cutting the longer side keeps patches near the poles from becoming slivers.
            let width = span.x as f32 * grid.rows[low.y.midpoint(high.y) as usize].0.x;
            let axis = usize::from(span.x == 1 || (span.y > 1 && span.y as f32 >= width));
            let (mut first_high, mut second_low) = (high, low);
            first_high[axis] = low[axis].midpoint(high[axis]);
            second_low[axis] = first_high[axis];
            let halves = self.0.len();
            self.0.extend([Patch::default(); 2]);
            let first = self.fill(halves, grid, low, first_high);
            (halves, add(first, self.fill(halves + 1, grid, second_low, high)))
        };
        let [flux, x, y, z] = moments;
        let [x, y, z] = [x, y, z].map(|sum| sum / flux.max(Vec4::splat(f32::MIN_POSITIVE)));
        let variance = ((1.0 - (x * x + y * y + z * z)) / 2.0).max(Vec4::ZERO);
        self.0[index] = Patch { flux, centroid: [x, y, z], variance, bounds, halves };
        moments
    }
}

/// A map, with the parts of its texels' directions.
struct TexelGrid<'a> {
    map: &'a Equirect,
    /// Each column's direction on the equator.
    columns: Vec<Vec3A>,
    /// The sine, cosine and sine of each row's angle from +Y, and the solid angle of its texels.
    rows: Vec<(Vec3A, f32)>,
}

impl TexelGrid<'_> {
    fn moments(&self, low: UVec2, high: UVec2) -> Moments {
        let mut sum = Moments::default();
        for y in low.y..high.y {
            let (scale, solid_angle) = self.rows[y as usize];
            for x in low.x..high.x {
                let flux = self.map.texels[(y * self.map.size.x + x) as usize] * solid_angle;
                let toward = self.columns[x as usize].with_y(1.0) * scale;
                sum = add(sum, [flux, flux * toward.x, flux * toward.y, flux * toward.z]);
            }
        }
        sum
    }
}

fn add(a: Moments, b: Moments) -> Moments {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}
