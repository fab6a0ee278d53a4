//! A source read one record at a time.

use std::sync::Arc;

use super::{Batch, Pipeline, Record, Schema, Source, Whereabouts};
use crate::{Error, Result};

/// A cursor over the records of a source. Each is borrowed until the cursor moves on.
pub struct Records<S = Box<dyn Source>> {
    pipeline: Pipeline<S>,
    /// The index of the next record in the pipeline's current batch.
    next: usize,
}

impl<S: Source> Records<S> {
    /// A cursor that stands before the first record.
    pub fn new(source: S) -> Self {
        Self::from(Pipeline::new(source))
    }

    /// What the records are.
    pub fn schema(&self) -> &Arc<Schema> {
        self.pipeline.schema()
    }

    /// Moves on, and gives the record, or `None` at the end.
    #[inline]
    pub fn read(&mut self) -> Result<Option<Record<'_>>> {
        while self.next >= self.batch().len() {
            self.next = 0;
            if self.pipeline.next_batch()?.is_none() {
                return Ok(None);
            }
        }
        self.next += 1;
        Ok(self.current())
    }

    /// What [`read`](Self::read) gave last.
    #[inline]
    pub fn current(&self) -> Option<Record<'_>> {
        let index = self.next.checked_sub(1)?;
        let batch = self.batch();
        Some(batch.get(index).at(Whereabouts::InBatch(batch.origin(), batch.place(index))))
    }

    /// Adds to `error` the file, place and number of the current record.
    pub fn locate(&self, error: Error) -> Error {
        match self.next.checked_sub(1) {
            Some(index) => self.batch().locate(index, error),
            None => error,
        }
    }

    #[inline]
    fn batch(&self) -> &Batch {
        self.pipeline.current()
    }

    /// The offset in a SequenceFile from which the next record is read, unless the source still stands there.
    pub(crate) fn next_offset(&self) -> Option<u64> {
        self.batch().offset_of(self.next)
    }

    pub(crate) fn source(&self) -> &S {
        self.pipeline.source()
    }

    pub(crate) fn restart(&mut self) -> &mut S {
        self.next = 0;
        self.pipeline.restart()
    }
}

impl<S: Source> From<Pipeline<S>> for Records<S> {
    fn from(pipeline: Pipeline<S>) -> Self {
        Self { pipeline, next: 0 }
    }
}

crate::debug_by_name!(Records<S>);
