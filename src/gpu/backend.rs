//! The graphics APIs.

use std::fmt;

/// A graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Vulkan 1.3.
    Vulkan,
    /// OpenGL 4.5.
    Gl,
}

impl Backend {
    /// Every back end, in order of preference.
    pub const ALL: [Self; 2] = [Self::Vulkan, Self::Gl];
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::Gl => "OpenGL",
        })
    }
}
