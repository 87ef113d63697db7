//! Caps, fades and hard limits.

use std::sync::atomic::{AtomicUsize, Ordering};

use froxel::glam::Vec3;
use froxel::{Budget, ClusterError, Clusters, Grid};

use crate::check::*;
use crate::workloads::Workload;

/// Asserts that `capped` is `full` without its farthest lights.
fn assert_is_prefix(capped: &Clusters, full: &Clusters) {
    check_form(capped);
    let kept = capped.stats().kept;
    assert!(capped.handles().eq(full.handles().take(kept)));
    for cell in 0..full.cells.len() {
        assert!(capped.list(cell).eq(full.list(cell).filter(|&index| (index as usize) < kept)));
    }
}

#[test]
fn the_light_cap_keeps_the_nearest_visible_lights() {
    let workload = Workload::new(("city", 16_384));
    let (lights, view, mut uncapped) = (workload.set(), workload.view(0), builder_on(1));
    let full = uncapped.build(&lights, &view).unwrap();
    assert_eq!(full.stats().dropped, 0);
    for (threads, max_lights) in [(1, 1024), (8, 1024), (2, 3000), (2, 1), (1, 0)] {
        let mut builder = builder_on(threads);
        builder.set_budget(Budget { max_lights, ..Budget::PRESET });
        let capped = builder.build(&lights, &view).unwrap();
        let stats = capped.stats();
        assert_eq!((stats.kept, stats.dropped), (max_lights, full.stats().visible - max_lights));
        assert_is_prefix(&capped, &full);
    }
}

#[test]
fn the_index_cap_drops_whole_lights_and_no_more_than_it_must() {
    // The huge lights overshoot the cap by so much that the first attempt is given up.
    for (workload, caps) in
        [(("front", 4096), [0, 5000, 60_000]), (("huge", 1500), [1, 9999, 262_144])]
    {
        let workload = Workload::new(workload);
        let (lights, view, mut uncapped) = (workload.set(), workload.view(0), builder_on(1));
        let full = uncapped.build(&lights, &view).unwrap();
        for (threads, max_indices) in [1, 2, 8].into_iter().zip(caps) {
            let mut builder = builder_on(threads);
            builder.set_budget(Budget { max_indices, ..Budget::UNLIMITED });
            let capped = builder.build(&lights, &view).unwrap();
            assert_is_prefix(&capped, &full);
            let stats = capped.stats();
            let with_one_more =
                full.indices().filter(|&index| index as usize <= stats.kept).count();
            assert!(stats.pairs <= max_indices && max_indices < with_one_more);
        }
    }
}

#[test]
fn no_light_pops_at_either_cap() {
    // Walking backward down a line of lamps brings one more into view at each step.
    let lights = set_of((0..400).map(|index| point([0.0, 0.0, index as f32], 0.4)));
    let caps = [(200, usize::MAX), (usize::MAX, 400)];
    for (max_lights, max_indices) in caps {
        let mut builder = builder_on(1);
        builder.set_grid(Grid::new(2, 1, 1)).unwrap();
        builder.set_budget(Budget { max_lights, max_indices, fade: 0.25, ..Budget::PRESET });
        let (first, _) = lights.iter().next().unwrap();
        let strengths: Vec<_> = (1..300)
            .map(|step| {
                let eye = Vec3::Z * (step as f32 + 0.5);
                let view = froxel::Camera::look_at(eye, eye - Vec3::Z, lens()).into();
                let found = builder.build(&lights, &view).unwrap().find(first);
                found.map_or(0.0, |(_, record)| record.color.x / 10.0)
            })
            .collect();
        assert_eq!((strengths[140], strengths[210]), (1.0, 0.0));
        assert!(strengths.windows(2).all(|pair| (0.0..0.025).contains(&(pair[0] - pair[1]))));
    }
}

#[test]
fn each_cap_warns_once() {
    thread_local!(static WARNINGS: AtomicUsize = const { AtomicUsize::new(0) });
    struct Counter;
    impl log::Log for Counter {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, _: &log::Record) {
            WARNINGS.with(|count| count.fetch_add(1, Ordering::Relaxed));
        }
        fn flush(&self) {}
    }
    log::set_logger(&Counter).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let (workload, mut builder) = (Workload::new(("front", 256)), builder_on(1));
    let lights = workload.set();
    for (max_lights, max_indices, warnings) in [(256, 99_999, 0), (99, 99_999, 1), (99, 500, 2)] {
        builder.set_budget(Budget { max_lights, max_indices, ..Budget::UNLIMITED });
        for frame in 0..3 {
            builder.build(&lights, &workload.view(frame)).unwrap();
        }
        assert_eq!(WARNINGS.with(|count| count.load(Ordering::Relaxed)), warnings);
    }
}

#[test]
fn too_many_indices_are_refused_and_the_next_frame_works() {
    let (view, mut builder) = (view(lens()), builder_on(2));
    let blinding = set_of((0..100_000).map(|index| point([index as f32 / 1e3, 0.0, 0.0], 1e4)));
    assert_eq!(builder.build(&blinding, &view).err(), Some(ClusterError::TooManyIndices));
    let one = set_of([point(Vec3::ZERO, 1e4)]);
    assert_eq!(builder.build(&one, &view).unwrap().stats().pairs, 3456);
    builder.set_budget(Budget::PRESET);
    assert_eq!(builder.build(&blinding, &view).unwrap().stats().kept, 262_144 / 3456);
}
