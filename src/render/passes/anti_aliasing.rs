//! Blends a frame into those before it, and brings it from the render scale to the picture's size.

use super::lighting::Lit;
use crate::gpu::Format;
use crate::render::error::RenderError;
use crate::render::graph::{Defines, Graph, TextureRef, built_in};
use crate::render::view::PreparedView;

/// The history has the picture's size, so it outlasts a change of scale. Without motion vectors,
/// nothing has moved since the last frame.
pub(in crate::render) fn anti_alias(
    graph: &mut Graph,
    view: &PreparedView,
    lit: &Lit,
) -> Result<TextureRef, RenderError> {
    let (size, motion) = (view.shot.output_size, lit.surfaces.motion);
    if view.shot.frame_weight.is_none() {
        return Ok(lit.radiance);
    }
    let history = graph.history("anti-aliasing", size, Format::Rgba16Float)?;
    graph
        .pass("anti-aliasing", built_in::TAA)
        .defines(
            Defines::STILL.when(motion.is_none()) | Defines::RESAMPLE.when(size != view.size()),
        )
        .with(&view.bindings())
        .with(&lit.surfaces.bindings())
        .bind_some("motion", motion)
        .bind("radiance", lit.radiance)
        .bind("history", history.previous)
        .bind("history_out", history.current)
        .dispatch(size)?;
    Ok(history.current)
}
