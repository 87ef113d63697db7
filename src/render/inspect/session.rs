//! A view that lasts for a few frames, at a settled exposure.

use crate::ClusterError;
use crate::render::context::Context;
use crate::render::error::RenderError;
use crate::render::frame;
use crate::render::graph::Graph;
use crate::render::passes::{self, CustomPasses, Lights};
use crate::render::view::{Meter, PreparedView, Shot, ViewState, prepare};
use crate::render::world::World;

pub(super) struct Session<'c> {
    pub context: &'c mut Context,
    state: ViewState,
}

/// A frame that has its shadow maps, and is ready for other passes.
pub(super) struct Recording<'r, 'a> {
    pub graph: Graph<'r>,
    pub world: &'r World,
    pub view: PreparedView<'a>,
    pub lights: Lights,
    pub custom: &'r mut CustomPasses,
    meter: &'r mut Meter,
}

impl<'c> Session<'c> {
    /// Also returns the shot, at the exposure that suits it.
    pub fn begin<'a>(
        context: &'c mut Context,
        shot: Shot<'a>,
    ) -> Result<(Self, Shot<'a>), RenderError> {
        context.gpu.device.info().check_size("the picture", shot.size)?;
        let mut session = Self { context, state: ViewState::default() };
        let exposure = session.settle_exposure(shot)?;
        Ok((session, shot.with_exposure(exposure)))
    }

    /// It is drawn again if a software driver cut it short.
    pub fn frame<'a, T>(
        &mut self,
        shot: Shot<'a>,
        mut record: impl FnMut(&mut Recording<'_, 'a>) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        loop {
            let state = &mut self.state;
            let outcome = self.context.frame(|Context { gpu, worlds, custom, pool }| {
                let (world, mut views) =
                    prepare(gpu, worlds, pool.as_ref(), shot.scene, &[shot], &mut [state])?;
                let (mut graph, view) = (Graph::new(gpu, &mut state.kept), views.remove(0));
                let lights = frame::shadows(&mut graph, world, &view)?;
                record(&mut Recording {
                    graph,
                    world,
                    view,
                    lights,
                    custom,
                    meter: &mut state.meter,
                })
            });
            let recorded = outcome.inspect_err(|_| self.state.forget_pictures())?;
            let gpu = &mut self.context.gpu;
            if gpu.device.info().cuts_loops_short {
                gpu.device.wait_idle()?;
                if self.state.loop_watch.has_run_out(gpu, gpu.slot)? {
                    self.state.kept.repeat_frame();
                    continue;
                }
            }
            self.state.kept.end_frame();
            return Ok(recorded);
        }
    }

    /// Measures until the exposure stops moving. It takes more than once, since exposure sets the
    /// range of lights that have none.
    fn settle_exposure(&mut self, shot: Shot) -> Result<f32, RenderError> {
        puffin::profile_scope!("settle exposure");
        const MOST_TRIES: usize = 8;
        let guess = self.state.meter.latest(&mut self.context.gpu, &shot);
        let mut exposure = guess;
        for _ in (0..MOST_TRIES).filter(|_| shot.settings.exposure.compensation().is_some()) {
            let measured = self.frame(
                shot.with_exposure(exposure),
                |Recording { graph, world, view, lights, meter, .. }| {
                    frame::measure(graph, world, view, lights, meter)?;
                    passes::adapt(graph, world, view, meter)
                },
            );
            let wanted = match measured {
                // Too bright a guess gives lights without a range far too long a one.
                Err(RenderError::Clusters(ClusterError::TooManyIndices))
                    if (guess / 1e3..=guess).contains(&exposure) =>
                {
                    exposure / 16.0
                }
                Err(error) => return Err(error),
                Ok(()) => {
                    self.context.gpu.device.wait_idle()?;
                    self.state.meter.latest(&mut self.context.gpu, &shot)
                }
            };
            if (wanted / std::mem::replace(&mut exposure, wanted) - 1.0).abs() < 0.05 {
                break;
            }
        }
        Ok(exposure)
    }
}
