//! Textures keep their look at any distance.

use crate::common::*;

fn fence(scene: &mut Scene, bar: u32, material: Material, height: f32) {
    let slot =
        painted(scene, 32, 80.0, |x, y| [255, 255, 255, if x < bar || y < bar { 200 } else { 0 }]);
    let masked = Material { alpha: AlphaMode::Mask(0.5), base_color_texture: slot, ..material };
    put(scene, Mesh::plane(Vec2::splat(80.0)), masked, Vec3::Y * height);
}

#[test]
fn a_fine_mask_covers_the_same_share_at_any_distance() {
    on_both([128, 128], |renderer| {
        for bar in [2, 4, 20] {
            let mut scene = Scene::default();
            fence(&mut scene, bar, unlit(Vec4::ONE), 0.0);
            let near = mean(&renderer.render_radiance(&scene, &from_above(0.5 * 1.007)).unwrap()).x;
            assert!((near - (1.0 - (1.0 - bar as f32 / 32.0).powi(2))).abs() < 0.04);
            // At 16 a pixel is a quarter of a tile, so that regular samples would all miss the bars.
            for half_side in [5.0, 16.0, 39.0] {
                let far =
                    mean(&renderer.render_radiance(&scene, &from_above(half_side)).unwrap()).x;
                assert!((far - near).abs() < 0.025, "{far} for {near} at {half_side}");
            }
        }
    });
}

#[test]
fn a_fine_mask_casts_its_share_of_a_shadow() {
    let mut scene = floor(40.0, lambert(1.0));
    fence(&mut scene, 4, lambert(1.0), 12.0);
    scene
        .lights
        .add(Light::directional(vec3(0.01, -1.0, 0.02), Vec3::ONE, PI).with_shadow(true))
        .unwrap();
    on_both([128, 128], |renderer| {
        renderer.settings.shadows.cascade_size = 256;
        let lit = mean(&renderer.render_radiance(&scene, &from_above(19.0)).unwrap()).x;
        assert!((lit - 0.79).abs() < 0.04, "{lit}");
    });
}

#[test]
fn the_colour_of_what_is_transparent_bleeds_into_nothing() {
    on_both([64, 64], |renderer| {
        for (alpha, tiles) in [
            (AlphaMode::Blend, 1.0),
            (AlphaMode::Blend, 30.0),
            (AlphaMode::Mask(0.3), 1.0),
            (AlphaMode::Mask(0.3), 30.0),
        ] {
            let mut scene = floor(4.0, unlit(Vec4::ONE));
            let slot =
                painted(
                    &mut scene,
                    8,
                    tiles,
                    |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0; 4] },
                );
            let spotted = Material { alpha, base_color_texture: slot, ..unlit(Vec4::ONE) };
            put(&mut scene, Mesh::plane(Vec2::splat(4.0)), spotted, Vec3::Y);
            let picture = renderer.render_still(&scene, &from_above(1.9)).unwrap();
            assert!(picture.iter().all(|&value| value >= 253), "{alpha:?} {tiles}");
        }
    });
}

#[test]
fn bumps_too_small_to_see_still_spread_the_highlight() {
    let mut scene = Scene::default();
    let mut random = fastrand::Rng::with_seed(4);
    let mut slope = || (0..4).map(|_| random.f32() - 0.5).sum::<f32>() * 0.4;
    let normals: Vec<_> =
        (0..4096).map(|_| vec3(slope(), slope(), 1.0).normalize() * 127.5 + 128.0).collect();
    let slot = painted(&mut scene, 512, 64.0, |x, y| {
        normals[(y / 8 * 64 + x / 8) as usize].extend(255.0).as_u8vec4().into()
    });
    let metal =
        Material { metallic: 1.0, roughness: 0.2, normal_texture: slot, ..Material::default() };
    put(&mut scene, Mesh::plane(Vec2::splat(128.0)), metal, Vec3::ZERO);
    scene.lights.add(Light::directional(vec3(0.5, -0.866, 0.0), Vec3::ONE, 3.0)).unwrap();
    on_both([256, 256], |renderer| {
        let [near, middle, far] = [1.0, 16.0, 60.0]
            .map(|half| renderer.render_radiance(&scene, &from_above(half)).unwrap());
        for image in [&middle, &far] {
            // One GGX lobe stands for these Gaussian bumps, and is furthest below them at this angle.
            assert!(
                (mean(image).x / mean(&near).x - 1.0).abs() < 0.3,
                "{} for {}",
                mean(image),
                mean(&near)
            );
        }
        assert!(far.iter().all(|&value| value < 2.0 * mean(&far).x), "it sparkles");
    });
}

#[test]
fn a_flat_normal_map_adds_no_roughness() {
    let images = [false, true].map(|is_mapped| {
        let mut scene = Scene::default();
        let slot =
            painted(&mut scene, 37, 500.0, |_, _| [128, 128, 255, 255]).filter(|_| is_mapped);
        let shiny = Material {
            metallic: 1.0,
            roughness: 0.15,
            normal_texture: slot,
            ..Material::default()
        };
        put(&mut scene, Mesh::plane(Vec2::splat(9.0)), shiny, Vec3::ZERO);
        scene.lights.add(Light::point(Vec3::Y * 4.0, Vec3::ONE, 1.0)).unwrap();
        on_both([65, 65], |renderer| renderer.render_radiance(&scene, &from_above(0.5)).unwrap())
    });
    let peak = |image: &Rgb32FImage| image.iter().copied().fold(0.0, f32::max);
    assert!(
        (0..2)
            .all(|backend| (peak(&images[1][backend]) / peak(&images[0][backend]) - 1.0).abs()
                < 0.03)
    );
}
