//! Inputs that have broken clustered lighting elsewhere: no red pixel, no NaN, no panic.

use crate::common::*;

/// A floor with pillars and a pane of glass, around `origin`.
fn yard(origin: Vec3) -> Scene {
    let mut scene = Scene::default();
    let glossy = Material { roughness: 0.4, ..Material::default() };
    put(&mut scene, Mesh::plane(Vec2::splat(400.0)), glossy, origin);
    for index in 0..5 {
        put(
            &mut scene,
            Mesh::cuboid(vec3(0.6, 5.0, 0.6)),
            glossy,
            origin + vec3(2.0 * index as f32 - 4.0, 2.5, -1.0 - index as f32),
        );
    }
    let glass = Material { base_color: Vec4::splat(0.5), alpha: AlphaMode::Blend, ..glossy };
    put(&mut scene, Mesh::plane(Vec2::splat(2.0)), glass, origin + vec3(2.0, 0.2, 2.0));
    scene
}

fn lit_yard() -> Scene {
    let mut scene = yard(Vec3::ZERO);
    scatter(&mut scene, 300, 14.0, 4.5);
    scene
}

fn yard_with(lights: impl IntoIterator<Item = Light>) -> Scene {
    let mut scene = yard(Vec3::ZERO);
    lights.into_iter().for_each(|light| _ = scene.lights.add(light).unwrap());
    scene
}

fn usual_camera() -> Camera {
    look(vec3(0.0, 5.0, 9.0), Vec3::ZERO)
}

/// Returns the brightest value, in cd/m².
#[track_caller]
fn check(renderer: &mut Renderer, scene: &Scene, camera: &Camera) -> f32 {
    renderer.settings.anti_aliasing = true;
    assert_eq!(renderer.verify(scene, camera).unwrap().red_pixels, 0, "{camera:?}");
    let radiance = renderer.render_radiance(scene, camera).unwrap();
    assert!(radiance.iter().all(|value| value.is_finite() && *value >= 0.0), "{camera:?}");
    radiance.iter().copied().fold(0.0, f32::max)
}

#[track_caller]
fn check_lit(renderer: &mut Renderer, scene: &Scene, camera: &Camera) {
    assert!(check(renderer, scene, camera) > 0.01, "nothing is lit: {camera:?}");
}

#[test]
fn orthographic_cameras() {
    let mut scene = lit_yard();
    on_both([64, 64], |renderer| {
        for (near, half_size) in [(0.0, 10.0), (-500.0, 0.5), (-500.0, 4.0), (-500.0, 60.0)] {
            let lens = Projection::orthographic(half_size, half_size, near, 500.0);
            check_lit(renderer, &scene, &Camera::look_at(Vec3::splat(25.0), Vec3::ZERO, lens));
        }
    });
    scene.lights.clear();
    scene
        .lights
        .add(Light::directional(vec3(1.0, -1.0, 0.0), Vec3::ONE, 1.0).with_shadow(true))
        .unwrap();
    on_both([65, 65], |renderer| {
        let camera = Camera::look_at(
            vec3(-2.0, 25.0, -1.0),
            vec3(-2.0, 0.0, -1.0),
            Projection::orthographic(3.0, 3.0, -500.0, 500.0),
        );
        let image = renderer.render_radiance(&scene, &camera).unwrap();
        assert!(image[(32, 32)][0] == 0.0 && image[(32, 50)][0] > 0.1, "a pillar's shadow");
    });
}

#[test]
fn scaled_mirrored_and_off_centre_cameras() {
    let scene = lit_yard();
    on_both([64, 64], |renderer| {
        let usual = usual_camera();
        let scaled = |scale| Camera {
            world_from_view: usual.world_from_view * Mat4::from_scale(scale),
            ..usual
        };
        for scale in [Vec3::splat(0.1), Vec3::splat(7.0), vec3(2.0, 0.5, 1.0), vec3(-1.0, 1.0, 1.0)]
        {
            check_lit(renderer, &scene, &scaled(scale));
        }
        let mirrored = renderer.render_radiance(&scene, &scaled(vec3(-1.0, 1.0, 1.0))).unwrap();
        let flipped =
            image::imageops::flip_horizontal(&renderer.render_radiance(&scene, &usual).unwrap());
        assert!(
            mirrored.iter().zip(flipped.iter()).filter(|(a, b)| (*a - *b).abs() > 0.01).count()
                < 60
        );
        let projection =
            Projection::perspective_off_center(vec2(0.1, -0.8), vec2(0.9, -0.05), 0.1, 100.0);
        check_lit(renderer, &scene, &Camera { projection, ..usual });
    });
}

#[test]
fn viewports_of_any_size() {
    let scene = lit_yard();
    on_both([1, 1], |renderer| {
        let every_side = (1..=99).map(|side| [side, side * 37 % 99 + 1]);
        for [width, height] in every_side.chain([
            [1, 1],
            [32, 32],
            [60, 60],
            [99, 99],
            [100, 100],
            [1, 4999],
            [4999, 1],
        ]) {
            renderer.resize(width, height);
            assert_eq!(
                renderer.verify(&scene, &usual_camera()).unwrap().red_pixels,
                0,
                "{width}x{height}"
            );
        }
        renderer.settings = Settings { shadows: plain_settings().shadows, ..Settings::default() };
        for [width, height] in [[0, 0], [1, 1], [0, 9], [1, 4999], [3, 2]] {
            renderer.resize(width, height);
            assert_eq!(renderer.render(&scene, &usual_camera()).unwrap().drawn, width > 0);
        }
    });
}

#[test]
fn lights_within_the_outermost_clusters_and_pixels_on_their_edges() {
    // Looking down from 1 m puts the whole floor on the first slice's edge, and at 8 by 8 pixels
    // under 16 by 16 tiles every pixel's centre is a tile's corner.
    let mut scene = floor(1000.0, lambert(1.0));
    scatter(&mut scene, 400, 0.6, 0.12);
    on_both([8, 8], |renderer| {
        for (side, height, far) in [
            (8, 1.0, 500.0),
            (128, 1.0, 500.0),
            (128, 0.5, 500.0),
            (128, 1.0, 1.001),
            (128, 0.8, 0.9),
        ] {
            renderer.resize(side, side);
            renderer.settings = Settings { grid: Grid::new(16, 16, 24), ..plain_settings() };
            let camera = Camera::look_at(
                Vec3::Y * height,
                Vec3::ZERO,
                Projection::perspective(1.0, 1.0, 0.1, far),
            );
            assert_eq!(renderer.verify(&scene, &camera).unwrap().red_pixels, 0);
            check_lit(renderer, &scene, &camera);
        }
    });
}

#[test]
fn wide_and_narrow_spots() {
    let spot = |aim, inner: f32, outer: f32| {
        Light::spot(Vec3::Y * 2.0, aim, Vec3::ONE, 30.0, inner.to_radians(), outer.to_radians())
            .with_range(9.0)
    };
    on_both([65, 65], |renderer| {
        for outer in [75.0, 90.0, 120.0, 179.0, 180.0] {
            for aim in [Vec3::NEG_Y, Vec3::NEG_Z, vec3(0.3, 0.2, 1.0)] {
                check_lit(renderer, &yard_with([spot(aim, outer - 20.0, outer)]), &usual_camera());
            }
        }
        for (inner, outer) in [(0.01, 0.02), (0.2, 0.4), (0.4, 0.4), (20.0, 20.0)] {
            let (scene, radius) =
                (yard_with([spot(Vec3::NEG_Y, inner, outer)]), 2.0 * f32::to_radians(outer).tan());
            let camera = Camera::look_at(
                Vec3::Y * 4.0,
                Vec3::ZERO,
                Projection::orthographic(1.3 * radius, 1.3 * radius, 0.0, 9.0),
            );
            check_lit(renderer, &scene, &camera);
            let image = renderer.render_radiance(&scene, &camera).unwrap();
            assert!(
                floor_points(&camera, &image)
                    .all(|(found, at)| at.length() < 1.01 * radius || found == Vec3::ZERO)
            );
        }
        assert_eq!(
            check(
                renderer,
                &yard_with([spot(Vec3::NEG_Y, 0.0, 0.0)]),
                &look(Vec3::Y * 4.0, Vec3::ZERO)
            ),
            0.0
        );
    });
}

#[test]
fn a_camera_inside_the_light() {
    let camera =
        Camera { projection: Projection::perspective(1.0, 1.0, 0.1, 50.0), ..usual_camera() };
    let (eye, forward) = (camera.position(), camera.forward());
    let lights = [
        Light::spot(eye, forward, Vec3::ONE, 200.0, 0.2, 0.4).with_range(30.0),
        Light::point(eye + forward, Vec3::ONE, 200.0).with_range(300.0),
        Light::point(eye - forward * 6.0, Vec3::ONE, 400.0).with_range(20.0),
    ];
    on_both([64, 64], |renderer| {
        lights.iter().for_each(|&light| check_lit(renderer, &yard_with([light]), &camera))
    });
}

#[test]
fn far_lights() {
    let scene = yard_with([Light::point(Vec3::Y * 3.0, Vec3::ONE, 100.0).with_range(12.0)]);
    on_both([48, 48], |renderer| {
        for (step, far) in (0..12).zip([48.0, 50.0, 55.0, f32::INFINITY].into_iter().cycle()) {
            let eye = Quat::from_rotation_y(step as f32 * 0.55)
                * Quat::from_rotation_x(-0.2 - 0.1 * step as f32)
                * Vec3::Z
                * 50.0;
            check_lit(
                renderer,
                &scene,
                &Camera::look_at(eye, Vec3::X * 9.0, Projection::perspective(1.0, 1.0, 0.1, far)),
            );
        }
        let lens = Projection::perspective(0.01, 1.0, 0.1, f32::INFINITY);
        check_lit(renderer, &scene, &Camera::look_at(vec3(0.0, 3000.0, 2000.0), Vec3::ZERO, lens));
    });
}

#[test]
fn extreme_fields_of_view_while_walking_up_to_a_spot() {
    let scene =
        yard_with([Light::spot(vec3(0.0, 3.0, 3.0), Vec3::NEG_Y, Vec3::ONE, 40.0, 0.3, 0.6)
            .with_range(6.0)]);
    on_both([96, 96], |renderer| {
        for (degrees, distance) in [1.0f32, 170.0]
            .into_iter()
            .flat_map(|degrees| [6.0, 3.0, 1.0, 0.0].map(|at| (degrees, at)))
        {
            let lens = Projection::perspective(degrees.to_radians(), 1.0, 0.1, 100.0);
            check_lit(
                renderer,
                &scene,
                &Camera::look_at(vec3(0.0, 2.0, 3.0 + distance), Vec3::Z * 3.0, lens),
            );
        }
    });
}

#[test]
fn crowds() {
    on_both([24, 24], |renderer| {
        let camera = look(Vec3::Y * 40.0, Vec3::ZERO);
        for count in [255, 256, 257] {
            let scene = yard_with(
                (0..count)
                    .map(|_| Light::point(vec3(9.0, 1.0, 9.0), Vec3::ONE, 1.0).with_range(3.0)),
            );
            check_lit(renderer, &scene, &camera);
            let counts = renderer.count_lights(&scene, &camera).unwrap();
            assert_eq!((counts.reaching * counts.pixels as f64).round() as u32 % count, 0);
        }
        for count in [65_535, 65_537, 131_074] {
            let mut scene = floor(100.0, lambert(1.0));
            scatter(&mut scene, count, 20.0, 0.4);
            assert_eq!(renderer.render(&scene, &camera).unwrap().build.unwrap().kept, count);
            check_lit(renderer, &scene, &camera);
        }
    });
}

#[test]
fn extreme_numbers() {
    let lamp = Light::point(Vec3::Y * 2.0, Vec3::ONE, 10.0);
    on_both([64, 64], |renderer| {
        assert_eq!(check(renderer, &yard_with([lamp.with_range(0.0)]), &usual_camera()), 0.0);
        for range in [f32::MAX, f32::INFINITY] {
            let distant = Light { position: Vec3::splat(2e19), ..lamp.with_range(range) };
            check_lit(renderer, &yard_with([lamp.with_range(range), distant]), &usual_camera());
        }
        let blinding = Light::point(Vec3::Y * 0.02, Vec3::ONE, 68_000.0);
        for light in [blinding, Light { intensity: f32::MAX, ..blinding.with_source_radius(0.0) }] {
            let (scene, camera) = (yard_with([light]), look(vec3(0.0, 0.5, 0.1), Vec3::ZERO));
            check_lit(renderer, &scene, &camera);
            renderer.settings.bloom = 0.05;
            for _ in 0..3 {
                assert_eq!(frame(renderer, &scene, &camera).1[(32, 32)].0, [255; 4]);
            }
        }

        let [here, far_away] = [Vec3::ZERO, vec3(8192.0, 0.0, -8192.0)].map(|origin| {
            let mut scene = yard(origin);
            scene
                .lights
                .add(
                    Light::point(origin + vec3(1.0, 2.0, 1.0), Vec3::ONE, 10.0)
                        .with_range(9.0)
                        .with_shadow(true),
                )
                .unwrap();
            let camera = look(origin + vec3(0.0, 5.0, 9.0), origin);
            check_lit(renderer, &scene, &camera);
            renderer.render_radiance(&scene, &camera).unwrap()
        });
        assert!(worst_error(&far_away, &here, 0.01) < 0.01);
    });
}

#[test]
fn nothing() {
    on_both([32, 32], |renderer| {
        let unseen =
            Light::point(Vec3::Z * 100.0, Vec3::ONE, 10.0).with_range(3.0).with_shadow(true);
        let mut no_geometry = Scene::default();
        scatter(&mut no_geometry, 20, 3.0, 3.0);
        no_geometry
            .lights
            .add(Light::directional(Vec3::NEG_Y, Vec3::ONE, 1.0).with_shadow(true))
            .unwrap();
        let mut emptied = lit_yard();
        check_lit(renderer, &emptied, &usual_camera());
        emptied.lights.clear();
        for scene in [emptied, yard_with([unseen]), no_geometry, Scene::default()] {
            renderer.settings.exposure = Settings::default().exposure;
            assert_eq!(check(renderer, &scene, &usual_camera()), 0.0);
            assert_eq!(lit_share(&frame(renderer, &scene, &usual_camera()).1), 0.0);
        }
    });
}
