//! Runs independent jobs on several threads, with a result that does not depend on how many.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// As much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Runs `job` for each index of `costs`, on up to `threads` threads of which one is the caller's. Each thread has a
/// worker of its own. Returns the results in order and the workers, or else the error of the first job that fails.
pub fn run<W: Send, T: Send, E: Send>(
    costs: &[usize],
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    job: impl Fn(&mut W, usize) -> Result<T, E> + Sync,
) -> Result<(Vec<T>, Vec<W>), E> {
    // Dear jobs start first, so that no thread is left with one at the end.
    let mut order: Vec<usize> = (0..costs.len()).collect();
    if threads > 1 {
        order.sort_by_key(|&index| Reverse(costs[index]));
    }
    let (next, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let work = || {
        let (mut worker, mut results) = (new_worker(), Vec::new());
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            if index > first_failure.load(Ordering::Relaxed) {
                continue;
            }
            let result = job(&mut worker, index);
            if result.is_err() {
                first_failure.fetch_min(index, Ordering::Relaxed);
                // A pass that gave up may have left its buffers in any state.
                worker = new_worker();
            }
            results.push((index, result));
        }
        (results, worker)
    };
    let (results, workers): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        // If the system has no more threads to give, those that it gave do the work.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(costs.len())).map_while(spawn).collect();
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
        let costs: Vec<usize> = (0..500).collect();
        for threads in [1, 2, 7] {
            let (squares, _) = run(&costs, threads, || (), |_, index| Ok::<_, ()>(index * index)).unwrap();
            assert!(squares.into_iter().eq((0..500).map(|index| index * index)));
            let failure = run(&costs, threads, || (), |_, index| if index % 100 == 41 { Err(index) } else { Ok(()) });
            assert_eq!(failure.unwrap_err(), 41);
        }
    }
}
