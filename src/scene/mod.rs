//! What the renderer draws: meshes, textures, materials, their instances, and lights.
//!
//! A game fills a [`Scene`] itself. A [`Stage`] is a scene that is ready to show, with cameras and
//! animation: the demo town, or a glTF file.

mod aabb;
mod asset;
mod courtyard;
mod demo;
mod error;
mod framing;
#[cfg(feature = "gltf")]
mod gltf;
mod material;
mod mesh;
mod scatter;
mod shapes;
mod simulation;
mod stage;
mod store;
mod surfaces;
mod texture;

pub use aabb::Aabb;
pub use asset::{Asset, Revision};
pub use error::SceneError;
#[cfg(feature = "gltf")]
pub use gltf::{ImportError, ImportErrorKind};
pub use material::{AlphaMode, Material};
pub use mesh::{Mesh, Topology, Vertex};
pub use simulation::{Simulation, Snapshot};
pub use stage::Stage;
pub use store::{Instance, InstanceHandle, MaterialHandle, MeshHandle, Scene, TextureHandle};
pub use texture::{Filter, Sampler, Texture, TextureSlot, Wrap};
