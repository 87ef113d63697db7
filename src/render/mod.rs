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

mod context;
mod environment;
mod error;
mod frame;
pub mod graph;
mod illuminance;
mod inspect;
mod live;
mod options;
mod passes;
mod renderer;
mod report;
mod settings;
#[cfg(test)]
mod shader_tests;
mod view;
mod world;

pub use error::{RenderError, ShaderError};
pub use graph::{built_in_shaders, cluster_module};
pub(crate) use illuminance::mean_illuminance;
pub use inspect::{LightCounts, Verification};
pub use options::RendererOptions;
pub use passes::{PassHandle, PassInputs, PassPoint};
pub use renderer::Renderer;
pub use report::FrameReport;
pub use settings::{DebugView, Exposure, Fog, Metering, Settings, Shading, Shadows, Sky, ToneMap};
pub use view::{Region, SceneView, ViewTarget};

pub use crate::gpu::{
    Backend, DeviceInfo, ForcedPaths, GpuError, PassTime, ShadingLanguage, ValidationLog, Window,
};
pub use environment::EnvironmentMap;
