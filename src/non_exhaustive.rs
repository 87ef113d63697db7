//! Lets a public struct gain fields without breaking programs.

/// The type of a field that programs cannot name, so that they end the struct with
/// `..Default::default()` or the like. `#[non_exhaustive]` would forbid that syntax too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NonExhaustive(());

impl NonExhaustive {
    pub(crate) const NEW: Self = Self(());
}

impl Default for NonExhaustive {
    fn default() -> Self {
        Self::NEW
    }
}
