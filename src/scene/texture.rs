use glam::Affine2;

use super::error::MAX_TEXTURE_SIZE;
use super::{SceneError, TextureHandle};
use crate::{non_exhaustive::NonExhaustive, raster::Sampler};

/// An image of 8-bit RGBA pixels, top row first.
///
/// The renderer makes its mipmaps, and reads it as sRGB or linear according to the slot that uses it.
#[derive(Clone, PartialEq, Eq)]
pub struct Texture {
    width: u32,
    height: u32,
    rgba8: Vec<u8>,
}

impl Texture {
    /// The most pixels along a side.
    pub const MAX_SIZE: u32 = MAX_TEXTURE_SIZE;

    /// Makes a texture of `width * height * 4` bytes.
    pub fn new(width: u32, height: u32, rgba8: Vec<u8>) -> Result<Self, SceneError> {
        let expected = Self::byte_len(width, height)?;
        if rgba8.len() != expected {
            return Err(SceneError::TextureBytes { expected, found: rgba8.len() });
        }
        Ok(Self { width, height, rgba8 })
    }

    /// A texture for a view to draw into. It is black until one has, and its pixels exist only on
    /// the GPU.
    pub fn render_target(width: u32, height: u32) -> Result<Self, SceneError> {
        Self::byte_len(width, height).map(|_| Self { width, height, rgba8: Vec::new() })
    }

    /// Whether it is a [`Self::render_target`].
    pub fn is_render_target(&self) -> bool {
        self.rgba8.is_empty()
    }

    pub(crate) fn byte_len(width: u32, height: u32) -> Result<usize, SceneError> {
        if width.min(height) == 0 || width.max(height) > Self::MAX_SIZE {
            return Err(SceneError::TextureSize { width, height });
        }
        Ok(width as usize * height as usize * 4)
    }

    /// Pixels in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The pixels. A render target has none.
    pub fn rgba8(&self) -> &[u8] {
        &self.rgba8
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Texture({}x{})", self.width, self.height)
    }
}

/// A material's use of a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSlot {
    /// The image.
    pub texture: TextureHandle,
    /// How it is read.
    pub sampler: Sampler,
    /// Which of a vertex's UV sets is used: 0 or 1.
    pub uv_set: u8,
    /// Applied to the UVs before the texture is read.
    pub transform: Affine2,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl TextureSlot {
    /// The default sampler on the first UV set.
    pub fn new(texture: TextureHandle) -> Self {
        Self {
            texture,
            sampler: Sampler::default(),
            uv_set: 0,
            transform: Affine2::IDENTITY,
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}
