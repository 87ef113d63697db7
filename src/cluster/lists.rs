//! Turns spans into lists.
//!
//! A row is cut into windows of up to 16 columns. Each has a stream with a word for every light that
//! touches it: the light's rank, above a bit for each column that it covers. Compressing the ranks
//! by one bit gives that column's list, nearest first, with no branch for a pair.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use crossbeam::utils::CachePadded;
use fearless_simd::{prelude::*, u16x8};

use super::frame::Frame;
use super::intersect::Region;
use super::simd::*;

/// The bits that the highest rank leaves free.
const WIDE_WINDOW: u32 = u32::BITS - crate::light::MAX_LOCAL_LIGHTS.ilog2();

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
        // Any row may be the fullest once the camera turns, so on common grids all get the same room.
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
            end = if is_wide {
                let words =
                    stream.words[..len.next_multiple_of(lanes::<S>())].chunks_exact(lanes::<S>());
                let lights = words.map(
                    #[inline(always)]
                    |words| (load_words(simd, words, 0), load_words(simd, words, 0) >> WIDE_WINDOW),
                );
                write(simd, lights, ends, out, end)
            } else if S::u16s::LEN == 32 {
                write_narrow::<S, S::u16s>(simd, &mut stream.words, len, ends, out, end)
            } else {
                // Short of AVX-512, no one shuffle packs more than eight of these.
                write_narrow::<S, u16x8<S>>(simd, &mut stream.words, len, ends, out, end)
            };
            // Each word was counted as one pair when it was made.
            if frame.allowance.spend(&mut self.unreported, end - start - len) {
                break;
            }
        }
        self.index_count = end;
    }
}

/// Writes a stream's lists as 16-bit indices.
#[inline(always)]
fn write_narrow<S: Simd, V: SimdInt<S, Element = u16>>(
    simd: S,
    words: &mut [u32],
    len: usize,
    ends: &mut [u32],
    out: &mut [u32],
    end: usize,
) -> usize {
    let halves: &mut [u16] = bytemuck::cast_slice_mut(&mut words[..len.next_multiple_of(V::LEN)]);
    let out = bytemuck::cast_slice_mut(out);
    // Most streams are short enough to stay in registers, with no inner loop.
    let first = split::<S, V>(simd, halves, 0);
    match len.div_ceil(V::LEN) {
        1 => write(simd, [first].into_iter(), ends, out, end),
        2 => write(simd, [first, split(simd, halves, 1)].into_iter(), ends, out, end),
        3 => {
            let lights = [first, split(simd, halves, 1), split(simd, halves, 2)];
            write(simd, lights.into_iter(), ends, out, end)
        }
        _ => {
            for pair in halves.chunks_exact_mut(2 * V::LEN) {
                let (bits, ranks) = split::<S, V>(simd, pair, 0);
                store(bits, pair, 0);
                store(ranks, pair, V::LEN);
            }
            let lights = halves.chunks_exact(2 * V::LEN).map(
                #[inline(always)]
                |pair| (V::from_slice(simd, &pair[..V::LEN]), V::from_slice(simd, &pair[V::LEN..])),
            );
            write(simd, lights, ends, out, end)
        }
    }
}

/// The column bits and the ranks of one vector's worth of words.
#[inline(always)]
fn split<S: Simd, V: SimdInt<S, Element = u16>>(simd: S, halves: &[u16], vector: usize) -> (V, V) {
    let (low, high) = halves[2 * vector * V::LEN..][..2 * V::LEN].split_at(V::LEN);
    V::from_slice(simd, low).deinterleave(V::from_slice(simd, high))
}

/// Writes a list for each column from `end` on, out of (column bits, ranks), and returns the new end.
#[inline(always)]
fn write<S: Simd, V: SimdInt<S, Element: From<u16>>>(
    simd: S,
    lights: impl Iterator<Item = (V, V)> + Clone,
    ends: &mut [u32],
    out: &mut [V::Element],
    mut end: usize,
) -> usize {
    let last = out.len().checked_sub(V::LEN).expect("room was made");
    let mut bit = V::splat(simd, 1.into());
    for cell_end in ends {
        for (bits, ranks) in lights.clone() {
            let covers = (bits & bit).simd_eq(bit);
            assert!(end <= last);
            store(pack(ranks, covers), out, end);
            end += count(covers);
        }
        *cell_end = end as u32;
        bit += bit;
    }
    end
}
