//! The hard limits, and the errors that name them.

use crate::camera::CameraError;

/// The most (cluster, light) pairs in one build.
pub const MAX_INDICES: usize = 32 << 20;

/// The most clusters in a [`Grid`](super::Grid).
pub const MAX_CLUSTERS: usize = 1 << 20;

/// Why a build or a setting was refused. The builder stays usable.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// The view is degenerate.
    #[error(transparent)]
    Camera(#[from] CameraError),
    /// The grid has no clusters, or more than [`MAX_CLUSTERS`].
    #[error("a grid of {}x{}x{} is outside the limit of 1 to {MAX_CLUSTERS} clusters", .0[0], .0[1], .0[2])]
    GridSize([u32; 3]),
    /// The grid's depths are not positive and finite.
    #[error("the grid's first depth and horizon must be positive and finite")]
    GridDepth,
    /// The lists would hold more than [`MAX_INDICES`].
    #[error(
        "the light lists pass the limit of {MAX_INDICES} indices: \
         use shorter ranges, a coarser grid or a budget"
    )]
    TooManyIndices,
    /// A buffer is shorter than [`Assignment::sizes`](super::Assignment::sizes) asked for.
    #[error("the {buffer} buffer has room for {given} elements, but {needed} are needed")]
    BufferTooSmall {
        /// Which buffer.
        buffer: &'static str,
        /// The elements that the build needs.
        needed: usize,
        /// The elements that it has.
        given: usize,
    },
    /// The system would not start a pool's threads.
    #[error("cannot start the thread pool: {0}")]
    ThreadPool(String),
}
