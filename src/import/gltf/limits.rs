//! The limits on size. Each is checked before the memory is allocated.

use std::sync::atomic::{AtomicU64, Ordering};

use super::error::{Fault, Result};

const MIB: u64 = 1 << 20;
/// A `.glb` cannot be larger, since it states its length in 32 bits.
pub const MAX_FILE_BYTES: u64 = 4096 * MIB;
pub const MAX_JSON_BYTES: u64 = 1024 * MIB;
/// For each of these in total: the files read, the decoded geometry, the decoded images.
pub const MAX_TOTAL_BYTES: u64 = 8192 * MIB;

/// The pixels that an image of so many encoded bytes may declare. Deflate reaches 8,256 a byte.
pub fn max_pixels(encoded_bytes: usize) -> u64 {
    4096 * 4096 + 10_000 * encoded_bytes as u64
}

pub fn check_size(what: &str, bytes: u64, limit: u64) -> Result<()> {
    if bytes > limit {
        let (bytes, limit) = (bytes.div_ceil(MIB), limit / MIB);
        return Err(Fault::too_large(format!(
            "{what}: {bytes} MiB is past the limit of {limit} MiB"
        )));
    }
    Ok(())
}

/// A running total of bytes that may not pass a limit. It is never paid back, so it bounds time too.
pub struct Allowance {
    what: &'static str,
    limit: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn new(what: &'static str, limit: u64) -> Self {
        Self { what, limit, spent: AtomicU64::new(0) }
    }

    /// Far more than any codec reaches on real geometry, yet a small file cannot claim gigabytes.
    pub fn for_geometry(file_bytes: u64) -> Self {
        let limit = (256 * MIB + 256 * file_bytes).min(MAX_TOTAL_BYTES);
        Self::new("decoded geometry and animation for a file of this size", limit)
    }

    pub fn spend(&self, count: u64, bytes_each: usize) -> Result<()> {
        let bytes = count.saturating_mul(bytes_each as u64);
        let add = |spent: u64| Some(spent.saturating_add(bytes));
        let (Ok(before) | Err(before)) =
            self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        check_size(self.what, before.saturating_add(bytes), self.limit)
    }

    pub fn spend_on<T>(&self, count: usize) -> Result<()> {
        self.spend(count as u64, size_of::<T>())
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent())
    }
}
