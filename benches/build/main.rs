//! Times the cluster builder:
//! `cargo bench --no-default-features --bench build -- [TABLE] [WORD...]`.
//!
//! `TABLE` is `stages`, `threads`, `paced` or `scaling`; without it all four are printed. Words
//! pick workloads by name, or a SIMD level. `scaling` also writes `target/cluster-scaling.svg`.

mod plot;
mod workloads;

use std::time::{Duration, Instant};

use froxel::cluster::{SimdLevel, thread_pool};
use froxel::{BuildStats, ClusterBuilder, Grid};
use workloads::{OTHER, STANDARD, Workload, chosen, median};

struct Bench {
    level: SimdLevel,
    words: Vec<String>,
}

fn main() {
    let mut words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let level = words.iter().find_map(|word| SimdLevel::from_name(word)).unwrap_or_default();
    let tables = [
        ("stages", Bench::stages as fn(&Bench)),
        ("threads", Bench::threads),
        ("paced", Bench::paced),
        ("scaling", Bench::scaling),
    ];
    let only = tables.iter().find(|(name, _)| words.iter().any(|word| word == name));
    words.retain(|word| word != level.name() && only.is_none_or(|(name, _)| word != name));
    println!("{}, {} cores; median microseconds", level.name(), cores());
    let bench = Bench { level, words };
    for (_, table) in only.map_or(&tables[..], std::slice::from_ref) {
        table(&bench);
    }
}

impl Bench {
    /// A builder on its own pool, or on the default one.
    fn builder(&self, threads: Option<usize>) -> ClusterBuilder {
        let mut builder = ClusterBuilder::new();
        builder.set_simd_level(self.level);
        builder.set_pool(threads.map(|threads| thread_pool(threads).unwrap()));
        builder
    }

    fn stages(&self) {
        println!(
            "\n| One thread | Visible | Pairs | Cull | Sort | Intersect | Merge | Build | Pack, ns a light | With puffin on |"
        );
        let all = chosen(&[&STANDARD[..], &OTHER, &[("city", 1 << 20)]].concat(), &self.words);
        let usual = all.into_iter().map(|workload| (workload, Grid::default()));
        let fine = [Grid::new(32, 18, 32), Grid::new(64, 36, 48)].into_iter().flat_map(|grid| {
            chosen(&[("city", 131_072)], &self.words).into_iter().map(move |mut workload| {
                workload.name += &format!(" on {:?}", grid.size);
                (workload, grid)
            })
        });
        for (workload, grid) in usual.chain(fine) {
            let mut builders = [self.builder(Some(1))];
            builders[0].set_grid(grid).unwrap();
            let runs = race(&workload, &mut builders, Duration::ZERO).remove(0);
            let of = |value: &dyn Fn(&BuildStats) -> f64| median(runs.iter().map(value).collect());
            let (visible, pairs) = (of(&|run| run.visible as f64), of(&|run| run.pairs as f64));
            let (stages, pack) = (stage_cells(&runs), pack_time(&runs));
            print!("| {} | {visible} | {pairs} | {stages} | {pack:.1} |", workload.name);
            puffin::set_scopes_on(true);
            let profiled = race(&workload, &mut builders, Duration::ZERO).remove(0);
            puffin::set_scopes_on(false);
            println!(" {:.1} |", build_time(&profiled));
        }
    }

    fn threads(&self) {
        println!(
            "\n| Back to back | Threads | Cull | Sort | Intersect | Merge | Build | Speed-up |"
        );
        for workload in chosen(&STANDARD[3..], &self.words) {
            let races = self.by_threads(&workload);
            for (threads, runs) in thread_counts().iter().zip(&races) {
                let speed_up = build_time(&races[0]) / build_time(runs);
                println!(
                    "| {} | {threads} | {} | {speed_up:.2} |",
                    workload.name,
                    stage_cells(runs)
                );
            }
        }
    }

    fn by_threads(&self, workload: &Workload) -> Vec<Vec<BuildStats>> {
        let mut builders: Vec<_> = thread_counts().iter().map(|&n| self.builder(Some(n))).collect();
        race(workload, &mut builders, Duration::ZERO)
    }

    fn paced(&self) {
        println!("\n| 2 ms apart | One thread | Default | Ratio |");
        let small = [("front", 16), ("front", 64)];
        let large = [("front", 8192), ("front", 16_384), ("city", 262_144)];
        for workload in chosen(&[&small[..], &STANDARD, &large].concat(), &self.words) {
            let mut builders = [self.builder(Some(1)), self.builder(None)];
            let races = race(&workload, &mut builders, Duration::from_millis(2));
            let (one, default) = (build_time(&races[0]), build_time(&races[1]));
            println!("| {} | {one:.1} | {default:.1} | {:.2} |", workload.name, default / one);
        }
    }

    fn scaling(&self) {
        println!("\n| Scaling | Threads: {:?} | Pack, ns a light |", thread_counts());
        let mut rows = Vec::new();
        for count in (8..=20).step_by(2).map(|power| 1 << power) {
            let workload = Workload::new(("city", count));
            let races = self.by_threads(&workload);
            let times: Vec<_> = races.iter().map(|runs| build_time(runs)).collect();
            let cells: String = times.iter().map(|time| format!(" {time:.1} |")).collect();
            println!("| {} |{cells} {:.1} |", workload.name, pack_time(&races[0]));
            rows.push((count, times));
        }
        std::fs::create_dir_all("target").unwrap();
        std::fs::write("target/cluster-scaling.svg", plot::svg(&thread_counts(), &rows)).unwrap();
    }
}

/// Each builder's statistics over many frames, `pause` apart.
fn race(
    workload: &Workload,
    builders: &mut [ClusterBuilder],
    pause: Duration,
) -> Vec<Vec<BuildStats>> {
    let (lights, mut frame) = (workload.set(), 0);
    let mut build = |builder: &mut ClusterBuilder| {
        if !pause.is_zero() {
            std::thread::sleep(pause);
        }
        frame += 1;
        let stats = builder.build(&lights, &workload.view(frame)).unwrap().stats();
        if puffin::are_scopes_on() {
            puffin::GlobalProfiler::lock().new_frame();
        }
        stats
    };

    // A builder spends its first builds finding out which stages are worth sharing.
    for builder in builders.iter_mut() {
        (0..20).for_each(|_| _ = build(builder));
    }
    // Contestants take turns, so that all meet the same state of the machine.
    let mut results = vec![Vec::new(); builders.len()];
    for _ in 0..if pause.is_zero() { 8 } else { 100 } {
        for (builder, runs) in builders.iter_mut().zip(&mut results) {
            if pause.is_zero() {
                (0..4).for_each(|_| _ = build(builder));
                let start = Instant::now();
                while start.elapsed() < Duration::from_millis(6) {
                    runs.push(build(builder));
                }
            }
            runs.push(build(builder));
        }
    }
    results
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn thread_counts() -> Vec<usize> {
    (0..=cores().min(16).ilog2()).map(|power| 1 << power).collect()
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// Cull, sort, intersect, merge and all four, as cells of a table.
fn stage_cells(runs: &[BuildStats]) -> String {
    let time =
        |stage: usize| median(runs.iter().map(|run| micros(run.times.named()[stage].1)).collect());
    let times = [time(0), time(1), time(2), time(3), build_time(runs)];
    times.map(|time| format!("{time:.1}")).join(" | ")
}

/// Nanoseconds for each kept light.
fn pack_time(runs: &[BuildStats]) -> f64 {
    median(runs.iter().map(|run| micros(run.times.pack) * 1e3 / run.kept as f64).collect())
}

fn build_time(runs: &[BuildStats]) -> f64 {
    median(runs.iter().map(|run| micros(run.times.build())).collect())
}
