//! A table summed up: by groups of rows, or by columns.

mod cell;
mod group;
mod profile;
mod sketch;
mod subtotals;
mod total;

use arrow_array::ArrayRef;
use seqfile_core::model::{Field, Value};
use seqfile_table::array::View;

use cell::Column;
pub(crate) use group::group;
pub use profile::{profile, profile_for_screen};

fn columns_of<'a>(arrays: &'a [ArrayRef], fields: &'a [Field]) -> Vec<Column<'a>> {
    let column = |(array, field): (&'a ArrayRef, &'a Field)| Column {
        view: View::new(array, field.data_type()),
        data_type: field.data_type(),
    };
    arrays.iter().zip(fields).map(column).collect()
}

/// A value as CSV spells it.
fn as_text(value: Value<'static>) -> Value<'static> {
    if matches!(value, Value::Null | Value::String(_)) {
        return value;
    }
    let mut text = Vec::new();
    value.write_plain(&mut text);
    Value::String(String::from_utf8_lossy(&text).into_owned().into())
}
