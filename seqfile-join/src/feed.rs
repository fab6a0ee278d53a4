//! A sorted input, as batches that several ranges of keys can share.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{Batch, Pipeline, Source, Staged};
use seqfile_core::{Error, ErrorKind, Result, Schema};

use crate::cursor::{Cursor, compare, with_checked_keys};

/// A feed offers a record to cut at after about so many bytes.
const SAMPLE_STEP: usize = 8 << 10;

/// What a batch holds for each record besides its bytes.
const RECORD_OVERHEAD: usize = 24;

/// Some neighbouring records.
pub type Slice = (Arc<Batch>, Range<usize>);

/// Gives the next batch, in exchange for a spare one.
type Read = dyn FnMut(Batch) -> Result<Option<Batch>> + Send;

/// It stands on its *sample*: a record from which on nothing was handed out. The last of each batch is one.
#[derive(Default)]
pub struct Feed {
    source: Option<Box<Read>>,
    /// What the order is checked against from one batch to the next, unless it is sure.
    order: Option<Order>,
    /// The batches that are not yet handed out whole. The sample is in the last.
    held: VecDeque<Arc<Batch>>,
    /// The first record in the first of them that was not handed out.
    start: usize,
    /// The sample's index in the last of them, or the batch's length once there is no more.
    sample: usize,
    /// How many records lie between two samples of that batch, and about how many bytes.
    step: usize,
    step_size: usize,
    used: Used,
}

/// Batches that were handed out whole. Once no job reads one, any feed that shares these may fill it again.
#[derive(Clone, Default)]
pub struct Used(Arc<Mutex<Vec<Arc<Batch>>>>);

impl Used {
    fn spare(&self) -> Batch {
        let mut used = lock(&self.0);
        let free = used.iter().position(|batch| Arc::strong_count(batch) == 1);
        free.and_then(|place| Arc::into_inner(used.swap_remove(place))).unwrap_or_default()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unsorted() -> Error {
    Error::new(ErrorKind::Unsorted, "the key is smaller than the one before it")
        .hint("put the file in order with `seqtool sort`")
}

fn check_order(order: &Order, batch: &mut Batch) -> Result<()> {
    let mut last: (Rank, &[u8]) = (Rank::default(), &[]);
    let is_smaller = |key| {
        let rank = order.rank(key);
        let before = std::mem::replace(&mut last, (rank, key));
        compare(order, (before.0, rank), || (before.1, key)).is_gt()
    };
    let first_smaller =
        batch.iter().map(|record| record.key()).map(is_smaller).skip(1).position(|is_smaller| is_smaller);
    first_smaller.map_or(Ok(()), |index| Err(batch.cut_at(index + 1, unsorted())))
}

impl Feed {
    /// Records that are in order, and have no deferred work.
    pub fn of_batch(batch: Batch) -> Self {
        let mut feed = Self::default();
        feed.hold(batch.filled().len(), batch);
        feed
    }

    /// Likewise.
    pub fn of_reading(read: impl FnMut(Batch) -> Result<Option<Batch>> + Send + 'static) -> Self {
        Self { source: Some(Box::new(read)), ..Self::default() }
    }

    /// Records that must be of `schema` and in `order`.
    pub fn checked(source: Box<dyn Source>, schema: Arc<Schema>, order: &Order) -> Self {
        let of_batches = order.clone();
        let checked = Staged::new(with_checked_keys(source, schema), move |batch: &mut Batch| {
            check_order(&of_batches, batch)
        });
        let mut batches = Pipeline::new(checked);
        Self { order: Some(order.clone()), ..Self::of_reading(move |spare| batches.exchange(spare)) }
    }

    pub fn sharing(self, used: &Used) -> Self {
        Self { used: used.clone(), ..self }
    }

    /// The samples go by `size`, that of its records, and not by its buffers. So the cuts are the same in each run.
    fn hold(&mut self, size: usize, batch: Batch) {
        if !batch.is_empty() {
            let size = size + batch.len() * RECORD_OVERHEAD + size_of::<Batch>();
            let records = (batch.len() * SAMPLE_STEP / size).clamp(1, batch.len());
            (self.step, self.step_size) = (records, records * size / batch.len());
            self.sample = records - 1;
            self.held.push_back(Arc::new(batch));
        }
    }

    /// Reads on until it stands on a sample, or gives `false` if it has no more records.
    pub fn reach_sample(&mut self) -> Result<bool> {
        while self.held.back().is_none_or(|batch| self.sample == batch.len()) {
            let Some(mut source) = self.source.take() else { return Ok(false) };
            if let Some(mut batch) = source(self.used.spare())? {
                self.check_follows(&batch)?;
                let size = batch.sizes().sum();
                // A batch with few records, as after a filter, is copied rather than kept.
                if 8 * (size + batch.len() * RECORD_OVERHEAD) < batch.weight() {
                    batch = batch.select(0..batch.len())?;
                }
                self.hold(size, batch);
                self.source = Some(source);
            }
        }
        Ok(true)
    }

    fn check_follows(&self, batch: &Batch) -> Result<()> {
        match (&self.order, batch.iter().next()) {
            (Some(order), Some(first))
                if !self.held.is_empty() && order.compare(self.key(), first.key()).is_gt() =>
            {
                Err(batch.locate(0, unsorted()))
            }
            _ => Ok(()),
        }
    }

    /// The key of its sample, or of the last record that it has read.
    pub fn key(&self) -> &[u8] {
        self.held.back().map_or(&[], |batch| batch.get(self.sample.min(batch.len() - 1)).key())
    }

    /// Moves past its sample, and says about how many bytes that frees to be handed out.
    pub fn pass_sample(&mut self) -> usize {
        let last = self.held.back().map_or(0, |batch| batch.len() - 1);
        self.sample = if self.sample < last { last.min(self.sample + self.step) } else { last + 1 };
        self.step_size
    }

    /// Hands out the records before its sample whose keys `are_wanted`. Those must come before any others.
    pub fn take(&mut self, are_wanted: impl Fn(&[u8]) -> bool) -> Vec<Slice> {
        let mut slices = Vec::new();
        while let Some(batch) = self.held.front() {
            let is_last = self.held.len() == 1;
            let (mut low, mut high) = (self.start, if is_last { self.sample } else { batch.len() });
            while low < high {
                let middle = low.midpoint(high);
                if are_wanted(batch.get(middle).key()) { low = middle + 1 } else { high = middle }
            }
            if low > self.start {
                slices.push((batch.clone(), std::mem::replace(&mut self.start, low)..low));
            }
            if is_last || low < batch.len() {
                break;
            }
            lock(&self.used.0).extend(self.held.pop_front());
            self.start = 0;
        }
        slices
    }
}

/// The records of some slices in turn.
pub struct Slices<I> {
    slices: I,
    batch: Option<Arc<Batch>>,
    /// The records after the one that it stands on.
    rest: Range<usize>,
}

impl<I: Iterator<Item = Result<Slice>>> Slices<I> {
    pub fn new(slices: I) -> Self {
        Self { slices, batch: None, rest: 0..0 }
    }

    #[inline(never)]
    fn start_next(&mut self) -> Result<bool> {
        let Some((batch, range)) = self.slices.next().transpose()? else { return Ok(false) };
        // A merge reads more slices at once than the processor fetches ahead for, so each is touched as a whole.
        for record in range.clone().map(|index| batch.get(index)) {
            std::hint::black_box([record.key().first().copied(), record.value().last().copied()]);
        }
        self.rest = range.start + 1..range.end;
        self.batch = Some(batch);
        Ok(true)
    }
}

impl<I: Iterator<Item = Result<Slice>> + Send> Cursor for Slices<I> {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        if self.rest.next().is_some() { Ok(true) } else { self.start_next() }
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        let record = self.batch.as_ref().map(|batch| batch.get(self.rest.start - 1));
        record.map_or((&[], &[]), |record| (record.key(), record.value()))
    }
}
