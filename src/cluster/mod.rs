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

mod assigner;
mod block;
mod budget;
mod builder;
mod cone;
mod counting_sort;
mod crew;
mod cull;
mod error;
mod grid;
mod intersect;
mod job_outputs;
mod lists;
mod merge;
mod output;
mod pack;
mod pair_limit;
mod params;
mod region;
mod scheduler;
mod shell;
mod simd;
mod sort;
mod spans;
mod stages;
mod state;
mod stats;
mod transpose;
mod visible;
mod volume;

pub use budget::Budget;
pub use builder::ClusterBuilder;
pub use crew::thread_pool;
pub use error::{ClusterError, MAX_CLUSTERS, MAX_INDICES};
pub use grid::Grid;
pub use merge::Cell;
pub use output::{Assignment, BufferSizes, ClusterBuffers, Clusters};
pub use pack::pack_all_local;
pub use params::{ClusterParams, WGSL};
pub use rayon::ThreadPool;
pub use simd::SimdLevel;
pub use stats::{BuildStats, StageTimes};
