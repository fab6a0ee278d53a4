//! How much of the processor's time goes to the pool's jobs. The rest gains nothing from more cores.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::pool::is_in_job;

static IS_ON: AtomicBool = AtomicBool::new(false);
static NANOS_IN_JOBS: AtomicU64 = AtomicU64::new(0);
static NANOS_IN_WRITES: AtomicU64 = AtomicU64::new(0);

/// Has [`serial_share`] measured from now on.
pub fn start_clock() {
    IS_ON.store(true, Relaxed);
}

pub(super) fn in_job<T>(job: impl FnOnce() -> T) -> T {
    counted(&NANOS_IN_JOBS, job)
}

pub(crate) fn in_write<T>(write: impl FnOnce() -> T) -> T {
    if is_in_job() { write() } else { counted(&NANOS_IN_WRITES, write) }
}

fn counted<T>(nanos: &AtomicU64, work: impl FnOnce() -> T) -> T {
    let start = IS_ON.load(Relaxed).then(system::nanos_of_thread);
    let outcome = work();
    if let Some(start) = start {
        nanos.fetch_add(system::nanos_of_thread() - start, Relaxed);
    }
    outcome
}

/// The shares of this process's processor time so far in which only one thread could work: that of all but the
/// kernel's writes to outputs, and that of those writes. Only Linux tells them, and only after [`start_clock`].
pub fn serial_share() -> Option<(f64, f64)> {
    let [in_jobs, in_writes] = [&NANOS_IN_JOBS, &NANOS_IN_WRITES].map(|nanos| nanos.load(Relaxed) as f64);
    let all = system::nanos_of_process() as f64;
    (IS_ON.load(Relaxed) && all > 0.0).then(|| (1.0 - (in_jobs + in_writes) / all, in_writes / all))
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
