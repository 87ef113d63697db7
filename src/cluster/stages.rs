//! Runs cull, sort and intersect as jobs. Each job writes only its own memory.

use fearless_simd::dispatch;

use super::crew::{Crew, Jobs};
use super::intersect::{self, Intersector};
use super::job_outputs::JobOutputs;
use super::state::BuildState;
use super::{SimdLevel, cull, sort};

#[derive(Clone, Copy, Default)]
enum BuildStage {
    #[default]
    Cull,
    Sort,
    Intersect,
}

#[derive(Default)]
pub(super) struct StageJobs {
    stage: BuildStage,
    pub level: SimdLevel,
    pub state: BuildState,
    cull_scratch: JobOutputs<cull::Scratch>,
    /// Counts the runs of the intersect stage, to tell a seat's fresh lists from stale ones.
    pub attempt: u64,
    /// The lists that each seat made.
    pub intersectors: JobOutputs<Intersector>,
}

impl StageJobs {
    /// Culls with up to `seats` threads.
    pub fn cull(self: &mut Box<Self>, crew: &mut Crew<Self>, seats: usize) {
        puffin::profile_scope!("cull");
        let jobs = cull::job_count(self.state.enabled, seats);
        self.stage = BuildStage::Cull;
        self.state.chunks.open(jobs);
        self.cull_scratch.reserve(crew.seats());
        crew.run_evenly(self, jobs);
        self.state.chunks.close();
    }

    /// Sorts with up to `seats` threads.
    pub fn sort(self: &mut Box<Self>, crew: &mut Crew<Self>, visible: usize, seats: usize) {
        puffin::profile_scope!("sort");
        let jobs = (visible / sort::JOB_LIGHTS).clamp(1, seats);
        self.stage = BuildStage::Sort;
        self.state.shells.open(jobs);
        crew.run_evenly(self, jobs);
        self.state.shells.close();
    }

    /// Finds the regions' lists. Each seat starts with the regions up to its entry in `seat_ends`.
    pub fn intersect(self: &mut Box<Self>, crew: &mut Crew<Self>, seat_ends: &[usize]) {
        self.stage = BuildStage::Intersect;
        self.state.seats = crew.seats();
        self.intersectors.open(self.state.seats);
        self.attempt += 1;
        crew.run(self, seat_ends.iter().copied());
        self.intersectors.close();
    }
}

impl Jobs for StageJobs {
    fn run(&self, jobs: impl Iterator<Item = usize>, seat: usize) {
        let level = self.level.0;
        match self.stage {
            BuildStage::Cull => jobs.for_each(|job| {
                puffin::profile_scope!("cull job");
                let (scratch, chunk) =
                    (&mut self.cull_scratch.slot(seat), &mut self.state.chunks.slot(job));
                dispatch!(level, simd => cull::run(simd, &self.state, job, scratch, chunk));
            }),
            BuildStage::Sort => jobs.for_each(|job| {
                puffin::profile_scope!("sort job");
                let shell = &mut self.state.shells.slot(job);
                dispatch!(level, simd => sort::run(simd, &self.state, job, shell));
            }),
            BuildStage::Intersect => {
                let intersector = &mut self.intersectors.slot(seat);
                intersector.join(self.attempt);
                jobs.for_each(|job| {
                    puffin::profile_scope!("slice");
                    dispatch!(level, simd => intersect::run(simd, &self.state, job, intersector));
                });
            }
        }
    }
}
