//! OpenGL 4.5 on glow and glutin.
//!
//! Where GL differs from the contract, and what is done about it:
//! - Clip control sets an upper-left origin and depth from 0 to 1. That is GL's one Y flip; the
//!   window's own rows run bottom up, so presenting copies them in reverse.
//! - There are no groups: each slot has a unit among those of its kind.
//! - A sampler is bound to the unit of each texture that is read through it.
//! - `instance_index` does not count from the first instance, so naga adds a uniform for that.
//! - The driver orders everything but shader writes, so a barrier follows each dispatch.
//! - A context is current on one thread at a time, and every method first makes it so.

mod command;
mod context;
mod device;
mod pipeline;
mod resource;

pub(super) use device::GlDevice;
