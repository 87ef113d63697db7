//! Shadows of point lights and spots.

use crate::common::*;

#[test]
fn shadows_fall_where_geometry_says_with_no_seam_between_faces() {
    let at = vec3(0.2, 2.0, 0.1);
    let spot = |outer| Light::spot(at, Vec3::NEG_Y, Vec3::ONE, 10.0, outer - 0.1, outer);
    let panel = Light::area(at, Vec3::NEG_Y, Vec3::X, Vec2::splat(0.05), Vec3::ONE, 4000.0);
    // Their shadows cross the edges and the corners of the cube map.
    let boxes =
        [vec3(1.2, 1.0, 0.0), vec3(-0.8, 1.0, -0.9), vec3(0.0, 1.0, 1.1), vec3(0.0, 1.0, -0.2)];
    let camera = look(vec3(0.0, 9.0, 0.01), Vec3::ZERO);
    on_both([256, 256], |renderer| {
        for light in [Light::point(at, Vec3::ONE, 10.0), spot(1.0), spot(1.4), panel] {
            let mut scene = floor(20.0, lambert(1.0));
            let handle = scene.lights.add(light.with_range(12.0)).unwrap();
            let bare = renderer.render_radiance(&scene, &camera).unwrap();
            boxes.iter().for_each(|&center| {
                _ = put(&mut scene, Mesh::cuboid(Vec3::splat(0.4)), lambert(0.0), center)
            });
            scene.lights.set(handle, light.with_range(12.0).with_shadow(true)).unwrap();
            let image = renderer.render_radiance(&scene, &camera).unwrap();
            let mut shaded = 0;
            for ((found, point), (open, _)) in
                floor_points(&camera, &image).zip(floor_points(&camera, &bare))
            {
                let blocked = |to, margin: f32| {
                    boxes
                        .iter()
                        .any(|&center| crosses(point, to, center, Vec3::splat(0.2 + margin)))
                };
                if blocked(at, -0.06) {
                    shaded += u32::from(open.x > 0.0);
                    assert_eq!(found.x, 0.0, "at {point}");
                } else if !blocked(at, 0.06) && !blocked(camera.position(), 0.02) {
                    assert!(
                        (found.x - open.x).abs() <= 0.001 * open.x,
                        "{found} for {open} at {point}"
                    );
                }
            }
            assert!(shaded > 500, "{shaded}");
        }
    });
}

/// 16 by 16 lights 3 m apart, each over a cube.
fn field() -> (Scene, Vec<InstanceHandle>) {
    let mut scene = floor(60.0, lambert(0.8));
    let cubes = (0..256).map(|index| {
        let at = vec3((index % 16) as f32 - 7.5, 0.0, (index / 16) as f32 - 7.5) * 3.0;
        let light = match index % 4 {
            0 => Light::spot(at + Vec3::Y, Vec3::NEG_Y, Vec3::ONE, 3.0, 0.5, 1.0),
            _ => Light::point(at + Vec3::Y, Vec3::ONE, 3.0),
        };
        scene.lights.add(light.with_range(2.0).with_shadow(true)).unwrap();
        put(&mut scene, Mesh::cuboid(Vec3::splat(0.3)), lambert(0.5), at + vec3(0.3, 0.5, 0.0))
    });
    let cubes = cubes.collect();
    (scene, cubes)
}

#[test]
fn of_256_shadowed_lights_only_those_that_a_change_reaches_are_redrawn() {
    let camera = look(vec3(0.0, 48.0, 0.1), Vec3::ZERO);
    on_both([400, 400], |renderer| {
        let (mut scene, cubes) = field();
        renderer.settings.shadows.local_lights = 256;
        let (report, first) = frame(renderer, &scene, &camera);
        assert_eq!((report.local_shadows, report.local_shadows_redrawn), (256, 256));
        let (report, second) = frame(renderer, &scene, &camera);
        assert!(report.local_shadows_redrawn == 0 && second == first);

        // From under one light to under its neighbour.
        scene.set_transform(cubes[137], Affine3A::from_translation(vec3(7.2, 0.5, 1.5))).unwrap();
        assert_eq!(frame(renderer, &scene, &camera).0.local_shadows_redrawn, 2);
        scene.remove_instance(cubes[255]).unwrap();
        assert_eq!(frame(renderer, &scene, &camera).0.local_shadows_redrawn, 1);
        let (handle, light) = scene.lights.iter().nth(50).unwrap();
        scene.lights.set_position(handle, light.position + Vec3::X * 0.5).unwrap();
        let (report, cached) = frame(renderer, &scene, &camera);
        assert_eq!(report.local_shadows_redrawn, 1);

        renderer.reload_shaders().unwrap();
        let (report, fresh) = frame(renderer, &scene, &camera);
        assert!(report.local_shadows_redrawn == 256 && cached == fresh && cached != first);
    });
}

#[test]
fn past_the_budget_the_nearer_light_takes_the_shadow_over_by_a_fade() {
    let mut scene = floor(40.0, lambert(1.0));
    for (x, color) in [(-3.0, Vec3::X), (3.0, Vec3::Z)] {
        scene
            .lights
            .add(Light::point(vec3(x, 2.0, 0.0), color, 6.0).with_range(8.0).with_shadow(true))
            .unwrap();
        put(&mut scene, Mesh::cuboid(Vec3::splat(0.5)), lambert(0.0), vec3(x / 2.0, 1.0, 0.0));
    }
    on_both([65, 65], |renderer| {
        renderer.settings.shadows.local_lights = 1;
        // Both shadows fall on the origin, in the middle of the picture.
        let mut middle =
            |x| frame(renderer, &scene, &look(vec3(x, 4.0, 2.0), Vec3::ZERO)).1[(32, 32)].0;
        let [red, _, blue, _] = middle(-3.0);
        assert!(red < 10 && blue > 50, "{red} {blue}");
        let steps: Vec<_> = (0..45).map(|_| middle(3.0)).collect();
        assert!(steps[44][0] > 45 && steps[44][2] < 10, "{steps:?}");
        assert!(
            steps
                .windows(2)
                .all(|pair| (0..3).all(|channel| pair[0][channel].abs_diff(pair[1][channel]) < 15))
        );
    });
}

#[test]
fn light_leaves_a_closed_lamp_unless_its_glass_is_two_sided() {
    on_both([33, 33], |renderer| {
        for (two_sided, mirror) in [(false, 1.0), (false, -1.0), (true, 1.0)] {
            let mut scene = floor(20.0, lambert(1.0));
            let lamp =
                put(&mut scene, Mesh::sphere(0.3), Material { two_sided, ..lambert(1.0) }, Vec3::Y);
            let place =
                Affine3A::from_translation(Vec3::Y) * Affine3A::from_scale(vec3(mirror, 1.0, 1.0));
            scene.set_transform(lamp, place).unwrap();
            scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 5.0).with_shadow(true)).unwrap();
            let image =
                renderer.render_radiance(&scene, &look(vec3(0.0, 2.0, 4.0), Vec3::ZERO)).unwrap();
            assert_eq!(image[(16, 16)][0] > 1.0, !two_sided);
        }
    });
}
