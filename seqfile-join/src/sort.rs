//! The external sort. Workers sort chunks that fit in a cache into runs, which are then merged.

use std::sync::Arc;

use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{Batch, Ordered, Pipeline, Records, Source};
use seqfile_core::{Result, Schema};

use crate::cursor::{Cursor, CursorSource, compare, with_checked_keys};
use crate::held::{HeldRun, MergedRuns, Slice};
use crate::merge::{Merge, reduce};
use crate::run::{Run, Scratch};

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
    fn sort(&self, order: &Order, mut run: HeldRun) -> HeldRun {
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
        entries.iter().map(record).for_each(|record| run.push(record.key(), record.value()));
        run
    }
}

/// The sorted runs so far, in the order of the input: first those on disk, then those in memory.
struct Runs {
    schema: Arc<Schema>,
    order: Order,
    memory: usize,
    scratch: Scratch,
    spilled: Vec<Run>,
    held: Vec<HeldRun>,
    held_size: usize,
    chunk: Chunk,
    sorting: Ordered<(HeldRun, Chunk)>,
    /// Batches whose records are in runs by now.
    spares: Vec<Batch>,
}

impl Runs {
    /// Takes the records of `batch`. A batch with few, as after a filter, is copied rather than kept.
    fn add(&mut self, batch: &mut Batch) -> Result<()> {
        let bytes: usize = batch.iter().map(|record| record.key().len() + record.value().len()).sum();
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
        let run = HeldRun::with_capacity(chunk.count, chunk.bytes);
        let order = self.order.clone();
        self.sorting.submit(weight, move || (chunk.sort(&order, run), chunk));
        Ok(())
    }

    /// Keeps the oldest run that is being sorted, and says whether there was one.
    fn collect(&mut self) -> Result<bool> {
        let Some((run, chunk)) = self.sorting.take() else { return Ok(false) };
        self.spares = chunk.batches;
        self.held_size += run.memory();
        self.held.push(run);
        if self.held_size > self.memory {
            let held = self.merge_held();
            self.spilled.push(Run::spill_all(Records::new(held), &self.scratch)?);
        }
        Ok(true)
    }

    fn merge_held(&mut self) -> MergedRuns {
        self.held_size = 0;
        MergedRuns::new(self.schema.clone(), std::mem::take(&mut self.held), self.order.clone())
    }

    fn finish(mut self) -> Result<Box<dyn Source>> {
        self.submit()?;
        while self.collect()? {}
        if self.spilled.is_empty() {
            return Ok(Box::new(self.merge_held()));
        }
        let spilled = reduce(self.spilled, &self.order, &self.scratch)?
            .into_iter()
            .map(|run| Box::new(run) as Box<dyn Cursor>);
        let all = spilled.chain(self.held.into_iter().map(|run| Box::new(Slice::whole(run)) as _)).collect();
        Ok(CursorSource::lazy(Schema::clone(&self.schema), move || Ok(Merge::new(all, self.order))))
    }
}

/// A source that sorts its input at the first read, so that a bad output is refused before the long work begins.
pub struct Sort {
    schema: Arc<Schema>,
    unsorted: Option<(Box<dyn Source>, Runs)>,
    sorted: Option<Box<dyn Source>>,
}

impl Sort {
    pub fn new(
        source: Box<dyn Source>,
        result: Schema,
        order: Order,
        memory: usize,
        scratch: Scratch,
    ) -> Self {
        let schema = Arc::new(result);
        let runs = Runs {
            schema: schema.clone(),
            order,
            memory: memory.max(MIN_MEMORY),
            scratch,
            spilled: Vec::new(),
            held: Vec::new(),
            held_size: 0,
            chunk: Chunk::default(),
            sorting: Ordered::new(),
            spares: Vec::new(),
        };
        Self { schema, unsorted: Some((source, runs)), sorted: None }
    }
}

impl Source for Sort {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if let Some((source, mut runs)) = self.unsorted.take() {
            let schema = source.schema().clone();
            let mut pipeline = Pipeline::new(with_checked_keys(source, schema));
            while let Some(batch) = pipeline.next_batch()? {
                runs.add(batch)?;
            }
            self.sorted = Some(runs.finish()?);
        }
        self.sorted.as_mut().map_or(Ok(false), |sorted| sorted.read(batch))
    }
}
