//! Arrow arrays into values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, downcast_dictionary_array};
use arrow_schema::{DataType, TimeUnit};
use seqfile_core::model::{Date, Decimal, Fields, Time, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

/// The values at `index` in each of `arrays`.
pub(super) fn row<'a>(arrays: &'a [ArrayRef], fields: &Fields, index: usize) -> Result<Vec<Value<'a>>> {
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
        (DataType::FixedSizeBinary(_), _) => Value::Bytes(array.as_fixed_size_binary().value(index).into()),
        (DataType::Date32, _) => Value::Date(Date::from_days(at!(Date32Type).into())?),
        (DataType::Date64, _) => Value::Date(Timestamp::from_millis(at!(Date64Type))?.date()),
        (DataType::Time32(unit @ TimeUnit::Second), _) => time(at!(Time32SecondType).into(), unit)?,
        (DataType::Time32(unit), _) => time(at!(Time32MillisecondType).into(), unit)?,
        (DataType::Time64(unit @ TimeUnit::Microsecond), _) => time(at!(Time64MicrosecondType), unit)?,
        (DataType::Time64(unit), _) => time(at!(Time64NanosecondType), unit)?,
        (DataType::Timestamp(unit, zone), _) => {
            let ticks = match unit {
                TimeUnit::Second => at!(TimestampSecondType),
                TimeUnit::Millisecond => at!(TimestampMillisecondType),
                TimeUnit::Microsecond => at!(TimestampMicrosecondType),
                TimeUnit::Nanosecond => at!(TimestampNanosecondType),
            };
            let moment = Timestamp::from_nanos(i128::from(ticks) * i128::from(nanos_in(unit)))?;
            if zone.is_some() { Value::Instant(moment) } else { Value::Timestamp(moment) }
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
            let (map, span) = (array.as_map(), span(array.as_map().value_offsets(), index));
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
