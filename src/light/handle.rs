use std::num::NonZeroU32;

/// Names one light of a [`LightSet`](super::LightSet) and of its clones. Once that light is removed it names none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LightHandle {
    pub(super) slot: u32,
    pub(super) generation: NonZeroU32,
}

impl LightHandle {
    /// The light's slot, for keeping data about lights in a plain array. It stays the same for as
    /// long as the light is in the set, and goes to a later light after that, so slots stay dense.
    pub fn index(self) -> usize {
        self.slot as usize
    }
}
