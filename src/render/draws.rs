//! From lists of visible instances to instanced draws.

use bytemuck::{Pod, Zeroable};

use super::{
    RenderError,
    assets::{Assets, Coverage, VERTEX_LAYOUT},
    context::Gpu,
    culling::Run,
    pipelines::Variant,
    shaders::Defines,
};
use crate::{gpu::*, scene::Topology};

/// What a draw's `instance_index` stands for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DrawItem {
    pub instance: u32,
    pub shadow_view: u32,
}

/// How a pass draws its meshes.
pub(super) struct Style {
    pub file: &'static str,
    pub defines: Defines,
    pub colors: Vec<Format>,
    pub area: Rect,
    /// Whether the view mirrors the world.
    pub mirrored: bool,
}

pub(super) struct DrawLists<'a> {
    pub assets: &'a Assets,
    /// Every pass's items, end to end.
    pub items: &'a mut Vec<DrawItem>,
}

impl DrawLists<'_> {
    /// Neighbouring runs of one batch share a draw.
    pub fn draws<'a>(
        &mut self,
        gpu: &mut Gpu,
        runs: impl IntoIterator<Item = Run<'a>>,
        style: &Style,
    ) -> Result<Vec<Draw>, RenderError> {
        let mut draws = Vec::new();
        let mut last: Option<(Kind, PipelineId)> = None;
        let mut runs = runs.into_iter().peekable();
        let mut first = self.items.len() as u32;
        while let Some(Run { batch, rank, members, shadow_view }) = runs.next() {
            self.items.extend(members.iter().map(|&instance| DrawItem { instance, shadow_view }));
            if runs.peek().is_some_and(|next| next.rank == rank) {
                continue;
            }
            let end = self.items.len() as u32;
            let mesh = &self.assets.meshes[&batch.mesh];
            let material = batch.material.map(|material| &self.assets.materials[&material]);
            let previous = mesh.previous.as_ref().filter(|_| style.defines.has(Defines::MOTION));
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
                _ => last.insert((kind, gpu.pipeline(style.variant(kind))?)).1,
            };
            let bindings = material.map(|material| match previous {
                Some(vertices) => {
                    [&material.bindings[..], &[("previous_vertices", vertices.into())]]
                        .concat()
                        .into()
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
            let copies = if culls.len() > 1 { 1 } else { end - first };
            for start in (first..end).step_by(copies as usize) {
                draws.extend(culls.iter().map(|&cull| Draw {
                    pipeline,
                    bindings: bindings.clone(),
                    geometry: Some(mesh.geometry.id()),
                    elements: mesh.elements.clone(),
                    instances: start..start + copies,
                    viewport: style.area,
                    scissor: style.area,
                    cull,
                    mirrored: style.mirrored != batch.mirrored,
                }));
            }
            first = end;
        }
        Ok(draws)
    }
}

/// What a batch asks of its pipeline.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    topology: Topology,
    masked: bool,
    blend: Blend,
    deformed: bool,
}

impl Style {
    fn variant(&self, Kind { topology, masked, blend, deformed }: Kind) -> Variant {
        let defines = self.defines
            | Defines::TRIANGLES.when(topology == Topology::Triangles)
            | Defines::MASK.when(masked)
            | Defines::BLEND.when(blend != Blend::None)
            | Defines::DEFORMED.when(deformed);
        let depth = if blend == Blend::None { Depth::TestAndWrite } else { Depth::Test };
        let raster = RasterState {
            vertices: VERTEX_LAYOUT,
            topology,
            colors: self.colors.clone(),
            blend,
            depth,
        };
        Variant { file: self.file, defines, raster: Some(raster) }
    }
}
