//! Renderers, small scenes, and ways to compare pictures.

pub use std::f32::consts::PI;

pub use froxel::{
    glam::*,
    image::{Rgb32FImage, RgbaImage},
    render::*,
    scene::*,
    *,
};

/// For tests of anything but shadows. A software driver takes seconds to compile each shader with rays.
pub fn plain_settings() -> Settings {
    let shadowed = shadowed_settings();
    Settings { shadows: Shadows { local_lights: 0, ..shadowed.shadows }, ..shadowed }
}

/// Only the scene's lights, at a fixed exposure, with nothing after tone mapping.
pub fn shadowed_settings() -> Settings {
    let shadows = Shadows { cascade_size: 1024, ..Shadows::default() };
    let frame_interval = Some(std::time::Duration::from_millis(16));
    Settings {
        ambient: 0.0,
        exposure: Exposure::Ev100(0.0),
        anti_aliasing: false,
        bloom: 0.0,
        shadows,
        frame_interval,
        ..Settings::default()
    }
}

/// Runs `test` on each back end, and fails on any validation message, those of shutdown included.
pub fn with_options<T>(
    size: [u32; 2],
    options: RendererOptions,
    mut test: impl FnMut(&mut Renderer) -> T,
) -> [T; 2] {
    Backend::ALL.map(|backend| {
        println!("on {backend}");
        let log = ValidationLog::default();
        let options = RendererOptions {
            backend: Some(backend),
            validation: Some(log.clone()),
            ..options.clone()
        };
        let mut renderer = Renderer::headless(size[0], size[1], &options).unwrap();
        renderer.settings = plain_settings();
        let result = test(&mut renderer);
        drop(renderer);
        assert_eq!(log.messages(), [""; 0]);
        result
    })
}

pub fn on_both<T>(size: [u32; 2], test: impl FnMut(&mut Renderer) -> T) -> [T; 2] {
    with_options(size, RendererOptions::default(), test)
}

pub fn lambert(albedo: f32) -> Material {
    Material { base_color: Vec3::splat(albedo).extend(1.0), specular: 0.0, ..Material::default() }
}

pub fn put(scene: &mut Scene, mesh: Mesh, material: Material, at: Vec3) -> InstanceHandle {
    let (mesh, material) = (scene.add_mesh(mesh).unwrap(), scene.add_material(material).unwrap());
    scene.add_instance(Instance::new(mesh, material, Affine3A::from_translation(at))).unwrap()
}

/// A square at y = 0.
pub fn floor(side: f32, material: Material) -> Scene {
    let mut scene = Scene::default();
    put(&mut scene, Mesh::plane(Vec2::splat(side)), material, Vec3::ZERO);
    scene
}

pub fn look(eye: Vec3, target: Vec3) -> Camera {
    Camera::look_at(eye, target, Projection::perspective(1.0, 1.0, 0.1, 500.0))
}

pub fn between(random: &mut fastrand::Rng, low: Vec3, high: Vec3) -> Vec3 {
    low + (high - low) * vec3(random.f32(), random.f32(), random.f32())
}

/// Coloured lights over a floor, every fifth a spot.
pub fn scatter(scene: &mut Scene, count: usize, half_side: f32, range: f32) {
    let random = &mut fastrand::Rng::with_seed(count as u64);
    for index in 0..count {
        let at = between(
            random,
            vec3(-half_side, 0.1 * range, -half_side),
            vec3(half_side, 0.5 * range, half_side),
        );
        let (color, intensity) =
            (between(random, Vec3::splat(0.1), Vec3::ONE), 0.1 * range * range);
        let light = match index % 5 {
            4 => Light::spot(at, Vec3::NEG_Y, color, intensity, 0.3, 0.7),
            _ => Light::point(at, color, intensity),
        };
        scene.lights.add(light.with_range(range)).unwrap();
    }
}

/// Each pixel whose centre looks at y = 0, and the point that it sees.
pub fn floor_points<'a>(
    camera: &Camera,
    image: &'a Rgb32FImage,
) -> impl Iterator<Item = (Vec3, Vec3)> + use<'a> {
    let world_from_clip = camera.clip_from_world().as_dmat4().inverse();
    let size = UVec2::from(image.dimensions()).as_dvec2();
    image.enumerate_pixels().filter_map(move |(x, y, pixel)| {
        let clip = ((uvec2(x, y).as_dvec2() + 0.5) / size - 0.5) * dvec2(2.0, -2.0);
        let [near, far] =
            [1.0, 1e-3].map(|depth| world_from_clip.project_point3(clip.extend(depth)));
        let along = near.y / (near.y - far.y);
        (along > 0.0).then(|| (Vec3::from(pixel.0), near.lerp(far, along).as_vec3()))
    })
}

/// Whether the segment from `from` to `to` passes through a box.
pub fn crosses(from: Vec3, to: Vec3, center: Vec3, half_size: Vec3) -> bool {
    let [a, b] =
        [center - half_size, center + half_size].map(|corner| (corner - from) / (to - from));
    a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(1.0)
}

/// The share of pixels within `tolerance` of each other, or within one step where that is more.
pub fn agreement(a: &RgbaImage, b: &RgbaImage, tolerance: f32) -> f32 {
    assert_eq!(a.dimensions(), b.dimensions());
    let close = |(&a, &b): (&u8, &u8)| f32::from(a.abs_diff(b)) <= (255.0 * tolerance).max(1.0);
    let agreeing = a.pixels().zip(b.pixels()).filter(|(a, b)| a.0.iter().zip(&b.0).all(close));
    agreeing.count() as f32 / a.pixels().len() as f32
}

/// The share of pixels that are clearly not black.
pub fn lit_share(picture: &RgbaImage) -> f32 {
    picture.pixels().filter(|pixel| pixel.0[..3].iter().any(|&value| value > 20)).count() as f32
        / picture.pixels().len() as f32
}

/// The largest difference, as a share of the expected value or of `floor`, whichever is more.
pub fn worst_error(found: &Rgb32FImage, expected: &Rgb32FImage, floor: f32) -> f32 {
    assert!(found.iter().all(|value| value.is_finite()));
    found
        .iter()
        .zip(expected.iter())
        .map(|(found, expected)| (found - expected).abs() / expected.max(floor))
        .fold(0.0, f32::max)
}

/// The next live frame.
pub fn frame(renderer: &mut Renderer, scene: &Scene, camera: &Camera) -> (FrameReport, RgbaImage) {
    renderer.capture_next_frame();
    (renderer.render(scene, camera).unwrap(), renderer.take_captures().unwrap().remove(0))
}

pub fn demo(lights: usize) -> (Stage, Settings) {
    let mut stage = Stage::demo();
    stage.scatter_lights(lights, 0).unwrap();
    (
        stage,
        Settings { shadows: shadowed_settings().shadows, still_samples: 2, ..Settings::for_demo() },
    )
}

pub fn mean(image: &Rgb32FImage) -> Vec3 {
    image.pixels().map(|pixel| Vec3::from(pixel.0)).sum::<Vec3>() / image.pixels().len() as f32
}

/// Looks straight down on a square of this half side.
pub fn from_above(half_side: f32) -> Camera {
    Camera::look_at(
        Vec3::Y * 9.0,
        Vec3::ZERO,
        Projection::orthographic(half_side, half_side, 0.1, 50.0),
    )
}

/// A square texture, repeated `tiles` times across a mesh.
pub fn painted(
    scene: &mut Scene,
    side: u32,
    tiles: f32,
    mut texel: impl FnMut(u32, u32) -> [u8; 4],
) -> Option<TextureSlot> {
    let texels = (0..side * side).flat_map(|at| texel(at % side, at / side));
    let texture = scene.add_texture(Texture::new(side, side, texels.collect()).unwrap());
    Some(TextureSlot {
        transform: Affine2::from_scale(Vec2::splat(tiles)),
        ..TextureSlot::new(texture)
    })
}

pub fn unlit(color: Vec4) -> Material {
    Material { base_color: color, unlit: true, ..Material::default() }
}
