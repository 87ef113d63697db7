//! The shaders that passes run, and the variants that each built-in one has.

use super::defines::Defines;

/// A WGSL file. It may use `#include` and `#if` as [overrides](crate::RendererOptions) do, and a
/// file of its name in the override folder replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shader {
    pub(super) name: &'static str,
    /// `None` for a built-in shader.
    pub(super) source: Option<&'static str>,
    /// The variants that passes ask for.
    families: &'static [Family],
}

/// Each list is a choice of exactly one entry, and every mix of choices is a variant.
type Family = &'static [&'static [&'static [Defines]]];

impl Shader {
    /// A game's own shader. `name` is for messages and overrides.
    pub const fn new(name: &'static str, source: &'static str) -> Self {
        Self { name, source: Some(source), families: &[] }
    }

    /// Whether a pass may ask for these defines. A test compiles all for which this holds.
    pub(super) fn has_variant(&self, defines: Defines) -> bool {
        self.source.is_some() || self.variants().contains(&defines)
    }

    pub(in crate::render) fn variants(&self) -> Vec<Defines> {
        let mixes = |family: &Family| {
            family.iter().fold(vec![Defines::NONE], |mixes, choice| {
                let with = |mix| {
                    choice.iter().map(move |entry| entry.iter().fold(mix, |all, &one| all | one))
                };
                mixes.into_iter().flat_map(with).collect()
            })
        };
        self.families.iter().flat_map(mixes).collect()
    }
}

impl std::hash::Hash for Shader {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Declares each shader with its families of choices: `(| A | B C)` is nothing, or `A`, or `B` with `C`.
macro_rules! shaders {
    ($($(#[$gate:meta])? $shader:ident $file:literal $([$(($($($define:ident)*)|*))*])*;)*) => {
        pub(in crate::render) mod built_in {
            use super::{Defines, Shader};

            $($(#[$gate])? pub const $shader: Shader = Shader {
                name: $file,
                source: None,
                families: &[$(&[$(&[$(&[$(Defines::$define),*]),*]),*]),*],
            };)*

            #[cfg(test)]
            pub const ALL: &[Shader] = &[$($(#[$gate])? $shader),*];
        }
    };
}

shaders! {
    SPLIT_SUM "split_sum.wgsl" [];
    NORMAL_LEVELS "normal_levels.wgsl" [];
    SHADOW_CLEAR "shadow_clear.wgsl" [];
    SHADOW_CASTER "shadow_caster.wgsl" [(TRIANGLES) (| MASK)];
    SOURCES "sources.wgsl" [];
    GEOMETRY "geometry.wgsl" [(| TRIANGLES) (| MASK) (| MOTION | MOTION DEFORMED) (| GBUFFER_EXTRA)];
    LIGHTING "lighting.wgsl"
        [(| AREA_LIGHTS) (| CASCADES) (| ENVIRONMENT_MAP) (| FOG) (| NARROW | SHADE_ALL | SCAN_ALL)
            (| GBUFFER_EXTRA) (| FULL_PRECISION | PROBE | PROBE VERIFY)]
        [(| AREA_LIGHTS) (| CASCADES) (| ENVIRONMENT_MAP) (| FOG) (GBUFFER_EXTRA LOCAL_SHADOWS)
            (| NARROW | NARROW RAY_BUDGET | SHADE_ALL | SCAN_ALL) (| SHORT_LOOPS) (| FULL_PRECISION)];
    FORWARD "forward.wgsl"
        [(| AREA_LIGHTS) (| CASCADES) (| ENVIRONMENT_MAP) (| FOG) (| TRIANGLES)
            (BLEND) (| SHADE_ALL | SCAN_ALL) (| MOTION | MOTION DEFORMED | VERIFY)]
        [(| AREA_LIGHTS) (| CASCADES) (| ENVIRONMENT_MAP) (| FOG) (| TRIANGLES)
            (BLEND LOCAL_SHADOWS) (| SHADE_ALL | SCAN_ALL) (| SHORT_LOOPS)
            (| MOTION | MOTION DEFORMED)]
        [(| AREA_LIGHTS) (| CASCADES) (| ENVIRONMENT_MAP) (| FOG) (| TRIANGLES)
            (LIGHT_BLOCK) (| MASK | BLEND) (| LOCAL_SHADOWS | LOCAL_SHADOWS SHORT_LOOPS)
            (| MOTION | MOTION DEFORMED)];
    SKY "sky.wgsl" [(| ENVIRONMENT_MAP) (| FOG) (| FULL_PRECISION)];
    METER "meter.wgsl" [];
    ADAPT "adapt.wgsl" [];
    TAA "taa.wgsl" [(| STILL) (| RESAMPLE)];
    BLOOM "bloom.wgsl" [(| UP)];
    TONE_MAP "tonemap.wgsl" [(| BLOOM) (| AGX | PBR_NEUTRAL)];
    DEBUG "debug.wgsl" [(VIEW_LIGHT_COUNT | VIEW_SLICES | VIEW_CASCADES | VIEW_ALBEDO | VIEW_NORMALS
        | VIEW_MATERIAL | VIEW_EMISSION | VIEW_DEPTH)];
    #[cfg(feature = "overlay")] OVERLAY "overlay.wgsl" [];
}
