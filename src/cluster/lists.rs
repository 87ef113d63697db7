//! Turns spans into lists.
//!
//! A row is cut into windows of up to 16 columns. Each has a stream with a word for every light
//! that touches it: the light's rank, above a bit for each column that it covers. When a region's
//! lights have all been seen, each stream is transposed into its columns' lists.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::region::Region;
use super::simd::*;
use super::state::BuildState;
use super::transpose::{ListWriter, WIDE_WINDOW};

/// The columns of a window, which are the bits that a rank leaves free, and the windows of a row.
#[inline(always)]
pub(super) fn windows(state: &BuildState) -> (usize, usize) {
    let columns = state.volume.columns;
    const WIDE: usize = WIDE_WINDOW as usize;
    if state.is_wide() { (WIDE, columns.div_ceil(WIDE)) } else { (16, columns.div_ceil(16)) }
}

#[derive(Default)]
pub(super) struct SpanStream {
    words: Vec<u32>,
    len: usize,
}

impl SpanStream {
    /// Adds the words that belong to `row`, and returns how many they were.
    #[inline(always)]
    pub fn extend<S: Simd>(&mut self, simd: S, words: &[u32], rows: &[f32], row: usize) -> usize {
        let out = &mut room(&mut self.words, self.len + words.len() + 2 * PAD)[self.len..];
        let mut found = 0;
        for (words, rows) in words.chunks_exact(lanes::<S>()).zip(rows.chunks_exact(lanes::<S>())) {
            let chosen = load(simd, rows, 0).simd_eq(row as i32 as f32);
            store(pack(load_uints(simd, words, 0), chosen), out, found);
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
    streams: Vec<SpanStream>,
    /// Where each cell's list ends in `indices`.
    ends: Vec<u32>,
    cell_count: usize,
    indices: Vec<u32>,
    index_count: usize,
    /// Pairs that the [`PairLimit`](super::pair_limit::PairLimit) has not heard of.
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

    pub fn streams(&mut self, count: usize) -> &mut [SpanStream] {
        if self.streams.len() < count {
            self.streams.resize_with(count, SpanStream::default);
        }
        &mut self.streams[..count]
    }

    pub fn spend(&mut self, state: &BuildState, pairs: usize) {
        state.pair_limit.spend(&mut self.unreported, pairs);
    }

    /// Empties the region's streams into cells and indices.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, state: &BuildState, region: &Region) {
        let (window, windows) = windows(state);
        let (columns, is_wide) = (state.volume.columns, state.is_wide());
        let first_cell = self.cell_count;
        self.cell_count += region.rows.len() * columns;
        let grid = state.volume.slices() * state.volume.rows * columns;
        let all_ends = room(&mut self.ends, self.cell_count.max(grid / state.seats));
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
            let writer = ListWriter { ends, indices: out, end };
            end = match is_wide {
                true => writer.write_wide(simd, &stream.words, len),
                false => writer.write_narrow(simd, &mut stream.words, len),
            };
            // Each word was counted as one pair when it was made.
            if state.pair_limit.spend(&mut self.unreported, end - start - len) {
                break;
            }
        }
        self.index_count = end;
    }
}
