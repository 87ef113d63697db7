//! What puffin's scopes cost a build of 1,024 lights on one thread, off and on.
//!
//! The cost when off is below the noise of timing a build, so it is the build's number of scopes
//! times the cost of one.

#[allow(dead_code)]
#[path = "build/workloads.rs"]
mod workloads;

use std::{hint::black_box, time::Instant};

use froxel::{ClusterBuilder, cluster::thread_pool};
use puffin::{GlobalFrameView, GlobalProfiler};
use workloads::{Workload, median};

const FRAMES: usize = 4000;
const SCOPES: u32 = 10_000;

fn micros(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

fn main() {
    let scope = |_| {
        puffin::profile_scope!("empty");
        black_box(());
    };
    let scopes = (0..100).map(|_| micros(|| (0..SCOPES).for_each(scope)));
    let scope_off = median(scopes.collect()) / f64::from(SCOPES);
    println!("a scope that is off: {:.2} ns\n", scope_off * 1e3);

    let frames = GlobalFrameView::default();
    println!("| Workload | Scopes | Build, µs | Off | On, µs | Ending a frame, µs |");
    for workload in [("village", 1024), ("front", 1024)].map(Workload::new) {
        let (lights, mut builder) = (workload.set(), ClusterBuilder::new());
        builder.set_pool(Some(thread_pool(1).unwrap()));
        let [mut off, mut on, mut ending] = [const { Vec::new() }; 3];
        for frame in 0..FRAMES {
            let view = workload.view(frame);
            puffin::set_scopes_on(frame % 2 == 1);
            let time = micros(|| _ = black_box(builder.build(&lights, &view).unwrap()));
            if puffin::are_scopes_on() {
                on.push(time);
                ending.push(micros(|| GlobalProfiler::lock().new_frame()));
            } else {
                off.push(time);
            }
        }
        let count = frames.lock().latest_frame().unwrap().meta().num_scopes;
        let [off, on, ending] = [off, on, ending].map(median);
        let share = 100.0 * count as f64 * scope_off / off;
        println!(
            "| {} | {count} | {off:.1} | {share:.2}% | {on:.1} | {ending:.1} |",
            workload.name
        );
    }
}
