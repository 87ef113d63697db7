//! The builder against the oracle and against itself, over random scenes.

use froxel::Camera;
use froxel::cluster::thread_pool;

use crate::check::*;
use crate::random::Random;

/// `FROXEL_SEEDS=100000` searches for longer.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("FROXEL_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn no_light_is_missing_at_any_simd_level() {
    let mut needed = 0;
    for seed in seeds(150) {
        let mut random = Random::new(seed);
        let view = random.view();
        needed += verify(&random.lights(&view.camera, 40), &view, random.grid()).needed;
    }
    assert!(needed > 100_000, "the scenes are too empty to prove anything: {needed}");
}

#[test]
fn the_bytes_are_the_same_on_1_2_and_8_threads() {
    let mut builders = [1, 2, 8].map(builder_on);
    for seed in seeds(16) {
        let mut random = Random::new(seed);
        let (view, grid) = (random.view(), random.grid());
        let count = random.pick(&[10, 700, 9000]);
        let lights = random.lights(&view.camera, count);
        let mut expected = None;
        for builder in &mut builders {
            builder.set_grid(grid).unwrap();
            // The second build is split by what the first one cost.
            for _ in 0..2 {
                let threads = builder.threads();
                let clusters = builder.build(&lights, &view).unwrap();
                assert_eq!(clusters.stats().threads, threads);
                let bytes = bytes(&clusters);
                assert!(*expected.get_or_insert_with(|| bytes.clone()) == bytes, "seed {seed}");
            }
        }
    }
}

/// This needs no oracle, and goes through the lookup that shaders use.
#[test]
fn a_lookup_finds_every_light_that_reaches_its_point() {
    let mut builder = builder_on(1);
    let mut lit = 0;
    for seed in seeds(150) {
        let mut random = Random::new(seed);
        let view = random.view();
        let lights = random.lights(&view.camera, 100);
        builder.set_grid(random.grid()).unwrap();
        let clusters = builder.build(&lights, &view).unwrap();
        let centered =
            Camera { world_from_view: view.camera.view_from_relative().inverse(), ..view.camera };
        let points = (0..300).map(|_| random.place(&centered, 1.0).0);
        lit += check_lookups(&clusters, &lights, &view, points);
    }
    assert!(lit > 100_000, "the scenes are too dark to prove anything: {lit}");
}

#[test]
fn views_on_several_threads_share_one_set() {
    let mut random = Random::new(1);
    let views = [(); 4].map(|()| random.view());
    let lights = random.lights(&views[0].camera, 3000);
    let build = |view, threads| bytes(&builder_on(threads).build(&lights, view).unwrap());
    std::thread::scope(|scope| {
        let at_once = views.each_ref().map(|view| scope.spawn(|| build(view, 2)));
        for (view, thread) in views.iter().zip(at_once) {
            assert!(thread.join().unwrap() == build(view, 1));
        }
    });
}

#[test]
fn a_busy_pool_does_not_hold_up_a_build() {
    let pool = thread_pool(2).unwrap();
    let (release, blocked) = crossbeam::channel::bounded::<()>(0);
    pool.spawn_broadcast(move |_| _ = blocked.recv());
    let mut builder = builder_on(2);
    builder.set_pool(Some(pool));
    let (view, lights) = (view(lens()), Random::new(2).lights(&view(lens()).camera, 5000));
    let built = bytes(&builder.build(&lights, &view).unwrap());
    drop(release);
    assert!(built == bytes(&builder_on(1).build(&lights, &view).unwrap()));
}
