//! An update writes little, and leaves a good tree.

use fastrand::Rng;
use glam::{Affine3A, Vec3};

use super::audit::{Audit, Upload};
use super::random::{mesh_of, place, point};
use crate::scene::{AlphaMode, Instance, Material, Mesh, Scene};
use crate::trace::Contents;
use crate::trace::tree::REST;

const NOTHING: Upload = Upload { ranges: 0, bytes: [0; 3] };

fn somewhere(random: &mut Rng) -> Affine3A {
    Affine3A::from_translation(point(random, 100.0))
}

fn crowd(random: &mut Rng, count: usize) -> (Scene, Instance, Audit) {
    let (mut scene, mut audit) = (Scene::default(), Audit::new(Contents::Casters));
    let instance = place(&mut scene, mesh_of(Vec3::AXES), somewhere(random));
    for _ in 1..count {
        scene.add_instance(Instance { world_from_mesh: somewhere(random), ..instance }).unwrap();
    }
    audit.update(&scene);
    (scene, instance, audit)
}

/// How much more a ray costs than in a tree that is built now.
fn decay(audit: &mut Audit, scene: &Scene) -> f64 {
    audit.check(scene).top_area / Audit::new(Contents::Casters).check(scene).top_area
}

#[test]
fn a_trickle_of_edits_never_rewrites_the_tree() {
    let mut random = Rng::with_seed(1);
    let (mut scene, instance, mut audit) = crowd(&mut random, 5000);
    assert_eq!(audit.update(&scene.clone()), NOTHING);
    for _ in 0..9000 {
        let (handle, world_from_mesh) =
            (*random.choice(scene.instances().0).unwrap(), somewhere(&mut random));
        match random.u8(..3) {
            0 => _ = scene.add_instance(Instance { world_from_mesh, ..instance }).unwrap(),
            1 => _ = scene.remove_instance(handle).unwrap(),
            _ => scene.set_transform(handle, world_from_mesh).unwrap(),
        }
        let upload = audit.update(&scene);
        assert!(upload.bytes[0] < audit.bytes()[0] / 8 && upload.bytes[1] == 0, "{upload:?}");
    }
    (0..2 * REST).for_each(|_| _ = audit.update(&scene));
    let decay = decay(&mut audit, &scene);
    assert!(decay < 1.6, "{decay}");
}

#[test]
fn a_crowd_that_wanders_keeps_a_good_tree_in_few_ranges() {
    let mut random = Rng::with_seed(2);
    let (mut scene, _, mut audit) = crowd(&mut random, 5000);
    let speeds = Vec::from_iter((0..5000).map(|_| point(&mut random, 1.0)));
    // One that is far off must not hide the decay of the others.
    let stray = scene.instances().0[0];
    scene.set_transform(stray, Affine3A::from_translation(Vec3::splat(1e6))).unwrap();
    for _ in 0..100 {
        let moved = scene.update_transforms(|handle, transform| {
            *transform = Affine3A::from_translation(speeds[handle.index()]) * *transform;
        });
        moved.unwrap();
        let upload = audit.update(&scene);
        assert!(upload.ranges <= 3, "{upload:?}");
    }
    scene.remove_instance(stray).unwrap();
    let decay = decay(&mut audit, &scene);
    assert!(decay < 2.0, "{decay}");
}

#[test]
fn a_large_instance_is_opened_only_while_it_is_still() {
    let (mut scene, mut audit) = (Scene::default(), Audit::new(Contents::Casters));
    place(&mut scene, Mesh::sphere(5.0), Affine3A::IDENTITY);
    let opened = audit.check(&scene).pieces;
    assert!(opened * 8 >= audit.tree.triangles().len());
    scene.set_transform(scene.instances().0[0], Affine3A::from_translation(Vec3::X)).unwrap();
    assert_eq!(audit.check(&scene).pieces, 1);
    (0..REST).for_each(|_| _ = audit.update(&scene));
    assert_eq!(audit.check(&scene).pieces, opened);
    assert!((0..2 * REST).all(|_| audit.update(&scene) == NOTHING));
}

#[test]
fn a_crowd_stays_closed_and_does_not_keep_a_level_closed() {
    let (mut scene, instance, mut audit) = crowd(&mut Rng::with_seed(7), 270_000);
    let alone = audit.check(&scene).pieces;
    let mesh = scene.add_mesh(Mesh::sphere(50.0)).unwrap();
    scene.add_instance(Instance { mesh, ..instance }).unwrap();
    assert!(alone == 270_000 && audit.check(&scene).pieces > alone + 100);
}

#[test]
fn a_deformed_mesh_keeps_its_order_until_that_no_longer_suits_it() {
    let (mut scene, mut audit) = (Scene::default(), Audit::new(Contents::Casters));
    let sphere = Mesh::sphere(1.0);
    let corner = |&index: &u32| Vec3::from(sphere.vertices()[index as usize].position);
    let mut points = Vec::from_iter(sphere.indices().iter().map(corner));
    points = points
        .as_chunks::<3>()
        .0
        .iter()
        .filter(|[a, b, c]| (b - a).cross(c - a).length() > 1e-6)
        .flatten()
        .copied()
        .collect();
    let mesh = place(&mut scene, mesh_of(points.clone()), Affine3A::IDENTITY).mesh;
    let mut order = |points: &[Vec3]| {
        scene.set_mesh(mesh, mesh_of(points.iter().copied())).unwrap();
        audit.check(&scene);
        Vec::from_iter(audit.tree.triangles().iter().map(|triangle| triangle.index))
    };
    let first = order(&points);
    points
        .iter_mut()
        .for_each(|point| *point = Vec3::new(point.y * 3.0, point.z, point.x + point.y));
    assert!(order(&points) == first);
    Rng::with_seed(3).shuffle(points.as_chunks_mut::<3>().0);
    assert!(order(&points) != first);
}

#[test]
fn a_material_costs_nothing_unless_its_mask_changes() {
    let (mut scene, mut audit) = (Scene::default(), Audit::new(Contents::Casters));
    let handle = place(&mut scene, Mesh::sphere(5.0), Affine3A::IDENTITY).material;
    for alpha in [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Mask(0.6)] {
        let material = Material { alpha, ..Material::default() };
        scene.set_material(handle, material).unwrap();
        assert_ne!(audit.update(&scene), NOTHING);
        scene.set_material(handle, Material { roughness: 0.5, ..material }).unwrap();
        assert_eq!(audit.update(&scene), NOTHING);
    }
}

#[test]
fn only_what_is_in_use_takes_memory() {
    let (mut random, mut scene) = (Rng::with_seed(5), Scene::default());
    let mut audit = Audit::new(Contents::Casters);
    audit.update(&scene);
    let empty = audit.bytes();
    for _ in 0..1500 {
        super::random::edit(&mut random, &mut scene);
        audit.update(&scene);
    }
    assert!(audit.bytes().iter().zip(empty).all(|(&now, empty)| now > empty));
    while let Some(&handle) = random.choice(scene.instances().0) {
        scene.remove_instance(handle).unwrap();
        audit.update(&scene);
    }
    assert!(scene.meshes().len() > 0 && audit.bytes() == empty, "{:?}", audit.bytes());
}

#[test]
fn a_crowd_may_change_its_members_while_its_next_tree_is_made() {
    let mut random = Rng::with_seed(6);
    let (mut scene, instance, mut audit) = crowd(&mut random, 1500);
    for frame in 0..120 {
        let speed = if frame % 40 == 39 { 60.0 } else { 1.5 };
        let moved = scene.update_transforms(|handle, transform| {
            let step = point(&mut Rng::with_seed(handle.index() as u64), speed);
            *transform = Affine3A::from_translation(step) * *transform;
        });
        moved.unwrap();
        for _ in 0..random.usize(..12) {
            scene.remove_instance(*random.choice(scene.instances().0).unwrap()).unwrap();
            let world_from_mesh = somewhere(&mut random);
            scene.add_instance(Instance { world_from_mesh, ..instance }).unwrap();
        }
        let decay = decay(&mut audit, &scene);
        assert!(decay < 2.5, "{decay} in frame {frame}");
    }
}
