//! A game's renderer that is smaller than its window.

use std::{env, process::Command, sync::Arc};

use froxel::glam::{Affine3A, Vec2, Vec3, vec3};
use froxel::render::Backend;
use froxel::{Camera, Instance, Material, Mesh, Projection, Renderer, RendererOptions, Scene};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::x11::EventLoopBuilderExtX11;
use winit::window::{Window, WindowId};

use crate::{desktop::Desktop, program::eventually};

const WINDOW: (u32, u32) = (160, 120);
/// Left to right, then top to bottom.
const QUARTERS: [Vec3; 4] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE];
/// winit finds its display in the environment, so the game is this test in a process of its own.
const GAME_BACKEND: &str = "FROXEL_TEST_GAME_BACKEND";

#[test]
fn a_small_picture_fills_the_window_on_both_back_ends() {
    if let Ok(index) = env::var(GAME_BACKEND) {
        let mut game = Game { backend: Backend::ALL[index.parse::<usize>().unwrap()], open: None };
        let events = EventLoop::builder().with_x11().with_any_thread(true).build().unwrap();
        return events.run_app(&mut game).unwrap();
    }
    for (index, backend) in Backend::ALL.into_iter().enumerate() {
        let desktop = Desktop::start();
        let mut game = Command::new(env::current_exe().unwrap())
            .args(["--exact", "stretch::a_small_picture_fills_the_window_on_both_back_ends"])
            .env("DISPLAY", &desktop.display)
            .env(GAME_BACKEND, index.to_string())
            .spawn()
            .unwrap();
        let screen = eventually("a frame", || {
            Some(desktop.look()).filter(|screen| screen.pixels().any(|pixel| pixel[0] > 200))
        });
        desktop.close();
        assert!(game.wait().unwrap().success());

        assert_eq!(screen.dimensions(), WINDOW);
        let (middle_x, middle_y) = (WINDOW.0 / 2, WINDOW.1 / 2);
        for (x, y, pixel) in screen.enumerate_pixels() {
            let quarter = QUARTERS[usize::from(x >= middle_x) + 2 * usize::from(y >= middle_y)];
            let shown = Vec3::from([0, 1, 2].map(|channel| f32::from(pixel[channel]) / 255.0));
            let is_blurred = x.abs_diff(middle_x) <= 4 || y.abs_diff(middle_y) <= 4;
            assert!(is_blurred || shown.abs_diff_eq(quarter, 0.02), "{backend}: {x}, {y}: {shown}");
        }
    }
}

struct Game {
    backend: Backend,
    open: Option<(Arc<Window>, Renderer)>,
}

fn quarters() -> Scene {
    let mut scene = Scene::default();
    let mesh = scene.add_mesh(Mesh::plane(Vec2::ONE)).unwrap();
    for (at, color) in QUARTERS.into_iter().enumerate() {
        let paint = Material { base_color: color.extend(1.0), unlit: true, ..Material::default() };
        let paint = scene.add_material(paint).unwrap();
        let place = vec3((at % 2) as f32 - 0.5, 0.0, (at / 2) as f32 - 0.5);
        scene.add_instance(Instance::new(mesh, paint, Affine3A::from_translation(place))).unwrap();
    }
    scene
}

impl ApplicationHandler for Game {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let size = winit::dpi::PhysicalSize::<u32>::from(WINDOW);
        let window = events.create_window(Window::default_attributes().with_inner_size(size));
        let window = Arc::new(window.unwrap());
        let options = RendererOptions { backend: Some(self.backend), ..Default::default() };
        let mut renderer = Renderer::with_window(window.clone(), 40, 40, &options).unwrap();
        renderer.settings.exposure = froxel::render::Exposure::Ev100(0.0);
        (renderer.settings.anti_aliasing, renderer.settings.bloom) = (false, 0.0);
        self.open = Some((window, renderer));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.open) {
            (WindowEvent::RedrawRequested, Some((window, renderer))) => {
                let lens = Projection::orthographic(1.0, 1.0, 0.1, 10.0);
                renderer.render(&quarters(), &Camera::look_at(Vec3::Y, Vec3::ZERO, lens)).unwrap();
                window.request_redraw();
            }
            (WindowEvent::CloseRequested, _) => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}
