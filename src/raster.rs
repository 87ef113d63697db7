//! The fixed-function vocabulary that scenes and devices share.

/// What a mesh's indices form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topology {
    /// Three indices each, counter-clockwise seen from the front.
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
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
