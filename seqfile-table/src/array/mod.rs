//! Columns as Arrow arrays.
//!
//! Each [`Type`](seqfile_core::model::Type) has one Arrow type here that holds all its values. Two differ from what
//! other programs use, and are converted on the way in and out: a timestamp is 128 bits of
//! nanoseconds, and a map is a list of pairs, whose keys may be null.

mod build;
mod export;
mod foreign;
mod int96;
mod types;
mod view;

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_schema::ArrowError;
use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

pub use build::{Builder, build, cast, repeat};
pub use export::export;
pub use foreign::{import, row_sizes};
pub use int96::INT96;
pub use types::{arrow_type, exported_fields, imported_fields};
pub use view::{Values, View, excerpt};

/// An error, and the index of the row that it is about.
#[derive(Debug)]
pub struct RowError {
    /// The row's index in its batch.
    pub row: usize,
    /// What is wrong with it.
    pub error: Error,
}

impl RowError {
    /// For `map_err`.
    pub fn at(row: usize) -> impl Fn(Error) -> Self {
        move |error| Self { row, error }
    }

    /// For `map_err`: names the column.
    pub fn in_column(name: &str) -> impl Fn(Self) -> Self {
        move |Self { row, error }| Self { row, error: error.in_column(name) }
    }
}

/// What was made of some rows, or an error about one of them.
pub type RowResult<T> = Result<T, RowError>;

/// Calls `visit` with the index of each of `count` rows.
#[inline(always)]
pub fn each_row(count: usize, mut visit: impl FnMut(usize) -> Result<()>) -> RowResult<()> {
    (0..count).try_for_each(|row| visit(row).map_err(RowError::at(row)))
}

/// The values at `indexes`, which rise.
pub fn take(array: &ArrayRef, indexes: &[u32]) -> ArrayRef {
    match indexes {
        [] => array.slice(0, 0),
        [first, .., last] if (last - first) as usize == indexes.len() - 1 => {
            array.slice(*first as usize, indexes.len())
        }
        _ => arrow_select::take::take(array, &UInt32Array::from(indexes.to_vec()), None)
            .expect("the indexes are in the array"),
    }
}

/// The memory that `arrays` take, not counting what they share with the arrays that they are slices of.
pub fn size(arrays: &[ArrayRef]) -> usize {
    arrays.iter().map(|array| array.to_data().get_slice_memory_size().unwrap_or(0)).sum()
}

/// `value` with what `convert` makes of each value in it that holds no others.
pub fn map_scalars<'a>(
    value: Value<'a>,
    convert: &impl Fn(Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let map = |value| map_scalars(value, convert);
    Ok(match value {
        Value::List(items) => Value::List(items.into_iter().map(map).collect::<Result<_>>()?),
        Value::Row(fields, values) => Value::Row(fields, values.into_iter().map(map).collect::<Result<_>>()?),
        Value::Map(pairs) => Value::Map(
            pairs.into_iter().map(|(key, value)| Ok((map(key)?, map(value)?))).collect::<Result<_>>()?,
        ),
        scalar => convert(scalar)?,
    })
}

/// An error of ours that travelled through Arrow comes back as it was.
pub fn from_arrow(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, error) => error.into(),
        ArrowError::ExternalError(cause) => cause.downcast().map_or_else(Error::corrupt, |ours| *ours),
        other => Error::corrupt(other),
    }
}
