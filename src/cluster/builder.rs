use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::budget::{self, Fade};
use super::crew::{Crew, LINGER};
use super::frame::{Frame, Stage};
use super::lists::Allowance;
use super::merge::Layout;
use super::simd::room;
use super::staffing::{Plan, Staffing};
use super::{
    Assignment, Budget, BuildStats, Cell, ClusterBuffers, ClusterError, Clusters, Grid,
    MAX_INDICES, SimdLevel, region,
};
use crate::camera::View;
use crate::light::{GpuLight, LightSet};

/// Builds clusters for one view, frame after frame, and keeps its memory between builds.
///
/// Several builders may read one [`LightSet`], at once or in turn.
#[derive(Default)]
pub struct ClusterBuilder {
    core: Core,
    lights: Vec<GpuLight>,
    cells: Vec<Cell>,
    index_words: Vec<u32>,
}

impl std::fmt::Debug for ClusterBuilder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("ClusterBuilder");
        fields.field("grid", &self.grid()).field("budget", &self.budget()).finish_non_exhaustive()
    }
}

impl ClusterBuilder {
    /// See [`Self::set_parallel_threshold`].
    pub const DEFAULT_PARALLEL_THRESHOLD: Duration = Duration::from_micros(100);

    /// A builder with the default grid, no budget, rayon's current pool and the best SIMD level.
    pub fn new() -> Self {
        Self::default()
    }

    /// The grid in use.
    pub fn grid(&self) -> Grid {
        self.core.grid
    }

    /// Sets the grid. A bad one is refused, and the old one stays.
    pub fn set_grid(&mut self, grid: Grid) -> Result<(), ClusterError> {
        grid.validate().map(|()| self.core.grid = grid)
    }

    /// The budget in use.
    pub fn budget(&self) -> Budget {
        self.core.budget
    }

    /// Sets the budget.
    pub fn set_budget(&mut self, budget: Budget) {
        self.core.budget = budget;
    }

    /// The instruction set in use.
    pub fn simd_level(&self) -> SimdLevel {
        self.core.frame.level
    }

    /// Sets the instruction set.
    pub fn set_simd_level(&mut self, level: SimdLevel) {
        self.core.frame.level = level;
    }

    /// The most threads that a build uses: its pool's size. The calling thread counts as one.
    pub fn threads(&self) -> usize {
        self.core.crew.threads()
    }

    /// Sets the pool that helps with large builds; `None` is rayon's current one. With a pool of
    /// one thread every build runs on the caller. A busy pool never holds up a build.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        if pool.as_ref().map(Arc::as_ptr) != self.core.crew.pool.as_ref().map(Arc::as_ptr) {
            self.core.crew.resize(1);
            self.core.crew.pool = pool;
            self.core.staffing.reset();
        }
    }

    /// Sets how long a build must be expected to take on one thread before it wakes others: 100 µs
    /// by default. Above that, the builder times itself and shares only the stages that gain by it.
    /// Zero spreads every stage of every build over the whole pool.
    pub fn set_parallel_threshold(&mut self, threshold: Duration) {
        self.core.staffing.threshold = threshold;
    }

    /// Builds clusters into the builder's own memory.
    pub fn build<'a>(
        &'a mut self,
        lights: &'a LightSet,
        view: &View,
    ) -> Result<Clusters<'a>, ClusterError> {
        self.core.assign(lights, view)?;
        let mut assignment = Assignment { core: &mut self.core, lights };
        let sizes = assignment.sizes();
        let lights = room(&mut self.lights, sizes.lights);
        let cells = room(&mut self.cells, sizes.cells);
        let index_words = room(&mut self.index_words, sizes.index_words);
        assignment.write(ClusterBuffers { lights, cells, index_words })?;
        Ok(Clusters { assignment, lights, cells, index_words })
    }

    /// Finds each cluster's lights, and stops so that the caller can make room for them.
    ///
    /// ```
    /// # use froxel::{cluster::*, glam::Vec3, *};
    /// # let (lights, mut builder) = (LightSet::new(), ClusterBuilder::new());
    /// # let lens = Projection::perspective(1.0, 1.0, 0.1, 100.0);
    /// # let view = View::from(Camera::look_at(Vec3::ZERO, Vec3::X, lens));
    /// # fn map<T: Default + Clone>(len: usize) -> Vec<T> { vec![T::default(); len] }
    /// let mut assignment = builder.assign(&lights, &view)?;
    /// let sizes = assignment.sizes();
    /// assignment.write(ClusterBuffers {
    ///     lights: &mut map(sizes.lights),
    ///     cells: &mut map(sizes.cells),
    ///     index_words: &mut map(sizes.index_words),
    /// })?;
    /// let uniform = assignment.params();
    /// # Ok::<(), ClusterError>(())
    /// ```
    pub fn assign<'a>(
        &'a mut self,
        lights: &'a LightSet,
        view: &View,
    ) -> Result<Assignment<'a>, ClusterError> {
        self.core.assign(lights, view)?;
        Ok(Assignment { core: &mut self.core, lights })
    }
}

/// The builder without its output buffers.
pub(super) struct Core {
    grid: Grid,
    budget: Budget,
    staffing: Staffing,
    pub crew: Crew<Frame>,
    pub frame: Box<Frame>,
    pub layout: Layout,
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

impl Default for Core {
    fn default() -> Self {
        Self {
            grid: Grid::default(),
            budget: Budget::default(),
            staffing: Staffing::default(),
            crew: Crew::default(),
            frame: Box::default(),
            layout: Layout::default(),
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

impl Core {
    fn assign(&mut self, lights: &LightSet, view: &View) -> Result<(), ClusterError> {
        view.validate()?;
        let start = Instant::now();
        // Only a long run of builds keeps its helpers awake, since the pool may have other work.
        let follows = self.last_end.is_some_and(|end| start - end < LINGER / 2);
        self.run_length = if follows { self.run_length.saturating_add(1) } else { 0 };
        let in_a_run = self.run_length >= 3;
        self.root_exposure = view.exposure.sqrt();
        let frame = &mut self.frame;
        frame.volume.update(&view.camera, &self.grid);
        frame.bounds = Some(lights.local.bounds.clone());
        frame.enabled = lights.local.enabled;
        frame.glow_scale = (lights.local.glowing > 0).then_some(self.root_exposure);

        let outcome = self.run_stages(start, in_a_run);
        self.frame.bounds = None;
        if !in_a_run {
            self.crew.resize(1);
        }
        self.describe(lights);
        outcome
    }

    fn run_stages(&mut self, start: Instant, in_a_run: bool) -> Result<(), ClusterError> {
        let lights = self.frame.enabled;
        let (plan, threads) = self.staffing.choose(&self.stats, lights, in_a_run);
        self.crew.resize(threads);
        let seats = if plan == Plan::Shared { self.crew.seats() } else { 1 };
        self.frame.cull(&mut self.crew, seats);
        let visible = self.frame.chunks.iter().map(|chunk| chunk.lights.len).sum();
        let skipped = self.frame.chunks.iter().map(|chunk| chunk.skipped).sum();
        let culled = Instant::now();

        let candidates = self.budget.max_lights.min(visible);
        self.frame.kept = candidates;
        self.frame.sort(&mut self.crew, visible, seats);
        let sorted = Instant::now();

        let pairs = self.intersect_within_budget()?;
        let kept = self.frame.kept;
        self.fade = self.budget.fade(candidates, kept, pairs);
        let (dropped, threads) = (visible - kept, self.crew.seats());
        let times = super::StageTimes {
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

    /// Lowers `frame.kept` until the lists fit the budget, and returns their length.
    fn intersect_within_budget(&mut self) -> Result<usize, ClusterError> {
        puffin::profile_scope!("intersect");
        let cap = self.budget.max_indices;
        // The first `fits` lights are known to fit, and the first `too_many` not to.
        let (mut fits, mut too_many) = (0, self.frame.kept + 1);
        loop {
            match self.intersect() {
                Some(pairs) if pairs <= cap && self.frame.kept + 1 == too_many => return Ok(pairs),
                Some(pairs) if pairs <= cap => fits = self.frame.kept,
                Some(_) => {
                    let counts = &mut self.pairs_per_light;
                    fits = budget::lights_within(cap, &self.frame, &self.layout, counts);
                    too_many = fits + 1;
                }
                None if cap > MAX_INDICES => return Err(ClusterError::TooManyIndices),
                None => too_many = self.frame.kept,
            }
            self.frame.kept = fits.midpoint(too_many);
        }
    }

    /// Returns the number of pairs, unless there are far too many.
    fn intersect(&mut self) -> Option<usize> {
        let (frame, seats) = (&mut self.frame, self.crew.seats());
        self.slice_costs.resize(frame.volume.slices(), 1);
        region::plan(
            &frame.volume,
            &self.slice_costs,
            seats,
            &mut frame.regions,
            &mut self.seat_ends,
        );
        frame.stage = Stage::Intersect;
        frame.allowance = Allowance::new(self.budget.attempt_limit());
        frame.workers.open(seats);
        frame.attempt += 1;
        self.crew.run(frame, self.seat_ends.iter().copied());
        frame.workers.close();
        if frame.allowance.is_spent() {
            return None;
        }

        let pairs = self.layout.collect(frame);
        self.slice_costs.fill(region::EMPTY_COST);
        for piece in self.layout.pieces() {
            self.slice_costs[frame.regions[piece.region].slice] += piece.cost();
        }
        (pairs <= MAX_INDICES).then_some(pairs)
    }

    /// Completes the parameters and the depth edges.
    fn describe(&mut self, lights: &LightSet) {
        let index_bits = if self.frame.is_wide() { 32 } else { 16 };
        let Frame { volume, shells, .. } = &mut *self.frame;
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
