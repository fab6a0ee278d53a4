//! Parquet, in and out.

mod calendar;
mod field_ids;
mod footer;
mod input;
mod legacy;
mod projection;
mod read;
mod rows;
mod statistics;
mod summary;
mod write;

use std::io;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef};
use parquet::errors::ParquetError;
use seqfile_core::Error;

pub(crate) use read::open;
pub use rows::for_each_row;
pub(crate) use write::create;

/// `field`, with the type that `retype` gives for each of its leaves in turn.
fn map_leaves(field: &FieldRef, retype: &mut dyn FnMut(&DataType) -> DataType) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| map_leaves(field, retype)).collect())
        }
        DataType::List(item) => DataType::List(map_leaves(item, retype)),
        DataType::LargeList(item) => DataType::LargeList(map_leaves(item, retype)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(map_leaves(item, retype), *size),
        DataType::Map(entries, is_sorted) => DataType::Map(map_leaves(entries, retype), *is_sorted),
        leaf => retype(leaf),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

fn from_parquet(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(Error::corrupt, |error| (*error).into())
        }
        other => Error::corrupt(other),
    }
}

/// The pair in a footer that names the column which is the key when the file is read.
const KEY_NOTE: &str = "seqtool.key";
/// The pairs that name the zone whose wall clock an INT96 stands for, and say whether dates are Gregorian.
const HIVE_ZONE_NOTE: &str = "writer.time.zone";
const HIVE_CALENDAR_NOTE: &str = "writer.date.proleptic";
