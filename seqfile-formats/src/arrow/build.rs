//! Values into Arrow arrays.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray, StringArray,
    StructArray,
};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, TimeUnit};
use seqfile_core::model::{Type, Value};
use seqfile_core::{Error, Result, limits};

use super::from_arrow;

/// One column, or one level of a nested column. Each type uses only the buffers that suit it.
pub(super) struct Builder<'a> {
    ours: &'a Type,
    theirs: &'a DataType,
    nulls: NullBufferBuilder,
    /// Integers, booleans, times, and the bits of floats.
    words: Vec<i64>,
    decimals: Vec<i128>,
    bytes: Vec<u8>,
    /// Where each string ends in `bytes`, or each list in the children.
    offsets: Vec<i32>,
    children: Vec<Builder<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(ours: &'a Type, theirs: &'a DataType, capacity: usize) -> Self {
        let children = match (ours, theirs) {
            (Type::List(item), DataType::List(field)) => vec![Self::new(item, field.data_type(), capacity)],
            (Type::Map(key, value), DataType::Map(entries, _))
                if let DataType::Struct(pair) = entries.data_type() =>
            {
                vec![
                    Self::new(key, pair[0].data_type(), capacity),
                    Self::new(value, pair[1].data_type(), capacity),
                ]
            }
            (Type::Row(ours), DataType::Struct(theirs)) => ours
                .iter()
                .zip(theirs)
                .map(|(ours, theirs)| Self::new(ours.data_type(), theirs.data_type(), capacity))
                .collect(),
            _ => Vec::new(),
        };
        let nulls = NullBufferBuilder::new(capacity);
        Self {
            ours,
            theirs,
            nulls,
            words: Vec::new(),
            decimals: Vec::new(),
            bytes: Vec::new(),
            offsets: vec![0],
            children,
        }
    }

    #[inline]
    pub fn push(&mut self, value: &Value<'_>) -> Result<()> {
        self.nulls.append(!matches!(value, Value::Null));
        match (self.ours, value) {
            (Type::String, Value::String(text)) => self.bytes.extend_from_slice(text.as_bytes()),
            (Type::Bytes, Value::Bytes(bytes)) => self.bytes.extend_from_slice(bytes),
            (Type::String | Type::Bytes | Type::Any | Type::List(_) | Type::Map(..), Value::Null) => {}
            (Type::Any, _) => value.write_json(&mut self.bytes),
            (Type::List(_), Value::List(items)) => {
                items.iter().try_for_each(|item| self.children[0].push(item))?
            }
            (Type::Map(..), Value::Map(pairs)) => pairs.iter().try_for_each(|pair| match pair {
                (Value::Null, _) => {
                    Err(Error::value("a map has a null key, which Arrow and Parquet cannot hold"))
                }
                (key, value) => self.children[0].push(key).and_then(|()| self.children[1].push(value)),
            })?,
            _ => return self.push_fixed(value),
        }

        let end = self.children.first().map_or(self.bytes.len(), |child| child.nulls.len());
        self.offsets
            .push(end.try_into().map_err(|_| limits::too_large("the column", limits::FORMAT_MAX_SIZE))?);
        Ok(())
    }

    /// Adds a value of a type that has no offsets.
    fn push_fixed(&mut self, value: &Value<'_>) -> Result<()> {
        let word = match (self.ours, value) {
            (Type::Row(_), Value::Null) => {
                return self.children.iter_mut().try_for_each(|child| child.push(value));
            }
            (Type::Row(_), Value::Row(_, values)) if values.len() == self.children.len() => {
                return self.children.iter_mut().zip(values).try_for_each(|(child, value)| child.push(value));
            }
            (&Type::Decimal { precision, scale }, Value::Decimal(_) | Value::Null) => {
                self.decimals.push(if let Value::Decimal(number) = value {
                    number.rescale(precision, scale)?.unscaled()
                } else {
                    0
                });
                return Ok(());
            }
            (_, Value::Null) => 0,
            (Type::Bool, Value::Bool(flag)) => (*flag).into(),
            (Type::Int8, Value::Int(number)) if i8::try_from(*number).is_ok() => *number,
            (Type::Int16, Value::Int(number)) if i16::try_from(*number).is_ok() => *number,
            (Type::Int32, Value::Int(number)) if i32::try_from(*number).is_ok() => *number,
            (Type::Int64, Value::Int(number)) => *number,
            (Type::Float32, Value::Float32(number)) => number.to_bits().into(),
            (Type::Float64, Value::Float64(number)) => number.to_bits() as i64,
            (Type::Date, Value::Date(date)) => date.days().into(),
            (Type::Time, Value::Time(time)) => self.ticks(time.nanos().into(), value)?,
            (Type::Timestamp, Value::Timestamp(moment)) | (Type::Instant, Value::Instant(moment)) => {
                self.ticks(moment.nanos(), value)?
            }
            _ => return Err(value.mismatch(self.ours)),
        };
        self.words.push(word);
        Ok(())
    }

    fn ticks(&self, nanos: i128, value: &Value<'_>) -> Result<i64> {
        match self.theirs {
            DataType::Time64(TimeUnit::Nanosecond) | DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                nanos.try_into().map_err(|_| value.mismatch("nanoseconds, which reach from 1677 to 2262"))
            }
            _ if nanos % 1000 == 0 => Ok((nanos / 1000) as i64),
            _ => Err(value.mismatch("microseconds").hint("keep all its digits with --nanoseconds")),
        }
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        let (count, nulls) = (self.nulls.len(), self.nulls.finish());
        let offsets = OffsetBuffer::new(std::mem::take(&mut self.offsets).into());
        let mut children =
            std::mem::take(&mut self.children).into_iter().map(Self::finish).collect::<Result<Vec<_>>>()?;

        Ok(match self.theirs {
            DataType::Null => Arc::new(NullArray::new(count)),
            DataType::Boolean => {
                Arc::new(BooleanArray::new(self.words.iter().map(|&word| word != 0).collect(), nulls))
            }
            DataType::Int8 => self.primitives::<Int8Type>(nulls, |word| word as i8),
            DataType::Int16 => self.primitives::<Int16Type>(nulls, |word| word as i16),
            DataType::Int32 => self.primitives::<Int32Type>(nulls, |word| word as i32),
            DataType::Int64 => self.primitives::<Int64Type>(nulls, |word| word),
            DataType::Float32 => self.primitives::<Float32Type>(nulls, |word| f32::from_bits(word as u32)),
            DataType::Float64 => self.primitives::<Float64Type>(nulls, |word| f64::from_bits(word as u64)),
            DataType::Date32 => self.primitives::<Date32Type>(nulls, |word| word as i32),
            DataType::Time64(TimeUnit::Nanosecond) => {
                self.primitives::<Time64NanosecondType>(nulls, |word| word)
            }
            DataType::Time64(_) => self.primitives::<Time64MicrosecondType>(nulls, |word| word),
            DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                self.primitives::<TimestampNanosecondType>(nulls, |word| word)
            }
            DataType::Timestamp(..) => self.primitives::<TimestampMicrosecondType>(nulls, |word| word),
            DataType::Decimal128(..) => Arc::new(
                PrimitiveArray::<Decimal128Type>::new(self.decimals.into(), nulls)
                    .with_data_type(self.theirs.clone()),
            ),
            DataType::Binary => Arc::new(BinaryArray::new(offsets, self.bytes.into(), nulls)),
            DataType::List(item) => {
                Arc::new(ListArray::new(item.clone(), offsets, children.remove(0), nulls))
            }
            DataType::Struct(fields) => Arc::new(
                StructArray::try_new_with_length(fields.clone(), children, nulls, count)
                    .map_err(from_arrow)?,
            ),
            DataType::Map(entries, _) if let DataType::Struct(pair) = entries.data_type() => {
                let pairs = StructArray::try_new(pair.clone(), children, None).map_err(from_arrow)?;
                Arc::new(MapArray::new(entries.clone(), offsets, pairs, nulls, false))
            }
            _ => Arc::new(StringArray::try_new(offsets, self.bytes.into(), nulls).map_err(from_arrow)?),
        })
    }

    fn primitives<T: ArrowPrimitiveType>(
        &self,
        nulls: Option<NullBuffer>,
        convert: impl Fn(i64) -> T::Native,
    ) -> ArrayRef {
        let values = self.words.iter().map(|&word| convert(word)).collect();
        Arc::new(PrimitiveArray::<T>::new(values, nulls).with_data_type(self.theirs.clone()))
    }
}
