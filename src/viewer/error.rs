use std::path::PathBuf;

use crate::{import::ImportError, light::LightError, render::RenderError, scene::SceneError};

/// Why the viewer could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewerError {
    /// There is no display to open a window on.
    #[error("no display ({0})")]
    NoDisplay(String),
    /// The window system failed.
    #[error("the window failed: {0}")]
    Window(String),
    /// The renderer failed, and going back to what last worked did not help.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// A file could not be loaded.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// A [`Recipe`](super::Recipe)'s lights could not be added.
    #[error(transparent)]
    Lights(#[from] LightError),
    /// A [`Recipe`](super::Recipe)'s instances could not be added.
    #[error(transparent)]
    Instances(#[from] SceneError),
    /// The system would not start a thread.
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
    /// A picture could not be saved.
    #[error("cannot write {}: {cause}", path.display())]
    Save {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
}
