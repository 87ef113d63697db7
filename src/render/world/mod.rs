//! Scenes on the GPU, brought up to date once a frame, by what changed.
//!
//! Meshes, materials and textures are held once for the whole renderer, under the revision of their
//! content. A [`World`] is one scene's view of them, with its instances in stable slots.

mod arena;
mod assets;
mod batch;
mod bounds;
mod cache;
mod environment;
mod instances;
mod materials;
mod meshes;
mod sync;
mod textures;
mod tree;
mod users;

pub(super) use batch::{Batch, Coverage};
pub(super) use bounds::Volume;
pub(super) use meshes::VERTEX_LAYOUT;
pub(super) use sync::{World, Worlds};
#[cfg(test)]
pub(super) use {instances::InstanceRecord, materials::MaterialRecord};
