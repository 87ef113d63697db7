//! What all of a renderer's frames share, and the steps that every one of them begins and ends with.

use std::sync::Arc;

use rayon::ThreadPool;

use super::error::RenderError;
use super::graph::Gpu;
use super::passes::CustomPasses;
use super::world::Worlds;

pub(super) struct Context {
    // These hold resources, and so come before the device.
    pub worlds: Worlds,
    pub custom: CustomPasses,
    pub pool: Option<Arc<ThreadPool>>,
    pub gpu: Gpu,
}

impl Context {
    pub fn new(gpu: Gpu) -> Self {
        Self { worlds: Worlds::default(), custom: CustomPasses::default(), pool: None, gpu }
    }

    /// Waits for a free frame, lets `record` add passes, and submits them. If either fails, only the
    /// uploads that the worlds count on are run.
    pub fn frame<T>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        puffin::profile_scope!("frame");
        self.gpu.begin_frame()?;
        let outcome = record(self).and_then(|recorded| Ok(self.gpu.submit().map(|()| recorded)?));
        self.gpu.pipelines.judge_reload(outcome.is_ok());
        if outcome.is_err() && self.gpu.abandon_frame().is_err() {
            self.worlds = Worlds::default();
        }
        outcome
    }
}
