//! Image-based lighting: the map and its tables, the files that hold one, and its textures.

mod file;
mod map;
mod upload;

pub use map::EnvironmentMap;
pub(super) use upload::Ambient;
