//! From a list of instances to a pass of instanced draws.

use crate::gpu::*;
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Graph, Shader, TextureRef, Variant};
use crate::render::view::DrawList;
use crate::render::world::{Coverage, VERTEX_LAYOUT, World};
use crate::scene::Topology;

/// How a pass draws its meshes.
pub(super) struct Style<'a> {
    pub shader: Shader,
    pub defines: Defines,
    pub colors: &'a [TextureRef],
    pub depth: TextureRef,
    /// Whether the view mirrors the world.
    pub mirrored: bool,
}

/// The list's draws, and what they read their instances from.
pub(super) fn draws(
    graph: &mut Graph,
    world: &World,
    list: &DrawList,
    style: &Style,
) -> Result<(Vec<Draw>, Bindings), RenderError> {
    puffin::profile_scope!("draw list");
    let mut draws = Vec::with_capacity(list.batches.len());
    let mut last: Option<(Kind, PipelineId)> = None;
    for (batch, items) in &list.batches {
        let mesh = world.mesh(batch.mesh);
        let material = batch.material.map(|slot| world.material(slot));
        let previous =
            world.previous_mesh(batch.mesh).filter(|_| style.defines.has(Defines::MOTION));
        let blend = match batch.coverage {
            // Alpha marks what tone mapping applies to.
            Coverage::Blend if material.is_some_and(|material| material.unlit) => {
                Blend::OverWithoutAlpha
            }
            Coverage::Blend => Blend::Over,
            Coverage::Opaque | Coverage::Mask => Blend::None,
        };
        let kind = Kind {
            masked: batch.coverage == Coverage::Mask,
            blend,
            topology: batch.topology,
            deformed: previous.is_some(),
        };
        let pipeline = match last {
            Some((last_kind, pipeline)) if last_kind == kind => pipeline,
            _ => last.insert((kind, graph.gpu.pipeline(style.variant(kind))?)).1,
        };
        let bindings = material.map(|material| match previous {
            Some(mesh) => {
                let vertices = ("previous_vertices", Resource::Buffer(world.buffer_of(mesh)));
                material.bindings.iter().copied().chain([vertices]).collect()
            }
            None => material.bindings.clone(),
        });
        let culls: &[_] = match (batch.two_sided, batch.coverage) {
            (false, _) => &[Cull::Back],
            // Glass shows its far side through its near one.
            (true, Coverage::Blend) => &[Cull::Front, Cull::Back],
            (true, _) => &[Cull::None],
        };
        // With two draws to an instance, each must finish before the next instance starts.
        let copies = if culls.len() > 1 { 1 } else { items.len() };
        for start in items.clone().step_by(copies) {
            draws.extend(culls.iter().map(|&cull| Draw {
                bindings: bindings.clone(),
                geometry: Some(world.buffer_of(mesh)),
                first_vertex: mesh.first_vertex(),
                instances: start..start + copies as u32,
                cull,
                mirrored: style.mirrored != batch.mirrored,
                ..Draw::plain(pipeline, mesh.elements.clone(), Rect::whole(style.depth.size()))
            }));
        }
    }
    graph.gpu.draws += draws.len();
    let items = graph.upload_revision("draw_items", Some(list.revision), &list.items)?;
    Ok((draws, Bindings::default().bind("draw_items", items)))
}

/// What a batch asks of its pipeline.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    topology: Topology,
    masked: bool,
    blend: Blend,
    deformed: bool,
}

impl Style<'_> {
    fn variant(&self, Kind { topology, masked, blend, deformed }: Kind) -> Variant {
        let defines = self.defines
            | Defines::TRIANGLES.when(topology == Topology::Triangles)
            | Defines::MASK.when(masked)
            | Defines::BLEND.when(blend != Blend::None)
            | Defines::DEFORMED.when(deformed);
        let depth = match blend {
            Blend::None if self.colors.is_empty() => Depth::TestAndWriteClamped,
            Blend::None => Depth::TestAndWrite,
            _ => Depth::Test,
        };
        let raster = RasterState {
            vertices: VERTEX_LAYOUT,
            topology,
            colors: self.colors.iter().map(TextureRef::format).collect(),
            blend,
            depth,
        };
        Variant { shader: self.shader, defines, raster: Some(raster) }
    }
}
