//! Taking a table's batches through their steps, on the pool and in order.

use std::sync::Arc;

use seqfile_core::loss::{BadRow, Losses};
use seqfile_core::stream::{Home, Need, Ordered, failing_alone, is_about_a_record};
use seqfile_core::{Error, Result};

use crate::TableBatch;
use crate::array::{RowError, RowResult};
use crate::spares::Lent;

/// A batch of more cells is cut up, since a null takes room in a column even where it takes none in the file.
const MAX_CELLS: usize = 1 << 19;

pub(crate) type Step<T = ()> = Arc<dyn Fn(&mut TableBatch) -> RowResult<T> + Send + Sync>;

/// A batch, and the steps that are left to do on it.
pub(crate) struct Job {
    pub start: Start,
    pub steps: Vec<Step>,
    /// The most columns that its rows will have.
    pub width: usize,
    /// It says whether rows that fail are set aside.
    pub losses: Losses,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
pub(crate) enum Start {
    Rows(TableBatch),
    /// They may have deferred stages of their own.
    Records(Lent),
    Failure(Error),
}

/// What came of a job.
struct Done<T> {
    made: Option<T>,
    bad_rows: Vec<BadRow>,
    failure: Option<Error>,
    /// What follows before any other job does, unless this one failed.
    rest: Vec<Job>,
    weight: usize,
}

impl Job {
    fn weight(&self) -> usize {
        match &self.start {
            Start::Rows(batch) => batch.weight(),
            Start::Records(records) => records.weight(),
            Start::Failure(_) => 0,
        }
    }

    fn home(&self) -> Home {
        if let Start::Records(records) = &self.start { records.home() } else { Home::default() }
    }

    fn run<T>(self, last_step: &Step<T>) -> Done<T> {
        let Self { start, steps, width, losses } = self;
        let mut done = Done { made: None, bad_rows: Vec::new(), failure: None, rest: Vec::new(), weight: 0 };
        let mut rest = Vec::new();
        let mut batch = match start {
            Start::Failure(error) => return Done { failure: Some(error), ..done },
            Start::Rows(batch) => batch,
            Start::Records(mut records) => {
                if records.origin().name().is_some() {
                    records.screen(&losses);
                }
                let sequel = records.finish(Need::Records);
                done.bad_rows = sequel.bad_rows;
                rest.extend(sequel.failure.map(Start::Failure));
                rest.extend(sequel.rest.map(|records| Start::Records((*records).into())));
                TableBatch::of_lent(records)
            }
        };

        let rest =
            cut_off(&mut batch, MAX_CELLS.div_ceil(width.max(1))).into_iter().map(Start::Rows).chain(rest);
        done.rest =
            rest.map(|start| Self { start, steps: steps.clone(), width, losses: losses.clone() }).collect();
        if steps.iter().all(|step| done.attempt(&mut batch, step, &losses).is_some()) {
            done.made = done.attempt(&mut batch, last_step, &losses);
        }
        done.weight = batch.weight();
        done
    }
}

/// Leaves `batch` with at most `most` rows, and gives the others in batches of as many.
fn cut_off(batch: &mut TableBatch, most: usize) -> Vec<TableBatch> {
    if batch.len() <= most {
        return Vec::new();
    }
    let later = Vec::from_iter(most as u32..batch.len() as u32);
    let pieces = later.chunks(most).map(|indexes| batch.select(indexes)).collect();
    batch.truncate(most);
    pieces
}

impl<T> Done<T> {
    /// What `step` makes of the rows that it does not fail at, or of those before the first that it does.
    fn attempt<M>(&mut self, batch: &mut TableBatch, step: &Step<M>, losses: &Losses) -> Option<M> {
        let mut may_set_aside = losses.sets_aside() && batch.origin().name().is_some();
        loop {
            let RowError { row, error } = match step(batch) {
                Ok(made) => return Some(made),
                Err(failed) => failed,
            };
            if batch.is_empty() {
                self.failure.get_or_insert(batch.origin().locate_input(error));
                return None;
            }
            let error = batch.locate(row, error);
            if !(std::mem::take(&mut may_set_aside) && is_about_a_record(&error)) {
                batch.truncate(row);
                self.failure = Some(error);
            } else if let Err(error) = self.set_aside(batch, step, losses) {
                self.failure = Some(error);
                return None;
            }
        }
    }

    fn set_aside<M>(&mut self, batch: &mut TableBatch, step: &Step<M>, losses: &Losses) -> Result<()> {
        let bad = failing_alone(batch.len(), |tried| {
            let mut some = batch.select(&Vec::from_iter(tried.start as u32..tried.end as u32));
            step(&mut some).err().map(|RowError { row, error }| some.locate(row, error))
        });
        let mut is_bad = vec![false; batch.len()];
        for (index, error) in bad {
            is_bad[index] = true;
            self.bad_rows.push(batch.bad_row(index, error, losses)?);
        }
        batch.retain(|index| !is_bad[index]);
        Ok(())
    }
}

/// What was made of each batch of a table, in order. After an error it yields nothing more.
pub struct Results<T> {
    jobs: Option<Box<dyn Iterator<Item = Job> + Send>>,
    last_step: Step<T>,
    running: Ordered<Done<T>>,
    /// The jobs that the last one left.
    rest: Option<Box<Self>>,
    failure: Option<Error>,
    /// Reading ahead starts slowly, for callers that want little.
    delivered: usize,
    /// What the last job held at its end, and so the next will.
    weight: usize,
}

impl<T: Send + 'static> Results<T> {
    pub(crate) fn new(jobs: Box<dyn Iterator<Item = Job> + Send>, last_step: Step<T>) -> Self {
        Self {
            jobs: Some(jobs),
            last_step,
            running: Ordered::new(),
            rest: None,
            failure: None,
            delivered: 0,
            weight: 0,
        }
    }

    fn read_ahead(&mut self) {
        let most = if self.delivered < 2 { 1 } else { 2 };
        for _ in 0..most {
            if !self.running.has_room(self.weight) {
                return;
            }
            let job = self.jobs.as_mut().and_then(Iterator::next);
            if job.as_ref().is_none_or(|job| matches!(job.start, Start::Failure(_))) {
                self.jobs = None;
            }
            let Some(job) = job else { return };
            let last_step = self.last_step.clone();
            self.running.submit_at(job.home(), self.weight.max(job.weight()), move || job.run(&last_step));
        }
    }

    fn try_next(&mut self) -> Result<Option<T>> {
        loop {
            self.failure.take().map_or(Ok(()), Err)?;
            if let Some(made) = self.rest.as_mut().and_then(Iterator::next) {
                return made.map(Some);
            }
            self.read_ahead();
            let Some(mut done) = self.running.take() else { return Ok(None) };
            self.delivered += 1;
            self.weight = done.weight;
            self.failure = done.failure;
            self.rest = (!done.rest.is_empty())
                .then(|| Box::new(Self::new(Box::new(done.rest.into_iter()), self.last_step.clone())));

            done.bad_rows.sort_by_key(|row| row.number);
            done.bad_rows.into_iter().try_for_each(BadRow::keep)?;
            if done.made.is_some() {
                return Ok(done.made);
            }
        }
    }
}

impl<T: Send + 'static> Iterator for Results<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let next = self.try_next();
        if next.is_err() {
            self.jobs = None;
            self.rest = None;
            self.running = Ordered::new();
        }
        next.transpose()
    }
}

seqfile_core::debug_by_name!(Results<T>);
