//! A table's rows as records, for a sort, a join, or a caller that reads records.
//!
//! The layout loses nothing, and exists only in memory: a SequenceFile holds the same rows as Hive text.
//! Each value is a byte that is 0 for null, and then its bytes. Numbers have a fixed size, so that columns are quick to
//! pack and to unpack.

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveText;
use seqfile_core::class::{DataInput, DataOutput, Serialization};
use seqfile_core::model::{Date, Decimal, Field, Fields, Time, Timestamp, Type, Value};
use seqfile_core::stream::Excerpt;
use seqfile_core::{Class, Error, Result};

use crate::array::{Builder, RowError, RowResult, Values, View, excerpt};
use crate::decode::Undecoded;
use crate::encode;

/// A decimal of so many digits fits eight bytes.
const SHORT_PRECISION: u8 = 18;

/// The class of such rows.
pub(crate) fn class(fields: &Fields) -> Class {
    let layout = format!("packed {}", Type::Row(fields.clone()));
    Class::new(
        "a table's row",
        Packed { fields: fields.clone(), stored: HiveText::ours(fields.clone()), layout },
    )
}

/// Whether values of `class` are the rows of a table, which no file holds in that layout.
pub fn is_table_row(class: &Class) -> bool {
    class.serialization::<Packed>().is_some()
}

pub(crate) struct Packed {
    fields: Fields,
    pub stored: HiveText,
    layout: String,
}

impl Serialization for Packed {
    fn data_type(&self) -> Type {
        Type::Row(self.fields.clone())
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        read_fields(&self.fields, input)
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Value::Row(_, values) = value else { return Err(value.mismatch("a row")) };
        write_fields(&self.fields, values, out)
    }

    fn stored_class(&self) -> Option<Class> {
        Some(self.stored.clone().into_class())
    }

    fn store(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        encode::as_text(out, |out| self.stored.write_row(&self.read(&mut DataInput::new(bytes))?, out))
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }
}

fn write_fields(fields: &Fields, values: &[Value<'_>], out: &mut Vec<u8>) -> Result<()> {
    if fields.len() != values.len() {
        return Err(Error::value(format!(
            "the row has {} values for {} columns",
            values.len(),
            fields.len()
        )));
    }
    fields.iter().zip(values).try_for_each(|(field, value)| {
        write_value(field.data_type(), value, out)
            .map_err(|error| error.context(format_args!("column {}", field.name())))
    })
}

fn write_value(data_type: &Type, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    out.push(u8::from(!matches!(value, Value::Null)));
    match (data_type, value) {
        (_, Value::Null) => {}
        (Type::Bool, Value::Bool(flag)) => out.push(u8::from(*flag)),
        (Type::Int8, &Value::Int(number)) if i8::try_from(number).is_ok() => {
            out.extend((number as i32).to_le_bytes())
        }
        (Type::Int16, &Value::Int(number)) if i16::try_from(number).is_ok() => {
            out.extend((number as i32).to_le_bytes())
        }
        (Type::Int32, &Value::Int(number)) if i32::try_from(number).is_ok() => {
            out.extend((number as i32).to_le_bytes())
        }
        (Type::Int64, Value::Int(number)) => out.extend(number.to_le_bytes()),
        (Type::Float32, Value::Float32(number)) => out.extend(number.to_le_bytes()),
        (Type::Float64, Value::Float64(number)) => out.extend(number.to_le_bytes()),
        (&Type::Decimal { precision, scale }, Value::Decimal(number)) => {
            let digits = number.rescale(precision, scale)?.unscaled().to_le_bytes();
            out.extend_from_slice(if precision <= SHORT_PRECISION { &digits[..8] } else { &digits });
        }
        (Type::String, Value::String(text)) | (Type::Any, Value::Json(text)) => out.put_text(text.as_bytes()),
        (Type::Bytes, Value::Bytes(bytes)) => out.put_text(bytes),
        (Type::Date, Value::Date(date)) => out.extend(date.days().to_le_bytes()),
        (Type::Time, Value::Time(time)) => out.extend(time.nanos().to_le_bytes()),
        (Type::Timestamp, Value::Timestamp(moment)) | (Type::Instant, Value::Instant(moment)) => {
            out.extend(moment.nanos().to_le_bytes())
        }
        (Type::List(item), Value::List(items)) => {
            out.put_vlong(items.len() as i64);
            items.iter().try_for_each(|value| write_value(item, value, out))?;
        }
        (Type::Map(key_type, value_type), Value::Map(pairs)) => {
            out.put_vlong(pairs.len() as i64);
            for (key, value) in pairs {
                write_value(key_type, key, out)?;
                write_value(value_type, value, out)?;
            }
        }
        (Type::Row(fields), Value::Row(_, values)) => write_fields(fields, values, out)?,
        (Type::Any, _) => {
            let mut json = Vec::new();
            value.write_json(&mut json);
            out.put_text(&json);
        }
        _ => return Err(value.mismatch(data_type)),
    }
    Ok(())
}

/// Packs the rows of some columns.
pub(crate) struct Packer<'a> {
    views: Vec<View<'a>>,
    fields: &'a [Field],
}

impl<'a> Packer<'a> {
    pub fn new(arrays: &'a [ArrayRef], fields: &'a [Field]) -> Self {
        Self { views: View::all(arrays, fields), fields }
    }

    /// Appends what [`write_value`] would for each value of the row.
    #[inline(always)]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        View::fetch_ahead(&self.views, row);
        for (view, field) in self.views.iter().zip(self.fields) {
            match (&view.values, field.data_type()) {
                _ if view.is_null(row) => out.push(0),
                (Values::Int32(numbers) | Values::Date(numbers), _) => {
                    put_present::<5>(&numbers[row].to_le_bytes(), out)
                }
                (Values::Int64(numbers), _) => put_present::<9>(&numbers[row].to_le_bytes(), out),
                (Values::Float64(numbers), _) => put_present::<9>(&numbers[row].to_le_bytes(), out),
                (Values::Decimal(numbers, _), Type::Decimal { precision: ..=SHORT_PRECISION, .. }) => {
                    put_present::<9>(&(numbers[row] as i64).to_le_bytes(), out);
                }
                (Values::String(texts), _) => {
                    out.push(1);
                    let text = excerpt(texts, row);
                    out.put_vlong(text.len() as i64);
                    text.append_to(out);
                }
                (_, data_type) => write_value(data_type, &view.value(row), out)?,
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn put_present<const SIZE: usize>(bytes: &[u8], out: &mut Vec<u8>) {
    let mut value = [1; SIZE];
    value[1..].copy_from_slice(bytes);
    out.extend_from_slice(&value);
}

/// The columns at `places`, which rise, of packed rows.
pub(crate) fn unpack(rows: &Undecoded<'_>, fields: &[Field], places: &[usize]) -> RowResult<Vec<ArrayRef>> {
    const ROWS_AT_ONCE: usize = 128;

    let capacity = |place: usize| if places.binary_search(&place).is_ok() { rows.len() } else { 0 };
    let passed = &fields[..places.last().map_or(0, |last| last + 1)];
    let mut builders: Vec<_> = passed
        .iter()
        .enumerate()
        .map(|(place, field)| Builder::new(field.data_type(), capacity(place)))
        .collect();
    let mut inputs = Vec::new();
    for first in (0..rows.len()).step_by(ROWS_AT_ONCE) {
        inputs.clear();
        inputs.extend(
            (first..rows.len().min(first + ROWS_AT_ONCE)).map(|row| DataInput::new(rows.get(row).value())),
        );
        for builder in &mut builders {
            unpack_column(&mut inputs, builder).map_err(RowError::at(first))?;
        }
    }
    let wanted = builders.into_iter().enumerate().filter(|(place, _)| places.binary_search(place).is_ok());
    wanted.map(|(_, builder)| builder.finish()).collect::<Result<_>>().map_err(RowError::at(0))
}

/// Moves the next value of each row to `builder`.
fn unpack_column(inputs: &mut [DataInput<'_>], builder: &mut Builder<'_>) -> Result<()> {
    #[inline(always)]
    fn each<'a>(
        inputs: &mut [DataInput<'a>],
        builder: &mut Builder<'_>,
        push: impl Fn(&mut DataInput<'a>, &mut Builder<'_>) -> Result<()>,
    ) -> Result<()> {
        for input in inputs {
            if input.bool()? { push(input, builder)? } else { builder.push_null() }
        }
        Ok(())
    }

    match builder.data_type() {
        Type::Int32 | Type::Date => {
            each(inputs, builder, |input, builder| int(input).map(|word| builder.push_word(word)))
        }
        Type::Int64 | Type::Float64 => {
            each(inputs, builder, |input, builder| long(input).map(|word| builder.push_word(word)))
        }
        Type::Decimal { precision: ..=SHORT_PRECISION, .. } => {
            each(inputs, builder, |input, builder| long(input).map(|digits| builder.push_wide(digits.into())))
        }
        Type::String | Type::Bytes => each(inputs, builder, |input, builder| {
            let rest = input.remaining();
            let length = input.text_bytes()?.len();
            let end = rest.len() - input.remaining().len();
            builder.push_excerpt(Excerpt::of(rest, end - length..end).expect("the text was just read"));
            Ok(())
        }),
        other => inputs.iter_mut().try_for_each(|input| builder.push(&read_value(other, input)?)),
    }
}

#[inline(always)]
fn int(input: &mut DataInput<'_>) -> Result<i64> {
    Ok(input.i32()?.swap_bytes().into())
}

#[inline(always)]
fn long(input: &mut DataInput<'_>) -> Result<i64> {
    Ok(input.i64()?.swap_bytes())
}

fn wide(input: &mut DataInput<'_>) -> Result<i128> {
    Ok(i128::from(long(input)? as u64) | i128::from(long(input)?) << 64)
}

fn read_fields<'a>(fields: &Fields, input: &mut DataInput<'a>) -> Result<Value<'a>> {
    let mut values = Vec::with_capacity(fields.len());
    for field in fields.iter() {
        values.push(read_value(field.data_type(), input)?);
    }
    Ok(Value::Row(fields.clone(), values))
}

fn read_value<'a>(data_type: &Type, input: &mut DataInput<'a>) -> Result<Value<'a>> {
    if !input.bool()? {
        return Ok(Value::Null);
    }
    Ok(match data_type {
        Type::Bool => Value::Bool(input.bool()?),
        Type::Int8 | Type::Int16 | Type::Int32 => Value::Int(int(input)?),
        Type::Int64 => Value::Int(long(input)?),
        Type::Float32 => Value::Float32(f32::from_bits(int(input)? as u32)),
        Type::Float64 => Value::Float64(f64::from_bits(long(input)? as u64)),
        &Type::Decimal { precision, scale } => {
            let unscaled = if precision <= SHORT_PRECISION { long(input)?.into() } else { wide(input)? };
            Value::Decimal(Decimal::new(unscaled, scale.into())?)
        }
        Type::String => Value::String(input.text()?.into()),
        Type::Bytes => Value::Bytes(input.text_bytes()?.into()),
        Type::Date => Value::Date(Date::from_days(int(input)?)?),
        Type::Time => Value::Time(Time::from_nanos(long(input)?)?),
        Type::Timestamp => Value::Timestamp(Timestamp::from_nanos(wide(input)?)?),
        Type::Instant => Value::Instant(Timestamp::from_nanos(wide(input)?)?),
        Type::List(item) => {
            Value::List((0..input.vlong()?).map(|_| read_value(item, input)).collect::<Result<_>>()?)
        }
        Type::Map(key, value) => {
            let pairs = (0..input.vlong()?).map(|_| Ok((read_value(key, input)?, read_value(value, input)?)));
            Value::Map(pairs.collect::<Result<_>>()?)
        }
        Type::Row(fields) => read_fields(fields, input)?,
        _ => Value::Json(input.text()?.into()),
    })
}
