use froxel::glam::{Affine3A, Vec2, Vec3, vec3};
use froxel::light::MAX_LOCAL_LIGHTS;
use froxel::{Instance, Light, LightError, LightKind, Material, Mesh, Scene, Stage};

use crate::file::{File, assert_near};

/// Meshes, each with its centre.
fn stage_of(meshes: impl IntoIterator<Item = (Mesh, Vec3)>) -> Stage {
    let mut scene = Scene::default();
    let material = scene.add_material(Material::default()).unwrap();
    for (mesh, center) in meshes {
        let mesh = scene.add_mesh(mesh).unwrap();
        scene
            .add_instance(Instance::new(mesh, material, Affine3A::from_translation(center)))
            .unwrap();
    }
    Stage::new(scene)
}

fn lights(stage: &Stage) -> Vec<Light> {
    stage.scene.lights.iter().map(|(_, light)| light).collect()
}

#[test]
fn the_demo_is_small_and_shows_every_kind_of_light() {
    let stage = Stage::demo();
    let instances = stage.scene.instances().1;
    let indices: usize =
        instances.iter().map(|i| stage.scene.mesh(i.mesh).unwrap().indices().len()).sum();
    assert!(indices / 3 < 150_000 && instances.len() > 4 * stage.scene.meshes().len());
    let count =
        |wanted: fn(&Light) -> bool| lights(&stage).iter().filter(|light| wanted(light)).count();
    assert_eq!(stage.scattered_light_count(), 4096);
    assert!(count(|light| matches!(light.kind, LightKind::Spot { .. })) >= 4096 / 5);
    assert!(count(|light| matches!(light.kind, LightKind::Area { .. })) > 10);
    assert_eq!(count(|light| !light.casts_shadow), 0);
    assert!(stage.scene.lights.main_directional().unwrap().1.casts_shadow);
    assert!(
        stage.cameras.len() == 2 && stage.cameras.iter().all(|camera| camera.validate().is_ok())
    );
}

#[test]
fn the_pose_depends_only_on_time_and_seed() {
    let pose = |seed, times: &[f32]| {
        let mut stage = stage_of([(Mesh::sphere(5.0), Vec3::ZERO)]);
        for &time in times {
            stage.set_time(time);
            stage.scatter_lights(100, seed).unwrap();
            stage.scatter_instances(50, seed).unwrap();
        }
        let transforms: Vec<_> =
            stage.scene.instances().1.iter().map(|i| i.world_from_mesh).collect();
        assert_eq!(
            (stage.scene.lights.len(), transforms.len(), stage.scene.meshes().len()),
            (100, 51, 2)
        );
        (lights(&stage), transforms)
    };
    let reference = pose(1, &[2.0]);
    assert!(pose(1, &[9.0, 0.5, 2.0]) == reference);
    for other in [pose(1, &[2.5]), pose(2, &[2.0])] {
        assert!(other.0.iter().zip(&reference.0).all(|(a, b)| a.position != b.position));
        assert!(other.1[1..].iter().zip(&reference.1[1..]).all(|(a, b)| a != b));
    }
}

#[test]
fn scattered_lights_are_equally_bright_at_any_count_and_scale() {
    for (side, count, reaching) in
        [(0.5, 1024, 5..11), (80.0, 16_384, 10..26), (3000.0, 131_072, 20..51)]
    {
        let mut stage = stage_of([(Mesh::plane(Vec2::splat(side)), Vec3::ZERO)]);
        stage.scatter_lights(count, 3).unwrap();
        let mut points = lights(&stage);
        points.retain(|light| light.kind == LightKind::Point);
        assert_eq!(points.len(), count - count / 5);
        let mut rng = fastrand::Rng::with_seed(0);
        let (mut pairs, mut lux) = (0, 0.0);
        for _ in 0..200 {
            let probe = vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * side * 0.8;
            for light in points.iter().filter(|light| light.position.distance(probe) < light.range)
            {
                let distance = light.position.distance(probe);
                let falloff = (1.0 - (distance / light.range).powi(4)).powi(2) / distance.powi(2);
                lux += light.intensity
                    * light.color.dot(vec3(0.21, 0.72, 0.07))
                    * falloff
                    * light.position.y
                    / distance;
                pairs += 1;
            }
        }
        assert!(
            reaching.contains(&(pairs / 200)),
            "{} of {count} lights reach a point",
            pairs / 200
        );
        assert!((9.0..18.0).contains(&(lux / 200.0)), "{count} lights give {} lux", lux / 200.0);
    }
}

#[test]
fn scattering_fills_the_limit_and_refuses_more() {
    let mut stage = Stage::default();
    let own = stage.scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 1.0)).unwrap();
    stage.scatter_lights(MAX_LOCAL_LIGHTS, 0).unwrap();
    assert_eq!(stage.scatter_lights(MAX_LOCAL_LIGHTS + 1, 0), Err(LightError::TooManyLights));
    assert_eq!(stage.scene.lights.len(), MAX_LOCAL_LIGHTS);
    stage.set_time(1.0);
    assert_eq!(
        (stage.scene.lights.get(own).unwrap().position, stage.light_number(own)),
        (Vec3::Y, None)
    );
    assert!(stage.scatter_instances(Stage::MAX_SCATTERED_INSTANCES + 1, 0).is_err());
}

#[test]
fn the_framing_camera_sees_all_of_an_object_and_little_else() {
    for size in [Vec3::ONE, vec3(900.0, 1.0, 400.0), vec3(0.001, 0.02, 0.03), vec3(1.0, 50.0, 1.0)]
    {
        for aspect in [0.3, 1.0, 2.4] {
            let (mesh, center) = (Mesh::cuboid(size), size * 3.0);
            let camera = stage_of([(mesh.clone(), center)]).framing_camera(aspect);
            let project = |position: [f32; 3]| {
                camera.clip_from_world().project_point3(center + Vec3::from(position))
            };
            let clip: Vec<Vec3> =
                mesh.vertices().iter().map(|vertex| project(vertex.position)).collect();
            let extent = clip.iter().map(|p| p.truncate().abs().max_element()).fold(0.0, f32::max);
            assert!((0.8..1.0).contains(&extent) && clip.iter().all(|p| (0.0..1.0).contains(&p.z)));
        }
    }
    assert_near(File::triangle().load().framing_camera(1.5).forward(), [0.0, 0.0, -1.0]);
    Stage::default().framing_camera(0.0).validate().unwrap();
    File::with_positions(&[[1e20; 3]; 3]).load().framing_camera(1.0).validate().unwrap();
}

#[test]
fn a_walled_level_is_seen_from_inside_unless_it_has_a_roof() {
    let slab = |y| (Mesh::cuboid(vec3(40.0, 1.0, 40.0)), Vec3::Y * y);
    let wall = |side: Vec3| {
        (Mesh::cuboid(vec3(41.0, 12.0, 41.0) - side.abs() * 40.0), side * 20.0 + Vec3::Y * 6.0)
    };
    let level =
        || [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(wall).into_iter().chain([slab(0.0)]);
    let is_inside = |stage: Stage| {
        stage.framing_camera(1.5).position().abs().cmplt(vec3(19.5, 12.0, 19.5)).all()
    };
    assert!(is_inside(stage_of(level())));
    assert!(!is_inside(stage_of(level().chain([slab(12.0)]))));
}

#[test]
fn a_plain_floor_beside_a_dense_model_is_lit_all_over() {
    let pebbles = (0..150).map(|_| (Mesh::sphere(0.05), Vec3::Y));
    let mut stage = stage_of(pebbles.chain([(Mesh::plane(Vec2::splat(100.0)), Vec3::ZERO)]));
    stage.scatter_lights(2000, 0).unwrap();
    let lights = lights(&stage);
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let beyond = lights.iter().filter(|light| light.position.dot(side) > 25.0).count();
        assert!((400..600).contains(&beyond), "{beyond} lights in the quarter toward {side}");
    }
}

#[test]
fn a_game_may_use_every_bit_of_a_tag() {
    let mut stage = crate::animation::with_pointers().load();
    let of_file: Vec<_> = stage.scene.lights.iter().collect();
    stage.scatter_lights(10, 0).unwrap();
    // The game's first light takes the slot of a scattered one.
    let (scattered, _) =
        stage.scene.lights.iter().find(|(it, _)| of_file.iter().all(|of| of.0 != *it)).unwrap();
    stage.scene.lights.remove(scattered).unwrap();
    let own = [1 << 31, 1 << 30, u32::MAX].map(|tag| {
        stage.scene.lights.add(Light::point(Vec3::Y, Vec3::ONE, 1.0).with_tag(tag)).unwrap()
    });
    let numbers =
        |stage: &Stage| Vec::from_iter(of_file.iter().map(|of| stage.light_number(of.0).unwrap()));
    let before = numbers(&stage);
    for &(handle, light) in &of_file {
        stage.scene.lights.set(handle, light.with_tag(u32::MAX)).unwrap();
    }
    stage.set_time(0.5);
    for handle in own {
        assert_eq!(stage.scene.lights.get(handle).unwrap().position, Vec3::Y);
        assert_eq!(stage.light_number(handle), None);
    }
    assert!(!before.is_empty() && numbers(&stage) == before);
    assert!(of_file.iter().all(|of| stage.scene.lights.get(of.0).unwrap().tag == u32::MAX));
    assert_eq!(stage.light_number(scattered), None);
}
