//! Clustered lighting for thousands of moving lights.

pub mod camera;
pub mod cluster;
pub mod light;

pub use camera::{Camera, CameraError, DepthConvention, Frustum, Projection, View};
pub use cluster::{
    Budget, BuildStats, ClusterBuilder, ClusterError, ClusterParams, Clusters, Grid,
};
pub use glam;
pub use light::{
    ForwardLightBlock, GpuLight, Light, LightError, LightHandle, LightKind, LightQueue, LightSet,
};

#[cfg(feature = "scene")]
pub mod scene;
#[cfg(feature = "scene")]
pub use scene::{Instance, Material, Mesh, Scene, Stage};

#[cfg(feature = "render")]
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
