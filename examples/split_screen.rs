//! Two players share the screen, and a monitor on the wall shows what a security camera sees.

mod support;

use std::f32::consts::FRAC_PI_2;

use froxel::glam::{Affine3A, Vec2, Vec3, vec2, vec3};
use froxel::render::{Region, SceneView, ViewTarget};
use froxel::scene::{InstanceHandle, Texture, TextureSlot};
use froxel::{Camera, Instance, Light, Material, Mesh, Projection, Renderer, Scene, Settings};
use support::{Example, Result};

const REGIONS: [Region; 2] = [Region::LEFT, Region::RIGHT];

struct Game {
    scene: Scene,
    players: [(InstanceHandle, SceneView); 2],
    security: SceneView,
}

fn main() -> Result {
    let mut scene = Scene::default();
    let feed = scene.add_texture(Texture::render_target(480, 270)?);
    let mut put = |mesh: Mesh, material: Material, place: Affine3A| -> Result<InstanceHandle> {
        let (mesh, material) = (scene.add_mesh(mesh)?, scene.add_material(material)?);
        Ok(scene.add_instance(Instance::new(mesh, material, place))?)
    };
    let paint = |color: Vec3| Material {
        base_color: color.extend(1.0),
        roughness: 0.5,
        ..Material::default()
    };
    let upright = |at| Affine3A::from_translation(at) * Affine3A::from_rotation_x(FRAC_PI_2);
    put(Mesh::plane(Vec2::splat(16.0)), paint(Vec3::splat(0.5)), Affine3A::IDENTITY)?;
    put(Mesh::plane(vec2(16.0, 6.0)), paint(vec3(0.5, 0.45, 0.4)), upright(vec3(0.0, 3.0, -5.0)))?;
    // The feed is a finished picture, so the monitor is unlit and shows it as it is.
    let monitor = Material {
        base_color_texture: Some(TextureSlot::new(feed)),
        unlit: true,
        ..Material::default()
    };
    put(Mesh::plane(vec2(4.8, 2.7)), monitor, upright(vec3(0.0, 2.6, -4.95)))?;

    let overhead = Camera::look_at(vec3(5.0, 5.0, 5.0), Vec3::ZERO, lens(16.0 / 9.0));
    let mut player = |color, region| -> Result<_> {
        let body = put(Mesh::sphere(0.5), paint(color), Affine3A::IDENTITY)?;
        Ok((body, SceneView::new(overhead, ViewTarget::Screen(region))))
    };
    let players =
        [player(vec3(0.8, 0.1, 0.1), REGIONS[0])?, player(vec3(0.1, 0.3, 0.9), REGIONS[1])?];
    let mut security = SceneView::new(overhead, ViewTarget::Texture(feed));
    security.settings = Some(Settings { render_scale: 0.75, bloom: 0.0, ..Settings::default() });
    for (x, color) in [(-3.0, vec3(1.0, 0.7, 0.4)), (3.0, vec3(0.5, 0.7, 1.0))] {
        scene.lights.add(Light::point(vec3(x, 3.5, 0.0), color, 60.0).with_range(14.0))?;
    }
    support::run(Game { scene, players, security })
}

fn lens(aspect: f32) -> Projection {
    Projection::perspective(1.0, aspect, 0.1, 100.0)
}

impl Example for Game {
    const NAME: &str = "split-screen";

    fn draw(&mut self, renderer: &mut Renderer, seconds: f32) -> Result {
        for (((body, view), region), side) in self.players.iter_mut().zip(REGIONS).zip([-1.0, 1.0])
        {
            let at = vec3(side * (1.5 + (0.7 * seconds).sin()), 0.5, side * (0.5 * seconds).cos());
            self.scene.set_transform(*body, Affine3A::from_translation(at))?;
            let aspect = region.aspect(renderer.size());
            view.camera = Camera::look_at(at + vec3(side, 1.5, 4.0), at + Vec3::Y, lens(aspect));
        }
        let [(_, left), (_, right)] = &self.players;
        renderer.render_views(&self.scene, &[left, right, &self.security])?;
        Ok(())
    }
}
