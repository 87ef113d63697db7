//! Pipelines, compiled when a frame first asks for them, and swapped as one when shaders reload.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use glam::UVec2;
use naga::ShaderStage;

use super::{defines::Defines, shader::Shader, sources::Sources};
use crate::gpu::{Device, Owned, PipelineDesc, PipelineId, RasterState, ShaderModule};
use crate::render::error::RenderError;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::render) struct Variant {
    pub shader: Shader,
    pub defines: Defines,
    pub raster: Option<RasterState>,
}

pub(super) struct Pipeline {
    pub handle: Owned<PipelineId>,
    /// The pixels that one workgroup of a compute shader covers.
    pub tile: UVec2,
    pub module: Arc<ShaderModule>,
}

/// Subgroup operations need a workgroup that is one row. It stands for a block in Z order.
fn tile_of([width, height, _]: [u32; 3]) -> UVec2 {
    if height > 1 {
        return UVec2::new(width, height);
    }
    let columns = 1 << width.ilog2().div_ceil(2);
    UVec2::new(columns, width / columns)
}

pub(in crate::render) struct Pipelines {
    sources: Sources,
    compiled: HashMap<Variant, Pipeline>,
    /// What was in use before a reload, until a frame has been drawn with the new shaders.
    last_good: Option<Box<Self>>,
}

impl Pipelines {
    pub fn new(sources: Sources) -> Self {
        Self { sources, compiled: HashMap::new(), last_good: None }
    }

    pub(super) fn get(
        &mut self,
        device: &mut dyn Device,
        variant: Variant,
    ) -> Result<&Pipeline, RenderError> {
        let vacant = match self.compiled.entry(variant) {
            Entry::Occupied(held) => return Ok(held.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let Variant { shader, defines, raster } = vacant.key().clone();
        puffin::profile_scope!("compile shader", shader.name);
        debug_assert!(shader.has_variant(defines), "{} has no variant {defines:?}", shader.name);
        let stage = if raster.is_some() { ShaderStage::Vertex } else { ShaderStage::Compute };
        let module = Arc::new(self.sources.compile(shader, defines, Some(stage))?);
        let tile = tile_of(module.workgroup_size());
        let handle = device.create_pipeline(&PipelineDesc { shader: module.clone(), raster })?;
        Ok(vacant.insert(Pipeline { handle, tile, module }))
    }

    /// Changes nothing unless every pipeline in use compiles from the new sources.
    pub fn reload(&mut self, device: &mut dyn Device, sources: Sources) -> Result<(), RenderError> {
        let mut next = Self::new(sources);
        for variant in self.compiled.keys() {
            next.get(device, variant.clone())?;
        }
        let mut before = std::mem::replace(self, next);
        self.last_good = before.last_good.take().or_else(|| Some(Box::new(before)));
        Ok(())
    }

    /// Keeps reloaded shaders, or goes back to those before them.
    pub fn judge_reload(&mut self, frame_was_drawn: bool) {
        if let Some(last_good) = self.last_good.take().filter(|_| !frame_was_drawn) {
            *self = *last_good;
        }
    }
}
