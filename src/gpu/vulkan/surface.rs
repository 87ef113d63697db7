//! The swapchain, remade whenever it no longer fits the window.

use std::sync::Arc;

use ash::{khr, vk};
use glam::UVec2;

use super::{context::Context, convert::extent};
use crate::gpu::GpuError;

/// An acquired swapchain image.
#[derive(Clone, Copy)]
pub(super) struct SwapchainImage {
    pub image: vk::Image,
    pub size: UVec2,
    /// One for each image: only acquiring an image again shows that its last present is over.
    pub drawn: vk::Semaphore,
    index: u32,
}

pub(super) struct Swapchain {
    loader: khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    targets: Vec<SwapchainImage>,
    size: UVec2,
    vsync: bool,
    stale: bool,
    context: Arc<Context>,
}

impl Swapchain {
    pub fn new(context: Arc<Context>) -> Self {
        let loader = khr::swapchain::Device::new(&context.instance.raw, &context.device);
        let (raw, size) = (vk::SwapchainKHR::null(), UVec2::ZERO);
        Self { loader, raw, targets: Vec::new(), size, vsync: true, stale: true, context }
    }

    pub fn configure(&mut self, size: UVec2, vsync: bool) {
        self.stale |= (self.size, self.vsync) != (size, vsync);
        (self.size, self.vsync) = (size, vsync);
    }

    /// `None` while the window has no area, or changes faster than the swapchain can follow.
    pub fn acquire(&mut self, acquired: vk::Semaphore) -> Result<Option<SwapchainImage>, GpuError> {
        for _attempt in 0..2 {
            if self.stale {
                self.remake()?;
            }
            if self.stale {
                break;
            }
            // SAFETY: the swapchain is current, and the semaphore's last wait has finished.
            match unsafe {
                self.loader.acquire_next_image(self.raw, u64::MAX, acquired, vk::Fence::null())
            } {
                Ok((index, suboptimal)) => {
                    self.stale = suboptimal;
                    return Ok(Some(self.targets[index as usize]));
                }
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.stale = true,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    /// The frame is already running, so a failure is left for the next one to meet as it remakes
    /// the swapchain.
    pub fn present(&mut self, target: SwapchainImage) {
        let (drawn, swapchains, indices) = ([target.drawn], [self.raw], [target.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&drawn)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image was acquired, and the frame that signals `drawn` was submitted.
        self.stale |= unsafe { self.loader.queue_present(self.context.queue, &info) } != Ok(false);
    }

    fn remake(&mut self) -> Result<(), GpuError> {
        self.destroy();
        let Context { device, physical, instance, .. } = &*self.context;
        // SAFETY: the surface and the physical device belong to the instance.
        let (formats, modes, offered) = unsafe {
            (
                instance
                    .surfaces
                    .get_physical_device_surface_formats(*physical, instance.surface)?,
                instance
                    .surfaces
                    .get_physical_device_surface_present_modes(*physical, instance.surface)?,
                instance
                    .surfaces
                    .get_physical_device_surface_capabilities(*physical, instance.surface)?,
            )
        };
        let vector = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
        let size = match offered.current_extent.width {
            u32::MAX => {
                self.size.clamp(vector(offered.min_image_extent), vector(offered.max_image_extent))
            }
            _ => vector(offered.current_extent),
        };
        if size.min_element() == 0 {
            return Ok(());
        }
        if !offered.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST) {
            return Err(GpuError::driver("the window's images cannot be copied to"));
        }
        // The picture is already sRGB-encoded, and a blit to an sRGB format would encode it again.
        let format = (formats.into_iter())
            .filter(|offer| offer.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR)
            .find(|offer| {
                matches!(offer.format, vk::Format::B8G8R8A8_UNORM | vk::Format::R8G8B8A8_UNORM)
            })
            .ok_or_else(|| GpuError::driver("the window offers no 8-bit RGBA format"))?;
        let mode = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::MAILBOX]
            .into_iter()
            .find(|mode| !self.vsync && modes.contains(mode));
        let most_images =
            if offered.max_image_count == 0 { u32::MAX } else { offered.max_image_count };
        let alphas = offered.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(instance.surface)
            .min_image_count(offered.min_image_count.max(3).min(most_images))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent(size))
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(offered.current_transform)
            // The lowest bit: opaque, where that is offered.
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alphas & alphas.wrapping_neg()))
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true);
        // SAFETY: the values come from what the surface offers, and it has no other swapchain.
        unsafe {
            self.raw = self.loader.create_swapchain(&info, None)?;
            for (index, image) in (0..).zip(self.loader.get_swapchain_images(self.raw)?) {
                let drawn = device.create_semaphore(&Default::default(), None)?;
                self.targets.push(SwapchainImage { image, size, drawn, index });
            }
        }
        self.stale = false;
        Ok(())
    }

    fn destroy(&mut self) {
        // SAFETY: an idle or lost device uses none of these, and a null swapchain may be destroyed.
        unsafe {
            self.context.device.device_wait_idle().ok();
            self.loader.destroy_swapchain(std::mem::take(&mut self.raw), None);
            for target in self.targets.drain(..) {
                self.context.device.destroy_semaphore(target.drawn, None);
            }
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.destroy();
    }
}
