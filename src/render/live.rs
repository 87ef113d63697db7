//! The frames of a moving scene: any number of views, onto one screen.

use std::time::Instant;

use glam::UVec2;

use super::context::Context;
use super::error::RenderError;
use super::frame;
use super::graph::{Graph, Kept, Readback};
use super::passes::Screen;
use super::report::FrameReport;
use super::settings::Settings;
use super::view::{Clock, SceneView, Shot, ViewState, ViewStates, ViewTarget, prepare};
use crate::scene::Scene;

pub(super) struct Live {
    pub size: UVec2,
    pub has_window: bool,
    pub capture_next: bool,
    pub captures: Vec<Readback>,
    pub states: ViewStates,
    #[cfg(feature = "overlay")]
    pub overlay: super::passes::Overlay,
    screen: Kept,
    /// Seconds of frames so far, and when the last one began.
    clock: Option<(f64, Instant)>,
}

impl Live {
    pub fn new(size: UVec2, has_window: bool) -> Self {
        Self {
            size,
            has_window,
            capture_next: false,
            captures: Vec::new(),
            states: ViewStates::default(),
            #[cfg(feature = "overlay")]
            overlay: Default::default(),
            screen: Kept::default(),
            clock: None,
        }
    }

    /// A report for each view.
    pub fn draw(
        &mut self,
        context: &mut Context,
        scene: &Scene,
        views: &[&SceneView],
        settings: &Settings,
    ) -> Result<Vec<FrameReport>, RenderError> {
        let mut reports = vec![FrameReport::default(); views.len()];
        if self.size.min_element() == 0 {
            return Ok(reports);
        }
        settings.check()?;
        context.gpu.device.info().check_size("the picture", self.size)?;
        context.gpu.device.resize(self.size, settings.vsync);
        let now = self.tick(settings);
        let listed_once =
            RenderError::Invalid { name: "each view", expected: "listed once in a frame" };
        let mut drawn = Vec::new();
        for (index, (view, state)) in
            views.iter().zip(self.states.of(views).ok_or(listed_once)?).enumerate()
        {
            let area = view.target.area(scene, self.size)?;
            if area.size.min_element() > 0 {
                let shot = Shot::new(
                    scene,
                    view.settings.as_ref().unwrap_or(settings),
                    view.camera,
                    area.size,
                )?;
                let clock = Clock { time: settings.time.unwrap_or(now), ..shot.clock };
                drawn.push((Shot { index, clock, ..shot }, (state, (view.target, area))));
            }
        }
        // Textures come first, so that the screen shows this frame's.
        drawn.sort_by_key(|(_, (_, (target, _)))| matches!(target, ViewTarget::Screen(_)));
        let (mut shots, (mut states, places)): (Vec<_>, (Vec<&mut ViewState>, Vec<_>)) =
            drawn.into_iter().unzip();

        let outcome = context.frame(|Context { gpu, worlds, custom, pool }| {
            let start = Instant::now();
            #[cfg(feature = "overlay")]
            self.overlay.upload(gpu)?;
            for (shot, state) in shots.iter_mut().zip(&mut states) {
                *shot = state.continue_with(gpu, *shot, now);
            }
            let (world, prepared) =
                prepare(gpu, worlds, pool.as_ref(), scene, &shots, &mut states)?;
            let mut screen = Screen::new(self.size, &mut self.screen);
            for (at, (view, state)) in prepared.into_iter().zip(&mut states).enumerate() {
                gpu.draws = 0;
                let picture = frame::draw(
                    &mut Graph::new(gpu, &mut state.kept),
                    world,
                    &view,
                    &mut state.meter,
                    custom,
                )?;
                screen.place(gpu, world, picture, places[at], at + 1 == places.len())?;
                state.end_frame(&view.shot, now);
                reports[view.shot.index] = FrameReport {
                    draws: gpu.draws,
                    uploaded_bytes: gpu.staged_bytes,
                    ..view.report
                };
            }
            let picture = screen.picture(gpu)?;
            #[cfg(feature = "overlay")]
            self.overlay.draw(&mut screen.graph(gpu), picture)?;
            let capture = self.capture_next.then(|| Readback::new(gpu, picture)).transpose()?;
            if self.has_window {
                Screen::present(gpu, picture);
            }
            self.screen.end_frame();
            Ok((capture, start))
        });
        let (capture, start) = outcome.inspect_err(|_| {
            states.iter_mut().for_each(|state| state.forget_pictures());
            self.screen = Kept::default();
        })?;
        self.capture_next = false;
        self.captures.extend(capture);
        reports.iter_mut().for_each(|report| report.cpu_time = start.elapsed());
        Ok(reports)
    }

    fn tick(&mut self, settings: &Settings) -> f64 {
        let start = Instant::now();
        let after = |(seconds, last): (f64, Instant)| {
            seconds + settings.frame_interval.unwrap_or(start - last).as_secs_f64()
        };
        self.clock.insert((self.clock.map_or(0.0, after), start)).0
    }
}
