//! A frame as plain data. Barriers follow from what each pass reads and writes.

use std::{ops::Range, sync::Arc};

use glam::{UVec2, UVec3};

use super::error::GpuError;
use super::resource::{BufferId, Owned, PipelineId, SamplerId, TextureId};
use super::shader::{Slot, SlotKind};

pub(crate) struct Pass {
    pub name: &'static str,
    pub work: Work,
}

pub(crate) enum Work {
    Copy(Vec<Transfer>),
    Compute(Dispatch),
    Raster(Raster),
    /// Shows an `Rgba8` texture of sRGB-encoded values in the window.
    Present(TextureId),
}

/// Texels in buffers are tightly packed, top row first.
pub(crate) enum Transfer {
    /// No two regions overlap.
    Buffer {
        from: BufferId,
        to: BufferId,
        regions: Vec<BufferRegion>,
    },
    /// All of level 0, bit for bit, into level 0 of a texture with texels of the same size.
    Texture {
        from: TextureId,
        to: TextureId,
        origin: UVec2,
    },
    /// Fills part of one level.
    ToTexture {
        from: BufferId,
        offset: u64,
        to: TextureId,
        level: u32,
        area: Rect,
    },
    /// Makes each of a texture's other levels from level 0.
    MakeLevels(TextureId),
    FromTexture {
        from: TextureId,
        to: BufferId,
    },
}

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) struct BufferRegion {
    pub from: u64,
    pub to: u64,
    pub size: u64,
}

impl Transfer {
    /// Each side is a buffer and an offset.
    pub fn bytes(from: (BufferId, usize), to: (BufferId, usize), size: usize) -> Self {
        let region = BufferRegion { from: from.1 as u64, to: to.1 as u64, size: size as u64 };
        Self::Buffer { from: from.0, to: to.0, regions: vec![region] }
    }
}

pub(crate) struct Dispatch {
    pub pipeline: PipelineId,
    pub bindings: Vec<Binding>,
    pub workgroups: UVec3,
}

pub(crate) struct Raster {
    pub colors: Vec<Attachment>,
    pub depth: Option<Attachment>,
    /// What the draws share. No draw has a binding of the same name.
    pub bindings: Vec<Binding>,
    pub draws: Vec<Draw>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub texture: TextureId,
    /// The colour that it starts as, instead of what it held. Depth and integers start as zero.
    pub clear: Option<[f32; 4]>,
}

#[derive(Clone)]
pub(crate) struct Draw {
    pub pipeline: PipelineId,
    /// Neighbouring draws that share this allocation and a pipeline are bound once.
    pub bindings: Option<Arc<[Binding]>>,
    /// Holds both vertices and 32-bit indices. Without it the draw is not indexed.
    pub geometry: Option<BufferId>,
    /// The vertex that index 0 names.
    pub first_vertex: u32,
    /// Indices, counted in words from the start of `geometry`; else vertices.
    pub elements: Range<u32>,
    pub instances: Range<u32>,
    pub viewport: Rect,
    pub scissor: Rect,
    pub cull: Cull,
    /// Whether front faces wind clockwise.
    pub mirrored: bool,
}

impl Draw {
    /// One instance with no geometry, no bindings of its own and no culling.
    pub fn plain(pipeline: PipelineId, elements: Range<u32>, area: Rect) -> Self {
        let (instances, cull) = (0..1, Cull::None);
        Self {
            pipeline,
            bindings: None,
            geometry: None,
            first_vertex: 0,
            elements,
            instances,
            viewport: area,
            scissor: area,
            cull,
            mirrored: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cull {
    None,
    Back,
    Front,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rect {
    pub origin: UVec2,
    pub size: UVec2,
}

impl Rect {
    pub fn whole(size: UVec2) -> Self {
        Self { origin: UVec2::ZERO, size }
    }
}

/// A resource under the name of the shader variable that receives it. Spare ones are ignored.
pub(crate) type Binding = (&'static str, Resource);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Buffer(BufferId),
    /// A uniform block at a multiple of 256 bytes.
    Block(BufferId, u32),
    /// Every level when sampled, level 0 as storage.
    Texture(TextureId),
    /// One level, as storage.
    Level(TextureId, u32),
    Sampler(SamplerId),
}

impl From<&Owned<BufferId>> for Resource {
    fn from(buffer: &Owned<BufferId>) -> Self {
        Self::Buffer(buffer.id())
    }
}

impl From<&Owned<TextureId>> for Resource {
    fn from(texture: &Owned<TextureId>) -> Self {
        Self::Texture(texture.id())
    }
}

impl From<&Owned<SamplerId>> for Resource {
    fn from(sampler: &Owned<SamplerId>) -> Self {
        Self::Sampler(sampler.id())
    }
}

/// The bindings in force for one draw or dispatch.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub pass: &'static str,
    pub own: &'a [Binding],
    pub shared: &'a [Binding],
}

impl<'a> Scope<'a> {
    pub fn of_dispatch(pass: &'static str, dispatch: &'a Dispatch) -> Self {
        Self { pass, own: &dispatch.bindings, shared: &[] }
    }

    pub fn of_draw(pass: &'static str, raster: &'a Raster, draw: &'a Draw) -> Self {
        Self { pass, own: draw.bindings.as_deref().unwrap_or_default(), shared: &raster.bindings }
    }

    /// Whether the slot gets the same resource in every draw of the pass.
    pub fn is_shared(&self, slot: &Slot) -> bool {
        self.shared.iter().any(|(name, _)| *name == slot.name)
    }

    pub fn resolve(&self, slot: &Slot) -> Result<Resource, GpuError> {
        let named = self.own.iter().chain(self.shared).find(|(name, _)| *name == slot.name);
        let (kind, fits): (_, fn(&Resource) -> bool) = match slot.kind {
            SlotKind::Uniform | SlotKind::Storage { .. } => {
                ("buffer", |resource| matches!(resource, Resource::Buffer(_) | Resource::Block(..)))
            }
            SlotKind::Texture => ("texture", |resource| matches!(resource, Resource::Texture(_))),
            SlotKind::StorageTexture => ("texture", |resource| {
                matches!(resource, Resource::Texture(_) | Resource::Level(..))
            }),
            SlotKind::Sampler => ("sampler", |resource| matches!(resource, Resource::Sampler(_))),
        };
        let unbound = || GpuError::Unbound { pass: self.pass, kind, name: slot.name.clone() };
        named.map(|&(_, resource)| resource).filter(fits).ok_or_else(unbound)
    }
}

impl Raster {
    /// Each draw, and whether its pipeline or bindings differ from those of the draw before.
    pub(super) fn draws_with_rebinds(&self) -> impl Iterator<Item = (&Draw, bool)> {
        let state = |draw: &Draw| (draw.pipeline, draw.bindings.as_ref().map(|own| own.as_ptr()));
        let mut bound = None;
        self.draws.iter().map(move |draw| (draw, bound.replace(state(draw)) != Some(state(draw))))
    }
}

/// Each pass, and whether its time is taken: neighbours of one name are timed as one.
pub(super) fn with_timing(passes: &[Pass]) -> impl Iterator<Item = (&Pass, bool)> {
    let ends_run = |at: usize| passes.get(at + 1).is_none_or(|next| next.name != passes[at].name);
    passes.iter().enumerate().map(move |(at, pass)| (pass, ends_run(at)))
}
