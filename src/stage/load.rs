//! A stage from a file.

use std::path::Path;

use super::playback::Stage;
use crate::import::{Gltf, ImportError, ImportOptions, load_gltf_with_progress};

/// These need the `gltf` feature.
impl Stage {
    /// Loads a `.gltf` or `.glb` file, posed at time 0. For other [`ImportOptions`], make the stage
    /// from the result of [`load_gltf`](crate::import::load_gltf).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        Self::load_with_progress(path, |_| {})
    }

    /// Like [`Self::load`], and tells `progress` the share that is done, rising from 0 to 1. The
    /// calls come from any thread, one at a time.
    pub fn load_with_progress(
        path: impl AsRef<Path>,
        progress: impl Fn(f32) + Sync,
    ) -> Result<Self, ImportError> {
        load_gltf_with_progress(path, &ImportOptions::default(), progress).map(Self::from)
    }
}

impl From<Gltf> for Stage {
    fn from(gltf: Gltf) -> Self {
        Self {
            cameras: gltf.cameras,
            animation: gltf.animation,
            warnings: gltf.warnings,
            light_numbers: gltf.light_nodes.into_iter().collect(),
            first_scattered_number: gltf.node_count,
            ..Self::new(gltf.scene)
        }
    }
}
