//! Shadow maps: cascades for the main light and an atlas for local lights, both cached.
//!
//! A light sees what a camera in its place would, so the back of a one-sided surface casts nothing.
//! That lets light out of a closed lamp, and into a mesh that is inside out.

mod atlas;
mod cascades;
mod local;
mod map;
mod plan;

pub(super) use cascades::CascadeSplits;
pub(super) use local::ShadowFlags;
pub(in crate::render) use map::AtlasPlan;
#[cfg(test)]
pub(in crate::render) use map::ShadowView;
pub(super) use plan::{ShadowMaps, ShadowPlan};
