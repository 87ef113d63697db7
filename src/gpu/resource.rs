//! Descriptions of buffers, textures, samplers and pipelines, and the handles that own them.

use std::sync::Arc;

use crossbeam::channel::{Receiver, Sender, unbounded};
use glam::UVec2;

use super::shader::ShaderModule;
use crate::raster::{Filter, Sampler, Topology};

slotmap::new_key_type! {
    pub(crate) struct BufferId;
    pub(crate) struct TextureId;
    pub(crate) struct SamplerId;
    pub(crate) struct PipelineId;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ResourceId {
    Buffer(BufferId),
    Texture(TextureId),
    Sampler(SamplerId),
    Pipeline(PipelineId),
}

/// Owns a resource. Once dropped, the resource lives until the next submitted frame has finished.
pub(crate) struct Owned<Id> {
    id: Id,
    resource: ResourceId,
    dropped: Sender<ResourceId>,
}

impl<Id: Copy> Owned<Id> {
    pub fn id(&self) -> Id {
        self.id
    }
}

impl<Id> Drop for Owned<Id> {
    fn drop(&mut self) {
        // A closed channel means that the device has gone, and has freed everything itself.
        self.dropped.send(self.resource).ok();
    }
}

/// A back end's side of [`Owned`].
pub(super) struct Owners {
    sender: Sender<ResourceId>,
    dropped: Receiver<ResourceId>,
}

impl Owners {
    pub fn new() -> Self {
        let (sender, dropped) = unbounded();
        Self { sender, dropped }
    }

    pub fn own<Id: Copy>(&self, id: Id, kind: fn(Id) -> ResourceId) -> Owned<Id> {
        Owned { id, resource: kind(id), dropped: self.sender.clone() }
    }

    pub fn take_dropped(&self) -> impl Iterator<Item = ResourceId> {
        self.dropped.try_iter()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// Only the GPU touches it.
    Device,
    /// Mapped, for the CPU to write and never read. It is on the device where that can be mapped.
    Upload,
    /// Mapped, in the CPU's own memory: for reading back, and for staging, which would crowd the
    /// streams out of a small mappable heap.
    Host,
}

pub(crate) struct BufferDesc {
    pub name: &'static str,
    pub size: u64,
    pub memory: Memory,
}

/// What a texture's texels hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `rgba8unorm`.
    Rgba8,
    /// The same, decoded from sRGB when it is read.
    Rgba8Srgb,
    /// Two half floats.
    Rg16Float,
    /// `rgba16float`.
    Rgba16Float,
    /// `rgba32float`.
    Rgba32Float,
    /// `r32uint`.
    R32Uint,
    /// `rgba32uint`.
    Rgba32Uint,
    /// A depth buffer of 32-bit floats.
    Depth32,
}

impl Format {
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::R32Uint | Self::Rgba32Uint)
    }

    /// `None` unless compute shaders can write it on every device.
    pub(crate) fn storage(self) -> Option<naga::StorageFormat> {
        use naga::StorageFormat as Storage;
        match self {
            Self::Rgba8 => Some(Storage::Rgba8Unorm),
            Self::Rgba16Float => Some(Storage::Rgba16Float),
            Self::Rgba32Float => Some(Storage::Rgba32Float),
            Self::R32Uint => Some(Storage::R32Uint),
            Self::Rgba32Uint => Some(Storage::Rgba32Uint),
            Self::Rgba8Srgb | Self::Rg16Float | Self::Depth32 => None,
        }
    }

    pub(crate) fn texel_bytes(self) -> u64 {
        match self {
            Self::Rgba8 | Self::Rgba8Srgb | Self::Rg16Float | Self::R32Uint | Self::Depth32 => 4,
            Self::Rgba16Float => 8,
            Self::Rgba32Float | Self::Rgba32Uint => 16,
        }
    }
}

/// How a texture is filled. All can be sampled, and copied from and to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FilledBy {
    Copy,
    Draw,
    Compute,
    DrawAndCompute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TextureDesc {
    pub name: &'static str,
    pub size: UVec2,
    pub levels: u32,
    pub format: Format,
    pub filled: FilledBy,
}

impl TextureDesc {
    pub fn new(name: &'static str, size: UVec2, format: Format, filled: FilledBy) -> Self {
        Self { name, size, levels: 1, format, filled }
    }

    pub fn with_all_levels(self) -> Self {
        Self { levels: self.size.max_element().ilog2() + 1, ..self }
    }

    pub fn level_size(&self, level: u32) -> UVec2 {
        (self.size >> level).max(UVec2::ONE)
    }

    pub fn level_bytes(&self, level: u32) -> u64 {
        self.level_size(level).as_u64vec2().element_product() * self.format.texel_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SamplerDesc {
    pub sampler: Sampler,
    /// Passes where the reference is at least the texel: the lit side under reverse-Z.
    pub compare: bool,
}

impl SamplerDesc {
    /// Only trilinear samplers get more than one tap, so that pixel art stays sharp.
    pub(super) fn anisotropy(&self, device_limit: f32) -> f32 {
        use Filter::Linear;
        let sampler = self.sampler;
        let trilinear = (sampler.mag, sampler.min, sampler.mip) == (Linear, Linear, Some(Linear));
        if trilinear { device_limit.clamp(1.0, 8.0) } else { 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Float2,
    Float3,
    Float4,
    #[cfg_attr(not(feature = "overlay"), allow(dead_code))]
    Unorm8x4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexLayout {
    pub stride: u32,
    /// Byte offset and type, by `@location`.
    pub attributes: &'static [(u32, Attribute)],
}

impl VertexLayout {
    pub const NONE: Self = Self { stride: 0, attributes: &[] };

    /// Location, offset and type of each attribute that the shader reads.
    pub(super) fn read_by(
        &self,
        shader: &ShaderModule,
    ) -> impl Iterator<Item = (u32, u32, Attribute)> {
        let located = (0..).zip(self.attributes).map(|(at, &(offset, kind))| (at, offset, kind));
        located.filter(|(location, ..)| shader.vertex_inputs.contains(location))
    }
}

/// Depth is reverse-Z: greater is nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Depth {
    None,
    Test,
    TestAndWrite,
    /// Also draws what lies before the near plane, as if it were on it.
    TestAndWriteClamped,
    Overwrite,
}

/// How a draw's colour joins what its target holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It replaces it.
    None,
    /// Premultiplied "over". With alpha 0 that adds.
    Over,
    /// The same, except that alpha only covers what is behind it and adds nothing. On radiance, that
    /// shows the colour without tone mapping.
    OverWithoutAlpha,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RasterState {
    pub vertices: VertexLayout,
    pub topology: Topology,
    pub colors: Vec<Format>,
    pub blend: Blend,
    pub depth: Depth,
}

pub(crate) struct PipelineDesc {
    pub shader: Arc<ShaderModule>,
    /// `None` for compute.
    pub raster: Option<RasterState>,
}

/// The CPU's address of a host-visible buffer.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub start: std::ptr::NonNull<u8>,
    pub len: usize,
}

impl Mapping {
    /// # Safety
    /// Each mapping must stay valid, and be borrowed nowhere else, for `'a`.
    pub unsafe fn borrow_all<'a>(
        buffers: &[BufferId],
        mapping: impl Fn(BufferId) -> Option<Self>,
    ) -> Vec<&'a mut [u8]> {
        let borrow = |(at, &id): (usize, &BufferId)| {
            assert!(!buffers[..at].contains(&id), "a buffer is mapped twice");
            let Self { start, len } = mapping(id).expect("only host-visible buffers are mapped");
            // SAFETY: the caller vouches for the memory, and no other slice here overlaps it.
            unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), len) }
        };
        buffers.iter().enumerate().map(borrow).collect()
    }
}
