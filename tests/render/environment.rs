//! Environment maps: the light of a sun, and the files that hold one.

use std::{path::Path, sync::Arc};

use exr::prelude as exr;

use crate::common::*;

/// A map with a sun over an even sky.
struct Sunny {
    map: Arc<EnvironmentMap>,
    /// The direction of each texel of the sun, and its radiance above the sky's times its solid angle.
    sun: Vec<(Vec3, f32)>,
}

const SKY: f32 = 0.5;

/// The illuminance that faces the sun.
const SUN: f32 = 5.0;

impl Sunny {
    /// The sun is the texel `(x, y)` and those within `radius` of it.
    fn new([width, height]: [u32; 2], [x, y]: [u32; 2], radius: f32) -> Self {
        let step = vec2(2.0 * PI / width as f32, PI / height as f32);
        let texel = |x: u32, y: u32| {
            let Vec2 { x: around, y: down } = (uvec2(x, y).as_vec2() + 0.5) * step;
            let toward = vec3(-around.cos() * down.sin(), down.cos(), -around.sin() * down.sin());
            (toward, step.x * 2.0 * down.sin() * (step.y / 2.0).sin())
        };
        let (center, _) = texel(x, y);
        let mut image = Rgb32FImage::from_pixel(width, height, [SKY; 3].into());
        let mut inside = Vec::from_iter(image.enumerate_pixels_mut());
        inside.retain(|&(x, y, _)| texel(x, y).0.distance(center) <= radius);
        let mut sun = Vec::from_iter(inside.iter().map(|&(x, y, _)| texel(x, y)));
        let radiance = SUN / sun.iter().map(|(_, solid_angle)| solid_angle).sum::<f32>();
        inside.into_iter().for_each(|(_, _, pixel)| pixel.0 = [SKY + radiance; 3]);
        sun.iter_mut().for_each(|(_, flux)| *flux *= radiance);
        Self { map: Arc::new(EnvironmentMap::new(&image).unwrap()), sun }
    }

    fn toward(&self) -> Vec3 {
        self.sun.iter().map(|&(toward, flux)| toward * flux).sum::<Vec3>().normalize()
    }
}

fn light_with(renderer: &mut Renderer, map: &Arc<EnvironmentMap>) {
    renderer.settings =
        Settings { ambient: 1.0, environment: Some(map.clone()), ..plain_settings() };
}

/// The red of each pixel, and the direction of its ray.
fn rays<'a>(
    camera: &Camera,
    image: &'a Rgb32FImage,
) -> impl Iterator<Item = (f32, Vec3)> + use<'a> {
    let (world_from_clip, eye) = (camera.clip_from_world().inverse(), camera.position());
    let size = UVec2::from(image.dimensions()).as_vec2();
    image.enumerate_pixels().map(move |(x, y, pixel)| {
        let clip = ((uvec2(x, y).as_vec2() + 0.5) / size - 0.5) * vec2(2.0, -2.0);
        (pixel[0], (world_from_clip.project_point3(clip.extend(0.01)) - eye).normalize())
    })
}

#[test]
fn a_sun_of_any_size_anywhere_lights_a_ball_smoothly() {
    let suns = [
        Sunny::new([256, 128], [40, 9], 0.0),
        Sunny::new([1024, 512], [700, 0], 0.0),
        Sunny::new([1500, 750], [1499, 375], 0.0),
        Sunny::new([4100, 2050], [1234, 2048], 0.0),
        Sunny::new([333, 211], [0, 30], 0.5),
    ];
    let mut scene = Scene::default();
    put(&mut scene, Mesh::sphere(1.0), lambert(1.0), Vec3::ZERO);
    on_both([64, 64], |renderer| {
        for (case, sunny) in suns.iter().enumerate() {
            let mean = sunny.map.mean_radiance();
            assert!(mean.abs_diff_eq(Vec3::splat(SKY + SUN / (4.0 * PI)), 2e-3), "{case}: {mean}");
            light_with(renderer, &sunny.map);
            for eye in [vec3(0.1, 3.0, 0.0), vec3(0.0, -3.0, 0.1), vec3(-2.0, 0.0, 2.0)] {
                let camera = look(eye, Vec3::ZERO);
                let image = renderer.render_radiance(&scene, &camera).unwrap();
                let mut checked = 0;
                for (found, ray) in rays(&camera, &image) {
                    let nearest = eye.reject_from_normalized(ray);
                    if nearest.length() < 0.8 {
                        let normal = nearest - ray * (1.0 - nearest.length_squared()).sqrt();
                        let lit = sunny.sun.iter().map(|(to, flux)| flux * to.dot(normal).max(0.0));
                        let expected = SKY + lit.sum::<f32>() / PI;
                        let error = (found / expected - 1.0).abs();
                        assert!(error < 0.02, "{case}: {found} for {expected} at {normal}");
                        checked += 1;
                    }
                }
                assert!(checked > 500);
            }
        }
    });
}

/// Looks into a white metal plane that mirrors the sun at the middle of the picture.
#[test]
fn a_suns_reflection_is_round_and_keeps_its_energy_at_any_roughness() {
    let suns = [[700, 0], [100, 20], [1499, 375]].map(|at| Sunny::new([1500, 750], at, 0.0));
    on_both([200, 200], |renderer| {
        for (case, sunny) in suns.iter().enumerate() {
            light_with(renderer, &sunny.map);
            let sun = sunny.toward();
            let camera = look(sun, Vec3::ZERO);
            for roughness in [0.0f32, 0.1, 0.16, 0.2, 0.3, 0.4, 0.55, 0.8, 1.0] {
                let mut scene = Scene::default();
                let mesh = scene.add_mesh(Mesh::plane(Vec2::splat(4.0))).unwrap();
                let metal = Material { metallic: 1.0, roughness, ..Material::default() };
                let metal = scene.add_material(metal).unwrap();
                let facing = Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Y, sun));
                scene.add_instance(Instance::new(mesh, metal, facing)).unwrap();
                let image = renderer.render_radiance(&scene, &camera).unwrap();

                // Each pixel within half a radian of the sun: its angle and the sun's part of it.
                let pixels = rays(&camera, &image)
                    .map(|(found, ray)| (2.0 * (ray.distance(-sun) / 2.0).asin(), found - SKY));
                let mut pixels = Vec::from_iter(pixels.filter(|&(angle, _)| angle < 0.49));
                pixels.sort_by(|a, b| a.0.total_cmp(&b.0));

                let pixel_area = (2.0 * 0.5f32.tan() / 200.0).powi(2);
                let flux = |&(angle, found): &(f32, f32)| found * pixel_area * angle.cos().powi(3);
                let energy = pixels.iter().map(flux).sum::<f32>() / SUN;
                let expected = share_within(0.49, roughness);
                // A mirror's table is not summed, and keeps 5/6 of what lies within a row of a pole.
                let allowed = if case == 0 && roughness < 0.16 { 0.25 } else { 0.1 };
                assert!((energy / expected - 1.0).abs() < allowed, "{case}, {roughness}: {energy}");

                // No pixel is much brighter than one nearer the sun.
                let mut dimmest = f32::INFINITY;
                for &(angle, found) in pixels.iter().filter(|(angle, _)| *angle > 0.025) {
                    assert!(found + SKY < 1.15 * dimmest, "{case}, {roughness}: at {angle}");
                    dimmest = dimmest.min(found + SKY);
                }
            }
        }
    });
}

/// The share of a head-on GGX reflection that lies within `angle` of its axis.
fn share_within(angle: f32, roughness: f32) -> f32 {
    let alpha_squared = roughness.max(0.05).powi(4);
    let up_to = |end: f32| -> f32 {
        let angles = (0..100_000).map(|step| (step as f32 + 0.5) * PI / 2e5);
        let weight = |angle: f32| {
            let (sin, cos) = (angle / 2.0).sin_cos();
            angle.cos() * angle.sin() / (sin * sin + alpha_squared * cos * cos).powi(2)
        };
        angles.take_while(|&angle| angle < end).map(weight).sum()
    };
    up_to(angle) / up_to(PI / 2.0)
}

/// Loads the file that `write` makes.
fn load(write: impl FnOnce(&Path)) -> Result<EnvironmentMap, RenderError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.path());
    EnvironmentMap::load(file.path())
}

#[test]
fn radiance_files_load_with_any_header_and_order_of_rows() {
    // Two by two, with one red texel at this place in the file.
    let file = |header: &str, red: usize| {
        let texels = (0..4).flat_map(|at| if at == red { [128, 0, 0, 131] } else { [0; 4] });
        load(|path| std::fs::write(path, Vec::from_iter(header.bytes().chain(texels))).unwrap())
    };
    let maps = [
        ("#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n", 0),
        ("#?AUTOPANO\n# note\nGAMMA=1\nEXPOSURE=\t1,0\n\n-Y 2 +X 2\n", 0),
        ("pfilt -x 2\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n", 0),
        ("#?RADIANCE\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n-Y 2 +X 2\r\n", 0),
        ("#?RADIANCE\n\n+Y 2 +X 2\n", 2),
        ("#?RADIANCE\n\n-Y 2 -X 2\n", 1),
    ]
    .map(|(header, red)| (header, Arc::new(file(header, red).expect(header))));
    on_both([1, 1], |renderer| {
        for (header, map) in &maps {
            assert!(map.mean_radiance().abs_diff_eq(Vec3::X, 1e-3), "{header}");
            light_with(renderer, map);
            let top_left = look(Vec3::ZERO, vec3(0.0, 1.0, -1.0));
            let sky = renderer.render_radiance(&Scene::default(), &top_left).unwrap();
            assert!((sky[(0, 0)][0] - 4.0).abs() < 0.05, "{header}");
        }
    });

    for (header, cause) in [
        ("#?RADIANCE\n\n-Y 2 +X 20000\n", "limit of 16384x8192"),
        ("#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 2 +X 2\n", "xyze"),
        ("#?RADIANCE\n\n-Y 0 +X 0\n", "empty"),
        ("GIF89a", "not a high-dynamic-range image"),
    ] {
        let message = file(header, 0).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

/// An OpenEXR file of named parts, each with channels of one value.
fn load_exr(
    parts: &[(&str, &[(&str, f32)])],
    is_half: bool,
) -> Result<EnvironmentMap, RenderError> {
    use exr::WritableImage;
    let layers = parts.iter().map(|&(name, channels)| {
        let channels = channels.iter().map(|&(name, value)| {
            let samples = match is_half {
                true => exr::FlatSamples::F16(vec![exr::f16::from_f32(value); 80 * 40]),
                false => exr::FlatSamples::F32(vec![value; 80 * 40]),
            };
            exr::AnyChannel::new(name, samples)
        });
        let layer_name = (!name.is_empty()).then(|| name.into());
        let encoding =
            if is_half { exr::Encoding::FAST_LOSSLESS } else { exr::Encoding::SMALL_LOSSLESS };
        let attributes = exr::LayerAttributes { layer_name, ..Default::default() };
        exr::Layer::new((80, 40), attributes, encoding, exr::AnyChannels::sort(channels.collect()))
    });
    let attributes = exr::ImageAttributes::with_size((80, 40));
    let image = exr::Image::from_layers(attributes, Vec::from_iter(layers));
    load(|path| image.write().to_file(path).unwrap())
}

#[test]
fn openexr_files_load_with_any_layers_and_sample_type() {
    let (color, grey) = (vec3(1.0, 2.0, 3.0), Vec3::splat(2.0));
    let rgb = [("R", 1.0), ("G", 2.0), ("B", 3.0)];
    let passes = [
        ("View.AO.R", 9.0),
        ("View.AO.G", 9.0),
        ("View.AO.B", 9.0),
        ("View.Combined.R", 1.0),
        ("View.Combined.G", 2.0),
        ("View.Combined.B", 3.0),
        ("View.Depth.Z", 9.0),
    ];
    let check = |parts: &[(&str, &[(&str, f32)])], expected: Vec3| {
        for is_half in [false, true] {
            let mean = load_exr(parts, is_half).unwrap().mean_radiance();
            assert!(mean.abs_diff_eq(expected, 1e-3), "{mean} from {parts:?}");
        }
    };
    check(&[("", &[rgb[0], rgb[1], rgb[2], ("A", 0.0)])], color);
    check(&[("", &[("Y", 2.0), ("A", 0.5)])], grey);
    check(
        &[("", &[("sky.red", 1.0), ("sky.green", 2.0), ("sky.blue", 3.0), ("mask.Y", 9.0)])],
        color,
    );
    check(&[("", &passes)], color);
    check(&[("albedo", &rgb.map(|(name, _)| (name, 9.0))), ("beauty", &rgb)], color);

    let normals = load_exr(&[("", &[("N.X", 1.0), ("N.Y", 0.0), ("N.Z", 0.0)])], false);
    assert!(normals.unwrap_err().to_string().contains("no layer of red, green and blue"));
}

#[test]
fn an_infinite_texel_stays_the_brightest_and_a_nan_costs_only_itself() {
    let mean = |others: f32, odd: f32| {
        let texel =
            |x, y| if (x, y) == (5, 9) { (odd, odd, odd) } else { (others, others, others) };
        load(|path| exr::write_rgb_file(path, 64, 32, texel).unwrap()).unwrap().mean_radiance()
    };
    assert_eq!(mean(1.0, f32::INFINITY), mean(1.0, 65_504.0));
    assert!((mean(1e6, f32::INFINITY).x / 1e6 - 1.0).abs() < 1e-5);
    assert!(mean(f32::MAX, f32::INFINITY).is_finite());
    let with_a_hole = mean(1.0, 0.0);
    for odd in [f32::NAN, f32::NEG_INFINITY] {
        assert_eq!(mean(1.0, odd), with_a_hole);
    }
}
