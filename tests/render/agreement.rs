//! Different ways to the same picture.

use crate::common::*;

fn glossy() -> Material {
    Material { base_color: vec4(0.8, 0.7, 0.6, 1.0), roughness: 0.4, ..Material::default() }
}

#[test]
fn vulkan_and_gl_agree_on_the_demo() {
    let (stage, settings) = demo(4096);
    let [vulkan, gl] = on_both([320, 180], |renderer| {
        // Sixteen lights leave the town dark, and black would hide a difference.
        [(Shading::Deferred, 0.0), (Shading::Forward, 4.0)].map(|(shading, compensation)| {
            let exposure = Exposure::Automatic { compensation };
            renderer.settings = Settings { shading, exposure, ..settings.clone() };
            renderer.render_still(&stage.scene, &stage.cameras[0]).unwrap()
        })
    });
    for (vulkan, gl) in vulkan.iter().zip(&gl) {
        assert!(lit_share(vulkan) > 0.3);
        assert!(agreement(vulkan, gl, 0.03) >= 0.999, "{}", agreement(vulkan, gl, 0.03));
    }
}

#[test]
fn forward_and_deferred_agree_with_16_lights() {
    let mut scene = floor(20.0, glossy());
    put(&mut scene, Mesh::sphere(1.0), Material { metallic: 1.0, ..glossy() }, Vec3::Y);
    scatter(&mut scene, 12, 4.0, 5.0);
    let others = [
        Light::directional(vec3(1.0, -1.0, 0.0), Vec3::ONE, 0.5).with_shadow(true),
        Light::directional(vec3(-1.0, -1.0, 0.0), Vec3::Z, 0.3),
        Light::point(vec3(0.0, 3.0, 2.0), Vec3::ONE, 6.0).with_range(9.0).with_shadow(true),
        Light::area(vec3(-3.0, 1.0, 0.0), Vec3::X, Vec3::Z, Vec2::ONE, Vec3::Y, 3.0)
            .with_range(6.0),
    ];
    others.into_iter().for_each(|light| _ = scene.lights.add(light).unwrap());
    on_both([128, 128], |renderer| {
        let [(deferred_report, deferred), (forward_report, forward)] =
            [Shading::Deferred, Shading::Forward].map(|shading| {
                renderer.settings.shading = shading;
                assert_eq!(renderer.reads_clusters(), shading == Shading::Deferred);
                frame(renderer, &scene, &look(vec3(0.0, 7.0, 9.0), Vec3::ZERO))
            });
        assert!(deferred_report.build.is_some() && forward_report.build.is_none());
        assert!(lit_share(&forward) > 0.5 && agreement(&forward, &deferred, 0.02) >= 0.999);
    });
}

#[test]
fn with_no_local_lights_clusters_and_brute_force_give_one_image() {
    let mut scene = floor(20.0, glossy());
    put(&mut scene, Mesh::sphere(1.0), glossy(), Vec3::Y);
    for direction in [vec3(1.0, -1.0, 0.0), vec3(-1.0, -2.0, 1.0)] {
        scene.lights.add(Light::directional(direction, Vec3::ONE, 1.0)).unwrap();
    }
    on_both([64, 64], |renderer| {
        let [clustered, brute_force] = [Shading::Deferred, Shading::BruteForce].map(|shading| {
            renderer.settings.shading = shading;
            renderer.render_still(&scene, &look(vec3(0.0, 5.0, 6.0), Vec3::ZERO)).unwrap()
        });
        assert!(lit_share(&clustered) > 0.5 && clustered == brute_force);
    });
}

#[test]
fn an_opaque_blended_plane_under_200_lights_matches_the_deferred_one() {
    on_both([96, 96], |renderer| {
        renderer.settings.fog =
            Some(Fog { color: Vec3::splat(0.1), density: 0.02, ..Fog::default() });
        let [deferred, blended] = [AlphaMode::Opaque, AlphaMode::Blend].map(|alpha| {
            let mut scene = floor(40.0, Material { alpha, ..glossy() });
            put(&mut scene, Mesh::cuboid(Vec3::ONE), lambert(0.0), Vec3::Y * 1.5);
            scatter(&mut scene, 198, 8.0, 4.0);
            scene
                .lights
                .add(
                    Light::point(vec3(1.0, 4.0, 0.0), Vec3::ONE, 9.0)
                        .with_range(9.0)
                        .with_shadow(true),
                )
                .unwrap();
            scene
                .lights
                .add(Light::directional(vec3(1.0, -1.0, 0.0), Vec3::ONE, 0.5).with_shadow(true))
                .unwrap();
            renderer.render_radiance(&scene, &look(vec3(0.0, 9.0, 6.0), Vec3::ZERO)).unwrap()
        });
        assert!(deferred.iter().any(|&value| value > 0.5));
        assert!(
            worst_error(&blended, &deferred, 1e-3) < 0.02,
            "{}",
            worst_error(&blended, &deferred, 1e-3)
        );
    });
}
