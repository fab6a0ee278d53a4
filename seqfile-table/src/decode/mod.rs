//! Columns from records.
//!
//! Hive's rows and JSON objects are decoded by column: first the fields of many rows are found, and then each column is filled in a loop
//! of its own type. Any other class goes through [`Value`], a record at a time, which is also what tests the first way.

mod binary;
mod cells;
mod digits;
mod hive_text;
mod json;
mod text;

use std::collections::HashSet;
use std::ops::Range;

use arrow_array::ArrayRef;
use seqfile_classes::hive::{HiveBinary, HiveText};
use seqfile_classes::spec::json_row::JsonRow;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::stream::Batch;
use seqfile_core::{Class, Record, Result, Schema};

pub use binary::fill_binary;
pub use cells::decode_columns;
pub use hive_text::fill_hive_text;
pub use text::fill_text;

use crate::array::{Builder, RowError, RowResult};
use crate::packed::{self, is_table_row};

/// The records that a batch of rows is decoded from.
#[derive(Debug)]
pub struct Undecoded<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) rows: &'a [u32],
    pub(crate) schema: &'a Schema,
}

impl<'a> Undecoded<'a> {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// The record of the row at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Record<'a> {
        self.batch.get(self.rows[index] as usize)
    }

    /// Where the content of the value at `index` lies in the batch's bytes.
    #[inline(always)]
    fn content_range(&self, index: usize, class: &Class) -> Result<Range<usize>> {
        let value = self.batch.value_range(self.rows[index] as usize);
        let length = class.content(&self.batch.filled()[value.clone()])?.len();
        Ok(value.end - length..value.end)
    }

    /// The record of each row.
    pub fn iter(&self) -> impl Iterator<Item = Record<'a>> {
        (0..self.len()).map(|index| self.get(index))
    }
}

/// The columns at `places`, which rise, of records whose values are rows.
///
/// If the row `is_whole` with these, what it has beyond its columns is a loss too.
pub(crate) fn rows(batch: &Undecoded<'_>, places: &[usize], is_whole: bool) -> RowResult<Vec<ArrayRef>> {
    let class = batch.schema().value();
    let Type::Row(fields) = class.data_type() else { return Ok(Vec::new()) };
    if let Some(text) = class.serialization::<HiveText>() {
        hive_text::decode(text, batch, places, is_whole)
    } else if let Some(binary) = class.serialization::<HiveBinary>() {
        binary::decode(binary, batch, places, is_whole)
    } else if let Some(json) = class.serialization::<JsonRow>() {
        json::decode(json, batch, places, is_whole)
    } else if is_table_row(class) {
        packed::unpack(batch, &fields, places)
    } else {
        let wanted: Vec<_> = places.iter().map(|&place| (place, &fields[place])).collect();
        values(batch, Some(fields.len()), &wanted, is_whole)
    }
}

/// The batch's class, with no losses but those of the `wanted` columns and, if the row `is_whole`, of extra fields.
fn class_for(batch: &Undecoded<'_>, wanted: &[(usize, &Field)], is_whole: bool) -> Class {
    let class = batch.schema().value();
    let losses = batch.schema().losses();
    let Type::Row(fields) = class.data_type() else { return class.clone() };
    let places: HashSet<_> = wanted.iter().map(|(place, _)| *place).collect();
    let names = |are_wanted: bool| {
        let places = &places;
        fields
            .iter()
            .enumerate()
            .filter(move |(place, _)| places.contains(place) == are_wanted)
            .map(|(_, field)| field.name())
    };
    class.with_losses(&if is_whole { losses.except_in(names(false)) } else { losses.only_in(names(true)) })
}

/// The `wanted` columns, each given by its place, of values that are rows of `width` fields or else one column.
pub(crate) fn values(
    batch: &Undecoded<'_>,
    width: Option<usize>,
    wanted: &[(usize, &Field)],
    is_whole: bool,
) -> RowResult<Vec<ArrayRef>> {
    let class = class_for(batch, wanted, is_whole);
    let mut builders: Vec<_> =
        wanted.iter().map(|(_, field)| Builder::new(field.data_type(), batch.len())).collect();
    for (row, record) in
        batch.iter().enumerate().take(if wanted.is_empty() && !is_whole { 0 } else { usize::MAX })
    {
        let value = class.decode(record.value());
        value
            .and_then(|value| push_values(value, width, wanted, &mut builders))
            .map_err(RowError::at(row))?;
    }
    builders.into_iter().map(Builder::finish).collect::<Result<_>>().map_err(RowError::at(0))
}

fn push_values(
    value: Value<'_>,
    width: Option<usize>,
    wanted: &[(usize, &Field)],
    builders: &mut [Builder<'_>],
) -> Result<()> {
    let values = if width.is_some() { &spread(value, width)?[..] } else { &[value][..] };
    for (builder, (place, field)) in builders.iter_mut().zip(wanted) {
        builder.push(&values[*place]).map_err(|error| error.in_column(field.name()))?;
    }
    Ok(())
}

/// The columns of a value that is a row of `width` fields, or else one column.
pub(crate) fn spread(value: Value<'_>, width: Option<usize>) -> Result<Vec<Value<'_>>> {
    match (value, width) {
        (value, None) => Ok(vec![value]),
        (Value::Row(_, values), Some(width)) if values.len() == width => Ok(values),
        (Value::Null, Some(width)) => Ok(vec![Value::Null; width]),
        (value, _) => Err(value.mismatch("a row of these columns")),
    }
}
