//! Radiance against the formulas.

use std::sync::Arc;

use crate::common::*;

fn falloff(distance: f32, range: f32, source_radius: f32) -> f32 {
    (1.0 - (distance / range).powi(4)).max(0.0).powi(2)
        / (distance * distance + source_radius * source_radius)
}

fn check_floor(image: &Rgb32FImage, camera: &Camera, expected: impl Fn(Vec3) -> Vec3) {
    let brightest = floor_points(camera, image)
        .map(|(_, point)| expected(point).max_element())
        .fold(0.0, f32::max);
    assert!(brightest > 0.0);
    for (found, point) in floor_points(camera, image) {
        let expected = expected(point);
        assert!(
            (found - expected).abs().cmple(0.02 * expected + 1e-4 * brightest).all(),
            "{found} for {expected} at {point}"
        );
    }
}

#[test]
fn a_point_light_and_a_spot_follow_the_formula_in_every_mode() {
    let (point, spot, aim) =
        (vec3(-2.0, 1.5, 0.0), vec3(2.0, 2.5, 0.5), vec3(-0.2, -1.0, 0.1).normalize());
    let mut scene = floor(100.0, lambert(0.5));
    scene
        .lights
        .add(Light::point(point, vec3(1.0, 0.5, 0.2), 40.0).with_range(5.0).with_source_radius(0.5))
        .unwrap();
    scene
        .lights
        .add(Light::spot(spot, aim, vec3(0.2, 0.6, 1.0), 90.0, 0.3, 0.7).with_range(8.0))
        .unwrap();
    let camera = look(vec3(0.0, 8.0, 3.0), Vec3::ZERO);
    let expected = |at: Vec3| {
        let lux = |light: Vec3, range, radius| {
            falloff(light.distance(at), range, radius) * (light - at).normalize().y
        };
        let ramp = (((at - spot).normalize().dot(aim) - 0.7f32.cos())
            / (0.3f32.cos() - 0.7f32.cos()))
        .clamp(0.0, 1.0);
        (vec3(40.0, 20.0, 8.0) * lux(point, 5.0, 0.5)
            + vec3(18.0, 54.0, 90.0) * lux(spot, 8.0, 0.01) * ramp * ramp)
            * 0.5
            / PI
    };
    on_both([96, 96], |renderer| {
        for shading in
            [Shading::Deferred, Shading::Forward, Shading::BruteForce, Shading::PlainLoop]
        {
            renderer.settings.shading = shading;
            check_floor(&renderer.render_radiance(&scene, &camera).unwrap(), &camera, expected);
        }
    });
}

#[test]
fn highlights_follow_the_gltf_brdf() {
    let camera = look(vec3(0.0, 4.0, 5.0), Vec3::ZERO);
    let (base, to_sun) = (vec3(0.9, 0.6, 0.3), vec3(0.1, 0.6, -0.8).normalize());
    on_both([64, 64], |renderer| {
        for (metallic, roughness) in [(0.0, 0.3), (1.0, 0.2), (1.0, 0.8)] {
            let mut scene = floor(
                400.0,
                Material {
                    base_color: base.extend(1.0),
                    metallic,
                    roughness,
                    ..Material::default()
                },
            );
            scene.lights.add(Light::directional(-to_sun, Vec3::ONE, 2.0)).unwrap();
            let expected = |at: Vec3| {
                2.0 * to_sun.y
                    * brdf(base, metallic, roughness, to_sun, (camera.position() - at).normalize())
            };
            check_floor(&renderer.render_radiance(&scene, &camera).unwrap(), &camera, expected);
        }
    });
}

/// As glTF's appendix B gives it, for a surface that faces +Y.
pub fn brdf(base: Vec3, metallic: f32, roughness: f32, to_light: Vec3, to_eye: Vec3) -> Vec3 {
    let (half, alpha2) = ((to_light + to_eye).normalize(), roughness.powi(4));
    let distribution = alpha2 / (PI * (half.y * half.y * (alpha2 - 1.0) + 1.0).powi(2));
    let slant = |a: f32, b: f32| a * (b * b * (1.0 - alpha2) + alpha2).sqrt();
    let specular = distribution * 0.5 / (slant(to_light.y, to_eye.y) + slant(to_eye.y, to_light.y));
    let grazing = (1.0 - half.dot(to_eye)).powi(5);
    let dielectric = (base / PI).lerp(Vec3::splat(specular), 0.04 + 0.96 * grazing);
    dielectric.lerp(specular * base.lerp(Vec3::ONE, grazing), metallic)
}

#[test]
fn any_number_of_directional_lights_add_up_and_only_the_main_one_wraps() {
    let mut scene = floor(100.0, lambert(1.0));
    // The main light is under the floor, which would hide it.
    let sun = |direction, color| Light::directional(direction, color, 1.0).with_shadow(false);
    scene.lights.add(sun(vec3(1.0, 0.25, 0.0), Vec3::X)).unwrap();
    for _ in 0..40 {
        scene.lights.add(sun(vec3(0.0, -0.6, 0.8), Vec3::Y)).unwrap();
    }
    let camera = look(vec3(0.0, 8.0, 3.0), Vec3::ZERO);
    on_both([16, 16], |renderer| {
        renderer.settings.wrap = 0.5;
        let wrapped = (0.5 - vec3(1.0, 0.25, 0.0).normalize().y) / 1.5f32.powi(2);
        check_floor(&renderer.render_radiance(&scene, &camera).unwrap(), &camera, |_| {
            vec3(wrapped, 40.0 * 0.6, 0.0) / PI
        });
    });
}

#[test]
fn fog_matches_its_integral_along_the_ray() {
    let scene = floor(1000.0, Material { emissive: Vec3::X, ..lambert(0.0) });
    let camera = look(vec3(0.0, 6.0, 8.0), Vec3::ZERO);
    let fog = Fog {
        color: Vec3::Z,
        density: 0.01,
        height_density: 0.1,
        height_falloff: 0.4,
        base_height: 1.0,
        ..Fog::default()
    };
    on_both([32, 32], |renderer| {
        renderer.settings.fog = Some(fog);
        check_floor(&renderer.render_radiance(&scene, &camera).unwrap(), &camera, |at| {
            let density =
                |step| 0.01 + 0.1 * (-0.4 * (6.0 * (step as f32 + 0.5) / 200.0 - 1.0)).exp();
            let clear = (-(0..200).map(density).sum::<f32>() / 200.0
                * at.distance(camera.position()))
            .exp();
            vec3(clear, 0.0, 1.0 - clear)
        });
    });
}

#[test]
fn a_white_furnace_neither_gains_energy_nor_loses_much() {
    let mut scene = Scene::default();
    for (row, metallic) in [0.0, 0.5, 1.0].into_iter().enumerate() {
        for (column, roughness) in [0.0, 0.25, 0.5, 0.75, 1.0].into_iter().enumerate() {
            let at = vec3(column as f32 - 2.0, row as f32 - 1.0, 0.0);
            put(
                &mut scene,
                Mesh::sphere(0.48),
                Material { metallic, roughness, ..Material::default() },
                at,
            );
        }
    }
    let white =
        Arc::new(EnvironmentMap::new(&Rgb32FImage::from_pixel(64, 32, [2.0; 3].into())).unwrap());
    on_both([128, 128], |renderer| {
        let camera = look(vec3(0.0, 0.0, 5.0), Vec3::ZERO);
        renderer.settings =
            Settings { ambient: 1.0, environment: Some(white.clone()), ..plain_settings() };
        let image = renderer.render_radiance(&scene, &camera).unwrap();
        assert!(image.iter().all(|value| (0.95..=1.001).contains(&(value / 2.0))));
        renderer.settings.debug_view = Some(DebugView::Albedo);
        assert!(
            lit_share(&renderer.render_still(&scene, &camera).unwrap()) > 0.3,
            "the spheres are in view"
        );
    });
}

#[test]
fn the_sky_and_an_environment_map_light_from_above() {
    let upper_half = Rgb32FImage::from_fn(64, 32, |_, y| {
        if y < 16 { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] }.into()
    });
    let map = Arc::new(EnvironmentMap::new(&upper_half).unwrap());
    let mut scene = Scene::default();
    put(&mut scene, Mesh::sphere(1.0), lambert(1.0), Vec3::ZERO);
    on_both([33, 33], |renderer| {
        for environment in [None, Some(map.clone())] {
            let sky =
                Sky { zenith: Vec3::X, horizon: vec3(0.5, 0.0, 0.5), ground: Vec3::Z, stars: 0.0 };
            renderer.settings = Settings { ambient: 1.0, sky, environment, ..plain_settings() };
            let mut center = |eye| {
                Vec3::from(
                    renderer.render_radiance(&scene, &look(eye, Vec3::ZERO)).unwrap()[(16, 16)].0,
                )
            };
            let (top, side) = (center(Vec3::Y * 4.0), center(Vec3::Z * 4.0));
            assert!(
                top.x > 0.85 && top.z < 0.15 && side.abs_diff_eq(vec3(0.5, 0.0, 0.5), 0.03),
                "{top} {side}"
            );
            let background =
                renderer.render_radiance(&scene, &look(Vec3::Z * 4.0, Vec3::ZERO)).unwrap();
            assert!(background[(0, 0)][0] > 0.8 && background[(0, 32)][2] > 0.8);
        }
    });
}

#[test]
fn automatic_exposure_gives_one_picture_from_a_candle_to_a_searchlight() {
    let camera = look(vec3(0.0, 5.0, 3.0), Vec3::ZERO);
    on_both([64, 64], |renderer| {
        renderer.settings.exposure = Settings::default().exposure;
        let [candle, others @ ..] = [1.0, 1e-8, 68_000.0, 1e9].map(|candela| {
            let mut scene = floor(20.0, lambert(0.8));
            scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, candela)).unwrap();
            renderer.render_still(&scene, &camera).unwrap()
        });
        assert!(
            lit_share(&candle) > 0.3
                && candle.pixels().filter(|pixel| pixel[0] > 250).count() < 100
        );
        assert!(others.iter().all(|other| agreement(other, &candle, 0.03) > 0.99));
    });
}

#[test]
fn automatic_exposure_meters_a_blended_surface_as_it_does_an_opaque_one() {
    on_both([64, 64], |renderer| {
        let sky = Sky::uniform(Vec3::splat(1e-3));
        renderer.settings = Settings {
            exposure: Settings::default().exposure,
            ambient: 1.0,
            sky,
            ..plain_settings()
        };
        let [opaque, blended] = [AlphaMode::Opaque, AlphaMode::Blend].map(|alpha| {
            let mut scene = floor(1.5, Material { alpha, ..lambert(0.8) });
            scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 50.0)).unwrap();
            renderer.render_still(&scene, &look(vec3(0.0, 5.0, 3.0), Vec3::ZERO)).unwrap()
        });
        assert!(
            (100..250).contains(&opaque[(32, 32)][0]) && agreement(&opaque, &blended, 0.02) > 0.99
        );
    });
}

#[test]
fn thousands_of_bright_lights_without_a_range_settle_within_the_limits() {
    let mut scene = floor(600.0, lambert(0.8));
    for index in 0..12_100 {
        let at = vec3((index % 110) as f32 * 5.0 - 275.0, 1.0, (index / 110) as f32 * 5.0 - 275.0);
        scene.lights.add(Light::point(at, Vec3::ONE, 800.0)).unwrap();
    }
    on_both([32, 32], |renderer| {
        renderer.settings.exposure = Settings::default().exposure;
        assert!(
            lit_share(
                &renderer.render_still(&scene, &look(vec3(0.0, 9.0, 9.0), Vec3::ZERO)).unwrap()
            ) > 0.9
        );
    });
}
