//! The event loop: opens the window, and draws while it can be seen.

use std::{sync::Arc, time::Duration};

use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::{StartCause, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use super::{Exhibit, History, ViewerError, ViewerOptions, end_profile_frame, session::Session};
use crate::Renderer;

/// How often a hidden window is checked, since not every system says when it is back.
const HIDDEN_INTERVAL: Duration = Duration::from_millis(100);

struct App {
    exhibit: Option<Exhibit>,
    options: ViewerOptions,
    open: Option<(Arc<Window>, Session)>,
    occluded: bool,
    outcome: Result<History, ViewerError>,
}

pub fn run(
    events: EventLoop<()>,
    exhibit: Exhibit,
    options: ViewerOptions,
) -> Result<History, ViewerError> {
    let outcome = Ok(History::default());
    let mut app = App { exhibit: Some(exhibit), options, open: None, occluded: false, outcome };
    events.run_app(&mut app).map_err(|error| ViewerError::Window(cause(&error)))?;
    app.outcome
}

/// winit's message, without the place in its source that it starts with.
pub fn cause(error: &dyn std::error::Error) -> String {
    let text = error.to_string();
    let located = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    located.map_or(&text[..], |(_, cause)| cause).trim_end_matches('.').to_owned()
}

impl App {
    fn open(&mut self, events: &ActiveEventLoop, exhibit: Exhibit) -> Result<(), ViewerError> {
        let size = LogicalSize::new(self.options.size.x, self.options.size.y);
        let attributes = Window::default_attributes().with_title("froxel").with_inner_size(size);
        let window = events.create_window(attributes);
        let window = Arc::new(window.map_err(|error| ViewerError::Window(cause(&error)))?);
        let (width, height) = window.inner_size().into();
        let renderer =
            Renderer::with_window(window.clone(), width, height, &self.options.renderer)?;
        log::info!("{} on {}", renderer.device().backend, renderer.device().name);
        let session = Session::new(window.clone(), renderer, exhibit, &self.options)?;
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

impl ApplicationHandler for App {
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
                    return events.set_control_flow(ControlFlow::wait_duration(HIDDEN_INTERVAL));
                }
                let drawn = session.frame(size.width, size.height);
                end_profile_frame();
                let enough = self.options.frames.is_some_and(|most| session.frames_drawn >= most);
                if enough || session.wants_to_quit {
                    events.exit();
                }
                window.request_redraw();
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
