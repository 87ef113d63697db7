//! Forks that are taken only when there is enough work to pay for waking a thread.

use std::{sync::OnceLock, time::Duration};

use rayon::{Scope, ThreadPool};

use crate::cluster::crew::spin_until;

/// A caller that sleeps takes tens of microseconds to wake, so it first spins this long for its job.
const PATIENCE: Duration = Duration::from_micros(250);

/// Runs `here` on this thread, and `job` meanwhile in the pool.
pub(super) fn beside_caller<A, B: Send + Sync>(
    pool: Option<&ThreadPool>,
    is_large: bool,
    here: impl FnOnce() -> A,
    job: impl FnOnce() -> B + Send,
) -> (A, B) {
    if !is_large
        || pool.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads) == 1
    {
        return (here(), job());
    }
    let result = OnceLock::new();
    let first = scope_in(pool, |scope| {
        scope.spawn(|_| _ = result.set(job()));
        let first = here();
        spin_until(PATIENCE, || result.get().is_some());
        first
    });
    (first, result.into_inner().expect("the scope waited for the job"))
}

fn scope_in<'a, R>(pool: Option<&ThreadPool>, work: impl FnOnce(&Scope<'a>) -> R) -> R {
    match pool {
        Some(pool) => pool.in_place_scope(work),
        None => rayon::in_place_scope(work),
    }
}

pub(super) fn join_if<A: Send, B: Send>(
    is_large: bool,
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_large { rayon::join(one, other) } else { (one(), other()) }
}
