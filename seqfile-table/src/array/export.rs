//! Our columns as the Arrow arrays that other programs expect.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, Int64Array, ListArray, MapArray, StructArray};
use arrow_schema::{DataType, TimeUnit};
use seqfile_core::Error;
use seqfile_core::model::Type;

use super::{INT96, RowError, RowResult, View, int96};

/// `array` in the type that [`exported_fields`](super::exported_fields) gave for `ours`. A value that would change is an error.
pub fn export(array: &ArrayRef, ours: &Type, theirs: &DataType) -> RowResult<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match (ours, theirs) {
        _ if array.data_type() == theirs => array.clone(),
        (Type::Row(fields), DataType::Struct(their_fields)) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter()).zip(their_fields);
            let columns =
                columns.map(|((column, ours), theirs)| export(column, ours.data_type(), theirs.data_type()));
            Arc::new(StructArray::new(their_fields.clone(), columns.collect::<RowResult<_>>()?, nulls))
        }
        (_, DataType::List(item) | DataType::Map(item, _)) => {
            // A slice still holds the items of other rows, and those must not be refused.
            let list = array.as_list::<i32>();
            let first = list.value_offsets()[0];
            let last = list.value_offsets()[list.len()];
            let offsets = arrow_buffer::OffsetBuffer::from_lengths(list.offsets().lengths());
            let items = export_items(
                &list.values().slice(first as usize, (last - first) as usize),
                ours,
                item.data_type(),
            );
            let items = items.map_err(|RowError { row, error }| RowError {
                row: offsets.partition_point(|&end: &i32| end as usize <= row) - 1,
                error,
            })?;
            match theirs {
                DataType::List(_) => Arc::new(ListArray::new(item.clone(), offsets, items, nulls)),
                _ => Arc::new(MapArray::new(item.clone(), offsets, items.as_struct().clone(), nulls, false)),
            }
        }
        (_, DataType::Time64(unit)) => {
            Arc::new(ticks(array, ours, *unit)?.reinterpret_cast::<Time64MicrosecondType>())
        }
        (_, DataType::Timestamp(unit @ TimeUnit::Nanosecond, zone)) => Arc::new(
            ticks(array, ours, *unit)?
                .reinterpret_cast::<TimestampNanosecondType>()
                .with_timezone_opt(zone.clone()),
        ),
        (_, DataType::Timestamp(unit, zone)) => Arc::new(
            ticks(array, ours, *unit)?
                .reinterpret_cast::<TimestampMicrosecondType>()
                .with_timezone_opt(zone.clone()),
        ),
        (_, &INT96) => {
            let bytes: Vec<_> =
                array.as_primitive::<Decimal128Type>().values().iter().flat_map(int96::from_nanos).collect();
            Arc::new(FixedSizeBinaryArray::new(12, bytes.into(), nulls))
        }
        _ => unreachable!("only times and what holds them have two forms"),
    })
}

fn export_items(items: &ArrayRef, ours: &Type, theirs: &DataType) -> RowResult<ArrayRef> {
    match (ours, theirs) {
        (Type::Map(key, value), DataType::Struct(pair)) => {
            let keys = items.as_struct().column(0);
            let values = items.as_struct().column(1);
            if let Some(row) =
                keys.logical_nulls().and_then(|nulls| nulls.iter().position(|is_valid| !is_valid))
            {
                return Err(RowError {
                    row,
                    error: Error::value("a map has a null key, which Arrow and Parquet cannot hold"),
                });
            }
            let columns =
                vec![export(keys, key, pair[0].data_type())?, export(values, value, pair[1].data_type())?];
            Ok(Arc::new(StructArray::new(pair.clone(), columns, None)))
        }
        (Type::List(item), _) => export(items, item, theirs),
        _ => unreachable!("only lists and maps have items"),
    }
}

fn ticks(array: &ArrayRef, ours: &Type, unit: TimeUnit) -> RowResult<Int64Array> {
    let tick = |(row, nanos): (usize, i128)| {
        let refused = |what| View::new(array, ours).value(row).mismatch(what);
        let tick = match (unit, i64::try_from(nanos)) {
            _ if array.is_null(row) => Ok(0),
            (TimeUnit::Nanosecond, short) => short.map_err(|_| {
                refused("nanoseconds, which reach from 1677 to 2262")
                    .suggest("Parquet with {legacy_types} holds any year with all its digits")
            }),
            (_, Ok(short)) if short % 1000 == 0 => Ok(short / 1000),
            _ if nanos % 1000 == 0 => Ok((nanos / 1000) as i64),
            _ => Err(refused("microseconds").suggest("keep all its digits with {nanoseconds}")),
        };
        tick.map_err(RowError::at(row))
    };
    let ticks: RowResult<Vec<_>> = match array.as_primitive_opt::<Time64NanosecondType>() {
        Some(times) => times.values().iter().map(|&nanos| nanos.into()).enumerate().map(tick).collect(),
        None => {
            array.as_primitive::<Decimal128Type>().values().iter().copied().enumerate().map(tick).collect()
        }
    };
    Ok(Int64Array::new(ticks?.into(), array.nulls().cloned()))
}
