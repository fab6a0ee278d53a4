//! Records in key order, one at a time.

use std::cmp::Ordering;
use std::sync::Arc;

use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{Batch, Origin, Records, Source, Staged};
use seqfile_core::{Error, ErrorKind, Result, Schema};

/// Stands before its first record until it is advanced.
pub trait Cursor: Send {
    /// Moves on, or gives `false` at the end.
    fn advance(&mut self) -> Result<bool>;

    /// The key and the value that it stands on.
    fn record(&self) -> (&[u8], &[u8]);

    /// Moves on, and gives the rank of the key, or `None` at the end.
    #[inline]
    fn advance_to_rank(&mut self, order: &Order) -> Result<Option<Rank>> {
        Ok(self.advance()?.then(|| order.rank(self.record().0)))
    }
}

impl Cursor for Box<dyn Cursor> {
    fn advance(&mut self) -> Result<bool> {
        (**self).advance()
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (**self).record()
    }

    fn advance_to_rank(&mut self, order: &Order) -> Result<Option<Rank>> {
        (**self).advance_to_rank(order)
    }
}

impl<S: Source> Cursor for Records<S> {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        Ok(self.read()?.is_some())
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.current().map_or((&[], &[]), |record| (record.key(), record.value()))
    }
}

/// Compares two keys by their ranks, and looks at the keys themselves only if it must.
#[inline(always)]
pub fn compare<'a>(
    order: &Order,
    ranks: (Rank, Rank),
    keys: impl FnOnce() -> (&'a [u8], &'a [u8]),
) -> Ordering {
    match ranks.0.cmp(&ranks.1) {
        Ordering::Equal if !ranks.0.is_whole_key() => {
            let (left, right) = keys();
            order.compare(left, right)
        }
        decided => decided,
    }
}

/// `source`, held to `schema`, with keys that are fit to compare.
pub fn with_checked_keys<S: Source>(source: S, schema: Arc<Schema>) -> Staged<S> {
    Staged::new(source, move |batch: &mut Batch| {
        batch.expect_schema(&schema)?;
        batch.try_for_each(|record| schema.key().check(record.key()))
    })
}

/// An input that must be sorted already.
pub struct Sorted {
    records: Records<Staged<Box<dyn Source>>>,
    order: Order,
    last_rank: Rank,
    /// Kept only where the rank does not tell all.
    last_key: Vec<u8>,
}

impl Sorted {
    pub fn new(source: Box<dyn Source>, schema: Arc<Schema>, order: Order) -> Self {
        let records = Records::new(with_checked_keys(source, schema));
        Self { records, order, last_rank: Rank::default(), last_key: Vec::new() }
    }
}

impl Cursor for Sorted {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        let Some(record) = self.records.read()? else { return Ok(false) };
        let rank = self.order.rank(record.key());
        if compare(&self.order, (self.last_rank, rank), || (&self.last_key, record.key())).is_gt() {
            let error = Error::new(ErrorKind::Unsorted, "the key is smaller than the one before it");
            return Err(self.records.locate(error.hint("put the file in order with `seqtool sort`")));
        }

        self.last_rank = rank;
        if !rank.is_whole_key() {
            record.key().clone_into(&mut self.last_key);
        }
        Ok(true)
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        self.records.record()
    }

    #[inline]
    fn advance_to_rank(&mut self, _: &Order) -> Result<Option<Rank>> {
        Ok(self.advance()?.then_some(self.last_rank))
    }
}

/// A cursor as a source.
pub struct CursorSource<F, C> {
    schema: Arc<Schema>,
    start: Option<F>,
    cursor: Option<C>,
    count: u64,
}

impl<F: FnOnce() -> Result<C> + Send + 'static, C: Cursor + 'static> CursorSource<F, C> {
    /// `start` runs at the first read, so that a bad output is refused before the long work begins.
    pub fn lazy(schema: Schema, start: F) -> Box<dyn Source> {
        Box::new(Self { schema: Arc::new(schema), start: Some(start), cursor: None, count: 0 })
    }

    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        if let Some(start) = self.start.take() {
            self.cursor = Some(start()?);
        }
        let Some(cursor) = &mut self.cursor else { return Ok(()) };

        while !batch.is_full() {
            if !cursor.advance()? {
                self.cursor = None;
                break;
            }
            let (key, value) = cursor.record();
            batch.push(key, value)?;
        }
        Ok(())
    }
}

impl<F: FnOnce() -> Result<C> + Send + 'static, C: Cursor + 'static> Source for CursorSource<F, C> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.start.is_none() && self.cursor.is_none() {
            return Ok(false);
        }
        batch.begin(&self.schema, Origin::unnamed(self.count));
        self.fill(batch).unwrap_or_else(|error| batch.fail(error));
        self.count += batch.len() as u64;
        Ok(true)
    }
}
