//! What the renderer draws: meshes, textures, materials, their instances, and lights.
//!
//! A game fills a [`Scene`] itself.

mod aabb;
mod asset;
mod error;
mod material;
mod mesh;
mod shapes;
mod store;
mod texture;

pub use aabb::Aabb;
pub use asset::{Asset, Revision};
pub use error::SceneError;
pub use material::{AlphaMode, Material};
pub use mesh::{Mesh, Topology, Vertex};
pub use store::{Instance, InstanceHandle, MaterialHandle, MeshHandle, Scene, TextureHandle};
pub use texture::{Filter, Sampler, Texture, TextureSlot, Wrap};
