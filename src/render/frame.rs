//! A view's frame, top to bottom. `renderer.rs` syncs the world, then calls [`draw`] for each view.

use super::error::RenderError;
use super::graph::{Graph, TextureRef};
use super::passes::{self, CustomPasses, Lights, Lit, PassPoint};
use super::settings::Shading;
use super::view::{Meter, PreparedView};
use super::world::World;

/// The next picture of a moving scene.
pub(super) fn draw(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    meter: &mut Meter,
    custom: &mut CustomPasses,
) -> Result<TextureRef, RenderError> {
    let is_automatic = view.shot.settings.exposure.compensation().is_some();
    let lights = shadows(graph, world, view)?;
    if meter.must_start(view.shot.settings) {
        measure(graph, world, view, &lights, meter)?;
    }
    if is_automatic {
        passes::adapt(graph, world, view, meter)?;
    }
    let lit = light(graph, world, view, &lights, custom)?;
    if is_automatic {
        passes::meter(graph, view, meter, lit.radiance)?;
        meter.keep_running();
    }
    let radiance = passes::anti_alias(graph, view, &lit)?;
    develop(graph, view, &lights, &lit, radiance, custom)
}

/// Makes the view's lights ready to shade with.
pub(super) fn shadows(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
) -> Result<Lights, RenderError> {
    let cascades = passes::cascades(graph, world, view)?;
    let cuts = passes::light_sources(graph, world, view)?;
    Ok(Lights::new(view, graph.gpu.device.info(), cascades.with(&cuts)))
}

/// From the scene to radiance.
pub(super) fn light(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    lights: &Lights,
    custom: &mut CustomPasses,
) -> Result<Lit, RenderError> {
    let mut lit = if view.shading() == Shading::Forward {
        passes::forward(graph, world, view, lights)?
    } else {
        let surfaces = passes::geometry(graph, world, view)?;
        passes::lighting(graph, view, lights, surfaces)?
    };
    lit.radiance = custom.run(PassPoint::AfterOpaque, graph, view, lights, &lit, lit.radiance)?;
    passes::transparent(graph, world, view, lights, &lit, lit.surfaces.motion)?;
    lit.radiance =
        custom.run(PassPoint::AfterTransparent, graph, view, lights, &lit, lit.radiance)?;
    Ok(lit)
}

/// From anti-aliased radiance to the finished picture.
pub(super) fn develop(
    graph: &mut Graph,
    view: &PreparedView,
    lights: &Lights,
    lit: &Lit,
    radiance: TextureRef,
    custom: &mut CustomPasses,
) -> Result<TextureRef, RenderError> {
    if let Some(shown) = view.shot.settings.debug_view {
        return passes::debug_view(graph, view, lights, lit, shown);
    }
    let radiance = custom.run(PassPoint::BeforeToneMapping, graph, view, lights, lit, radiance)?;
    let bloom = passes::bloom(graph, view, radiance)?;
    let picture = passes::tone_map(graph, view, radiance, bloom)?;
    custom.run(PassPoint::AfterToneMapping, graph, view, lights, lit, picture)
}

/// Gives the meter readings where it has no frame before: it lights a small picture at a guessed
/// exposure, and again at the measured one, in case the guess clipped.
pub(super) fn measure(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    lights: &Lights,
    meter: &mut Meter,
) -> Result<(), RenderError> {
    let small = view.resampled(graph, view.shot.for_metering())?;
    let guessed = light(graph, world, &small, lights, &mut CustomPasses::default())?;
    passes::meter(graph, &small, meter, guessed.radiance)?;
    passes::adapt(graph, world, &small, meter)?;
    let measured = light(graph, world, &small, lights, &mut CustomPasses::default())?;
    passes::meter(graph, &small, meter, measured.radiance)
}
