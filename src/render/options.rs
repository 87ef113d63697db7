//! What is fixed when a renderer is made.

use std::path::PathBuf;

use crate::gpu::{Backend, ForcedPaths, ValidationLog};
use crate::non_exhaustive::NonExhaustive;

/// What is fixed when a renderer is made.
#[derive(Clone, Debug, Default)]
pub struct RendererOptions {
    /// `None` takes Vulkan, else OpenGL, and a real GPU before a software one.
    pub backend: Option<Backend>,
    /// Turns on Vulkan's validation layer, with synchronization checks, or OpenGL's debug output.
    pub validation: Option<ValidationLog>,
    /// A folder whose `.wgsl` files replace the shaders of the same names.
    pub shader_overrides: Option<PathBuf>,
    /// Takes the paths that other devices would, to test them on this one.
    pub forced_paths: ForcedPaths,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}
