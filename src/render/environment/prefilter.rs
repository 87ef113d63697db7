//! Blurs a map by a GGX lobe seen head-on, as split-sum lighting needs (Karis, 2013).
//!
//! Random samples miss a small sun or hit it too hard. So all of the flux is summed: for each tile
//! of the result, over a cut through the [`FluxTree`] that is fine only where its error would show.

use glam::{UVec2, Vec2, Vec3A, Vec4};
use rayon::prelude::*;

use super::equirect::{Equirect, Rows, direction};
use super::flux_tree::{Cap, FluxTree, Patch};

/// The side of the squares of texels that share one cut.
const TILE: u32 = 8;

/// A patch is halved while the estimate of its error is more than this share of the result.
const TOLERANCE: f32 = 0.015;

/// The result has [`Rows::PoleToPole`]. Its sides are multiples of [`TILE`].
pub(super) fn ggx(tree: &FluxTree, alpha: f32, size: UVec2) -> Equirect {
    let lobe = Lobe::new(alpha);
    let uv = |x: u32, y: u32| {
        Vec2::new((x as f32 + 0.5) / size.x as f32, Rows::PoleToPole.v(y.into(), size.y) as f32)
    };
    let mut texels = vec![Vec4::ZERO; size.element_product() as usize];
    texels.par_chunks_mut((TILE * size.x) as usize).enumerate().for_each(|(band, out)| {
        let top = band as u32 * TILE;
        for left in (0..size.x).step_by(TILE as usize) {
            let tile = Cap::around(uv(left, top), uv(left + TILE - 1, top + TILE - 1));
            let cut = cut(tree, lobe, tile);
            for (x, y) in (0..TILE * TILE).map(|at| (left + at % TILE, at / TILE)) {
                let [u, v] = uv(x, top + y).to_array();
                let (axis, mut sum) = (direction(u, v), Vec4::ZERO);
                for entry in &cut {
                    sum += lobe.gather(entry.patch, axis);
                }
                out[(y * size.x + x) as usize] = sum / sum.w;
            }
        }
    });
    Equirect { size, texels }
}

/// The weight of light at a cosine `c` from the axis is `c / (base - slope * c)²`: GGX's
/// distribution at the half vector, times `c`, less a constant factor.
#[derive(Clone, Copy)]
struct Lobe {
    base: f32,
    slope: f32,
}

impl Lobe {
    fn new(alpha: f32) -> Self {
        Self { base: (1.0 + alpha * alpha) / 2.0, slope: (1.0 - alpha * alpha) / 2.0 }
    }

    /// The root of the distribution.
    fn peak(self, cos: f32) -> f32 {
        (self.base - self.slope * cos).recip()
    }

    /// A patch's weighted flux: the weight at its centroid, and the second-order term of its spread.
    #[inline(always)]
    fn gather(self, patch: &Patch, axis: Vec3A) -> Vec4 {
        let [x, y, z] = patch.centroid;
        let cos = x * axis.x + y * axis.y + z * axis.z;
        let peak = (self.base - self.slope * cos).recip();
        let steepness = self.slope * peak;
        let spread = patch.variance * (1.0 - cos * cos) * steepness * (3.0 * steepness * cos + 2.0);
        patch.flux * (peak * peak) * (cos + spread).max(Vec4::ZERO)
    }
}

/// A patch in a cut.
struct Entry<'a> {
    patch: &'a Patch,
    /// The least that it gives any texel of the tile.
    least: Vec4,
    /// About the most by which [`Lobe::gather`] is wrong for one.
    error: Vec4,
}

impl<'a> Entry<'a> {
    /// There is none for a patch that is below the horizon of the whole tile.
    fn new(patch: &'a Patch, lobe: Lobe, tile: Cap) -> Option<Self> {
        let (apart, margin) =
            (patch.bounds.center.distance(tile.center), patch.bounds.radius + tile.radius);
        let cos_at = |distance: f32| 1.0 - distance * distance / 2.0;
        let (nearest, farthest) = (cos_at((apart - margin).max(0.0)), cos_at(apart + margin));
        if nearest <= 0.0 {
            return None;
        }
        // Rounding can hide this much, and with it a whole sky in the patch of a strong sun.
        let variance = patch.variance + 1e-6;
        let mut error = variance * lobe.slope * lobe.peak(nearest).powi(3);
        // The horizon's crease always errs to the dark side, so its errors add up and count more.
        if farthest < 0.0 {
            error += variance.sqrt() * (2.0 * lobe.peak(0.0).powi(2));
        }
        let least = farthest.max(0.0) * lobe.peak(farthest).powi(2);
        Some(Self { patch, least: patch.flux * least, error: patch.flux * error })
    }
}

/// Patches that hold all the light that reaches a tile, once each.
fn cut(tree: &FluxTree, lobe: Lobe, tile: Cap) -> Vec<Entry<'_>> {
    let entry = |patch| Entry::new(patch, lobe, tile);
    let (mut cut, mut finer) = (Vec::from_iter(entry(tree.root())), Vec::new());
    // Where next to no light falls, an error is measured against the rest of the map.
    let darkest = tree.root().flux * 1e-3;
    loop {
        let allowed = cut.iter().fold(darkest, |sum, entry| sum + entry.least) * TOLERANCE;
        let mut is_final = true;
        for coarse in cut.drain(..) {
            match tree.halves(coarse.patch).filter(|_| coarse.error.cmpgt(allowed).any()) {
                Some(halves) => {
                    finer.extend(halves.iter().filter_map(entry));
                    is_final = false;
                }
                None => finer.push(coarse),
            }
        }
        if is_final {
            return finer;
        }
        std::mem::swap(&mut cut, &mut finer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::environment::equirect::band_solid_angle;

    #[test]
    fn cuts_give_the_sum_over_every_texel() {
        let size = UVec2::new(1024, 512);
        let toward = |at: u32| {
            direction(((at % 1024) as f32 + 0.5) / 1024.0, ((at / 1024) as f32 + 0.5) / 512.0)
        };
        // A small sun in red, a wide one across a pole in green, and stars in blue, over a dim sky.
        let texels = (0..size.element_product()).map(|at| {
            let is_wide = toward(at).distance(direction(0.3, 0.04)) < 0.2;
            let lit = [at == 200_300, is_wide, at % 997 == 0].map(f32::from);
            (Vec3A::from(lit) * Vec3A::new(1e6, 1e3, 1e3) + 0.1).extend(1.0)
        });
        let map = Equirect { size, texels: texels.collect() };
        let sources = Vec::from_iter((0..).zip(&map.texels).map(|(at, texel)| {
            let [top, bottom] = [0, 1].map(|edge| f64::from(at / 1024 + edge) / 512.0);
            (toward(at), texel.as_dvec4() * band_solid_angle(top, bottom))
        }));
        let tree = FluxTree::new(&map);
        for (alpha, width) in [(0.0256, 512), (0.064, 256), (0.16, 128), (0.4, 64), (1.0, 512)] {
            let table = ggx(&tree, alpha, UVec2::new(width, width / 2));
            let random = &mut fastrand::Rng::with_seed(1);
            for _ in 0..100 {
                let (x, y) = (random.u32(..width), random.u32(..width / 2));
                let axis =
                    direction((x as f32 + 0.5) / width as f32, y as f32 / (width / 2 - 1) as f32);
                let above = sources.iter().filter(|(toward, _)| toward.dot(axis) > 0.0);
                let weighted = above.map(|&(toward, flux)| {
                    let cos_half = (toward + axis).normalize().dot(axis);
                    let spread = cos_half * cos_half * (alpha * alpha - 1.0) + 1.0;
                    flux * f64::from(toward.dot(axis) / (spread * spread))
                });
                let sum: glam::DVec4 = weighted.sum();
                let (found, expected) =
                    (table.texels[(y * width + x) as usize], (sum / sum.w).as_vec4());
                let error = (found / expected - 1.0).abs().max_element();
                assert!(error < 0.015, "{found} for {expected} at alpha {alpha}");
            }
        }
    }
}
