//! Barriers, derived from each resource's last use and its next.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::{resource::Resources, usage::Usage};
use crate::gpu::{BufferId, TextureId};

/// The barriers that the next command needs.
#[derive(Default)]
pub(super) struct Barriers {
    memory: vk::MemoryBarrier2<'static>,
    images: Vec<vk::ImageMemoryBarrier2<'static>>,
}

impl Barriers {
    pub fn buffer(&mut self, resources: &mut Resources, id: BufferId, next: Usage) {
        let last = std::mem::replace(&mut resources.buffers[id].usage, next);
        if last != Usage::None && (last != next || next.writes()) {
            self.order(last.scope(), next.scope());
        }
    }

    pub fn texture(&mut self, resources: &mut Resources, id: TextureId, next: Usage) {
        let texture = &mut resources.textures[id];
        let last = std::mem::replace(&mut texture.usage, next);
        let pending = || self.images.iter().any(|barrier| barrier.image == texture.raw);
        if (last != next || next.writes()) && !pending() {
            self.image(texture.raw, texture.levels(0, texture.desc.levels), last, next);
        }
    }

    pub fn image(
        &mut self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        last: Usage,
        next: Usage,
    ) {
        let ((src_stage, src_access), (dst_stage, dst_access)) = (last.scope(), next.scope());
        self.images.push(
            vk::ImageMemoryBarrier2::default()
                .image(image)
                .subresource_range(range)
                .old_layout(last.layout())
                .new_layout(next.layout())
                .src_stage_mask(src_stage)
                .src_access_mask(src_access)
                .dst_stage_mask(dst_stage)
                .dst_access_mask(dst_access),
        );
    }

    /// A fence alone does not make the GPU's writes visible to the CPU.
    pub fn host_read(&mut self) {
        self.order((Stage::ALL_COMMANDS, Access::MEMORY_WRITE), (Stage::HOST, Access::HOST_READ));
    }

    fn order(&mut self, before: (Stage, Access), after: (Stage, Access)) {
        self.memory.src_stage_mask |= before.0;
        self.memory.src_access_mask |= before.1;
        self.memory.dst_stage_mask |= after.0;
        self.memory.dst_access_mask |= after.1;
    }

    pub fn flush(&mut self, device: &ash::Device, commands: vk::CommandBuffer) {
        let memory = [std::mem::take(&mut self.memory)];
        let memory = if memory[0].dst_stage_mask.is_empty() { &[] } else { &memory[..] };
        if !(memory.is_empty() && self.images.is_empty()) {
            let info = vk::DependencyInfo::default()
                .memory_barriers(memory)
                .image_memory_barriers(&self.images);
            // SAFETY: the command buffer is recording, outside a rendering scope.
            unsafe { device.cmd_pipeline_barrier2(commands, &info) };
        }
        self.images.clear();
    }
}
