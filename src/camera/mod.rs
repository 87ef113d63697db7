//! Cameras, projections and frusta.
//!
//! View space is glTF's: right-handed, +Y up, looking down -Z. "Depth" is the distance along the
//! view direction, so it is positive in front of the camera.

mod error;
mod frustum;
mod matrices;
mod projection;
mod view;

pub use error::CameraError;
pub use frustum::Frustum;
pub use matrices::DepthConvention;
pub use projection::Projection;
pub use view::{Camera, View};
