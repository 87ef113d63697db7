//! What the jobs of a build read: its view, its lights, and the output of earlier stages.

use std::sync::Arc;

use super::job_outputs::JobOutputs;
use super::pair_limit::PairLimit;
use super::region::Region;
use super::shell::Shell;
use super::visible::Chunk;
use super::volume::ViewVolume;
use crate::light::Bounds;

#[derive(Default)]
pub(super) struct BuildState {
    pub volume: ViewVolume,
    /// Held only during a build, so that the set can be edited in place afterwards.
    pub bounds: Option<Arc<Bounds>>,
    pub enabled: usize,
    /// The root of the exposure, if any light's range depends on it.
    pub glow_scale: Option<f32>,
    /// The cull's output, in runs of rows.
    pub chunks: JobOutputs<Chunk>,
    /// The sort's output, in shells of distance.
    pub shells: JobOutputs<Shell>,
    /// How many of the nearest lights get references.
    pub kept: usize,
    pub regions: Vec<Region>,
    /// The threads that share the regions.
    pub seats: usize,
    pub pair_limit: PairLimit,
}

impl BuildState {
    pub fn bounds(&self) -> &Bounds {
        self.bounds.as_ref().expect("a build is running")
    }

    /// Whether indices need more than 16 bits.
    pub fn is_wide(&self) -> bool {
        self.kept > 1 << 16
    }
}
