//! Checks the shadows of the tuned pass against rays that are traced one at a time.

use glam::Vec4;
use image::RgbaImage;

use super::session::{Recording, Session};
use crate::render::error::RenderError;
use crate::render::graph::{Format, Readback};
use crate::render::passes;
use crate::render::settings::{Settings, Shading, Shadows};
use crate::render::view::Shot;

/// As in `light_loops.wgsl`.
const TOLERANCE: f32 = 0.002;
const ROUNDING: f32 = 1.0 / 16_384.0;

/// The picture with exact shadows, and whether each of its pixels is wrong.
///
/// A ray within rounding of an edge may fall either way, so single rays are traced twice, with every
/// triangle grown and shrunk by that much, and the tuned pass must lie between.
pub(super) fn check_shadows(
    session: &mut Session,
    shot: Shot,
) -> Result<(RgbaImage, Vec<bool>), RenderError> {
    let shadows = Shadows { rays: None, ..shot.settings.shadows };
    let exact = Settings { shadows, ..shot.settings.clone() };
    let plain = Settings { shading: Shading::PlainLoop, ..exact.clone() };
    let shot = Shot { settings: &exact, radiance_format: Format::Rgba32Float, ..shot };
    let (tuned, picture) =
        session.frame(shot, |Recording { graph, world, view, lights, .. }| {
            let surfaces = passes::geometry(graph, world, view)?;
            let lit = passes::lighting(graph, view, lights, surfaces)?;
            let tuned = Readback::new(graph.gpu, lit.radiance)?;
            passes::transparent(graph, world, view, lights, &lit, None)?;
            let picture = passes::tone_map(graph, view, lit.radiance, None)?;
            Ok((tuned, Readback::new(graph.gpu, picture)?))
        })?;
    let picture = picture.picture(&mut session.context.gpu)?;
    let tuned = tuned.texels::<Vec4>(&mut session.context.gpu)?.to_vec();
    let mut wrong = vec![false; tuned.len()];
    let has_beams = shot.traces() && session.context.gpu.device.info().subgroups;
    for edge_slack in [1.0, -1.0].into_iter().filter(|_| has_beams) {
        let single = Shot { settings: &plain, edge_slack, ..shot };
        let bound = session.frame(single, |Recording { graph, world, view, lights, .. }| {
            let surfaces = passes::geometry(graph, world, view)?;
            let lit = passes::lighting(graph, view, lights, surfaces)?;
            Ok(Readback::new(graph.gpu, lit.radiance)?)
        })?;
        let bounds = bound.texels::<Vec4>(&mut session.context.gpu)?;
        for ((wrong, &found), &bound) in wrong.iter_mut().zip(&tuned).zip(bounds) {
            // Grown triangles give the least light, and shrunk ones the most.
            let allowed = (bound * ROUNDING).max(Vec4::splat(TOLERANCE));
            *wrong |= !((bound - found) * edge_slack).cmple(allowed).all();
        }
    }
    Ok((picture, wrong))
}
