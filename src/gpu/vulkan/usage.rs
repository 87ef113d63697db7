//! The ways in which a command uses a resource.

use ash::vk::{AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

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
    pub fn writes(self) -> bool {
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

    pub fn scope(self) -> (Stage, Access) {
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
