//! A bounding volume hierarchy over a scene's triangles, for shaders and for rays on the CPU.
//!
//! ```text
//! node 0 ─┬─ still instances, large ones opened into pieces ─┐
//!         └─ moving instances ───────────────────────────────┴─ nodes of meshes ── triangles
//!            world space (`top`)                                mesh space (`shapes`)
//! ```
//!
//! `format` lays out the arrays. A subgroup tests 32 children or triangles in a step, so a full
//! node or leaf costs no more than a nearly empty one, and the builder counts them alike.

mod bounds;
mod build;
mod forest;
mod format;
mod mask;
mod members;
mod mesh_tree;
mod mirror;
mod order;
mod pieces;
mod ray;
mod raycast;
mod shapes;
mod split;
#[cfg(test)]
mod tests;
mod top;
mod tree;

#[cfg(test)]
pub(crate) use format::{MAX_DEPTH, Triangle};
pub use raycast::RayHit;
#[cfg(any(test, feature = "render"))]
pub(crate) use {
    format::Child,
    mirror::Mirror,
    tree::{Contents, Tree},
};
