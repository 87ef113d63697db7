//! Pipelines, compiled when a frame first asks for them, and swapped as one when shaders reload.

use std::{collections::HashMap, sync::Arc};

use naga::ShaderStage;

use super::{
    RenderError,
    shaders::{Defines, Sources},
};
use crate::gpu::{Device, Owned, PipelineDesc, PipelineId, RasterState};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub file: &'static str,
    pub defines: Defines,
    pub raster: Option<RasterState>,
}

pub(super) struct Pipelines {
    sources: Sources,
    compiled: HashMap<Variant, Owned<PipelineId>>,
    /// What was in use before a reload, until a frame has been drawn with the new shaders.
    last_good: Option<Box<Self>>,
}

impl Pipelines {
    pub fn new(sources: Sources) -> Self {
        Self { sources, compiled: HashMap::new(), last_good: None }
    }

    pub fn get(
        &mut self,
        device: &mut dyn Device,
        variant: Variant,
    ) -> Result<PipelineId, RenderError> {
        if let Some(pipeline) = self.compiled.get(&variant) {
            return Ok(pipeline.id());
        }
        puffin::profile_scope!("compile shader", variant.file);
        let stage =
            if variant.raster.is_some() { ShaderStage::Vertex } else { ShaderStage::Compute };
        let shader = Arc::new(self.sources.compile(variant.file, variant.defines, stage)?);
        let pipeline =
            device.create_pipeline(&PipelineDesc { shader, raster: variant.raster.clone() })?;
        Ok(self.compiled.entry(variant).or_insert(pipeline).id())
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
