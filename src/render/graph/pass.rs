//! One compute or full-screen pass, checked against its shader before the device sees it.

use glam::{UVec2, UVec3};

use super::defines::Defines;
use super::gpu::Gpu;
use super::handles::{Bindable, Bindings, TextureRef};
use super::pipelines::{Pipeline, Variant};
use super::shader::Shader;
use crate::gpu::*;
use crate::raster::Topology;
use crate::render::error::RenderError;

/// Along each axis: what Vulkan and OpenGL guarantee.
const MAX_WORKGROUPS: u32 = 65_535;

/// A pass that is being described. It is added by [`Self::dispatch`], [`Self::dispatch_workgroups`]
/// or [`Self::draw`].
#[must_use]
pub struct PassBuilder<'a> {
    gpu: &'a mut Gpu,
    name: &'static str,
    variant: Variant,
    bindings: Bindings,
}

impl<'a> PassBuilder<'a> {
    pub(in crate::render) fn new(gpu: &'a mut Gpu, name: &'static str, shader: Shader) -> Self {
        let variant = Variant { shader, defines: Defines::NONE, raster: None };
        Self { gpu, name, variant, bindings: Bindings::default() }
    }

    /// Gives a resource to the shader's variable of this name, whatever its group and binding.
    pub fn bind(self, name: &'static str, resource: impl Into<Bindable>) -> Self {
        Self { bindings: self.bindings.bind(name, resource), ..self }
    }

    pub(in crate::render) fn bind_some(
        self,
        name: &'static str,
        texture: Option<TextureRef>,
    ) -> Self {
        texture.into_iter().fold(self, |pass, texture| pass.bind(name, texture))
    }

    /// Binds all of these.
    pub fn with(self, bindings: &Bindings) -> Self {
        Self { bindings: self.bindings.with(bindings), ..self }
    }

    pub(in crate::render) fn defines(mut self, defines: Defines) -> Self {
        self.variant.defines |= defines;
        self
    }

    /// Runs a compute shader once for each of `size` pixels, rounded up to whole workgroups.
    pub fn dispatch(self, size: UVec2) -> Result<(), RenderError> {
        self.compute(|tile| size.extend(1).saturating_add(tile.extend(1) - 1) / tile.extend(1))
    }

    /// Runs a compute shader in this many workgroups, for work that is not a picture.
    pub fn dispatch_workgroups(self, workgroups: UVec3) -> Result<(), RenderError> {
        self.compute(|_| workgroups)
    }

    /// Runs a fragment shader over all of `target`. The file includes `full_screen.wgsl` for its
    /// vertex shader, and takes `@location(0) uv: vec2f`.
    pub fn draw(mut self, target: TextureRef, blend: Blend) -> Result<(), RenderError> {
        let Self { name, .. } = self;
        let can_draw = matches!(target.desc.filled, FilledBy::Draw | FilledBy::DrawAndCompute);
        let can_blend = blend == Blend::None || !target.format().is_integer();
        if target.frame != self.gpu.frame
            || !can_draw
            || !can_blend
            || target.format() == Format::Depth32
        {
            let cause = "its target is not a colour texture of this frame that can take this draw";
            return Err(RenderError::Pass { pass: name, cause: cause.into() });
        }
        self.variant.raster = Some(RasterState {
            vertices: VertexLayout::NONE,
            topology: Topology::Triangles,
            colors: vec![target.format()],
            blend,
            depth: Depth::None,
        });
        let (pipeline, _, bindings) = self.resolve(Some(target))?;
        let draws = vec![Draw::plain(pipeline, 0..3, Rect::whole(target.size()))];
        self.gpu.add(
            name,
            Work::Raster(Raster { colors: vec![target.kept()], depth: None, bindings, draws }),
        );
        Ok(())
    }

    fn compute(mut self, workgroups: impl FnOnce(UVec2) -> UVec3) -> Result<(), RenderError> {
        let (pipeline, tile, bindings) = self.resolve(None)?;
        let workgroups = workgroups(tile);
        if workgroups.max_element() > MAX_WORKGROUPS {
            let (needed, limit) = (workgroups.max_element().into(), MAX_WORKGROUPS.into());
            return Err(GpuError::Limit {
                what: self.name,
                unit: "workgroups a side",
                needed,
                limit,
            }
            .into());
        }
        self.gpu.add(self.name, Work::Compute(Dispatch { pipeline, bindings, workgroups }));
        Ok(())
    }

    /// The pipeline, its tile, and a fitting resource for each variable that the shader uses.
    fn resolve(
        &mut self,
        target: Option<TextureRef>,
    ) -> Result<(PipelineId, UVec2, Vec<Binding>), RenderError> {
        let (Gpu { pipelines, device, frame, .. }, pass) = (&mut *self.gpu, self.name);
        let fault = |cause| RenderError::Pass { pass, cause };
        let Pipeline { handle, tile, module } =
            pipelines.get(&mut **device, self.variant.clone())?;
        let offered = self.bindings.checked(*frame).map_err(fault)?;
        let scope = Scope { pass, own: &offered, shared: &[] };
        let bindings =
            module.slots.iter().map(|slot| scope.resolve(slot)).collect::<Result<Vec<_>, _>>()?;
        let uses = || module.slots.iter().zip(&bindings);
        for (slot, &resource) in uses() {
            if let Some(cause) = slot.misfit(resource, &**device) {
                return Err(fault(format!("`{}` {cause}", slot.name)));
            }
            let is_target = target.is_some_and(|target| resource == Resource::Texture(target.id));
            let is_written = uses().any(|(other, &same)| same == resource && other.kind.writes());
            if is_target || is_written && !slot.kind.writes() {
                return Err(fault(format!("it reads `{}` while it writes it", slot.name)));
            }
        }
        let used =
            offered.iter().filter(|(name, _)| module.slots.iter().any(|slot| slot.name == *name));
        Ok((handle.id(), *tile, used.copied().collect()))
    }
}
