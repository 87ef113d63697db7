//! A camera, and where its picture goes.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use crate::Camera;
use crate::gpu::Rect;
use crate::render::{error::RenderError, settings::Settings};
use crate::scene::{Scene, TextureHandle};

/// One of the views that [`Renderer::render_views`](crate::Renderer::render_views) draws.
///
/// Keep it from frame to frame: the renderer holds its clusters, exposure, history and shadow maps
/// until it is dropped.
#[derive(Debug)]
pub struct SceneView {
    /// Used as given, so its aspect should be the target's.
    pub camera: Camera,
    /// Where the picture goes.
    pub target: ViewTarget,
    /// `None` follows the renderer's settings. `vsync`, `frame_interval` and `time` are always the
    /// renderer's.
    pub settings: Option<Settings>,
    pub(super) identity: Arc<()>,
    pub(super) cuts: u64,
}

impl SceneView {
    /// A view with the renderer's settings.
    pub fn new(camera: Camera, target: ViewTarget) -> Self {
        Self { camera, target, settings: None, identity: Arc::default(), cuts: 0 }
    }

    /// As [`Renderer::cut`](crate::Renderer::cut), for this view alone.
    pub fn cut(&mut self) {
        self.cuts += 1;
    }
}

/// Where a view's picture goes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ViewTarget {
    /// Part of the window, or of a headless renderer's picture.
    Screen(Region),
    /// A [render target](crate::scene::Texture::render_target), which materials can show.
    Texture(TextureHandle),
}

impl ViewTarget {
    /// The pixels that it covers, on a screen of this size or in its texture.
    pub(in crate::render) fn area(
        &self,
        scene: &Scene,
        screen: UVec2,
    ) -> Result<Rect, RenderError> {
        match *self {
            Self::Screen(Region { min, max }) => {
                let is_valid =
                    (Vec2::ZERO.cmple(min) & min.cmple(max) & max.cmple(Vec2::ONE)).all();
                RenderError::unless(is_valid, "a view's region", "in order, and between 0 and 1")?;
                let [min, max] =
                    [min, max].map(|corner| (corner * screen.as_vec2()).round().as_uvec2());
                Ok(Rect { origin: min, size: max - min })
            }
            Self::Texture(handle) => {
                let texture = scene.textures.get(handle)?;
                RenderError::unless(
                    texture.is_render_target(),
                    "a view's texture",
                    "a render target",
                )?;
                Ok(Rect::whole(UVec2::new(texture.width(), texture.height())))
            }
        }
    }
}

/// A rectangle in shares of the screen: (0, 0) is its top left corner, and (1, 1) its bottom right.
/// Edges go to the nearest pixel, so regions that share one leave no gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// The top left corner.
    pub min: Vec2,
    /// The bottom right corner.
    pub max: Vec2,
}

impl Region {
    /// All of the screen.
    pub const WHOLE: Self = Self { min: Vec2::ZERO, max: Vec2::ONE };
    /// Its left half.
    pub const LEFT: Self = Self { min: Vec2::ZERO, max: Vec2::new(0.5, 1.0) };
    /// Its right half.
    pub const RIGHT: Self = Self { min: Vec2::new(0.5, 0.0), max: Vec2::ONE };

    /// Its width over its height, on a screen of this size.
    pub fn aspect(&self, screen: UVec2) -> f32 {
        let size = (self.max - self.min) * screen.as_vec2();
        size.x / size.y
    }
}
