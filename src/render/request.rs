//! What is asked of a frame.

use glam::UVec2;

use super::Settings;
use crate::{View, scene::Scene};

/// What a frame is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The next picture of a moving scene.
    Live { present: bool, capture: bool },
    /// One of the samples that make a still.
    Sample { index: u32, last: bool },
    /// A reading for automatic exposure, and no picture.
    Meter,
    /// Radiance in full floats, and no picture.
    Radiance,
    /// Counts of lights for each pixel, and with `verify` the check against brute force.
    Probe { verify: bool },
}

pub(super) struct Request<'a> {
    pub scene: &'a Scene,
    pub view: View,
    pub settings: &'a Settings,
    pub size: UVec2,
    /// The picture's height, which a metering frame is smaller than.
    pub full_height: u32,
    /// Since the frame before.
    pub seconds: f32,
    pub goal: Goal,
}

impl Request<'_> {
    pub fn anti_aliases(&self) -> bool {
        self.settings.anti_aliasing && self.settings.debug_view.is_none()
    }
}
