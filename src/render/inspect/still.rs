//! Finished pictures, and the radiance before them.

use image::{Rgb32FImage, RgbaImage};

use super::session::{Recording, Session};
use crate::render::context::Context;
use crate::render::error::RenderError;
use crate::render::graph::{Format, Readback};
use crate::render::view::{Shot, jitter};
use crate::render::{frame, passes};

pub(in crate::render) fn still(
    context: &mut Context,
    shot: Shot,
) -> Result<RgbaImage, RenderError> {
    let (mut session, shot) = Session::begin(context, shot)?;
    let anti_aliases = shot.settings.anti_aliasing && shot.settings.debug_view.is_none();
    let samples = if anti_aliases { shot.settings.still_samples } else { 1 };
    let mut index = 0;
    loop {
        let sample = match anti_aliases {
            true => {
                Shot { jitter: jitter(index), frame_weight: Some(1.0 / (index + 1) as f32), ..shot }
            }
            false => shot,
        };
        index += 1;
        let picture =
            session.frame(sample, |Recording { graph, world, view, lights, custom, .. }| {
                let lit = frame::light(graph, world, view, lights, custom)?;
                let radiance = passes::anti_alias(graph, view, &lit)?;
                if index < samples {
                    return Ok(None);
                }
                let picture = frame::develop(graph, view, lights, &lit, radiance, custom)?;
                Ok(Some(Readback::new(graph.gpu, picture)?))
            })?;
        if let Some(picture) = picture {
            return Ok(picture.picture(&mut session.context.gpu)?);
        }
    }
}

pub(in crate::render) fn radiance(
    context: &mut Context,
    shot: Shot,
) -> Result<Rgb32FImage, RenderError> {
    let (mut session, shot) = Session::begin(context, shot)?;
    let shot = Shot { radiance_format: Format::Rgba32Float, exposes_unlit: true, ..shot };
    let exposed =
        session.frame(shot, |Recording { graph, world, view, lights, custom, .. }| {
            let lit = frame::light(graph, world, view, lights, custom)?;
            Ok(Readback::new(graph.gpu, lit.radiance)?)
        })?;
    let mut image = Rgb32FImage::new(shot.size.x, shot.size.y);
    for (pixel, &[r, g, b, _]) in
        image.pixels_mut().zip(exposed.texels::<[f32; 4]>(&mut session.context.gpu)?)
    {
        pixel.0 = [r, g, b].map(|channel| channel / shot.view.exposure);
    }
    Ok(image)
}
