//! What one camera keeps between frames, and what the CPU works out for it in each.

mod draw_list;
mod exposure;
mod lights;
mod loop_limit;
mod prepare;
mod scene_view;
mod shadow;
mod shot;
mod state;
mod uniform;
mod visible;

pub(super) use draw_list::DrawList;
pub(super) use exposure::Meter;
pub(super) use lights::LightRange;
pub(super) use prepare::{PreparedView, prepare};
pub use scene_view::{Region, SceneView, ViewTarget};
pub(super) use shadow::CascadePlan;
pub(super) use shot::{Clock, Shot, jitter};
pub(super) use state::{ViewState, ViewStates};
#[cfg(test)]
pub(super) use {
    draw_list::DrawItem, exposure::MeteringUniform, shadow::ShadowView, uniform::FrameUniform,
};
