//! A moving scene's frames owe nothing to those before them.

use fastrand::Rng;

use crate::case::{Accuracy, Case, SIDE, mean_error, with_lights};
use crate::{common::*, props::*};

#[test]
fn a_live_frame_has_the_shadows_of_a_still() {
    on_both([SIDE; 2], |renderer| {
        renderer.settings = shadowed_settings();
        new_light(renderer);
        fast_movers(renderer, 0.0, |live, still| assert_eq!(agreement(live, still, 0.0), 1.0));
        fast_movers(renderer, 0.3, |live, still| {
            let [live, still] = [live, still]
                .map(|picture| image::DynamicImage::from(picture.clone()).into_rgb32f());
            let error = mean_error(&live, &still);
            assert!(error < 0.05, "{error}");
        });
    });
}

fn new_light(renderer: &mut Renderer) {
    let mut scene = lit(ground(), [Light { color: Vec3::X, ..lamp(vec3(-2.0, 3.0, 0.0)) }]);
    block(&mut scene, vec3(1.5, 1.0, 1.5), Vec3::Y * 1.2);
    for _ in 0..3 {
        frame(renderer, &scene, &floor_only());
    }
    scene.lights.add(lamp(vec3(1.0, 3.0, 1.0))).unwrap();
    let (_, first) = frame(renderer, &scene, &floor_only());
    assert_dark_only_in_shadow(&first, &scene, floor_only());
}

fn fast_movers(renderer: &mut Renderer, radius: f32, compare: impl Fn(&RgbaImage, &RgbaImage)) {
    let random = &mut Rng::with_seed(11);
    let (scene, boxes) = rubble(random, 200, 0.35);
    let scene = lit(scene, [(); 2].map(|()| lamp(Vec3::ZERO)));
    let mut scene = with_lights(&scene, |light| light.with_source_radius(radius));
    let lights: Vec<_> = scene.lights.iter().map(|(handle, _)| handle).collect();
    let mut live = Vec::new();
    for _ in 0..5 {
        for &handle in &boxes {
            scene.set_transform(handle, among_rubble(random, 0.35)).unwrap();
        }
        for &handle in &lights {
            scene.lights.set_position(handle, over_rubble(random)).unwrap();
        }
        live.push((frame(renderer, &scene, &overview()).1, scene.clone()));
    }
    // Stills share the live frames' copy of the scene, so they come after all of them.
    for (picture, scene) in &live {
        compare(picture, &renderer.render_still(scene, &overview()).unwrap());
        if radius == 0.0 {
            assert_dark_only_in_shadow(picture, scene, overview());
        }
    }
}

#[track_caller]
fn assert_dark_only_in_shadow(picture: &RgbaImage, scene: &Scene, camera: Camera) {
    let traced = Case::new("a live frame", scene.clone(), camera).with(Accuracy::EXACT).traced();
    for (x, y, pixel) in picture.enumerate_pixels() {
        let [least, most] = [&traced.least, &traced.most].map(|image| Vec3::from(image[(x, y)].0));
        let brightest = pixel.0[..3].iter().copied().max().unwrap();
        assert!(most != Vec3::ZERO || brightest <= 1, "a leak at ({x}, {y})");
        assert!(least.max_element() < 0.05 || brightest > 1, "a false shadow at ({x}, {y})");
    }
}
