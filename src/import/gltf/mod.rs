//! glTF 2.0 import. `docs/gltf.md` lists what is supported, and the limits.
//!
//! The `gltf` crate supplies the schema. Data is read here, since that crate's readers panic on bad
//! files and know no quantized or compressed data.

mod accessor;
mod animation;
mod assemble;
mod assets;
mod bake;
mod buffers;
mod deform;
mod document;
mod draco;
mod error;
mod files;
mod glass;
mod glb;
mod glossiness;
mod hierarchy;
mod images;
mod limits;
mod load;
mod material;
mod optics;
mod primitive;
mod rig;
mod slot;
mod source;
mod specular;
mod tangents;
mod uv_chart;
mod warnings;

pub use assemble::Gltf;
pub use error::{ImportError, ImportErrorKind};
pub use load::{ImportOptions, load_gltf, load_gltf_with_progress};
pub use rig::Animation;
