//! A game's own passes: a compute shader finds edges, and a full-screen one inks them in.

#[path = "../support/mod.rs"]
mod support;

use froxel::glam::{Affine3A, Vec2, Vec3, vec3, vec4};
use froxel::render::PassPoint;
use froxel::render::graph::{Blend, Format, Shader};
use froxel::{Camera, Instance, Light, Material, Mesh, Projection, Renderer, Scene};
use support::{Example, Result};

const EDGES: Shader = Shader::new("edges.wgsl", include_str!("edges.wgsl"));
const INK: Shader = Shader::new("ink.wgsl", include_str!("ink.wgsl"));

struct Game(Scene);

impl Example for Game {
    const NAME: &str = "outline";

    fn set_up(&mut self, renderer: &mut Renderer) {
        // Before anti-aliasing, so that the lines are smoothed with the rest.
        renderer.add_pass(PassPoint::AfterOpaque, |graph, inputs| {
            let size = inputs.color.size();
            let edges = graph.texture(size, Format::Rgba8)?;
            inputs.pass(graph, "edges", EDGES).bind("edges_out", edges).dispatch(size)?;
            let color = graph.upload("ink", &[vec4(2.0, 0.7, 0.1, 0.0)])?;
            let ink = inputs.pass(graph, "ink", INK).bind("edges", edges).bind("ink", color);
            ink.draw(inputs.color, Blend::Over)
        });
    }

    fn draw(&mut self, renderer: &mut Renderer, seconds: f32) -> Result {
        let ((x, z), size) = ((0.3 * seconds).sin_cos(), renderer.size().as_vec2());
        let lens = Projection::perspective(0.8, size.x / size.y, 0.1, 100.0);
        renderer.render(&self.0, &Camera::look_at(vec3(8.0 * x, 3.5, 8.0 * z), Vec3::Y, lens))?;
        Ok(())
    }
}

fn main() -> Result {
    let mut scene = Scene::default();
    let material = scene
        .add_material(Material { base_color: vec4(0.3, 0.4, 0.5, 1.0), ..Material::default() })?;
    for (mesh, at) in [
        (Mesh::plane(Vec2::splat(14.0)), Vec3::ZERO),
        (Mesh::sphere(1.0), vec3(-1.5, 1.0, 0.5)),
        (Mesh::cuboid(vec3(1.5, 2.5, 1.5)), vec3(1.2, 1.25, -0.5)),
    ] {
        let mesh = scene.add_mesh(mesh)?;
        scene.add_instance(Instance::new(mesh, material, Affine3A::from_translation(at)))?;
    }
    scene.lights.add(Light::directional(vec3(-0.5, -1.0, -0.4), Vec3::ONE, 3.0))?;
    support::run(Game(scene))
}
