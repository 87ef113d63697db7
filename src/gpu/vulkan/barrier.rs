//! Barriers, derived from each resource's last use and its next.

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::resource::Resources;
use crate::gpu::{BufferId, TextureId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    None,
    /// By any shader, or as vertices and indices. One class, so that reads never need a barrier
    /// between them.
    Read,
    Storage,
    Color,
    Depth,
    CopyFrom,
    CopyTo,
    /// A swapchain image whose semaphore the transfer stage waits for.
    Acquired,
    Present,
}

impl Usage {
    fn writes(self) -> bool {
        matches!(self, Self::Storage | Self::Color | Self::Depth | Self::CopyTo)
    }

    pub fn layout(self) -> Layout {
        match self {
            Self::None | Self::Acquired => Layout::UNDEFINED,
            Self::Read => Layout::SHADER_READ_ONLY_OPTIMAL,
            Self::Storage => Layout::GENERAL,
            Self::Color => Layout::COLOR_ATTACHMENT_OPTIMAL,
            Self::Depth => Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            Self::CopyFrom => Layout::TRANSFER_SRC_OPTIMAL,
            Self::CopyTo => Layout::TRANSFER_DST_OPTIMAL,
            Self::Present => Layout::PRESENT_SRC_KHR,
        }
    }

    fn scope(self) -> (Stage, Access) {
        let shaders = Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER;
        match self {
            Self::None => (Stage::NONE, Access::NONE),
            Self::Read => (shaders | Stage::VERTEX_INPUT, Access::MEMORY_READ),
            Self::Storage => (shaders, Access::SHADER_READ | Access::SHADER_WRITE),
            Self::Color => (
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
            ),
            Self::Depth => (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
            ),
            Self::CopyFrom => (Stage::TRANSFER, Access::TRANSFER_READ),
            Self::CopyTo => (Stage::TRANSFER, Access::TRANSFER_WRITE),
            Self::Acquired => (Stage::TRANSFER, Access::NONE),
            Self::Present => (Stage::ALL_COMMANDS, Access::NONE),
        }
    }
}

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
