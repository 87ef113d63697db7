//! Many views in one frame.

use froxel::image::GenericImageView;

use crate::common::*;

fn views_frame(renderer: &mut Renderer, scene: &Scene, views: &[&SceneView]) -> RgbaImage {
    renderer.capture_next_frame();
    assert_eq!(renderer.render_views(scene, views).unwrap().len(), views.len());
    renderer.take_captures().unwrap().remove(0)
}

#[test]
fn two_views_give_the_pixels_of_two_renderers_from_one_copy_of_the_assets() {
    const TEXTURE_BYTES: u64 = 4 << 20;
    let mut scene = Scene::default();
    let slot = painted(&mut scene, 1024, 1.0, |x, y| [x as u8, y as u8, 200, 255]);
    put(
        &mut scene,
        Mesh::plane(Vec2::splat(30.0)),
        Material { base_color_texture: slot, ..lambert(0.9) },
        Vec3::ZERO,
    );
    let ball = put(&mut scene, Mesh::sphere(1.0), lambert(0.5), Vec3::Y);
    scatter(&mut scene, 100, 8.0, 3.0);
    scene
        .lights
        .add(Light::point(vec3(9.0, 3.0, 0.0), Vec3::ONE, 900.0).with_range(8.0).with_shadow(true))
        .unwrap();
    scene
        .lights
        .add(Light::directional(vec3(1.0, -2.0, 0.5), Vec3::ONE, 0.2).with_shadow(true))
        .unwrap();
    let shadows = Shadows { cascade_size: 256, ..Shadows::default() };
    let settings = Settings {
        shadows: Shadows { cascades: 1, ..shadows },
        frame_interval: plain_settings().frame_interval,
        ..Settings::default()
    };
    // One looks at the bright lamp's pool and one away, and both move, as does the ball.
    let camera = |side: f32, step: u8| {
        look(vec3(0.2 * f32::from(step), 4.0, 6.0), vec3(4.0 * side, 0.0, 0.0))
    };
    let moments = || {
        (0..8).map(|step| {
            let mut scene = scene.clone();
            scene
                .set_transform(
                    ball,
                    Affine3A::from_translation(vec3(0.3 * f32::from(step), 1.0, 0.0)),
                )
                .unwrap();
            (step, scene)
        })
    };
    let alone = [-1.0, 1.0].map(|side| {
        on_both([64, 64], |renderer| {
            renderer.settings = settings.clone();
            let pictures: Vec<_> = moments()
                .map(|(step, scene)| frame(renderer, &scene, &camera(side, step)).1)
                .collect();
            (pictures, renderer.gpu_memory_in_use())
        })
    });
    let mut backend = 0;
    on_both([128, 64], |renderer| {
        renderer.settings = settings.clone();
        let mut views = [Region::LEFT, Region::RIGHT]
            .map(|region| SceneView::new(camera(0.0, 0), ViewTarget::Screen(region)));
        for (step, scene) in moments() {
            (views[0].camera, views[1].camera) = (camera(-1.0, step), camera(1.0, step));
            let both = views_frame(renderer, &scene, &[&views[0], &views[1]]);
            for (side, x) in [(0, 0), (1, 64)] {
                assert!(
                    both.view(x, 0, 64, 64).to_image() == alone[side][backend].0[step as usize],
                    "step {step}"
                );
            }
        }
        assert!(renderer.gpu_memory_in_use() < alone[0][backend].1 + TEXTURE_BYTES / 2);
        backend += 1;
    });
    assert!(
        lit_share(&alone[0][0].0[7]) > 0.3
            && agreement(&alone[0][0].0[7], &alone[1][0].0[7], 0.05) < 0.5
    );
}

#[test]
fn a_material_shows_this_frames_picture_of_a_view_and_a_view_may_see_its_own() {
    let mut scene = Scene::default();
    let feed = scene.add_texture(Texture::render_target(64, 64).unwrap());
    let monitor = Material { base_color_texture: Some(TextureSlot::new(feed)), ..unlit(Vec4::ONE) };
    put(&mut scene, Mesh::plane(Vec2::splat(2.0)), monitor, Vec3::ZERO);
    // Far off, over the top half of what the security camera sees.
    let sign =
        put(&mut scene, Mesh::plane(vec2(2.0, 1.0)), unlit(Vec4::ONE), vec3(50.0, 0.0, -0.5));
    let sign = scene.instance(sign).unwrap().material;
    let security = Camera {
        world_from_view: Mat4::from_translation(Vec3::X * 50.0) * from_above(1.0).world_from_view,
        ..from_above(1.0)
    };
    on_both([16, 16], |renderer| {
        let mut scene = scene.clone();
        let screen = SceneView::new(from_above(1.0), ViewTarget::Screen(Region::WHOLE));
        let mut recorder = SceneView::new(security, ViewTarget::Texture(feed));
        assert_eq!(lit_share(&views_frame(renderer, &scene, &[&screen])), 0.0);
        for (color, shown) in [
            (vec4(0.216, 0.0, 1.0, 1.0), [128, 0, 255]),
            (vec4(1.0, 0.216, 0.0, 1.0), [255, 128, 0]),
        ] {
            scene.set_material(sign, unlit(color)).unwrap();
            let picture = views_frame(renderer, &scene, &[&screen, &recorder]);
            assert!((0..3).all(
                |at| picture[(8, 3)][at].abs_diff(shown[at]) <= 2 && picture[(8, 12)][at] == 0
            ));
        }
        recorder.camera = from_above(1.0);
        assert!(views_frame(renderer, &scene, &[&recorder, &screen])[(8, 3)][0] > 250);
    });
}

#[test]
fn what_no_view_covers_is_black_and_a_dropped_view_frees_its_memory() {
    let scene = floor(9.0, unlit(Vec4::ONE));
    on_both([400, 400], |renderer| {
        renderer.settings.anti_aliasing = true;
        let region = Region { min: vec2(0.25, 0.5), max: vec2(1.0, 0.75) };
        let inset = SceneView::new(from_above(1.0), ViewTarget::Screen(region));
        let mut settled = |views: &[&SceneView]| {
            let picture = (0..8).map(|_| views_frame(renderer, &scene, views)).last().unwrap();
            (picture, renderer.gpu_memory_in_use())
        };
        let (picture, before) = settled(&[&inset]);
        let is_inside = |x, y| x >= 100 && (200..300).contains(&y);
        assert!(picture.enumerate_pixels().all(
            |(x, y, pixel)| pixel.0 == if is_inside(x, y) { [255; 4] } else { [0, 0, 0, 255] }
        ));
        let whole = SceneView::new(from_above(1.0), ViewTarget::Screen(Region::WHOLE));
        assert!(settled(&[&whole, &inset]).1 > before + (1 << 20));
        drop(whole);
        assert_eq!(settled(&[&inset]).1, before);
    });
}

#[test]
fn a_bad_view_is_refused_by_name_and_the_next_frame_works() {
    let mut scene = floor(9.0, unlit(Vec4::ONE));
    let plain = scene.add_texture(Texture::new(1, 1, vec![0; 4]).unwrap());
    let foreign = Scene::default().add_texture(Texture::render_target(4, 4).unwrap());
    let view = |target| SceneView::new(from_above(1.0), target);
    on_both([8, 8], |renderer| {
        let good = view(ViewTarget::Screen(Region::WHOLE));
        let outside = Region { min: Vec2::ZERO, max: vec2(1.5, 1.0) };
        for (bad, cause) in [
            (&view(ViewTarget::Texture(plain)), "a render target"),
            (&view(ViewTarget::Texture(foreign)), "another scene"),
            (&view(ViewTarget::Screen(outside)), "region"),
            (&good, "listed once"),
        ] {
            let message = renderer.render_views(&scene, &[&good, bad]).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
            assert_eq!(lit_share(&views_frame(renderer, &scene, &[&good])), 1.0);
        }
        assert_eq!(lit_share(&views_frame(renderer, &scene, &[])), 0.0);
    });
}

/// Spokes, which are hard to draw with few pixels.
fn spokes() -> Scene {
    let mut scene = Scene::default();
    for spoke in 0..12 {
        let bar = put(&mut scene, Mesh::plane(vec2(2.0, 0.05)), unlit(Vec4::ONE), Vec3::ZERO);
        scene
            .set_transform(bar, Affine3A::from_rotation_y(0.1 + spoke as f32 * PI / 12.0))
            .unwrap();
    }
    scene
}

#[test]
fn a_scaled_view_converges_on_the_full_picture_and_a_change_of_scale_keeps_its_history() {
    let (scene, camera) = (spokes(), from_above(1.0));
    let error = |a: &RgbaImage, b: &RgbaImage| {
        a.iter().zip(b.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.len() as f32
    };
    let [vulkan, gl] = on_both([96, 96], |renderer| {
        (renderer.settings.anti_aliasing, renderer.settings.still_samples) = (true, 32);
        let truth = renderer.render_still(&scene, &camera).unwrap();
        let mut after = |scale, frames| {
            renderer.settings.render_scale = scale;
            (0..frames).map(|_| frame(renderer, &scene, &camera).1).last().unwrap()
        };
        let first = after(0.5, 1);
        let settled = after(0.5, 40);
        assert_eq!(settled.dimensions(), (96, 96));
        assert!(
            error(&settled, &truth) < 0.5 * error(&first, &truth),
            "{} {}",
            error(&settled, &truth),
            error(&first, &truth)
        );
        after(1.0, 30);
        assert!(error(&after(0.5, 1), &truth) < 0.5 * error(&first, &truth));
        assert!(error(&after(2.0, 20), &truth) < 0.5 * error(&first, &truth));
        settled
    });
    assert!(agreement(&vulkan, &gl, 0.03) > 0.99);
}

#[test]
fn the_overlay_stays_sharp_at_any_scale() {
    use egui::{Color32, Rect, epaint::*, pos2};
    let mut stripe = egui::Mesh::default();
    stripe.add_colored_rect(Rect::from_min_max(pos2(5.0, 0.0), pos2(6.0, 16.0)), Color32::WHITE);
    let primitive =
        ClippedPrimitive { clip_rect: Rect::EVERYTHING, primitive: Primitive::Mesh(stripe) };
    let white = ImageDelta::full(ColorImage::filled([1, 1], Color32::WHITE), Default::default());
    let textures =
        egui::TexturesDelta { set: vec![(TextureId::default(), white)], free: Vec::new() };
    on_both([16, 16], |renderer| {
        renderer.settings.render_scale = 0.25;
        renderer.set_overlay(vec![primitive.clone()], &textures, 1.0).unwrap();
        let (_, picture) = frame(renderer, &Scene::default(), &from_above(1.0));
        assert!(
            picture
                .enumerate_pixels()
                .all(|(x, _, pixel)| pixel[0] == if x == 5 { 255 } else { 0 })
        );
    });
}
