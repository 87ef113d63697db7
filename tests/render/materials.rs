//! Textures, normal maps, sides and blending.

use crate::common::*;

fn center(renderer: &mut Renderer, scene: &Scene, eye: Vec3) -> Vec3 {
    renderer.render_radiance(scene, &look(eye, Vec3::ZERO)).unwrap()[(8, 8)].0.into()
}

#[test]
fn a_distant_texture_is_averaged_in_linear_light() {
    let mut scene = Scene::default();
    let texels = (0..256 * 256)
        .flat_map(|index| if (index + index / 256) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let texture = Some(TextureSlot::new(
        scene.add_texture(Texture::new(256, 256, texels.collect()).unwrap()),
    ));
    put(
        &mut scene,
        Mesh::plane(Vec2::ONE),
        Material { emissive: Vec3::ONE, emissive_texture: texture, ..lambert(0.0) },
        Vec3::ZERO,
    );
    on_both([17, 17], |renderer| {
        assert!(center(renderer, &scene, Vec3::Y * 2.0).abs_diff_eq(Vec3::splat(0.5), 0.02))
    });
}

#[test]
fn a_normal_map_tilts_toward_the_image_top_with_or_without_tangents() {
    let vertex = |x: f32, z: f32, tangent| Vertex {
        position: [x, 0.0, z],
        normal: [0.0, 1.0, 0.0],
        tangent,
        uv: [[x, z]; 2],
        ..Vertex::default()
    };
    on_both([17, 17], |renderer| {
        for tangent in [[0.0; 4], [1.0, 0.0, 0.0, 1.0]] {
            let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)]
                .map(|(x, z)| vertex(x, z, tangent));
            let mut scene = Scene::default();
            // 0.48 along U, 0.6 toward the top of the image, which is -Z here, and 0.64 outward.
            let bump = Some(TextureSlot::new(
                scene.add_texture(Texture::new(1, 1, vec![189, 204, 209, 255]).unwrap()),
            ));
            let quad =
                Mesh::new(corners.into(), vec![0, 1, 2, 0, 2, 3], Topology::Triangles).unwrap();
            put(&mut scene, quad, Material { normal_texture: bump, ..lambert(1.0) }, Vec3::ZERO);
            for (direction, color) in
                [(Vec3::NEG_X, Vec3::X), (Vec3::NEG_Y, Vec3::Y), (Vec3::Z, Vec3::Z)]
            {
                scene.lights.add(Light::directional(direction, color, PI)).unwrap();
            }
            let found = center(renderer, &scene, Vec3::Y * 2.0);
            assert!(found.abs_diff_eq(vec3(0.48, 0.64, 0.6), 0.01), "{found}");
        }
    });
}

#[test]
fn only_two_sided_materials_show_their_backs_mirrored_or_not() {
    on_both([17, 17], |renderer| {
        for (two_sided, scale) in [(false, 1.0), (true, 1.0), (false, -1.0), (true, -1.0)] {
            let mut scene = Scene::default();
            let plane = put(
                &mut scene,
                Mesh::plane(Vec2::ONE),
                Material { two_sided, ..lambert(1.0) },
                Vec3::ZERO,
            );
            scene.set_transform(plane, Affine3A::from_scale(vec3(scale, 1.0, 1.0))).unwrap();
            scene.lights.add(Light::directional(Vec3::NEG_Y, Vec3::X, PI)).unwrap();
            scene.lights.add(Light::directional(Vec3::Y, Vec3::Z, PI)).unwrap();
            assert!(center(renderer, &scene, Vec3::Y * 2.0).abs_diff_eq(Vec3::X, 0.01));
            assert!(
                center(renderer, &scene, Vec3::NEG_Y * 2.0)
                    .abs_diff_eq(Vec3::Z * f32::from(two_sided), 0.01)
            );
        }
    });
}

#[test]
fn transparent_surfaces_blend_back_to_front_in_any_order_of_addition() {
    on_both([17, 17], |renderer| {
        for layers in [[(1.0, Vec3::X), (0.5, Vec3::Y)], [(0.5, Vec3::Y), (1.0, Vec3::X)]] {
            let mut scene = floor(2.0, Material { emissive: Vec3::Z, ..lambert(0.0) });
            for (height, emissive) in layers {
                let glass = Material {
                    emissive,
                    base_color: Vec4::W * 0.5,
                    alpha: AlphaMode::Blend,
                    ..lambert(0.0)
                };
                put(&mut scene, Mesh::plane(Vec2::ONE), glass, Vec3::Y * height);
            }
            assert!(
                center(renderer, &scene, Vec3::Y * 3.0).abs_diff_eq(vec3(0.5, 0.25, 0.25), 0.01)
            );
        }
    });
}

#[test]
fn an_unlit_material_shows_its_own_colour_at_any_exposure() {
    let orange = Material { base_color: vec4(1.0, 0.216, 0.0, 1.0), unlit: true, ..lambert(0.0) };
    on_both([17, 17], |renderer| {
        for exposure in [Exposure::Ev100(15.0), Settings::default().exposure] {
            for alpha in [AlphaMode::Opaque, AlphaMode::Blend] {
                renderer.settings.exposure = exposure;
                let scene = floor(9.0, Material { alpha, ..orange });
                let [r, g, b, _] =
                    renderer.render_still(&scene, &look(Vec3::Y, Vec3::ZERO)).unwrap()[(8, 8)].0;
                assert!(r == 255 && g.abs_diff(128) <= 1 && b == 0);
            }
        }
    });
}

#[test]
fn a_blended_unlit_surface_has_the_same_radiance_at_any_exposure() {
    let mut scene = floor(9.0, Material { emissive: Vec3::Z * 2.0, ..lambert(0.0) });
    put(
        &mut scene,
        Mesh::plane(Vec2::ONE),
        Material { alpha: AlphaMode::Blend, ..unlit(vec4(1.0, 0.0, 0.0, 0.5)) },
        Vec3::Y,
    );
    on_both([17, 17], |renderer| {
        for ev100 in [-3.0, 0.0, 8.0] {
            renderer.settings.exposure = Exposure::Ev100(ev100);
            assert!(
                center(renderer, &scene, Vec3::Y * 2.0).abs_diff_eq(vec3(0.5, 0.0, 1.0), 0.005)
            );
        }
    });
}

#[test]
fn the_specular_colour_tints_the_highlight_and_black_leaves_none() {
    on_both([17, 17], |renderer| {
        for (shading, alpha) in [
            (Shading::Deferred, AlphaMode::Opaque),
            (Shading::Deferred, AlphaMode::Blend),
            (Shading::Forward, AlphaMode::Opaque),
        ] {
            renderer.settings.shading = shading;
            let mut highlight = |specular_color, texel: Option<[u8; 4]>| {
                let mut scene = Scene::default();
                let specular_texture =
                    texel.and_then(|texel| painted(&mut scene, 1, 1.0, |_, _| texel));
                let black =
                    Material { base_color: Vec4::W, roughness: 0.3, alpha, ..Material::default() };
                put(
                    &mut scene,
                    Mesh::plane(Vec2::ONE),
                    Material { specular_color, specular_texture, ..black },
                    Vec3::ZERO,
                );
                scene.lights.add(Light::directional(Vec3::NEG_Y, Vec3::ONE, 3.0)).unwrap();
                center(renderer, &scene, Vec3::Y * 2.0)
            };
            // GGX head on: F0 / (4 pi alpha²).
            let white = 3.0 * 0.04 / (4.0 * PI * 0.3f32.powi(4));
            assert!((highlight(Vec3::ONE, None) / white).abs_diff_eq(Vec3::ONE, 0.02));
            assert!(
                (highlight(vec3(0.0, 0.25, 4.0), None) / white)
                    .abs_diff_eq(vec3(0.0, 0.25, 4.0), 0.03)
            );
            assert!(
                (highlight(Vec3::ONE, Some([255, 0, 188, 109])) / white)
                    .abs_diff_eq(vec3(0.428, 0.0, 0.214), 0.02)
            );
        }
    });
}
