use glam::Affine2;

use super::{SceneError, TextureHandle};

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
    pub const MAX_SIZE: u32 = 16_384;

    /// Makes a texture of `width * height * 4` bytes.
    pub fn new(width: u32, height: u32, rgba8: Vec<u8>) -> Result<Self, SceneError> {
        let expected = Self::byte_len(width, height)?;
        if rgba8.len() != expected {
            return Err(SceneError::TextureBytes { expected, found: rgba8.len() });
        }
        Ok(Self { width, height, rgba8 })
    }

    pub(super) fn byte_len(width: u32, height: u32) -> Result<usize, SceneError> {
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

    /// The pixels.
    pub fn rgba8(&self) -> &[u8] {
        &self.rgba8
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Texture({}x{})", self.width, self.height)
    }
}

/// What a coordinate outside 0 to 1 reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image is tiled.
    Repeat,
    /// The image is tiled, with every other tile flipped.
    Mirror,
    /// The nearest edge pixel.
    Clamp,
}

/// How neighbouring pixels, or neighbouring mipmaps, are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest one alone.
    Nearest,
    /// A weighted mean.
    Linear,
}

/// How a texture is read. The default repeats, and is trilinear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along U, then V.
    pub wrap: [Wrap; 2],
    /// When the texture is magnified.
    pub mag: Filter,
    /// When the texture is shrunk.
    pub min: Filter,
    /// Between mipmaps. `None` reads only the full-size image.
    pub mip: Option<Filter>,
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = Filter::Linear;
        Self { wrap: [Wrap::Repeat; 2], mag: linear, min: linear, mip: Some(linear) }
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
}

impl TextureSlot {
    /// The default sampler on the first UV set.
    pub fn new(texture: TextureHandle) -> Self {
        Self { texture, sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}
