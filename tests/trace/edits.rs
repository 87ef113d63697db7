//! Rays see every edit.

use fastrand::Rng;
use froxel::Scene;
use froxel::glam::Affine3A;

use crate::oracle::check;
use crate::random::{edit, place, point, soup, transform};

/// Returns how many hit.
fn check_rays(random: &mut Rng, scene: &Scene, count: usize) -> usize {
    (0..count).filter(|_| check(scene, point(random, 12.0), point(random, 12.0))).count()
}

#[test]
fn rays_match_a_brute_force_after_any_edits() {
    let mut hits = 0;
    for seed in 0..4 {
        let (mut random, mut scene) = (Rng::with_seed(seed), Scene::default());
        for _ in 0..300 {
            (0..random.choice([1, 1, 1, 2, 12]).unwrap())
                .for_each(|_| edit(&mut random, &mut scene));
            hits += check_rays(&mut random, &scene, 3);
        }
    }
    assert!((600..3400).contains(&hits), "{hits} of 3600");
}

#[test]
fn a_scene_that_copies_another_answers_as_that_one() {
    let (mut random, mut hits) = (Rng::with_seed(9), 0);
    let mut scenes: [Scene; 3] = Default::default();
    for _ in 0..150 {
        random.shuffle(&mut scenes);
        let [scene, copy, _] = &mut scenes;
        (0..10).for_each(|_| edit(&mut random, scene));
        if random.bool() {
            copy.clone_from(scene);
        }
        hits += check_rays(&mut random, scene, 3) + check_rays(&mut random, copy, 3);
    }
    assert!(hits > 100, "{hits}");
}

#[test]
fn many_threads_cast_the_first_ray_at_once() {
    let (mut random, mut scene) = (Rng::with_seed(3), Scene::default());
    let instance = place(&mut scene, soup(&mut random, 40_000, 30.0), Affine3A::IDENTITY);
    for round in 0..2 {
        let cast = |seed| check_rays(&mut Rng::with_seed(seed), &scene, 10);
        let hits: usize = std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || cast(4 * round + seed)));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        assert!(hits > 4, "{hits}");
        let world_from_mesh = transform(&mut random);
        scene.add_instance(froxel::Instance { world_from_mesh, ..instance }).unwrap();
    }
}
