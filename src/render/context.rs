//! The device, with the few things that every part of a frame asks of it.

use std::collections::HashMap;

use bytemuck::Pod;

use super::{
    RenderError,
    pipelines::{Pipelines, Variant},
};
use crate::{
    gpu::*,
    scene::{Filter, Sampler, Wrap},
};

pub(super) struct Gpu {
    pub device: Box<dyn Device>,
    pub pipelines: Pipelines,
    /// The frame in flight that is being recorded.
    pub slot: usize,
    /// Copies that run before the next frame's passes.
    pub uploads: Vec<Transfer>,
    samplers: HashMap<SamplerDesc, Owned<SamplerId>>,
}

impl Gpu {
    pub fn new(device: Box<dyn Device>, pipelines: Pipelines) -> Self {
        Self { device, pipelines, slot: 0, uploads: Vec::new(), samplers: HashMap::new() }
    }

    pub fn pipeline(&mut self, variant: Variant) -> Result<PipelineId, RenderError> {
        Ok(self.pipelines.get(&mut *self.device, variant)?.handle.id())
    }

    pub fn sampler(&mut self, sampler: Sampler, compare: bool) -> Result<Resource, GpuError> {
        let desc = SamplerDesc { sampler, compare };
        if !self.samplers.contains_key(&desc) {
            self.samplers.insert(desc, self.device.create_sampler(&desc)?);
        }
        Ok((&self.samplers[&desc]).into())
    }

    /// Bilinear, on level 0, clamped to the edges.
    pub const SMOOTH: Sampler =
        Sampler { wrap: [Wrap::Clamp; 2], mag: Filter::Linear, min: Filter::Linear, mip: None };

    pub fn buffer(
        &mut self,
        name: &'static str,
        size: usize,
        memory: Memory,
    ) -> Result<Owned<BufferId>, GpuError> {
        self.device.create_buffer(&BufferDesc { name, size: size.max(16) as u64, memory })
    }

    /// The first `len` values of a host-visible buffer.
    pub fn mapped<T: Pod>(&mut self, buffer: BufferId, len: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.device.map(&[buffer]).remove(0)[..len * size_of::<T>()])
    }

    /// A buffer of the parts, end to end, that lasts until the next frame has run.
    fn stage(
        &mut self,
        name: &'static str,
        parts: &[&[u8]],
    ) -> Result<(BufferId, usize), GpuError> {
        let size = parts.iter().map(|part| part.len()).sum();
        let buffer = self.buffer(name, size, Memory::Host)?.id();
        let mut rest = self.mapped::<u8>(buffer, size);
        for part in parts {
            let (target, after) = rest.split_at_mut(part.len());
            target.copy_from_slice(part);
            rest = after;
        }
        Ok((buffer, size))
    }

    pub fn buffer_of(
        &mut self,
        name: &'static str,
        parts: &[&[u8]],
    ) -> Result<Owned<BufferId>, GpuError> {
        let (from, size) = self.stage(name, parts)?;
        let buffer = self.buffer(name, size, Memory::Device)?;
        self.uploads.extend((size > 0).then_some(Transfer::Buffer {
            from,
            to: buffer.id(),
            size: size as u64,
        }));
        Ok(buffer)
    }

    /// A texture with these texels in level 0, and its other levels made from them.
    pub fn texture_of(
        &mut self,
        desc: &TextureDesc,
        texels: &[u8],
    ) -> Result<Owned<TextureId>, GpuError> {
        let texture = self.device.create_texture(desc)?;
        self.write_texture(texture.id(), 0, Rect::whole(desc.size), texels)?;
        self.uploads.extend((desc.levels > 1).then_some(Transfer::MakeLevels(texture.id())));
        Ok(texture)
    }

    pub fn write_texture(
        &mut self,
        to: TextureId,
        level: u32,
        area: Rect,
        texels: &[u8],
    ) -> Result<(), GpuError> {
        let (from, _) = self.stage("texels", &[texels])?;
        self.uploads.push(Transfer::ToTexture { from, to, level, area });
        Ok(())
    }

    /// Submits the waiting uploads, then the passes. The uploads keep waiting if that fails.
    pub fn submit(&mut self, mut passes: Vec<Pass>) -> Result<(), GpuError> {
        puffin::profile_scope!("submit");
        if !self.uploads.is_empty() {
            passes.insert(0, Pass { name: "upload", work: Work::Copy(self.uploads.clone()) });
        }
        self.device.submit(&passes)?;
        self.uploads.clear();
        Ok(())
    }
}
