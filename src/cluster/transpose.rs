//! Turns a stream of (rank, column bits) words into a list of ranks for each column.
//!
//! Packing the ranks by one bit gives that column's list, nearest first, with no branch for a pair.
//! A store may run past its list's end, where the next list overwrites it. Streams end in at least
//! 32 words of zeros.

use bytemuck::Pod;
use fearless_simd::{prelude::*, u8x16, u8x32, u16x8, u16x16};

use super::simd::*;

/// The column bits that the highest rank leaves in a word.
pub(super) const WIDE_WINDOW: u32 = u32::BITS - crate::light::MAX_LOCAL_LIGHTS.ilog2();

/// For each choice of eight 16-bit lanes, the byte shuffle that packs them.
static SHUFFLES: [[u8; 16]; 256] = {
    let mut shuffles = [[0; 16]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (choice, lane) = (entry / 8, entry % 8);
        let to = 2 * (choice as u32 % (1 << lane)).count_ones() as usize;
        (shuffles[choice][to], shuffles[choice][to + 1]) = (2 * lane as u8, 2 * lane as u8 + 1);
        entry += 1;
    }
    shuffles
};

/// Where the lists go. Each way of writing returns the end of the last one.
pub(super) struct ListWriter<'a> {
    /// Takes the end of each column's list.
    pub ends: &'a mut [u32],
    pub indices: &'a mut [u32],
    /// The indices that are there already.
    pub end: usize,
}

impl ListWriter<'_> {
    /// Writes 32-bit indices.
    #[inline(always)]
    pub fn write_wide<S: Simd>(self, simd: S, words: &[u32], len: usize) -> usize {
        let lights = words[..len.next_multiple_of(lanes::<S>())].chunks_exact(lanes::<S>()).map(
            #[inline(always)]
            |words| (load_uints(simd, words, 0), load_uints(simd, words, 0) >> WIDE_WINDOW),
        );
        self.write(simd, lights)
    }

    /// Writes 16-bit indices, and leaves the words scrambled.
    #[inline(always)]
    pub fn write_narrow<S: Simd>(self, simd: S, words: &mut [u32], len: usize) -> usize {
        let halves = bytemuck::cast_slice_mut(&mut words[..len.next_multiple_of(32)]);
        // Short of AVX-512, no one shuffle packs more than eight 16-bit lanes.
        match S::u16s::LEN == 32 {
            true if len <= 3 * 32 => self.write_short::<S, S::u16s>(simd, halves, len),
            true => self.write_long::<S, S::u16s>(simd, halves),
            false if len <= 3 * 8 => self.write_short::<S, u16x8<S>>(simd, halves, len),
            false => self.write_long_by_bytes(simd, halves),
        }
    }

    /// Up to three vectors stay in registers, with no inner loop.
    #[inline(always)]
    fn write_short<S: Simd, V: SimdInt<S, Element = u16>>(
        self,
        simd: S,
        halves: &[u16],
        len: usize,
    ) -> usize {
        let first = split::<S, V>(simd, halves, 0);
        match len.div_ceil(V::LEN) {
            1 => self.write(simd, [first].into_iter()),
            2 => self.write(simd, [first, split(simd, halves, 1)].into_iter()),
            _ => self
                .write(simd, [first, split(simd, halves, 1), split(simd, halves, 2)].into_iter()),
        }
    }

    #[inline(always)]
    fn write_long<S: Simd, V: SimdInt<S, Element = u16>>(
        self,
        simd: S,
        halves: &mut [u16],
    ) -> usize {
        for pair in halves.chunks_exact_mut(2 * V::LEN) {
            let (bits, ranks) = split::<S, V>(simd, pair, 0);
            store(bits, pair, 0);
            store(ranks, pair, V::LEN);
        }
        let lights = halves.chunks_exact(2 * V::LEN).map(
            #[inline(always)]
            |pair| (V::from_slice(simd, &pair[..V::LEN]), V::from_slice(simd, &pair[V::LEN..])),
        );
        self.write(simd, lights)
    }

    /// Writes the lists out of vectors of (column bits, ranks).
    #[inline(always)]
    fn write<S: Simd, V: SimdInt<S, Element: Pod + From<u16>>>(
        self,
        simd: S,
        lights: impl Iterator<Item = (V, V)> + Clone,
    ) -> usize {
        let (out, mut end) = (bytemuck::cast_slice_mut(self.indices), self.end);
        let last = out.len().checked_sub(V::LEN).expect("room was made");
        let mut bit = V::splat(simd, 1.into());
        for cell_end in self.ends {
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

    /// Tests 32 lights against a column at once, and then packs them eight at a time.
    #[inline(always)]
    fn write_long_by_bytes<S: Simd>(self, simd: S, halves: &mut [u16]) -> usize {
        // Each 32 words become 32 ranks, then for each column a bit for each of them.
        let (groups, _) = halves.as_chunks_mut::<64>();
        for group in groups.iter_mut() {
            let (first_bits, first_ranks) = split::<S, u16x16<S>>(simd, group, 0);
            let (second_bits, second_ranks) = split::<S, u16x16<S>>(simd, group, 1);
            store(first_ranks, group, 0);
            store(second_ranks, group, 16);
            let (left, right) = first_bits.to_bytes().deinterleave(second_bits.to_bytes());
            let masks: &mut [[u8; 4]] = bytemuck::cast_slice_mut(&mut group[32..]);
            for (mut bits, masks) in [left, right].into_iter().zip(masks.chunks_exact_mut(8)) {
                for mask in masks.iter_mut().rev() {
                    *mask = (u8x32::cast_signed(bits).simd_lt(0).to_bitmask() as u32).to_le_bytes();
                    bits += bits;
                }
            }
        }

        let groups: &[[u8; 128]] = bytemuck::cast_slice(groups);
        let (out, mut end) = (bytemuck::cast_slice_mut::<u32, u16>(self.indices), self.end);
        for (column, cell_end) in self.ends.iter_mut().take(16).enumerate() {
            for group in groups {
                let (out, mut found) = (&mut out[end..end + 32], 0);
                for eight in 0..4 {
                    let choice = group[64 + 4 * column + eight];
                    let ranks = u8x16::from_slice(simd, &group[16 * eight..][..16]);
                    let packed = ranks.swizzle_dyn_within_blocks(SHUFFLES[usize::from(choice)]);
                    store(packed.bitcast::<u16x8<S>>(), out, found);
                    found += choice.count_ones() as usize;
                }
                end += found;
            }
            *cell_end = end as u32;
        }
        end
    }
}

/// The column bits and the ranks of one vector's worth of words.
#[inline(always)]
fn split<S: Simd, V: SimdInt<S, Element = u16>>(simd: S, halves: &[u16], vector: usize) -> (V, V) {
    let (low, high) = halves[2 * vector * V::LEN..][..2 * V::LEN].split_at(V::LEN);
    V::from_slice(simd, low).deinterleave(V::from_slice(simd, high))
}
