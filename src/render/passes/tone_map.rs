//! From radiance to the finished picture.

use crate::gpu::Format;
use crate::render::error::RenderError;
use crate::render::graph::{Defines, Graph, TextureRef, built_in};
use crate::render::settings::ToneMap;
use crate::render::view::PreparedView;

pub(in crate::render) fn tone_map(
    graph: &mut Graph,
    view: &PreparedView,
    radiance: TextureRef,
    bloom: Option<TextureRef>,
) -> Result<TextureRef, RenderError> {
    let curve = match view.shot.settings.tone_map {
        ToneMap::Aces => Defines::NONE,
        ToneMap::Agx => Defines::AGX,
        ToneMap::PbrNeutral => Defines::PBR_NEUTRAL,
    };
    let picture = graph.texture(radiance.size(), Format::Rgba8)?;
    graph
        .pass("tone mapping", built_in::TONE_MAP)
        .defines(curve | Defines::BLOOM.when(bloom.is_some()))
        .with(&view.bindings())
        .bind("radiance", radiance)
        .bind_some("bloom", bloom)
        .bind("picture_out", picture)
        .dispatch(picture.size())?;
    Ok(picture)
}
