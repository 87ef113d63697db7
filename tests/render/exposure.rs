//! Automatic exposure.

use crate::common::*;

fn automatic(sky: Sky) -> Settings {
    Settings { exposure: Settings::default().exposure, ambient: 1.0, sky, ..plain_settings() }
}

/// A pool of light 2.9 m across on a wide floor, as a loaded file would have it.
fn pool(candela: f32) -> (Scene, Settings) {
    let mut scene = floor(120.0, lambert(0.3));
    scene
        .lights
        .add(Light::spot(Vec3::Y * 3.0, Vec3::NEG_Y, Vec3::ONE, candela, 0.35, 0.45))
        .unwrap();
    let sky = Settings::for_file(&Stage::new(scene.clone())).sky;
    (scene, automatic(sky))
}

#[test]
fn a_pool_of_light_looks_the_same_from_any_distance_and_the_rest_is_dark() {
    on_both([129, 129], |renderer| {
        for candela in [0.01, 1000.0, 1e7] {
            let scene;
            (scene, renderer.settings) = pool(candela);
            for half_side in [1.5, 7.0, 30.0] {
                let picture = renderer.render_still(&scene, &from_above(half_side)).unwrap();
                let (middle, corner) = (picture[(64, 64)][0], picture[(0, 0)][0]);
                assert!(
                    (150..195).contains(&middle) && corner < 5,
                    "{candela} at {half_side}: {middle} {corner}"
                );
            }
        }
    });
}

#[test]
fn what_no_lamp_lights_stays_dark_and_daylight_does_not() {
    let away = look(vec3(40.0, 2.0, 0.0), vec3(50.0, 0.0, 0.0));
    let brightest = |picture: RgbaImage| picture.pixels().map(|pixel| pixel[1]).max().unwrap();
    on_both([48, 48], |renderer| {
        let (scene, settings) = pool(1000.0);
        for sky in [settings.sky, Sky { stars: 1e-9, ..Sky::NIGHT }] {
            renderer.settings = automatic(sky);
            assert!(brightest(renderer.render_still(&scene, &away).unwrap()) < 30);
        }
        renderer.settings = automatic(Sky::DAY);
        assert!(brightest(renderer.render_still(&pool(5.0).0, &away).unwrap()) > 120);
    });
}

#[test]
fn a_lamp_in_view_does_not_darken_the_room() {
    let mut scene = floor(20.0, Material { emissive: Vec3::ONE, ..lambert(0.0) });
    put(
        &mut scene,
        Mesh::sphere(0.08),
        Material { emissive: Vec3::splat(1000.0), ..lambert(0.0) },
        Vec3::Y,
    );
    on_both([128, 128], |renderer| {
        renderer.settings = automatic(Sky::uniform(Vec3::ZERO));
        assert!(renderer.render_still(&scene, &from_above(1.0)).unwrap()[(0, 0)][0] > 130);
    });
}

fn glowing(nits: f32) -> Scene {
    floor(20.0, Material { emissive: Vec3::splat(nits), ..lambert(0.0) })
}

#[test]
fn the_first_frame_after_a_cut_is_right_and_takes_one_submission() {
    on_both([32, 32], |renderer| {
        renderer.settings = automatic(Sky::uniform(Vec3::ZERO));
        for nits in [1e-4, 1.0, 1e6] {
            let (scene, camera) = (glowing(nits), from_above(1.0));
            let still = renderer.render_still(&scene, &camera).unwrap();
            renderer.cut();
            let (_, first) = frame(renderer, &scene, &camera);
            assert!(
                (150..175).contains(&first[(9, 9)][0]) && agreement(&first, &still, 0.01) == 1.0
            );
            // Had it waited for a reading, the frame that it left would not hold the metering.
            assert!(renderer.finish().unwrap().iter().any(|pass| pass.name == "adapt"));
            renderer.cut();
            assert_eq!(renderer.render(&scene, &camera).unwrap().draws, 3);
        }
    });
}

#[test]
fn exposure_keeps_to_its_bounds_and_moves_at_its_two_speeds() {
    let (camera, scenes) = (from_above(1.0), [glowing(1.0), glowing(256.0)]);
    on_both([16, 16], |renderer| {
        renderer.settings = automatic(Sky::uniform(Vec3::ZERO));
        renderer.settings.metering =
            Metering { speed_to_light: 4.0, speed_to_dark: 1.0, ..Metering::default() };
        let ev100 = |renderer: &mut Renderer, scene, frames| {
            let reports = (0..frames).map(|_| renderer.render(scene, &camera).unwrap());
            Exposure::ev100_of_factor(reports.fold(0.0, |_, report| report.exposure))
        };
        for (from, to, speed) in [(0, 1, 4.0), (1, 0, 1.0)] {
            renderer.cut();
            let start = ev100(renderer, &scenes[from], 5);
            // A frame reads the one before, and reports the one three before.
            let moved = (ev100(renderer, &scenes[to], 24) - start).abs();
            assert!(
                (moved - 8.0 * (1.0 - (-0.32f32 * speed).exp())).abs() < 0.05,
                "{moved} at {speed}"
            );
        }
        renderer.settings.metering =
            Metering { min_ev100: 3.0, max_ev100: 5.0, ..Metering::default() };
        for (scene, bound) in scenes.iter().zip([3.0, 5.0]) {
            renderer.cut();
            assert!((ev100(renderer, scene, 5) - bound).abs() < 1e-3);
        }
        renderer.settings.metering.min_ev100 = 6.0;
        assert!(renderer.render(&scenes[0], &camera).unwrap_err().to_string().contains("metering"));
    });
}

#[test]
fn a_still_is_the_same_bytes_whatever_was_drawn_before() {
    let (mut stage, settings) = demo(300);
    let camera = stage.cameras[0];
    let fresh = on_both([96, 54], |renderer| {
        renderer.settings = settings.clone();
        renderer.render_still(&stage.scene, &camera).unwrap()
    });
    let scene = stage.scene.clone();
    stage.scatter_instances(50, 1).unwrap();
    let after = on_both([96, 54], |renderer| {
        renderer.settings = settings.clone();
        renderer.resize(200, 150);
        for other in [stage.cameras[1], camera] {
            renderer.render(&stage.scene, &other).unwrap();
        }
        renderer.resize(96, 54);
        let nudged = Camera {
            world_from_view: Mat4::from_translation(Vec3::X * 0.001) * camera.world_from_view,
            ..camera
        };
        renderer.render(&scene, &nudged).unwrap();
        renderer.render_still(&scene, &camera).unwrap()
    });
    assert!(fresh == after);
}
