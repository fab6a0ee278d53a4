//! Columns as an Iceberg or Delta table declares them: with its field ids, its wider types, and microseconds.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type, Int16Type, Int32Type};
use arrow_schema::{DataType, FieldRef, Fields as ArrowFields, TimeUnit};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type};
use seqfile_table::TableField;
use seqfile_table::array::{self, RowResult, View};

use crate::days::in_microseconds;

/// Where Arrow keeps the id that a field gets in Parquet.
const ID_KEY: &str = "PARQUET:field_id";

/// The Arrow fields of `columns`.
pub(super) fn arrow_fields(columns: &[TableField]) -> ArrowFields {
    with_ids(&array::exported_fields(&TableField::plain(columns), TimeUnit::Microsecond), columns)
}

fn with_ids(fields: &ArrowFields, declared: &[TableField]) -> ArrowFields {
    fields.iter().zip(declared).map(|(field, declared)| with_id(field, declared)).collect()
}

fn with_id(field: &FieldRef, declared: &TableField) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(with_ids(fields, &declared.parts)),
        DataType::List(item) => DataType::List(with_id(item, &declared.parts[0])),
        DataType::Map(entries, is_sorted) if let DataType::Struct(pair) = entries.data_type() => {
            let pair = DataType::Struct(with_ids(pair, &declared.parts));
            DataType::Map(Arc::new(entries.as_ref().clone().with_data_type(pair)), *is_sorted)
        }
        scalar => scalar.clone(),
    };
    let mut field = field.as_ref().clone().with_data_type(data_type);
    if let Some(id) = declared.id {
        field.metadata_mut().insert(ID_KEY.to_owned(), id.to_string());
    }
    Arc::new(field)
}

/// A `column` of `field` as one of the type `wider`. Digits beyond microseconds are a loss.
pub(super) fn fit(column: &ArrayRef, field: &Field, wider: &Type, losses: &Losses) -> RowResult<ArrayRef> {
    let own = field.data_type();
    let may_be_cut = match own {
        Type::Timestamp | Type::Instant => {
            column.as_primitive::<Decimal128Type>().values().iter().any(|nanos| nanos % 1000 != 0)
        }
        _ => holds_times(own),
    };
    match (own, wider) {
        _ if own == wider && !may_be_cut => Ok(column.clone()),
        (Type::Int8, Type::Int32) => {
            Ok(Arc::new(column.as_primitive::<Int8Type>().unary::<_, Int32Type>(i32::from)))
        }
        (Type::Int16, Type::Int32) => {
            Ok(Arc::new(column.as_primitive::<Int16Type>().unary::<_, Int32Type>(i32::from)))
        }
        _ => {
            let view = View::new(column, own);
            let fit_scalar = |value| in_microseconds(value, field.name(), losses);
            array::build(wider, column.len(), |row| array::map_scalars(view.value(row), &fit_scalar))
        }
    }
}

fn holds_times(data_type: &Type) -> bool {
    match data_type {
        Type::List(item) => holds_times(item),
        Type::Map(key, value) => holds_times(key) || holds_times(value),
        Type::Row(fields) => fields.iter().any(|field| holds_times(field.data_type())),
        other => matches!(other, Type::Time | Type::Timestamp | Type::Instant),
    }
}
