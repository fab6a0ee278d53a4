//! Distant files, fetched ahead of their turn. Each waits on a thread of its own, outside the pool.

use std::collections::VecDeque;
use std::io::Read;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use seqfile_core::Result;
use seqfile_core::storage::{Input, REQUESTS_AT_ONCE};

use super::{InputFile, ReadPlan};

/// A file of up to this size is fetched whole. A larger one is only opened, as the scan may want little of it.
const LARGEST_WHOLE: u64 = 2 << 20;
/// How many bytes may be fetched ahead in the whole process.
const MOST_HELD: u64 = 32 << 20;
/// Even an empty file counts for this much, which bounds the number of threads.
const LEAST_WEIGHT: u64 = MOST_HELD / 64;

static HELD: AtomicU64 = AtomicU64::new(0);

/// Some files that will be asked for in their order, each by its place among the job's.
pub struct ReadAhead {
    plan: Arc<ReadPlan>,
    waiting: VecDeque<(usize, InputFile)>,
    running: VecDeque<Fetch>,
    /// How many may be under way. Under a limit it starts from nothing, as the first file may be enough.
    window: usize,
}

struct Fetch {
    index: usize,
    thread: JoinHandle<Result<Input>>,
    _claim: Claim,
}

/// A share of [`MOST_HELD`].
struct Claim(u64);

impl Claim {
    fn new(bytes: u64) -> Option<Self> {
        let before = HELD.fetch_add(bytes, Relaxed);
        Some(Self(bytes)).filter(|_| before + bytes <= MOST_HELD)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        HELD.fetch_sub(self.0, Relaxed);
    }
}

impl ReadAhead {
    pub fn new<'a>(plan: &Arc<ReadPlan>, files: impl Iterator<Item = (usize, &'a InputFile)>) -> Self {
        let gains =
            |file: &InputFile| file.is_distant() && file.size().is_some() && plan.options.split.is_none();
        Self {
            plan: plan.clone(),
            waiting: files
                .filter(|(_, file)| gains(file))
                .map(|(index, file)| (index, file.clone()))
                .collect(),
            running: VecDeque::new(),
            window: if plan.options.query.limit.is_some() { 0 } else { REQUESTS_AT_ONCE },
        }
    }

    /// The file at `index`, if it was fetched ahead. Those before it are given up.
    pub fn take(&mut self, index: usize) -> Option<Result<Input>> {
        while self.running.pop_front_if(|fetch| fetch.index < index).is_some() {}
        while self.waiting.pop_front_if(|(waiting, _)| *waiting < index).is_some() {}
        while self.running.len() < self.window && self.start_next().is_some() {}
        self.window = REQUESTS_AT_ONCE.min(2 * self.window + 1);

        let fetch = self.running.pop_front_if(|fetch| fetch.index == index)?;
        Some(fetch.thread.join().unwrap_or_else(|payload| resume_unwind(payload)))
    }

    fn start_next(&mut self) -> Option<()> {
        let whole_size = self.waiting.front()?.1.size().filter(|&size| size <= LARGEST_WHOLE);
        let claim = Claim::new(whole_size.unwrap_or(0).max(LEAST_WEIGHT))?;
        let (index, file) = self.waiting.pop_front()?;
        let plan = self.plan.clone();
        let thread = thread::Builder::new().spawn(move || fetch(plan.input(&file)?)).ok()?;
        self.running.push_back(Fetch { index, thread, _claim: claim });
        Some(())
    }
}

fn fetch(mut input: Input) -> Result<Input> {
    let Some(size) = input.size().filter(|&size| size <= LARGEST_WHOLE) else {
        input.peek(1)?;
        return Ok(input);
    };
    let mut bytes = vec![0; size as usize];
    input.read_exact(&mut bytes)?;
    Ok(Input::from_bytes(input.name(), bytes))
}
