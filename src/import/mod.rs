//! Files in, scene values out.

#[cfg(feature = "render")]
mod environment;
#[cfg(feature = "gltf")]
mod gltf;

#[cfg(feature = "render")]
pub(crate) use self::environment::{MAX_PANORAMA_WIDTH, read_panorama};
#[cfg(feature = "gltf")]
pub use self::gltf::{
    Animation, Gltf, ImportError, ImportErrorKind, ImportOptions, load_gltf,
    load_gltf_with_progress,
};
