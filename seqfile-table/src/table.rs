//! A stream of rows.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::stream::Source;
use seqfile_core::{Error, Result, Schema};

use crate::array::RowResult;
use crate::run::{Job, Results, Start, Step};
use crate::spares::Spares;
use crate::{Rows, TableBatch, TableSchema};

/// Rows under one schema, a batch at a time.
///
/// Its source only cuts the input into batches. Each operator adds a *step*, and [`run`](Self::run) has one thread take
/// a batch through all of them. A step that fails names the row, and leaves the batch as it was. It is then tried
/// again without that row if bad rows are set aside, or else with the rows before it.
pub struct Table {
    schema: TableSchema,
    jobs: Box<dyn Iterator<Item = Job> + Send>,
}

impl Table {
    /// The rows of `batches`, up to their first error. As records, they are of `schema`.
    pub fn new(
        schema: &Arc<Schema>,
        batches: impl Iterator<Item = Result<TableBatch>> + Send + 'static,
    ) -> Self {
        Self::of_starts(schema, batches.map(|batch| batch.map_or_else(Start::Failure, Start::Rows)))
    }

    /// The columns of any records. None is decoded until a step asks for it, and [`encode`](Self::encode) gives the
    /// same bytes back unless a step has replaced them.
    pub fn decode(mut records: impl Source + 'static) -> Self {
        let schema = records.schema().clone();
        let spares = Spares::default();
        let read = move || {
            let mut batch = spares.lend();
            match records.read(&mut batch) {
                Ok(has_more) => has_more.then_some(Start::Records(batch)),
                Err(error) => Some(Start::Failure(error)),
            }
        };
        Self::of_starts(&schema, std::iter::from_fn(read))
    }

    fn of_starts(schema: &Arc<Schema>, starts: impl Iterator<Item = Start> + Send + 'static) -> Self {
        let schema = TableSchema::new(schema);
        let width = schema.fields().len();
        let losses = schema.records().losses().clone();
        let jobs = starts.map(move |start| Job { start, steps: Vec::new(), width, losses: losses.clone() });
        Self { schema, jobs: Box::new(jobs) }
    }

    /// The rows of `tables` in turn. Each batch keeps the schema of its own table.
    pub fn chain(schema: &Arc<Schema>, tables: impl Iterator<Item = Result<Self>> + Send + 'static) -> Self {
        let united = schema.clone();
        let jobs =
            tables.flat_map(move |table| table.unwrap_or_else(|error| Self::failed(&united, error)).jobs);
        Self { schema: TableSchema::new(schema), jobs: Box::new(jobs) }.with_schema(schema)
    }

    fn failed(schema: &Arc<Schema>, error: Error) -> Self {
        Self::new(schema, std::iter::once(Err(error)))
    }

    /// The names and types of the columns.
    pub fn schema(&self) -> &TableSchema {
        &self.schema
    }

    /// Says that the steps so far leave rows which are of `schema` as records.
    pub fn with_schema(self, schema: &Arc<Schema>) -> Self {
        let schema = TableSchema::new(schema);
        let width = schema.fields().len();
        let losses = schema.records().losses().clone();
        let jobs =
            self.jobs.map(move |job| Job { width: job.width.max(width), losses: losses.clone(), ..job });
        Self { schema, jobs: Box::new(jobs) }
    }

    /// Adds a step.
    pub fn then(self, step: impl Fn(&mut TableBatch) -> RowResult<()> + Send + Sync + 'static) -> Self {
        self.with_step(Arc::new(step), Vec::push)
    }

    /// Adds a step ahead of all others.
    pub fn first(self, step: impl Fn(&mut TableBatch) -> RowResult<()> + Send + Sync + 'static) -> Self {
        self.with_step(Arc::new(step), |steps, step| steps.insert(0, step))
    }

    fn with_step(self, step: Step, add: fn(&mut Vec<Step>, Step)) -> Self {
        let jobs = self.jobs.map(move |mut job| {
            add(&mut job.steps, step.clone());
            job
        });
        Self { schema: self.schema, jobs: Box::new(jobs) }
    }

    /// A table of such `rows`, whose columns `make` makes of each batch.
    pub fn project(
        self,
        rows: Rows,
        make: impl Fn(&mut TableBatch) -> RowResult<Vec<ArrayRef>> + Send + Sync + 'static,
    ) -> Self {
        let schema = rows.schema().clone();
        self.then(move |batch| make(batch).map(|arrays| batch.replace(&rows, arrays))).with_schema(&schema)
    }

    /// What `last_step` makes of each batch, in order. All steps run on the pool.
    pub fn run<T: Send + 'static>(
        self,
        last_step: impl Fn(&mut TableBatch) -> RowResult<T> + Send + Sync + 'static,
    ) -> Results<T> {
        Results::new(self.jobs, Arc::new(last_step))
    }

    /// The batches, with no step left to do.
    pub fn batches(self) -> Results<TableBatch> {
        self.run(|batch| Ok(batch.clone()))
    }
}

seqfile_core::debug_by_name!(Table);
