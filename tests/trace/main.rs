//! Rays cast into scenes, against a brute force that shares no code with the tree.
#![cfg(feature = "scene")]

mod edits;
mod hard_cases;
mod oracle;
mod random;

/// For `random`, which is also compiled inside the library.
use ::froxel;
