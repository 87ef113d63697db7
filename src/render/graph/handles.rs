//! Typed names for what passes read and write.

use glam::UVec2;

use crate::gpu::{Attachment, Binding, BufferId, Format, Resource, TextureDesc, TextureId};

/// Names one frame of one renderer, so that a handle from any other is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FrameId(pub u64);

/// A texture, for the length of the frame that handed it out.
#[derive(Clone, Copy, Debug)]
pub struct TextureRef {
    pub(in crate::render) id: TextureId,
    pub(in crate::render) desc: TextureDesc,
    pub(super) frame: FrameId,
}

impl TextureRef {
    /// Its width and height.
    pub fn size(&self) -> UVec2 {
        self.desc.size
    }

    /// What its texels hold.
    pub fn format(&self) -> Format {
        self.desc.format
    }

    pub(in crate::render) fn can_replace(&self, other: &Self) -> bool {
        let shape =
            |texture: &Self| (texture.frame, texture.size(), texture.format(), texture.desc.filled);
        shape(self) == shape(other)
    }

    pub(in crate::render) fn cleared(self) -> Attachment {
        Attachment { texture: self.id, clear: Some([0.0; 4]) }
    }

    pub(in crate::render) fn kept(self) -> Attachment {
        Attachment { texture: self.id, clear: None }
    }
}

/// A buffer, for the length of the frame that handed it out.
#[derive(Clone, Copy, Debug)]
pub struct BufferRef {
    pub(in crate::render) id: BufferId,
    pub(super) frame: FrameId,
}

/// Anything that a shader's variable can be bound to.
#[derive(Clone, Copy, Debug)]
pub struct Bindable {
    resource: Resource,
    /// `None` for what the renderer itself keeps alive.
    frame: Option<FrameId>,
}

impl From<TextureRef> for Bindable {
    fn from(texture: TextureRef) -> Self {
        Self { resource: Resource::Texture(texture.id), frame: Some(texture.frame) }
    }
}

impl From<BufferRef> for Bindable {
    fn from(buffer: BufferRef) -> Self {
        Self { resource: Resource::Buffer(buffer.id), frame: Some(buffer.frame) }
    }
}

impl Bindable {
    pub(in crate::render) fn owned(resource: impl Into<Resource>) -> Self {
        Self { resource: resource.into(), frame: None }
    }
}

/// Resources under the names of the shader variables that take them. A shader need not take all,
/// and no name may stand twice.
#[derive(Clone, Debug, Default)]
pub struct Bindings(Vec<(&'static str, Bindable)>);

impl Bindings {
    /// Adds one.
    #[must_use]
    pub fn bind(mut self, name: &'static str, resource: impl Into<Bindable>) -> Self {
        self.0.push((name, resource.into()));
        self
    }

    /// Adds all of `others`.
    #[must_use]
    pub fn with(mut self, others: &Self) -> Self {
        self.0.extend_from_slice(&others.0);
        self
    }

    /// For the device, or what is wrong with them.
    pub(super) fn checked(&self, frame: FrameId) -> Result<Vec<Binding>, String> {
        let check = |(at, &(name, bindable)): (usize, &(&'static str, Bindable))| {
            if self.0[..at].iter().any(|&(earlier, _)| earlier == name) {
                Err(format!("`{name}` is bound twice"))
            } else if bindable.frame.is_some_and(|own| own != frame) {
                Err(format!("`{name}` is from another frame: ask the graph for it again"))
            } else {
                Ok((name, bindable.resource))
            }
        };
        self.0.iter().enumerate().map(check).collect()
    }
}
