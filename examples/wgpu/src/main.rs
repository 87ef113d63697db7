//! Lights a scene in a plain headless wgpu program with froxel's cluster builder and WGSL module,
//! checks every pixel against brute force, and saves `wgpu.png`.
//!
//! `cargo run --manifest-path examples/wgpu/Cargo.toml --example engine`

mod engine;

use std::error::Error;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use engine::{Engine, HEIGHT, WIDTH};
use froxel::glam::{Vec3, Vec4, camera::rh, vec3, vec4};
use froxel::{Camera, ClusterBuilder, DepthConvention, Light, LightSet, View};

const LAMPS: usize = 2000;
/// A share of display white, or of the pixel's own value where that is brighter.
const TOLERANCE: f32 = 0.002;

/// The engine's own idea of a light: `Lamp` in `scene.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lamp {
    position: Vec3,
    range: f32,
    color: Vec4,
    cone: Vec4,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (lamps, lights) = scatter_lamps()?;
    let eye = vec3(4.0, 9.0, 40.0);
    let view_from_world = rh::view::look_at_mat4(eye, vec3(-4.0, 0.0, 15.0), Vec3::Y);
    let clip_from_view =
        rh::proj::directx::perspective(1.0, WIDTH as f32 / HEIGHT as f32, 0.1, 150.0);

    // Each frame: the engine's matrices in, four buffers out.
    let camera =
        Camera::from_matrices(view_from_world, clip_from_view, DepthConvention::ZeroToOne)?;
    let mut builder = ClusterBuilder::new();
    let clusters = builder.build(&lights, &View { camera, exposure: 1.0 })?;

    let engine = Engine::new()?;
    // wgpu allows four bind groups by default, so the module's moves from 4 to 1.
    let module = froxel::cluster::WGSL.replace("@group(4)", "@group(1)");
    let eye_block =
        [bytes_of(&(clip_from_view * view_from_world)), bytes_of(&eye.extend(1.0))].concat();
    let [clustered, brute_force] = engine.draw(
        &(module + include_str!("scene.wgsl")),
        &[
            &[&eye_block, cast_slice(&lamps)],
            &[
                bytes_of(&clusters.params()),
                cast_slice(clusters.lights),
                cast_slice(clusters.cells),
                cast_slice(clusters.index_words),
            ],
        ],
    )?;

    let agree = |(found, wanted): &(&Vec4, &Vec4)| {
        (**found - **wanted).abs().cmple(TOLERANCE * wanted.max(Vec4::ONE)).all()
    };
    let wrong = clustered.iter().zip(&brute_force).filter(|pair| !agree(pair)).count();
    let lit = brute_force.iter().filter(|pixel| pixel.truncate().max_element() > 0.02).count();
    let stats = clusters.stats();
    println!("{} of {LAMPS} lights are visible, in {} list entries", stats.visible, stats.pairs);
    println!("{lit} of {} pixels are lit, and {wrong} differ from brute force", clustered.len());

    let encode = |pixel: &Vec4| (pixel / (pixel + 1.0)).truncate().powf(1.0 / 2.2) * 255.0;
    let bytes: Vec<u8> =
        clustered.iter().flat_map(|pixel| encode(pixel).as_u8vec3().to_array()).collect();
    image::save_buffer("wgpu.png", &bytes, WIDTH, HEIGHT, image::ColorType::Rgb8)?;
    match wrong == 0 && lit > clustered.len() / 4 {
        true => Ok(()),
        false => Err("the clustered picture is wrong or dark".into()),
    }
}

/// The same lamps twice: as the engine keeps them, and as froxel does. Every fifth is a spot.
fn scatter_lamps() -> Result<(Vec<Lamp>, LightSet), froxel::LightError> {
    let (mut lamps, mut lights) = (Vec::new(), LightSet::new());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut between = |low: f32, high: f32| low + (high - low) * rng.f32();
    for number in 0..LAMPS {
        let position = vec3(between(-50.0, 50.0), between(0.5, 2.5), between(-50.0, 50.0));
        let hue = between(0.0, std::f32::consts::TAU);
        let color = (vec3(0.0, 2.1, 4.2) + hue).map(|phase| phase.cos().max(0.0));
        let (range, candela, inner, outer) = (between(2.0, 5.0), 4.0, 0.4f32, 0.7f32);
        let (light, cone) = match number % 5 {
            0 => (
                Light::spot(position, Vec3::NEG_Y, color, candela, inner, outer),
                vec4(inner.cos(), outer.cos(), 0.0, 0.0),
            ),
            _ => (Light::point(position, color, candela), Vec4::ZERO),
        };
        lights.add(light.with_range(range))?;
        lamps.push(Lamp { position, range, color: (color * candela).extend(0.0), cone });
    }
    Ok((lamps, lights))
}
