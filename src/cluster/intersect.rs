//! One job finds the lists of one region: a slice, or a band of its rows. A slice that dominates
//! the build is split further, into parts with nearer and farther lights.
//!
//! It picks the lights that touch the region, a block at a time and nearest first. [`Spans`] finds the columns that each light covers in each row, and
//! [`Lists`] turns those into a list for each cluster. No light is tested against a single cluster.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::lists::Lists;
use super::simd::*;
use super::sort::{GROUP, Group, Shell};
use super::spans::Spans;
use super::volume::Volume;

/// A batch of lights pays for every row that any of them touches, so tall slices are cut into bands.
pub(super) const BAND_ROWS: usize = 12;

/// The most lights in a block. With its scratch, a block stays in the first-level cache.
pub(super) const BLOCK: usize = 320;

/// The [`Piece::cost`] of a slice with no lights, and the least that is worth a part of its own.
pub(super) const EMPTY_COST: usize = 500;
const PART_COST: usize = 40_000;

/// Every part adds a short copy to each of its cells in the merge.
pub(super) const MAX_PARTS: usize = 16;

/// A column of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Column<T>(pub [T; BLOCK + PAD]);

impl<T: Copy + Default> Default for Column<T> {
    fn default() -> Self {
        Self([T::default(); BLOCK + PAD])
    }
}

impl<T> AsRef<[T]> for Column<T> {
    #[inline(always)]
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}

impl Column<f32> {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, at: usize) -> Floats<S> {
        load(simd, &self.0, at)
    }
}

impl<T> Column<T> {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, at: usize, value: impl SimdBase<S, Element = T>) {
        store(value, &mut self.0, at);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Region {
    pub slice: usize,
    pub rows: Range<usize>,
    /// Which of how many shares of the slice's lights it takes.
    pub part: usize,
    pub parts: usize,
}

/// Lights that touch the region, nearest first.
#[derive(Default)]
pub(super) struct Block {
    /// The centre, then the radius, which is negative for a cone.
    pub sphere: [Column<f32>; 4],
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

impl Piece {
    /// About how long it took, in tenths of a nanosecond.
    pub fn cost(&self) -> usize {
        45 * self.lights + 2 * self.indices.len() + 10 * self.cells.len()
    }
}

/// One thread's scratch and output.
#[derive(Default)]
pub(super) struct Worker {
    block: Block,
    spans: Spans,
    pub lists: Lists,
    pieces: Vec<Piece>,
    attempt: u64,
}

impl Worker {
    /// Starts afresh, unless this thread has been in this attempt before.
    pub fn join(&mut self, attempt: u64) {
        if std::mem::replace(&mut self.attempt, attempt) != attempt {
            self.lists.clear();
            self.pieces.clear();
        }
    }

    pub fn pieces(&self, attempt: u64) -> &[Piece] {
        if self.attempt == attempt { &self.pieces } else { &[] }
    }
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
    let bands = volume.rows.div_ceil(BAND_ROWS);
    let job_cost = if seats > 1 { (total / (2 * seats)).max(PART_COST) } else { total };
    // The first seat gets more than its share: its near slices are small, and even out the finish.
    let surplus = total / 6;
    let mut planned = 0;
    for (slice, &cost) in costs.iter().enumerate() {
        let parts =
            if cost > job_cost { cost.div_ceil(job_cost * bands).min(MAX_PARTS) } else { 1 };
        let mut top = 0;
        for band in 1..=bands {
            let bottom = if band == bands { volume.rows } else { band * volume.rows / bands };
            for part in 0..parts {
                if seats > 1 {
                    let share = cost / (bands * parts);
                    if (planned + share / 2) * seats > total * (ends.len() + 1) + surplus {
                        ends.push(regions.len());
                    }
                    planned += share;
                }
                regions.push(Region { slice, rows: top..bottom, part, parts });
            }
            top = bottom;
        }
    }
    ends.resize(seats, regions.len());
}

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, frame: &Frame, job: usize, worker: &mut Worker) {
    let Worker { block, spans, lists, pieces, .. } = worker;
    let region = &frame.regions[job];
    let (first_cell, first_index) = lists.lengths();
    let (mut lights, mut shells) = (0, frame.shells.iter().peekable());
    let (mut next_group, mut share) = (0, Share::new(frame, region));
    while shells.peek().is_some() && !frame.allowance.is_spent() {
        block.len = 0;
        while let Some(shell) = shells.peek()
            && block.fill(simd, frame, region, shell, &mut next_group, &mut share)
        {
            shells.next();
            next_group = 0;
        }
        if block.len > 0 {
            lights += block.len;
            outlined!(simd, spans.find(simd, frame, region, block, lists));
        }
    }
    if lights > 0 {
        outlined!(simd, lists.finish(simd, frame, region));
    }
    let (cells, indices) = lists.lengths();
    let (cells, indices) = (first_cell..cells, first_index..indices);
    pieces.push(Piece { region: job, cells, indices, lights });
}

#[inline(always)]
fn overlaps([least, greatest]: [f32; 2], near: f32, far: f32) -> bool {
    (least <= far) & (greatest >= near)
}

/// Picks a region's part from among the groups that overlap its slice.
struct Share {
    taken: Range<usize>,
    seen: usize,
}

impl Share {
    #[inline(always)]
    fn new(frame: &Frame, &Region { slice, part, parts, .. }: &Region) -> Self {
        if parts == 1 {
            return Self { taken: 0..usize::MAX, seen: 0 };
        }
        let (near, far) = (frame.volume.edges[slice], frame.volume.edges[slice + 1]);
        let count = |shell: &Shell| {
            let groups = shell.depths[..shell.kept(frame.kept).div_ceil(GROUP)].iter();
            groups.filter(|&&depths| overlaps(depths, near, far)).count()
        };
        let groups: usize = frame.shells.iter().map(|shell| count(shell)).sum();
        Self { taken: part * groups / parts..(part + 1) * groups / parts, seen: 0 }
    }

    #[inline(always)]
    fn takes_next(&mut self) -> bool {
        self.seen += 1;
        self.taken.contains(&(self.seen - 1))
    }
}

impl Block {
    /// Adds the shell's lights that touch the region, from the `next` group on. Returns whether the
    /// shell ran out before the block's room did.
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        frame: &Frame,
        region: &Region,
        shell: &Shell,
        next: &mut usize,
        share: &mut Share,
    ) -> bool {
        let volume = &frame.volume;
        let (near, far) = (volume.edges[region.slice], volume.edges[region.slice + 1]);
        let is_band = region.rows.len() < volume.rows;
        let sides = is_band.then(|| {
            let side = |row| volume.side_plane(volume.row_edge(row));
            [-side(region.rows.start), side(region.rows.end)]
        });
        let kept = shell.kept(frame.kept);
        let (first, groups) = (shell.first, &shell.depths[..kept.div_ceil(GROUP)]);
        let mut len = self.len;
        for (group, &depths) in (*next..).zip(&groups[*next..]) {
            if !overlaps(depths, near, far) {
                continue;
            }
            if len > BLOCK - GROUP {
                (self.len, *next) = (len, group);
                return false;
            }
            if !share.takes_next() {
                continue;
            }
            let Group(columns) = &shell.groups[group];
            let mut rank = counting(simd, first + group * GROUP);
            for at in batches::<S, GROUP>(GROUP) {
                let sphere @ [_, y, z, radius] = load_spheres(simd, columns, at);
                let mut outside = (splat(simd, near) - z).max(z - far);
                if let Some(sides) = sides {
                    for side in sides {
                        outside = outside.max(y.mul_add(side.x, z.mul_add(side.y, side.z)));
                    }
                }
                let touches = outside.simd_le(radius.abs()) & is_below::<S>(rank, first + kept);
                self.put::<S>((sphere, rank), touches, len);
                len += count(touches);
                rank += lanes::<S>() as u32;
            }
        }
        self.len = len;
        true
    }

    /// Stores the chosen lanes of spheres and ranks from `at` on.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, lights: ([Floats<S>; 4], Words<S>), chosen: Mask<S>, at: usize) {
        let [x, y, z, radius] = &mut self.sphere;
        let columns = [&mut x.0[..], &mut y.0, &mut z.0, &mut radius.0];
        append::<S>(lights, chosen, (columns, &mut self.rank.0), at.min(BLOCK));
    }
}
