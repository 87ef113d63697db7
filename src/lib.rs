//! Clustered lighting for thousands of moving lights.
//!
//! | Module | What it is | Feature |
//! |---|---|---|
//! | [`camera`], [`light`], [`cluster`] | Lights and a camera in, GPU-ready light lists out | always |
//! | `scene` | Meshes, materials, instances, the demo town and glTF import | `scene`, `gltf` |
//! | `render` | The renderer, in a window or headless | `vulkan`, `gl` |
//! | `viewer` | A window with cameras, controls and a flame graph | `viewer` |
//!
//! Conventions are glTF's: metres, right-handed, +Y up, cameras and spots look down -Z, candela for
//! point and spot lights, and lux for directional ones. [`cluster`] opens with an example.

pub mod camera;
pub mod cluster;
mod jobs;
pub mod light;
#[cfg_attr(not(feature = "scene"), allow(dead_code))]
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
mod raster;
#[cfg(feature = "scene")]
pub mod scene;
#[cfg(feature = "scene")]
pub use scene::{Instance, Material, Mesh, Scene, Stage};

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

#[cfg(feature = "viewer")]
pub mod viewer;

/// Compiles the examples of the README and the manual.
#[cfg(all(doctest, feature = "vulkan"))]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/renderer.md"))]
struct Manual;
