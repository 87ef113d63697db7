//! Rays and scenes that break careless arithmetic.

use fastrand::Rng;
use froxel::glam::{Affine3A, Quat, Vec2, Vec3};
use froxel::scene::AlphaMode;
use froxel::{Instance, Material, Mesh, Scene};

use crate::oracle::check;
use crate::random::{mesh_of, place, point};

fn scene_of(mesh: Mesh, transform: Affine3A) -> (Scene, Instance) {
    let mut scene = Scene::default();
    let instance = place(&mut scene, mesh, transform);
    (scene, instance)
}

#[test]
fn rays_without_meaning_hit_nothing() {
    assert_eq!(Scene::default().raycast(Vec3::ZERO, Vec3::X, f32::INFINITY), None);
    let (scene, _) = scene_of(Mesh::cuboid(Vec3::splat(2.0)), Affine3A::IDENTITY);
    for length in [1e-40, 1.0, f32::MAX] {
        assert_eq!(scene.raycast(Vec3::ZERO, Vec3::X * length, 1.0).unwrap().distance, 1.0);
    }
    for bad in [f32::NAN, f32::INFINITY].map(|x| Vec3::new(x, 0.0, 0.0)) {
        assert_eq!(scene.raycast(bad, Vec3::NEG_X, f32::INFINITY), None);
        assert_eq!(scene.raycast(Vec3::ZERO, bad, f32::INFINITY), None);
        assert!(scene.is_line_clear(bad, Vec3::ZERO) && scene.is_line_clear(Vec3::ZERO, bad));
    }
    for reach in [f32::NAN, -2.0, 0.999] {
        assert_eq!(scene.raycast(Vec3::ZERO, Vec3::X, reach), None);
    }
    assert_eq!(scene.raycast(Vec3::ZERO, Vec3::ZERO, 5.0), None);
    assert!(scene.is_line_clear(Vec3::X, Vec3::X));
}

#[test]
fn no_ray_leaves_a_closed_mesh_through_an_edge_or_a_corner() {
    let turn = Quat::from_rotation_x(0.3);
    for (scale, rotation, center) in [
        (Vec3::ONE, Quat::IDENTITY, Vec3::ZERO),
        (Vec3::new(-0.01, 0.02, 0.01), turn, Vec3::ONE),
        (Vec3::splat(100.0), turn, Vec3::ZERO),
        (Vec3::ONE, Quat::IDENTITY, Vec3::splat(1e4)),
    ] {
        for mesh in [Mesh::sphere(1.0), Mesh::cuboid(Vec3::ONE)] {
            let transform = Affine3A::from_scale_rotation_translation(scale, rotation, center);
            let (scene, _) = scene_of(mesh.clone(), transform);
            let corner = |index: u32| Vec3::from(mesh.vertices()[index as usize].position);
            for pair in mesh.indices().windows(2) {
                for target in [corner(pair[0]), corner(pair[0]) + corner(pair[1])] {
                    let direction = transform.transform_vector3(target);
                    let hit = scene.raycast(center, direction, f32::INFINITY);
                    assert!(hit.is_some() || target == Vec3::ZERO, "{direction} from {center}");
                }
            }
        }
    }
}

#[test]
fn a_thin_wall_far_from_the_origin_is_where_it_was_put() {
    let center = Vec3::new(1e4, 0.0, -1e4);
    let transform = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.7), center);
    let (scene, _) = scene_of(Mesh::cuboid(Vec3::new(0.02, 1.0, 1.0)), transform);
    let mut random = Rng::with_seed(1);
    for _ in 0..200 {
        let mut beside = |x: f32| transform.transform_point3(point(&mut random, 0.4).with_x(x));
        let (lamp, near_side, far_side) = (beside(0.02), beside(0.02), beside(-0.02));
        assert!(check(&scene, lamp, far_side) && !scene.is_line_clear(lamp, far_side));
        assert!(!check(&scene, lamp, near_side) && scene.is_line_clear(lamp, near_side));
    }
}

#[test]
fn a_point_that_a_ray_found_can_be_seen_from_the_rays_origin() {
    let mut random = Rng::with_seed(2);
    for center in [Vec3::ZERO, Vec3::splat(1e4)] {
        let (scene, _) = scene_of(Mesh::sphere(3.0), Affine3A::from_translation(center));
        for _ in 0..300 {
            let eye = center + point(&mut random, 1.0);
            let hit = scene.raycast(eye, point(&mut random, 1.0), 10.0).unwrap();
            assert!(scene.is_line_clear(eye, hit.position));
            assert!(scene.is_line_clear(hit.position, eye));
        }
    }
}

#[test]
fn glass_can_be_picked_and_seen_through() {
    let (mut scene, pane) = scene_of(Mesh::plane(Vec2::ONE), Affine3A::IDENTITY);
    assert!(!scene.is_line_clear(Vec3::Y, Vec3::NEG_Y));
    let glass = Material { alpha: AlphaMode::Blend, ..Material::default() };
    scene.set_material(pane.material, glass).unwrap();
    assert!(scene.is_line_clear(Vec3::Y, Vec3::NEG_Y));
    assert_eq!(scene.raycast(Vec3::NEG_Y, Vec3::Y, 2.0).unwrap().normal, Vec3::NEG_Y);
}

#[test]
fn huge_neighbours_cost_no_triangle_its_hits() {
    let small = |at: usize| [Vec3::ZERO, Vec3::X, Vec3::Z].map(|p| p + Vec3::X * 2.0 * at as f32);
    let huge = |at: usize| {
        let far = f32::MAX / (1 + at) as f32;
        [Vec3::new(-far, -5.0, -far), Vec3::new(far, -5.0, -far), Vec3::new(0.0, -5.0, far)]
    };
    let mesh = mesh_of((0..100).map(small).chain((0..20).map(huge)).flatten());
    let (mut scene, instance) = scene_of(mesh, Affine3A::IDENTITY);
    for scale in [1e10, f32::MAX, -f32::MAX] {
        let world_from_mesh = Affine3A::from_translation(Vec3::NEG_Y * f32::MAX)
            * Affine3A::from_scale(Vec3::new(scale, 1.0, scale));
        scene.add_instance(Instance { world_from_mesh, ..instance }).unwrap();
    }
    for at in 0..100 {
        let above = Vec3::new(2.0 * at as f32 + 0.25, 1.0, 0.25);
        let hit = scene.raycast(above, Vec3::NEG_Y, f32::INFINITY).unwrap();
        assert_eq!((hit.triangle, hit.distance), (at, 1.0));
        assert_eq!(scene.raycast(above + Vec3::X, Vec3::NEG_Y, 10.0).unwrap().distance, 6.0);
    }
}
