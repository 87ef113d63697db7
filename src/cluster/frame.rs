//! Everything that the jobs of a build read and write. Each job writes only its own memory.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use crossbeam::utils::CachePadded;
use fearless_simd::dispatch;

use super::SimdLevel;
use super::crew::{Crew, Jobs};
use super::cull::{self, Chunk};
use super::intersect::{self, Worker};
use super::lists::Allowance;
use super::region::Region;
use super::sort::{self, Shell};
use super::volume::Volume;
use crate::light::Bounds;

#[derive(Clone, Copy, Default)]
pub(super) enum Stage {
    #[default]
    Cull,
    Sort,
    Intersect,
}

#[derive(Default)]
pub(super) struct Frame {
    pub stage: Stage,
    pub level: SimdLevel,
    pub volume: Volume,
    /// Held only during a build, so that the set can be edited in place afterwards.
    pub bounds: Option<Arc<Bounds>>,
    pub enabled: usize,
    /// The root of the exposure, if any light's range depends on it.
    pub glow_scale: Option<f32>,
    /// The cull's output, in runs of rows.
    pub chunks: Outputs<Chunk>,
    cull_scratch: Outputs<cull::Scratch>,
    /// The sort's output, in shells of distance.
    pub shells: Outputs<Shell>,
    /// How many of the nearest lights get references.
    pub kept: usize,
    /// Counts the runs of the intersect stage, to tell a worker's fresh lists from stale ones.
    pub attempt: u64,
    pub regions: Vec<Region>,
    /// The lists that each seat made.
    pub workers: Outputs<Worker>,
    pub allowance: Allowance,
}

impl Frame {
    pub fn bounds(&self) -> &Bounds {
        self.bounds.as_ref().expect("a build is running")
    }

    /// Whether indices need more than 16 bits.
    pub fn is_wide(&self) -> bool {
        self.kept > 1 << 16
    }

    /// Culls with up to `seats` threads.
    pub fn cull(self: &mut Box<Self>, crew: &mut Crew<Self>, seats: usize) {
        puffin::profile_scope!("cull");
        let jobs = cull::job_count(self.enabled, seats);
        self.stage = Stage::Cull;
        self.chunks.open(jobs);
        self.cull_scratch.reserve(crew.seats());
        crew.run_evenly(self, jobs);
        self.chunks.close();
    }

    /// Sorts with up to `seats` threads.
    pub fn sort(self: &mut Box<Self>, crew: &mut Crew<Self>, visible: usize, seats: usize) {
        puffin::profile_scope!("sort");
        let jobs = (visible / sort::JOB_LIGHTS).clamp(1, seats);
        self.stage = Stage::Sort;
        self.shells.open(jobs);
        crew.run_evenly(self, jobs);
        self.shells.close();
    }
}

impl Jobs for Frame {
    fn run(&self, jobs: impl Iterator<Item = usize>, seat: usize) {
        let level = self.level.0;
        match self.stage {
            Stage::Cull => jobs.for_each(|job| {
                puffin::profile_scope!("cull job");
                let (scratch, chunk) =
                    (&mut self.cull_scratch.slot(seat), &mut self.chunks.slot(job));
                dispatch!(level, simd => cull::run(simd, self, job, scratch, chunk));
            }),
            Stage::Sort => jobs.for_each(|job| {
                puffin::profile_scope!("sort job");
                let shell = &mut self.shells.slot(job);
                dispatch!(level, simd => sort::run(simd, self, job, shell));
            }),
            Stage::Intersect => {
                let worker = &mut self.workers.slot(seat);
                worker.join(self.attempt);
                jobs.for_each(|job| {
                    puffin::profile_scope!("slice");
                    dispatch!(level, simd => intersect::run(simd, self, job, worker));
                });
            }
        }
    }
}

/// The outputs of a stage: each behind its own lock while the stage is open, and a plain slice
/// after.
#[derive(Default)]
pub(super) struct Outputs<T> {
    slots: Vec<CachePadded<Mutex<Box<T>>>>,
    closed: Vec<Box<T>>,
    len: usize,
}

impl<T: Default> Outputs<T> {
    fn reserve(&mut self, len: usize) {
        if self.slots.len() < len {
            self.slots.resize_with(len, Default::default);
        }
    }

    pub fn open(&mut self, len: usize) {
        self.reserve(len);
        self.closed.resize_with(self.slots.len(), Default::default);
        self.len = len;
        self.close();
    }

    pub fn close(&mut self) {
        for (slot, closed) in self.slots.iter_mut().zip(&mut self.closed).take(self.len) {
            std::mem::swap(slot.get_mut().expect("no job panics"), closed);
        }
    }

    pub fn slot(&self, index: usize) -> MutexGuard<'_, Box<T>> {
        self.slots[index].lock().expect("no job panics")
    }
}

impl<T> Deref for Outputs<T> {
    type Target = [Box<T>];

    fn deref(&self) -> &Self::Target {
        &self.closed[..self.len]
    }
}
