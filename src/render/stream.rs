//! Data that the CPU writes anew for every frame.

use bytemuck::Pod;

use super::context::Gpu;
use crate::gpu::*;

/// A host-visible buffer for each frame in flight, each written only after that frame's fence.
/// It grows within the frame that needs more, and the frames before keep the buffers that they had.
pub(super) struct Stream {
    name: &'static str,
    slots: [Option<Sized>; FRAMES_IN_FLIGHT],
    /// Where shaders read it, if they would otherwise reach across the bus for every light.
    local: Option<Sized>,
}

struct Sized {
    buffer: Owned<BufferId>,
    capacity: usize,
}

/// This frame's part of a stream.
#[derive(Clone, Copy)]
pub(super) struct Reserved {
    pub mapped: BufferId,
    /// What the GPU reads.
    pub bound: BufferId,
    name: &'static str,
}

impl Reserved {
    /// Under the stream's name, which is the shaders' name for it.
    pub fn binding(&self) -> Binding {
        (self.name, Resource::Buffer(self.bound))
    }
}

impl Stream {
    pub fn new(name: &'static str) -> Self {
        Self { name, slots: Default::default(), local: None }
    }

    pub fn reserve(&mut self, gpu: &mut Gpu, bytes: usize) -> Result<Reserved, GpuError> {
        const SMALLEST: usize = 256;
        let (name, info) = (self.name, gpu.device.info());
        let (limit, is_local) = (info.max_storage_buffer_size, info.mapped_memory_is_local);
        if bytes as u64 > limit {
            return Err(GpuError::Limit { what: name, unit: "bytes", needed: bytes as u64, limit });
        }
        let wanted = bytes.next_power_of_two().clamp(SMALLEST, limit as usize);
        let fit = |gpu: &mut Gpu, held: &mut Option<Sized>, memory| match held {
            Some(held) if (bytes..=(8 * wanted).max(1 << 16)).contains(&held.capacity) => {
                Ok(held.buffer.id())
            }
            _ => gpu
                .buffer(name, wanted, memory)
                .map(|buffer| held.insert(Sized { buffer, capacity: wanted }).buffer.id()),
        };
        let slot = gpu.slot;
        let mapped = fit(gpu, &mut self.slots[slot], Memory::Upload)?;
        let mut bound = mapped;
        if !is_local && bytes > 0 {
            bound = fit(gpu, &mut self.local, Memory::Device)?;
            gpu.uploads.push(Transfer::Buffer { from: mapped, to: bound, size: bytes as u64 });
        }
        Ok(Reserved { mapped, bound, name })
    }

    pub fn write<T: Pod>(&mut self, gpu: &mut Gpu, values: &[T]) -> Result<Binding, GpuError> {
        let reserved = self.reserve(gpu, size_of_val(values))?;
        gpu.mapped(reserved.mapped, values.len()).copy_from_slice(values);
        Ok(reserved.binding())
    }
}
