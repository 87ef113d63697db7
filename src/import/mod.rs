//! Files in, scene values out.

#[cfg(feature = "gltf")]
mod gltf;

#[cfg(feature = "gltf")]
pub use self::gltf::{
    Animation, Gltf, ImportError, ImportErrorKind, ImportOptions, load_gltf,
    load_gltf_with_progress,
};
