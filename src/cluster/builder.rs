use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPool;

use super::assigner::Assigner;
use super::simd::room;
use super::{
    Assignment, Budget, Cell, ClusterBuffers, ClusterError, Clusters, Grid, SimdLevel, scheduler,
};
use crate::camera::View;
use crate::light::{GpuLight, LightSet};

/// Builds clusters for one view, frame after frame, and keeps its memory between builds.
///
/// Several builders may read one [`LightSet`], at once or in turn.
#[derive(Default)]
pub struct ClusterBuilder {
    assigner: Assigner,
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
    pub const DEFAULT_PARALLEL_THRESHOLD: Duration = scheduler::DEFAULT_THRESHOLD;

    /// A builder with the default grid, no budget, rayon's current pool and the best SIMD level.
    pub fn new() -> Self {
        Self::default()
    }

    /// The grid in use.
    pub fn grid(&self) -> Grid {
        self.assigner.grid
    }

    /// Sets the grid. A bad one is refused, and the old one stays.
    pub fn set_grid(&mut self, grid: Grid) -> Result<(), ClusterError> {
        grid.validate().map(|()| self.assigner.grid = grid)
    }

    /// The budget in use.
    pub fn budget(&self) -> Budget {
        self.assigner.budget
    }

    /// Sets the budget.
    pub fn set_budget(&mut self, budget: Budget) {
        self.assigner.budget = budget;
    }

    /// The instruction set in use.
    pub fn simd_level(&self) -> SimdLevel {
        self.assigner.jobs.level
    }

    /// Sets the instruction set.
    pub fn set_simd_level(&mut self, level: SimdLevel) {
        self.assigner.jobs.level = level;
    }

    /// The most threads that a build uses: its pool's size. The calling thread counts as one.
    pub fn threads(&self) -> usize {
        self.assigner.crew.threads()
    }

    /// Sets the pool that helps with large builds; `None` is rayon's current one. With a pool of
    /// one thread every build runs on the caller. A busy pool never holds up a build.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        if pool.as_ref().map(Arc::as_ptr) != self.assigner.crew.pool.as_ref().map(Arc::as_ptr) {
            self.assigner.crew.resize(1);
            self.assigner.crew.pool = pool;
            self.assigner.scheduler.reset();
        }
    }

    /// Sets how long a build must be expected to take on one thread before it wakes others: 100 µs
    /// by default. Above that, the builder times itself and shares only the stages that gain by it.
    /// Zero spreads every stage of every build over the whole pool.
    pub fn set_parallel_threshold(&mut self, threshold: Duration) {
        self.assigner.scheduler.threshold = threshold;
    }

    /// Builds clusters into the builder's own memory.
    pub fn build<'a>(
        &'a mut self,
        lights: &'a LightSet,
        view: &View,
    ) -> Result<Clusters<'a>, ClusterError> {
        self.assigner.assign(lights, view)?;
        let mut assignment = Assignment { assigner: &mut self.assigner, lights };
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
        self.assigner.assign(lights, view)?;
        Ok(Assignment { assigner: &mut self.assigner, lights })
    }
}
