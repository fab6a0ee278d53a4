//! Files that are fetched ahead of their turn. A distant one waits on a thread of its own, and a small local one is a
//! job for the pool.

use std::collections::VecDeque;
use std::io::Read;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use seqfile_core::Result;
use seqfile_core::storage::{Budget, Claim, Input, REQUESTS_AT_ONCE};
use seqfile_core::stream::{BATCH_SIZE, Ordered, has_helpers};

use super::{InputFile, ReadPlan};

/// A distant file of up to this size is fetched whole. A larger one is only opened, as the scan may want little of it.
const LARGEST_WHOLE: u64 = 2 << 20;
/// Even an empty file counts for this much, which bounds the number of threads.
const LEAST_WEIGHT: u64 = 512 << 10;

static HELD: Budget = Budget::new(32 << 20);

/// Some files that will be asked for in their order, each by its place among the job's.
pub struct ReadAhead {
    plan: Arc<ReadPlan>,
    waiting: VecDeque<(usize, InputFile)>,
    running: VecDeque<Fetch>,
    /// The local files among those that are running. One that fails is opened again in its turn, and then gives the
    /// records before its damage.
    on_pool: Ordered<Option<Input>>,
    /// How many may be under way. Under a limit it starts from nothing, as the first file may be enough.
    window: usize,
}

struct Fetch {
    index: usize,
    /// `None` if it is on the pool.
    thread: Option<JoinHandle<Result<Input>>>,
    _claim: Claim,
}

impl ReadAhead {
    pub fn new<'a>(plan: &Arc<ReadPlan>, files: impl Iterator<Item = (usize, &'a InputFile)>) -> Self {
        let gains = |file: &InputFile| {
            let is_slow_to_open = |size| file.is_distant() || size <= BATCH_SIZE as u64 && has_helpers();
            file.size().is_some_and(is_slow_to_open) && plan.options.split.is_none()
        };
        Self {
            plan: plan.clone(),
            waiting: files
                .filter(|(_, file)| gains(file))
                .map(|(index, file)| (index, file.clone()))
                .collect(),
            running: VecDeque::new(),
            on_pool: Ordered::new(),
            window: if plan.options.query.limit.is_some() { 0 } else { REQUESTS_AT_ONCE },
        }
    }

    /// The file at `index`, if it was fetched ahead. Those before it are given up.
    pub fn take(&mut self, index: usize) -> Option<Result<Input>> {
        while let Some(fetch) = self.running.pop_front_if(|fetch| fetch.index < index) {
            if fetch.thread.is_none() {
                self.on_pool.take();
            }
        }
        while self.waiting.pop_front_if(|(waiting, _)| *waiting < index).is_some() {}
        while self.running.len() < self.window && self.start_next().is_some() {}
        self.window = REQUESTS_AT_ONCE.min(2 * self.window + 1);

        match self.running.pop_front_if(|fetch| fetch.index == index)?.thread {
            Some(thread) => Some(thread.join().unwrap_or_else(|payload| resume_unwind(payload))),
            None => self.on_pool.take()?.map(Ok),
        }
    }

    fn start_next(&mut self) -> Option<()> {
        let (_, file) = self.waiting.front()?;
        let weight = file.size().filter(|&size| size <= LARGEST_WHOLE).unwrap_or(0).max(LEAST_WEIGHT);
        if !HELD.has_room(weight) || !file.is_distant() && !self.on_pool.has_room(0) {
            return None;
        }
        let (index, file) = self.waiting.pop_front()?;
        let plan = self.plan.clone();
        let thread = if file.is_distant() {
            Some(thread::Builder::new().spawn(move || fetch(plan.input(&file)?)).ok()?)
        } else {
            self.on_pool.submit(0, move || plan.input(&file).and_then(fetch).ok());
            None
        };
        self.running.push_back(Fetch { index, thread, _claim: HELD.claim(weight) });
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
    // Only a read at the end shows that a sidecar has sums for more.
    input.peek(1)?;
    Ok(Input::from_bytes(input.name(), bytes))
}
