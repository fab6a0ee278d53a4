//! A Parquet file one row at a time, for metadata that is no table of the user's.

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_core::storage::Input;
use seqfile_table::array::{self, View};

use super::from_parquet;
use super::input::SharedInput;
use super::read::guarded;

/// Calls `visit` on each row of `input`, with those of the fields at `paths`, such as `add.size`, that the file has.
pub fn for_each_row(
    input: Input,
    paths: &[&str],
    mut visit: impl FnMut(Value<'_>) -> Result<()>,
) -> Result<()> {
    guarded(|| {
        let input = SharedInput::new(input.into_seekable()?);
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let builder =
            ParquetRecordBatchReaderBuilder::try_new_with_options(input, options).map_err(from_parquet)?;
        let mask = ProjectionMask::columns(builder.parquet_schema(), paths.iter().copied());

        for batch in builder.with_projection(mask).build().map_err(from_parquet)? {
            let batch = batch.map_err(array::from_arrow)?;
            let fields = array::imported_fields(batch.schema().fields())?;
            let mut columns = Vec::new();
            for (column, field) in batch.columns().iter().zip(fields.iter()) {
                columns.push(array::import(column, field.data_type()).map_err(|failure| failure.error)?);
            }
            let views = View::all(&columns, &fields);
            for row in 0..batch.num_rows() {
                visit(Value::Row(fields.clone(), views.iter().map(|view| view.value(row)).collect()))?;
            }
        }
        Ok(())
    })
}
