//! The device contract on OpenGL: frames in flight, and their fences.

use glam::UVec2;
use glow::HasContext;

use super::{command, context::Context, pipeline, resource::Resources};
use crate::gpu::*;

struct FrameSlot {
    timestamps: Vec<glow::Query>,
    /// The frame's fence and the names of its timed passes, while it is in flight.
    in_flight: Option<(glow::Fence, Vec<&'static str>)>,
    dropped: Vec<ResourceId>,
}

pub(in crate::gpu) struct GlDevice {
    frames: Vec<FrameSlot>,
    slot: usize,
    timings: Vec<Vec<PassTime>>,
    owners: Owners,
    resources: Resources,
    /// Destroying it frees every GL object that is left.
    context: Context,
}

impl GlDevice {
    pub fn new(desc: &DeviceDesc) -> Result<Self, GpuError> {
        let context = Context::new(desc)?;
        let frame = |_| {
            // SAFETY: the new context is current.
            let timestamps = (0..=MAX_TIMED_PASSES).map(|_| unsafe { context.gl.create_query() });
            let timestamps = timestamps.collect::<Result<_, _>>().map_err(GpuError::Driver)?;
            Ok(FrameSlot { timestamps, in_flight: None, dropped: Vec::new() })
        };
        Ok(Self {
            frames: (0..FRAMES_IN_FLIGHT).map(frame).collect::<Result<_, GpuError>>()?,
            slot: 0,
            timings: Vec::new(),
            owners: Owners::new(),
            resources: Resources::default(),
            context,
        })
    }

    /// Waits for the frame in a slot, if there is one, and frees what only it still used.
    fn finish(&mut self, slot: usize) -> Result<(), GpuError> {
        let (gl, frame) = (self.context.current()?, &mut self.frames[slot]);
        let Some((fence, names)) = frame.in_flight.take() else { return Ok(()) };
        let mut ticks = vec![0u64; names.len() + 1];
        // SAFETY: the context is current. With no query buffer bound, the "offset" is the address
        // that receives the result.
        unsafe {
            while gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, i32::MAX)
                == glow::TIMEOUT_EXPIRED
            {}
            gl.delete_sync(fence);
            for (tick, &query) in ticks.iter_mut().zip(&frame.timestamps) {
                let address = std::ptr::from_mut(tick).expose_provenance();
                gl.get_query_parameter_u64_with_offset(query, glow::QUERY_RESULT, address);
            }
        }
        self.timings.push(pass_times(&names, &ticks, 1.0));
        for resource in frame.dropped.drain(..) {
            self.resources.destroy(gl, resource);
        }
        Ok(())
    }

    /// Takes ownership of a new resource, so that it is freed even if making it raised an error.
    fn own<Id: Copy>(&self, id: Id, kind: fn(Id) -> ResourceId) -> Result<Owned<Id>, GpuError> {
        let owned = self.owners.own(id, kind);
        self.context.take_error().map(|()| owned)
    }
}

impl Device for GlDevice {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn create_buffer(&mut self, desc: &BufferDesc) -> Result<Owned<BufferId>, GpuError> {
        let id = self.resources.create_buffer(self.context.current()?, desc)?;
        self.own(id, ResourceId::Buffer)
    }

    fn create_texture(&mut self, desc: &TextureDesc) -> Result<Owned<TextureId>, GpuError> {
        self.context.info.check_size(desc.name, desc.size)?;
        let id = self.resources.create_texture(self.context.current()?, desc)?;
        self.own(id, ResourceId::Texture)
    }

    fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<Owned<SamplerId>, GpuError> {
        let anisotropy = desc.anisotropy(self.context.max_anisotropy);
        let id = self.resources.create_sampler(self.context.current()?, desc, anisotropy)?;
        self.own(id, ResourceId::Sampler)
    }

    fn create_pipeline(&mut self, desc: &PipelineDesc) -> Result<Owned<PipelineId>, GpuError> {
        let id = self
            .resources
            .pipelines
            .insert(pipeline::Pipeline::new(self.context.current()?, desc)?);
        self.own(id, ResourceId::Pipeline)
    }

    fn buffer_size(&self, buffer: BufferId) -> u64 {
        self.resources.buffers[buffer].size
    }

    fn texture_desc(&self, texture: TextureId) -> TextureDesc {
        self.resources.textures[texture].desc
    }

    fn map(&mut self, buffers: &[BufferId]) -> Vec<&mut [u8]> {
        // SAFETY: a persistent mapping lasts as long as its buffer, which only `&mut self` can destroy.
        unsafe { Mapping::borrow_all(buffers, |id| self.resources.buffers[id].mapping) }
    }

    fn begin_frame(&mut self) -> Result<usize, GpuError> {
        self.finish(self.slot)?;
        Ok(self.slot)
    }

    fn submit(&mut self, passes: &[Pass]) -> Result<(), GpuError> {
        let (gl, frame) = (self.context.current()?, &mut self.frames[self.slot]);
        let mut timed = Vec::new();
        // SAFETY: the context is current, and the queries are its own.
        let timestamp =
            |index: usize| unsafe { gl.query_counter(frame.timestamps[index], glow::TIMESTAMP) };
        timestamp(0);
        let ran = with_timing(passes).try_for_each(|(pass, is_timed)| {
            command::run(&self.context, &self.resources, pass)?;
            if is_timed && timed.len() < MAX_TIMED_PASSES {
                timed.push(pass.name);
                timestamp(timed.len());
            }
            Ok(())
        });
        // Fenced even after a failure, since the passes before it are running.
        // SAFETY: the context is current.
        let fence = unsafe {
            let fence = gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0);
            gl.flush();
            fence
        };
        frame.in_flight = fence.ok().map(|fence| (fence, timed));
        let ran = self.context.take_error().and(ran);
        if ran.is_ok() {
            frame.dropped.extend(self.owners.take_dropped());
        }
        self.slot = (self.slot + 1) % FRAMES_IN_FLIGHT;
        ran
    }

    fn wait_idle(&mut self) -> Result<(), GpuError> {
        (0..FRAMES_IN_FLIGHT).try_for_each(|age| self.finish((self.slot + age) % FRAMES_IN_FLIGHT))
    }

    fn resize(&mut self, size: UVec2, vsync: bool) {
        self.context.resize(size, vsync);
    }

    fn take_timings(&mut self) -> Vec<Vec<PassTime>> {
        std::mem::take(&mut self.timings)
    }

    fn memory_in_use(&self) -> u64 {
        self.resources.memory_in_use()
    }
}
