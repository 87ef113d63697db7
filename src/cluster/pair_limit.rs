use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam::utils::CachePadded;

/// Stops the jobs early, and so bounds their memory, once there are surely too many pairs.
#[derive(Default)]
pub(super) struct PairLimit {
    limit: usize,
    spent: CachePadded<AtomicUsize>,
}

impl PairLimit {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: CachePadded::default() }
    }

    /// Adds to a thread's own count, which is passed on now and then. Returns whether to stop.
    #[inline(always)]
    pub fn spend(&self, unreported: &mut usize, pairs: usize) -> bool {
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
