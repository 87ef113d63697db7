use glam::UVec2;

use crate::{RendererOptions, import::ImportOptions, non_exhaustive::NonExhaustive};

/// How the viewer starts and ends.
#[derive(Clone, Debug)]
pub struct ViewerOptions {
    /// The window's size in logical pixels, which a HiDPI display scales up.
    pub size: UVec2,
    /// The back end, validation, and the shader folder, which is watched for changes.
    pub renderer: RendererOptions,
    /// Closes the window after this many frames.
    pub frames: Option<u64>,
    /// Whether the flame graph is open at first.
    pub flame_graph: bool,
    /// For files that are dropped on the window, or loaded again.
    pub import: ImportOptions,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for ViewerOptions {
    fn default() -> Self {
        Self {
            size: UVec2::new(1280, 720),
            renderer: RendererOptions::default(),
            frames: None,
            flame_graph: false,
            import: ImportOptions::default(),
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}
