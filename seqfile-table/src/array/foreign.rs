//! Other programs' Arrow arrays as our columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, Decimal128Array, StringArray, StringViewArray, downcast_dictionary_array,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, TimeUnit};
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::model::{Date, Decimal, Fields, Time, Timestamp, Type, Value};
use seqfile_core::stream::Excerpt;
use seqfile_core::{Error, Result};

use super::{INT96, RowResult, arrow_type, build, int96};

/// `array` as a column of the type that [`imported_fields`](super::imported_fields) gave for it.
pub fn import(array: &ArrayRef, ours: &Type) -> RowResult<ArrayRef> {
    import_whole(array, ours).map_or_else(|| build(ours, array.len(), |index| value(array, ours, index)), Ok)
}

/// The quick way, for the common types. `None` decides nothing.
fn import_whole(array: &ArrayRef, ours: &Type) -> Option<ArrayRef> {
    // Far beyond the years 0 to 9999, and well within what a `Date` holds.
    const DAYS: Range<i128> = -50_000_000..50_000_000;
    let nanos_of = |ticks: &[i64], unit| {
        ticks.iter().map(|&tick| i128::from(tick) * i128::from(nanos_in(unit))).collect()
    };
    let moments = |nanos: Vec<i128>| {
        let range = DAYS.start * 86_400_000_000_000..DAYS.end * 86_400_000_000_000;
        let is_sound = nanos.iter().all(|nanos| range.contains(nanos));
        is_sound.then(|| {
            Arc::new(
                Decimal128Array::new(nanos.into(), array.nulls().cloned()).with_data_type(arrow_type(ours)),
            ) as _
        })
    };
    match (array.data_type(), ours) {
        (DataType::Date32, _) => array
            .as_primitive::<Date32Type>()
            .values()
            .iter()
            .fold(true, |are_sound, &day| are_sound & DAYS.contains(&day.into()))
            .then(|| array.clone()),
        (DataType::Decimal128(..), &Type::Decimal { precision, .. }) => {
            let bound = 10_u128.pow(precision.into());
            array
                .as_primitive::<Decimal128Type>()
                .values()
                .iter()
                .all(|number| number.unsigned_abs() < bound)
                .then(|| array.clone())
        }
        (DataType::Timestamp(unit @ TimeUnit::Microsecond, _), _) => {
            moments(nanos_of(array.as_primitive::<TimestampMicrosecondType>().values(), unit))
        }
        (DataType::Timestamp(unit @ TimeUnit::Nanosecond, _), _) => {
            moments(nanos_of(array.as_primitive::<TimestampNanosecondType>().values(), unit))
        }
        (&INT96, Type::Timestamp | Type::Instant) => moments(
            array.as_fixed_size_binary().iter().map(|bytes| bytes.map_or(0, int96::to_nanos)).collect(),
        ),
        (DataType::Utf8View, _) => with_best_instructions(
            #[inline(always)]
            || strings_end_to_end(array.as_string_view()),
        ),
        (DataType::Time64(_), _) => None,
        (theirs, _) => (!ours.is_nested() && *theirs == arrow_type(ours)).then(|| array.clone()),
    }
}

#[inline(always)]
fn strings_end_to_end(strings: &StringViewArray) -> Option<ArrayRef> {
    /// A view is a length, and then a string of up to this size or else a place in a buffer.
    const INLINE_SIZE: usize = 12;

    let size: usize = strings.lengths().map(|length| length as usize).sum();
    let mut bytes = Vec::with_capacity(i32::try_from(size + 32).ok()? as usize);
    let mut offsets = Vec::with_capacity(strings.len() + 1);
    offsets.push(0);
    let has_nulls = strings.null_count() > 0;
    let buffers = Vec::from_iter(strings.data_buffers().iter().map(|buffer| buffer.as_slice()));
    for (row, &view) in strings.views().iter().enumerate() {
        let length = if has_nulls && strings.is_null(row) { 0 } else { view as u32 as usize };
        if length <= INLINE_SIZE {
            let end = bytes.len() + length;
            bytes.extend_from_slice(&(view >> 32).to_le_bytes());
            bytes.truncate(end);
        } else {
            let start = (view >> 96) as usize;
            Excerpt::of(buffers[(view >> 64) as u32 as usize], start..start + length)?.append_to(&mut bytes);
        }
        offsets.push(bytes.len() as i32);
    }
    let joined =
        StringArray::try_new(OffsetBuffer::new(offsets.into()), bytes.into(), strings.nulls().cloned());
    Some(Arc::new(joined.ok()?))
}

/// Adds about how many bytes each value of `array` takes as one of ours. A view or a dictionary can be far smaller.
pub fn row_sizes(array: &dyn Array, sizes: &mut [usize]) {
    fn add(sizes: &mut [usize], lengths: impl Iterator<Item = usize>) {
        sizes.iter_mut().zip(lengths).for_each(|(size, length)| *size += length + 8);
    }

    let sizes_of = |values: &dyn Array| {
        let mut sizes = vec![0; values.len()];
        row_sizes(values, &mut sizes);
        sizes
    };
    let sum_of = |values: &dyn Array, spans: &mut dyn Iterator<Item = Range<usize>>| {
        let sizes = sizes_of(values);
        spans.map(|span| sizes[span].iter().sum()).collect::<Vec<usize>>().into_iter()
    };
    let rows = 0..array.len();
    match array.data_type() {
        DataType::Utf8View => add(sizes, array.as_string_view().lengths().map(|length| length as usize)),
        DataType::BinaryView => add(sizes, array.as_binary_view().lengths().map(|length| length as usize)),
        DataType::Utf8 => add(sizes, array.as_string::<i32>().offsets().lengths()),
        DataType::LargeUtf8 => add(sizes, array.as_string::<i64>().offsets().lengths()),
        DataType::Binary => add(sizes, array.as_binary::<i32>().offsets().lengths()),
        DataType::LargeBinary => add(sizes, array.as_binary::<i64>().offsets().lengths()),
        DataType::FixedSizeBinary(length) => add(sizes, rows.map(|_| *length as usize)),
        DataType::List(_) => add(
            sizes,
            sum_of(
                array.as_list::<i32>().values(),
                &mut rows.map(|row| span(array.as_list::<i32>().value_offsets(), row)),
            ),
        ),
        DataType::LargeList(_) => add(
            sizes,
            sum_of(
                array.as_list::<i64>().values(),
                &mut rows.map(|row| span(array.as_list::<i64>().value_offsets(), row)),
            ),
        ),
        DataType::Map(..) => add(
            sizes,
            sum_of(array.as_map().entries(), &mut rows.map(|row| span(array.as_map().value_offsets(), row))),
        ),
        DataType::Struct(_) => array.as_struct().columns().iter().for_each(|column| row_sizes(column, sizes)),
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let dictionary = array.as_any_dictionary();
            let values = sizes_of(dictionary.values());
            add(sizes, dictionary.normalized_keys().into_iter().map(|key| values[key]));
        }
        _ => sizes.iter_mut().for_each(|size| *size += 8),
    }
}

/// The values at `index` in each of `arrays`.
fn row<'a>(arrays: &'a [ArrayRef], fields: &Fields, index: usize) -> Result<Vec<Value<'a>>> {
    let cells = arrays.iter().zip(fields.iter()).map(|(array, field)| {
        value(array, field.data_type(), index)
            .map_err(|error| error.context(format_args!("column {}", field.name())))
    });
    cells.collect()
}

fn value<'a>(array: &'a dyn Array, ours: &Type, index: usize) -> Result<Value<'a>> {
    macro_rules! at {
        ($primitive:ty) => {
            array.as_primitive::<$primitive>().value(index)
        };
    }
    if array.is_null(index) {
        return Ok(Value::Null);
    }
    let decimal = |unscaled: i128, scale: i8| Decimal::new(unscaled, scale.into()).map(Value::Decimal);
    let time = |ticks: i64, unit| Time::from_nanos(ticks.saturating_mul(nanos_in(unit))).map(Value::Time);
    let moment = |nanos| {
        Timestamp::from_nanos(nanos).map(if *ours == Type::Instant {
            Value::Instant
        } else {
            Value::Timestamp
        })
    };

    Ok(match (array.data_type(), ours) {
        (DataType::Null, _) => Value::Null,
        (DataType::Boolean, _) => Value::Bool(array.as_boolean().value(index)),
        (DataType::Int8, _) => Value::Int(at!(Int8Type).into()),
        (DataType::Int16, _) => Value::Int(at!(Int16Type).into()),
        (DataType::Int32, _) => Value::Int(at!(Int32Type).into()),
        (DataType::Int64, _) => Value::Int(at!(Int64Type)),
        (DataType::UInt8, _) => Value::Int(at!(UInt8Type).into()),
        (DataType::UInt16, _) => Value::Int(at!(UInt16Type).into()),
        (DataType::UInt32, _) => Value::Int(at!(UInt32Type).into()),
        (DataType::UInt64, _) => decimal(at!(UInt64Type).into(), 0)?,
        (DataType::Float16, _) => Value::Float32(at!(Float16Type).into()),
        (DataType::Float32, _) => Value::Float32(at!(Float32Type)),
        (DataType::Float64, _) => Value::Float64(at!(Float64Type)),
        (DataType::Decimal32(_, scale), _) => decimal(at!(Decimal32Type).into(), *scale)?,
        (DataType::Decimal64(_, scale), _) => decimal(at!(Decimal64Type).into(), *scale)?,
        (DataType::Decimal128(_, scale), _) => decimal(at!(Decimal128Type), *scale)?,
        (DataType::Utf8, _) => Value::String(array.as_string::<i32>().value(index).into()),
        (DataType::LargeUtf8, _) => Value::String(array.as_string::<i64>().value(index).into()),
        (DataType::Utf8View, _) => Value::String(array.as_string_view().value(index).into()),
        (DataType::Binary, _) => Value::Bytes(array.as_binary::<i32>().value(index).into()),
        (DataType::LargeBinary, _) => Value::Bytes(array.as_binary::<i64>().value(index).into()),
        (DataType::BinaryView, _) => Value::Bytes(array.as_binary_view().value(index).into()),
        (&INT96, Type::Timestamp | Type::Instant) => {
            moment(int96::to_nanos(array.as_fixed_size_binary().value(index)))?
        }
        (DataType::FixedSizeBinary(_), _) => Value::Bytes(array.as_fixed_size_binary().value(index).into()),
        (DataType::Date32, _) => Value::Date(Date::from_days(at!(Date32Type).into())?),
        (DataType::Date64, _) => Value::Date(Timestamp::from_millis(at!(Date64Type))?.date()),
        (DataType::Time32(unit @ TimeUnit::Second), _) => time(at!(Time32SecondType).into(), unit)?,
        (DataType::Time32(unit), _) => time(at!(Time32MillisecondType).into(), unit)?,
        (DataType::Time64(unit @ TimeUnit::Microsecond), _) => time(at!(Time64MicrosecondType), unit)?,
        (DataType::Time64(unit), _) => time(at!(Time64NanosecondType), unit)?,
        (DataType::Timestamp(unit, _), _) => {
            let ticks = match unit {
                TimeUnit::Second => at!(TimestampSecondType),
                TimeUnit::Millisecond => at!(TimestampMillisecondType),
                TimeUnit::Microsecond => at!(TimestampMicrosecondType),
                TimeUnit::Nanosecond => at!(TimestampNanosecondType),
            };
            moment(i128::from(ticks) * i128::from(nanos_in(unit)))?
        }
        (DataType::Dictionary(..), _) => {
            let key = downcast_dictionary_array!(array => array.key(index), _ => None);
            key.map_or(Ok(Value::Null), |key| value(array.as_any_dictionary().values(), ours, key))?
        }
        (DataType::List(_), Type::List(item)) => {
            let list = array.as_list::<i32>();
            Value::List(values(list.values(), item, span(list.value_offsets(), index))?)
        }
        (DataType::LargeList(_), Type::List(item)) => {
            let list = array.as_list::<i64>();
            Value::List(values(list.values(), item, span(list.value_offsets(), index))?)
        }
        (DataType::FixedSizeList(_, size), Type::List(item)) => {
            let size = *size as usize;
            Value::List(values(array.as_fixed_size_list().values(), item, index * size..(index + 1) * size)?)
        }
        (DataType::Map(..), Type::Map(key, item)) => {
            let map = array.as_map();
            let span = span(array.as_map().value_offsets(), index);
            Value::Map(
                values(map.keys(), key, span.clone())?
                    .into_iter()
                    .zip(values(map.values(), item, span)?)
                    .collect(),
            )
        }
        (DataType::Struct(_), Type::Row(fields)) => {
            Value::Row(fields.clone(), row(array.as_struct().columns(), fields, index)?)
        }
        (other, _) => {
            return Err(Error::value(format!("an array of {other} stands where {ours} was declared")));
        }
    })
}

fn values<'a>(array: &'a dyn Array, ours: &Type, span: Range<usize>) -> Result<Vec<Value<'a>>> {
    span.map(|index| value(array, ours, index)).collect()
}

fn span<T: arrow_array::OffsetSizeTrait>(offsets: &[T], index: usize) -> Range<usize> {
    offsets[index].as_usize()..offsets[index + 1].as_usize()
}

fn nanos_in(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
