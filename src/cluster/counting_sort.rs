//! A stable sort of keys by their distance bits.

use super::simd::room;
use super::visible::{PLACE_BITS, ROW_BITS};

#[derive(Default)]
pub(super) struct Sorter {
    counts: Vec<u32>,
    halfway: Vec<u32>,
    order: Vec<u32>,
}

impl Sorter {
    /// The places of the keys, nearest first.
    #[inline(always)]
    pub fn order(&mut self, keys: &[u32]) -> &[u32] {
        let (least, greatest) = keys.iter().fold((u32::MAX, 0), |(least, greatest), &key| {
            (least.min(key >> ROW_BITS), greatest.max(key >> ROW_BITS))
        });
        let span = (greatest - least) as usize + 1;
        let distances = keys.iter().map(|key| (key >> ROW_BITS) - least).zip(0..);
        let order = room(&mut self.order, keys.len());
        let counts = room(&mut self.counts, (4 * keys.len()).clamp(1024, 1 << 17));
        let halfway = room(&mut self.halfway, keys.len());
        if span <= 4 * keys.len() {
            counting_sort(distances, &mut counts[..span], order);
        } else {
            // Few lights over many distances: two passes with short tables cost less than one.
            let bits = span.ilog2().div_ceil(2);
            let low = distances
                .map(|(key, place)| (key % (1 << bits), (key >> bits) << PLACE_BITS | place));
            counting_sort(low, &mut counts[..1 << bits], halfway);
            let high = halfway.iter().map(|item| (item >> PLACE_BITS, item % (1 << PLACE_BITS)));
            counting_sort(high, &mut counts[..=span >> bits], order);
        }
        order
    }
}

/// Writes the values of (digit, value) pairs in the order of their digits.
#[inline(always)]
fn counting_sort(
    items: impl Iterator<Item = (u32, u32)> + Clone,
    counts: &mut [u32],
    out: &mut [u32],
) {
    counts.fill(0);
    for (digit, _) in items.clone() {
        counts[digit as usize] += 1;
    }
    let mut total = 0;
    for count in counts.iter_mut() {
        total += std::mem::replace(count, total);
    }
    for (digit, value) in items {
        let next = &mut counts[digit as usize];
        out[std::mem::replace(next, *next + 1) as usize] = value;
    }
}
