//! Sorted inputs, cut into ranges of keys that workers merge or join side by side.
//!
//! The calling thread merges only the inputs' samples. After enough of them it cuts all inputs at the next.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};

use seqfile_core::class::Order;
use seqfile_core::stream::{BATCH_SIZE, Batch, Ordered, Source};
use seqfile_core::{Error, Result, Schema};

use crate::cursor::Cursor;
use crate::feed::{Feed, Slice, Slices, Used, lock};
use crate::merge::Merge;

/// Each input costs a search for each range, so ranges grow with their number.
const RANGE_SIZE_PER_INPUT: usize = 12 << 10;
const RANGE_SIZES: RangeInclusive<usize> = 2 * BATCH_SIZE..=2 << 20;
/// What a join makes of a range beyond so many batches is left to the calling thread.
const MOST_BATCHES: usize = 12;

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
    /// About how many bytes a range has.
    size: usize,
    next: Next,
    running: Ordered<Done>,
    /// What is left of the range that is being handed on.
    current: Done,
    spares: Vec<Batch>,
    /// How many batches the last range gave, and about how much memory it took with its input.
    batch_count: usize,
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

#[derive(Default)]
struct Done {
    batches: VecDeque<Batch>,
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
        self.feed.reach_sample()
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (self.feed.key(), &[])
    }
}

impl<C: Combine> Ranges<C> {
    pub fn new(schema: Arc<Schema>, feeds: Vec<Feed>, order: Order, combine: C) -> Self {
        let used = Used::default();
        Self {
            schema,
            order,
            combine: Arc::new(combine),
            size: (feeds.len() * RANGE_SIZE_PER_INPUT).clamp(*RANGE_SIZES.start(), *RANGE_SIZES.end()),
            feeds: feeds.into_iter().map(|feed| Arc::new(Mutex::new(feed.sharing(&used)))).collect(),
            next: Next::Range,
            running: Ordered::new(),
            current: Done::default(),
            spares: Vec::new(),
            batch_count: 0,
            weight: MOST_BATCHES * BATCH_SIZE,
        }
    }

    /// Each input's slices of the next range, and what follows it.
    fn cut(&self) -> (Vec<Vec<Slice>>, Next) {
        let mut feeds = Vec::from_iter(self.feeds.iter().map(|feed| lock(feed)));
        let (last, next) = self.pass_samples(&mut feeds);
        let Some(last) = last else { return (Vec::new(), next) };

        let key = feeds[last].key().to_vec();
        let takes_all = matches!(next, Next::End);
        let take = |(place, feed): (usize, &mut MutexGuard<'_, Feed>)| {
            let takes_equal = !C::NEEDS_WHOLE_KEYS && place <= last;
            feed.take(|other| {
                let order = self.order.compare(other, &key);
                takes_all || order.is_lt() || takes_equal && order.is_eq()
            })
        };
        let slices = Vec::from_iter(feeds.iter_mut().enumerate().map(take));
        // If nothing comes before that key, all the samples that were passed have it.
        let is_one_key = matches!(next, Next::Range) && slices.iter().all(Vec::is_empty);
        (slices, if is_one_key { Next::Key(key) } else { next })
    }

    /// Passes a range's worth of samples. It gives the feed of the last one that it saw, and what follows.
    fn pass_samples(&self, feeds: &mut [MutexGuard<'_, Feed>]) -> (Option<usize>, Next) {
        let samples = feeds.iter_mut().map(|feed| Samples { feed, is_started: false, passed: 0 });
        let mut samples = Merge::new(samples.collect(), self.order.clone());
        let mut last = None;
        let mut passed = 0;
        while passed < self.size {
            match samples.advance() {
                Ok(true) => {
                    passed += last.replace(samples.winner()).map_or(0, |left| samples.cursor(left).passed)
                }
                Ok(false) => return (last, Next::End),
                Err(error) => return (last, Next::Failure(error)),
            }
        }
        (last, Next::Range)
    }

    fn start_range(&mut self) {
        let slices;
        (slices, self.next) = self.cut();
        if slices.iter().all(Vec::is_empty) {
            return;
        }
        let (combine, schema) = (self.combine.clone(), self.schema.clone());
        let mut spares = self.spares.split_off(self.spares.len().saturating_sub(self.batch_count));
        let home = spares.last().map(Batch::home).unwrap_or_default();
        self.running.submit_at(home, self.weight, move || {
            let share = |slices: Vec<Slice>| Slices::new(Box::new(slices.into_iter().map(Ok)) as _);
            let mut cursor = combine.combine(slices.into_iter().map(share).collect());
            let mut batches = VecDeque::new();
            let mut has_more = true;
            while has_more && batches.len() < MOST_BATCHES {
                let mut batch = spares.pop().unwrap_or_default();
                has_more = cursor.fill(&mut batch, &schema);
                batches.push_back(batch);
            }
            Done { batches, rest: has_more.then(|| Box::new(cursor) as _) }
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
                    let has_more = feed.reach_sample()? && is_key(feed.key());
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
            if let Some(next) = self.current.batches.pop_front() {
                self.spares.push(std::mem::replace(batch, next));
                self.spares.truncate(MOST_BATCHES);
                return Ok(true);
            }
            if let Some(mut rest) = self.current.rest.take() {
                self.current.rest = rest.fill(batch, &self.schema).then_some(rest);
                return Ok(true);
            }
            // Two for each that is taken, so that the queue grows slowly.
            for _ in 0..2 {
                if matches!(self.next, Next::Range) && self.running.has_room(self.weight) {
                    self.start_range();
                }
            }
            if let Some(done) = self.running.take() {
                self.batch_count = done.batches.len();
                self.weight = 2 * done.batches.iter().map(Batch::weight).sum::<usize>().max(self.size);
                self.current = done;
                continue;
            }
            match std::mem::replace(&mut self.next, Next::Range) {
                Next::Range => {}
                Next::Key(key) => self.current.rest = Some(self.stream(&key)),
                Next::Failure(error) => return Err(error),
                Next::End => return Ok(false),
            }
        }
    }
}
