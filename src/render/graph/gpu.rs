//! The device, and the list of passes that the next submission will run.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use super::handles::{Bindable, FrameId, TextureRef};
use super::pipelines::{Pipelines, Variant};
use super::pool::Pool;
use super::staging::{Staged, Staging};
use crate::gpu::*;
use crate::raster::{Filter, Sampler, Wrap};
use crate::render::error::RenderError;
use crate::scene::Revision;

pub(in crate::render) struct Gpu {
    pub pipelines: Pipelines,
    /// The frame in flight that is being recorded.
    pub slot: usize,
    /// Counts the draws of meshes, for reports.
    pub draws: usize,
    /// What this frame has staged.
    pub staged_bytes: u64,
    pub(super) frame: FrameId,
    pub(super) transients: Pool<TextureDesc, Owned<TextureId>>,
    pub(super) buffers: Pool<(&'static str, usize), Owned<BufferId>>,
    pub(super) images: Pool<(Revision, Format), Owned<TextureId>>,
    passes: Vec<Pass>,
    /// How many of the first passes must run even if the frame fails.
    committed: usize,
    staging: Staging,
    samplers: HashMap<SamplerDesc, Owned<SamplerId>>,
    pub device: Box<dyn Device>,
}

impl Gpu {
    /// Bilinear, on level 0, clamped to the edges.
    pub const SMOOTH: Sampler =
        Sampler { wrap: [Wrap::Clamp; 2], mag: Filter::Linear, min: Filter::Linear, mip: None };

    pub fn new(device: Box<dyn Device>, pipelines: Pipelines) -> Self {
        Self {
            device,
            pipelines,
            slot: 0,
            draws: 0,
            staged_bytes: 0,
            frame: FrameId(0),
            transients: Pool::default(),
            buffers: Pool::default(),
            images: Pool::default(),
            passes: Vec::new(),
            committed: 0,
            staging: Staging::default(),
            samplers: HashMap::new(),
        }
    }

    /// Waits for the oldest frame in flight, whose buffers may then be written.
    pub fn begin_frame(&mut self) -> Result<(), GpuError> {
        puffin::profile_scope!("wait for a free frame");
        static FRAMES: AtomicU64 = AtomicU64::new(1);
        self.slot = self.device.begin_frame()?;
        self.frame = FrameId(FRAMES.fetch_add(1, Ordering::Relaxed));
        self.staged_bytes = 0;
        self.staging.begin(self.slot);
        Ok(())
    }

    /// Says that caches count on the passes so far.
    pub fn commit(&mut self) {
        self.committed = self.passes.len();
    }

    pub fn submit(&mut self) -> Result<(), GpuError> {
        puffin::profile_scope!("submit");
        self.staging.end(self.slot);
        self.transients.drop_unused();
        self.device.submit(&self.passes)?;
        self.buffers.drop_unused();
        self.images.drop_unused();
        self.passes.clear();
        self.committed = 0;
        Ok(())
    }

    /// After a failed frame: runs its committed passes alone, and frees what it made.
    pub fn abandon_frame(&mut self) -> Result<(), GpuError> {
        let mut passes = std::mem::take(&mut self.passes);
        passes.truncate(std::mem::take(&mut self.committed));
        self.transients = Pool::default();
        self.buffers.drop_new();
        self.images.drop_new();
        self.device.begin_frame()?;
        self.device.submit(&passes)?;
        self.device.wait_idle()
    }

    pub fn add(&mut self, name: &'static str, work: Work) {
        self.passes.push(Pass { name, work });
    }

    /// Neighbouring copies share a pass, and those between the same buffers a command.
    pub fn copy(&mut self, name: &'static str, transfer: Transfer) {
        let transfers = match self.passes[self.committed..].last_mut() {
            Some(Pass { name: last, work: Work::Copy(transfers) }) if *last == name => transfers,
            _ => return self.add(name, Work::Copy(vec![transfer])),
        };
        match (transfers.last_mut(), transfer) {
            (
                Some(Transfer::Buffer { from, to, regions }),
                Transfer::Buffer { from: source, to: target, regions: more },
            ) if (*from, *to) == (source, target) => regions.extend(more),
            (_, transfer) => transfers.push(transfer),
        }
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

    pub fn bindable_sampler(&mut self, sampler: Sampler) -> Result<Bindable, GpuError> {
        self.sampler(sampler, false).map(Bindable::owned)
    }

    pub fn buffer(
        &mut self,
        name: &'static str,
        size: usize,
        memory: Memory,
    ) -> Result<Owned<BufferId>, GpuError> {
        self.device.create_buffer(&BufferDesc { name, size: size.max(16) as u64, memory })
    }

    /// A handle for a texture that its owner keeps for the length of this frame.
    pub fn import(&self, id: TextureId) -> TextureRef {
        TextureRef { id, desc: self.device.texture_desc(id), frame: self.frame }
    }

    /// The first `len` values of a host-visible buffer.
    pub fn mapped<T: Pod>(&mut self, buffer: BufferId, len: usize) -> &mut [T] {
        self.staged(Staged { buffer, offset: 0, len: len * size_of::<T>() })
    }

    pub fn stage(&mut self, len: usize) -> Result<Staged, GpuError> {
        self.staged_bytes += len as u64;
        self.staging.take(&mut *self.device, self.slot, len)
    }

    pub fn staged<T: Pod>(&mut self, Staged { buffer, offset, len }: Staged) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.device.map(&[buffer]).remove(0)[offset..][..len])
    }

    /// Uploads `len` bytes, which the caller then writes to the returned memory.
    pub fn write_buffer(
        &mut self,
        to: BufferId,
        offset: usize,
        len: usize,
    ) -> Result<&mut [u8], GpuError> {
        let staged = self.stage(len)?;
        if len > 0 {
            self.copy("upload", Transfer::bytes((staged.buffer, staged.offset), (to, offset), len));
        }
        Ok(self.staged(staged))
    }

    /// Uploads part of a level, whose texels the caller then writes to the returned memory.
    pub fn write_texture(
        &mut self,
        to: TextureId,
        level: u32,
        area: Rect,
    ) -> Result<&mut [u8], GpuError> {
        let texel_bytes = self.device.texture_desc(to).format.texel_bytes() as usize;
        let staged = self.stage(area.size.x as usize * area.size.y as usize * texel_bytes)?;
        let (from, offset) = (staged.buffer, staged.offset as u64);
        self.copy("upload", Transfer::ToTexture { from, offset, to, level, area });
        Ok(self.staged(staged))
    }

    /// A texture with these texels in level 0, and its other levels halved from them.
    pub fn texture_of(
        &mut self,
        desc: &TextureDesc,
        texels: &[u8],
    ) -> Result<Owned<TextureId>, GpuError> {
        let texture = self.device.create_texture(desc)?;
        self.write_texture(texture.id(), 0, Rect::whole(desc.size))?.copy_from_slice(texels);
        self.make_levels(texture.id());
        Ok(texture)
    }

    pub fn make_levels(&mut self, texture: TextureId) {
        if self.device.texture_desc(texture).levels > 1 {
            self.copy("upload", Transfer::MakeLevels(texture));
        }
    }
}
