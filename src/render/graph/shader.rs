//! The shaders that passes run, and the variants that each built-in one has.

use super::defines::Defines;

/// A WGSL file. It may use `#include` and `#if` as [overrides](crate::RendererOptions) do, and a
/// file of its name in the override folder replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shader {
    pub(super) name: &'static str,
    /// `None` for a built-in shader.
    pub(super) source: Option<&'static str>,
    /// Each list is a choice of exactly one entry, and every mix of choices is a variant.
    choices: &'static [&'static [&'static [Defines]]],
}

impl Shader {
    /// A game's own shader. `name` is for messages and overrides.
    pub const fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source: Some(source), choices: &[] }
    }

    /// Whether a pass may ask for these defines. A test compiles all for which this holds.
    pub(super) fn has_variant(&self, defines: Defines) -> bool {
        let chosen = self.choices.iter().map(|choice| {
            let among =
                defines & choice.iter().map(|entry| union(entry)).fold(Defines::NONE, |a, b| a | b);
            choice.iter().map(|entry| union(entry)).find(|&entry| entry == among)
        });
        let all = chosen.fold(Some(Defines::NONE), |all, one| Some(all? | one?));
        self.source.is_some() || all == Some(defines)
    }

    #[cfg(test)]
    pub(in crate::render) fn variants(&self) -> Vec<Defines> {
        self.choices.iter().fold(vec![Defines::NONE], |mixes, choice| {
            mixes
                .iter()
                .flat_map(|&mix| choice.iter().map(move |entry| mix | union(entry)))
                .collect()
        })
    }
}

impl std::hash::Hash for Shader {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

fn union(all: &[Defines]) -> Defines {
    all.iter().fold(Defines::NONE, |union, &one| union | one)
}

/// Declares each shader with its choices: `(| A | B C)` is nothing, or `A`, or `B` with `C`.
macro_rules! shaders {
    ($($(#[$gate:meta])? $shader:ident $file:literal $(($($($define:ident)*)|*))*;)*) => {
        pub(in crate::render) mod built_in {
            use super::{Defines, Shader};

            $($(#[$gate])? pub const $shader: Shader = Shader {
                name: $file,
                source: None,
                choices: &[$(&[$(&[$(Defines::$define),*]),*]),*],
            };)*

            #[cfg(test)]
            pub const ALL: &[Shader] = &[$($(#[$gate])? $shader),*];
        }
    };
}

shaders! {
    SPLIT_SUM "split_sum.wgsl";
    NORMAL_LEVELS "normal_levels.wgsl";
    SHADOW_CLEAR "shadow_clear.wgsl";
    SHADOW_CASTER "shadow_caster.wgsl" (TRIANGLES) (| MASK);
    GEOMETRY "geometry.wgsl" (| TRIANGLES) (| MASK) (| MOTION | MOTION DEFORMED) (| GBUFFER_EXTRA);
    LIGHTING "lighting.wgsl"
        (| AREA_LIGHTS) (| CASCADES) (| LOCAL_SHADOWS) (| ENVIRONMENT_MAP) (| FOG) (| GBUFFER_EXTRA)
        (| NARROW | SHADE_ALL | SCAN_ALL) (| FULL_PRECISION | PROBE | PROBE VERIFY);
    FORWARD "forward.wgsl"
        (| AREA_LIGHTS) (| CASCADES) (| LOCAL_SHADOWS) (| ENVIRONMENT_MAP) (| FOG) (| TRIANGLES)
        (BLEND | BLEND SHADE_ALL | BLEND SCAN_ALL | LIGHT_BLOCK | LIGHT_BLOCK MASK | LIGHT_BLOCK BLEND)
        (| MOTION | MOTION DEFORMED | VERIFY);
    SKY "sky.wgsl" (| ENVIRONMENT_MAP) (| FOG) (| FULL_PRECISION);
    METER "meter.wgsl";
    ADAPT "adapt.wgsl";
    TAA "taa.wgsl" (| STILL | RESAMPLE | RESAMPLE STILL);
    BLOOM "bloom.wgsl" (| UP);
    TONE_MAP "tonemap.wgsl" (| BLOOM) (| AGX | PBR_NEUTRAL);
    DEBUG "debug.wgsl" (VIEW_LIGHT_COUNT | VIEW_SLICES | VIEW_CASCADES | VIEW_ALBEDO | VIEW_NORMALS
        | VIEW_MATERIAL | VIEW_EMISSION | VIEW_DEPTH);
    #[cfg(feature = "overlay")] OVERLAY "overlay.wgsl";
}
