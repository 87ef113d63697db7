//! What is added to a scene after it is loaded.

use super::error::ViewerError;
use crate::{Stage, light::LightError, non_exhaustive::NonExhaustive};

/// What is added to a scene after it is loaded, so that loading it again gives the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// Replaces the stage's scattered lights with this many.
    pub lights: Option<usize>,
    /// The number of scattered instances.
    pub instances: usize,
    /// Picks where both go.
    pub seed: u64,
    #[doc(hidden)]
    pub _non_exhaustive: NonExhaustive,
}

impl Recipe {
    /// Adds it all. Choose the look and the default sun afterward, since they depend on the lights.
    pub fn apply(&self, stage: &mut Stage) -> Result<(), ViewerError> {
        self.apply_to_lights(stage)?;
        if self.instances > 0 {
            stage.scatter_instances(self.instances, self.seed)?;
        }
        Ok(())
    }

    pub(super) fn apply_to_lights(&self, stage: &mut Stage) -> Result<(), LightError> {
        if self.lights.is_some() || self.seed != 0 {
            stage
                .scatter_lights(self.lights.unwrap_or(stage.scattered_light_count()), self.seed)?;
        }
        Ok(())
    }
}
