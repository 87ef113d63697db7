//! Takes a build from cull to intersect, within its budget.

use std::time::Instant;

use super::budget::Fade;
use super::crew::{Crew, LINGER};
use super::merge::ListLayout;
use super::pair_limit::PairLimit;
use super::scheduler::{Plan, Scheduler};
use super::stages::StageJobs;
use super::state::BuildState;
use super::{Budget, BuildStats, ClusterError, Grid, MAX_INDICES, StageTimes, region};
use crate::camera::View;
use crate::light::LightSet;

/// The builder without its output buffers.
pub(super) struct Assigner {
    pub grid: Grid,
    pub budget: Budget,
    pub scheduler: Scheduler,
    pub crew: Crew<StageJobs>,
    pub jobs: Box<StageJobs>,
    pub layout: ListLayout,
    pub root_exposure: f32,
    pub fade: Fade,
    pub stats: BuildStats,
    pub last_end: Option<Instant>,
    /// How many builds have come hard on the heels of the one before.
    run_length: u8,
    /// What each slice cost in the last build, in tenths of a nanosecond. It guides how work is
    /// shared out, and never changes the output.
    slice_costs: Vec<usize>,
    seat_ends: Vec<usize>,
    pairs_per_light: Vec<u32>,
    /// Whether the light cap and the index cap have been reported.
    warned: [bool; 2],
}

impl Default for Assigner {
    fn default() -> Self {
        Self {
            grid: Grid::default(),
            budget: Budget::default(),
            scheduler: Scheduler::default(),
            crew: Crew::default(),
            jobs: Box::default(),
            layout: ListLayout::default(),
            root_exposure: 1.0,
            fade: Fade::NONE,
            stats: BuildStats::default(),
            last_end: None,
            run_length: 0,
            slice_costs: Vec::new(),
            seat_ends: Vec::new(),
            pairs_per_light: Vec::new(),
            warned: [false; 2],
        }
    }
}

impl Assigner {
    pub fn assign(&mut self, lights: &LightSet, view: &View) -> Result<(), ClusterError> {
        view.validate()?;
        let start = Instant::now();
        // Only a long run of builds keeps its helpers awake, since the pool may have other work.
        let follows = self.last_end.is_some_and(|end| start - end < LINGER / 2);
        self.run_length = if follows { self.run_length.saturating_add(1) } else { 0 };
        let in_a_run = self.run_length >= 3;
        self.root_exposure = view.exposure.sqrt();
        let state = &mut self.jobs.state;
        state.volume.update(&view.camera, &self.grid);
        state.bounds = Some(lights.local.bounds.clone());
        state.enabled = lights.local.enabled;
        state.glow_scale = (lights.local.glowing > 0).then_some(self.root_exposure);

        let outcome = self.run_stages(start, in_a_run);
        self.jobs.state.bounds = None;
        if !in_a_run {
            self.crew.resize(1);
        }
        self.describe(lights);
        outcome
    }

    fn run_stages(&mut self, start: Instant, in_a_run: bool) -> Result<(), ClusterError> {
        let lights = self.jobs.state.enabled;
        let (plan, threads) = self.scheduler.choose(&self.stats, lights, in_a_run);
        self.crew.resize(threads);
        let seats = if plan == Plan::Shared { self.crew.seats() } else { 1 };
        self.jobs.cull(&mut self.crew, seats);
        let visible = self.jobs.state.chunks.iter().map(|chunk| chunk.lights.len).sum();
        let skipped = self.jobs.state.chunks.iter().map(|chunk| chunk.skipped).sum();
        let culled = Instant::now();

        let candidates = self.budget.max_lights.min(visible);
        self.jobs.state.kept = candidates;
        self.jobs.sort(&mut self.crew, visible, seats);
        let sorted = Instant::now();

        let pairs = self.intersect_within_budget()?;
        let kept = self.jobs.state.kept;
        self.fade = self.budget.fade(candidates, kept, pairs);
        let (dropped, threads) = (visible - kept, self.crew.seats());
        let times = StageTimes {
            cull: culled - start,
            sort: sorted - culled,
            intersect: sorted.elapsed(),
            ..Default::default()
        };
        self.stats = BuildStats { lights, visible, kept, dropped, skipped, pairs, threads, times };

        let caps = [
            (candidates < visible, self.budget.max_lights, "lights"),
            (kept < candidates, self.budget.max_indices, "indices"),
        ];
        for ((passed, cap, name), warned) in caps.into_iter().zip(&mut self.warned) {
            if passed && !std::mem::replace(warned, true) {
                log::warn!("over the budget of {cap} {name}: the farthest lights are dropped");
            }
        }
        Ok(())
    }

    /// Lowers `state.kept` until the lists fit the budget, and returns their length.
    fn intersect_within_budget(&mut self) -> Result<usize, ClusterError> {
        puffin::profile_scope!("intersect");
        let cap = self.budget.max_indices;
        // The first `fits` lights are known to fit, and the first `too_many` not to.
        let (mut fits, mut too_many) = (0, self.jobs.state.kept + 1);
        loop {
            match self.intersect() {
                Some(pairs) if pairs <= cap && self.jobs.state.kept + 1 == too_many => {
                    return Ok(pairs);
                }
                Some(pairs) if pairs <= cap => fits = self.jobs.state.kept,
                Some(_) => {
                    let counts = &mut self.pairs_per_light;
                    fits = self.layout.lights_within(cap, &self.jobs, counts);
                    too_many = fits + 1;
                }
                None if cap > MAX_INDICES => return Err(ClusterError::TooManyIndices),
                None => too_many = self.jobs.state.kept,
            }
            self.jobs.state.kept = fits.midpoint(too_many);
        }
    }

    /// Returns the number of pairs, unless there are far too many.
    fn intersect(&mut self) -> Option<usize> {
        let (state, seats) = (&mut self.jobs.state, self.crew.seats());
        self.slice_costs.resize(state.volume.slices(), 1);
        region::plan(
            &state.volume,
            &self.slice_costs,
            seats,
            &mut state.regions,
            &mut self.seat_ends,
        );
        state.pair_limit = PairLimit::new(self.budget.attempt_limit());
        self.jobs.intersect(&mut self.crew, &self.seat_ends);
        let state = &self.jobs.state;
        if state.pair_limit.is_spent() {
            return None;
        }

        let pairs = self.layout.collect(&self.jobs);
        self.slice_costs.fill(region::EMPTY_COST);
        for piece in self.layout.pieces() {
            self.slice_costs[state.regions[piece.region].slice] += piece.cost();
        }
        (pairs <= MAX_INDICES).then_some(pairs)
    }

    /// Completes the parameters and the depth edges.
    fn describe(&mut self, lights: &LightSet) {
        let index_bits = if self.jobs.state.is_wide() { 32 } else { 16 };
        let BuildState { volume, shells, .. } = &mut self.jobs.state;
        volume.params.global_light_count = lights.extra_directionals().count() as u32;
        volume.params.local_light_count = self.stats.kept as u32;
        volume.params.index_bits = index_bits;
        volume.params.index_count = self.stats.pairs as u32;
        if volume.is_endless()
            && let [.., before, last] = &mut volume.edges[..]
        {
            let depths = shells.iter().flat_map(|shell| &shell.depths).map(|depths| depths[1]);
            *last = depths.fold(self.grid.horizon.max(*before * 1.25), f32::max);
        }
    }
}
