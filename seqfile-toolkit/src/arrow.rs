//! Any input as Arrow's record batches, and those as an input.

use arrow_array::RecordBatchReader;
use seqfile_core::Result;
use seqfile_formats::arrow::{ArrowEncoder, table_of_arrow};
use seqfile_table::{Stream, Table};

/// The rows of any input as record batches, with the columns that a conversion to Parquet has.
///
/// ```
/// use seqfile_toolkit::arrow_array::RecordBatchReader;
/// use seqfile_toolkit::{ReadOptions, to_arrow};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
/// let batches = to_arrow(ReadOptions::new().open([path])?);
/// assert_eq!(batches.schema().field(0).name(), "key");
/// for batch in batches {
///     println!("{:?}", batch?);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Times and timestamps are in microseconds, and a finer one is an error. Each error is an
/// [`ExternalError`](arrow_schema::ArrowError::ExternalError) that holds an [`Error`](crate::Error), and is the last item.
pub fn to_arrow(input: impl Into<Stream>) -> Box<dyn RecordBatchReader + Send> {
    batches_of(input.into(), false)
}

/// Like [`to_arrow`], with times and timestamps in nanoseconds. Those reach only from 1677 to 2262.
pub fn to_arrow_with_nanoseconds(input: impl Into<Stream>) -> Box<dyn RecordBatchReader + Send> {
    batches_of(input.into(), true)
}

fn batches_of(input: Stream, has_nanoseconds: bool) -> Box<dyn RecordBatchReader + Send> {
    let table = input.into_table();
    let columns = table.schema().clone().warning_of_unknown_classes();
    Box::new(ArrowEncoder::new(columns).nanoseconds(has_nanoseconds).reader(table))
}

/// Record batches as a table, which [`WriteOptions::write`](crate::WriteOptions::write) writes in any format.
///
/// ```
/// use std::sync::Arc;
///
/// use seqfile_toolkit::arrow_array::{Int32Array, RecordBatch, RecordBatchIterator};
/// use seqfile_toolkit::{WriteOptions, from_arrow};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ids.seq");
/// let batch = RecordBatch::try_from_iter([("id", Arc::new(Int32Array::from(vec![1, 2])) as _)])?;
/// let schema = batch.schema();
/// let batches = RecordBatchIterator::new([Ok(batch)], schema);
/// assert_eq!(WriteOptions::new().write(from_arrow(batches)?, path)?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// In a SequenceFile they become Hive's rows under row numbers, with their types in the header.
pub fn from_arrow(batches: impl RecordBatchReader + Send + 'static) -> Result<Table> {
    table_of_arrow("the Arrow batches", batches)
}
