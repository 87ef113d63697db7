//! The command line's words for the library's enums.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use froxel::render::{Backend, DebugView, Shading, ShadingLanguage, ToneMap};

/// Each value with its word and its help.
type Words<T> = [(T, &'static str, &'static str)];

pub const BACKENDS: &Words<Backend> =
    &[(Backend::Vulkan, "vulkan", "Vulkan 1.3"), (Backend::Gl, "gl", "OpenGL 4.5")];

pub const LANGUAGES: &Words<ShadingLanguage> = &[
    (ShadingLanguage::Wgsl, "wgsl", "The source as it is"),
    (ShadingLanguage::Glsl, "glsl", "GLSL 4.50 for OpenGL"),
    (ShadingLanguage::Hlsl, "hlsl", "HLSL for shader model 5.1 and later"),
];

#[rustfmt::skip]
pub const SHADINGS: &Words<Shading> = &[
    (Shading::Deferred, "deferred", "Through the clusters, whose lists each few pixels narrow further"),
    (Shading::Forward, "forward", "No clusters and no G-buffer: 16 lights in all, the nearest local ones among them"),
    (Shading::BruteForce, "brute-force", "Deferred, with every pixel shading every visible light. A reference"),
    (Shading::PlainLoop, "plain-loop", "Deferred, with every pixel walking its cluster's whole list. A reference"),
];

#[rustfmt::skip]
pub const DEBUG_VIEWS: &Words<DebugView> = &[
    (DebugView::LightCount, "light-count", "Lights in each pixel's cluster, as a heat map with a legend"),
    (DebugView::Slices, "slices", "The grid's depth slices"),
    (DebugView::Cascades, "cascades", "The main light's cascades"),
    (DebugView::Albedo, "albedo", "Base colour"),
    (DebugView::Normals, "normals", "World-space normals"),
    (DebugView::Material, "material", "Occlusion in red, roughness in green, metalness in blue"),
    (DebugView::Emission, "emission", "Emission after exposure"),
    (DebugView::Depth, "depth", "View depth: white at the eye, black at 1 km"),
];

#[rustfmt::skip]
pub const TONE_MAPS: &Words<ToneMap> = &[
    (ToneMap::Aces, "aces", "Film-like contrast. Bright red turns orange, and bright blue lilac"),
    (ToneMap::Agx, "agx", "Soft contrast. Bright colours go to white, with little change of hue"),
    (ToneMap::PbrNeutral, "pbr-neutral", "Khronos PBR Neutral: base colours show as they are, and no hue changes"),
];

pub fn one_of<T: Copy + Send + Sync>(words: &'static Words<T>) -> impl TypedValueParser<Value = T> {
    let possible = words.iter().map(|&(_, word, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(possible).try_map(|given| {
        words.iter().find(|(_, word, _)| *word == given).map(|row| row.0).ok_or("unknown word")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_value_has_a_word() {
        assert!(BACKENDS.iter().map(|row| row.0).eq(Backend::ALL));
        assert!(DEBUG_VIEWS.iter().map(|row| row.0).eq(DebugView::ALL));
        assert!(TONE_MAPS.iter().map(|row| row.0).eq(ToneMap::ALL));
    }
}
