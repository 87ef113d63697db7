use super::MAX_INDICES;
use crate::non_exhaustive::NonExhaustive;

/// Caps on a build. Past one, the farthest lights are dropped whole, so no tile edges show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The most local lights to keep.
    pub max_lights: usize,
    /// The most (cluster, light) pairs to keep.
    pub max_indices: usize,
    /// The share of the lights under a cap, from 0 to 1, that dim toward its edge, so that none
    /// pops as it crosses. They dim as the cap is neared, before any is dropped.
    pub fade: f32,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Default for Budget {
    fn default() -> Self {
        Self::UNLIMITED
    }
}

impl Budget {
    /// Nothing is dropped or dimmed.
    pub const UNLIMITED: Self = Self {
        max_lights: usize::MAX,
        max_indices: usize::MAX,
        fade: 0.0,
        _non_exhaustive: NonExhaustive::NEW,
    };

    /// 1024 lights and 262,144 indices, with the farthest eighth fading out.
    pub const PRESET: Self =
        Self { max_lights: 1024, max_indices: 262_144, fade: 0.125, ..Self::UNLIMITED };

    /// The pairs past which an attempt is given up. It lies well above the cap, since a finished
    /// attempt tells exactly where to cut.
    pub(super) fn attempt_limit(&self) -> usize {
        self.max_indices.saturating_mul(4).clamp(1 << 21, MAX_INDICES)
    }

    /// The fade of a build that kept `kept` of its `candidates`, with `pairs` pairs.
    pub(super) fn fade(&self, candidates: usize, kept: usize, pairs: usize) -> Fade {
        // Short of the index cap, this guesses at which light it would be reached.
        let spare = if kept < candidates { 1.0 } else { self.max_indices as f32 / pairs as f32 };
        let edge = (kept as f32 * spare).min(self.max_lights as f32);
        let width = edge * self.fade.clamp(0.0, 1.0);
        if width > 1.0 { Fade { edge, per_rank: width.recip() } } else { Fade::NONE }
    }
}

/// Dims lights by their rank.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fade {
    edge: f32,
    per_rank: f32,
}

impl Fade {
    pub const NONE: Self = Self { edge: f32::MAX, per_rank: 1.0 };

    #[inline(always)]
    pub fn at(&self, rank: usize) -> f32 {
        ((self.edge - rank as i32 as f32) * self.per_rank).min(1.0)
    }
}
