//! The figures of the last few hundred frames.

use std::{collections::VecDeque, fmt, time::Duration};

use super::percentile::percentile;
use crate::render::FrameReport;

/// The counts and times of the last [`Self::FRAMES`] frames. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct History(VecDeque<Sample>);

#[derive(Clone, Debug)]
struct Sample {
    frame: Duration,
    simulation: Duration,
    report: FrameReport,
}

/// One thing's time in each frame that had it, oldest first.
pub(super) struct Row {
    pub name: &'static str,
    pub times: Vec<Duration>,
}

impl Row {
    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    fn percentile(&self, percent: usize) -> Duration {
        percentile(self.times.iter().copied(), percent)
    }
}

pub(super) fn format_time(time: Duration) -> String {
    match time.as_secs_f64() * 1e6 {
        micros if micros < 1e3 => format!("{micros:.1} µs"),
        micros if micros < 1e5 => format!("{:.2} ms", micros / 1e3),
        micros => format!("{:.0} ms", micros / 1e3),
    }
}

impl History {
    /// How many frames are kept.
    pub const FRAMES: usize = 240;

    /// Adds a frame: its whole time, its simulation's, and the renderer's report.
    pub fn record(&mut self, frame: Duration, simulation: Duration, report: FrameReport) {
        if self.0.len() == Self::FRAMES {
            self.0.pop_front();
        }
        self.0.push_back(Sample { frame, simulation, report });
    }

    /// The last frame's report.
    pub fn latest(&self) -> Option<&FrameReport> {
        self.0.back().map(|sample| &sample.report)
    }

    pub(super) fn named_counts(&self) -> Option<[(&'static str, usize); 5]> {
        let build = self.latest()?.build?;
        Some([
            ("lights", build.lights),
            ("visible", build.visible),
            ("kept", build.kept),
            ("dropped", build.dropped),
            ("pairs", build.pairs),
        ])
    }

    /// The last build's counts, in words.
    pub(super) fn counts(&self) -> String {
        let Some(counts) = self.named_counts() else { return "no clusters".into() };
        counts.map(|(name, count)| format!("{count} {name}")).join(", ")
    }

    fn row(&self, name: &'static str, time: impl Fn(&Sample) -> Option<Duration>) -> Row {
        Row { name, times: self.0.iter().filter_map(time).collect() }
    }

    /// The whole frame, the renderer's share of it on the CPU, and all of the GPU's passes.
    pub(super) fn totals(&self) -> [Row; 3] {
        let gpu = |sample: &Sample| {
            sample.report.gpu_passes.iter().map(|pass| pass.duration).reduce(|a, b| a + b)
        };
        [
            self.row("frame", |sample| Some(sample.frame)),
            self.row("CPU", |sample| Some(sample.report.cpu_time)),
            self.row("GPU", gpu),
        ]
    }

    /// The simulation, then the stages of the cluster build, if the last frame had one.
    pub(super) fn stages(&self) -> Vec<Row> {
        let build = self.latest().and_then(|report| report.build);
        let stages = build.into_iter().flat_map(|build| build.times.named()).enumerate();
        let stages = stages.map(|(at, (name, _))| {
            self.row(name, |sample| Some(sample.report.build?.times.named()[at].1))
        });
        [self.row("simulation", |sample| Some(sample.simulation))]
            .into_iter()
            .chain(stages)
            .collect()
    }

    /// The GPU passes of the last few frames. One that runs only now and then keeps its row.
    pub(super) fn passes(&self) -> Vec<Row> {
        let recent = self.0.iter().rev().take(30).map(|sample| &sample.report.gpu_passes);
        let mut rows: Vec<Row> = Vec::new();
        for name in
            recent.max_by_key(|passes| passes.len()).into_iter().flatten().map(|pass| pass.name)
        {
            if rows.iter().all(|row| row.name != name) {
                rows.push(self.row(name, |sample| {
                    let runs = sample.report.gpu_passes.iter().filter(|pass| pass.name == name);
                    runs.map(|pass| pass.duration).reduce(|a, b| a + b)
                }));
            }
        }
        rows
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.counts())?;
        let heading = format!("last {} frames", self.0.len());
        write!(f, "{heading:<24}{:>12}{:>12}", "median", "p99")?;
        for (prefix, rows) in
            [("", self.stages()), ("GPU ", self.passes()), ("all: ", self.totals().into())]
        {
            for row in rows {
                let [median, p99] = [50, 99].map(|percent| format_time(row.percentile(percent)));
                write!(f, "\n{:<24}{median:>12}{p99:>12}", format!("{prefix}{}", row.name))?;
            }
        }
        Ok(())
    }
}
