//! The table formats, each against the values that went into it.

mod csv;
#[cfg(feature = "parquet")]
mod parquet;
#[path = "../../../seqfile-table/tests/table/tables.rs"]
mod tables;

use seqfile_core::Result;
use seqfile_core::storage::{Destination, Output};
use seqfile_core::stream::Source;
use seqfile_table::{Table, TableSchema, TableSink};

/// The file that `sink` makes of `source`.
fn written<E: Send + 'static>(
    table: Table,
    sink: impl FnOnce(TableSchema, Output) -> Result<Box<dyn TableSink<Encoded = E>>>,
) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    let sink = sink(table.schema().clone(), Destination::stream("out", file.reopen()?).file()?)?;
    table.write_to(sink)?;
    Ok(std::fs::read(file)?)
}
