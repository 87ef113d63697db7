//! A window on a [`Stage`](crate::Stage), with cameras, an overlay of controls and figures, and a flame graph.
//!
//! ```no_run
//! use froxel::viewer::{Exhibit, Viewer, ViewerOptions};
//!
//! let history = Viewer::connect()?.run(Exhibit::demo(), ViewerOptions::default())?;
//! println!("{history}");
//! # Ok::<(), froxel::viewer::ViewerError>(())
//! ```

mod controls;
mod error;
mod exhibit;
mod figures;
mod flame_graph;
mod history;
mod input;
mod loader;
mod navigator;
mod options;
mod overlay;
mod percentile;
mod profiler;
mod recipe;
mod screenshot;
mod session;
mod shader_watch;
mod show;
mod window;

pub use error::ViewerError;
pub use exhibit::Exhibit;
pub use history::History;
pub use options::ViewerOptions;
pub use percentile::percentile;
pub use profiler::{Recording, end_profile_frame};
pub use recipe::Recipe;
pub use screenshot::save_new_png;
pub use window::Viewer;
