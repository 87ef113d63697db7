//! What a game owns and the renderer draws: meshes, textures, materials, their instances, and lights.

mod aabb;
mod asset;
mod derived;
mod error;
mod handle;
mod instance;
mod material;
mod mesh;
#[cfg(any(feature = "gltf", feature = "demo"))]
mod placement;
pub(crate) mod shapes;
pub(crate) mod stamps;
mod store;
mod table;
mod texture;

pub use aabb::Aabb;
pub use asset::{Asset, Revision};
#[cfg(feature = "demo")]
pub(crate) use error::MAX_SCATTERED_INSTANCES;
pub use error::SceneError;
pub use handle::{InstanceHandle, MaterialHandle, MeshHandle, TextureHandle};
pub use instance::Instance;
pub use material::{AlphaMode, Material};
pub use mesh::{Mesh, Vertex};
pub(crate) use stamps::Stamps;
pub use store::Scene;
pub use texture::{Texture, TextureSlot};
#[cfg(feature = "render")]
pub(crate) use {handle::Handle, stamps::CHUNK, table::Table};

pub use crate::raster::{Filter, Sampler, Topology, Wrap};
