//! From one frame to the next.

use crate::common::*;

#[test]
fn each_frame_in_flight_uses_its_own_clusters_while_the_camera_spins_and_the_lights_double() {
    let shots: Vec<_> = (0..8)
        .map(|index| {
            let mut scene = floor(60.0, lambert(0.8));
            scatter(&mut scene, 40 << index, 15.0, 3.0);
            let turn = 2.4 * index as f32;
            (scene, look(Vec3::Y * 3.0, vec3(turn.cos(), 0.0, turn.sin()) * 5.0))
        })
        .collect();
    on_both([96, 96], |renderer| {
        renderer.settings.exposure = Exposure::Ev100(1.0);
        for (scene, camera) in &shots {
            renderer.capture_next_frame();
            renderer.render(scene, camera).unwrap();
        }
        let pictures = renderer.take_captures().unwrap();
        assert_eq!(pictures.len(), shots.len());
        renderer.settings.shading = Shading::BruteForce;
        for (picture, (scene, camera)) in pictures.iter().zip(&shots) {
            assert!(lit_share(picture) > 0.02);
            assert_eq!(
                agreement(picture, &renderer.render_still(scene, camera).unwrap(), 0.0),
                1.0
            );
        }
    });
}

#[test]
fn meshes_come_move_and_go_and_leave_no_memory_behind() {
    let camera = look(Vec3::Z * 6.0, Vec3::ZERO);
    on_both([33, 33], |renderer| {
        let mut scene = Scene::default();
        let mut memory = Vec::new();
        for round in 0..12 {
            let texture =
                scene.add_texture(Texture::new(64, 64, [0, 255, 0, 255].repeat(64 * 64)).unwrap());
            let glowing = Material {
                emissive: Vec3::ONE,
                emissive_texture: Some(TextureSlot::new(texture)),
                ..lambert(0.0)
            };
            let handle = put(&mut scene, Mesh::sphere(1.0), glowing, Vec3::ZERO);
            let light = scene
                .lights
                .add(Light::point(Vec3::Y, Vec3::ONE, 1.0).with_shadow(round % 2 == 0))
                .unwrap();
            assert!(frame(renderer, &scene, &camera).1[(16, 16)][1] > 150);

            scene.set_transform(handle, Affine3A::from_translation(Vec3::X * 2.5)).unwrap();
            let picture = frame(renderer, &scene, &camera).1;
            assert!(picture[(16, 16)][1] == 0 && picture[(29, 16)][1] > 150);
            scene.set_transform(handle, Affine3A::from_translation(Vec3::X * 50.0)).unwrap();
            assert_eq!(frame(renderer, &scene, &camera).0.visible_instances, 0);

            let instance = scene.remove_instance(handle).unwrap();
            scene.remove_mesh(instance.mesh).unwrap();
            scene.remove_material(instance.material).unwrap();
            scene.remove_texture(texture).unwrap();
            scene.lights.remove(light).unwrap();
            assert_eq!(lit_share(&frame(renderer, &scene, &camera).1), 0.0);
            memory.push(renderer.gpu_memory_in_use());
        }
        assert_eq!(memory[11], memory[5]);
    });
}

#[test]
fn a_refused_frame_names_its_cause_and_the_next_one_works() {
    let mut scene = floor(20.0, lambert(0.8));
    scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 5.0).with_shadow(true)).unwrap();
    let camera = look(Vec3::Y * 5.0, Vec3::ZERO);
    on_both([32, 32], |renderer| {
        // First of all, so that the scene's uploads are caught in the failed frame.
        renderer.settings.grid = Grid::new(100, 100, 100);
        let mut crowded = scene.clone();
        scatter(&mut crowded, 100, 1.0, 1e4);
        let error = renderer.render(&crowded, &camera).unwrap_err();
        assert!(matches!(error, RenderError::Clusters(ClusterError::TooManyIndices)), "{error}");
        renderer.settings = plain_settings();
        let good = frame(renderer, &scene, &camera).1;
        assert!(lit_share(&good) > 0.5);

        renderer.resize(renderer.device().max_texture_size + 1, 1);
        let error = renderer.render(&scene, &camera).unwrap_err();
        assert!(matches!(error, RenderError::Gpu(GpuError::Limit { .. })), "{error}");
        renderer.resize(32, 32);
        let flat = Camera { world_from_view: Mat4::ZERO, ..camera };
        assert!(matches!(renderer.render(&scene, &flat), Err(RenderError::Camera(_))));
        renderer.settings.ambient = f32::NAN;
        assert!(renderer.render(&scene, &camera).unwrap_err().to_string().contains("ambient"));
        renderer.settings = plain_settings();
        assert!(frame(renderer, &scene, &camera).1 == good);
    });
}

#[test]
fn a_still_is_repeatable_and_has_smooth_edges() {
    let mut scene = Scene::default();
    put(
        &mut scene,
        Mesh::sphere(1.0),
        Material { emissive: Vec3::ONE, ..lambert(0.0) },
        Vec3::ZERO,
    );
    let camera = look(Vec3::Z * 3.0, Vec3::ZERO);
    let partial = |picture: &RgbaImage| {
        picture.pixels().filter(|pixel| (30..190).contains(&pixel[0])).count()
    };
    on_both([48, 48], |renderer| {
        assert_eq!(partial(&renderer.render_still(&scene, &camera).unwrap()), 0);
        renderer.settings.anti_aliasing = true;
        let still = renderer.render_still(&scene, &camera).unwrap();
        assert!(partial(&still) > 50);
        let live = (0..40).map(|_| frame(renderer, &scene, &camera).1).last().unwrap();
        assert!(
            partial(&live) > 50 && agreement(&live, &still, 0.25) > 0.99,
            "{}",
            agreement(&live, &still, 0.25)
        );
        assert!(renderer.render_still(&scene, &camera).unwrap() == still);

        renderer.settings.bloom = 0.3;
        assert!(
            still[(2, 24)][0] == 0
                && renderer.render_still(&scene, &camera).unwrap()[(4, 24)][0] > 0
        );
    });
}

#[test]
fn fast_lights_and_objects_leave_no_trail() {
    let camera = look(vec3(0.0, 8.0, 0.1), Vec3::ZERO);
    on_both([128, 128], |renderer| {
        let mut scene = Scene::default();
        let squares = |index: u32| {
            if (index % 64 / 2 + index / 128).is_multiple_of(2) {
                [255; 4]
            } else {
                [150, 150, 150, 255]
            }
        };
        let checker = scene
            .add_texture(Texture::new(64, 64, (0..64 * 64).flat_map(squares).collect()).unwrap());
        let tiled =
            Material { base_color_texture: Some(TextureSlot::new(checker)), ..lambert(0.8) };
        put(&mut scene, Mesh::plane(Vec2::splat(10.0)), tiled, Vec3::ZERO);
        scene.lights.add(Light::directional(Vec3::NEG_Y, Vec3::ONE, 0.3)).unwrap();
        let lamp =
            scene.lights.add(Light::point(Vec3::ZERO, Vec3::X, 3.0).with_range(1.6)).unwrap();
        let ball = put(
            &mut scene,
            Mesh::sphere(0.5),
            Material { emissive: Vec3::Y * 2.0, ..lambert(0.0) },
            Vec3::ZERO,
        );
        renderer.settings.anti_aliasing = true;
        let mut live = RgbaImage::default();
        for step in 0..12 {
            let x = -3.5 + 0.55 * step as f32;
            scene.lights.set_position(lamp, vec3(x, 0.6, -2.0)).unwrap();
            scene.set_transform(ball, Affine3A::from_translation(vec3(x, 0.5, 2.0))).unwrap();
            live = frame(renderer, &scene, &camera).1;
        }
        // The floor is grey, so any colour along the path behind them is a trail.
        let tint = |x, y| {
            live[(x, y)].0[..3].iter().max().unwrap() - live[(x, y)].0[..3].iter().min().unwrap()
        };
        assert!(tint(102, 35) > 100 && tint(104, 95) > 100);
        assert!((0..128).all(|y| (0..if y < 64 { 78 } else { 92 }).all(|x| tint(x, y) <= 3)));
    });
}

#[test]
fn each_debug_view_shows_something_of_its_own() {
    let mut scene =
        floor(80.0, Material { emissive: Vec3::Z * 0.5, roughness: 0.3, ..lambert(0.5) });
    scatter(&mut scene, 200, 10.0, 3.0);
    scene.lights.add(Light::directional(Vec3::NEG_Y, Vec3::ONE, 1.0).with_shadow(true)).unwrap();
    let [vulkan, gl] = on_both([256, 64], |renderer| {
        DebugView::ALL.map(|view| {
            renderer.settings.debug_view = Some(view);
            renderer.render_still(&scene, &look(vec3(0.0, 4.0, 12.0), Vec3::ZERO)).unwrap()
        })
    });
    for (index, picture) in vulkan.iter().enumerate() {
        assert!(
            lit_share(picture) > 0.3 && agreement(picture, &gl[index], 0.03) > 0.99,
            "{:?}",
            DebugView::ALL[index]
        );
        assert!(vulkan[..index].iter().all(|other| agreement(picture, other, 0.03) < 0.6));
    }
    // One half lies between two steps, and a device may round it either way.
    assert!(matches!(vulkan[4][(128, 50)].0, [127 | 128, 255, 127 | 128, 255]), "normals point up");
}

#[test]
fn a_deforming_mesh_is_anti_aliased_like_one_that_moves() {
    let camera = look(vec3(0.0, 6.0, 0.1), Vec3::ZERO);
    on_both([96, 96], |renderer| {
        renderer.settings.anti_aliasing = true;
        let [moved, deformed] = [false, true].map(|deform| {
            let mut scene = Scene::default();
            let mut random = fastrand::Rng::with_seed(3);
            let noise =
                Texture::new(32, 32, (0..32 * 32 * 4).map(|_| random.u8(..)).collect()).unwrap();
            let slot = Some(TextureSlot::new(scene.add_texture(noise)));
            let (plane, glowing) = (
                Mesh::plane(Vec2::splat(4.0)),
                Material { emissive: Vec3::ONE, emissive_texture: slot, ..lambert(0.0) },
            );
            let handle = put(&mut scene, plane.clone(), glowing, Vec3::ZERO);
            // Jitter repeats after 16 frames, so both runs sample alike.
            renderer.cut();
            let pictures = (0..16).map(|step| {
                let shift = Vec3::X * 0.05 * step as f32;
                if deform {
                    let shifted = |vertex: &Vertex| Vertex {
                        position: (Vec3::from(vertex.position) + shift).into(),
                        ..*vertex
                    };
                    let mesh = Mesh::new(
                        plane.vertices().iter().map(shifted).collect(),
                        plane.indices().into(),
                        Topology::Triangles,
                    );
                    scene.set_mesh(scene.instance(handle).unwrap().mesh, mesh.unwrap()).unwrap();
                } else {
                    scene.set_transform(handle, Affine3A::from_translation(shift)).unwrap();
                }
                frame(renderer, &scene, &camera).1
            });
            pictures.fold(RgbaImage::default(), |_, picture| picture)
        });
        assert!(lit_share(&moved) > 0.3 && agreement(&moved, &deformed, 0.02) > 0.995);
    });
}
