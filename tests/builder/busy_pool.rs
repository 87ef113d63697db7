//! No call waits for a job that is not its own. One that did would never return here.

use std::process::Command;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use froxel::cluster::{ThreadPool, thread_pool};
use froxel::{ClusterBuilder, Light, LightSet, glam::Vec3};

use crate::check::*;
use crate::workloads::Workload;

const THREADS: usize = 4;

/// Runs `work` while `count` jobs, started by `spawn`, each keep a worker waiting for it to end.
fn while_blocked(count: usize, spawn: impl Fn(Box<dyn FnOnce() + Send>), work: impl FnOnce()) {
    let barrier = Arc::new(Barrier::new(count + 1));
    for _ in 0..count {
        let barrier = barrier.clone();
        spawn(Box::new(move || _ = [barrier.wait(), barrier.wait()]));
    }
    barrier.wait();
    work();
    barrier.wait();
}

fn build_at_every_size(pool: Option<&Arc<ThreadPool>>) {
    for count in [10, 5000, 40_000, 80_000] {
        let workload = Workload::new(("tiny", count));
        let (lights, view, mut alone) = (workload.set(), workload.view(0), builder_on(1));
        let expected = alone.build(&lights, &view).unwrap();
        assert!(expected.stats().kept > count * 7 / 8);
        for threshold in [Duration::ZERO, ClusterBuilder::DEFAULT_PARALLEL_THRESHOLD] {
            let mut builder = ClusterBuilder::new();
            builder.set_pool(pool.cloned());
            builder.set_parallel_threshold(threshold);
            for _ in 0..2 {
                let found = builder.build(&lights, &view).unwrap();
                assert!(found.lights == expected.lights && found.cells == expected.cells);
                assert!(found.indices().eq(expected.indices()));
                let mut slots = vec![0; found.lights.len()];
                found.write_slots(&mut slots).unwrap();
                assert!(expected.handles().map(|handle| handle.index() as u32).eq(slots));
            }
        }
    }
}

fn update_at_every_size() {
    for count in [10, 5000, 20_000, 80_000] {
        let mut lights = LightSet::new();
        for tag in 0..count {
            let spot = Light::spot(Vec3::ZERO, Vec3::NEG_Y, Vec3::ONE, 1.0, 0.2, 0.4);
            lights.add(Light { tag, ..spot }).unwrap();
        }
        lights.update_positions(|tag, position| position + Vec3::X * tag as f32);
        lights.update_positions_by_handle(|handle, at| at + Vec3::Y * handle.index() as f32);
        lights.update_spot_directions(|tag, _| Vec3::new(tag as f32, 1.0, 0.0));
        for (handle, Light { tag, position, direction, .. }) in lights.iter() {
            assert_eq!(position, Vec3::new(tag as f32, handle.index() as f32, 0.0));
            assert_eq!(direction, Vec3::new(tag as f32, 1.0, 0.0));
        }
    }
}

#[test]
fn the_builders_own_pool_may_be_blocked() {
    let pool = thread_pool(THREADS).unwrap();
    while_blocked(THREADS, |job| pool.spawn(job), || build_at_every_size(Some(&pool)));
}

#[test]
fn the_rest_of_the_callers_pool_may_be_blocked() {
    let pool = thread_pool(THREADS).unwrap();
    let work = || {
        build_at_every_size(None);
        update_at_every_size();
    };
    while_blocked(THREADS - 1, |job| pool.spawn(job), || pool.install(work));
}

/// Other tests use the global pool, so this one runs again in a process of its own.
#[test]
fn the_global_pool_may_be_blocked() {
    const IS_CHILD: &str = "FROXEL_TEST_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global().unwrap();
        return while_blocked(THREADS, rayon::spawn, || {
            build_at_every_size(None);
            update_at_every_size();
        });
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "busy_pool::the_global_pool_may_be_blocked"])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success() && report.contains("1 passed"), "{report}");
}
