//! What a back end implements, and what it says about itself.

use std::{sync::Arc, time::Duration};

use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::backend::Backend;
use super::error::{GpuError, ValidationLog};
use super::pass::Pass;
use super::resource::*;
use crate::non_exhaustive::NonExhaustive;

/// How many frames the CPU may record before it waits for the GPU.
pub(crate) const FRAMES_IN_FLIGHT: usize = 3;

/// Passes past this many in a frame run untimed. Neighbours of one name are timed as one.
pub(super) const MAX_TIMED_PASSES: usize = 255;

pub(crate) trait Device {
    fn info(&self) -> &DeviceInfo;
    fn create_buffer(&mut self, desc: &BufferDesc) -> Result<Owned<BufferId>, GpuError>;
    fn create_texture(&mut self, desc: &TextureDesc) -> Result<Owned<TextureId>, GpuError>;
    fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<Owned<SamplerId>, GpuError>;
    fn create_pipeline(&mut self, desc: &PipelineDesc) -> Result<Owned<PipelineId>, GpuError>;

    fn buffer_size(&self, buffer: BufferId) -> u64;
    fn texture_desc(&self, texture: TextureId) -> TextureDesc;

    /// The bytes of distinct host-visible buffers that no frame in flight uses.
    fn map(&mut self, buffers: &[BufferId]) -> Vec<&mut [u8]>;

    /// Waits for the fence of the frame that last used the next slot, and returns that slot.
    fn begin_frame(&mut self) -> Result<usize, GpuError>;

    /// Runs the passes in order, in the slot that `begin_frame` returned.
    fn submit(&mut self, passes: &[Pass]) -> Result<(), GpuError>;

    /// Waits until every submitted frame has finished.
    fn wait_idle(&mut self) -> Result<(), GpuError>;

    /// Sets the window surface's size in pixels, and whether presenting waits for the display.
    fn resize(&mut self, size: UVec2, vsync: bool);

    /// The pass times of each frame that has finished since the last call.
    fn take_timings(&mut self) -> Vec<Vec<PassTime>>;

    /// Bytes in live buffers and textures.
    fn memory_in_use(&self) -> u64;
}

/// The device that a renderer draws with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The API in use.
    pub backend: Backend,
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a CPU that stands in for a GPU.
    pub software: bool,
    /// Whether it may be one of the software drivers that end a long loop early.
    pub cuts_loops_short: bool,
    /// Whether compute shaders have subgroup votes, ballots, shuffles and arithmetic.
    pub subgroups: bool,
    /// The lanes in a subgroup, if it has those.
    pub subgroup_size: u32,
    /// Whether shaders read mapped buffers as fast as they read any other.
    pub mapped_memory_is_local: bool,
    /// The largest width or height of a texture, and so of the picture.
    pub max_texture_size: u32,
    /// The largest buffer that a shader can read, in bytes.
    pub max_storage_buffer_size: u64,
}

/// Paths that a renderer takes only on some devices, so that a test can take them on any.
#[derive(Clone, Copy, Debug, Default)]
pub struct ForcedPaths {
    /// Copies each frame's data to the device, as where mapped memory is slow to read.
    pub staged_streams: bool,
    /// Lights each pixel on its own, as where there are no subgroup operations.
    pub no_subgroups: bool,
    /// Lets brute force shade every light, as on a GPU. A software driver then loses those past
    /// about 45,000.
    pub whole_loops: bool,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl DeviceInfo {
    pub(super) fn with(self, forced: ForcedPaths) -> Self {
        Self {
            mapped_memory_is_local: self.mapped_memory_is_local && !forced.staged_streams,
            subgroups: self.subgroups && !forced.no_subgroups,
            cuts_loops_short: self.cuts_loops_short && !forced.whole_loops,
            ..self
        }
    }

    pub(crate) fn check_storage(&self, what: &'static str, bytes: usize) -> Result<(), GpuError> {
        let (needed, limit) = (bytes as u64, self.max_storage_buffer_size);
        if needed > limit {
            return Err(GpuError::Limit { what, unit: "bytes", needed, limit });
        }
        Ok(())
    }

    pub(crate) fn check_size(&self, what: &'static str, size: UVec2) -> Result<(), GpuError> {
        let (needed, limit) = (size.max_element().into(), self.max_texture_size.into());
        if needed > limit {
            return Err(GpuError::Limit { what, unit: "pixels a side", needed, limit });
        }
        Ok(())
    }
}

/// How long the GPU spent on one pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassTime {
    /// The pass's name. Several passes of a frame may share one.
    pub name: &'static str,
    /// From the end of the pass before it to its own end.
    pub duration: Duration,
}

/// Pairs pass names with the timestamps around them, of which there is one more.
pub(super) fn pass_times(names: &[&'static str], ticks: &[u64], tick_ns: f64) -> Vec<PassTime> {
    let time = |(&name, ends): (&&'static str, &[u64])| PassTime {
        name,
        duration: Duration::from_nanos((ends[1].saturating_sub(ends[0]) as f64 * tick_ns) as u64),
    };
    names.iter().zip(ticks.windows(2)).map(time).collect()
}

/// A window to draw in, such as winit's.
pub trait Window: HasWindowHandle + HasDisplayHandle {}
impl<T: HasWindowHandle + HasDisplayHandle> Window for T {}

#[derive(Clone, Default)]
pub(crate) struct DeviceDesc {
    /// Shared so that the window outlives its surface.
    pub window: Option<Arc<dyn Window>>,
    pub validation: Option<ValidationLog>,
    pub forced: ForcedPaths,
}
