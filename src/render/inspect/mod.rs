//! Single pictures and measurements: other compositions of a frame's passes. Each waits for the
//! GPU, and has a view of its own, so that it owes nothing to earlier frames and leaves them alone.

mod probe;
mod session;
mod shadows;
mod still;

pub use probe::{LightCounts, Verification};
pub(super) use probe::{count_lights, verify};
pub(super) use still::{radiance, still};
