//! Draws the shadow maps that are out of date.

use glam::UVec2;

use super::draws::{Style, draws};
use super::lighting::Lights;
use crate::gpu::*;
use crate::raster::Topology;
use crate::render::error::RenderError;
use crate::render::graph::{Bindable, Defines, Gpu, Graph, TextureRef, Variant, built_in};
use crate::render::view::AtlasPlan;
use crate::render::view::PreparedView;
use crate::render::world::World;

/// Returns the view's lights with their shadows.
pub(in crate::render) fn shadow_maps(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
) -> Result<Lights, RenderError> {
    let mut lights = Lights::new(view, graph.gpu.device.info());
    let atlases = [
        ("cascades", "cascade_atlas", &view.shadows.cascades),
        ("local shadows", "local_atlas", &view.shadows.local),
    ];
    for (pass, name, plan) in atlases.into_iter().filter(|(.., plan)| plan.size != UVec2::ZERO) {
        let (atlas, _) = graph.kept_texture(TextureDesc::new(
            name,
            plan.size,
            Format::Depth32,
            FilledBy::Draw,
        ))?;
        if !plan.redrawn.is_empty() {
            redraw(graph, world, view, pass, plan, atlas)?;
        }
        lights.shadows = lights.shadows.bind(name, atlas);
    }
    let sampler = Bindable::owned(graph.gpu.sampler(Gpu::SMOOTH, true)?);
    lights.shadows = lights.shadows.bind("shadow_sampler", sampler);
    Ok(lights)
}

fn redraw(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    pass: &'static str,
    plan: &AtlasPlan,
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
        return graph.raster(pass, Vec::new(), Some(atlas.cleared()), &bindings, draws);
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
    graph.raster(pass, Vec::new(), Some(atlas.kept()), &bindings, draws)
}
