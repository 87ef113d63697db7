//! Vulkan 1.3 on ash and gpu-allocator: one queue, dynamic rendering, synchronization 2.

mod barrier;
mod command;
mod context;
mod convert;
mod descriptor;
mod device;
mod pipeline;
mod resource;
mod surface;
mod usage;

pub(super) use device::VulkanDevice;
