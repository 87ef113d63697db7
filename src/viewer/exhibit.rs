use std::path::PathBuf;

use super::recipe::Recipe;
use crate::{Camera, Settings, Stage, non_exhaustive::NonExhaustive};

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
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Exhibit {
    /// The demo town.
    pub fn demo() -> Self {
        let stage = Stage::demo();
        let (camera, settings) = (stage.cameras[0], Settings::for_demo());
        Self { stage, camera, settings, ..Self::default() }
    }
}

impl Default for Exhibit {
    /// An empty stage.
    fn default() -> Self {
        let stage = Stage::default();
        Self {
            camera: stage.framing_camera(1.0),
            stage,
            settings: Settings::default(),
            file: None,
            recipe: Recipe::default(),
            _non_exhaustive: NonExhaustive::NEW,
        }
    }
}
