//! The features that a shader's `#if` can ask about.

use std::ops::{BitAnd, BitOr, BitOrAssign};

macro_rules! defines {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        const NAMES: &[&str] = &[$(stringify!($name)),*];

        impl Defines {
            $(pub const $name: Self = Self::bit(Bit::$name as usize);)*
        }
    };
}

defines!(
    AREA_LIGHTS CASCADES LOCAL_SHADOWS ENVIRONMENT_MAP FOG GBUFFER_EXTRA
    NARROW SHADE_ALL SCAN_ALL LIGHT_BLOCK RAY_BUDGET SHORT_LOOPS PROBE VERIFY FULL_PRECISION
    TRIANGLES MASK BLEND MOTION DEFORMED
    STILL RESAMPLE BLOOM UP AGX PBR_NEUTRAL
    VIEW_LIGHT_COUNT VIEW_SLICES VIEW_CASCADES VIEW_ALBEDO VIEW_NORMALS VIEW_MATERIAL VIEW_EMISSION
    VIEW_DEPTH
);

const WORDS: usize = NAMES.len().div_ceil(32);

/// A set of features, with room for as many as there are.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::render) struct Defines([u32; WORDS]);

impl Defines {
    pub const NONE: Self = Self([0; WORDS]);

    const fn bit(index: usize) -> Self {
        let mut words = [0; WORDS];
        words[index / 32] = 1 << (index % 32);
        Self(words)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Whether any of `other` is set.
    pub fn has(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|&known| known == name).map(Self::bit)
    }
}

impl BitOr for Defines {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Defines {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Defines {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl std::fmt::Debug for Defines {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let set = NAMES.iter().enumerate().filter(|&(index, _)| self.has(Self::bit(index)));
        f.debug_set().entries(set.map(|(_, name)| name)).finish()
    }
}
