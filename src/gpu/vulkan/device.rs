//! The device contract on Vulkan: frames in flight, and their fences.

use std::sync::Arc;

use ash::vk;
use glam::UVec2;

use super::{
    command::Recorder,
    context::Context,
    descriptor::{self, DescriptorCache},
    resource::Resources,
    surface::Swapchain,
};
use crate::gpu::*;

/// What one frame in flight owns. All of it is free for reuse once `fence` has signalled.
#[derive(Default)]
struct FrameSlot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    image_acquired: vk::Semaphore,
    timestamps: vk::QueryPool,
    /// Descriptor pools that this frame was the last to use.
    retired: Vec<vk::DescriptorPool>,
    /// The names of the timed passes, while the frame is in flight.
    in_flight: Option<Vec<&'static str>>,
    dropped: Vec<ResourceId>,
}

pub(in crate::gpu) struct VulkanDevice {
    frames: [FrameSlot; FRAMES_IN_FLIGHT],
    slot: usize,
    timings: Vec<Vec<PassTime>>,
    owners: Owners,
    descriptors: DescriptorCache,
    swapchain: Option<Swapchain>,
    resources: Resources,
    context: Arc<Context>,
}

impl VulkanDevice {
    pub fn new(desc: &DeviceDesc) -> Result<Self, GpuError> {
        let context = Arc::new(Context::new(desc)?);
        let mut this = Self {
            frames: Default::default(),
            slot: 0,
            timings: Vec::new(),
            owners: Owners::new(),
            descriptors: DescriptorCache::new(&context),
            swapchain: desc.window.is_some().then(|| Swapchain::new(context.clone())),
            resources: Resources::new(context.clone())?,
            context,
        };
        let device = &this.context.device;
        for frame in &mut this.frames {
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(this.context.family);
            let timestamps = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(MAX_TIMED_PASSES as u32 + 1);
            // SAFETY: the create infos are complete, and `drop` destroys whatever was made.
            unsafe {
                frame.pool = device.create_command_pool(&pool, None)?;
                let commands = vk::CommandBufferAllocateInfo::default()
                    .command_pool(frame.pool)
                    .command_buffer_count(1);
                frame.commands = device.allocate_command_buffers(&commands)?[0];
                frame.fence = device.create_fence(&Default::default(), None)?;
                frame.image_acquired = device.create_semaphore(&Default::default(), None)?;
                frame.timestamps = device.create_query_pool(&timestamps, None)?;
            }
        }
        Ok(this)
    }

    /// Waits for the frame in a slot, if there is one, and frees what only it still used.
    fn finish(&mut self, slot: usize) -> Result<(), GpuError> {
        let (device, frame) = (&self.context.device, &mut self.frames[slot]);
        let Some(names) = &frame.in_flight else { return Ok(()) };
        let mut ticks = vec![0u64; names.len() + 1];
        // SAFETY: the fence was submitted, and after it every timestamp has been written.
        unsafe {
            device.wait_for_fences(&[frame.fence], true, u64::MAX)?;
            device.reset_fences(&[frame.fence])?;
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            device.get_query_pool_results(frame.timestamps, 0, &mut ticks, flags)?;
        }
        self.timings.push(pass_times(names, &ticks, self.context.limits.timestamp_period.into()));
        frame.in_flight = None;
        descriptor::destroy(device, frame.retired.drain(..));
        for resource in frame.dropped.drain(..) {
            self.resources.destroy(resource);
        }
        Ok(())
    }
}

impl Device for VulkanDevice {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn create_buffer(&mut self, desc: &BufferDesc) -> Result<Owned<BufferId>, GpuError> {
        Ok(self.owners.own(self.resources.create_buffer(desc)?, ResourceId::Buffer))
    }

    fn create_texture(&mut self, desc: &TextureDesc) -> Result<Owned<TextureId>, GpuError> {
        Ok(self.owners.own(self.resources.create_texture(desc)?, ResourceId::Texture))
    }

    fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<Owned<SamplerId>, GpuError> {
        Ok(self.owners.own(self.resources.create_sampler(desc)?, ResourceId::Sampler))
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc) -> Result<Owned<PipelineId>, GpuError> {
        Ok(self.owners.own(self.resources.create_pipeline(desc)?, ResourceId::Pipeline))
    }

    fn buffer_size(&self, buffer: BufferId) -> u64 {
        self.resources.buffers[buffer].size
    }

    fn texture_desc(&self, texture: TextureId) -> TextureDesc {
        self.resources.textures[texture].desc
    }

    fn map(&mut self, buffers: &[BufferId]) -> Vec<&mut [u8]> {
        // SAFETY: a mapping lasts as long as its buffer, which only `&mut self` can destroy.
        unsafe { Mapping::borrow_all(buffers, |id| self.resources.buffers[id].mapping) }
    }

    fn begin_frame(&mut self) -> Result<usize, GpuError> {
        self.finish(self.slot)?;
        Ok(self.slot)
    }

    fn submit(&mut self, passes: &[Pass]) -> Result<(), GpuError> {
        let frame = &mut self.frames[self.slot];
        // Everything that bad input can fail comes first, so that a refused frame changes nothing.
        let bound = self.descriptors.bind_passes(&self.context.device, &self.resources, passes)?;
        let presents = passes.iter().any(|pass| matches!(pass.work, Work::Present(_)));
        let target = match &mut self.swapchain {
            Some(swapchain) if presents => swapchain.acquire(frame.image_acquired)?,
            _ => None,
        };
        let recorder = Recorder::new(
            &self.context.device,
            frame.commands,
            frame.timestamps,
            &mut self.resources,
        );
        // SAFETY: the slot's last frame has finished.
        unsafe { self.context.device.reset_command_pool(frame.pool, Default::default())? };
        let timed = recorder.record(passes, &bound, target)?;

        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(frame.commands)];
        let semaphore = |semaphore, stage| {
            [vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)]
        };
        let acquired = semaphore(frame.image_acquired, vk::PipelineStageFlags2::TRANSFER);
        let drawn = target.map(|to| semaphore(to.drawn, vk::PipelineStageFlags2::ALL_COMMANDS));
        let mut submit = vk::SubmitInfo2::default().command_buffer_infos(&commands);
        if let Some(drawn) = &drawn {
            submit = submit.wait_semaphore_infos(&acquired).signal_semaphore_infos(drawn);
        }
        puffin::profile_scope!("queue");
        // SAFETY: the command buffer is complete, and `begin_frame` left the fence unsignalled.
        unsafe { self.context.device.queue_submit2(self.context.queue, &[submit], frame.fence)? };
        frame.in_flight = Some(timed);
        frame.retired.append(&mut self.descriptors.retired);
        frame.dropped.extend(self.owners.take_dropped());
        self.slot = (self.slot + 1) % FRAMES_IN_FLIGHT;
        if let Some((swapchain, target)) = self.swapchain.as_mut().zip(target) {
            swapchain.present(target);
        }
        Ok(())
    }

    fn wait_idle(&mut self) -> Result<(), GpuError> {
        (0..FRAMES_IN_FLIGHT).try_for_each(|age| self.finish((self.slot + age) % FRAMES_IN_FLIGHT))
    }

    fn resize(&mut self, size: UVec2, vsync: bool) {
        if let Some(swapchain) = &mut self.swapchain {
            swapchain.configure(size, vsync);
        }
    }

    fn take_timings(&mut self) -> Vec<Vec<PassTime>> {
        std::mem::take(&mut self.timings)
    }

    fn memory_in_use(&self) -> u64 {
        self.resources.memory_in_use()
    }
}

impl Drop for VulkanDevice {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: an idle or lost device uses none of these, and null handles may be destroyed.
        unsafe {
            device.device_wait_idle().ok();
            self.descriptors.retire();
            descriptor::destroy(device, self.descriptors.retired.drain(..));
            for frame in &mut self.frames {
                descriptor::destroy(device, frame.retired.drain(..));
                device.destroy_query_pool(frame.timestamps, None);
                device.destroy_semaphore(frame.image_acquired, None);
                device.destroy_fence(frame.fence, None);
                device.destroy_command_pool(frame.pool, None);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validation_reports_a_deliberate_hazard() {
        let log = ValidationLog::default();
        let desc = DeviceDesc { validation: Some(log.clone()), ..Default::default() };
        let mut gpu = VulkanDevice::new(&desc).unwrap();
        let desc = BufferDesc { name: "hazard", size: 256, memory: Memory::Device };
        let owned = gpu.create_buffer(&desc).unwrap();
        let buffer = gpu.resources.buffers[owned.id()].raw;
        let (device, commands) = (&gpu.context.device, gpu.frames[0].commands);
        // SAFETY: the two unordered writes are recorded and never submitted.
        unsafe {
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            device.cmd_fill_buffer(commands, buffer, 0, 256, 1);
            device.cmd_fill_buffer(commands, buffer, 0, 256, 2);
        }
        assert!(log.messages().concat().contains("WRITE_AFTER_WRITE"), "{:?}", log.messages());
    }

    #[test]
    fn a_lost_device_and_exhausted_memory_are_typed() {
        assert_eq!(GpuError::from(vk::Result::ERROR_DEVICE_LOST), GpuError::DeviceLost);
        assert_eq!(GpuError::from(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY), GpuError::OutOfMemory);
    }
}
