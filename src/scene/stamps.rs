//! Finds the slots in which two tables differ, in time that follows the difference.
//!
//! Each edit stamps its chunk of slots, and that chunk's group, with a number that is never used
//! again. Equal stamps therefore mean equal content, however the tables were cloned and edited.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Slots in a chunk, and chunks in a group.
pub(crate) const CHUNK: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub fn next() -> Self {
        // Zero stands for slots that were never used.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// Atomic, so that jobs can stamp side by side.
#[derive(Default)]
pub(crate) struct Stamps {
    chunks: Vec<AtomicU64>,
    groups: Vec<AtomicU64>,
}

impl Stamps {
    pub(super) fn cover(&mut self, slots: usize) {
        let groups = slots.div_ceil(CHUNK * CHUNK).max(self.groups.len());
        self.groups.resize_with(groups, AtomicU64::default);
        self.chunks.resize_with(groups * CHUNK, AtomicU64::default);
    }

    pub(super) fn stamp(&self, slot: usize, Stamp(stamp): Stamp) {
        let chunk = &self.chunks[slot / CHUNK];
        // Reading first keeps the line shared among jobs.
        if chunk.load(Relaxed) != stamp {
            chunk.store(stamp, Relaxed);
            self.groups[slot / (CHUNK * CHUNK)].store(stamp, Relaxed);
        }
    }

    /// Becomes a copy of `source`, and names each chunk of slots that differed, in order.
    pub fn follow(&mut self, source: &Self, mut differs: impl FnMut(Range<usize>)) {
        self.cover(source.groups.len() * CHUNK * CHUNK);
        let copy = |own: &mut [AtomicU64], source: &[AtomicU64], at: usize| {
            let stamp = source.get(at).map_or(0, |stamp| stamp.load(Relaxed));
            std::mem::replace(own[at].get_mut(), stamp) != stamp
        };
        for group in 0..self.groups.len() {
            if copy(&mut self.groups, &source.groups, group) {
                (group * CHUNK..(group + 1) * CHUNK)
                    .filter(|&chunk| copy(&mut self.chunks, &source.chunks, chunk))
                    .for_each(|chunk| differs(chunk * CHUNK..(chunk + 1) * CHUNK));
            }
        }
    }
}
