//! Clustered lighting for thousands of moving lights.
//!
//! | Module | What it is | Feature |
//! |---|---|---|
//! | [`camera`], [`light`], [`cluster`] | Lights and a camera in, GPU-ready light lists out | always |
//! | `scene` | Meshes, materials and instances | `scene` |
//! | `import` | Files in, scene values out | `gltf` |
//! | `render` | The renderer, in a window or headless | `vulkan`, `gl` |
//! | `Stage` | A scene with cameras and animation: a file, or the demo town | `scene`, `gltf`, `demo` |
//! | `viewer` | A window with cameras, controls and a flame graph | `viewer` |
//!
//! Conventions are glTF's: metres, right-handed, +Y up, cameras and spots look down -Z, candela for
//! point and spot lights, and lux for directional ones. [`cluster`] opens with an example.

pub mod camera;
pub mod cluster;
mod jobs;
pub mod light;
mod non_exhaustive;

pub use camera::{Camera, CameraError, DepthConvention, Frustum, Projection, View};
pub use cluster::{
    Budget, BuildStats, ClusterBuilder, ClusterError, ClusterParams, Clusters, Grid,
};
pub use glam;
pub use light::{
    ForwardLightBlock, GpuLight, Light, LightError, LightHandle, LightKind, LightQueue, LightSet,
};

#[cfg(feature = "scene")]
mod ranges;
#[cfg(feature = "scene")]
mod raster;
#[cfg(feature = "scene")]
#[path = "scene/mod.rs"]
mod scene_values;
/// What the renderer draws: meshes, textures, materials, their instances, and lights.
///
/// A game fills a [`Scene`] itself. A [`Stage`] is a scene that is ready to show, with cameras and
/// animation: the demo town, or a glTF file.
#[cfg(feature = "scene")]
pub mod scene {
    #[cfg(feature = "gltf")]
    pub use crate::import::{ImportError, ImportErrorKind};
    pub use crate::scene_values::*;
    pub use crate::stage::{Simulation, Snapshot, Stage};
    pub use crate::trace::RayHit;
}
#[cfg(feature = "scene")]
pub use scene::{Instance, Material, Mesh, Scene, Stage};

#[cfg(any(feature = "gltf", feature = "render"))]
pub mod import;

#[cfg(feature = "scene")]
mod trace;

#[cfg(feature = "render")]
#[allow(unsafe_code)]
mod gpu;
#[cfg(feature = "render")]
pub mod render;
#[cfg(feature = "render")]
pub use {
    image,
    render::{Renderer, RendererOptions, Settings},
};

#[cfg(feature = "demo")]
mod demo;
#[cfg(feature = "scene")]
mod stage;

#[cfg(feature = "viewer")]
pub mod viewer;

/// Compiles the examples of the README and the manual.
#[cfg(all(doctest, feature = "vulkan"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/renderer.md")]
#[doc = include_str!("../docs/views-and-passes.md")]
struct Manual;
