//! Data that the CPU writes anew for every frame.

use super::gpu::Gpu;
use crate::gpu::*;
use crate::scene::Revision;

/// A host-visible buffer for each frame in flight, each written only after that frame's fence.
/// It grows within the frame that needs more, and the frames before keep the buffers that they had.
#[derive(Default)]
pub(super) struct Stream {
    slots: [Option<Room>; FRAMES_IN_FLIGHT],
    /// Where shaders read it, if they would otherwise reach across the bus for every light.
    local: Option<Room>,
}

struct Room {
    buffer: Owned<BufferId>,
    capacity: usize,
    /// What it holds, if that has a name.
    content: Option<Revision>,
}

impl Stream {
    /// The buffer that shaders read, if it already holds `content`.
    pub fn holding(&self, gpu: &Gpu, content: Revision) -> Option<BufferId> {
        let room = self.local.as_ref().or(self.slots[gpu.slot].as_ref())?;
        (room.content == Some(content)).then(|| room.buffer.id())
    }

    /// The buffer for the CPU to write, and the one that shaders read.
    pub fn reserve(
        &mut self,
        gpu: &mut Gpu,
        name: &'static str,
        bytes: usize,
        content: Option<Revision>,
    ) -> Result<[BufferId; 2], GpuError> {
        const SMALLEST: usize = 256;
        let info = gpu.device.info();
        info.check_storage(name, bytes)?;
        let (limit, is_local) =
            (info.max_storage_buffer_size as usize, info.mapped_memory_is_local);
        let capacity = bytes.next_power_of_two().clamp(SMALLEST, limit);
        let fit = |gpu: &mut Gpu, held: &mut Option<Room>, memory| {
            let fits = |room: &Room| (bytes..=(8 * capacity).max(1 << 16)).contains(&room.capacity);
            let room = match held.take().filter(fits) {
                Some(room) => Room { content, ..room },
                None => Room { buffer: gpu.buffer(name, capacity, memory)?, capacity, content },
            };
            Ok::<_, GpuError>(held.insert(room).buffer.id())
        };
        let slot = gpu.slot;
        let mapped = fit(gpu, &mut self.slots[slot], Memory::Upload)?;
        if is_local {
            return Ok([mapped; 2]);
        }
        let local = fit(gpu, &mut self.local, Memory::Device)?;
        if bytes > 0 {
            gpu.copy("upload", Transfer::bytes((mapped, 0), (local, 0), bytes));
        }
        Ok([mapped, local])
    }
}
