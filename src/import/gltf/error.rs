use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::{CameraError, LightError, scene::SceneError};

/// Why a file could not be loaded. Its message names the file, the place in it, and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ImportError {
    /// The file that was asked for.
    pub path: PathBuf,
    /// The sort of failure.
    pub kind: ImportErrorKind,
    /// The place in the file, and what is wrong there.
    pub cause: String,
}

/// The sorts of [`ImportError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportErrorKind {
    /// The file, or one that it refers to, cannot be read.
    Io(std::io::ErrorKind),
    /// The file is damaged, or breaks glTF's rules.
    Invalid,
    /// The file needs a version, an extension or a kind of URI that froxel does not read.
    Unsupported,
    /// The file is past one of the limits on size.
    TooLarge,
}

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

/// An error on its way up, gathering the names of the places that it passes.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub kind: ImportErrorKind,
    pub cause: String,
}

impl Fault {
    pub fn new(kind: ImportErrorKind, cause: impl Display) -> Self {
        Self { kind, cause: cause.to_string() }
    }

    pub fn invalid(cause: impl Display) -> Self {
        Self::new(ImportErrorKind::Invalid, cause)
    }

    pub fn unsupported(cause: impl Display) -> Self {
        Self::new(ImportErrorKind::Unsupported, cause)
    }

    pub fn other_version(version: impl Display) -> Self {
        Self::unsupported(format!("this is glTF {version}, and only 2.x is read"))
    }

    pub fn too_large(cause: impl Display) -> Self {
        Self::new(ImportErrorKind::TooLarge, cause)
    }

    pub fn in_file(self, path: &Path) -> ImportError {
        ImportError { path: path.to_owned(), kind: self.kind, cause: self.cause }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::new(ImportErrorKind::Io(error.kind()), error)
    }
}

impl From<SceneError> for Fault {
    fn from(error: SceneError) -> Self {
        match error {
            SceneError::TextureSize { width: 1.., height: 1.. } => Self::too_large(error),
            _ => Self::invalid(error),
        }
    }
}

impl From<LightError> for Fault {
    fn from(error: LightError) -> Self {
        if error == LightError::TooManyLights {
            Self::too_large(error)
        } else {
            Self::invalid(error)
        }
    }
}

impl From<CameraError> for Fault {
    fn from(error: CameraError) -> Self {
        Self::invalid(error)
    }
}

pub(super) trait Context<T> {
    /// Names the place of a failure, such as `mesh 3`.
    fn at(self, what: &str, which: impl Display) -> Result<T>;
}

impl<T, E: Into<Fault>> Context<T> for Result<T, E> {
    fn at(self, what: &str, which: impl Display) -> Result<T> {
        self.map_err(|error| {
            let Fault { kind, cause } = error.into();
            Fault { kind, cause: format!("{what} {which}: {cause}") }
        })
    }
}

/// Runs another crate's decoder, so that its panic on corrupt data does not end the game.
pub(super) fn contained<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    outcome.unwrap_or_else(|_| Err(Fault::invalid("the compressed data is corrupt")))
}

/// Returns an invalid-file fault unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(super::error::Fault::invalid(format_args!($($message)+)));
        }
    };
}
pub(super) use ensure;
