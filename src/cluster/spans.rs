//! Finds the columns that each light of a block covers in each row of its slice.
//!
//! Seen from the side, a row of a slice is a trapezoid. The distance from a sphere's centre to it
//! gives the half-width of what the row holds of the sphere, and so one span of columns.

use fearless_simd::prelude::*;

use super::cone::{self, Extents, UNBOUNDED};
use super::frame::Frame;
use super::intersect::{BAND_ROWS, BLOCK, Block, Column, Region};
use super::lists::{self, Lists};
use super::simd::*;

/// What is known of each light for the whole slice.
#[derive(Default)]
pub(super) struct Scratch {
    /// The slope along y of the slice's point that is nearest to the centre.
    slope: Column<f32>,
    /// Columns per metre, at the least and greatest depth that the light fills.
    scale: [Column<f32>; 2],
    /// The most by which a column's plane, being slanted, makes the sphere look wider.
    slant: Column<f32>,
    /// As [`Extents`], but for every light of the block.
    extents: Extents,
}

#[inline(always)]
pub(super) fn find<S: Simd>(
    simd: S,
    frame: &Frame,
    region: &Region,
    block: &Block,
    cones: Option<&Extents>,
    scratch: &mut Scratch,
    lists: &mut Lists,
) {
    let volume = &frame.volume;
    let (near, far) = (volume.edges[region.slice], volume.edges[region.slice + 1]);
    let (flat, deep) = (volume.orthographic, volume.perspective);
    let (scale, offset) = (volume.tile_scale, volume.tile_offset);
    let [xs, ys, zs, radii] = &block.sphere;
    let batches = block.len.min(BLOCK).div_ceil(lanes::<S>());

    // The rows of each batch come first, so that the loop over them never waits to learn its length.
    let mut batch_rows = [[0; 2]; BLOCK / 4];
    let mut cones_seen = 0;
    for (batch, rows) in batch_rows[..batches].iter_mut().enumerate() {
        let at = batch * lanes::<S>();
        let (x, y, z) = (load(simd, &xs.0, at), load(simd, &ys.0, at), load(simd, &zs.0, at));
        let radius = load(simd, &radii.0, at).abs();
        let nearest = z.max(near).min(far);
        let width = ((radius - (z - nearest)) * (radius + (z - nearest))).max(0.0).sqrt();
        let per_near = (z - radius).max(near).mul_add(deep, flat).max(1e-20).recip();
        let per_far = (z + radius).min(far).mul_add(deep, flat).max(1e-20).recip();
        let (left, right) = slopes::<S>(x, width, per_near, per_far);
        let (top, bottom) = slopes::<S>(y, width, per_near, per_far);
        let (left, right) = (left.max(volume.min.x), right.min(volume.max.x));
        let steepest = (-left).max(right) * deep;
        store(y / nearest.mul_add(deep, flat), &mut scratch.slope.0, at);
        store(per_near * scale.x, &mut scratch.scale[0].0, at);
        store(per_far * scale.x, &mut scratch.scale[1].0, at);
        store(steepest.mul_add(steepest, 1.0).sqrt(), &mut scratch.slant.0, at);

        let open = [splat(simd, -UNBOUNDED), splat(simd, UNBOUNDED)];
        let mut extents =
            [[left * scale.x, right * scale.x], [top * scale.y, bottom * scale.y], open, open];
        if let Some(cones) = cones {
            let is_cone = cone::is_cone(simd, block, at);
            for ([least, greatest], [cone_least, cone_greatest]) in extents.iter_mut().zip(cones) {
                *least =
                    least.max(load(simd, &cone_least.0, cones_seen).expand_merge(is_cone, *least));
                *greatest = greatest
                    .min(load(simd, &cone_greatest.0, cones_seen).expand_merge(is_cone, *greatest));
            }
            cones_seen += count(is_cone);
        }
        let real = counting(simd, at).simd_lt(block.len as u32);
        let [top, bottom] = extents[1];
        extents[1] = [real.select(top, open[1]), real.select(bottom, open[0])];
        for (to, from) in scratch.extents.iter_mut().zip(extents) {
            store(from[0], &mut to[0].0, at);
            store(from[1], &mut to[1].0, at);
        }
        let row_at = |tile: f32| {
            let row =
                (tile + offset.y).max(region.rows.start as f32).min(region.rows.end as f32 - 1.0);
            row as u32 - region.rows.start as u32
        };
        *rows = [row_at(extents[1][0].reduce_min()), row_at(extents[1][1].reduce_max()) + 1];
    }

    let mut edges = [0.0; BAND_ROWS + 1];
    for (edge, row) in edges.iter_mut().zip(region.rows.start..=region.rows.end) {
        *edge = volume.row_edge(row);
    }
    let (window, windows) = lists::windows(frame);
    let streams = lists.streams(region.rows.len() * windows);
    let last_column = volume.columns as f32 - 1.0;
    let mut entries = 0;
    for (batch, &[first_row, end_row]) in batch_rows[..batches].iter().enumerate() {
        let at = batch * lanes::<S>();
        let (x, y, z) = (load(simd, &xs.0, at), load(simd, &ys.0, at), load(simd, &zs.0, at));
        let radius = load(simd, &radii.0, at);
        let rank = load_words(simd, &block.rank.0, at) << window as u32;
        let [columns, rows, sums, differences] = &scratch.extents;
        for row in first_row as usize..end_row as usize {
            let (top, bottom) = (edges[row], edges[row + 1]);
            // The trapezoid's nearest point lies on the line of sight with the nearest slope.
            let slope = load(simd, &scratch.slope.0, at).max(top).min(bottom);
            let (lean, height) = (slope * deep, slope.mul_add(-flat, y));
            let depth = (lean.mul_add(height, z) / lean.mul_add(lean, 1.0)).max(near).min(far);
            let (dy, dz) = (lean.mul_sub(depth, height), z - depth);
            let width_squared = radius.mul_sub(radius, dy.mul_add(dy, dz * dz));
            let width = width_squared.sqrt();

            // What the row holds lies in a box of that half-width, and in a ball of that radius.
            let (per_near, per_far) = (&scratch.scale[0].0, &scratch.scale[1].0);
            let (left, right) =
                slopes::<S>(x, width, load(simd, per_near, at), load(simd, per_far, at));
            let per_depth = splat(simd, scale.x) / depth.mul_add(deep, flat);
            let slanted = width * load(simd, &scratch.slant.0, at);
            let mut left = left.max((x - slanted) * per_depth).max(load(simd, &columns[0].0, at));
            let mut right = right.min((x + slanted) * per_depth).min(load(simd, &columns[1].0, at));
            let (top, bottom) = (top * scale.y, bottom * scale.y);
            if cones.is_some() {
                left = left.max(load(simd, &sums[0].0, at) - bottom);
                left = left.max(load(simd, &differences[0].0, at) + top);
                right = right.min(load(simd, &sums[1].0, at) - top);
                right = right.min(load(simd, &differences[1].0, at) + bottom);
            }
            let hit = width_squared.simd_ge(0.0)
                & left.simd_le(right)
                & load(simd, &rows[0].0, at).simd_le(bottom)
                & load(simd, &rows[1].0, at).simd_ge(top);

            let first: S::i32s = (left + offset.x).max(0.0).min(last_column).to_int();
            let last: S::i32s = (right + offset.x).max(0.0).min(last_column).to_int();
            let one = Words::<S>::splat(simd, 1);
            if windows == 1 {
                let bits = ((one + one) << last.cast_unsigned()) - (one << first.cast_unsigned());
                entries += streams[row].push(rank | bits, hit);
                continue;
            }
            for (index, stream) in streams[row * windows..][..windows].iter_mut().enumerate() {
                let origin = (index * window) as i32;
                let start = (first - origin).max(0).min(window as i32);
                let end = (last - (origin - 1)).max(0).min(window as i32);
                let bits = (one << end.cast_unsigned()) - (one << start.cast_unsigned());
                entries += stream.push(rank | bits, hit & start.simd_lt(end));
            }
        }
    }
    lists.spend(frame, entries);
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
