//! Lights meshes as they are drawn: the solid ones of a forward frame, and the transparent ones of any.

use super::draws::{Style, draws};
use super::geometry::Surfaces;
use super::lighting::{Lights, Lit, radiance_target};
use crate::gpu::Draw;
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Graph, TextureRef, built_in};
use crate::render::view::DrawList;
use crate::render::view::PreparedView;
use crate::render::world::World;

pub(in crate::render) fn forward(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    lights: &Lights,
) -> Result<Lit, RenderError> {
    let (radiance, precision) = radiance_target(graph, view)?;
    let sky = view.features & (Defines::ENVIRONMENT_MAP | Defines::FOG);
    let pass = graph.pass("sky", built_in::SKY).defines(sky | precision).with(&view.bindings());
    pass.bind("radiance_out", radiance).dispatch(view.size())?;

    let lit = Lit { radiance, surfaces: Surfaces::without_gbuffer(graph, view)? };
    let Surfaces { depth, motion, .. } = lit.surfaces;
    let (draws, bindings) =
        lit_draws(graph, world, view, lights, &view.visible.solid, &lit, motion)?;
    let colors = [radiance.kept()].into_iter().chain(motion.map(TextureRef::cleared)).collect();
    graph.raster("forward", colors, Some(depth.cleared()), &bindings, draws)?;
    Ok(lit)
}

/// `second` is the shader's other target, if it has one.
pub(in crate::render) fn transparent(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    lights: &Lights,
    lit: &Lit,
    second: Option<TextureRef>,
) -> Result<(), RenderError> {
    if view.visible.blended.items.is_empty() {
        return Ok(());
    }
    let (draws, bindings) =
        lit_draws(graph, world, view, lights, &view.visible.blended, lit, second)?;
    let colors = [lit.radiance].into_iter().chain(second).map(TextureRef::kept).collect();
    graph.raster("transparent", colors, Some(lit.surfaces.depth.kept()), &bindings, draws)
}

fn lit_draws(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    lights: &Lights,
    list: &DrawList,
    lit: &Lit,
    second: Option<TextureRef>,
) -> Result<(Vec<Draw>, Bindings), RenderError> {
    let colors: Vec<_> = [lit.radiance].into_iter().chain(second).collect();
    let style = Style {
        shader: built_in::FORWARD,
        defines: view.features
            | lights.defines
            | Defines::MOTION.when(lit.surfaces.motion.is_some()),
        colors: &colors,
        depth: lit.surfaces.depth,
        mirrored: view.shot.view.camera.is_mirrored(),
    };
    let (draws, items) = draws(graph, world, list, &style)?;
    Ok((draws, lights.bindings(graph, view)?.with(&lit.surfaces.gbuffer).with(&items)))
}
