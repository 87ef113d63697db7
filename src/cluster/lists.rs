//! Turns spans into lists.
//!
//! A row is cut into windows of up to 16 columns. Each has a stream with a word for every light
//! that touches it: the light's rank, above a bit for each column that it covers. When a region's
//! lights have all been seen, each stream is transposed into its columns' lists.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use crossbeam::utils::CachePadded;
use fearless_simd::prelude::*;

use super::frame::Frame;
use super::region::Region;
use super::simd::*;
use super::transpose::{Target, WIDE_WINDOW};

/// The columns of a window, which are the bits that a rank leaves free, and the windows of a row.
#[inline(always)]
pub(super) fn windows(frame: &Frame) -> (usize, usize) {
    let columns = frame.volume.columns;
    const WIDE: usize = WIDE_WINDOW as usize;
    if frame.is_wide() { (WIDE, columns.div_ceil(WIDE)) } else { (16, columns.div_ceil(16)) }
}

/// Stops the jobs early, and so bounds their memory, once there are surely too many pairs.
#[derive(Default)]
pub(super) struct Allowance {
    limit: usize,
    spent: CachePadded<AtomicUsize>,
}

impl Allowance {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: CachePadded::default() }
    }

    /// Adds to a thread's own count, which is passed on now and then. Returns whether to stop.
    #[inline(always)]
    fn spend(&self, unreported: &mut usize, pairs: usize) -> bool {
        *unreported += pairs;
        *unreported >= 1 << 16 && {
            self.spent.fetch_add(std::mem::take(unreported), Relaxed);
            self.is_spent()
        }
    }

    pub fn is_spent(&self) -> bool {
        self.spent.load(Relaxed) > self.limit
    }
}

#[derive(Default)]
pub(super) struct Stream {
    words: Vec<u32>,
    len: usize,
}

impl Stream {
    /// Adds the words that belong to `row`, and returns how many they were.
    #[inline(always)]
    pub fn extend<S: Simd>(&mut self, simd: S, words: &[u32], rows: &[f32], row: usize) -> usize {
        let out = &mut room(&mut self.words, self.len + words.len() + 2 * PAD)[self.len..];
        let mut found = 0;
        for (words, rows) in words.chunks_exact(lanes::<S>()).zip(rows.chunks_exact(lanes::<S>())) {
            let chosen = load(simd, rows, 0).simd_eq(row as i32 as f32);
            store(pack(load_words(simd, words, 0), chosen), out, found);
            found += count(chosen);
        }
        // Words that cover nothing fill the last vector.
        out[found..][..2 * PAD].fill(0);
        self.len += found;
        found
    }
}

/// The lists that one thread has made, one after another.
#[derive(Default)]
pub(super) struct Lists {
    streams: Vec<Stream>,
    /// Where each cell's list ends in `indices`.
    ends: Vec<u32>,
    cell_count: usize,
    indices: Vec<u32>,
    index_count: usize,
    /// Pairs that the [`Allowance`] has not heard of.
    unreported: usize,
}

impl Lists {
    pub fn clear(&mut self) {
        // Any row may be the fullest once the camera turns, so on common grids all get the same
        // room.
        let longest = self.streams.iter().map(|stream| stream.words.len()).max().unwrap_or(0);
        let even = if self.streams.len() <= 64 { longest.min(1 << 14) } else { 0 };
        for stream in &mut self.streams {
            stream.words.resize(stream.words.len().max(even), 0);
            stream.len = 0;
        }
        (self.cell_count, self.index_count, self.unreported) = (0, 0, 0);
    }

    /// The cells and the indices so far.
    pub fn lengths(&self) -> (usize, usize) {
        (self.cell_count, self.index_count)
    }

    pub fn ends(&self) -> &[u32] {
        &self.ends[..self.cell_count]
    }

    pub fn indices<T: Pod>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.indices)[..self.index_count]
    }

    pub fn streams(&mut self, count: usize) -> &mut [Stream] {
        if self.streams.len() < count {
            self.streams.resize_with(count, Stream::default);
        }
        &mut self.streams[..count]
    }

    pub fn spend(&mut self, frame: &Frame, pairs: usize) {
        frame.allowance.spend(&mut self.unreported, pairs);
    }

    /// Empties the region's streams into cells and indices.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, frame: &Frame, region: &Region) {
        let (window, windows) = windows(frame);
        let (columns, is_wide) = (frame.volume.columns, frame.is_wide());
        let first_cell = self.cell_count;
        self.cell_count += region.rows.len() * columns;
        let grid = frame.volume.slices() * frame.volume.rows * columns;
        let all_ends = room(&mut self.ends, self.cell_count.max(grid / frame.workers.len()));
        let mut ends = &mut all_ends[first_cell..];
        let (mut end, mut columns_left) = (self.index_count, columns);
        for stream in &mut self.streams[..region.rows.len() * windows] {
            let ends = ends.split_off_mut(..window.min(columns_left)).expect("room was made");
            columns_left = if columns_left > window { columns_left - window } else { columns };
            let len = std::mem::take(&mut stream.len);
            if len == 0 {
                ends.fill(end as u32);
                continue;
            }

            let most = end + ends.len() * len + 2 * PAD;
            let out = room(&mut self.indices, if is_wide { most } else { most.div_ceil(2) });
            let start = end;
            let target = Target { ends, indices: out, end };
            end = match is_wide {
                true => target.write_wide(simd, &stream.words, len),
                false => target.write_narrow(simd, &mut stream.words, len),
            };
            // Each word was counted as one pair when it was made.
            if frame.allowance.spend(&mut self.unreported, end - start - len) {
                break;
            }
        }
        self.index_count = end;
    }
}
