//! Parallel loops that never wait for a job that is not their own.
//!
//! rayon's `scope`, `join` and `install` return only once the pool has got round to every job that
//! they queued, which may be after a level has loaded, or never if the workers wait on the caller.
//! Here the caller can do all the work itself. Workers that arrive in time help, and the caller
//! waits only for those; one that arrives late finds the door shut.

#![cfg_attr(not(feature = "render"), allow(dead_code))]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

/// A caller that sleeps takes tens of microseconds to wake, so it first spins this long.
const PATIENCE: Duration = Duration::from_micros(250);

/// The threads that may help with a loop.
#[derive(Clone, Copy)]
pub(crate) enum Workers<'a> {
    /// The caller works alone.
    None,
    /// rayon's current pool.
    Current,
    Pool(&'a ThreadPool),
}

impl<'a> Workers<'a> {
    pub fn of(pool: Option<&'a ThreadPool>) -> Self {
        pool.map_or(Self::Current, Self::Pool)
    }

    /// No help unless there is enough work to pay for waking a thread.
    pub fn when(self, is_large: bool) -> Self {
        if is_large { self } else { Self::None }
    }

    /// The caller counts as one, so a pool of one thread leaves it alone.
    pub fn threads(self) -> usize {
        match self {
            Self::None => 1,
            Self::Current => rayon::current_num_threads(),
            Self::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Runs `job` on every item, in no particular order. An item should be tens of microseconds of work.
    pub fn for_each<I: Iterator + Send>(self, items: I, job: impl Fn(I::Item) + Sync) {
        let most = items.size_hint().1.unwrap_or(usize::MAX);
        let threads = if most > 1 { most.min(self.threads()) } else { 1 };
        if threads == 1 {
            return items.for_each(job);
        }
        let items = Mutex::new(items.fuse());
        let drain = || std::iter::from_fn(|| lock(&items).next()).for_each(&job);
        self.with_help(threads, &drain, drain);
    }

    /// The results of `job` on every item, in the items' order.
    pub fn map<I: ExactSizeIterator + Send, R: Send>(
        self,
        items: I,
        job: impl Fn(I::Item) -> R + Sync,
    ) -> Vec<R> {
        let mut results: Vec<_> = (0..items.len()).map(|_| None).collect();
        self.for_each(items.zip(&mut results), |(item, result)| *result = Some(job(item)));
        results.into_iter().flatten().collect()
    }

    /// Runs `here` on this thread, and `job` meanwhile on a worker, or afterward if none has come.
    pub fn beside<A, B: Send>(
        self,
        here: impl FnOnce() -> A,
        job: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.threads() == 1 {
            return (here(), job());
        }
        let (job, result) = (Mutex::new(Some(job)), Mutex::new(None));
        let run = || {
            let job = lock(&job).take();
            if let Some(outcome) = job.map(|job| job()) {
                *lock(&result) = Some(outcome);
            }
        };
        let (first, ()) = self.with_help(2, &run, || (here(), run()));
        let second = lock(&result).take();
        (first, second.expect("one of the two threads ran the job"))
    }

    /// Runs `here`, and `help` on each of up to `threads - 1` workers that arrives before it ends.
    #[allow(unsafe_code)]
    fn with_help<R>(self, threads: usize, help: &(dyn Fn() + Sync), here: impl FnOnce() -> R) -> R {
        // SAFETY: only the lifetime changes. Workers use the reference only under the door's read
        // lock, and `Shut` takes it out under the write lock before this function returns or unwinds.
        let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Help>(help) };
        let door = Arc::new(Door {
            help: RwLock::new(Some(help)),
            is_shut: AtomicBool::new(false),
            threads,
            panic: Mutex::new(None),
        });
        let (shut, first) = (Shut(&door), door.clone());
        match self {
            Self::Pool(pool) => pool.spawn(move || first.enter(1)),
            _ => rayon::spawn(move || first.enter(1)),
        }
        let result = here();
        drop(shut);
        let panic = lock(&door.panic).take();
        panic.map_or(result, |panic| resume_unwind(panic))
    }
}

type Help = &'static (dyn Fn() + Sync);

struct Door {
    help: RwLock<Option<Help>>,
    is_shut: AtomicBool,
    threads: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Door {
    fn enter(self: Arc<Self>, seat: usize) {
        if self.is_shut.load(Relaxed) {
            return;
        }
        // Waking a thread takes a system call, so each worker wakes only two more.
        for next in [2 * seat, 2 * seat + 1].into_iter().filter(|&next| next < self.threads) {
            let door = self.clone();
            rayon::spawn(move || door.enter(next));
        }
        if let Ok(inside) = self.help.try_read()
            && let Some(help) = *inside
            && let Err(panic) = catch_unwind(AssertUnwindSafe(help))
        {
            *lock(&self.panic) = Some(panic);
        }
    }
}

/// Waits for the workers that are inside, and keeps the others out.
struct Shut<'a>(&'a Door);

impl Drop for Shut<'_> {
    fn drop(&mut self) {
        let Door { help, is_shut, .. } = self.0;
        is_shut.store(true, Relaxed);
        if !spin_until(PATIENCE, || help.try_write().map(|mut help| *help = None).is_ok()) {
            *help.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }
}

/// A job's panic reaches the caller by another way, so poison means nothing here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns whether `done` came true within `limit`.
pub(crate) fn spin_until(limit: Duration, mut done: impl FnMut() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..32 {
            if done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > limit {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn pool() -> ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap()
    }

    #[test]
    fn free_workers_take_part() {
        // Neither item can end until the other has begun.
        let both = Barrier::new(2);
        let mut threads = [None; 2];
        Workers::Pool(&pool()).for_each(threads.iter_mut(), |thread| {
            both.wait();
            *thread = Some(std::thread::current().id());
        });
        assert!(threads[0].is_some() && threads[1].is_some() && threads[0] != threads[1]);
    }

    #[test]
    fn a_panic_on_a_worker_reaches_the_caller() {
        let (pool, both) = (pool(), Barrier::new(2));
        let fail = || {
            both.wait();
            panic!("in the job")
        };
        let run = || Workers::Pool(&pool).beside(|| both.wait(), fail);
        let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"in the job"));
    }
}
