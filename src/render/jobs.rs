//! Forks that are taken only when there is enough work to pay for waking a thread.

use rayon::ThreadPool;

/// Runs `here` on this thread, and `job` meanwhile in the pool.
pub(super) fn beside_caller<A, B: Send + Default>(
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
    let mut result = B::default();
    let out = &mut result;
    let first = match pool {
        Some(pool) => pool.in_place_scope(|scope| (scope.spawn(|_| *out = job()), here()).1),
        None => rayon::in_place_scope(|scope| (scope.spawn(|_| *out = job()), here()).1),
    };
    (first, result)
}

pub(super) fn join_if<A: Send, B: Send>(
    is_large: bool,
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_large { rayon::join(one, other) } else { (one(), other()) }
}
