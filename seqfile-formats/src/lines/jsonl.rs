//! JSONL as input.

use std::sync::Arc;

use seqfile_core::class::utf8;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Batch, KeyRole, Source, Stage};
use seqfile_core::{Class, Error, Result, Schema};
use serde_json::value::RawValue;

use super::Cutter;
use crate::rows::{self, Rows};
use crate::{json, spec};

/// What the keys or the values of a JSONL file become.
#[derive(Clone)]
#[non_exhaustive]
pub enum JsonSide {
    /// The class that suits the first line: Text, LongWritable, DoubleWritable, BooleanWritable or
    /// NullWritable, or for an object or array, a Text that holds its JSON.
    Inferred,
    /// This class.
    Class(Class),
    /// For values: rows with these fields, and optionally the name of the one that is the key.
    Rows(Fields, Option<String>),
}

pub(super) fn open(mut cutter: Cutter, key: JsonSide, value: JsonSide) -> Result<Box<dyn Source>> {
    let mut first = Batch::new();
    let has_lines = cutter.cut(&mut first, &Arc::new(Schema::of::<(), ()>()))?.is_some();
    let line = if has_lines { first.get(0).value() } else { br#"{"key":"","value":""}"# };
    let decoder = Decoder::new(line, key, value)
        .map_err(|error| if has_lines { first.locate(0, error) } else { error })?;
    Ok(Box::new(JsonlSource { cutter, decoder: Arc::new(decoder), first: has_lines.then_some(first) }))
}

struct JsonlSource {
    cutter: Cutter,
    decoder: Arc<Decoder>,
    /// The batch that was cut to look at the first line.
    first: Option<Batch>,
}

impl Source for JsonlSource {
    fn schema(&self) -> &Arc<Schema> {
        &self.decoder.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        match self.first.take() {
            Some(first) => *batch = first,
            None if self.cutter.cut(batch, &self.decoder.schema)?.is_none() => return Ok(false),
            None => {}
        }
        batch.set_schema(&self.decoder.schema);
        batch.defer(self.decoder.clone());
        Ok(true)
    }
}

struct Decoder {
    schema: Arc<Schema>,
    types: [Type; 2],
    /// For each side, whether its class is only a guess from the first line.
    are_inferred: [bool; 2],
    /// Whether lines are `{"key":…,"value":…}`.
    has_keys: bool,
    /// Set if the key is made from the row.
    rows: Option<Rows>,
}

impl Decoder {
    fn new(first_line: &[u8], key: JsonSide, value: JsonSide) -> Result<Self> {
        let document = parse_line(first_line)?;
        let pair = key_and_value(document).ok();
        let are_inferred = [&key, &value].map(|side| matches!(side, JsonSide::Inferred));

        let key_class = match (key, pair) {
            (JsonSide::Class(class), _) => class,
            (_, Some([key, _])) => infer(key),
            (_, None) => Class::named("LongWritable"),
        };
        let (schema, rows) = match value {
            JsonSide::Rows(fields, column) if pair.is_none() || column.is_some() => {
                let rows = Rows::new(fields, column.as_deref())?;
                (Schema::clone(rows.schema()), Some(rows))
            }
            JsonSide::Rows(fields, _) => (rows::schema(key_class, &fields, None), None),
            JsonSide::Class(class) => (Schema::new(key_class, class), None),
            JsonSide::Inferred => match infer(pair.map_or(document, |[_, value]| value)) {
                class if class.data_type() == Type::Any => {
                    (spec::stored::note(Schema::new(key_class, class), "json", None), None)
                }
                class => (Schema::new(key_class, class), None),
            },
        };

        let is_numbered = pair.is_none() && rows.is_none();
        let schema = if is_numbered {
            spec::stored::note_row_numbers(schema).with_key_role(KeyRole::Filler)
        } else {
            schema
        };
        let types = [schema.key().data_type(), schema.value().data_type()];
        Ok(Self { schema: Arc::new(schema), types, are_inferred, has_keys: pair.is_some(), rows })
    }

    /// Reads the key (0) or the value (1). Under a guess, a string never becomes a number, nor a number a string.
    fn read<'a>(&self, side: usize, document: &'a RawValue) -> Result<Value<'a>> {
        let value = json::read(document, &self.types[side])?;
        let is_same_kind = match value {
            Value::Float64(number) if !number.is_finite() => true,
            Value::Json(_) | Value::Null => true,
            _ => matches!(value, Value::String(_)) == document.get().starts_with('"'),
        };
        if self.are_inferred[side] && !is_same_kind {
            return Err(Error::value(format!(
                "{:.60} is not a {}, as on the first line",
                document.get(),
                self.types[side]
            )));
        }
        Ok(value)
    }

    fn write(&self, number: u64, line: &[u8], out: &mut Vec<u8>) -> Result<usize> {
        let document = parse_line(line)?;
        let (key, value) = match self.has_keys {
            true => key_and_value(document).map(|[key, value]| (Some(key), value))?,
            false => (None, document),
        };

        let in_value = |error: Error| match self.types[1] {
            Type::Row(_) => error.context("value").hint("--value-as must list every member, with its type"),
            _ => error.context("value").hint("if the class is wrong, set --value-class"),
        };
        let value = self.read(1, value).map_err(in_value)?;
        if let (Some(rows), Value::Row(_, values)) = (&self.rows, &value) {
            return rows.write(number, values, out);
        }

        let start = out.len();
        let key = key.map_or(Ok(Value::Int(number as i64)), |key| self.read(0, key));
        let written = key.and_then(|key| self.schema.key().encode(&key, out));
        written.map_err(|error| error.context("key").hint("if the class is wrong, set --key-class"))?;
        let key_length = out.len() - start;
        self.schema.value().encode(&value, out).map_err(in_value).map(|()| key_length)
    }
}

impl Stage for Decoder {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let mut number = batch.number(0);
        batch.try_rewrite(|line, out| {
            number += 1;
            self.write(number - 1, line.value(), out)
        })
    }
}

fn parse_line(line: &[u8]) -> Result<&RawValue> {
    json::parse(utf8(line)?)
        .map_err(|error| error.hint("JSONL has one whole document on each line, as `jq -c` prints"))
}

fn key_and_value(document: &RawValue) -> Result<[&RawValue; 2]> {
    match &json::members(document)?[..] {
        [(a, key), (b, value)] | [(b, value), (a, key)] if a == "key" && b == "value" => Ok([key, value]),
        _ => Err(Error::value(
            "the object must have just the members \"key\" and \"value\", as the first line does",
        )),
    }
}

fn infer(document: &RawValue) -> Class {
    Class::named(match document.get().as_bytes() {
        [b'{' | b'[', ..] => return spec::json_text(),
        [b'"', ..] => "Text",
        b"true" | b"false" => "BooleanWritable",
        b"null" => "NullWritable",
        number if number.iter().any(|byte| b".eE".contains(byte)) => "DoubleWritable",
        _ => "LongWritable",
    })
}

seqfile_core::debug_by_name!(JsonSide);
