//! Sorted runs in memory, which workers merge side by side, a range of keys each.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{self, BATCH_SIZE, Batch, Need, Origin, Source};
use seqfile_core::{Result, Schema};

use crate::cursor::{Cursor, compare};
use crate::merge::Merge;

/// About how many bytes a range has.
const RANGE_SIZE: usize = 4 * BATCH_SIZE;
/// A run offers a record to cut at after so many bytes.
const SAMPLE_STEP: usize = 16 << 10;

/// Records in key order.
pub struct HeldRun {
    bytes: Vec<u8>,
    /// Where each record's key starts and its value, and where one more record would.
    starts: Vec<u32>,
    /// Some records' indexes.
    samples: Vec<u32>,
}

impl HeldRun {
    /// An empty run with room for `count` records of `size` bytes in all.
    pub fn with_capacity(count: usize, size: usize) -> Self {
        let mut starts = Vec::with_capacity(2 * count + 1);
        starts.push(0);
        Self { bytes: Vec::with_capacity(size), starts, samples: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        let steps = self.memory() / SAMPLE_STEP;
        for side in [key, value] {
            self.bytes.extend_from_slice(side);
            self.starts.push(self.bytes.len() as u32);
        }
        for _ in steps..self.memory() / SAMPLE_STEP {
            self.samples.push(self.len() as u32 - 1);
        }
    }

    #[inline]
    pub fn memory(&self) -> usize {
        self.bytes.len() + size_of_val(&self.starts[..])
    }

    fn len(&self) -> usize {
        self.starts.len() / 2
    }

    #[inline]
    fn record(&self, index: usize) -> (&[u8], &[u8]) {
        let starts = &self.starts[2 * index..][..3];
        self.bytes[starts[0] as usize..starts[2] as usize].split_at((starts[1] - starts[0]) as usize)
    }
}

/// Some neighbouring records of a run.
pub struct Slice {
    run: Arc<HeldRun>,
    /// Those after the one that it stands on.
    rest: Range<usize>,
}

impl Slice {
    pub fn whole(run: HeldRun) -> Self {
        Self { rest: 0..run.len(), run: Arc::new(run) }
    }
}

impl Cursor for Slice {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        let Some(index) = self.rest.next() else { return Ok(false) };
        // A merge reads more runs at once than the processor fetches ahead for, so the next record is touched now.
        let end = self.run.starts[2 * index + 2] as usize;
        std::hint::black_box([64, 128, 192].map(|ahead| self.run.bytes.get(end + ahead).copied()));
        Ok(true)
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.run.record(self.rest.start - 1)
    }
}

/// A record before which a range ends. Records order by their keys, then by their runs, and then by their places.
#[derive(Clone, Copy)]
struct Cut {
    rank: Rank,
    run: usize,
    index: usize,
}

struct Runs {
    runs: Vec<Arc<HeldRun>>,
    order: Order,
}

impl Runs {
    fn cut_at(&self, run: usize, index: usize) -> Cut {
        Cut { rank: self.order.rank(self.runs[run].record(index).0), run, index }
    }

    fn compare(&self, left: Cut, right: Cut) -> Ordering {
        let key = |cut: Cut| self.runs[cut.run].record(cut.index).0;
        let by_key = compare(&self.order, (left.rank, right.rank), || (key(left), key(right)));
        by_key.then((left.run, left.index).cmp(&(right.run, right.index)))
    }

    fn cuts(&self) -> Vec<Cut> {
        let of_run =
            |run: usize| self.runs[run].samples.iter().map(move |&index| self.cut_at(run, index as usize));
        let mut samples: Vec<_> = (0..self.runs.len()).flat_map(of_run).collect();
        samples.sort_unstable_by(|left, right| self.compare(*left, *right));
        samples.chunks_exact(RANGE_SIZE / SAMPLE_STEP).filter_map(|samples| samples.last().copied()).collect()
    }

    /// The index in `run` of the first record that is not before `cut`, given that none before `start` is.
    fn find(&self, run: usize, start: usize, cut: Cut) -> usize {
        let is_before = |index: usize| self.compare(self.cut_at(run, index), cut).is_lt();
        // Every range asks for the same few samples, so those are likely to be in the cache.
        let samples = &self.runs[run].samples;
        let next = samples.partition_point(|&index| (index as usize) < start || is_before(index as usize));
        let mut low = start.max(next.checked_sub(1).map_or(0, |last| samples[last] as usize));
        let mut high = samples.get(next).map_or(self.runs[run].len(), |&index| index as usize);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(middle) { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// Adds the records between two cuts, where `None` is either end.
    fn merge(&self, from: Option<Cut>, to: Option<Cut>, batch: &mut Batch) -> Result<()> {
        let slice = |run: usize| {
            let start = from.map_or(0, |cut| self.find(run, 0, cut));
            let end = to.map_or(self.runs[run].len(), |cut| self.find(run, start, cut));
            Slice { run: self.runs[run].clone(), rest: start..end }
        };
        let mut slices: Vec<_> = (0..self.runs.len()).map(slice).collect();
        batch.set_origin(Origin::unnamed(slices.iter().map(|slice| slice.rest.start as u64).sum()));
        slices.retain(|slice| !slice.rest.is_empty());

        let mut merged = Merge::new(slices, self.order.clone());
        while merged.advance()? {
            let (key, value) = merged.record();
            batch.push(key, value)?;
        }
        Ok(())
    }
}

/// The records of some runs in key order, with ties going to the earlier run. Each batch is merged by a deferred stage.
pub struct MergedRuns {
    schema: Arc<Schema>,
    runs: Arc<Runs>,
    /// `None` stands for the start and for the end.
    cuts: Vec<Option<Cut>>,
    next: usize,
}

impl MergedRuns {
    pub fn new(schema: Arc<Schema>, runs: Vec<HeldRun>, order: Order) -> Self {
        let runs = Runs { runs: runs.into_iter().map(Arc::new).collect(), order };
        let cuts = [None].into_iter().chain(runs.cuts().into_iter().map(Some)).chain([None]).collect();
        Self { schema, runs: Arc::new(runs), cuts, next: 0 }
    }
}

impl Source for MergedRuns {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(&[from, to]) = self.cuts[self.next..].first_chunk() else { return Ok(false) };
        self.next += 1;
        let runs = self.runs.clone();
        batch.begin(&self.schema, Origin::default());
        batch.defer_unpacking(
            Need::Count,
            Arc::new(stream::stage(Need::Count, move |batch| runs.merge(from, to, batch))),
        );
        Ok(true)
    }
}
