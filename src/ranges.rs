//! Hands out ranges of an address space: best fit, with free neighbours joined.
//!
//! The offset-allocator crate fixes the number of ranges up front, and a scene has no such bound.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Ranges {
    /// Nothing is in use from here on.
    pub end: u32,
    /// The gaps before `end`, as start to length, and as (length, start).
    gaps: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl Ranges {
    /// `None` if it would end past `limit`.
    pub fn take(&mut self, length: u32, limit: u32) -> Option<Range<u32>> {
        let Some(&(gap, start)) = self.by_length.range((length, 0)..).next() else {
            let end = self.end.checked_add(length).filter(|&end| end <= limit)?;
            return Some(std::mem::replace(&mut self.end, end)..end);
        };
        self.close_gap(start);
        if gap > length {
            self.open_gap(start + length..start + gap);
        }
        Some(start..start + length)
    }

    pub fn give_back(&mut self, Range { mut start, mut end }: Range<u32>) {
        if let Some((&before, &length)) = self.gaps.range(..start).next_back()
            && before + length == start
        {
            start -= self.close_gap(before);
        }
        end += self.close_gap(end);
        if end == self.end { self.end = start } else { self.open_gap(start..end) }
    }

    fn open_gap(&mut self, Range { start, end }: Range<u32>) {
        self.gaps.insert(start, end - start);
        self.by_length.insert((end - start, start));
    }

    /// Returns its length: 0 if no gap starts there.
    fn close_gap(&mut self, start: u32) -> u32 {
        let length = self.gaps.remove(&start).unwrap_or(0);
        self.by_length.remove(&(length, start));
        length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_all_space_comes_back() {
        let (mut random, mut ranges) = (fastrand::Rng::with_seed(7), Ranges::default());
        let mut held: Vec<Range<u32>> = Vec::new();
        for _ in 0..4000 {
            if random.u8(..5) < 2 && !held.is_empty() {
                ranges.give_back(held.swap_remove(random.usize(..held.len())));
            } else if let Some(range) = ranges.take(random.u32(1..50), 5000) {
                assert!(range.end <= ranges.end && ranges.end <= 5000);
                assert!(
                    held.iter().all(|other| other.end <= range.start || range.end <= other.start)
                );
                held.push(range);
            }
        }
        assert!(held.iter().map(Range::len).sum::<usize>() > 4000, "gaps are used again");
        held.into_iter().for_each(|range| ranges.give_back(range));
        assert_eq!((ranges.end, ranges.gaps.len(), ranges.by_length.len()), (0, 0, 0));
    }
}
