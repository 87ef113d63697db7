//! The scene's copy on the GPU.

use crate::common::*;

fn uploaded(renderer: &mut Renderer, scene: &Scene) -> u64 {
    renderer.render(scene, &from_above(9.0)).unwrap().uploaded_bytes
}

fn tiles(count: usize) -> (Scene, Vec<InstanceHandle>) {
    let mut scene = Scene::default();
    let slot = painted(&mut scene, 64, 1.0, |_, _| [255; 4]);
    let mesh = scene.add_mesh(Mesh::plane(Vec2::splat(0.5))).unwrap();
    let material =
        scene.add_material(Material { base_color_texture: slot, ..unlit(Vec4::ONE) }).unwrap();
    let place =
        |at: usize| Affine3A::from_translation(vec3((at % 300) as f32, 0.0, (at / 300) as f32));
    let handles = (0..count)
        .map(|at| scene.add_instance(Instance::new(mesh, material, place(at))).unwrap())
        .collect();
    (scene, handles)
}

#[test]
fn a_frame_uploads_what_changed_whatever_the_size_of_the_scene() {
    on_both([16, 16], |renderer| {
        let [small, large] = [200, 100_000].map(|count| {
            let (mut scene, handles) = tiles(count);
            assert!(uploaded(renderer, &scene) > 96 * count as u64);
            let mut bytes = vec![uploaded(renderer, &scene)];
            scene.set_transform(handles[70], Affine3A::IDENTITY).unwrap();
            // The frame after a move also brings the previous transform up to date.
            bytes.extend([0; 3].map(|_| uploaded(renderer, &scene)));
            put(&mut scene, Mesh::cuboid(Vec3::ONE), lambert(0.5), Vec3::ZERO);
            bytes.push(uploaded(renderer, &scene.clone()));
            scene.remove_instance(handles[3]).unwrap();
            bytes.push(uploaded(renderer, &scene));
            bytes
        });
        assert!(
            small == large && small[0] == 0 && small[1] > 0 && small[3] == 0,
            "{small:?} {large:?}"
        );
    });
}

#[test]
fn scenes_drawn_in_turn_are_not_uploaded_again_until_they_are_released() {
    on_both([16, 16], |renderer| {
        let (one, other) = (tiles(100).0, tiles(200).0);
        let first = [&one, &other].map(|scene| uploaded(renderer, scene));
        assert_eq!([&one, &other, &one].map(|scene| uploaded(renderer, scene)), [0; 3]);

        // A clone that has gone its own way shares the instances' slots, but keeps its assets.
        let mut clone = one.clone();
        put(&mut clone, Mesh::sphere(1.0), lambert(0.5), Vec3::ZERO);
        let with_sphere = uploaded(renderer, &clone);
        assert!([&one, &clone].iter().all(|scene| 2 * uploaded(renderer, scene) < with_sphere));

        renderer.release(&other);
        assert_eq!(uploaded(renderer, &other), first[1]);
    });
}

#[test]
fn a_handle_from_another_scene_is_an_error() {
    let (mut one, mut other) = (floor(1.0, lambert(1.0)), floor(2.0, lambert(1.0)));
    let (handle, instance) = (one.instances().0[0], one.instances().1[0]);
    assert_eq!(other.add_instance(instance), Err(SceneError::Stale("mesh")));
    assert!(other.remove_instance(handle).is_err() && other.material(instance.material).is_none());
    let mut clone = one.clone();
    let added = [&mut one, &mut clone].map(|scene| scene.add_mesh(Mesh::sphere(1.0)).unwrap());
    assert!(clone.instance(handle).is_some() && clone.mesh(added[0]).is_none());
}

#[test]
fn after_any_edits_the_picture_is_that_of_a_new_renderer() {
    let mut scene = floor(30.0, lambert(0.8));
    scene
        .lights
        .add(Light::directional(vec3(1.0, -2.0, 0.5), Vec3::ONE, 2.0).with_shadow(true))
        .unwrap();
    scene
        .lights
        .add(Light::point(Vec3::Y * 3.0, Vec3::X, 20.0).with_range(12.0).with_shadow(true))
        .unwrap();
    let (camera, random) =
        (look(vec3(0.0, 14.0, 9.0), Vec3::ZERO), &mut fastrand::Rng::with_seed(9));
    let shape = |random: &mut fastrand::Rng| match random.bool() {
        true => Mesh::sphere(0.2 + random.f32()),
        false => Mesh::cuboid(Vec3::splat(0.2 + random.f32())),
    };
    let paint = |random: &mut fastrand::Rng| Material {
        alpha: [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend][random.usize(..3)],
        base_color: between(random, Vec3::ZERO, Vec3::ONE).extend(random.f32()),
        ..lambert(1.0)
    };
    let moments: Vec<_> = (0..12)
        .map(|_| {
            for _ in 0..random.usize(..80) {
                let at = between(random, vec3(-8.0, 0.5, -8.0), vec3(8.0, 2.0, 8.0));
                let chosen = random
                    .choice(&scene.instances().0[1..])
                    .map(|&handle| (handle, *scene.instance(handle).unwrap()));
                match (random.u8(..9), chosen) {
                    (0, Some((handle, _))) => {
                        scene.set_transform(handle, Affine3A::from_translation(at)).unwrap()
                    }
                    (1, Some((handle, _))) => scene.set_visible(handle, random.bool()).unwrap(),
                    (2, Some((_, instance))) => {
                        scene.set_mesh(instance.mesh, shape(random)).unwrap()
                    }
                    (3, Some((_, instance))) => {
                        scene.set_material(instance.material, paint(random)).unwrap()
                    }
                    (4, Some((_, instance))) => {
                        _ = scene.add_instance(Instance {
                            world_from_mesh: Affine3A::from_translation(at),
                            ..instance
                        })
                    }
                    (5 | 6, Some((handle, instance))) => {
                        scene.remove_instance(handle).unwrap();
                        _ = (
                            scene.remove_mesh(instance.mesh),
                            scene.remove_material(instance.material),
                        );
                    }
                    _ => _ = put(&mut scene, shape(random), paint(random), at),
                }
            }
            scene.clone()
        })
        .collect();
    let order = (0..12).chain([3, 11]);
    let edited = on_both([96, 96], |renderer| {
        order.clone().map(|at| frame(renderer, &moments[at], &camera).1).collect::<Vec<_>>()
    });
    for (shown, at) in [(6, 6), (12, 3), (13, 11)] {
        let fresh = on_both([96, 96], |renderer| frame(renderer, &moments[at], &camera).1);
        assert!(
            (0..2).all(|backend| agreement(&fresh[backend], &edited[backend][shown], 0.02) > 0.995),
            "moment {at}"
        );
    }
}

#[test]
fn twenty_two_thousand_materials_are_drawn_and_unloading_gives_their_memory_back() {
    const SIDE: usize = 150;
    for backend in Backend::ALL {
        // With no validation layer, whose time grows with the square of the draws.
        let options = RendererOptions { backend: Some(backend), ..RendererOptions::default() };
        let renderer = &mut Renderer::headless(SIDE as u32, SIDE as u32, &options).unwrap();
        renderer.settings = plain_settings();
        let mut scene = Scene::default();
        let mut settle = |scene: &Scene| {
            let picture = (0..4)
                .map(|_| frame(renderer, scene, &from_above(SIDE as f32 / 2.0)).1)
                .last()
                .unwrap();
            (picture, renderer.gpu_memory_in_use())
        };
        let (_, empty) = settle(&scene);
        for at in 0..SIDE * SIDE {
            let place = vec3((at % SIDE) as f32, 0.0, (at / SIDE) as f32) + 0.5 - SIDE as f32 / 2.0;
            put(
                &mut scene,
                Mesh::plane(Vec2::ONE),
                unlit(vec4((at % 2) as f32, (at / 7 % 2) as f32, 1.0, 1.0)),
                place.with_y(0.0),
            );
        }
        let (picture, full) = settle(&scene);
        assert!(picture.pixels().enumerate().all(
            |(at, pixel)| pixel.0 == [255 * (at % 2) as u8, 255 * (at / 7 % 2) as u8, 255, 255]
        ));
        while let Some(&handle) = scene.instances().0.first() {
            let instance = scene.remove_instance(handle).unwrap();
            scene.remove_mesh(instance.mesh).and(scene.remove_material(instance.material)).unwrap();
        }
        drop(scene);
        let scene = Scene::default();
        settle(&scene);
        assert!(settle(&scene).1 < empty + (full - empty) / 10);
    }
}
