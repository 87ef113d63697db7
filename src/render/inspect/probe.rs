//! Frames that count their lights, or check them against brute force.

use image::{Rgba, RgbaImage};

use super::session::{Recording, Session};
use super::shadows::check_shadows;
use crate::Budget;
use crate::cluster::pack_all_local;
use crate::render::context::Context;
use crate::render::error::RenderError;
use crate::render::graph::{Bindings, Defines, Format, Readback, TextureRef};
use crate::render::passes::{self, Lights, Lit};
use crate::render::settings::Shading;
use crate::render::view::{LightRange, Shot, jitter};

/// The result of [`Renderer::verify`](crate::Renderer::verify).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Pixels where the clusters and brute force disagree, or beams and single rays do. The right count is zero.
    pub red_pixels: usize,
    /// The frame, with those pixels solid red.
    pub picture: RgbaImage,
}

/// Local lights for each lit opaque pixel, as means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LightCounts {
    /// The lit opaque pixels.
    pub pixels: usize,
    /// Lights that a pixel's loop visits, whether or not they turn out to reach it.
    pub shaded: f64,
    /// Lights that add to it before shadows: in range, in their cone, and above its horizon.
    pub reaching: f64,
    /// Those of them that ask for a shadow, and so for a ray unless the settings bound the rays.
    pub casting: f64,
}

pub(in crate::render) fn verify(
    context: &mut Context,
    shot: Shot,
) -> Result<Verification, RenderError> {
    let (mut session, shot) = begin(context, shot)?;
    let shot = Shot { jitter: jitter(0) * f32::from(shot.settings.anti_aliasing), ..shot };
    let probe = session.frame(shot, |recording| {
        recording.lights = recording.lights.without_rays();
        // With no budget, verification must also catch a light that the cull was wrong to reject.
        if shot.settings.budget == Budget::UNLIMITED {
            let records: Vec<_> = pack_all_local(&shot.scene.lights, &shot.view).collect();
            let range = LightRange { first: 0, count: records.len() as u32 };
            recording.lights.all_lights = Bindings::default()
                .bind("all_lights", recording.graph.upload("all_lights", &records)?)
                .bind("all_lights_range", recording.graph.upload("all_lights_range", &[range])?);
        }
        recording.lights.defines |= Defines::VERIFY;
        let (lit, probe) = light_with_probe(recording)?;
        let Recording { graph, world, view, lights, .. } = recording;
        passes::transparent(graph, world, view, lights, &lit, Some(probe))?;
        Ok(Readback::new(graph.gpu, probe)?)
    })?;
    let (mut picture, wrong_shadows) = check_shadows(&mut session, shot)?;
    let mut red_pixels = 0;
    let wrong_lists =
        probe.texels::<[f32; 4]>(&mut session.context.gpu)?.iter().map(|[wrong, ..]| *wrong != 0.0);
    for (pixel, (wrong_list, wrong_shadow)) in
        picture.pixels_mut().zip(wrong_lists.zip(wrong_shadows))
    {
        // No other pixel is left at full red, so that the picture can be searched.
        pixel[0] = pixel[0].min(u8::MAX - 1);
        if wrong_list || wrong_shadow {
            (*pixel, red_pixels) = (Rgba([u8::MAX, 0, 0, u8::MAX]), red_pixels + 1);
        }
    }
    Ok(Verification { red_pixels, picture })
}

pub(in crate::render) fn count_lights(
    context: &mut Context,
    shot: Shot,
) -> Result<LightCounts, RenderError> {
    let (mut session, shot) = begin(context, shot)?;
    let probe = session.frame(shot, |recording| {
        recording.lights = recording.lights.without_rays();
        let (_, probe) = light_with_probe(recording)?;
        Ok(Readback::new(recording.graph.gpu, probe)?)
    })?;
    let texels = probe.texels::<[f32; 4]>(&mut session.context.gpu)?;
    let [casting, shaded, reaching, pixels] = [0, 1, 2, 3]
        .map(|channel| texels.iter().map(|texel| f64::from(texel[channel])).sum::<f64>());
    Ok(LightCounts {
        pixels: pixels as usize,
        shaded: shaded / pixels.max(1.0),
        reaching: reaching / pixels.max(1.0),
        casting: if shot.traces() { casting / pixels.max(1.0) } else { 0.0 },
    })
}

fn begin<'c, 'a>(
    context: &'c mut Context,
    shot: Shot<'a>,
) -> Result<(Session<'c>, Shot<'a>), RenderError> {
    let clustered = shot.settings.shading != Shading::Forward;
    RenderError::unless(
        clustered,
        "the shading to verify or count",
        "one that uses clusters, not forward",
    )?;
    Session::begin(context, shot)
}

/// For each pixel, the probe holds the three values of `probe_of`, and 1 if it is lit.
fn light_with_probe(
    Recording { graph, world, view, lights, .. }: &mut Recording,
) -> Result<(Lit, TextureRef), RenderError> {
    let probe = graph.texture(view.size(), Format::Rgba32Float)?;
    let probing = Lights {
        all_lights: lights.all_lights.clone().bind("probe_out", probe),
        defines: lights.defines | Defines::PROBE,
        ..lights.clone()
    };
    let surfaces = passes::geometry(graph, world, view)?;
    Ok((passes::lighting(graph, view, &probing, surfaces)?, probe))
}
