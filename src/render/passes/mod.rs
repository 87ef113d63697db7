//! A function for each pass: the graph, the world, a view and the pass's inputs in, its outputs out.

mod anti_aliasing;
mod bloom;
mod cascades;
mod custom;
mod debug;
mod draws;
mod exposure;
mod forward;
mod geometry;
mod lighting;
#[cfg(feature = "overlay")]
mod overlay;
mod screen;
mod sources;
mod tone_map;

pub(super) use anti_aliasing::anti_alias;
pub(super) use bloom::bloom;
pub(super) use cascades::cascades;
pub(super) use custom::CustomPasses;
pub use custom::{PassHandle, PassInputs, PassPoint};
pub(super) use debug::debug_view;
pub(super) use exposure::{adapt, meter};
pub(super) use forward::{forward, transparent};
pub(super) use geometry::geometry;
pub(super) use lighting::{Lights, Lit, lighting};
#[cfg(feature = "overlay")]
pub(super) use overlay::Overlay;
pub(super) use screen::Screen;
#[cfg(test)]
pub(super) use sources::SourcesUniform;
pub(super) use sources::light_sources;
pub(super) use tone_map::tone_map;
