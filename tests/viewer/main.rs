//! The viewer in a real window, each test on an Xvfb of its own; its profiles; and the simulation.
#![cfg(target_os = "linux")]

mod desktop;
mod profiling;
mod program;
mod simulation;
mod soak;
mod stretch;
mod wayland;
mod window;
