//! The main light's shadow.

use crate::common::*;

const SUN: Vec3 = vec3(0.6, -1.0, 0.35);

fn sunny(side: f32) -> Scene {
    let mut scene = floor(side, lambert(1.0));
    scene
        .lights
        .add(Light::directional(SUN, Vec3::ONE, PI / -SUN.normalize().y).with_shadow(true))
        .unwrap();
    scene
}

/// A caster that the camera does not see, since all its faces are behind the camera or culled.
fn overhead(scene: &mut Scene, size: Vec3, material: Material, shadow_at: Vec3) -> Vec3 {
    let center = shadow_at - SUN * 60.0;
    put(scene, Mesh::cuboid(size), material, center);
    center
}

#[test]
fn a_box_outside_the_view_shades_where_geometry_says_in_every_cascade() {
    let mut scene = sunny(600.0);
    let boxes = [(5.0, 0.6), (17.0, 2.0), (55.0, 8.0), (170.0, 30.0)].map(
        |(distance, side): (f32, f32)| {
            (
                overhead(&mut scene, Vec3::splat(side), lambert(0.0), vec3(0.0, 0.0, -distance)),
                Vec3::splat(side / 2.0),
            )
        },
    );
    let camera = Camera::look_at(
        Vec3::Y * 3.0,
        vec3(0.0, 0.0, -11.0),
        Projection::perspective(0.6, 1.0, 0.1, 500.0),
    );
    on_both([200, 600], |renderer| {
        let image = renderer.render_radiance(&scene, &camera).unwrap();
        let mut shaded = [0; 4];
        for (found, at) in floor_points(&camera, &image).filter(|(_, at)| at.z > -240.0) {
            let margin = 0.012 * at.distance(camera.position());
            let inside = |margin: f32| {
                boxes.iter().position(|&(center, half)| {
                    crosses(at, at - SUN * 200.0, center, half + margin)
                })
            };
            match (inside(-margin), inside(margin)) {
                (Some(index), _) => {
                    shaded[index] += u32::from(found.x == 0.0 || panic!("lit at {at}"))
                }
                (None, None) => assert!((found.x - 1.0).abs() < 0.01, "{found} at {at}"),
                _ => {}
            }
        }
        assert!(shaded.iter().all(|&count| count > 20), "{shaded:?}");

        renderer.settings.debug_view = Some(DebugView::Cascades);
        let cascades = renderer.render_still(&scene, &camera).unwrap();
        let hues = [5.0, 17.0, 55.0, 170.0].map(|distance| {
            let row = (0.5
                - 0.5 * camera.clip_from_world().project_point3(vec3(0.0, 0.0, -distance)).y)
                * 600.0;
            let [r, g, b, _] = cascades[(100, row as u32)].0;
            vec3(r.into(), g.into(), b.into()).normalize()
        });
        assert!(
            hues.windows(2).all(|pair| pair[0].dot(pair[1]) < 0.95),
            "each box is in its own cascade"
        );
    });
}

#[test]
fn shadow_edges_stay_still_while_the_camera_moves() {
    let mut scene = sunny(200.0);
    overhead(&mut scene, Vec3::splat(1.5), lambert(0.0), Vec3::ZERO);
    // Looking straight down, a step of whole pixels shifts the picture of the floor and no more.
    let pixel = 2.0 * 6.0 * 0.5f32.tan() / 128.0;
    on_both([128, 128], |renderer| {
        renderer.settings.shadows.cascade_size = 256;
        let mut picture = |pixels: u32| {
            let below = Vec3::X * pixel * pixels as f32;
            renderer.render_radiance(&scene, &look(below + Vec3::Y * 6.0, below)).unwrap()
        };
        let first = picture(0);
        assert!(
            first.pixels().filter(|pixel| (0.1..0.9).contains(&pixel[0])).count() > 100,
            "there is a soft edge"
        );
        for pixels in [1, 2, 5, 13] {
            let moved = picture(pixels);
            assert!((0..128).all(|y| {
                (0..110).all(|x| (moved[(x, y)][0] - first[(x + pixels, y)][0]).abs() < 0.02)
            }));
        }
    });
}

#[test]
fn light_passes_through_the_holes_of_a_masked_caster() {
    let mut scene = sunny(40.0);
    let texture = scene.add_texture(Texture::new(2, 1, vec![0, 0, 0, 255, 0, 0, 0, 0]).unwrap());
    let sampler = Sampler { mag: Filter::Nearest, ..Sampler::default() };
    let slot = Some(TextureSlot { sampler, ..TextureSlot::new(texture) });
    let half_cut =
        Material { alpha: AlphaMode::Mask(0.5), base_color_texture: slot, ..lambert(1.0) };
    put(&mut scene, Mesh::plane(Vec2::splat(4.0)), half_cut, -SUN * 10.0);
    on_both([33, 33], |renderer| {
        let image = renderer.render_radiance(&scene, &look(Vec3::Y * 5.0, Vec3::ZERO)).unwrap();
        assert!(image[(10, 16)][0] == 0.0 && image[(22, 16)][0] > 0.99);
    });
}

#[test]
fn cascades_are_redrawn_only_when_something_moves() {
    let mut scene = sunny(40.0);
    let cube = put(&mut scene, Mesh::cuboid(Vec3::ONE), lambert(1.0), Vec3::Y);
    let camera = look(vec3(0.0, 4.0, 6.0), Vec3::ZERO);
    on_both([64, 64], |renderer| {
        let mut scene = scene.clone();
        assert_eq!([0; 2].map(|_| frame(renderer, &scene, &camera).0.cascades_redrawn), [4, 0]);
        scene.set_transform(cube, Affine3A::from_translation(vec3(1.0, 1.0, 0.0))).unwrap();
        let (report, cached) = frame(renderer, &scene, &camera);
        renderer.reload_shaders().unwrap();
        let (fresh_report, fresh) = frame(renderer, &scene, &camera);
        assert!(
            report.cascades_redrawn > 0 && fresh_report.cascades_redrawn == 4 && cached == fresh
        );
    });
}

#[test]
fn a_near_shadow_stays_sharp_on_a_floor_kilometres_wide() {
    let mut scene = sunny(4000.0);
    overhead(&mut scene, Vec3::splat(0.5), lambert(0.0), Vec3::ZERO);
    let camera = Camera::look_at(
        Vec3::Y * 4.0,
        Vec3::ZERO,
        Projection::perspective(1.0, 1.0, 0.1, f32::INFINITY),
    );
    on_both([65, 65], |renderer| {
        renderer.settings.shadows.distance = f32::INFINITY;
        let image = renderer.render_radiance(&scene, &camera).unwrap();
        assert!(image[(32, 32)][0] == 0.0 && image[(42, 32)][0] > 0.99);
    });
}
