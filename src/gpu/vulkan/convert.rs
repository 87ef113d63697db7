//! Between the contract's values and Vulkan's.

use ash::vk;

use crate::gpu::{Format, GpuError};

impl From<vk::Result> for GpuError {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Self::OutOfMemory
            }
            other => Self::driver(other),
        }
    }
}

pub(super) fn extent(size: glam::UVec2) -> vk::Extent2D {
    vk::Extent2D { width: size.x, height: size.y }
}

pub(super) fn format(format: Format) -> vk::Format {
    match format {
        Format::Rgba8 => vk::Format::R8G8B8A8_UNORM,
        Format::Rgba8Srgb => vk::Format::R8G8B8A8_SRGB,
        Format::Rg16Float => vk::Format::R16G16_SFLOAT,
        Format::Rgba16Float => vk::Format::R16G16B16A16_SFLOAT,
        Format::Rgba32Float => vk::Format::R32G32B32A32_SFLOAT,
        Format::R32Uint => vk::Format::R32_UINT,
        Format::Rgba32Uint => vk::Format::R32G32B32A32_UINT,
        Format::Depth32 => vk::Format::D32_SFLOAT,
    }
}
