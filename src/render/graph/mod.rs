//! Passes as data. A [`Graph`] hands out textures and buffers and records the passes that use
//! them; barriers follow from what each shader reads and writes. The built-in passes and
//! [a game's own](crate::Renderer::add_pass) are written against the same calls.

mod builder;
mod defines;
mod gpu;
mod handles;
mod pass;
mod pipelines;
mod pool;
mod readback;
mod shader;
mod sources;
mod staging;
mod stream;

pub(super) use builder::Kept;
pub use builder::{Graph, History};
pub(super) use defines::Defines;
pub(super) use gpu::Gpu;
pub use handles::{Bindable, Bindings, BufferRef, TextureRef};
pub use pass::PassBuilder;
pub(super) use pipelines::{Pipelines, Variant};
pub(super) use readback::Readback;
pub use shader::Shader;
pub(super) use shader::built_in;
pub(super) use sources::{CLUSTER_UNITS, Sources};
pub use sources::{built_in_shaders, cluster_module};
pub(super) use staging::Staged;

pub use crate::gpu::{Blend, Format};
