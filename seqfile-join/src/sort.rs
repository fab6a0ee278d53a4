//! The external sort. Workers sort chunks that fit in a cache into runs, which are then merged.

use seqfile_core::Result;
use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{Batch, Ordered, Pipeline, Source};

use crate::cursor::{compare, with_checked_keys};
use crate::feed::Feed;
use crate::merge::Merger;
use crate::ranges::Ranges;
use crate::spill::spill;

const MAX_CHUNK_SIZE: usize = 2 << 20;
/// Below this, spilling would only waste time: the process needs far more anyway.
const MIN_MEMORY: usize = 4 << 10;

/// Batches in the order of the input.
#[derive(Default)]
struct Chunk {
    batches: Vec<Batch>,
    count: usize,
    bytes: usize,
}

/// A record's key, and its place in its chunk.
struct Entry {
    rank: Rank,
    batch: u32,
    index: u32,
}

impl Chunk {
    fn size(&self) -> usize {
        self.bytes + self.count * size_of::<Entry>()
    }

    fn weight(&self) -> usize {
        self.size() + self.batches.iter().map(Batch::weight).sum::<usize>()
    }

    /// Copies the records to `run`, in key order.
    fn sort(&self, order: &Order, mut run: Batch) -> Result<Batch> {
        let mut entries = Vec::with_capacity(self.count);
        for (records, batch) in self.batches.iter().zip(0..) {
            entries.extend(records.iter().zip(0..).map(|(record, index)| Entry {
                rank: order.rank(record.key()),
                batch,
                index,
            }));
        }
        let record = |entry: &Entry| self.batches[entry.batch as usize].get(entry.index as usize);
        // Ranks alone compare without a branch, so ties are settled afterwards.
        entries.sort_unstable_by_key(|entry| entry.rank);
        for tied in entries.chunk_by_mut(|left, right| left.rank == right.rank) {
            tied.sort_unstable_by(|left, right| {
                compare(order, (left.rank, right.rank), || (record(left).key(), record(right).key()))
                    .then((left.batch, left.index).cmp(&(right.batch, right.index)))
            });
        }
        entries.iter().map(record).try_for_each(|record| run.push(record.key(), record.value())).map(|()| run)
    }
}

/// The sorted runs so far, in the order of the input: first those on disk, then those in memory.
struct Runs {
    merger: Merger,
    memory: usize,
    spilled: Vec<Feed>,
    held: Vec<Feed>,
    held_size: usize,
    chunk: Chunk,
    sorting: Ordered<(Result<Batch>, Chunk)>,
    /// Batches whose records are in runs by now.
    spares: Vec<Batch>,
}

impl Runs {
    /// Takes the records of `batch`. A batch with few, as after a filter, is copied rather than kept.
    fn add(&mut self, batch: &mut Batch) -> Result<()> {
        let bytes: usize = batch.sizes().sum();
        self.chunk.count += batch.len();
        self.chunk.bytes += bytes;
        if 4 * (bytes + batch.len() * size_of::<Entry>()) >= batch.weight() {
            self.chunk.batches.push(std::mem::replace(batch, self.spares.pop().unwrap_or_default()));
        } else if !batch.is_empty() {
            self.chunk.batches.push(batch.select(0..batch.len())?);
        }
        if self.chunk.size() >= MAX_CHUNK_SIZE.min(self.memory / 2) { self.submit() } else { Ok(()) }
    }

    fn submit(&mut self) -> Result<()> {
        let chunk = std::mem::take(&mut self.chunk);
        let weight = chunk.weight();
        while !self.sorting.has_room(weight) {
            self.collect()?;
        }
        // Allocators keep freed memory for the thread that asked for it, so one thread asks for all runs.
        let mut run = Batch::new();
        run.reserve(chunk.count, chunk.bytes);
        let order = self.merger.order.clone();
        self.sorting.submit(weight, move || (chunk.sort(&order, run), chunk));
        Ok(())
    }

    /// Keeps the oldest run that is being sorted, and says whether there was one.
    fn collect(&mut self) -> Result<bool> {
        let Some((run, chunk)) = self.sorting.take() else { return Ok(false) };
        self.spares = chunk.batches;
        let run = run?;
        self.held_size += run.weight();
        self.held.push(Feed::of_batch(run));
        if self.held_size > self.memory {
            self.held_size = 0;
            let held = self.merger.merge(std::mem::take(&mut self.held));
            self.spilled.push(spill(held, &self.merger.scratch)?);
        }
        Ok(true)
    }

    fn finish(mut self) -> Result<Ranges<Merger>> {
        self.submit()?;
        while self.collect()? {}
        let mut all = self.merger.reduce(self.spilled)?;
        all.extend(self.held);
        Ok(self.merger.merge(all))
    }
}

/// Reads all of `source`, and gives its records in order.
pub fn sort(source: Box<dyn Source>, merger: Merger, memory: usize) -> Result<Ranges<Merger>> {
    let mut runs = Runs {
        merger,
        memory: memory.max(MIN_MEMORY),
        spilled: Vec::new(),
        held: Vec::new(),
        held_size: 0,
        chunk: Chunk::default(),
        sorting: Ordered::for_long_jobs(),
        spares: Vec::new(),
    };
    let schema = source.schema().clone();
    let mut pipeline = Pipeline::new(with_checked_keys(source, schema));
    while let Some(batch) = pipeline.next_batch()? {
        runs.add(batch)?;
    }
    runs.finish()
}
