//! A table's rows as records, for a sort, a join, or a caller that reads records.
//!
//! The layout loses nothing, and exists only in memory: a SequenceFile holds the same rows as Hive text.

use seqfile_classes::hive::HiveText;
use seqfile_core::class::{DataInput, DataOutput, Serialization};
use seqfile_core::model::{Date, Decimal, Fields, Time, Timestamp, Type, Value};
use seqfile_core::{Class, Error, Result};

use crate::encode;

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

pub(crate) fn write_value(data_type: &Type, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    out.push(u8::from(!matches!(value, Value::Null)));
    match (data_type, value) {
        (_, Value::Null) => {}
        (Type::Bool, Value::Bool(flag)) => out.push(u8::from(*flag)),
        (Type::Int8, Value::Int(number)) if i8::try_from(*number).is_ok() => out.put_vlong(*number),
        (Type::Int16, Value::Int(number)) if i16::try_from(*number).is_ok() => out.put_vlong(*number),
        (Type::Int32, Value::Int(number)) if i32::try_from(*number).is_ok() => out.put_vlong(*number),
        (Type::Int64, Value::Int(number)) => out.put_vlong(*number),
        (Type::Float32, Value::Float32(number)) => out.extend(number.to_be_bytes()),
        (Type::Float64, Value::Float64(number)) => out.extend(number.to_be_bytes()),
        (&Type::Decimal { precision, scale }, Value::Decimal(number)) => {
            put_wide(out, number.rescale(precision, scale)?.unscaled())
        }
        (Type::String, Value::String(text)) | (Type::Any, Value::Json(text)) => out.put_text(text.as_bytes()),
        (Type::Bytes, Value::Bytes(bytes)) => out.put_text(bytes),
        (Type::Date, Value::Date(date)) => out.put_vlong(date.days().into()),
        (Type::Time, Value::Time(time)) => out.put_vlong(time.nanos()),
        (Type::Timestamp, Value::Timestamp(moment)) | (Type::Instant, Value::Instant(moment)) => {
            out.put_vlong(moment.date().days().into());
            out.put_vlong(moment.time().nanos());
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

fn put_wide(out: &mut Vec<u8>, number: i128) {
    out.put_vlong((number >> 64) as i64);
    out.put_vlong(number as i64);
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
    let moment = |input: &mut DataInput<'_>| {
        Ok::<_, Error>(Timestamp::new(Date::from_days(input.vlong()?)?, Time::from_nanos(input.vlong()?)?))
    };

    Ok(match data_type {
        Type::Bool => Value::Bool(input.bool()?),
        Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => Value::Int(input.vlong()?),
        Type::Float32 => Value::Float32(input.f32()?),
        Type::Float64 => Value::Float64(input.f64()?),
        Type::Decimal { scale, .. } => {
            let unscaled = i128::from(input.vlong()?) << 64 | i128::from(input.vlong()? as u64);
            Value::Decimal(Decimal::new(unscaled, (*scale).into())?)
        }
        Type::String => Value::String(input.text()?.into()),
        Type::Bytes => Value::Bytes(input.text_bytes()?.into()),
        Type::Date => Value::Date(Date::from_days(input.vlong()?)?),
        Type::Time => Value::Time(Time::from_nanos(input.vlong()?)?),
        Type::Timestamp => Value::Timestamp(moment(input)?),
        Type::Instant => Value::Instant(moment(input)?),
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
