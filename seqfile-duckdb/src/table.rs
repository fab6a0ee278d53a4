//! What `read_seq` reads.
#![deny(unsafe_code)]

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use seqfile_toolkit::formats::arrow::ArrowEncoder;
use seqfile_toolkit::table::{Results, TableSchema};
use seqfile_toolkit::{Dataset, Error, Query, ReadOptions, RemoteOptions, Result};

use crate::parameters::{Arguments, NANOSECONDS};

/// A call whose columns are known.
pub struct Table {
    dataset: Dataset,
    has_nanoseconds: bool,
    pub schema: SchemaRef,
}

impl Table {
    pub fn open(arguments: &Arguments) -> Result<Self> {
        if arguments.paths.is_empty() {
            return Err(Error::usage("no path was given"));
        }
        let remote = arguments.options::<RemoteOptions>()?.connect(&arguments.paths)?;
        let reading = arguments.options::<ReadOptions>()?.remote(remote);
        let query = arguments.options::<Query>()?.filters(arguments.options()?);

        let dataset = Dataset::new(query.list(&reading, &arguments.paths)?)?;
        let has_nanoseconds = arguments.is_on(NANOSECONDS);
        let encoder = ArrowEncoder::new(TableSchema::new(dataset.schema()).warning_of_unknown_classes())
            .nanoseconds(has_nanoseconds);
        Ok(Self { dataset, has_nanoseconds, schema: encoder.schema().clone() })
    }

    /// Starts to read the columns at `places`, of which there is at least one. No other is decoded.
    pub fn scan(&self, places: &[usize]) -> Result<Scan> {
        let item = |(number, &place): (usize, &usize)| {
            format!("\"{}\" AS c{number}", self.schema.field(place).name().replace('"', "\"\""))
        };
        let select = places.iter().enumerate().map(item).collect::<Vec<_>>().join(", ");
        let table = self.dataset.scan(&Query::new().select(select))?.into_table();

        let encoder = ArrowEncoder::new(table.schema().clone()).nanoseconds(self.has_nanoseconds);
        let rest = RecordBatch::new_empty(encoder.schema().clone());
        // DuckDB takes the arrays for the types that it was told, without a look.
        let types = |schema: &SchemaRef, place| schema.field(place).data_type().clone();
        let scanned = (0..rest.num_columns()).map(|place| types(rest.schema_ref(), place));
        if !scanned.eq(places.iter().map(|&place| types(&self.schema, place))) {
            return Err(Error::value("the columns have changed since the query was planned"));
        }
        Ok(Scan { batches: encoder.batches(table), rest })
    }
}

/// The rows in their order. They are decoded ahead, on all cores.
pub struct Scan {
    batches: Results<RecordBatch>,
    /// What is left of the last batch.
    rest: RecordBatch,
}

impl Scan {
    pub fn schema(&self) -> &SchemaRef {
        self.rest.schema_ref()
    }

    /// At least one row and at most `count`, unless at the end.
    pub fn next(&mut self, count: usize) -> Result<Option<RecordBatch>> {
        while self.rest.num_rows() == 0 {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            self.rest = batch?;
        }
        let count = count.min(self.rest.num_rows());
        let rows = self.rest.slice(0, count);
        self.rest = self.rest.slice(count, self.rest.num_rows() - count);
        Ok(Some(rows))
    }
}
