use std::num::NonZeroU64;

/// Names one light, in its [`LightSet`](super::LightSet) and in every clone that holds that light.
/// In any other set, and once the light is removed, it names none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, packed(4))]
pub struct LightHandle {
    pub(super) slot: u32,
    /// No two lights of a process share one.
    pub(super) generation: NonZeroU64,
}

impl LightHandle {
    /// The light's slot, for keeping data about lights in a plain array. It stays the same for as
    /// long as the light is in the set, and goes to a later light after that, so slots stay dense.
    pub fn index(self) -> usize {
        self.slot as usize
    }
}
