//! Runs the stages of a build on the calling thread, with whatever help a rayon pool can give.
//!
//! A whole build can take less time than a sleeping thread needs to wake, so the caller never waits
//! for a helper to arrive. Helpers are spawned once a build, join whichever stage is open, and spin
//! between stages. The work is moved behind a lock for the length of a stage: helpers hold it for
//! reading while they run jobs, so getting it back is the barrier.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, RwLock, RwLockWriteGuard};
use std::time::Duration;

use crossbeam::utils::CachePadded;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::ClusterError;
use crate::jobs::{Workers, spin_until};

/// More threads than this cost more to coordinate than they bring.
const MAX_SEATS: usize = 32;

/// A helper that has had no stage for this long goes back to its pool.
pub(super) const LINGER: Duration = Duration::from_micros(200);

/// A pool of `threads` threads (one for each core if 0), named so that profilers can tell them
/// apart.
pub fn thread_pool(threads: usize) -> Result<Arc<ThreadPool>, ClusterError> {
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    let pool = builder.thread_name(|index| format!("froxel worker {index}")).build();
    pool.map(Arc::new).map_err(|error| ClusterError::ThreadPool(error.to_string()))
}

/// Numbered jobs that may run at once.
pub(super) trait Jobs: Default + Send + Sync + 'static {
    /// Runs some jobs on the thread in `seat`. No two threads share a seat, and the caller's is 0.
    fn run(&self, jobs: impl Iterator<Item = usize>, seat: usize);
}

/// The jobs that one seat starts with. Others take from it once their own are done.
struct JobShare {
    jobs: Range<usize>,
    taken: AtomicUsize,
}

impl JobShare {
    /// Goes from last to first, which leaves the small near slices to even out the finish.
    fn take(&self) -> Option<usize> {
        let is_open = self.taken.load(Relaxed) < self.jobs.len();
        is_open.then(|| self.jobs.clone().nth_back(self.taken.fetch_add(1, Relaxed)))?
    }
}

#[derive(Default)]
struct OpenStage<J> {
    work: Box<J>,
    shares: Vec<CachePadded<JobShare>>,
}

impl<J: Jobs> OpenStage<J> {
    fn run(&self, seat: usize) {
        let (before, after) = self.shares.split_at(seat);
        let jobs = after.iter().chain(before).flat_map(|share| std::iter::from_fn(|| share.take()));
        self.work.run(jobs, seat);
    }
}

#[derive(Default)]
struct Board<J> {
    stage: CachePadded<RwLock<OpenStage<J>>>,
    /// Counts the stages opened.
    opened: CachePadded<AtomicUsize>,
    /// Helpers in seats from this one on are to leave.
    seats: AtomicUsize,
    /// Seats whose helper is on its way or at work.
    taken: [AtomicBool; MAX_SEATS],
}

impl<J: Jobs> Board<J> {
    fn vacancy(&self, seat: usize) -> bool {
        seat < self.seats.load(Relaxed)
            && !self.taken[seat].load(Relaxed)
            && !self.taken[seat].swap(true, Relaxed)
    }

    fn help(self: Arc<Self>, seat: usize) {
        let mut seen = usize::MAX;
        let dismissed = || seat >= self.seats.load(Relaxed);
        while spin_until(LINGER, || dismissed() || self.opened.load(Acquire) != seen)
            && !dismissed()
        {
            seen = self.opened.load(Acquire);
            // Waking a thread takes a system call, so each helper wakes only two more.
            for next in [2 * seat, 2 * seat + 1].into_iter().filter(|&next| self.vacancy(next)) {
                let board = self.clone();
                rayon::spawn(move || board.help(next));
            }
            if let Ok(stage) = self.stage.try_read()
                && seat < stage.shares.len()
            {
                stage.run(seat);
            }
        }
        self.taken[seat].store(false, Relaxed);
    }

    fn lock(&self) -> RwLockWriteGuard<'_, OpenStage<J>> {
        let mut guard = None;
        spin_until(LINGER, || {
            guard = self.stage.try_write().ok();
            guard.is_some()
        });
        guard.unwrap_or_else(|| self.stage.write().expect("no job panics"))
    }
}

#[derive(Default)]
pub(super) struct Crew<J> {
    /// Rayon's current pool if there is none.
    pub pool: Option<Arc<ThreadPool>>,
    board: Arc<Board<J>>,
}

impl<J: Jobs> Crew<J> {
    pub fn threads(&self) -> usize {
        self.workers().threads()
    }

    /// The threads that may take part in a stage, the caller included.
    pub fn seats(&self) -> usize {
        self.board.seats.load(Relaxed).max(1)
    }

    /// Asks for up to `seats` threads from now on. With 1, the helpers go back to their pool.
    pub fn resize(&mut self, seats: usize) {
        let seats = if seats > 1 { seats.min(self.threads()).min(MAX_SEATS) } else { 1 };
        if seats != self.seats() {
            self.board.seats.store(seats, Relaxed);
        }
        self.recruit();
    }

    /// Calls the first helper, which calls the others.
    fn recruit(&self) {
        if self.board.vacancy(1) {
            let board = self.board.clone();
            match &self.pool {
                Some(pool) => pool.spawn(move || board.help(1)),
                None => rayon::spawn(move || board.help(1)),
            }
        }
    }

    /// Runs jobs `0..ends[last]`. Seat `i` starts with those from `ends[i - 1]` to `ends[i]`, which
    /// keeps data in the same core's cache from stage to stage and from build to build.
    pub fn run(&mut self, work: &mut Box<J>, ends: impl Iterator<Item = usize> + Clone) {
        let count = ends.clone().last().unwrap_or(0);
        if self.seats() == 1 || count <= 1 {
            return work.run(0..count, 0);
        }

        let mut stage = self.board.lock();
        std::mem::swap(&mut stage.work, work);
        let starts = std::iter::once(0).chain(ends.clone());
        let shares =
            starts.zip(ends).map(|(start, end)| JobShare { jobs: start..end, taken: 0.into() });
        stage.shares.extend(shares.map(CachePadded::new));
        let stage = RwLockWriteGuard::downgrade(stage);
        self.board.opened.fetch_add(1, Release);
        self.recruit();
        stage.run(0);
        drop(stage);

        let mut stage = self.board.lock();
        std::mem::swap(&mut stage.work, work);
        stage.shares.clear();
    }

    /// Runs jobs `0..count`, shared out evenly.
    pub fn run_evenly(&mut self, work: &mut Box<J>, count: usize) {
        let seats = self.seats();
        self.run(work, (1..=seats).map(|seat| (seat * count).div_ceil(seats)));
    }

    /// The pool, for an ordinary loop.
    pub fn workers(&self) -> Workers<'_> {
        Workers::of(self.pool.as_deref())
    }
}
