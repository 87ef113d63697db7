//! Times froxel and Bevy on the same lights and the same moving camera, on one thread, and compares
//! their lists with an exact oracle's. Words on the command line pick workloads by name.

mod bevy;
#[path = "../../../tests/builder/oracle.rs"]
mod oracle;
#[path = "../../build/workloads.rs"]
mod workloads;

use std::time::Duration;

use froxel::cluster::{SimdLevel, thread_pool};
use froxel::{ClusterBuilder, Grid};
use workloads::{OTHER, STANDARD, Workload, chosen, median};

/// The contestants take turns, so that all meet the same state of the machine.
const ROUNDS: usize = 8;
const FRAMES: usize = 24;
const WARM_UP: usize = 4;

/// The frames whose pairs are counted.
const COUNTED: [usize; 3] = [0, 7, 19];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let mut levels = SimdLevel::available();
    levels.truncate(if levels[0].name() == "avx512" { 2 } else { 1 });
    let names: String =
        levels.iter().map(|level| format!(" {} µs | Ratio |", level.name())).collect();
    for group in [&STANDARD[..], &OTHER] {
        println!("\n| Workload | Bevy µs |{names} Pairs | Over Bevy's | Over exact |");
        let ratios: Vec<_> = chosen(group, &words).iter().map(|w| compare(w, &levels)).collect();
        for (index, level) in levels.iter().enumerate().filter(|_| !ratios.is_empty()) {
            let logs: f64 = ratios.iter().map(|ratios| ratios[index].ln()).sum();
            println!("Geometric mean, {}: {:.1}", level.name(), (logs / ratios.len() as f64).exp());
        }
    }
}

/// Prints one row, and returns how many times faster each level was.
fn compare(workload: &Workload, levels: &[SimdLevel]) -> Vec<f64> {
    let (grid, lights) = (Grid::default(), workload.set());
    let mut bevy = bevy::Bevy::new(workload, grid);
    let mut builder = ClusterBuilder::new();
    builder.set_pool(Some(thread_pool(1).unwrap()));

    let mut times = vec![Vec::new(); 1 + levels.len()];
    for round in 0..ROUNDS {
        let mut turn = |contestant: usize, build: &mut dyn FnMut(&froxel::View) -> Duration| {
            let frames = (0..FRAMES).map(|frame| build(&workload.view(round * FRAMES + frame)));
            let micros: Vec<_> = frames.map(|time| time.as_secs_f64() * 1e6).collect();
            times[contestant].extend(&micros[WARM_UP..]);
        };
        turn(0, &mut |view| bevy.build(view).0);
        for (index, &level) in levels.iter().enumerate() {
            builder.set_simd_level(level);
            turn(1 + index, &mut |view| {
                builder.build(&lights, view).unwrap().stats().times.build()
            });
        }
    }
    let times: Vec<_> = times.into_iter().map(median).collect();

    let (mut ours, mut theirs, mut exact) = (0, 0, 0);
    for view in COUNTED.map(|frame| workload.view(frame)) {
        let clusters = builder.build(&lights, &view).unwrap();
        let oracle = oracle::Oracle::new(&view.camera, grid.size, clusters.depth_edges());
        ours += clusters.stats().pairs;
        theirs += bevy.build(&view).1;
        exact +=
            workload.lights.iter().map(|light| oracle.reached(light, 1.0).len()).sum::<usize>();
    }

    print!("| {} | {:.0} |", workload.name, times[0]);
    for time in &times[1..] {
        print!(" {time:.1} | {:.1} |", times[0] / time);
    }
    let over = |other: usize| ours as f64 / other as f64;
    println!(" {} | {:.3} | {:.3} |", ours / COUNTED.len(), over(theirs), over(exact));
    times[1..].iter().map(|time| times[0] / time).collect()
}
