//! Records in key order, one at a time.

use std::cmp::Ordering;
use std::sync::Arc;

use seqfile_core::class::{Order, Rank};
use seqfile_core::stream::{Batch, Origin, Source, Staged};
use seqfile_core::{Result, Schema};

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

    /// Fills `batch` anew with its next records, which are of `schema`, and says whether there may be more.
    fn fill(&mut self, batch: &mut Batch, schema: &Arc<Schema>) -> bool {
        batch.begin(schema, Origin::default());
        batch.settle();
        let mut fill = || {
            while !batch.is_full() {
                if !self.advance()? {
                    return Ok(false);
                }
                let (key, value) = self.record();
                batch.push(key, value)?;
            }
            Ok(true)
        };
        fill().unwrap_or_else(|error| {
            batch.fail(error);
            false
        })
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

/// A cursor as a source.
pub struct CursorSource<C> {
    schema: Arc<Schema>,
    cursor: Option<C>,
}

impl<C> CursorSource<C> {
    pub fn new(schema: Arc<Schema>, cursor: C) -> Self {
        Self { schema, cursor: Some(cursor) }
    }
}

impl<C: Cursor> Source for CursorSource<C> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(cursor) = &mut self.cursor else { return Ok(false) };
        if !cursor.fill(batch, &self.schema) {
            self.cursor = None;
        }
        Ok(true)
    }
}
