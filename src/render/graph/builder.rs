//! The textures and buffers that one view's passes ask for.

use bytemuck::Pod;
use glam::UVec2;

use super::gpu::Gpu;
use super::handles::{Bindable, Bindings, BufferRef, TextureRef};
use super::pass::PassBuilder;
use super::pool::Pool;
use super::shader::Shader;
use super::stream::Stream;
use crate::gpu::*;
use crate::raster::Sampler;
use crate::render::error::RenderError;
use crate::scene::{Asset, Revision, Texture};

/// What a view's passes keep from frame to frame. What a frame does not ask for again is freed.
#[derive(Default)]
pub(in crate::render) struct Kept {
    textures: Pool<TextureDesc, Owned<TextureId>>,
    streams: Pool<&'static str, Stream>,
    is_odd_frame: bool,
}

impl Kept {
    pub fn end_frame(&mut self) {
        self.repeat_frame();
        self.is_odd_frame ^= true;
    }

    /// Ends a frame so that the next one writes the same history again.
    pub fn repeat_frame(&mut self) {
        self.textures.drop_unused();
        self.streams.drop_unused();
    }
}

/// Two textures that swap at each frame of a view.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct History {
    /// What the view's last frame wrote to `current`, or zeros.
    pub previous: TextureRef,
    /// For this frame to write.
    pub current: TextureRef,
    /// False if there was no last frame of this name, size and format.
    pub has_previous: bool,
}

/// One view's part of the frame that is being recorded.
pub struct Graph<'a> {
    pub(in crate::render) gpu: &'a mut Gpu,
    kept: &'a mut Kept,
}

impl<'a> Graph<'a> {
    /// The transient textures of the views before it are free again.
    pub(in crate::render) fn new(gpu: &'a mut Gpu, kept: &'a mut Kept) -> Self {
        gpu.transients.return_all();
        Self { gpu, kept }
    }

    /// Starts a pass. Its `name` shows in errors, pass times and the flame graph.
    pub fn pass(&mut self, name: &'static str, shader: Shader) -> PassBuilder<'_> {
        PassBuilder::new(self.gpu, name, shader)
    }

    /// A texture for this view and this frame. It holds nothing until a pass has written it.
    pub fn texture(&mut self, size: UVec2, format: Format) -> Result<TextureRef, RenderError> {
        check_writable(size, format)?;
        Ok(self.transient(size, format, FilledBy::DrawAndCompute)?)
    }

    /// A pair of textures that carries something from each frame of this view to the next.
    pub fn history(
        &mut self,
        name: &'static str,
        size: UVec2,
        format: Format,
    ) -> Result<History, RenderError> {
        check_writable(size, format)?;
        let desc = TextureDesc::new(name, size, format, FilledBy::DrawAndCompute);
        let ((one, is_new), (other, _)) = (self.kept_texture(desc)?, self.kept_texture(desc)?);
        let (previous, current) = if self.kept.is_odd_frame { (one, other) } else { (other, one) };
        if is_new {
            self.raster("clear", vec![previous.cleared()], None, &Bindings::default(), Vec::new())?;
        }
        Ok(History { previous, current, has_previous: !is_new })
    }

    /// A buffer of these values, for this frame: a uniform block, or an array in storage.
    pub fn upload<T: Pod>(
        &mut self,
        name: &'static str,
        values: &[T],
    ) -> Result<BufferRef, RenderError> {
        Ok(self.upload_revision(name, None, values)?)
    }

    /// A buffer that shaders may write. It starts as zeros, is the same for all views, and keeps its
    /// content for as long as every frame asks for this name and size.
    pub fn buffer(&mut self, name: &'static str, bytes: usize) -> Result<BufferRef, RenderError> {
        let Gpu { buffers, device, frame, .. } = &mut *self.gpu;
        device.info().check_storage(name, bytes)?;
        let size = bytes.max(1).next_multiple_of(16);
        let desc = BufferDesc { name, size: size as u64, memory: Memory::Device };
        buffers.return_all();
        let (buffer, is_new) = buffers.take((name, bytes), || device.create_buffer(&desc))?;
        let buffer = BufferRef { id: buffer.id(), frame: *frame };
        if is_new {
            self.gpu.write_buffer(buffer.id, 0, size)?.fill(0);
        }
        Ok(buffer)
    }

    /// One of a scene's textures with its mipmaps, as [`Format::Rgba8`] or [`Format::Rgba8Srgb`].
    /// It is uploaded once, for as long as every frame asks for it.
    pub fn image(
        &mut self,
        image: &Asset<Texture>,
        format: Format,
    ) -> Result<TextureRef, RenderError> {
        let is_valid =
            matches!(format, Format::Rgba8 | Format::Rgba8Srgb) && !image.is_render_target();
        RenderError::unless(
            is_valid,
            "a pass's image",
            "Rgba8 or Rgba8Srgb, and no render target",
        )?;
        let size = UVec2::new(image.width(), image.height());
        let desc =
            TextureDesc::new("a pass's image", size, format, FilledBy::Copy).with_all_levels();
        let mut images = std::mem::take(&mut self.gpu.images);
        images.return_all();
        let found =
            images.take((image.revision(), format), || self.gpu.texture_of(&desc, image.rgba8()));
        let id = found.map(|(texture, _)| texture.id());
        self.gpu.images = images;
        Ok(self.gpu.import(id?))
    }

    /// A sampler to bind.
    pub fn sampler(&mut self, sampler: Sampler) -> Result<Bindable, RenderError> {
        Ok(self.gpu.bindable_sampler(sampler)?)
    }

    pub(in crate::render) fn transient(
        &mut self,
        size: UVec2,
        format: Format,
        filled: FilledBy,
    ) -> Result<TextureRef, GpuError> {
        let desc = TextureDesc::new("a pass's texture", size, format, filled);
        let Gpu { transients, device, frame, .. } = &mut *self.gpu;
        let id = transients.take(desc, || device.create_texture(&desc))?.0.id();
        Ok(TextureRef { id, desc, frame: *frame })
    }

    /// The texture that the view's last frame got for this description, or a new one, and which.
    pub(in crate::render) fn kept_texture(
        &mut self,
        desc: TextureDesc,
    ) -> Result<(TextureRef, bool), GpuError> {
        let (texture, is_new) =
            self.kept.textures.take(desc, || self.gpu.device.create_texture(&desc))?;
        Ok((TextureRef { id: texture.id(), desc, frame: self.gpu.frame }, is_new))
    }

    /// Values with a `revision` are written only if the buffer does not hold them yet.
    pub(in crate::render) fn upload_revision<T: Pod>(
        &mut self,
        name: &'static str,
        revision: Option<Revision>,
        values: &[T],
    ) -> Result<BufferRef, GpuError> {
        let (stream, _) = self.kept.streams.take(name, || Ok::<_, GpuError>(Stream::default()))?;
        let frame = self.gpu.frame;
        if let Some(id) = revision.and_then(|revision| stream.holding(self.gpu, revision)) {
            return Ok(BufferRef { id, frame });
        }
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let [mapped, id] = stream.reserve(self.gpu, name, bytes.len(), revision)?;
        self.gpu.mapped(mapped, bytes.len()).copy_from_slice(bytes);
        Ok(BufferRef { id, frame })
    }

    /// The mapped buffer for the caller to fill, and the one that shaders read.
    pub(in crate::render) fn reserve(
        &mut self,
        name: &'static str,
        bytes: usize,
    ) -> Result<(BufferId, BufferRef), GpuError> {
        let (stream, _) = self.kept.streams.take(name, || Ok::<_, GpuError>(Stream::default()))?;
        let [mapped, id] = stream.reserve(self.gpu, name, bytes, None)?;
        Ok((mapped, BufferRef { id, frame: self.gpu.frame }))
    }

    pub(in crate::render) fn raster(
        &mut self,
        name: &'static str,
        colors: Vec<Attachment>,
        depth: Option<Attachment>,
        bindings: &Bindings,
        draws: Vec<Draw>,
    ) -> Result<(), RenderError> {
        let bindings = bindings
            .checked(self.gpu.frame)
            .map_err(|cause| RenderError::Pass { pass: name, cause })?;
        self.gpu.add(name, Work::Raster(Raster { colors, depth, bindings, draws }));
        Ok(())
    }
}

fn check_writable(size: UVec2, format: Format) -> Result<(), RenderError> {
    RenderError::unless(size.min_element() > 0, "a pass's texture", "at least 1 by 1")?;
    let expected = "one that compute shaders can write: not Rgba8Srgb, Rg16Float or Depth32";
    RenderError::unless(format.storage().is_some(), "a pass's texture format", expected)
}
