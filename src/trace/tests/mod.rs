//! What shaders rely on, and what an update may cost. `tests/trace` checks the rays.

mod audit;
mod cost;
mod format;
#[path = "../../../tests/trace/random.rs"]
mod random;

use crate as froxel;
