//! Sorted inputs, cut into ranges of keys that workers merge or join side by side.
//!
//! The calling thread merges only the inputs' samples. After enough of them it cuts all inputs at the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seqfile_core::class::Order;
use seqfile_core::stream::{BATCH_SIZE, Batch, Ordered, Origin, Source};
use seqfile_core::{Error, Result, Schema};

use crate::cursor::Cursor;
use crate::feed::{Feed, Slice, Slices};
use crate::merge::Merge;

/// Each input costs a search for each range, so ranges grow with their number.
const RANGE_SIZE_PER_INPUT: usize = 16 << 10;
const MAX_RANGE_SIZE: usize = 2 << 20;
/// What a join makes of one range beyond this is left to the calling thread, a batch at a time.
const MAX_RESULT_SIZE: usize = 4 << 20;

/// One input's records in a range.
pub type Share = Slices<Box<dyn Iterator<Item = Result<Slice>> + Send>>;

/// What is done with each range.
pub trait Combine: Send + Sync + 'static {
    /// Whether a range must have all the records of its keys. If not, equal keys go in the order of the inputs.
    const NEEDS_WHOLE_KEYS: bool;

    /// The result for one range, from each input's share of it.
    fn combine(&self, shares: Vec<Share>) -> impl Cursor + 'static;
}

pub struct Ranges<C> {
    schema: Arc<Schema>,
    order: Order,
    combine: Arc<C>,
    feeds: Vec<Arc<Mutex<Feed>>>,
    next: Next,
    running: Ordered<Done>,
    /// What is left of the range that was handed on last.
    rest: Option<Box<dyn Cursor>>,
    spares: Vec<Batch>,
    weight: usize,
}

/// What follows the ranges that are running.
enum Next {
    Range,
    /// A key with too many records for a range.
    Key(Vec<u8>),
    Failure(Error),
    End,
}

struct Done {
    batch: Batch,
    rest: Option<Box<dyn Cursor>>,
}

/// A feed's samples, from the one that it stands on.
struct Samples<'a> {
    feed: &'a mut Feed,
    is_started: bool,
    /// About how many bytes lay before the sample that it left last.
    passed: usize,
}

impl Cursor for Samples<'_> {
    fn advance(&mut self) -> Result<bool> {
        if std::mem::replace(&mut self.is_started, true) {
            self.passed = self.feed.pass_sample();
        }
        Ok(self.feed.sample()?.is_some())
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (self.feed.key(), &[])
    }
}

fn lock(feed: &Mutex<Feed>) -> MutexGuard<'_, Feed> {
    feed.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<C: Combine> Ranges<C> {
    pub fn new(schema: Arc<Schema>, feeds: Vec<Feed>, order: Order, combine: C) -> Self {
        Self {
            schema,
            order,
            combine: Arc::new(combine),
            feeds: feeds.into_iter().map(|feed| Arc::new(Mutex::new(feed))).collect(),
            next: Next::Range,
            running: Ordered::new(),
            rest: None,
            spares: Vec::new(),
            weight: BATCH_SIZE,
        }
    }

    /// Each input's slices of the next range, and what follows it.
    fn cut(&self) -> (Vec<Vec<Slice>>, Next) {
        let mut feeds = Vec::from_iter(self.feeds.iter().map(|feed| lock(feed)));
        let mut last = None;
        let has_more = self.pass_samples(&mut feeds, &mut last);
        let Some(last) = last else {
            return (Vec::new(), has_more.map_or_else(Next::Failure, |_| Next::End));
        };

        let key = feeds[last].key().to_vec();
        let is_end = matches!(has_more, Ok(false));
        let take = |(place, feed): (usize, &mut MutexGuard<'_, Feed>)| {
            let takes_equal = !C::NEEDS_WHOLE_KEYS && place <= last;
            feed.take(|other| {
                let order = self.order.compare(other, &key);
                is_end || order.is_lt() || takes_equal && order.is_eq()
            })
        };
        let slices = Vec::from_iter(feeds.iter_mut().enumerate().map(take));
        let next = match has_more {
            Ok(true) if slices.iter().all(Vec::is_empty) => Next::Key(key),
            Ok(true) => Next::Range,
            Ok(false) => Next::End,
            Err(error) => Next::Failure(error),
        };
        (slices, next)
    }

    /// Passes a range's worth of samples, or gives `false` at their end. `last` becomes the feed of the last one seen.
    fn pass_samples(&self, feeds: &mut [MutexGuard<'_, Feed>], last: &mut Option<usize>) -> Result<bool> {
        let size = (feeds.len() * RANGE_SIZE_PER_INPUT).clamp(2 * BATCH_SIZE, MAX_RANGE_SIZE);
        let samples = feeds.iter_mut().map(|feed| Samples { feed, is_started: false, passed: 0 });
        let mut samples = Merge::new(samples.collect(), self.order.clone());
        let mut passed = 0;
        while samples.advance()? {
            passed += last.map_or(0, |last| samples.cursor(last).passed);
            *last = Some(samples.winner());
            if passed >= size {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn start_range(&mut self) {
        let slices;
        (slices, self.next) = self.cut();
        if slices.iter().all(Vec::is_empty) {
            return;
        }
        let combine = self.combine.clone();
        let mut batch = self.spares.pop().unwrap_or_default();
        batch.begin(&self.schema, Origin::default());
        self.running.submit_at(batch.home(), 2 * self.weight, move || {
            let share = |slices: Vec<Slice>| Slices::new(Box::new(slices.into_iter().map(Ok)) as _);
            let mut cursor = combine.combine(slices.into_iter().map(share).collect());
            let has_more = cursor.fill(&mut batch, MAX_RESULT_SIZE);
            Done { batch, rest: has_more.then(|| Box::new(cursor) as _) }
        });
    }

    /// The result for `key`, which reads the inputs as it goes.
    fn stream(&self, key: &[u8]) -> Box<dyn Cursor> {
        let share = |feed: &Arc<Mutex<Feed>>| {
            let (feed, order, key) = (feed.clone(), self.order.clone(), key.to_vec());
            let mut taken = Vec::new().into_iter();
            let mut next = move || {
                let mut feed = lock(&feed);
                let is_key = |other: &[u8]| order.compare(other, &key).is_eq();
                while taken.len() == 0 {
                    let has_more = feed.sample()?.is_some_and(is_key);
                    taken = feed.take(is_key).into_iter();
                    if !has_more {
                        break;
                    }
                    feed.pass_sample();
                }
                Ok(taken.next())
            };
            Slices::new(Box::new(std::iter::from_fn(move || next().transpose())) as _)
        };
        Box::new(self.combine.combine(self.feeds.iter().map(share).collect()))
    }
}

/// Its batches have no origin.
impl<C: Combine> Source for Ranges<C> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            if let Some(rest) = &mut self.rest {
                batch.begin(&self.schema, Origin::default());
                if !rest.fill(batch, BATCH_SIZE) {
                    self.rest = None;
                }
                return Ok(true);
            }
            // Two for each that is taken, so that the queue grows slowly.
            for _ in 0..2 {
                if matches!(self.next, Next::Range) && self.running.has_room(2 * self.weight) {
                    self.start_range();
                }
            }
            if let Some(done) = self.running.take() {
                self.weight = done.batch.weight().max(BATCH_SIZE);
                self.rest = done.rest;
                self.spares.push(std::mem::replace(batch, done.batch));
                return Ok(true);
            }
            match std::mem::replace(&mut self.next, Next::Range) {
                Next::Range => {}
                Next::Key(key) => self.rest = Some(self.stream(&key)),
                Next::Failure(error) => return Err(error),
                Next::End => return Ok(false),
            }
        }
    }
}
