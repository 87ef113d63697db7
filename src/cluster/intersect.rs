//! One job finds the lists of one region: a slice, or a band of its rows.
//!
//! It picks the lights that touch the region, a block at a time and nearest first. [`cone`] bounds
//! the spots among them, [`spans`] finds the columns that each light covers in each row, and
//! [`Lists`] turns those into a list for each cluster. No light is tested against a single cluster.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::lists::Lists;
use super::simd::*;
use super::sort::GROUP;
use super::volume::Volume;
use super::{cone, spans};

/// A batch of lights pays for every row that any of them touches, so tall slices are cut into bands.
pub(super) const BAND_ROWS: usize = 12;

/// The most lights in a block. With its scratch, a block stays in the first-level cache.
pub(super) const BLOCK: usize = 320;

/// A column of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Column<T>(pub [T; BLOCK + PAD]);

impl<T: Copy + Default> Default for Column<T> {
    fn default() -> Self {
        Self([T::default(); BLOCK + PAD])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Region {
    pub slice: usize,
    pub rows: Range<usize>,
}

/// Lights that touch the region, nearest first.
#[derive(Default)]
pub(super) struct Block {
    /// The centre, then the radius, which is negative for a cone.
    pub sphere: [Column<f32>; 4],
    pub row: Column<u32>,
    pub rank: Column<u32>,
    pub len: usize,
}

/// Where a region's lists lie in its [`Worker`].
#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub region: usize,
    /// Empty if no light touches the region.
    pub cells: Range<usize>,
    pub indices: Range<usize>,
    /// The lights that touch it.
    pub lights: usize,
}

/// One thread's scratch and output.
#[derive(Default)]
pub(super) struct Worker {
    block: Block,
    cones: cone::Outlines,
    spans: spans::Scratch,
    pub lists: Lists,
    pub pieces: Vec<Piece>,
}

/// Cuts the grid into regions, and shares them out among the seats by the cost of each slice.
pub(super) fn plan(
    volume: &Volume,
    costs: &[usize],
    seats: usize,
    regions: &mut Vec<Region>,
    ends: &mut Vec<usize>,
) {
    let total: usize = costs.iter().sum();
    regions.clear();
    ends.clear();
    let mut planned = 0;
    for (slice, &cost) in costs.iter().enumerate() {
        // Every band scans the slice's lights again, so only a slice that dominates is split.
        let for_balance = if seats > 1 { (cost * seats * 3).div_ceil(total * 2) } else { 1 };
        let bands = for_balance.clamp(volume.rows.div_ceil(BAND_ROWS), volume.rows);
        for band in 0..bands {
            if (planned + cost / bands / 2) * seats > total * (ends.len() + 1) {
                ends.push(regions.len());
            }
            let rows = band * volume.rows / bands..(band + 1) * volume.rows / bands;
            regions.push(Region { slice, rows });
            planned += cost / bands;
        }
    }
    ends.resize(seats, regions.len());
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, frame: &Frame, job: usize, worker: &mut Worker) {
    let (volume, region) = (&frame.volume, &frame.regions[job]);
    let (near, far) = (volume.edges[region.slice], volume.edges[region.slice + 1]);
    let top = volume.side_plane(volume.row_edge(region.rows.start));
    let bottom = volume.side_plane(volume.row_edge(region.rows.end));
    let (first_cell, first_index) = worker.lists.lengths();
    let mut lights = 0;
    worker.block.len = 0;

    for shell in frame.shells.iter() {
        let kept = shell.kept(frame.kept);
        for (group, &[least, greatest]) in (0..kept).step_by(GROUP).zip(&shell.depths) {
            if least > far || greatest < near {
                continue;
            }
            let [xs, ys, zs] = shell.center.each_ref().map(|column| &column[group..][..GROUP]);
            let (radii, rows) = (&shell.radius[group..][..GROUP], &shell.row[group..][..GROUP]);
            let block = &mut worker.block;
            let mut len = block.len;
            for at in (0..GROUP).step_by(lanes::<S>()) {
                let (y, z, radius) =
                    (load(simd, ys, at), load(simd, zs, at), load(simd, radii, at));
                let under_top = y.mul_add(top.x, z.mul_add(top.y, top.z));
                let over_bottom = y.mul_add(-bottom.x, z.mul_add(-bottom.y, -bottom.z));
                let inside = (z - near).min(splat(simd, far) - z).min(under_top.min(over_bottom));
                let rank = counting(simd, shell.first + group + at);
                let touches = (inside + radius.abs()).simd_ge(0.0)
                    & rank.simd_lt((shell.first + kept) as u32);
                for (column, value) in
                    block.sphere.iter_mut().zip([load(simd, xs, at), y, z, radius])
                {
                    store(value.compress(touches), &mut column.0, len);
                }
                store(load_words(simd, rows, at).compress(touches), &mut block.row.0, len);
                store(rank.compress(touches), &mut block.rank.0, len);
                len += count(touches);
            }
            block.len = len;
            if len > BLOCK - GROUP {
                lights += outlined!(simd, flush(simd, frame, region, worker));
                if frame.allowance.is_spent() {
                    return;
                }
            }
        }
    }
    if worker.block.len > 0 {
        lights += outlined!(simd, flush(simd, frame, region, worker));
    }
    if lights > 0 {
        outlined!(simd, worker.lists.finish(simd, frame, region));
    }
    let (cells, indices) = worker.lists.lengths();
    let (cells, indices) = (first_cell..cells, first_index..indices);
    worker.pieces.push(Piece { region: job, cells, indices, lights });
}

/// Finds the spans of the block's lights, and returns how many there were.
#[inline(always)]
fn flush<S: Simd>(simd: S, frame: &Frame, region: &Region, worker: &mut Worker) -> usize {
    let Worker { block, cones, spans, lists, .. } = worker;
    let cones = outlined!(simd, cone::outline(simd, frame, region, block, cones));
    outlined!(simd, spans::find(simd, frame, region, block, cones, spans, lists));
    std::mem::take(&mut block.len)
}
