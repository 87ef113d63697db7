//! A game's own window and loop: a floor, a ball, and a thousand moving lights.

use std::{error::Error, sync::Arc, time::Instant};

use froxel::glam::{Affine3A, Vec2, Vec3, vec3};
use froxel::{Camera, Instance, Light, Material, Mesh, Projection, Renderer, Scene};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Game {
    scene: Scene,
    start: Instant,
    screen: Option<(Arc<Window>, Renderer)>,
}

fn main() -> Result<()> {
    let mut scene = Scene::default();
    let material = scene.add_material(Material { roughness: 0.4, ..Material::default() })?;
    for (mesh, height) in [(Mesh::plane(Vec2::splat(60.0)), 0.0), (Mesh::sphere(2.0), 2.0)] {
        let mesh = scene.add_mesh(mesh)?;
        let place = Affine3A::from_translation(Vec3::Y * height);
        scene.add_instance(Instance::new(mesh, material, place))?;
    }
    for number in 0..1000 {
        let color = (vec3(0.0, 2.1, 4.2) + number as f32).map(|hue| 0.5 + 0.5 * hue.cos());
        scene.lights.add(Light::point(Vec3::ZERO, color, 5.0).with_range(2.5).with_tag(number))?;
    }
    let mut game = Game { scene, start: Instant::now(), screen: None };
    Ok(EventLoop::new()?.run_app(&mut game)?)
}

impl Game {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let window = Arc::new(events.create_window(Window::default_attributes())?);
        let (width, height) = window.inner_size().into();
        let renderer = Renderer::with_window(window.clone(), width, height, &Default::default())?;
        self.screen = Some((window, renderer));
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some((window, renderer)) = &mut self.screen else { return Ok(()) };
        let seconds = self.start.elapsed().as_secs_f32();
        self.scene.lights.update_positions(|number, _| {
            let radius = 2.5 + 0.7 * (number as f32).sqrt();
            let (x, z) = (2.4 * number as f32 + 2.0 * seconds / radius).sin_cos();
            vec3(radius * x, 0.5, radius * z)
        });
        let (width, height) = window.inner_size().into();
        renderer.resize(width, height);
        let lens = Projection::perspective(0.9, width as f32 / height as f32, 0.1, 100.0);
        renderer.render(&self.scene, &Camera::look_at(vec3(0.0, 7.0, 16.0), Vec3::Y, lens))?;
        window.request_redraw();
        Ok(())
    }
}

impl ApplicationHandler for Game {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.open(events).expect("cannot open the window");
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::RedrawRequested => self.draw().expect("cannot draw"),
            WindowEvent::CloseRequested => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The renderer has to go while the display is still connected.
        self.screen = None;
    }
}
