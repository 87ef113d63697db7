//! The limits on size. Each is checked before the memory is allocated.

use std::sync::atomic::{AtomicU64, Ordering};

use super::error::{Fault, Result};
use crate::scene::Texture;

const MIB: u64 = 1 << 20;
/// A `.glb` cannot be larger, since it states its length in 32 bits.
pub const MAX_FILE_BYTES: u64 = 4096 * MIB;
pub const MAX_JSON_BYTES: u64 = 1024 * MIB;
const MAX_FLAT_BYTES: u64 = 1024 * MIB;
/// For each of these in total: the files read, the decoded geometry, the decoded images.
pub const MAX_TOTAL_BYTES: u64 = 8192 * MIB;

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

/// What a file's images may still decode to.
pub struct PixelAllowance {
    pub all: Allowance,
    /// WebP and KTX2 can hold a flat image of any size in a few bytes.
    flat: Allowance,
}

impl Default for PixelAllowance {
    fn default() -> Self {
        Self {
            all: Allowance::new("all decoded images together", MAX_TOTAL_BYTES),
            flat: Allowance::new("images that decode to far more than their size", MAX_FLAT_BYTES),
        }
    }
}

impl PixelAllowance {
    pub fn admit(
        &self,
        (width, height): (u32, u32),
        encoded_bytes: usize,
        may_be_flat: bool,
    ) -> Result<()> {
        let decoded_bytes = Texture::byte_len(width, height)? as u64;
        // Deflate reaches 8,256 pixels a byte, and JPEG fewer.
        let likely_pixels = 4096 * 4096 + 10_000 * encoded_bytes as u64;
        let excess = (decoded_bytes / 4).saturating_sub(likely_pixels);
        if excess > 0 && !may_be_flat {
            return Err(Fault::too_large(format!(
                "{width}x{height} pixels are past the limit for {encoded_bytes} encoded bytes"
            )));
        }
        self.flat.spend(excess, 4)?;
        self.all.spend(decoded_bytes, 1)
    }
}
