//! Single pictures and measurements. Each waits for the GPU, and owes nothing to earlier frames.

use image::{Rgb32FImage, RgbaImage};

use super::{RenderError, Renderer, Shading, frame::Outcome, graph::Readback, request::Goal};
use crate::{Camera, scene::Scene};

/// The result of [`Renderer::verify`].
#[derive(Clone, Debug)]
pub struct Verification {
    /// Pixels where the clusters and brute force disagree. The right count is zero.
    pub red_pixels: usize,
    /// The frame, with those pixels solid red.
    pub picture: RgbaImage,
}

/// Local lights for each lit opaque pixel, as means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LightCounts {
    /// The lit opaque pixels.
    pub pixels: usize,
    /// Lights that a pixel's loop visits, whether or not they turn out to reach it.
    pub shaded: f64,
    /// Lights that add to it before shadows: in range, in their cone, and above its horizon.
    pub reaching: f64,
}

impl Renderer {
    /// A finished picture, with exposure settled and anti-aliasing converged. The same inputs give
    /// the same bytes on the same device.
    pub fn render_still(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<RgbaImage, RenderError> {
        self.cut();
        let settings = &self.settings;
        let samples = if settings.anti_aliasing && settings.debug_view.is_none() {
            settings.still_samples
        } else {
            1
        };
        for index in 0..samples.saturating_sub(1) {
            self.draw(scene, camera, Goal::Sample { index, last: false })?;
        }
        let outcome = self.draw(
            scene,
            camera,
            Goal::Sample { index: samples.saturating_sub(1), last: true },
        )?;
        Ok(promised(outcome.picture).picture(&mut self.gpu)?)
    }

    /// Linear radiance in cd/m² at each pixel's centre, before exposure, bloom and tone mapping.
    /// It is capped at 65,504 times display white.
    pub fn render_radiance(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<Rgb32FImage, RenderError> {
        self.cut();
        let outcome = self.draw(scene, camera, Goal::Radiance)?;
        let exposure = outcome.report.exposure;
        let mut image = Rgb32FImage::new(self.size.x, self.size.y);
        for (pixel, [r, g, b, exposed]) in
            image.pixels_mut().zip(promised(outcome.floats).texels::<[f32; 4]>(&mut self.gpu)?)
        {
            pixel.0 =
                [r, g, b].map(|channel| if *exposed > 0.0 { channel / exposure } else { *channel });
        }
        Ok(image)
    }

    /// Sums the local lights twice at every opaque and transparent pixel: as the frame does, and by
    /// brute force over all enabled lights (under a budget, the kept ones).
    pub fn verify(&mut self, scene: &Scene, camera: &Camera) -> Result<Verification, RenderError> {
        let outcome = self.probe(scene, camera, true)?;
        let texels = promised(outcome.floats).texels::<[f32; 4]>(&mut self.gpu)?;
        let red_pixels = texels.iter().filter(|[wrong, ..]| *wrong != 0.0).count();
        Ok(Verification { red_pixels, picture: promised(outcome.picture).picture(&mut self.gpu)? })
    }

    /// Counts the work that the lighting pass does, and the work that it has to do.
    pub fn count_lights(
        &mut self,
        scene: &Scene,
        camera: &Camera,
    ) -> Result<LightCounts, RenderError> {
        let outcome = self.probe(scene, camera, false)?;
        let texels = promised(outcome.floats).texels::<[f32; 4]>(&mut self.gpu)?;
        let [shaded, reaching, pixels] = [1, 2, 3]
            .map(|channel| texels.iter().map(|texel| f64::from(texel[channel])).sum::<f64>());
        Ok(LightCounts {
            pixels: pixels as usize,
            shaded: shaded / pixels.max(1.0),
            reaching: reaching / pixels.max(1.0),
        })
    }

    fn probe(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        verify: bool,
    ) -> Result<Outcome, RenderError> {
        let clustered = self.settings.shading != Shading::Forward;
        RenderError::unless(
            clustered,
            "the shading to verify or count",
            "one that uses clusters, not forward",
        )?;
        self.cut();
        self.draw(scene, camera, Goal::Probe { verify })
    }
}

fn promised(readback: Option<Readback>) -> Readback {
    readback.expect("the frame's goal includes this readback")
}
