//! A window on a [`Stage`], with cameras, an overlay of controls and figures, and a flame graph.
//!
//! ```no_run
//! use froxel::viewer::{Exhibit, Viewer, ViewerOptions};
//!
//! let history = Viewer::connect()?.run(Exhibit::demo(), ViewerOptions::default())?;
//! println!("{history}");
//! # Ok::<(), froxel::viewer::ViewerError>(())
//! ```

mod controls;
mod figures;
mod flame_graph;
mod history;
mod input;
mod loader;
mod navigator;
mod overlay;
mod profiler;
mod recipe;
mod screenshot;
mod session;
mod shader_watch;
mod show;
mod window;

use std::path::PathBuf;

use glam::UVec2;
use winit::event_loop::EventLoop;

pub use history::History;
pub use profiler::{Recording, end_profile_frame};
pub use recipe::Recipe;
pub use screenshot::save_new_png;

use crate::{
    Camera, RendererOptions, Settings, Stage,
    light::LightError,
    render::RenderError,
    scene::{ImportError, SceneError},
};

/// What the viewer shows.
#[derive(Debug)]
pub struct Exhibit {
    /// The scene and its animation.
    pub stage: Stage,
    /// The first view. If it stands where one of the stage's cameras does, it follows that one.
    pub camera: Camera,
    /// How it is drawn at first.
    pub settings: Settings,
    /// The file that the stage came from, for the title and for loading it again.
    pub file: Option<PathBuf>,
    /// What has been applied to the stage. The viewer repeats it when it loads the file again.
    pub recipe: Recipe,
}

impl Exhibit {
    /// The demo town.
    pub fn demo() -> Self {
        let stage = Stage::demo();
        let (camera, settings) = (stage.cameras[0], Settings::for_demo());
        Self { stage, camera, settings, file: None, recipe: Recipe::default() }
    }
}

/// How the viewer starts and ends.
#[derive(Clone, Debug)]
pub struct ViewerOptions {
    /// The window's size in logical pixels, which a HiDPI display scales up.
    pub size: UVec2,
    /// The back end, validation, and the shader folder, which is watched for changes.
    pub renderer: RendererOptions,
    /// Closes the window after this many frames.
    pub frames: Option<u64>,
    /// Whether the flame graph is open at first.
    pub flame_graph: bool,
}

impl Default for ViewerOptions {
    fn default() -> Self {
        let renderer = RendererOptions::default();
        Self { size: UVec2::new(1280, 720), renderer, frames: None, flame_graph: false }
    }
}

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
    /// A [`Recipe`]'s lights could not be added.
    #[error(transparent)]
    Lights(#[from] LightError),
    /// A [`Recipe`]'s instances could not be added.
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

/// A connection to the display. A process can make only one, on its main thread.
#[derive(Debug)]
pub struct Viewer(EventLoop<()>);

impl Viewer {
    /// Fails with [`ViewerError::NoDisplay`] if there is none, so that the caller can go headless.
    pub fn connect() -> Result<Self, ViewerError> {
        EventLoop::new().map(Self).map_err(|error| ViewerError::NoDisplay(window::cause(&error)))
    }

    /// Shows the window until it is closed, and returns the figures of its last frames.
    pub fn run(self, exhibit: Exhibit, options: ViewerOptions) -> Result<History, ViewerError> {
        window::run(self.0, exhibit, options)
    }
}
