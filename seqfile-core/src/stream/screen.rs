//! Setting aside the records at which a batch's stages fail, whichever stage that is.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::{Batch, Need, Schema, Source, Stage};
use crate::loss::{BadRow, Losses, Stored};
use crate::{Error, ErrorKind, Result};

/// `source`, with each batch [screened](Batch::screen).
pub fn screen<S: Source>(source: S, losses: &Losses) -> impl Source + use<S> {
    Screened { source, losses: losses.clone() }
}

struct Screened<S> {
    source: S,
    losses: Losses,
}

impl<S: Source> Source for Screened<S> {
    fn schema(&self) -> &Arc<Schema> {
        self.source.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        self.source.read(batch).inspect(|_| batch.screen(&self.losses))
    }
}

impl Batch {
    /// If `losses` sets records aside, leaves out those at which any stage fails, even one that is added later.
    ///
    /// The stages may run more than once on a record, so they must have no effect outside the batch.
    pub fn screen(&mut self, losses: &Losses) {
        if losses.sets_aside() && !std::mem::replace(&mut self.is_screened, true) {
            self.stages.push_front(Arc::new(Screen(losses.clone())));
        }
    }
}

struct Screen(Losses);

/// A batch as it was, and the stages that were left on it.
struct Trial {
    records: Batch,
    stages: VecDeque<Arc<dyn Stage>>,
}

impl Stage for Screen {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let sequel = batch.take_sequel();
        let trial = Trial { stages: std::mem::take(&mut batch.stages), records: std::mem::take(batch) };
        let count = trial.records.len();

        *batch = trial.run(0..count)?;
        if batch.failure.as_ref().is_some_and(is_about_a_record) {
            let bad = failing_alone(count, |tried| trial.run(tried).map_or_else(Some, |run| run.failure));
            let is_good = |index: &usize| bad.binary_search_by_key(index, |(bad, _)| *bad).is_err();
            *batch = trial.run((0..count).filter(is_good))?;
            for (index, error) in bad {
                batch.bad_rows.push(trial.bad_row(index, error, &self.0)?);
            }
        }
        if batch.failure.is_none() {
            batch.rest = sequel.rest;
            batch.failure = sequel.failure;
        }
        Ok(())
    }
}

impl Trial {
    fn run(&self, indexes: impl IntoIterator<Item = usize>) -> Result<Batch> {
        let mut batch = self.records.select(indexes)?;
        batch.stages = self.stages.clone();
        batch.run_stages(Need::Records);
        Ok(batch)
    }

    fn bad_row(&self, index: usize, error: Error, losses: &Losses) -> Result<BadRow> {
        let stored = Stored::of_record(self.records.get(index))?;
        Ok(losses.bad_row(self.records.origin(), self.records.place(index), error, stored))
    }
}

/// Those of `count` records that fail on their own, given what `failure_of` says of runs of them. A run halves after a
/// failure and doubles after a success, so the work is linear however many there are.
pub fn failing_alone(
    count: usize,
    failure_of: impl Fn(Range<usize>) -> Option<Error>,
) -> Vec<(usize, Error)> {
    let mut bad = Vec::new();
    let mut start = 0;
    let mut size = count.div_ceil(2);
    while start < count {
        let tried = start..count.min(start + size);
        match failure_of(tried.clone()) {
            None => {
                start = tried.end;
                size *= 2;
            }
            Some(error) if !is_about_a_record(&error) => break,
            Some(_) if tried.len() > 1 => size = tried.len() / 2,
            Some(error) => {
                bad.push((start, error));
                start += 1;
            }
        }
    }
    bad
}

/// Whether leaving out the record that `error` names may mend it.
pub fn is_about_a_record(error: &Error) -> bool {
    use ErrorKind::*;
    (error.record().is_some() || error.line().is_some())
        && matches!(error.kind(), Value | Corrupt | Truncated | Limit | Unsupported)
}
