//! A frame under construction: its passes, the bindings that they share, and its textures.

use glam::UVec2;

use super::{
    RenderError,
    context::Gpu,
    pipelines::{Pipeline, Variant},
    shaders::Defines,
};
use crate::gpu::*;

/// A texture that passes draw into.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub id: TextureId,
    pub desc: TextureDesc,
}

impl Target {
    pub fn cleared(self) -> Attachment {
        Attachment { texture: self.id, clear: true }
    }

    pub fn kept(self) -> Attachment {
        Attachment { texture: self.id, clear: false }
    }

    pub fn named(self, name: &'static str) -> Binding {
        (name, Resource::Texture(self.id))
    }
}

/// The last frame's targets. One that a frame does not ask for again is freed.
#[derive(Default)]
pub(super) struct Targets(Vec<(TextureDesc, Owned<TextureId>)>);

pub(super) struct Graph<'a> {
    pub gpu: &'a mut Gpu,
    /// Offered to every pass that is added from now on.
    pub bindings: Vec<Binding>,
    passes: Vec<Pass>,
    spare: Targets,
    used: &'a mut Targets,
}

impl<'a> Graph<'a> {
    pub fn new(gpu: &'a mut Gpu, targets: &'a mut Targets) -> Self {
        Self {
            gpu,
            bindings: Vec::new(),
            passes: Vec::new(),
            spare: std::mem::take(targets),
            used: targets,
        }
    }

    /// The same texture, with its contents, as the last frame got for this description.
    pub fn target(
        &mut self,
        name: &'static str,
        size: UVec2,
        format: Format,
        filled: FilledBy,
    ) -> Result<Target, GpuError> {
        let desc = TextureDesc::new(name, size, format, filled);
        let texture = match self.spare.0.iter().position(|(held, _)| *held == desc) {
            Some(at) => self.spare.0.remove(at).1,
            None => self.gpu.device.create_texture(&desc)?,
        };
        let id = texture.id();
        self.used.0.push((desc, texture));
        Ok(Target { id, desc })
    }

    /// Runs a shader over `size` pixels.
    pub fn compute(
        &mut self,
        name: &'static str,
        (file, defines): (&'static str, Defines),
        size: UVec2,
        own: &[Binding],
    ) -> Result<(), RenderError> {
        let Gpu { pipelines, device, .. } = &mut *self.gpu;
        let Pipeline { handle, tile } =
            pipelines.get(&mut **device, Variant { file, defines, raster: None })?;
        let (pipeline, workgroups) = (handle.id(), (size + *tile - 1) / *tile);
        let bindings = [own, &self.bindings].concat();
        self.add(name, Work::Compute(Dispatch { pipeline, bindings, workgroups }));
        Ok(())
    }

    pub fn raster(
        &mut self,
        name: &'static str,
        colors: Vec<Attachment>,
        depth: Option<Attachment>,
        draws: Vec<Draw>,
    ) {
        self.add(
            name,
            Work::Raster(Raster { colors, depth, bindings: self.bindings.clone(), draws }),
        );
    }

    /// Copies a target to where the CPU can read it once the frame has finished.
    pub fn read_back(&mut self, target: Target) -> Result<Readback, GpuError> {
        let buffer =
            self.gpu.buffer("readback", target.desc.level_bytes(0) as usize, Memory::Host)?;
        self.add(
            "readback",
            Work::Copy(vec![Transfer::FromTexture { from: target.id, to: buffer.id() }]),
        );
        Ok(Readback { buffer, size: target.desc.size })
    }

    pub fn add(&mut self, name: &'static str, work: Work) {
        self.passes.push(Pass { name, work });
    }

    pub fn submit(self) -> Result<(), GpuError> {
        drop(self.spare);
        self.gpu.submit(self.passes)
    }
}

pub(super) struct Readback {
    buffer: Owned<BufferId>,
    pub size: UVec2,
}

impl Readback {
    /// Waits for the GPU. `T` is one texel.
    pub fn texels<'a, T: bytemuck::Pod>(&self, gpu: &'a mut Gpu) -> Result<&'a [T], GpuError> {
        gpu.device.wait_idle()?;
        Ok(gpu.mapped(self.buffer.id(), self.size.element_product() as usize))
    }

    pub fn picture(&self, gpu: &mut Gpu) -> Result<image::RgbaImage, GpuError> {
        let mut picture = image::RgbaImage::new(self.size.x, self.size.y);
        picture.copy_from_slice(self.texels::<[u8; 4]>(gpu)?.as_flattened());
        Ok(picture)
    }
}
