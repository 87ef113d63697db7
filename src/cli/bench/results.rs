//! A benchmark's medians, as JSON or as a table.

use std::{fmt, time::Duration};

use froxel::{
    BuildStats, Grid, Renderer,
    cluster::{SimdLevel, StageTimes},
    render::{FrameReport, LightCounts},
    viewer::percentile,
};
use serde::{Serialize, Serializer};

/// One entry for each timed frame.
#[derive(Default)]
pub struct Samples {
    pub animation: Vec<Duration>,
    pub frames: Vec<Duration>,
    pub builds: Vec<BuildStats>,
    pub reports: Vec<FrameReport>,
}

pub fn median_ms(times: impl IntoIterator<Item = Duration>) -> f64 {
    percentile(times, 50).as_nanos() as f64 / 1e6
}

fn micros(times: impl IntoIterator<Item = Duration>, percent: usize) -> f64 {
    percentile(times, percent).as_nanos() as f64 / 1e3
}

/// Times by name, in the order in which they run.
struct Named(Vec<(&'static str, f64)>);

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

#[derive(Serialize)]
struct Spread {
    median: f64,
    p99: f64,
}

#[derive(Serialize)]
pub struct Results {
    frames: usize,
    lights: usize,
    visible: usize,
    kept: usize,
    pairs: usize,
    grid: [u32; 3],
    threads: usize,
    simd: &'static str,
    animation_us: f64,
    build_us: Spread,
    stages_us: Named,
    #[serde(flatten)]
    gpu: Option<GpuResults>,
}

#[derive(Serialize)]
pub struct GpuResults {
    backend: String,
    device: String,
    size: [u32; 2],
    draws: usize,
    frame_ms: f64,
    cpu_ms: f64,
    gpu_ms: Named,
    pub lights_shaded_per_pixel: Option<f64>,
    pub lights_reaching_per_pixel: Option<f64>,
    /// Left out where a cap or a budget lets fewer be traced than are asked for.
    #[serde(flatten)]
    pub rays: Option<Rays>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lighting: Option<Comparison>,
}

#[derive(Serialize)]
pub struct Rays {
    rays_per_pixel: f64,
    /// Over the time of the whole lighting pass.
    rays_per_second: f64,
}

/// The lighting pass of one frame, done in several ways.
#[derive(Serialize)]
pub struct Comparison {
    pub tuned_ms: f64,
    pub plain_loop_ms: f64,
    pub brute_force_ms: f64,
    pub brute_force_lights: usize,
    pub no_local_lights_ms: f64,
    /// With no local lights, plus the lights that reach each pixel at brute force's rate.
    pub floor_ms: f64,
}

impl Results {
    pub fn new(samples: &Samples, grid: Grid, simd: SimdLevel, gpu: Option<GpuResults>) -> Self {
        let builds = &samples.builds;
        let count = |count: fn(&BuildStats) -> usize| percentile(builds.iter().map(count), 50);
        let build = |percent| micros(builds.iter().map(|build| build.times.build()), percent);
        let stage = |(at, (name, _))| {
            (name, micros(builds.iter().map(|build| build.times.named()[at as usize].1), 50))
        };
        Self {
            frames: samples.frames.len(),
            lights: count(|build| build.lights),
            visible: count(|build| build.visible),
            kept: count(|build| build.kept),
            pairs: count(|build| build.pairs),
            grid: grid.size,
            threads: rayon::current_num_threads(),
            simd: simd.name(),
            animation_us: micros(samples.animation.iter().copied(), 50),
            build_us: Spread { median: build(50), p99: build(99) },
            stages_us: Named((0u8..).zip(StageTimes::default().named()).map(stage).collect()),
            gpu,
        }
    }
}

impl GpuResults {
    pub fn rays(&self, counts: LightCounts) -> Rays {
        let lighting =
            self.gpu_ms.0.iter().filter(|(name, _)| ["light sources", "lighting"].contains(name));
        let seconds = lighting.map(|(_, ms)| ms / 1e3).sum::<f64>().max(f64::MIN_POSITIVE);
        Rays {
            rays_per_pixel: counts.casting,
            rays_per_second: counts.casting * counts.pixels as f64 / seconds,
        }
    }

    pub fn new(samples: &Samples, renderer: &Renderer) -> Self {
        let reports = &samples.reports;
        let mut names = Vec::new();
        for pass in reports.iter().flat_map(|report| &report.gpu_passes) {
            names.extend((!names.contains(&pass.name)).then_some(pass.name));
        }
        let time_of = |name, report: &FrameReport| {
            report
                .gpu_passes
                .iter()
                .filter(|pass| pass.name == name)
                .map(|pass| pass.duration)
                .sum()
        };
        let pass = |name| (name, median_ms(reports.iter().map(|report| time_of(name, report))));
        Self {
            backend: renderer.device().backend.to_string(),
            device: renderer.device().name.clone(),
            size: renderer.size().into(),
            draws: percentile(reports.iter().map(|report| report.draws), 50),
            frame_ms: median_ms(samples.frames.iter().copied()),
            cpu_ms: median_ms(
                reports
                    .iter()
                    .zip(&samples.animation)
                    .map(|(report, &animation)| report.cpu_time + animation),
            ),
            gpu_ms: Named(names.into_iter().map(pass).collect()),
            lights_shaded_per_pixel: None,
            lights_reaching_per_pixel: None,
            rays: None,
            lighting: None,
        }
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { frames, lights, visible, kept, pairs, grid: [x, y, z], threads, simd, .. } =
            self;
        writeln!(
            f,
            "{lights} lights, {visible} visible, {kept} kept, {pairs} pairs in {x}x{y}x{z} clusters"
        )?;
        writeln!(f, "Medians of {frames} frames; threads: {threads}; SIMD: {simd}\n")?;
        let build =
            [("cull to merge", self.build_us.median), ("cull to merge, p99", self.build_us.p99)];
        for (name, time) in
            [("animation", self.animation_us)].iter().chain(&self.stages_us.0).chain(&build)
        {
            writeln!(f, "{name:<24}{time:>10.1} µs")?;
        }
        let Some(gpu) = &self.gpu else { return Ok(()) };
        let table = |f: &mut fmt::Formatter, rows: &[(&str, f64)]| {
            rows.iter().try_for_each(|(name, time)| writeln!(f, "{name:<24}{time:>10.3} ms"))
        };
        writeln!(
            f,
            "\n{} on {}, {}x{}, {} draws",
            gpu.backend, gpu.device, gpu.size[0], gpu.size[1], gpu.draws
        )?;
        table(f, &gpu.gpu_ms.0)?;
        table(f, &[("CPU side of a frame", gpu.cpu_ms), ("whole frame", gpu.frame_ms)])?;
        if let Some((shaded, reaching)) =
            gpu.lights_shaded_per_pixel.zip(gpu.lights_reaching_per_pixel)
        {
            writeln!(f, "\nA pixel shades {shaded:.2} lights, and {reaching:.2} reach it")?;
        }
        if let Some(Rays { rays_per_pixel, rays_per_second }) = gpu.rays {
            writeln!(
                f,
                "It traces {rays_per_pixel:.2} rays: {:.1} million a second",
                rays_per_second / 1e6
            )?;
        }
        let Some(ways) = &gpu.lighting else { return Ok(()) };
        let brute_force = format!("brute force of {}", ways.brute_force_lights);
        table(
            f,
            &[
                ("tuned lighting pass", ways.tuned_ms),
                ("plain loop", ways.plain_loop_ms),
                (&brute_force, ways.brute_force_ms),
                ("no local lights", ways.no_local_lights_ms),
                ("floor", ways.floor_ms),
            ],
        )
    }
}
