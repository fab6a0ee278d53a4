//! Columns as an Iceberg or Delta table declares them: in its wider types, and in microseconds.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type, Int16Type, Int32Type};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type};
use seqfile_table::array::{self, RowResult, View};

use crate::days::in_microseconds;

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
