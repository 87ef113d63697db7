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
mod handle;
mod instance;
mod material;
mod mesh;
mod scatter;
mod shapes;
mod simulation;
mod stage;
mod stamps;
mod store;
mod surfaces;
mod table;
mod texture;

pub use aabb::Aabb;
pub use asset::{Asset, Revision};
pub(crate) use error::MAX_SCATTERED_INSTANCES;
pub use error::SceneError;
#[cfg(feature = "gltf")]
pub use gltf::{ImportError, ImportErrorKind};
pub use handle::{InstanceHandle, MaterialHandle, MeshHandle, TextureHandle};
pub use instance::Instance;
pub use material::{AlphaMode, Material};
pub use mesh::{Mesh, Vertex};
pub use simulation::{Simulation, Snapshot};
pub use stage::Stage;
pub use store::Scene;
pub use texture::{Texture, TextureSlot};
#[cfg(feature = "render")]
#[allow(unused_imports)]
pub(crate) use {
    stamps::{CHUNK, Stamps},
    table::Table,
};

pub use crate::raster::{Filter, Sampler, Topology, Wrap};
