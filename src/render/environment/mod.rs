//! An environment map, and the tables of the light that it gives.

mod equirect;
mod flux_tree;
mod map;
mod prefilter;

pub use map::EnvironmentMap;
