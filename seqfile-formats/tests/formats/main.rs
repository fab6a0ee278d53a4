//! The table formats, each against the values that went into it.

mod csv;
#[cfg(feature = "parquet")]
mod parquet;
#[path = "../../../seqfile-table/tests/table/tables.rs"]
mod tables;

use seqfile_core::Result;
use seqfile_core::storage::Destination;
use seqfile_formats::format::Create;
use seqfile_formats::{Format, WriteRequest};
use seqfile_table::Table;

/// The file that `format` makes of `table`.
fn written(table: Table, format: Format, request: &WriteRequest) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    let destination = Destination::stream("out", file.reopen()?);
    let schema = table.schema().records().clone();
    match format.descriptor().create {
        Some(Create::Text(create)) => table.write_to(create(request, destination, &schema)?)?,
        Some(Create::Columns(create)) => table.write_to(create(request, destination, &schema)?)?,
        _ => panic!("{format} takes no tables"),
    };
    Ok(std::fs::read(file)?)
}
