//! The whole contract between the frame and a graphics API.
//!
//! A frame is a list of [`Pass`]es, and a back end is an interpreter of that list. Both follow
//! WGSL's conventions: clip +Y is up, depth runs from 0 to 1, and row 0 of a texture is its top.

#![cfg_attr(not(all(feature = "vulkan", feature = "gl")), allow(dead_code, unused_variables))]

mod backend;
mod device;
mod error;
mod fit;
#[cfg(feature = "gl")]
mod gl;
mod open;
mod pass;
mod resource;
mod shader;
#[cfg(feature = "vulkan")]
mod vulkan;

pub use backend::Backend;
pub(crate) use device::{Device, DeviceDesc, FRAMES_IN_FLIGHT};
pub use device::{DeviceInfo, ForcedPaths, PassTime, Window};
#[cfg(any(feature = "vulkan", feature = "gl"))]
use device::{MAX_TIMED_PASSES, pass_times};
pub use error::{GpuError, ValidationLog};
pub(crate) use open::open;
pub(crate) use pass::*;
pub(crate) use resource::*;
pub use resource::{Blend, Format};
pub(crate) use shader::ShaderModule;
pub use shader::ShadingLanguage;
#[cfg(any(feature = "vulkan", feature = "gl"))]
pub(crate) use shader::SlotKind;
