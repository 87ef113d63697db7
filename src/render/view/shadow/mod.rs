//! The main light's shadow maps, which are kept until something moves in them.

mod cascades;
mod map;
mod splits;

pub(super) use cascades::Cascades;
pub(in crate::render) use map::CascadePlan;
#[cfg(test)]
pub(in crate::render) use map::ShadowView;
pub(super) use splits::CascadeSplits;
