//! The cluster builder: lights and a view in, GPU-ready light lists out.
//!
//! ```
//! use froxel::{Camera, ClusterBuilder, Light, LightSet, Projection, View, glam::Vec3};
//!
//! let mut lights = LightSet::new();
//! let lamp = lights.add(Light::point(Vec3::new(0.0, 1.0, -8.0), Vec3::ONE, 60.0).with_range(5.0))?;
//! let lens = Projection::perspective(1.0, 16.0 / 9.0, 0.1, 500.0);
//! let view = View { camera: Camera::look_at(Vec3::ZERO, Vec3::NEG_Z, lens), exposure: 1.0 };
//!
//! let mut builder = ClusterBuilder::new();
//! let clusters = builder.build(&lights, &view)?;
//! let cell = clusters.params().cell_at(Vec3::new(1.0, 0.0, -8.0));
//! assert!(clusters.list(cell).map(|index| clusters.handle(index)).eq([lamp]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A build fills three buffers, which [`WGSL`] reads with the help of [`ClusterParams`]:
//!
//! ```text
//! cells    [offset, count] at (slice * rows + row) * columns + column
//!              |
//! indices  ... 0 2 5 ...      each list nearest first, 16 or 32 bits an index
//!              |
//! lights   extra directional lights | local light 0, 1, 2, ... nearest first
//! ```
//!
//! [`ClusterBuilder::build`] keeps them in the builder. [`ClusterBuilder::assign`] followed by
//! [`Assignment::write`] puts them straight into mapped memory.

mod block;
mod budget;
mod builder;
mod cone;
mod crew;
mod cull;
mod frame;
mod grid;
mod intersect;
mod lists;
mod merge;
mod output;
mod pack;
mod region;
mod simd;
mod sort;
mod spans;
mod staffing;
mod transpose;
mod volume;

pub use budget::Budget;
pub use builder::ClusterBuilder;
pub use crew::thread_pool;
pub use grid::{ClusterParams, Grid};
pub use output::{Assignment, BufferSizes, BuildStats, Cell, ClusterBuffers, Clusters, StageTimes};
pub use pack::pack_all_local;
pub use rayon::ThreadPool;
pub use simd::SimdLevel;

use crate::camera::CameraError;

/// The shader module that reads a build: its structs, bindings, lookup and falloff.
pub const WGSL: &str = include_str!("../../shaders/clusters.wgsl");

/// The most (cluster, light) pairs in one build.
pub const MAX_INDICES: usize = 32 << 20;

/// The most clusters in a [`Grid`].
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
    /// A buffer is shorter than [`Assignment::sizes`] asked for.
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
