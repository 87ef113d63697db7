//! The check against brute force, and that it can fail.

use crate::common::*;

#[test]
fn the_demo_has_no_red_pixel_with_or_without_the_cap() {
    on_both([256, 144], |renderer| {
        for lights in [300, 1024, 16_384] {
            let (stage, settings) = demo(lights);
            for budget in [Budget::UNLIMITED, Budget::PRESET] {
                // Rays take a software driver seconds a frame, so one case has them.
                let has_rays = (lights, budget) == (300, Budget::UNLIMITED);
                let shadows = if has_rays { settings.shadows } else { plain_settings().shadows };
                renderer.settings = Settings {
                    budget,
                    shadows,
                    exposure: Exposure::Ev100(1.0),
                    ..settings.clone()
                };
                let verification = renderer.verify(&stage.scene, &stage.cameras[0]).unwrap();
                assert!(lit_share(&verification.picture) > 0.3);
                assert_eq!(verification.red_pixels, 0, "{lights} lights, {budget:?}");
            }
        }
    });
}

#[test]
fn a_light_that_is_taken_out_of_the_lists_shows_as_red_pixels() {
    // Lists are nearest first, so this lookup takes the nearest light out of every one.
    let lookup = cluster::WGSL.replace("fn cluster_cell(", "fn whole_cell(")
        + "fn cluster_cell(coords: vec3u) -> vec2u {
            let cell = whole_cell(coords);
            if cell.y > 0u && cluster_local_index(cell.x) == 0u { return vec2u(cell.x + 1u, cell.y - 1u); }
            return cell;
        }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("clusters.wgsl"), lookup).unwrap();
    let options =
        RendererOptions { shader_overrides: Some(folder.path().into()), ..Default::default() };
    with_options([64, 64], options, |renderer| {
        let point = Light::point(vec3(0.0, 2.5, 0.0), Vec3::ONE, 5.0);
        let area =
            Light::area(vec3(0.0, 2.5, 0.0), Vec3::NEG_Y, Vec3::X, Vec2::ONE, Vec3::ONE, 5.0);
        for (alpha, nearest) in
            [(AlphaMode::Opaque, point), (AlphaMode::Blend, point), (AlphaMode::Opaque, area)]
        {
            let mut scene = floor(20.0, Material { alpha, ..lambert(0.8) });
            scatter(&mut scene, 50, 5.0, 2.0);
            scene.lights.add(nearest.with_range(3.5)).unwrap();
            let Verification { red_pixels, picture, .. } =
                renderer.verify(&scene, &look(Vec3::Y * 10.0, Vec3::ZERO)).unwrap();
            assert!((100..2000).contains(&red_pixels), "{red_pixels}");
            assert_eq!(
                picture.pixels().filter(|pixel| pixel.0 == [255, 0, 0, 255]).count(),
                red_pixels
            );
        }
    });
}

#[test]
fn five_thousand_lights_on_one_spot_all_count() {
    let mut scene = floor(20.0, lambert(1.0));
    for _ in 0..5000 {
        scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 1e-3).with_range(100.0)).unwrap();
    }
    on_both([33, 33], |renderer| {
        let camera = look(Vec3::Y * 4.0, Vec3::ZERO);
        assert_eq!(renderer.verify(&scene, &camera).unwrap().red_pixels, 0);
        let LightCounts { pixels, shaded, reaching, .. } =
            renderer.count_lights(&scene, &camera).unwrap();
        assert_eq!((pixels, shaded, reaching), (33 * 33, 5000.0, 5000.0));
        let center = renderer.render_radiance(&scene, &camera).unwrap()[(16, 16)][0];
        assert!((center * PI / 5.0 - 1.0).abs() < 0.01, "{center}");
    });
}

#[test]
fn narrowing_shades_little_more_than_what_reaches_even_across_depth_edges() {
    let mut scene = floor(60.0, lambert(0.8));
    for index in 0..40 {
        put(
            &mut scene,
            Mesh::cuboid(vec3(0.15, 3.0, 0.15)),
            lambert(0.8),
            vec3(index as f32 * 0.5 - 10.0, 1.5, (index % 7) as f32),
        );
    }
    scatter(&mut scene, 8000, 20.0, 1.2);
    let mut renderer = Renderer::headless(
        400,
        400,
        &RendererOptions { backend: Some(Backend::Vulkan), ..Default::default() },
    )
    .unwrap();
    let [tuned, plain] = [Shading::Deferred, Shading::PlainLoop].map(|shading| {
        renderer.settings = Settings { shading, ..plain_settings() };
        renderer.count_lights(&scene, &look(vec3(0.0, 8.0, 14.0), Vec3::ZERO)).unwrap()
    });
    assert!((tuned.reaching - plain.reaching).abs() < 1e-3 && tuned.reaching > 5.0);
    assert!(
        tuned.shaded <= 1.5 * tuned.reaching + 1.0 && plain.shaded > 2.0 * tuned.shaded,
        "{tuned:?} {plain:?}"
    );
}

/// Each mix of features is a shader of its own, which a driver may compile in its own way.
#[test]
fn the_tuned_pass_equals_the_plain_loop_with_every_mix_of_features() {
    let camera = look(vec3(0.0, 4.0, 7.0), Vec3::ZERO);
    on_both([96, 96], |renderer| {
        for mix in 0..8 {
            let [areas, shadows, sun] = [1, 2, 4].map(|bit| mix & bit != 0);
            let mut scene = floor(40.0, lambert(0.8));
            scatter(&mut scene, 600, 6.0, 2.0);
            // Up to 18 of these reach a pixel, which is more than the tuned pass can note down.
            for index in 0..18 {
                let at = vec3((index % 6) as f32 - 2.5, 1.5, (index / 6) as f32 - 1.0);
                let light = match index % 3 {
                    0 if areas => Light::area(at, Vec3::NEG_Y, Vec3::X, Vec2::ONE, Vec3::ONE, 1.0),
                    1 => Light::spot(at, Vec3::NEG_Y, Vec3::ONE, 1.0, 0.5, 1.0),
                    _ => Light::point(at, Vec3::ONE, 1.0),
                };
                scene.lights.add(light.with_range(4.0).with_shadow(shadows)).unwrap();
                put(&mut scene, Mesh::cuboid(Vec3::splat(0.3)), lambert(0.5), at.with_y(0.6));
            }
            let sunlight = Light::directional(vec3(1.0, -2.0, 0.5), Vec3::ONE, 0.1);
            scene.lights.add(sunlight.with_shadow(sun)).unwrap();
            let [tuned, plain] = [Shading::Deferred, Shading::PlainLoop].map(|shading| {
                renderer.settings.shading = shading;
                renderer.render_radiance(&scene, &camera).unwrap()
            });
            assert!(plain[(48, 48)][0] > 0.1);
            assert!(worst_error(&tuned, &plain, 0.01) < 1e-3, "mix {mix}");
        }
    });
}

#[test]
fn a_list_too_long_for_a_software_driver_is_refused_and_never_cut_short() {
    on_both([1, 1], |renderer| {
        for count in [45_000, 70_000] {
            let mut scene = floor(20.0, lambert(1.0));
            let light = Light::point(Vec3::Y * 0.1, Vec3::ONE, 0.01 / count as f32);
            (0..count).for_each(|_| {
                _ = scene.lights.add(light.with_range(0.4).with_source_radius(0.0)).unwrap()
            });
            match renderer.render_radiance(&scene, &look(Vec3::Y * 9.0, Vec3::ZERO)) {
                Ok(image) => assert!((image[(0, 0)][0] * PI - 1.0).abs() < 0.02, "{count}"),
                Err(error) => {
                    assert!(count > 45_000 && error.to_string().contains("45000"), "{error}")
                }
            }
        }
    });
}

#[test]
fn a_heap_of_area_lights_is_whole_or_refused() {
    on_both([1, 1], |renderer| {
        let mut radiance = |count: usize| {
            let mut scene = floor(20.0, lambert(1.0));
            let (size, nits) = (Vec2::splat(2.0), 1.0 / count as f32);
            let light = Light::area(Vec3::Y * 0.1, Vec3::NEG_Y, Vec3::X, size, Vec3::ONE, nits);
            (0..count).for_each(|_| _ = scene.lights.add(light.with_range(1.0)).unwrap());
            let image = renderer.render_radiance(&scene, &look(Vec3::Y * 9.0, Vec3::ZERO));
            image.map(|image| image[(0, 0)][0])
        };
        let one = radiance(1).unwrap();
        for count in [1500, 8000] {
            match radiance(count) {
                Ok(sum) => assert!((sum / one - 1.0).abs() < 0.01, "{count}: {sum} for {one}"),
                Err(error) => {
                    assert!(count > 1500 && error.to_string().contains("45000"), "{error}")
                }
            }
        }
    });
}
