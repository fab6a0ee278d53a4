//! Columns from values.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, ListArray, NullArray, PrimitiveArray, StringArray,
    StructArray,
};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::DataType;
use seqfile_core::model::{Type, Value};
use seqfile_core::stream::Excerpt;
use seqfile_core::{Result, limits};

use super::{RowError, RowResult, View, arrow_type, from_arrow};

/// A column of `count` values.
pub fn build<'a>(
    data_type: &Type,
    count: usize,
    mut value: impl FnMut(usize) -> Result<Value<'a>>,
) -> RowResult<ArrayRef> {
    let mut builder = Builder::new(data_type, count);
    for row in 0..count {
        value(row).and_then(|value| builder.push(&value)).map_err(RowError::at(row))?;
    }
    builder.finish().map_err(RowError::at(0))
}

/// A column that has `value` in each row.
pub fn repeat(data_type: &Type, value: &Value<'_>, count: usize) -> RowResult<ArrayRef> {
    build(data_type, count, |_| Ok(value.clone()))
}

/// A column in a type that holds all its values: a [wider](Type::widen) one, or their text.
pub fn cast(array: &ArrayRef, from: &Type, to: &Type) -> RowResult<ArrayRef> {
    if from == to {
        return Ok(array.clone());
    }
    let view = View::new(array, from);
    build(to, array.len(), |row| Ok(view.value(row).widen(to)))
}

/// One column, or one level of a nested column. Each type uses only the buffers that suit it.
#[derive(Debug)]
pub struct Builder<'a> {
    data_type: &'a Type,
    nulls: NullBufferBuilder,
    storage: Storage,
    /// Integers, booleans, dates, times, and the bits of floats.
    words: Vec<i64>,
    /// Decimals and timestamps.
    wides: Vec<i128>,
    bytes: Vec<u8>,
    /// Where each string ends in `bytes`, or each list in the children.
    offsets: Vec<i32>,
    children: Vec<Builder<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Storage {
    Words,
    Wides,
    Offsets,
    Fields,
}

impl<'a> Builder<'a> {
    /// An empty column with room for `capacity` values.
    pub fn new(data_type: &'a Type, capacity: usize) -> Self {
        let child = |data_type| Self::new(data_type, capacity);
        let (storage, children) = match data_type {
            Type::List(item) => (Storage::Offsets, vec![child(item)]),
            Type::Map(key, value) => (Storage::Offsets, vec![child(key), child(value)]),
            Type::Row(fields) => {
                (Storage::Fields, fields.iter().map(|field| child(field.data_type())).collect())
            }
            Type::String | Type::Bytes | Type::Any => (Storage::Offsets, Vec::new()),
            Type::Decimal { .. } | Type::Timestamp | Type::Instant => (Storage::Wides, Vec::new()),
            _ => (Storage::Words, Vec::new()),
        };
        let room = |used| if storage == used { capacity } else { 0 };
        let mut offsets = Vec::with_capacity(room(Storage::Offsets) + 1);
        offsets.push(0);
        Self {
            data_type,
            nulls: NullBufferBuilder::new(capacity),
            storage,
            words: Vec::with_capacity(room(Storage::Words)),
            wides: Vec::with_capacity(room(Storage::Wides)),
            bytes: Vec::with_capacity(if children.is_empty() { 8 * room(Storage::Offsets) } else { 0 }),
            offsets,
            children,
        }
    }

    /// The type of its values.
    pub fn data_type(&self) -> &'a Type {
        self.data_type
    }

    /// Adds a value that is stored in `words`. The caller has seen that it fits the type.
    #[inline(always)]
    pub fn push_word(&mut self, word: i64) {
        self.nulls.append_non_null();
        self.words.push(word);
    }

    /// Likewise for a decimal's digits, or a timestamp's nanoseconds.
    #[inline(always)]
    pub fn push_wide(&mut self, wide: i128) {
        self.nulls.append_non_null();
        self.wides.push(wide);
    }

    /// Adds a string or bytes. That a string is UTF-8 is checked once, at the end.
    #[inline(always)]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.push_excerpt(bytes.into());
    }

    /// Likewise, and quicker for short ones.
    #[inline(always)]
    pub fn push_excerpt(&mut self, bytes: Excerpt<'_>) {
        self.nulls.append_non_null();
        bytes.append_to(&mut self.bytes);
        self.offsets.push(self.bytes.len() as i32);
    }

    /// Adds a null.
    pub fn push_null(&mut self) {
        self.nulls.append_null();
        match self.storage {
            Storage::Words => self.words.push(0),
            Storage::Wides => self.wides.push(0),
            Storage::Offsets => self.end_value(),
            Storage::Fields => self.children.iter_mut().for_each(Self::push_null),
        }
    }

    /// For a column of structs: adds whether each is there, and gives the fields' columns, to add as many values to.
    pub fn push_structs(&mut self, are_present: impl Iterator<Item = bool>) -> &mut [Self] {
        are_present.for_each(|is_present| self.nulls.append(is_present));
        &mut self.children
    }

    fn end_value(&mut self) {
        self.offsets.push(self.children.first().map_or(self.bytes.len(), |child| child.nulls.len()) as i32);
    }

    /// Adds a value of the column's type. A column of strings takes any value as its plain text.
    #[inline]
    pub fn push(&mut self, value: &Value<'_>) -> Result<()> {
        match (self.data_type, value) {
            (_, Value::Null) => self.push_null(),
            (Type::String, Value::String(text)) => self.push_bytes(text.as_bytes()),
            (Type::Bytes, Value::Bytes(bytes)) => self.push_bytes(bytes),
            (Type::Bool, Value::Bool(flag)) => self.push_word((*flag).into()),
            (Type::Int8, &Value::Int(number)) if i8::try_from(number).is_ok() => self.push_word(number),
            (Type::Int16, &Value::Int(number)) if i16::try_from(number).is_ok() => self.push_word(number),
            (Type::Int32, &Value::Int(number)) if i32::try_from(number).is_ok() => self.push_word(number),
            (Type::Int64, &Value::Int(number)) => self.push_word(number),
            (Type::Float32, Value::Float32(number)) => self.push_word(number.to_bits().into()),
            (Type::Float64, Value::Float64(number)) => self.push_word(number.to_bits() as i64),
            (Type::Date, Value::Date(date)) => self.push_word(date.days().into()),
            (Type::Time, Value::Time(time)) => self.push_word(time.nanos()),
            (&Type::Decimal { precision, scale }, Value::Decimal(number)) => {
                self.push_wide(number.rescale(precision, scale)?.unscaled())
            }
            (Type::Timestamp, Value::Timestamp(moment)) | (Type::Instant, Value::Instant(moment)) => {
                self.push_wide(moment.nanos())
            }
            _ => return self.push_composite(value),
        }
        Ok(())
    }

    fn push_composite(&mut self, value: &Value<'_>) -> Result<()> {
        match (self.data_type, value, &mut self.children[..]) {
            (Type::String, ..) => value.write_plain(&mut self.bytes),
            (Type::Any, ..) => value.write_json(&mut self.bytes),
            (Type::List(_), Value::List(items), [child]) => {
                items.iter().try_for_each(|item| child.push(item))?
            }
            (Type::Map(..), Value::Map(pairs), [keys, values]) => {
                pairs.iter().try_for_each(|(key, value)| keys.push(key).and_then(|()| values.push(value)))?;
            }
            (Type::Row(_), Value::Row(_, values), children) if values.len() == children.len() => {
                children.iter_mut().zip(values).try_for_each(|(child, value)| child.push(value))?;
            }
            _ => return Err(value.mismatch(self.data_type)),
        }
        self.nulls.append_non_null();
        if self.storage == Storage::Offsets {
            self.end_value();
        }
        Ok(())
    }

    /// The column.
    pub fn finish(mut self) -> Result<ArrayRef> {
        if self.children.first().map_or(self.bytes.len(), |child| child.nulls.len()) > limits::FORMAT_MAX_SIZE
        {
            return Err(limits::too_large("the column", limits::FORMAT_MAX_SIZE));
        }
        let count = self.nulls.len();
        let nulls = self.nulls.finish();
        let arrow = arrow_type(self.data_type);
        let offsets = OffsetBuffer::new(self.offsets.into());
        let mut children = self.children.into_iter().map(Self::finish).collect::<Result<Vec<_>>>()?;
        let words = self.words;

        Ok(match arrow {
            DataType::Null => Arc::new(NullArray::new(count)),
            DataType::Boolean => {
                Arc::new(BooleanArray::new(words.iter().map(|&word| word != 0).collect(), nulls))
            }
            DataType::Int8 => narrowed::<Int8Type>(&words, nulls, |word| word as i8),
            DataType::Int16 => narrowed::<Int16Type>(&words, nulls, |word| word as i16),
            DataType::Int32 => narrowed::<Int32Type>(&words, nulls, |word| word as i32),
            DataType::Int64 => Arc::new(PrimitiveArray::<Int64Type>::new(words.into(), nulls)),
            DataType::Float32 => narrowed::<Float32Type>(&words, nulls, |word| f32::from_bits(word as u32)),
            DataType::Float64 => narrowed::<Float64Type>(&words, nulls, |word| f64::from_bits(word as u64)),
            DataType::Date32 => narrowed::<Date32Type>(&words, nulls, |word| word as i32),
            DataType::Time64(_) => Arc::new(PrimitiveArray::<Time64NanosecondType>::new(words.into(), nulls)),
            DataType::Decimal128(..) => Arc::new(
                PrimitiveArray::<Decimal128Type>::new(self.wides.into(), nulls).with_data_type(arrow),
            ),
            DataType::Binary => Arc::new(BinaryArray::new(offsets, self.bytes.into(), nulls)),
            DataType::Struct(fields) => Arc::new(
                StructArray::try_new_with_length(fields, children, nulls, count).map_err(from_arrow)?,
            ),
            DataType::List(item) => {
                let items = match (self.data_type, item.data_type()) {
                    (Type::Map(..), DataType::Struct(pair)) => {
                        Arc::new(StructArray::new(pair.clone(), children, None))
                    }
                    _ => children.remove(0),
                };
                Arc::new(ListArray::new(item, offsets, items, nulls))
            }
            _ => Arc::new(StringArray::try_new(offsets, self.bytes.into(), nulls).map_err(from_arrow)?),
        })
    }
}

fn narrowed<T: ArrowPrimitiveType>(
    words: &[i64],
    nulls: Option<NullBuffer>,
    convert: impl Fn(i64) -> T::Native,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(
        words.iter().map(|&word| convert(word)).collect::<Vec<_>>().into(),
        nulls,
    ))
}
