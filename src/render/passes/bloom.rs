//! The glow around bright things: down a pyramid of blurs, and up again.

use glam::UVec2;

use crate::gpu::{FilledBy, Format};
use crate::render::error::RenderError;
use crate::render::graph::{Defines, Graph, TextureRef, built_in};
use crate::render::view::PreparedView;

/// The widest glow spans about this share of the picture, whatever its size.
const SMALLEST_HEIGHT: u32 = 12;

/// `None` if the settings ask for no glow.
pub(in crate::render) fn bloom(
    graph: &mut Graph,
    view: &PreparedView,
    radiance: TextureRef,
) -> Result<Option<TextureRef>, RenderError> {
    if view.shot.settings.bloom == 0.0 {
        return Ok(None);
    }
    let bindings = view.bindings();
    let mut step = |source: TextureRef, size: UVec2, detail: Option<TextureRef>| {
        let target = graph.transient(size, Format::Rgba16Float, FilledBy::Compute)?;
        graph
            .pass("bloom", built_in::BLOOM)
            .defines(Defines::UP.when(detail.is_some()))
            .with(&bindings)
            .bind("source", source)
            .bind_some("detail", detail)
            .bind("bloom_out", target)
            .dispatch(size)
            .map(|()| target)
    };
    let half = |texture: TextureRef| texture.size().map(|side| side.div_ceil(2));
    let mut blurred = step(radiance, half(radiance), None)?;
    let mut details = Vec::new();
    while half(blurred).min_element() >= SMALLEST_HEIGHT {
        details.push(blurred);
        blurred = step(blurred, half(blurred), None)?;
    }
    let mut upward = details.into_iter().rev();
    upward.try_fold(blurred, |blurred, detail| step(blurred, detail.size(), Some(detail))).map(Some)
}
