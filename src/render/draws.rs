//! From lists of visible instances to instanced draws.

use bytemuck::{Pod, Zeroable};

use super::{
    RenderError,
    assets::{Assets, Coverage, VERTEX_LAYOUT},
    context::Gpu,
    culling::Runs,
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
    /// For the draws of a shadow map.
    pub shadow_view: u32,
}

pub(super) struct DrawLists<'a> {
    pub assets: &'a Assets,
    /// Every pass's items, end to end.
    pub items: &'a mut Vec<DrawItem>,
}

impl DrawLists<'_> {
    pub fn draws(
        &mut self,
        gpu: &mut Gpu,
        list: &Runs,
        style: &Style,
    ) -> Result<Vec<Draw>, RenderError> {
        let mut draws = Vec::new();
        let mut last: Option<((Coverage, Topology), PipelineId)> = None;
        for (batch, run) in list.iter() {
            let kind = (batch.coverage, batch.topology);
            let pipeline = match last {
                Some((last_kind, pipeline)) if last_kind == kind => pipeline,
                _ => last.insert((kind, gpu.pipeline(style.variant(kind))?)).1,
            };
            let mesh = &self.assets.meshes[batch.mesh];
            let material = batch.material.map(|material| &self.assets.materials[material]);
            let Style { shadow_view, mirrored, .. } = *style;
            let culls: &[_] = match (batch.two_sided, batch.coverage) {
                (false, _) => &[Cull::Back],
                // Glass shows its far side through its near one.
                (true, Coverage::Blend) => &[Cull::Front, Cull::Back],
                (true, _) => &[Cull::None],
            };
            // With two draws to an instance, each must finish before the next instance starts.
            for run in run.chunks(if culls.len() > 1 { 1 } else { run.len() }) {
                let first = self.items.len() as u32;
                self.items.extend(run.iter().map(|&instance| DrawItem { instance, shadow_view }));
                draws.extend(culls.iter().map(|&cull| Draw {
                    pipeline,
                    bindings: material.map(|material| material.bindings.clone()),
                    geometry: Some(mesh.geometry.id()),
                    elements: mesh.elements.clone(),
                    instances: first..self.items.len() as u32,
                    viewport: style.area,
                    scissor: style.area,
                    cull,
                    mirrored: mirrored != batch.mirrored,
                }));
            }
        }
        Ok(draws)
    }
}

impl Style {
    fn variant(&self, (coverage, topology): (Coverage, Topology)) -> Variant {
        let blend = coverage == Coverage::Blend;
        let defines = self.defines
            | Defines::TRIANGLES.when(topology == Topology::Triangles)
            | Defines::MASK.when(coverage == Coverage::Mask)
            | Defines::BLEND.when(blend);
        let depth = if blend { Depth::Test } else { Depth::TestAndWrite };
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
