//! How much of the processor's time goes to the pool's jobs. The rest gains nothing from more cores.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static NANOS_IN_JOBS: AtomicU64 = AtomicU64::new(0);

/// Runs `job`, and counts its time.
pub(super) fn counted<T>(job: impl FnOnce() -> T) -> T {
    let start = system::nanos_of_thread();
    let outcome = job();
    NANOS_IN_JOBS.fetch_add(system::nanos_of_thread() - start, Relaxed);
    outcome
}

/// The share of this process's processor time so far that was spent outside the pool's jobs. Only Linux tells it.
pub fn serial_share() -> Option<f64> {
    let in_jobs = NANOS_IN_JOBS.load(Relaxed);
    let all = system::nanos_of_process();
    (all > 0).then(|| 1.0 - in_jobs as f64 / all as f64)
}

#[cfg(target_os = "linux")]
mod system {
    use rustix::time::{ClockId, clock_gettime};

    pub fn nanos_of_thread() -> u64 {
        nanos(ClockId::ThreadCPUTime)
    }

    pub fn nanos_of_process() -> u64 {
        nanos(ClockId::ProcessCPUTime)
    }

    fn nanos(clock: ClockId) -> u64 {
        let time = clock_gettime(clock);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn nanos_of_thread() -> u64 {
        0
    }

    pub fn nanos_of_process() -> u64 {
        0
    }
}
