//! The renderer: one frame, written once against the device contract, for Vulkan and OpenGL.
//!
//! ```no_run
//! use froxel::render::{Renderer, RendererOptions};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let stage = froxel::scene::Stage::demo();
//! let mut renderer = Renderer::headless(1280, 720, &RendererOptions::default())?;
//! renderer.render_still(&stage.scene, &stage.cameras[0])?.save("town.png")?;
//! # Ok(()) }
//! ```

mod assets;
mod context;
mod culling;
mod draws;
mod environment;
mod error;
mod exposure;
mod frame;
mod graph;
mod illuminance;
mod instances;
mod lighting;
mod lights;
mod loop_limit;
#[cfg(feature = "overlay")]
mod overlay;
mod pipelines;
mod post;
mod renderer;
mod report;
mod request;
mod settings;
mod shaders;
mod shadow;
mod still;
mod stream;
mod uniform;

pub use environment::EnvironmentMap;
pub use error::{RenderError, ShaderError};
pub(crate) use illuminance::mean_illuminance;
pub use renderer::{Renderer, RendererOptions};
pub use report::FrameReport;
pub use settings::{DebugView, Exposure, Fog, Metering, Settings, Shading, Shadows, Sky, ToneMap};
pub use shaders::{built_in_shaders, cluster_module};
pub use still::{LightCounts, Verification};

pub use crate::gpu::{
    Backend, DeviceInfo, GpuError, PassTime, ShadingLanguage, ValidationLog, Window,
};
