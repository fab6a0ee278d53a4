//! JSONL as input.

use std::sync::Arc;

use seqfile_classes::json::{self, RawValue};
use seqfile_core::class::utf8;
use seqfile_core::loss::Losses;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Batch, KeyRole, Source, Stage};
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_table::{Rows, Stream};

use super::Cutter;
use crate::spec;

/// What the keys or the values of a JSONL file become.
#[derive(Clone)]
#[non_exhaustive]
pub enum JsonSide {
    /// The class that suits the first line: Text, LongWritable, DoubleWritable, BooleanWritable or
    /// NullWritable, or for an object or array, a Text that holds its JSON.
    Inferred,
    /// This class.
    Class(Class),
    /// For values: rows with these fields.
    Rows(Fields),
}

pub(super) fn open(mut cutter: Cutter, key: JsonSide, value: JsonSide, losses: Losses) -> Result<Stream> {
    let mut first = Batch::new();
    let lines = Arc::new(Schema::new(Class::named("NullWritable"), Class::named("a line")));
    let has_lines = cutter.cut(&mut first, &lines)?.is_some();
    // The first line may be one to set aside.
    let is_whole = |index: &usize| !losses.sets_aside() || parse_line(first.get(*index).value()).is_ok();
    let index = (0..first.len()).find(is_whole).unwrap_or(0);
    let line = match value {
        _ if has_lines => first.get(index).value(),
        JsonSide::Rows(..) => b"{}",
        _ => br#"{"key":"","value":""}"#,
    };
    let decoder = Decoder::new(line, key, value, losses)
        .map_err(|error| if has_lines { first.locate(index, error) } else { error })?;
    let decoder = Arc::new(decoder);
    let source = JsonlSource { cutter, lines, decoder: decoder.clone(), first: has_lines.then_some(first) };
    Ok(match decoder.rows.clone() {
        Some(rows) => rows.table_of_records(source, move |record| decoder.read_row(record.value())).into(),
        None => Stream::records(source),
    })
}

struct JsonlSource {
    cutter: Cutter,
    /// What the records are until they are decoded.
    lines: Arc<Schema>,
    decoder: Arc<Decoder>,
    /// The batch that was cut to look at the first line.
    first: Option<Batch>,
}

impl Source for JsonlSource {
    fn schema(&self) -> &Arc<Schema> {
        &self.decoder.written
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        match self.first.take() {
            Some(first) => *batch = first,
            None if self.cutter.cut(batch, &self.lines)?.is_none() => return Ok(false),
            None => {}
        }
        batch.defer(self.decoder.clone());
        Ok(true)
    }
}

struct Decoder {
    /// What the records are in the end.
    decoded: Arc<Schema>,
    /// What the stage leaves. A row is still JSON then.
    written: Arc<Schema>,
    key: Side,
    value: Side,
    /// Whether lines are `{"key":…,"value":…}`.
    has_keys: bool,
    /// Set if the values are the rows of a table.
    rows: Option<Rows>,
}

struct Side {
    data_type: Type,
    /// Whether its class is only a guess from the first line.
    is_inferred: bool,
}

impl Side {
    /// Under a guess, a string never becomes a number, nor a number a string.
    fn read<'a>(&self, document: &'a RawValue, losses: &Losses) -> Result<Value<'a>> {
        let value = json::Reader { column: None, losses }.read(document, &self.data_type)?;
        let is_same_kind = match value {
            Value::Float64(number) if !number.is_finite() => true,
            Value::Json(_) | Value::Null => true,
            _ => matches!(value, Value::String(_)) == document.get().starts_with('"'),
        };
        if self.is_inferred && !is_same_kind {
            return Err(Error::value(format!(
                "{:.60} is not a {}, as on the first line",
                document.get(),
                self.data_type
            )));
        }
        Ok(value)
    }
}

impl Decoder {
    fn new(first_line: &[u8], key: JsonSide, value: JsonSide, losses: Losses) -> Result<Self> {
        let document = parse_line(first_line)?;
        let pair = Pair::of(document).ok();
        let [infers_key, infers_value] = [&key, &value].map(|side| matches!(side, JsonSide::Inferred));
        let key_class = match (key, &pair) {
            (JsonSide::Class(class), _) => class,
            (_, Some(pair)) => infer(pair.key),
            (_, None) => Class::named("LongWritable"),
        };

        let of_rows = |rows: Rows| (Schema::clone(rows.schema()), Some(rows));
        let (schema, rows) = match value {
            JsonSide::Rows(fields) if pair.is_none() => of_rows(Rows::new(fields)?),
            JsonSide::Rows(fields) => {
                of_rows(Rows::in_place_of_values(fields, &Schema::new(key_class, Class::named("Text")))?)
            }
            JsonSide::Class(class) => (Schema::new(key_class, class), None),
            JsonSide::Inferred => match infer(pair.as_ref().map_or(document, |pair| pair.value)) {
                class if class.data_type() == Type::Any => {
                    (spec::stored::note(Schema::new(key_class, class), "json", None), None)
                }
                class => (Schema::new(key_class, class), None),
            },
        };
        let is_numbered = pair.is_none() && rows.is_none();
        let schema = if is_numbered {
            spec::stored::note_row_numbers(schema).with_key_role(KeyRole::MadeUp)
        } else {
            schema
        };

        let key = Side { data_type: schema.key().data_type(), is_inferred: infers_key };
        let value = Side { data_type: schema.value().data_type(), is_inferred: infers_value };
        let schema = Arc::new(schema.with_losses(&losses));
        let written = match rows {
            Some(_) => Arc::new(Schema::clone(&schema).with_value(Class::named("a line"))),
            None => schema.clone(),
        };
        Ok(Self { decoded: schema, written, key, value, has_keys: pair.is_some(), rows })
    }

    fn in_value(&self, error: Error) -> Error {
        match self.value.data_type {
            _ if error.column().is_some() => error,
            Type::Row(_) => {
                error.context("value").suggest("{value_as} must list every member, with its type")
            }
            _ => error.context("value").suggest("if the class is wrong, set {value_class}"),
        }
    }

    /// Appends a line's key and value. A row stays JSON for now.
    fn write(&self, number: u64, line: &[u8], out: &mut Vec<u8>) -> Result<usize> {
        let document = parse_line(line)?;
        let (key, value) = if self.has_keys {
            Pair::of(document).map(|pair| (Some(pair.key), pair.value))?
        } else {
            (None, document)
        };

        let start = out.len();
        let key = key.map_or(Ok(Value::Int(number as i64)), |key| self.key.read(key, self.decoded.losses()));
        let written = key.and_then(|key| self.decoded.key().encode(&key, out));
        written.map_err(|error| error.context("key").suggest("if the class is wrong, set {key_class}"))?;
        let key_length = out.len() - start;
        match self.rows {
            Some(_) => out.extend_from_slice(value.get().as_bytes()),
            None => self
                .value
                .read(value, self.decoded.losses())
                .and_then(|value| self.decoded.value().encode(&value, out))
                .map_err(|error| self.in_value(error))?,
        }
        Ok(key_length)
    }

    fn read_row<'a>(&self, text: &'a [u8]) -> Result<Vec<Value<'a>>> {
        match self
            .value
            .read(parse_line(text)?, self.decoded.losses())
            .map_err(|error| self.in_value(error))?
        {
            Value::Row(_, values) => Ok(values),
            other => Err(other.mismatch("a row")),
        }
    }
}

impl Stage for Decoder {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        if self.rows.is_some() && !self.has_keys {
            return Ok(());
        }
        batch.set_schema(&self.written);
        let mut numbers = Vec::from_iter((0..batch.len()).map(|index| batch.number(index))).into_iter();
        batch.try_rewrite(|line, out| self.write(numbers.next().unwrap_or_default(), line.value(), out))
    }
}

fn parse_line(line: &[u8]) -> Result<&RawValue> {
    json::parse(utf8(line)?).map_err(|error| {
        error
            .hint("JSONL has one whole document on each line, as `jq -c` prints")
            .suggest("{bad_rows} sets other lines aside")
    })
}

/// A line that is `{"key":…,"value":…}`.
struct Pair<'a> {
    key: &'a RawValue,
    value: &'a RawValue,
}

impl<'a> Pair<'a> {
    fn of(document: &'a RawValue) -> Result<Self> {
        match &json::members(document)?[..] {
            [(a, key), (b, value)] | [(b, value), (a, key)] if a == "key" && b == "value" => {
                Ok(Self { key, value })
            }
            _ => Err(Error::value(
                "the object must have just the members \"key\" and \"value\", as the first line does",
            )),
        }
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
