//! `froxel bench`.

mod comparison;
mod length;
mod results;
mod run;

pub use run::Args;
