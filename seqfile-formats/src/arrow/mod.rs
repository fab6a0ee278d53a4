//! Records as Arrow record batches, and back. Parquet and Python both go through here.
//!
//! The types are those of arrow-rs 60, whose crates are re-exported.

mod build;
mod read;
mod types;

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef, TimeUnit};
use seqfile_core::stream::{Batch, Origin, Pipeline, Source, Stage, Staged};
use seqfile_core::{Error, Result, Schema};

pub use {arrow_array, arrow_schema};

use crate::columns::Columns;
use crate::rows::Rows;
use build::Builder;

/// The stage that turns a batch into a [`RecordBatch`], which it [attaches](Batch::attach).
#[derive(Clone)]
pub struct ArrowEncoder {
    columns: Columns,
    schema: SchemaRef,
}

impl ArrowEncoder {
    /// Times and timestamps are in microseconds, which every tool reads. One that does not fit is an error.
    pub fn new(columns: Columns) -> Self {
        Self::in_unit(columns, TimeUnit::Microsecond)
    }

    /// Whether times and timestamps are in nanoseconds instead.
    pub fn nanoseconds(self, has_nanoseconds: bool) -> Self {
        Self::in_unit(
            self.columns,
            if has_nanoseconds { TimeUnit::Nanosecond } else { TimeUnit::Microsecond },
        )
    }

    fn in_unit(columns: Columns, unit: TimeUnit) -> Self {
        let fields = types::to_arrow_fields(columns.fields(), unit);
        Self { schema: Arc::new(arrow_schema::Schema::new(fields)), columns }
    }

    /// The schema of the record batches.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// All of `source` as record batches, which are built on the pool. Its errors are [`ArrowError::ExternalError`]s
    /// that hold an [`Error`].
    pub fn reader(self, source: Box<dyn Source>) -> impl RecordBatchReader + Send + 'static {
        let schema = self.schema.clone();
        let mut pipeline = Pipeline::new(Staged::new(source, self));
        let batches = std::iter::from_fn(move || {
            loop {
                match pipeline.next_batch() {
                    Ok(Some(batch)) if batch.is_empty() => {}
                    Ok(batch) => return batch?.detach().map(Ok),
                    Err(error) => return Some(Err(ArrowError::ExternalError(Box::new(error)))),
                }
            }
        });
        arrow_array::RecordBatchIterator::new(batches, schema)
    }

    /// Gives the error of a bad record, after dropping it and the later ones from the batch.
    fn build(&self, batch: &mut Batch) -> Result<RecordBatch> {
        let fields = self.columns.fields().iter().zip(self.schema.fields());
        let mut builders: Vec<_> = fields
            .map(|(ours, theirs)| Builder::new(ours.data_type(), theirs.data_type(), batch.len()))
            .collect();
        batch.try_for_each(|record| {
            self.columns.for_each(record, |place, value| builders[place].push(&value))
        })?;

        let arrays = builders.into_iter().map(Builder::finish).collect::<Result<_>>()?;
        let options = arrow_array::RecordBatchOptions::new().with_row_count(Some(batch.len()));
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).map_err(from_arrow)
    }
}

impl Stage for ArrowEncoder {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        self.columns.check(batch)?;
        match self.build(batch) {
            Ok(built) => batch.attach(built),
            Err(error) => {
                // The builders hold part of the bad record, so the records before it are built again.
                match self.build(batch) {
                    Ok(built) => batch.attach(built),
                    Err(_) => batch.truncate(0),
                }
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Reads record batches as [`Rows`], under row numbers or else under the column named `key`.
pub fn arrow_source(
    name: &str,
    batches: impl RecordBatchReader + Send + 'static,
    key: Option<&str>,
) -> Result<Box<dyn Source>> {
    let fields = types::from_arrow_fields(batches.schema().fields(), 0);
    let rows = fields.and_then(|fields| Rows::new(fields, key)).map_err(|error| error.in_file(name))?;
    Ok(Box::new(ArrowSource { name: name.into(), batches, rows, current: None, next: 0, number: 0 }))
}

struct ArrowSource<R> {
    name: Arc<str>,
    batches: R,
    rows: Rows,
    current: Option<RecordBatch>,
    /// The index of the next row in `current`.
    next: usize,
    number: u64,
}

impl<R: RecordBatchReader + Send> ArrowSource<R> {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        while !batch.is_full() {
            let Some(current) = self.current.as_ref().filter(|current| self.next < current.num_rows()) else {
                (self.current, self.next) = (self.batches.next().transpose().map_err(from_arrow)?, 0);
                if self.current.is_none() {
                    break;
                }
                continue;
            };

            let row = read::row(current.columns(), self.rows.fields(), self.next);
            row.and_then(|row| self.rows.push(batch, self.number, &row))
                .map_err(|error| error.at_record(self.number + 1))?;
            (self.next, self.number) = (self.next + 1, self.number + 1);
        }
        Ok(())
    }
}

impl<R: RecordBatchReader + Send> Source for ArrowSource<R> {
    fn schema(&self) -> &Arc<Schema> {
        self.rows.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.begin(self.rows.schema(), Origin::new(self.name.clone(), self.number));
        match self.fill(batch) {
            Ok(()) => return Ok(!batch.is_empty()),
            Err(error) => batch.fail(error),
        }
        Ok(true)
    }
}

/// An error of ours that travelled through Arrow comes back as it was.
pub(crate) fn from_arrow(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, error) => error.into(),
        ArrowError::ExternalError(cause) => cause.downcast().map_or_else(Error::corrupt, |ours| *ours),
        other => Error::corrupt(other),
    }
}

seqfile_core::debug_by_name!(ArrowEncoder);
