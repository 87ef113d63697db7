//! Finds the columns that each light of a block covers in each row of its slice.
//!
//! Seen from the side, a row of a slice is a trapezoid. The distance from a sphere's centre to it
//! gives the half-width of what the row holds of the sphere, and so one span of columns.
//!
//! If no light of the block is more than `n` rows tall, then none has two rows that are equal
//! modulo `n`. So `n` passes find every span, however the lights are spread over the screen: in
//! each, every lane works on its own light's row of one remainder.
//!
//! The work is cut into short loops, since a processor overlaps only so long a chain of operations.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::Vec2;

use super::block::{BLOCK, Block, Column};
use super::cone::{Cones, Extents, UNBOUNDED};
use super::lists::{self, Lists};
use super::region::Region;
use super::simd::*;
use super::state::BuildState;
use super::volume::ViewVolume;

/// Equals no row.
const NO_ROW: f32 = -1.0;

#[derive(Default)]
pub(super) struct Spans {
    /// The slope along y of the slice's point that is nearest to the centre.
    slope: Column<f32>,
    /// Columns for each metre, at the least and the greatest depth that the light fills.
    scale: [Column<f32>; 2],
    /// The most by which a column's plane, being slanted, makes the sphere look wider.
    slant: Column<f32>,
    extents: Extents,
    /// Negative for the lights that are among `cones`.
    is_outlined: Column<f32>,
    cones: Cones,
    /// The first and last row that the light may touch.
    rows: [Column<f32>; 2],

    /// From here on, columns hold a [`Round`]. The row of each pass, or [`NO_ROW`].
    row: Column<f32>,
    /// The slope of the row's line of sight that passes nearest to the centre.
    sight: Column<f32>,
    /// The squared half-width of the sphere in that row, and the depth at which it is widest.
    width: Column<f32>,
    depth: Column<f32>,
    /// The first column of the span, and the one past its end.
    span: [Column<f32>; 2],
    /// What one window's stream gets, and the row whose stream that is.
    word: Column<u32>,
    word_row: Column<f32>,
}

/// A block, and its own copy of what it needs of the [`ViewVolume`], which can stay in registers.
#[derive(Clone, Copy)]
struct Slab<'a> {
    block: &'a Block,
    near: f32,
    far: f32,
    orthographic: f32,
    perspective: f32,
    min: Vec2,
    max: Vec2,
    tile_scale: Vec2,
    tile_offset: Vec2,
    last_column: f32,
}

/// As many passes as fit in the columns side by side, so that a few lights still make long loops.
#[derive(Clone, Copy)]
struct Round {
    /// The first pass finds the rows that equal this one modulo `period`.
    first_row: usize,
    period: usize,
    passes: usize,
    /// The block's length, in whole batches.
    stride: usize,
}

impl Round {
    /// For each batch of each pass: where it is in the round, where in the block, and its pass.
    #[inline(always)]
    fn batches<S: Simd>(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (mut at, mut pass) = (0, 0);
        batches::<S, BLOCK>(self.passes * self.stride).map(move |slot| {
            let item = (slot, at.min(BLOCK), pass);
            let is_last = at + lanes::<S>() == self.stride;
            at = std::hint::select_unpredictable(is_last, 0, at + lanes::<S>());
            pass += usize::from(is_last);
            item
        })
    }
}

impl Slab<'_> {
    #[inline(always)]
    fn batches<S: Simd>(&self) -> impl Iterator<Item = usize> {
        batches::<S, BLOCK>(self.block.len)
    }

    /// What a coordinate at this depth is divided by to make a slope.
    #[inline(always)]
    fn divisor<S: Simd>(&self, depth: Floats<S>) -> Floats<S> {
        depth.mul_add(self.perspective, self.orthographic)
    }
}

impl Spans {
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        state: &BuildState,
        region: &Region,
        block: &Block,
        lists: &mut Lists,
    ) {
        let volume = &state.volume;
        let (near, far) = (volume.edges[region.slice], volume.edges[region.slice + 1]);
        let ViewVolume { orthographic, perspective, min, max, tile_scale, tile_offset, .. } =
            *volume;
        let last_column = volume.columns as i32 as f32 - 1.0;
        let slab = Slab {
            block,
            near,
            far,
            orthographic,
            perspective,
            min,
            max,
            tile_scale,
            tile_offset,
            last_column,
        };
        self.bound_spheres(simd, slab);
        self.pick_cones(simd, slab);
        let mut has_diagonals = false;
        if self.cones.lights.len > 0 && volume.keeps_angles() {
            has_diagonals = outlined!(simd, self.cones.outline(simd, state, region));
            self.bound_cones(simd, slab, if has_diagonals { 4 } else { 2 });
        }
        let (rows, tallest) = self.bound_rows(simd, slab, &region.rows);

        let (window, windows) = lists::windows(state);
        let streams = lists.streams(region.rows.len() * windows);
        let mut words = 0;
        let stride = block.len.next_multiple_of(lanes::<S>());
        let (mut first_row, end_row) = (rows.start, rows.start + tallest);
        while first_row < end_row {
            let passes = (BLOCK / stride).min(end_row - first_row);
            let round = Round { first_row, period: tallest, passes, stride };
            self.find_rows(simd, slab, round);
            self.find_widths(simd, slab, round);
            self.find_spans(simd, slab, round, has_diagonals);
            for index in 0..windows {
                self.make_words(simd, block, round, index * window, window);
                for pass in 0..passes {
                    let slots = pass * stride..(pass + 1) * stride;
                    let (found, found_rows) =
                        (&self.word.0[slots.clone()], &self.word_row.0[slots]);
                    let mut row = first_row + pass;
                    while row < rows.end {
                        let stream = &mut streams[(row - region.rows.start) * windows + index];
                        words += stream.extend(simd, found, found_rows, row);
                        row += tallest;
                    }
                }
            }
            first_row += passes;
        }
        lists.spend(state, words);
    }

    /// Bounds each sphere's part of the slice by a box, and that by a rectangle of tiles.
    #[inline(always)]
    fn bound_spheres<S: Simd>(&mut self, simd: S, slab: Slab) {
        let Slab { block, near, far, .. } = slab;
        let [xs, ys, zs, radii] = &block.sphere;
        let scale = slab.tile_scale;
        for at in slab.batches::<S>() {
            let (y, z, radius) = (ys.get(simd, at), zs.get(simd, at), radii.get(simd, at).abs());
            let nearest = z.max(near).min(far);
            let width = ((radius - (z - nearest)) * (radius + (z - nearest))).max(0.0).sqrt();
            let per_near = slab.divisor::<S>((z - radius).max(near)).max(1e-20).recip();
            let per_far = slab.divisor::<S>((z + radius).min(far)).max(1e-20).recip();
            let (left, right) = slopes::<S>(xs.get(simd, at), width, per_near, per_far);
            let (top, bottom) = slopes::<S>(y, width, per_near, per_far);
            self.slope.set(at, y / slab.divisor::<S>(nearest));
            self.scale[0].set(at, per_near * scale.x);
            self.scale[1].set(at, per_far * scale.x);
            self.extents[0][0].set(at, left.max(slab.min.x) * scale.x);
            self.extents[0][1].set(at, right.min(slab.max.x) * scale.x);
            self.extents[1][0].set(at, top.max(slab.min.y) * scale.y);
            self.extents[1][1].set(at, bottom.min(slab.max.y) * scale.y);
        }
    }

    /// Picks the cones that are worth an outline: those whose sphere is not inside one tile.
    #[inline(always)]
    fn pick_cones<S: Simd>(&mut self, simd: S, slab: Slab) {
        let block = slab.block;
        let (offset, per_tile) = (slab.tile_offset, slab.perspective / slab.tile_scale.x);
        let [[lefts, rights], [tops, bottoms], ..] = &self.extents;
        let mut len = 0;
        for at in slab.batches::<S>() {
            let (left, right) = (lefts.get(simd, at), rights.get(simd, at));
            let steepest = (-left).max(right) * per_tile;
            self.slant.set(at, steepest.mul_add(steepest, 1.0).sqrt());

            let is_wide = (right + offset.x).floor().simd_gt(left + offset.x);
            let is_tall =
                (bottoms.get(simd, at) + offset.y).floor().simd_gt(tops.get(simd, at) + offset.y);
            let is_real = is_below::<S>(counting(simd, at), block.len);
            let signed = ((is_wide | is_tall) & is_real)
                .select(block.sphere[3].get(simd, at), splat(simd, 0.0));
            self.is_outlined.set(at, signed);
            let chosen = signed.simd_lt(0.0);
            let lights =
                (load_spheres(simd, &block.sphere, at), load_uints(simd, &block.rank.0, at));
            self.cones.lights.put::<S>(lights, chosen, len);
            len += count(chosen);
        }
        self.cones.lights.len = len;
    }

    /// Narrows the first `axes` extents of the outlined lights.
    #[inline(always)]
    fn bound_cones<S: Simd>(&mut self, simd: S, slab: Slab, axes: usize) {
        let pairs = self.extents.iter_mut().zip(&self.cones.extents).take(axes);
        for (axis, ([leasts, greatests], [cone_leasts, cone_greatests])) in pairs.enumerate() {
            let mut seen = 0;
            for at in slab.batches::<S>() {
                let (is_cone, from) =
                    (self.is_outlined.get(simd, at).simd_lt(0.0), seen.min(BLOCK));
                // Spheres have no diagonal bounds.
                let (least, greatest) = match axis {
                    0 | 1 => (leasts.get(simd, at), greatests.get(simd, at)),
                    _ => (splat(simd, -UNBOUNDED), splat(simd, UNBOUNDED)),
                };
                leasts.set(at, least.max(cone_leasts.get(simd, from).expand_merge(is_cone, least)));
                let cone_greatest = cone_greatests.get(simd, from).expand_merge(is_cone, greatest);
                greatests.set(at, greatest.min(cone_greatest));
                seen += count(is_cone);
            }
        }
    }

    /// Returns the rows that the block touches, and the most that one light does.
    #[inline(always)]
    fn bound_rows<S: Simd>(
        &mut self,
        simd: S,
        slab: Slab,
        band: &Range<usize>,
    ) -> (Range<usize>, usize) {
        let offset = slab.tile_offset.y;
        let (start, end) =
            (splat(simd, band.start as i32 as f32), splat(simd, band.end as i32 as f32));
        let (mut least, mut greatest, mut tallest) = (end, start, splat(simd, -1.0));
        for at in slab.batches::<S>() {
            let first = (self.extents[1][0].get(simd, at) + offset).floor().max(start).min(end);
            let last = (self.extents[1][1].get(simd, at) + offset).floor().min(end - 1.0);
            let touches = first.simd_le(last) & is_below::<S>(counting(simd, at), slab.block.len);
            let last = touches.select(last, splat(simd, NO_ROW));
            self.rows[0].set(at, first);
            self.rows[1].set(at, last);
            least = least.min(touches.select(first, end));
            (greatest, tallest) = (greatest.max(last), tallest.max(last - first));
        }
        let whole = |value: f32| value as u32 as usize;
        let rows = whole(least.reduce_min())..whole(greatest.reduce_max()) + 1;
        (rows, whole(tallest.reduce_max() + 1.0))
    }

    /// Gives each light its row of each pass.
    #[inline(always)]
    fn find_rows<S: Simd>(&mut self, simd: S, slab: Slab, round: Round) {
        let period = round.period as i32 as f32;
        let (per_period, per_row) = (period.recip(), slab.tile_scale.y.recip());
        for (slot, at, pass) in round.batches::<S>() {
            let base = splat(simd, (round.first_row + pass) as i32 as f32);
            let periods = ((self.rows[0].get(simd, at) - 0.5 - base) * per_period).ceil();
            let row = periods.mul_add(period, base);
            let touches = row.simd_le(self.rows[1].get(simd, at));
            self.row.set(slot, touches.select(row, splat(simd, NO_ROW)));
            let top = row.mul_add(per_row, slab.min.y);
            self.sight.set(slot, self.slope.get(simd, at).max(top).min(top + per_row));
        }
    }

    /// Finds the trapezoid's nearest point, which lies on that line of sight.
    #[inline(always)]
    fn find_widths<S: Simd>(&mut self, simd: S, slab: Slab, round: Round) {
        let Slab { block, near, far, .. } = slab;
        let [_, ys, zs, radii] = &block.sphere;
        for (slot, at, _) in round.batches::<S>() {
            let slope = self.sight.get(simd, slot);
            let (lean, z) = (slope * slab.perspective, zs.get(simd, at));
            let y = slope.mul_add(-slab.orthographic, ys.get(simd, at));
            let depth = (lean.mul_add(y, z) / lean.mul_add(lean, 1.0)).max(near).min(far);
            let (dy, dz, radius) = (lean.mul_sub(depth, y), z - depth, radii.get(simd, at));
            self.depth.set(slot, depth);
            self.width.set(slot, radius.mul_sub(radius, dy.mul_add(dy, dz * dz)));
        }
    }

    #[inline(always)]
    fn find_spans<S: Simd>(&mut self, simd: S, slab: Slab, round: Round, has_diagonals: bool) {
        let block = slab.block;
        let [columns, _, sums, differences] = &self.extents;
        let (offset, last) = (slab.tile_offset, slab.last_column);
        for (slot, at, _) in round.batches::<S>() {
            // What the row holds lies in a box of that half-width, and in a ball of that radius.
            let (x, width_squared) = (block.sphere[0].get(simd, at), self.width.get(simd, slot));
            let (width, row) = (width_squared.sqrt(), self.row.get(simd, slot));
            let (per_near, per_far) = (self.scale[0].get(simd, at), self.scale[1].get(simd, at));
            let (left, right) = slopes::<S>(x, width, per_near, per_far);
            let scale =
                splat(simd, slab.tile_scale.x) / slab.divisor::<S>(self.depth.get(simd, slot));
            let slanted = width * self.slant.get(simd, at);
            let (mut least, mut greatest) = (columns[0].get(simd, at), columns[1].get(simd, at));
            if has_diagonals {
                let (top, bottom) = (row - offset.y, row - (offset.y - 1.0));
                least = least
                    .max(sums[0].get(simd, at) - bottom)
                    .max(differences[0].get(simd, at) + top);
                greatest = greatest
                    .min(sums[1].get(simd, at) - top)
                    .min(differences[1].get(simd, at) + bottom);
            }
            let left = left.max(((x - slanted) * scale).max(least));
            let right = right.min(((x + slanted) * scale).min(greatest));
            let hit = width_squared.simd_ge(0.0) & left.simd_le(right);
            self.row.set(slot, hit.select(row, splat(simd, NO_ROW)));
            self.span[0].set(slot, (left + offset.x).min(last));
            self.span[1].set(slot, (right + offset.x).min(last) + 1.0);
        }
    }

    /// Cuts the spans to the `window` columns from `origin` on.
    #[inline(always)]
    fn make_words<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        round: Round,
        origin: usize,
        window: usize,
    ) {
        let (origin, width) = (origin as i32 as f32, window as i32 as f32);
        for (slot, at, _) in round.batches::<S>() {
            let start = (self.span[0].get(simd, slot) - origin).max(0.0).min(width);
            let end = (self.span[1].get(simd, slot) - origin).max(0.0).min(width);
            let bits = power_of_two::<S>(end) - power_of_two::<S>(start);
            let bits = bits.to_int::<Ints<S>>().bitcast::<Uints<S>>();
            self.word.set(slot, load_uints(simd, &block.rank.0, at) << window as u32 | bits);
            let covers = bits.bitcast::<Ints<S>>().simd_gt(0);
            self.word_row.set(slot, covers.select(self.row.get(simd, slot), splat(simd, NO_ROW)));
        }
    }
}

/// Two to the whole part of a small number. Not every level can shift each lane by its own amount.
#[inline(always)]
fn power_of_two<S: Simd>(exponent: Floats<S>) -> Floats<S> {
    ((exponent.to_int::<Ints<S>>() << 23) + 1f32.to_bits() as i32).bitcast()
}

/// The least and greatest of `center ± width` times either scale.
#[inline(always)]
fn slopes<S: Simd>(
    center: Floats<S>,
    width: Floats<S>,
    near_scale: Floats<S>,
    far_scale: Floats<S>,
) -> (Floats<S>, Floats<S>) {
    let (low, high) = (center - width, center + width);
    ((low * near_scale).min(low * far_scale), (high * near_scale).max(high * far_scale))
}
