//! The whole contract between the frame and a graphics API.
//!
//! A frame is a list of [`Pass`]es, and a back end is an interpreter of that list. Both follow
//! WGSL's conventions: clip +Y is up, depth runs from 0 to 1, and row 0 of a texture is its top.

#![cfg_attr(not(all(feature = "vulkan", feature = "gl")), allow(dead_code, unused_variables))]

mod error;
#[cfg(feature = "gl")]
mod gl;
mod pass;
mod resource;
mod shader;
#[cfg(feature = "vulkan")]
mod vulkan;

use std::{fmt, sync::Arc, time::Duration};

use glam::UVec2;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

pub use error::{GpuError, ValidationLog};
pub(crate) use pass::*;
pub(crate) use resource::*;
pub use shader::ShadingLanguage;
pub(crate) use shader::{Shader, SlotKind};

/// How many frames the CPU may record before it waits for the GPU.
pub(crate) const FRAMES_IN_FLIGHT: usize = 3;

/// Passes past this many in a frame run untimed.
const MAX_TIMED_PASSES: usize = 63;

pub(crate) trait Device {
    fn info(&self) -> &DeviceInfo;
    fn create_buffer(&mut self, desc: &BufferDesc) -> Result<Owned<BufferId>, GpuError>;
    fn create_texture(&mut self, desc: &TextureDesc) -> Result<Owned<TextureId>, GpuError>;
    fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<Owned<SamplerId>, GpuError>;
    fn create_pipeline(&mut self, desc: &PipelineDesc) -> Result<Owned<PipelineId>, GpuError>;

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

/// A graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Backend {
    /// Vulkan 1.3.
    Vulkan,
    /// OpenGL 4.5.
    Gl,
}

impl Backend {
    /// Every back end, in order of preference.
    pub const ALL: [Self; 2] = [Self::Vulkan, Self::Gl];
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::Gl => "OpenGL",
        })
    }
}

/// The device that a renderer draws with.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The API in use.
    pub backend: Backend,
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it is a CPU that stands in for a GPU.
    pub software: bool,
    /// Whether compute shaders have subgroup votes, ballots, shuffles and arithmetic.
    pub subgroups: bool,
    /// Whether shaders read mapped buffers as fast as they read any other.
    pub mapped_memory_is_local: bool,
    /// The largest width or height of a texture, and so of the picture.
    pub max_texture_size: u32,
    /// The largest buffer that a shader can read, in bytes.
    pub max_storage_buffer_size: u64,
}

impl DeviceInfo {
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
pub struct PassTime {
    /// The pass's name. Several passes of a frame may share one.
    pub name: &'static str,
    /// From the end of the pass before it to its own end.
    pub duration: Duration,
}

/// Pairs pass names with the timestamps around them, of which there is one more.
fn pass_times(names: &[&'static str], ticks: &[u64], tick_ns: f64) -> Vec<PassTime> {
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
}

/// Opens the named back end. With none named, a real GPU comes before the order of preference.
pub(crate) fn open(
    backend: Option<Backend>,
    desc: &DeviceDesc,
) -> Result<Box<dyn Device>, GpuError> {
    if let Some(backend) = backend {
        return open_backend(backend, desc);
    }
    let vulkan = match open_backend(Backend::Vulkan, desc) {
        Ok(device) if !device.info().software => return Ok(device),
        Err(error @ GpuError::ValidationUnavailable(_)) => return Err(error),
        other => other,
    };
    match (vulkan, open_backend(Backend::Gl, desc)) {
        (Ok(vulkan), Ok(gl)) if gl.info().software => Ok(vulkan),
        (_, Ok(device)) | (Ok(device), _) => Ok(device),
        (Err(GpuError::NoDevice(vulkan)), Err(GpuError::NoDevice(gl))) => {
            Err(GpuError::NoDevice(format!("{vulkan}; {gl}")))
        }
        (Err(GpuError::NoDevice(_)), Err(error)) | (Err(error), Err(_)) => Err(error),
    }
}

fn open_backend(backend: Backend, desc: &DeviceDesc) -> Result<Box<dyn Device>, GpuError> {
    match backend {
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => Ok(Box::new(vulkan::VulkanDevice::new(desc)?)),
        #[cfg(feature = "gl")]
        Backend::Gl => Ok(Box::new(gl::GlDevice::new(desc)?)),
        #[cfg(not(all(feature = "vulkan", feature = "gl")))]
        _ => Err(GpuError::no_device(backend, "its cargo feature is off")),
    }
}
