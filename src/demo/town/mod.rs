//! The built-in scene: a canal town at night, made from a few instanced models.
//!
//! The canal runs along Z. Rows of houses line it and the streets behind it, a square opens on its
//! +X side, and a clock tower closes the view toward -Z.

mod buildings;
mod layout;
mod paint;
mod prefab;
mod props;
mod textures;

pub use layout::Town;
