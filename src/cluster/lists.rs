//! Turns spans into lists.
//!
//! A row is cut into windows of up to 16 columns. Each has a stream with a word for every light that
//! touches it: the light's rank, above a bit for each column that it covers. Compressing the ranks
//! by one bit gives that column's list, nearest first, with no branch for a pair.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use crossbeam::utils::CachePadded;
use fearless_simd::{prelude::*, u16x8};

use super::Cell;
use super::frame::Frame;
use super::intersect::Region;
use super::simd::*;

/// The columns of a window, which are the bits that a rank leaves free, and the windows of a row.
#[inline(always)]
pub(super) fn windows(frame: &Frame) -> (usize, usize) {
    let columns = frame.volume.columns;
    if frame.is_wide() { (12, columns.div_ceil(12)) } else { (16, columns.div_ceil(16)) }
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
    /// Returns the number of words added.
    #[inline(always)]
    pub fn push<S: Simd, V: SimdInt<S, Element = u32>>(
        &mut self,
        words: V,
        chosen: V::Mask,
    ) -> usize {
        store(words.compress(chosen), room(&mut self.words, self.len + V::LEN), self.len);
        self.len += count(chosen);
        count(chosen)
    }
}

/// The lists that one thread has made, one after another.
#[derive(Default)]
pub(super) struct Lists {
    streams: Vec<Stream>,
    /// One stream's ranks and column bits, in elements as wide as an index.
    split: [Vec<u32>; 2],
    /// Offsets count from the start of `indices`.
    cells: Vec<Cell>,
    cell_count: usize,
    indices: Vec<u32>,
    index_count: usize,
    /// Pairs that the [`Allowance`] has not heard of.
    unreported: usize,
}

impl Lists {
    pub fn clear(&mut self) {
        self.streams.iter_mut().for_each(|stream| stream.len = 0);
        (self.cell_count, self.index_count, self.unreported) = (0, 0, 0);
    }

    /// The cells and the indices so far.
    pub fn lengths(&self) -> (usize, usize) {
        (self.cell_count, self.index_count)
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells[..self.cell_count]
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
        self.unreported += pairs;
        if self.unreported >= 1 << 16 {
            frame.allowance.spent.fetch_add(std::mem::take(&mut self.unreported), Relaxed);
        }
    }

    /// Empties the region's streams into cells and indices.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, frame: &Frame, region: &Region) {
        let (window, windows) = windows(frame);
        let columns = frame.volume.columns;
        room(&mut self.cells, self.cell_count + region.rows.len() * columns);
        for row in 0..region.rows.len() {
            for index in 0..windows {
                let columns = window.min(columns - index * window);
                let before = self.index_count;
                let len = self.split(simd, row * windows + index, frame.is_wide());
                if frame.is_wide() {
                    self.compress::<S, S::u32s>(simd, len, columns);
                } else if S::u16s::LEN == 32 {
                    self.compress::<S, S::u16s>(simd, len, columns);
                } else {
                    // Short of AVX-512, no one shuffle compresses more than eight of these.
                    self.compress::<S, u16x8<S>>(simd, len, columns);
                }
                // Each word was counted as one pair when it was made.
                self.spend(frame, self.index_count - before - len);
                if frame.allowance.is_spent() {
                    return;
                }
            }
        }
    }

    /// Moves a stream into `split`, padded with lights that cover nothing, and returns its length.
    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, stream: usize, wide: bool) -> usize {
        let stream = &mut self.streams[stream];
        let len = std::mem::take(&mut stream.len);
        let step = 2 * lanes::<S>();
        let padded = len.next_multiple_of(step);
        let words = room(&mut stream.words, padded);
        let [ranks, bits] = &mut self.split;
        let (ranks, bits) = (room(ranks, padded), room(bits, padded));
        let zero = Words::<S>::splat(simd, 0);
        for at in (0..padded).step_by(step) {
            let next = at + lanes::<S>();
            let low =
                counting(simd, at).simd_lt(len as u32).select(load_words(simd, words, at), zero);
            let high = counting(simd, next)
                .simd_lt(len as u32)
                .select(load_words(simd, words, next), zero);
            if wide {
                for (words, at) in [(low, at), (high, next)] {
                    store(words >> 12, ranks, at);
                    store(words, bits, at);
                }
            } else {
                let (columns, rank) =
                    low.bitcast::<S::u16s>().deinterleave(high.bitcast::<S::u16s>());
                store(rank.bitcast::<Words<S>>(), ranks, at / 2);
                store(columns.bitcast::<Words<S>>(), bits, at / 2);
            }
        }
        len
    }

    #[inline(always)]
    fn compress<S: Simd, V>(&mut self, simd: S, len: usize, columns: usize)
    where
        V: SimdInt<S, Element: Pod + From<u16>>,
    {
        let cells = &mut self.cells[self.cell_count..][..columns];
        self.cell_count += columns;
        let mut end = self.index_count;
        if len == 0 {
            return cells.fill(Cell { offset: end as u32, count: 0 });
        }
        let padded = len.next_multiple_of(V::LEN);
        let ranks: &[V::Element] = &bytemuck::cast_slice(&self.split[0])[..padded];
        let bits: &[V::Element] = &bytemuck::cast_slice(&self.split[1])[..padded];
        for (column, cell) in cells.iter_mut().enumerate() {
            let words = ((end + padded) * size_of::<V::Element>()).div_ceil(4);
            let out: &mut [V::Element] = bytemuck::cast_slice_mut(room(&mut self.indices, words));
            let (start, bit) = (end, V::splat(simd, (1u16 << column).into()));
            for (ranks, bits) in ranks.chunks_exact(V::LEN).zip(bits.chunks_exact(V::LEN)) {
                let covers = (V::from_slice(simd, bits) & bit).simd_eq(bit);
                store(V::from_slice(simd, ranks).compress(covers), out, end);
                end += count(covers);
            }
            *cell = Cell { offset: start as u32, count: (end - start) as u32 };
        }
        self.index_count = end;
    }
}
