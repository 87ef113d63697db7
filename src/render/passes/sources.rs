//! Looks around each light before rays are traced to it: see `sources.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::UVec3;

use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Graph, built_in};
use crate::render::view::PreparedView;
use crate::render::world::World;
use crate::trace::Child;

/// As `CUT_SIZE` in the shader.
const CUT_BYTES: usize = 32 * size_of::<Child>();
/// Only so many of the nearest lights keep a cut. Lights that are more numerous are small in the picture.
const MOST_CUTS: usize = 32_768;
const WORKGROUPS_PER_ROW: u32 = 32_768;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct SourcesUniform {
    pub first: u32,
    pub count: u32,
    pub fade_start: u32,
    pub end: u32,
    pub scene_size: f32,
}

/// Returns the cuts, as `beams.wgsl` declares them.
pub(in crate::render) fn light_sources(
    graph: &mut Graph,
    world: &World,
    view: &PreparedView,
) -> Result<Bindings, RenderError> {
    let Some(traced) = &view.traced else { return Ok(Bindings::default()) };
    let (count, end) = (traced.lights.count, traced.end);
    // In steps, and not by what is in view, so that the buffer lasts from frame to frame.
    let most = view.shot.scene.lights.len().next_power_of_two().min(MOST_CUTS);
    let cuts = graph.buffer("cuts", most * CUT_BYTES)?;
    let uniform = SourcesUniform {
        first: traced.lights.first,
        count,
        // The farthest eighth under a cap fade, so that no shadow pops.
        fade_start: if end < count { end - end / 8 } else { end },
        end,
        scene_size: world.instances.extent.map_or(0.0, |extent| 2.0 * extent.half_size().length()),
    };
    let uniform = graph.upload("sources", &[uniform])?;
    graph
        .pass("light sources", built_in::SOURCES)
        .with(&view.bindings())
        .bind("sources", uniform)
        .bind("lights_out", traced.buffer)
        .bind("cuts_out", cuts)
        .dispatch_workgroups(UVec3::new(
            count.clamp(1, WORKGROUPS_PER_ROW),
            count.div_ceil(WORKGROUPS_PER_ROW).max(1),
            1,
        ))?;
    Ok(Bindings::default().bind("cuts", cuts))
}
