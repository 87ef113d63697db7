//! An array that hands out ranges of itself, and records what a copy of it must fetch.

use std::ops::{Deref, Range};

use bytemuck::Pod;

use crate::ranges::Ranges;

/// Copying this many bytes for nothing is cheaper than starting another copy.
const BRIDGED_BYTES: usize = 1024;

/// Dereferences to the whole array, which is never empty.
pub(crate) struct Mirror<T> {
    values: Vec<T>,
    space: Ranges,
    changed: Vec<Range<usize>>,
}

impl<T: Pod> Mirror<T> {
    /// The first values are never handed out.
    pub(super) fn new(first: &[T]) -> Self {
        let mut space = Ranges::default();
        space.take(first.len() as u32, u32::MAX);
        Self { values: first.to_vec(), space, changed: Vec::new() }
    }

    /// What the last update wrote, in order and apart. That includes all that the array grew by,
    /// and all of it the first time. The array may also have shrunk.
    #[cfg_attr(not(feature = "render"), allow(dead_code))]
    pub fn changed(&self) -> &[Range<usize>] {
        &self.changed
    }

    pub(super) fn begin(&mut self, is_first: bool) {
        self.changed.clear();
        self.changed.extend(is_first.then_some(0..self.values.len()));
    }

    pub(super) fn finish(&mut self) {
        let end = self.space.end as usize;
        self.values.truncate(end);
        if self.values.capacity() > 4 * end {
            self.values.shrink_to(2 * end);
        }
        self.changed.retain_mut(|range| {
            range.end = range.end.min(end);
            range.start < end
        });
        merge(&mut self.changed, BRIDGED_BYTES / size_of::<T>());
    }

    pub(super) fn has_room(&self, length: usize, limit: u32) -> bool {
        self.space.end as usize + length <= limit as usize
    }

    /// The caller writes all of it.
    pub(super) fn take(&mut self, length: usize) -> Range<usize> {
        if length == 0 {
            return 0..0;
        }
        let range = self.space.take(length as u32, u32::MAX).expect("room was checked");
        self.values.resize(self.values.len().max(range.end as usize), T::zeroed());
        range.start as usize..range.end as usize
    }

    pub(super) fn give_back(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.space.give_back(range.start as u32..range.end as u32);
        }
    }

    pub(super) fn write(&mut self, range: Range<usize>) -> &mut [T] {
        match self.changed.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end);
            }
            _ => self.changed.push(range.clone()),
        }
        &mut self.values[range]
    }

    pub(super) fn set(&mut self, at: usize, value: T) {
        self.write(at..at + 1)[0] = value;
    }

    /// For many scattered writes, which the caller covers with [`Self::write`] as well.
    pub(super) fn unrecorded(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T> Deref for Mirror<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

/// Sorts ranges, and joins those that are at most `gap` apart.
pub(super) fn merge(ranges: &mut Vec<Range<usize>>, gap: usize) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start <= last.end + gap;
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
}
