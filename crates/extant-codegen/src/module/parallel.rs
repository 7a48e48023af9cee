//! Runs independent jobs on several threads, with a result that does not depend on how many.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// As much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Runs `job` for each number under `count`, on up to `threads` threads of which one is the caller's. Each thread has a
/// worker of its own. Returns the results in order and the workers, or else the error of the first job that fails.
pub(super) fn run<W: Send, T: Send, E: Send>(
    count: usize,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    job: impl Fn(&mut W, usize) -> Result<T, E> + Sync,
) -> Result<(Vec<T>, Vec<W>), E> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut worker, mut results) = (new_worker(), Vec::new());
        // Jobs start in order, so when one fails, every earlier one has started and will finish.
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < count
        {
            let result = job(&mut worker, index);
            if result.is_err() {
                next.store(count, Ordering::Relaxed);
            }
            results.push((index, result));
        }
        (results, worker)
    };
    let (results, workers): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        // If the system has no more threads to give, those that it gave do the work.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(count)).map_while(spawn).collect();
        let joined = helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|p| std::panic::resume_unwind(p)));
        [work()].into_iter().chain(joined).unzip()
    });
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    Ok((results.into_iter().map(|(_, result)| result).collect::<Result<_, E>>()?, workers))
}

#[cfg(test)]
mod tests {
    use super::run;

    #[test]
    fn results_and_errors_come_in_order() {
        for threads in [1, 2, 7] {
            let (squares, _) = run(500, threads, || (), |_, index| Ok::<_, ()>(index * index)).unwrap();
            assert!(squares.into_iter().eq((0..500).map(|index| index * index)));
            let failure = run(500, threads, || (), |_, index| if index % 100 == 41 { Err(index) } else { Ok(()) });
            assert_eq!(failure.unwrap_err(), 41);
        }
    }
}
