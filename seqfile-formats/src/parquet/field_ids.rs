//! The ids by which an Iceberg table knows the fields of its files.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Fields as ArrowFields, TimeUnit};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use seqfile_table::{TableField, array};

/// The Arrow fields of `columns`, each with its id if it has one.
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
        field.metadata_mut().insert(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string());
    }
    Arc::new(field)
}
