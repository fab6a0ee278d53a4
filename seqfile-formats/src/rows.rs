//! Rows as records: what CSV, Parquet, Arrow and SQL sources yield.
//!
//! Rows travel in a compact layout of our own that loses nothing. Only a SequenceFile turns them into Hive
//! text, with their SPEC in its header.

use std::collections::HashSet;
use std::sync::Arc;

use seqfile_core::class::{DataInput, DataOutput, Serialization};
use seqfile_core::model::{Date, Decimal, Fields, Time, Timestamp, Type, Value};
use seqfile_core::stream::{Batch, KeyRole};
use seqfile_core::{Class, Error, Result, Schema};

use crate::hive::HiveText;
use crate::spec::stored::{self, KeyNote};

/// Makes records of rows. The value is the row, and the key is its number or a copy of one of its columns.
#[derive(Clone)]
pub struct Rows {
    schema: Arc<Schema>,
    fields: Fields,
    key_column: Option<usize>,
}

impl Rows {
    /// Rows with these fields, under a LongWritable row number or else under the column named `key`.
    pub fn new(fields: Fields, key: Option<&str>) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(twin) = fields.iter().find(|field| !names.insert(field.name())) {
            return Err(Error::value(format!("two columns are named '{}'", twin.name())).hint("rename one"));
        }
        if fields.is_empty() {
            return Err(Error::value("the table has no columns"));
        }

        let key_column = key.map(|name| find_column(&fields, name)).transpose()?;
        let key_class = Class::named(match key_column.map(|column| fields[column].data_type()) {
            None | Some(Type::Int64) => "LongWritable",
            Some(Type::Int8 | Type::Int16 | Type::Int32) => "IntWritable",
            Some(Type::Bool) => "BooleanWritable",
            Some(Type::Float32) => "FloatWritable",
            Some(Type::Float64) => "DoubleWritable",
            Some(Type::Bytes) => "BytesWritable",
            Some(_) => "Text",
        });

        let note = key_column.map_or(KeyNote::RowNumber, |column| KeyNote::Column(fields[column].name()));
        let schema = schema(key_class, &fields, Some(note)).with_key_role(KeyRole::Filler);
        Ok(Self { schema: Arc::new(schema), fields, key_column })
    }

    /// What the records are.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The columns.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Adds the row with this number, counted from 0. It has a value of the right type, or null, for each field.
    pub fn push(&self, batch: &mut Batch, number: u64, row: &[Value<'_>]) -> Result<()> {
        batch.push_with(|out| self.write(number, row, out))
    }

    /// Like [`push`](Self::push), for [`Batch::try_rewrite`]: appends the key and value, and gives the key's length.
    pub fn write(&self, number: u64, row: &[Value<'_>], out: &mut Vec<u8>) -> Result<usize> {
        let start = out.len();
        match self.key_column.and_then(|column| row.get(column)) {
            None => out.extend(number.to_be_bytes()),
            Some(Value::Null) => {
                return Err(Error::value("the key column is null").hint("leave --key out to number the rows"));
            }
            Some(key @ Value::String(_)) => self.schema.key().encode(key, out)?,
            Some(key) if self.schema.key().is_text() => {
                let mut text = Vec::new();
                key.write_plain(&mut text);
                out.put_text(&text);
            }
            Some(key) => self.schema.key().encode(key, out)?,
        }
        let key_length = out.len() - start;
        write_fields(&self.fields, row, out).map(|()| key_length)
    }
}

/// The place of the column with this name, in its exact spelling or else in any letter case.
pub(crate) fn find_column(fields: &Fields, name: &str) -> Result<usize> {
    let find = |same: fn(&str, &str) -> bool| fields.iter().position(|field| same(field.name(), name));
    find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)).ok_or_else(|| {
        let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
        Error::usage(format!("there is no column '{name}'; the columns are {:.400}", names.join(", ")))
    })
}

pub(crate) fn schema(key: Class, fields: &Fields, note: Option<KeyNote<'_>>) -> Schema {
    let columns: Vec<_> = fields.iter().map(ToString::to_string).collect();
    let row = Row { fields: fields.clone(), stored: HiveText::ours(fields.clone()) };
    let schema = Schema::new(key, Class::new("org.apache.hadoop.io.Text", row));
    stored::note(schema, &format!("hive({})", columns.join(", ")), note)
}

struct Row {
    fields: Fields,
    stored: HiveText,
}

impl Serialization for Row {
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
        self.stored.write_as_text(&self.read(&mut DataInput::new(bytes))?, out)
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

seqfile_core::debug_by_name!(Rows);
