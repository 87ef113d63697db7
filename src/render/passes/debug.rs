//! Shows one of the frame's inputs in place of the picture.

use super::lighting::{Lights, Lit};
use crate::gpu::Format;
use crate::render::error::RenderError;
use crate::render::graph::{Defines, Graph, TextureRef, built_in};
use crate::render::settings::DebugView;
use crate::render::view::PreparedView;

pub(in crate::render) fn debug_view(
    graph: &mut Graph,
    view: &PreparedView,
    lights: &Lights,
    lit: &Lit,
    shown: DebugView,
) -> Result<TextureRef, RenderError> {
    let defines = match shown {
        DebugView::LightCount => Defines::VIEW_LIGHT_COUNT,
        DebugView::Slices => Defines::VIEW_SLICES,
        DebugView::Cascades => Defines::VIEW_CASCADES,
        DebugView::Albedo => Defines::VIEW_ALBEDO,
        DebugView::Normals => Defines::VIEW_NORMALS,
        DebugView::Material => Defines::VIEW_MATERIAL,
        DebugView::Emission => Defines::VIEW_EMISSION,
        DebugView::Depth => Defines::VIEW_DEPTH,
    };
    let bindings = lights.bindings(graph, view)?;
    let picture = graph.texture(view.size(), Format::Rgba8)?;
    graph
        .pass("debug view", built_in::DEBUG)
        .defines(defines)
        .with(&bindings)
        .with(&lit.surfaces.bindings())
        .bind("picture_out", picture)
        .dispatch(view.size())?;
    Ok(picture)
}
