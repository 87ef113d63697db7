//! Puts each view's picture where it belongs, and shows the result.

use glam::UVec2;

use crate::gpu::{Attachment, FilledBy, Format, Rect, TextureDesc, Transfer, Work};
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Gpu, Graph, Kept, TextureRef};
use crate::render::view::ViewTarget;
use crate::render::world::World;

/// The window's picture, or a headless renderer's, while a frame's views are drawn.
pub(in crate::render) struct Screen<'a> {
    size: UVec2,
    kept: &'a mut Kept,
    picture: Option<TextureRef>,
}

impl<'a> Screen<'a> {
    pub fn new(size: UVec2, kept: &'a mut Kept) -> Self {
        Self { size, kept, picture: None }
    }

    /// The frame's last view may lend its own picture, if that covers the screen.
    pub fn place(
        &mut self,
        gpu: &mut Gpu,
        world: &World,
        picture: TextureRef,
        (target, area): (ViewTarget, Rect),
        is_last: bool,
    ) -> Result<(), RenderError> {
        let copy = |to| Transfer::Texture { from: picture.id, to, origin: area.origin };
        match target {
            ViewTarget::Texture(handle) => {
                gpu.copy("compose", copy(world.render_target(handle)));
                gpu.copy("compose", Transfer::MakeLevels(world.render_target(handle)));
            }
            ViewTarget::Screen(_) if is_last && area.size == self.size => {
                self.picture = Some(picture)
            }
            ViewTarget::Screen(_) => {
                let screen = self.picture(gpu)?;
                gpu.copy("compose", copy(screen.id));
            }
        }
        Ok(())
    }

    /// It is black where no view has been placed.
    pub fn picture(&mut self, gpu: &mut Gpu) -> Result<TextureRef, RenderError> {
        if let Some(picture) = self.picture {
            return Ok(picture);
        }
        let mut graph = Graph::new(gpu, self.kept);
        let (picture, _) = graph.kept_texture(TextureDesc::new(
            "the screen",
            self.size,
            Format::Rgba8,
            FilledBy::Draw,
        ))?;
        let black = Attachment { clear: Some([0.0, 0.0, 0.0, 1.0]), ..picture.kept() };
        graph.raster("compose", vec![black], None, &Bindings::default(), Vec::new())?;
        Ok(*self.picture.insert(picture))
    }

    #[cfg(feature = "overlay")]
    pub fn graph<'g>(&'g mut self, gpu: &'g mut Gpu) -> Graph<'g> {
        Graph::new(gpu, self.kept)
    }

    pub fn present(gpu: &mut Gpu, picture: TextureRef) {
        gpu.add("present", Work::Present(picture.id));
    }
}
