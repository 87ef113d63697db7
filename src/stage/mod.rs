//! A scene that is ready to show, from a file, the demo or a game, and the thread that animates it.

#[cfg(feature = "demo")]
mod demo;
#[cfg(feature = "gltf")]
mod load;
#[cfg(feature = "render")]
mod look;
mod playback;
mod simulation;

pub use playback::Stage;
pub use simulation::{Simulation, Snapshot};
