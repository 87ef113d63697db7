//! The event loop: opens the window, and draws while it can be seen.

use std::{sync::Arc, time::Duration};

use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::{StartCause, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use super::{
    error::ViewerError, exhibit::Exhibit, history::History, options::ViewerOptions,
    profiler::end_profile_frame, session::Session,
};
use crate::Renderer;

/// How often a window that cannot draw tries again. Not every system says when a hidden one is back.
const IDLE_INTERVAL: Duration = Duration::from_millis(100);

struct App<'a> {
    exhibit: Option<Exhibit>,
    options: ViewerOptions,
    after_frame: &'a mut dyn FnMut(),
    open: Option<(Arc<Window>, Session)>,
    occluded: bool,
    outcome: Result<History, ViewerError>,
}

/// A connection to the display. A process can make only one, on its main thread.
#[derive(Debug)]
pub struct Viewer(EventLoop<()>);

impl Viewer {
    /// Fails with [`ViewerError::NoDisplay`] if there is none, so that the caller can go headless.
    pub fn connect() -> Result<Self, ViewerError> {
        EventLoop::new().map(Self).map_err(|error| ViewerError::NoDisplay(cause(&error)))
    }

    /// Shows the window until it is closed, and returns the figures of its last frames.
    pub fn run(self, exhibit: Exhibit, options: ViewerOptions) -> Result<History, ViewerError> {
        self.run_with(exhibit, options, || {})
    }

    /// Like [`Self::run`], and calls `after_frame` after each frame. The first may take seconds,
    /// since it compiles the shaders.
    pub fn run_with(
        self,
        exhibit: Exhibit,
        options: ViewerOptions,
        mut after_frame: impl FnMut(),
    ) -> Result<History, ViewerError> {
        let mut app = App {
            exhibit: Some(exhibit),
            options,
            after_frame: &mut after_frame,
            open: None,
            occluded: false,
            outcome: Ok(History::default()),
        };
        self.0.run_app(&mut app).map_err(|error| ViewerError::Window(cause(&error)))?;
        app.outcome
    }
}

/// winit's message, without the place in its source that it starts with.
fn cause(error: &dyn std::error::Error) -> String {
    let text = error.to_string();
    let located = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    located.map_or(&text[..], |(_, cause)| cause).trim_end_matches('.').to_owned()
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop, exhibit: Exhibit) -> Result<(), ViewerError> {
        let size = LogicalSize::new(self.options.size.x, self.options.size.y);
        let attributes = Window::default_attributes().with_title("froxel").with_inner_size(size);
        let window = events.create_window(attributes);
        let window = Arc::new(window.map_err(|error| ViewerError::Window(cause(&error)))?);
        let (width, height) = window.inner_size().into();
        let renderer =
            Renderer::with_window(window.clone(), width, height, &self.options.renderer)?;
        let device = renderer.device().clone();
        let session = Session::new(window.clone(), renderer, exhibit, &self.options)?;
        log::info!("{} on {}", device.backend, device.name);
        window.request_redraw();
        self.open = Some((window, session));
        Ok(())
    }

    fn end_on_error(&mut self, events: &ActiveEventLoop, result: Result<(), ViewerError>) {
        if let Err(error) = result {
            self.outcome = Err(error);
            events.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(exhibit) = self.exhibit.take() {
            let opened = self.open(events, exhibit);
            self.end_on_error(events, opened);
        }
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some((window, _))) = (cause, &self.open) {
            events.set_control_flow(ControlFlow::Wait);
            window.request_redraw();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((window, session)) = self.open.as_mut().filter(|_| !events.exiting()) else {
            return;
        };
        session.take_event(&event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Occluded(occluded) => self.occluded = occluded,
            WindowEvent::RedrawRequested => {
                let size = window.inner_size();
                let minimized = window.is_minimized() == Some(true);
                if self.occluded || minimized || size.width == 0 || size.height == 0 {
                    return events.set_control_flow(ControlFlow::wait_duration(IDLE_INTERVAL));
                }
                let drawn = session.frame(size.width, size.height);
                end_profile_frame();
                (self.after_frame)();
                let enough = self.options.frames.is_some_and(|most| session.frames_drawn >= most);
                if enough || session.wants_to_quit {
                    events.exit();
                }
                match session.awaits_shader() {
                    true => events.set_control_flow(ControlFlow::wait_duration(IDLE_INTERVAL)),
                    false => window.request_redraw(),
                }
                self.end_on_error(events, drawn);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The renderer has to go while the display is still connected.
        if let Some((_, session)) = self.open.take()
            && self.outcome.is_ok()
        {
            self.outcome = session.finish();
        }
    }
}
