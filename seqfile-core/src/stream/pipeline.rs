//! The ordered parallel pipeline.

use std::sync::Arc;

use super::{Batch, Need, Ordered, Schema, Sequel, Source};
use crate::loss::BadRow;
use crate::{Error, Result};

/// Reads ahead in a source, runs each batch's deferred stages on the pool, and hands on batches and errors in
/// order. After an error it yields nothing more. It is itself a source, of batches with no work left.
pub struct Pipeline<S = Box<dyn Source>> {
    source: S,
    need: Need,
    running: Ordered<Batch>,
    current: Batch,
    /// What follows `current` before any running batch does.
    rest: Option<Box<Batch>>,
    failure: Option<Error>,
    is_drained: bool,
    /// Batches handed on since the start or the last seek. Reading ahead starts slowly, for callers that want little.
    delivered: usize,
    weight: usize,
}

impl<S: Source> Pipeline<S> {
    /// A pipeline that yields whole records.
    pub fn new(source: S) -> Self {
        Self {
            source,
            need: Need::Records,
            running: Ordered::new(),
            current: Batch::new(),
            rest: None,
            failure: None,
            is_drained: false,
            delivered: 0,
            weight: 0,
        }
    }

    /// Says how much of each record the caller looks at.
    pub fn with_need(self, need: Need) -> Self {
        Self { need, ..self }
    }

    /// The next batch, which may be empty, or `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<&mut Batch>> {
        self.current.truncate(0);
        if let Some(error) = self.failure.take() {
            (self.is_drained, self.running) = (true, Ordered::new());
            return Err(error);
        }

        let next = match self.rest.take() {
            Some(mut rest) => {
                rest.run_stages(self.need);
                Some(*rest)
            }
            None => {
                self.read_ahead();
                self.running.take()
            }
        };
        let Some(batch) = next else { return Ok(None) };

        self.current = batch;
        let Sequel { bad_rows, failure, rest } = self.current.take_sequel();
        self.rest = rest;
        self.failure = failure;
        bad_rows.into_iter().try_for_each(BadRow::keep)?;
        self.weight = self.current.weight();
        self.delivered += 1;
        Ok(Some(&mut self.current))
    }

    /// The next batch for the caller to keep, in exchange for a `spare` one whose buffers are used again at once.
    pub fn exchange(&mut self, spare: Batch) -> Result<Option<Batch>> {
        self.current = spare;
        Ok(self.next_batch()?.map(std::mem::take))
    }

    fn read_ahead(&mut self) {
        let most = if self.delivered < 2 { 1 } else { 2 };
        for _ in 0..most {
            if self.is_drained || !self.running.has_room(self.weight) {
                break;
            }

            let mut batch = std::mem::take(&mut self.current);
            match self.source.read(&mut batch) {
                Ok(true) => self.is_drained = batch.failure.is_some(),
                Ok(false) => {
                    self.is_drained = true;
                    break;
                }
                Err(error) => {
                    batch.begin(self.source.schema(), Default::default());
                    batch.fail(error);
                    self.is_drained = true;
                }
            }

            let need = self.need;
            self.running.submit_at(batch.home(), self.weight.max(batch.weight()), move || {
                batch.run_stages(need);
                batch
            });
        }
    }

    /// The batch that was handed on last.
    #[inline]
    pub(super) fn current(&self) -> &Batch {
        &self.current
    }

    /// The source, which is read ahead of what was handed on.
    pub fn source(&self) -> &S {
        &self.source
    }

    /// Forgets all that was read ahead, and gives the source to be moved elsewhere.
    pub(crate) fn restart(&mut self) -> &mut S {
        (self.running, self.rest, self.failure) = (Ordered::new(), None, None);
        (self.is_drained, self.delivered) = (false, 0);
        self.current.begin(self.source.schema(), Default::default());
        &mut self.source
    }
}

impl<S: Source> Source for Pipeline<S> {
    fn schema(&self) -> &Arc<Schema> {
        self.source.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        Ok(self.next_batch()?.map(|next| std::mem::swap(batch, next)).is_some())
    }
}

crate::debug_by_name!(Pipeline<S>);
