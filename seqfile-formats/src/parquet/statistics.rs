//! What a row group's statistics say of a column.

use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::RowGroupMetaData;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_table::array::{self, View};
use seqfile_table::scan::Bounds;

/// The bounds of the column at `place`, if they can be trusted. Those of floats leave NaN out, INT96 has no order, and
/// old writers compared bytes with a sign.
pub(super) fn bounds(
    metadata: &ArrowReaderMetadata,
    group: &RowGroupMetaData,
    fields: &Fields,
    place: usize,
) -> Option<Bounds> {
    let data_type = fields[place].data_type();
    let converter =
        StatisticsConverter::try_new(fields[place].name(), metadata.schema(), metadata.parquet_schema())
            .ok()?;
    let column = group.columns().get(converter.parquet_column_index()?)?;
    let statistics = column.statistics()?;
    if data_type.is_nested()
        || matches!(data_type, Type::Float32 | Type::Float64)
        || column.column_type() == PhysicalType::INT96
    {
        return None;
    }
    if statistics.null_count_opt() == Some(group.num_rows() as u64) {
        return Some(Bounds::Constant { value: Value::Null, is_untyped: false });
    }

    let only_value = |array| {
        let value = View::new(&array::import(&array, data_type).ok()?, data_type).value(0).into_owned();
        (value != Value::Null && !statistics.is_min_max_deprecated()).then_some(value)
    };
    let least = only_value(converter.row_group_mins([group]).ok()?)?;
    let greatest = only_value(converter.row_group_maxes([group]).ok()?)?;
    Some(Bounds::Range { least, greatest, may_be_null: statistics.null_count_opt() != Some(0) })
}
