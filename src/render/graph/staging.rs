//! Host memory on its way to the device, handed out end to end from a few large blocks.

use crate::gpu::{BufferDesc, BufferId, Device, FRAMES_IN_FLIGHT, GpuError, Memory, Owned};

/// Enough for any texel and any SIMD vector.
const ALIGNMENT: usize = 16;
const SMALLEST_BLOCK: usize = 1 << 16;
/// Blocks stop doubling here.
const USUAL_BLOCK: usize = 1 << 24;

/// Bytes that last until the frame being recorded has run.
#[derive(Clone, Copy)]
pub(in crate::render) struct Staged {
    pub buffer: BufferId,
    pub offset: usize,
    pub len: usize,
}

struct Block {
    buffer: Owned<BufferId>,
    capacity: usize,
    used: usize,
}

/// Each frame in flight has blocks of its own, and keeps those that it goes on needing.
#[derive(Default)]
pub(super) struct Staging([Vec<Block>; FRAMES_IN_FLIGHT]);

impl Staging {
    /// The slot's fence must have been waited on.
    pub fn begin(&mut self, slot: usize) {
        self.0[slot].iter_mut().for_each(|block| block.used = 0);
    }

    pub fn take(
        &mut self,
        device: &mut dyn Device,
        slot: usize,
        len: usize,
    ) -> Result<Staged, GpuError> {
        let blocks = &mut self.0[slot];
        let at = match blocks.iter().rposition(|block| block.used + len <= block.capacity) {
            Some(at) => at,
            None => {
                let doubled = blocks.last().map_or(SMALLEST_BLOCK, |last| 2 * last.capacity);
                let capacity = doubled.max(len.next_power_of_two()).min(USUAL_BLOCK).max(len);
                let desc =
                    BufferDesc { name: "staging", size: capacity as u64, memory: Memory::Host };
                blocks.push(Block { buffer: device.create_buffer(&desc)?, capacity, used: 0 });
                blocks.len() - 1
            }
        };
        let block = &mut blocks[at];
        let offset = block.used;
        block.used = (offset + len).next_multiple_of(ALIGNMENT);
        Ok(Staged { buffer: block.buffer.id(), offset, len })
    }

    /// Frees the blocks that a frame left nearly empty.
    pub fn end(&mut self, slot: usize) {
        self.0[slot]
            .retain(|block| block.capacity == SMALLEST_BLOCK || 8 * block.used > block.capacity);
    }
}
