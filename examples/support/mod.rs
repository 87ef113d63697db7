//! Runs an example in a window, or with no display saves its sixtieth frame.

use std::{error::Error, sync::Arc, time::Duration, time::Instant};

use froxel::Renderer;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub trait Example {
    const NAME: &str;

    fn set_up(&mut self, _renderer: &mut Renderer) {}
    fn draw(&mut self, renderer: &mut Renderer, seconds: f32) -> Result;
}

pub fn run<E: Example>(mut example: E) -> Result {
    if let Ok(events) = EventLoop::new() {
        let mut app = App { example, start: Instant::now(), screen: None, outcome: Ok(()) };
        events.run_app(&mut app)?;
        return app.outcome;
    }
    let (mut renderer, step) = (Renderer::headless(960, 540, &Default::default())?, 1.0 / 60.0);
    renderer.settings.frame_interval = Some(Duration::from_secs_f32(step));
    example.set_up(&mut renderer);
    for frame in 1..=60 {
        if frame == 60 {
            renderer.capture_next_frame();
        }
        example.draw(&mut renderer, frame as f32 * step)?;
    }
    let file = format!("{}.png", E::NAME);
    renderer.take_captures()?[0].save(&file)?;
    println!("no display, so saved {file}");
    Ok(())
}

struct App<E> {
    example: E,
    start: Instant,
    screen: Option<(Arc<Window>, Renderer)>,
    outcome: Result,
}

impl<E: Example> App<E> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title(E::NAME))?);
        let (width, height) = window.inner_size().into();
        let mut renderer =
            Renderer::with_window(window.clone(), width, height, &Default::default())?;
        self.example.set_up(&mut renderer);
        self.screen = Some((window, renderer));
        Ok(())
    }

    fn draw(&mut self) -> Result {
        let Some((window, renderer)) = &mut self.screen else { return Ok(()) };
        let (width, height) = window.inner_size().into();
        renderer.resize(width, height);
        window.request_redraw();
        self.example.draw(renderer, self.start.elapsed().as_secs_f32())
    }

    fn end_on_error(&mut self, events: &ActiveEventLoop, step: impl FnOnce(&mut Self) -> Result) {
        if let Err(error) = step(self) {
            self.outcome = Err(error);
            events.exit();
        }
    }
}

impl<E: Example> ApplicationHandler for App<E> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.end_on_error(events, |app| app.open(events));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => self.end_on_error(events, Self::draw),
            WindowEvent::CloseRequested => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The renderer has to go while the display is still connected.
        self.screen = None;
    }
}
