//! Draws the main light's shadow maps that are out of date.

use glam::UVec2;

use super::draws::{Style, draws};
use crate::gpu::*;
use crate::raster::Topology;
use crate::render::error::RenderError;
use crate::render::graph::{
    Bindable, Bindings, Defines, Gpu, Graph, TextureRef, Variant, built_in,
};
use crate::render::view::CascadePlan;
use crate::render::view::PreparedView;
use crate::render::world::World;

/// Returns what `shadows.wgsl` declares.
pub(in crate::render) fn cascades(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
) -> Result<Bindings, RenderError> {
    let plan = &*view.cascades;
    if plan.size == UVec2::ZERO {
        return Ok(Bindings::default());
    }
    let (atlas, _) = graph.kept_texture(TextureDesc::new(
        "the cascades",
        plan.size,
        Format::Depth32,
        FilledBy::Draw,
    ))?;
    if !plan.redrawn.is_empty() {
        redraw(graph, world, view, plan, atlas)?;
    }
    let sampler = Bindable::owned(graph.gpu.sampler(Gpu::SMOOTH, true)?);
    Ok(Bindings::default().bind("cascade_atlas", atlas).bind("shadow_sampler", sampler))
}

fn redraw(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    plan: &CascadePlan,
    atlas: TextureRef,
) -> Result<(), RenderError> {
    let style = Style {
        shader: built_in::SHADOW_CASTER,
        defines: Defines::NONE,
        colors: &[],
        depth: atlas,
        mirrored: false,
    };
    let (mut draws, items) = draws(graph, world, &plan.casters, &style)?;
    let mut bindings = view.bindings().with(&items);
    if plan.starts_afresh() {
        return graph.raster("cascades", Vec::new(), Some(atlas.cleared()), &bindings, draws);
    }
    let raster = RasterState {
        vertices: VertexLayout::NONE,
        topology: Topology::Triangles,
        colors: Vec::new(),
        blend: Blend::None,
        depth: Depth::Overwrite,
    };
    let clear = graph.gpu.pipeline(Variant {
        shader: built_in::SHADOW_CLEAR,
        defines: Defines::NONE,
        raster: Some(raster),
    })?;
    let instances = 0..plan.redrawn.len() as u32;
    draws.insert(0, Draw { instances, ..Draw::plain(clear, 0..6, Rect::whole(plan.size)) });
    bindings = bindings.bind("cleared_views", graph.upload("cleared_views", &plan.redrawn)?);
    graph.raster("cascades", Vec::new(), Some(atlas.kept()), &bindings, draws)
}
