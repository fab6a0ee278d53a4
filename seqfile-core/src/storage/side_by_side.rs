//! Waiting for many answers at once. The threads are outside the pool, which is only as large as the machine.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::Result;

/// How many requests a distant store gets at once.
pub const REQUESTS_AT_ONCE: usize = 32;

/// What `work` gives for each of `items`, in their order, with up to `width` of them under way at once.
///
/// After a failure no further item is begun, and the error is that of the first item that failed.
pub fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let has_failed = AtomicBool::new(false);
    let take_turns = || {
        let mut outcomes = Vec::new();
        while !has_failed.load(Relaxed) {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { break };
            let outcome = work(item);
            has_failed.fetch_or(outcome.is_err(), Relaxed);
            outcomes.push((index, outcome));
        }
        outcomes
    };

    let mut outcomes = thread::scope(|scope| {
        // If no thread is to be had, the caller does the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let others: Vec<_> = (1..width.min(items.len())).filter_map(spawn).collect();
        let mut outcomes = take_turns();
        for other in others {
            outcomes.extend(other.join().unwrap_or_else(|payload| resume_unwind(payload)));
        }
        outcomes
    });
    outcomes.sort_unstable_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::Error;

    #[test]
    fn items_overlap_and_keep_their_order() {
        let items = Vec::from_iter(0..40);
        let all_four = Barrier::new(4);
        let meet = |item: &i32| {
            all_four.wait();
            Ok(*item)
        };
        assert_eq!(side_by_side(&items, 4, meet).unwrap(), items);
    }

    #[test]
    fn the_first_failure_is_the_error() {
        let fail_from_7 = |&item: &i32| if item < 7 { Ok(()) } else { Err(Error::value(item)) };
        for width in 1..20 {
            assert_eq!(side_by_side(&Vec::from_iter(0..100), width, fail_from_7).unwrap_err().message(), "7");
        }
    }
}
