//! Automatic exposure: one pass reads a frame's brightness, and another adapts the next frame to it.

use glam::UVec3;

use crate::render::error::RenderError;
use crate::render::graph::{Graph, TextureRef, built_in};
use crate::render::view::Meter;
use crate::render::view::PreparedView;
use crate::render::world::World;

pub(in crate::render) fn meter(
    graph: &mut Graph,
    view: &PreparedView,
    meter: &mut Meter,
    radiance: TextureRef,
) -> Result<(), RenderError> {
    let buffers = meter.bindings(graph.gpu)?;
    let pass = graph.pass("meter", built_in::METER).with(&view.bindings()).with(&buffers);
    pass.bind("radiance", radiance).dispatch(Meter::GRID)
}

/// Writes the exposure that suits the meter's readings into the view's uniform block.
pub(in crate::render) fn adapt(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
    meter: &mut Meter,
) -> Result<(), RenderError> {
    let metering =
        graph.upload("metering", &[meter.uniform(&view.shot, world.instances.extent)])?;
    let buffers = meter.bindings(graph.gpu)?;
    graph
        .pass("adapt", built_in::ADAPT)
        .with(&buffers)
        .bind("metering", metering)
        .bind("frame_out", view.uniform)
        .dispatch_workgroups(UVec3::ONE)
}
