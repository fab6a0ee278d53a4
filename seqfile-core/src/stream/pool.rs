//! The process's one pool of worker threads, and a queue that gives results back in order.
//!
//! A thread that waits for a result runs queued jobs itself. So `n` threads need only `n - 1` workers, and nested
//! pipelines cannot deadlock. A forked child gets a pool of its own.
//!
//! Writing to memory that another core has in its cache can take several times as long. So a thread prefers the jobs
//! whose buffers it was the last to work on.

use std::cell::Cell;
use std::collections::VecDeque;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, ThreadId};

use super::clock;
use crate::PerProcess;

/// How far ahead one queue may run. Heavy jobs take long enough that fewer keep the threads busy.
const JOBS_PER_THREAD: usize = 3;
const HEAVY_JOBS_PER_THREAD: usize = 2;
const HEAVY_WEIGHT: usize = 1 << 20;
/// How much memory the jobs in flight may hold, over all queues.
const BASE_BYTES: usize = 14 << 20;
const BYTES_PER_THREAD: usize = 7 << 20;

static THREADS: AtomicUsize = AtomicUsize::new(0);
static MOST_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);
static BYTES_IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The jobs of a job are run at once, as the other threads have their own, and the bytes are in this core's cache.
    static IS_IN_JOB: Cell<bool> = const { Cell::new(false) };
    static THIS_THREAD: ThreadId = thread::current().id();
}

/// The thread that last worked on some memory. By default it is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Home(Option<ThreadId>);

impl Home {
    /// The calling thread.
    pub fn here() -> Self {
        Self(Some(THIS_THREAD.with(|id| *id)))
    }
}

struct Job {
    run: Box<dyn FnOnce() + Send>,
    home: Home,
    is_long: bool,
}

#[derive(Default)]
struct Pool {
    jobs: VecDeque<Job>,
    workers: usize,
    idle: usize,
}

impl Pool {
    /// The oldest job that is at home on no other thread, or else the oldest.
    fn next_job(&mut self, may_be_long: bool) -> Option<Job> {
        let welcome = [Home::default(), Home::here()];
        let suits = |job: &Job| may_be_long || !job.is_long;
        let best = self.jobs.iter().position(|job| suits(job) && welcome.contains(&job.home));
        self.jobs.remove(best.or_else(|| self.jobs.iter().position(suits))?)
    }
}

/// Sets how many threads all reading and writing in this process may use, the caller's included.
///
/// The default, which 0 restores, is the number of cores. It never changes the records or their order. Threads that
/// mostly wait for a distant store come on top, and each of them works like a caller.
pub fn set_threads(count: usize) {
    THREADS.store(count.min(1024), Relaxed);
}

/// How many threads reading and writing may use.
pub fn threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        set_threads(thread::available_parallelism().map_or(1, NonZero::get));
    }
    THREADS.load(Relaxed)
}

/// Whether a job that is submitted here may run on another thread.
pub fn has_helpers() -> bool {
    threads() > 1 && !IS_IN_JOB.get()
}

/// Lets the work in flight hold at most `bytes` from now on, and gives how much it may hold then.
///
/// Without a limit, that is 14 MiB and 7 more for each thread.
pub fn limit_bytes_in_flight(bytes: usize) -> usize {
    MOST_BYTES.store(bytes, Relaxed);
    budget()
}

pub(super) fn is_in_job() -> bool {
    IS_IN_JOB.get()
}

fn budget() -> usize {
    MOST_BYTES.load(Relaxed).min(BASE_BYTES + threads() * BYTES_PER_THREAD)
}

/// The pool, and the signal that a job was queued.
fn shared() -> &'static (Mutex<Pool>, Condvar) {
    static SHARED: PerProcess<(Mutex<Pool>, Condvar)> = PerProcess::empty();
    SHARED.get_or_init(Default::default)
}

fn pool() -> MutexGuard<'static, Pool> {
    shared().0.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enqueue(job: Job) {
    let mut pool = pool();
    pool.jobs.push_back(job);
    if pool.idle > 0 {
        shared().1.notify_one();
    } else if pool.jobs.len() > 1 && pool.workers + 1 < threads() {
        // If no thread is to be had, the caller does the work.
        pool.workers += usize::from(thread::Builder::new().name("seqfile".into()).spawn(work).is_ok());
    }
}

fn work() {
    let mut pool = pool();
    while pool.workers < threads() {
        if let Some(job) = pool.next_job(true) {
            drop(pool);
            (job.run)();
            pool = self::pool();
        } else {
            pool.idle += 1;
            pool = shared().1.wait(pool).unwrap_or_else(PoisonError::into_inner);
            pool.idle -= 1;
        }
    }
    pool.workers -= 1;
}

/// Jobs that run on the pool, and whose results are taken in the order in which they were submitted.
///
/// Jobs should compute, not wait for a network: the pool is only as large as the machine.
pub struct Ordered<T> {
    pending: VecDeque<Pending<T>>,
    is_long: bool,
}

struct Pending<T> {
    result: mpsc::Receiver<thread::Result<T>>,
    weight: usize,
    /// The job holds another until it is done.
    running: Arc<()>,
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        BYTES_IN_FLIGHT.fetch_sub(self.weight, Relaxed);
    }
}

impl<T: Send + 'static> Ordered<T> {
    /// A queue without jobs.
    pub fn new() -> Self {
        Self { pending: VecDeque::new(), is_long: false }
    }

    /// A queue for jobs that take far longer than those which feed them, as compressing does. A thread that waits
    /// for a short job leaves these alone, or the others would run out of work meanwhile.
    pub fn for_long_jobs() -> Self {
        Self { is_long: true, ..Self::new() }
    }

    /// Whether a job that holds `weight` bytes may be submitted now. An empty queue always has room.
    pub fn has_room(&self, weight: usize) -> bool {
        let per_thread = if weight < HEAVY_WEIGHT { JOBS_PER_THREAD } else { HEAVY_JOBS_PER_THREAD };
        let is_short = has_helpers() && self.pending.len() < threads() * per_thread;
        self.pending.is_empty() || is_short && BYTES_IN_FLIGHT.load(Relaxed) + weight <= budget()
    }

    /// Starts a job that holds `weight` bytes until its result is taken.
    pub fn submit(&mut self, weight: usize, job: impl FnOnce() -> T + Send + 'static) {
        self.submit_at(Home::default(), weight, job);
    }

    /// Likewise, for a job that is best run at `home`. Another thread takes it only if it has nothing else to do.
    pub fn submit_at(&mut self, home: Home, weight: usize, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, result) = mpsc::sync_channel(1);
        BYTES_IN_FLIGHT.fetch_add(weight, Relaxed);
        let running = Arc::new(());
        self.pending.push_back(Pending { result, weight, running: running.clone() });

        let run = move || {
            let was_in_job = IS_IN_JOB.replace(true);
            let job = || panic::catch_unwind(AssertUnwindSafe(job));
            sender.send(if was_in_job { job() } else { clock::in_job(job) }).ok();
            IS_IN_JOB.set(was_in_job);
            drop(running);
        };
        if IS_IN_JOB.get() { run() } else { enqueue(Job { run: Box::new(run), home, is_long: self.is_long }) }
    }

    /// Whether the oldest job is done, or else the process holds so much that it should be waited for. A queue that
    /// takes such results soon does not hoard memory while it is idle.
    pub fn is_due(&self) -> bool {
        self.pending.front().is_some_and(|oldest| {
            Arc::strong_count(&oldest.running) == 1 || BYTES_IN_FLIGHT.load(Relaxed) > budget() * 5 / 4
        })
    }

    /// Waits for the result of the oldest job, if there is one.
    pub fn take(&mut self) -> Option<T> {
        let pending = self.pending.pop_front()?;
        let result = loop {
            if let Ok(result) = pending.result.try_recv() {
                break result;
            }
            let job = pool().next_job(self.is_long);
            match job {
                Some(job) => (job.run)(),
                None => break pending.result.recv().expect("a job always sends its result"),
            }
        };
        Some(result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}

impl<T: Send + 'static> Default for Ordered<T> {
    fn default() -> Self {
        Self::new()
    }
}

crate::debug_by_name!(Ordered<T>);
