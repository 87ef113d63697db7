//! What is asked of one view in one frame.

use glam::{UVec2, Vec2};

use crate::gpu::Format;
use crate::render::{error::RenderError, settings::Settings};
use crate::{Camera, View, scene::Scene};

/// In seconds.
#[derive(Clone, Copy, Default)]
pub(in crate::render) struct Clock {
    pub time: f64,
    /// Since the view's last frame.
    pub elapsed: f32,
}

#[derive(Clone, Copy)]
pub(in crate::render) struct Shot<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    /// With automatic exposure the GPU has a newer one, which it puts in the frame's uniform block.
    pub view: View,
    /// The view's place in the list that the game gave.
    pub index: usize,
    pub clock: Clock,
    /// Of the finished picture.
    pub output_size: UVec2,
    /// Of everything before anti-aliasing.
    pub size: UVec2,
    pub radiance_format: Format,
    /// For radiance that will be divided by the exposure.
    pub exposes_unlit: bool,
    /// In pixels.
    pub jitter: Vec2,
    /// This frame's share in the anti-aliased picture. `None` leaves anti-aliasing out.
    pub frame_weight: Option<f32>,
    /// What motion vectors lead back to. `None` draws none.
    pub previous: Option<View>,
    /// 1 or -1 grows or shrinks each caster by its rounding error, where rays are traced alone.
    pub edge_slack: f32,
}

impl<'a> Shot<'a> {
    /// One sample at each pixel's centre, which owes nothing to other frames.
    pub fn new(
        scene: &'a Scene,
        settings: &'a Settings,
        camera: Camera,
        size: UVec2,
    ) -> Result<Self, RenderError> {
        settings.check()?;
        camera.validate()?;
        RenderError::unless(size.min_element() > 0, "the picture's size", "at least 1 by 1")?;
        Ok(Self {
            scene,
            settings,
            view: camera.into(),
            index: 0,
            clock: Clock { time: settings.time.unwrap_or(0.0), elapsed: 0.0 },
            output_size: size,
            size,
            radiance_format: Format::Rgba16Float,
            jitter: Vec2::ZERO,
            frame_weight: None,
            previous: None,
            edge_slack: 0.0,
            exposes_unlit: false,
        })
    }

    /// Whether any light asks for rays, in view or not, so that turning compiles nothing.
    pub fn traces(&self) -> bool {
        let lights = &self.scene.lights;
        let has_local =
            self.settings.shadows.local_lights > 0 && lights.local.shadowless < lights.local.len();
        has_local || lights.extra_directionals().any(|(_, light)| light.casts_shadow)
    }

    pub fn with_exposure(self, exposure: f32) -> Self {
        Self { view: View { exposure, ..self.view }, ..self }
    }

    /// The same view, with just enough pixels to measure its brightness.
    pub fn for_metering(self) -> Self {
        Self { size: self.size.min(UVec2::new(192, 128)), jitter: Vec2::ZERO, ..self }
    }
}

/// A frame's offset from the pixel centres, in pixels. It stays inside the pixel, so a sample never
/// leaves the frustum that the clusters cover, and it is the sample's own position that is looked up.
pub(in crate::render) fn jitter(index: u32) -> Vec2 {
    let halton = |base: u32| {
        let digits = std::iter::successors(Some(index + 1), |rest| {
            Some(rest / base).filter(|&rest| rest > 0)
        });
        digits
            .zip(1..)
            .map(|(rest, place)| (rest % base) as f32 / (base as f32).powi(place))
            .sum::<f32>()
    };
    Vec2::new(halton(2), halton(3)) - 0.5
}

#[cfg(test)]
mod tests {
    #[test]
    fn jitter_stays_inside_the_pixel() {
        assert!((0..256).all(|index| super::jitter(index).abs().max_element() < 0.5));
    }
}
