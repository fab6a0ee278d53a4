//! `thrift` and `thrift-compact`: a struct with its fields named by number, or by an IDL file.

mod idl;
mod tokens;
mod typed;

use seqfile_core::Result;
use seqfile_core::model::Value;

use super::{Untyped, guess, values, without_length};
use crate::recognise::{Guess, Sample};
use crate::spec::{Descriptor, Layout, Parser};
use crate::thrift::{Item, Protocol, read_struct};

pub(super) const WRAPPER: &str = "com.twitter.elephantbird.mapreduce.io.ThriftWritable";

pub(super) const THRIFT: Descriptor = Descriptor {
    recognise: |sample| match sample.schema.value().name() {
        WRAPPER => Some(with_note(Guess::new("elephant-bird, with Thrift structs", "thrift"))),
        _ => recognise(sample, "thrift", |content| has_fields(decode_binary(content))),
    },
    ..Descriptor::new(
        "thrift",
        "thrift(FILE.thrift, Name)",
        "a Thrift struct; the bare word names the fields of a binary one by number",
        |parser, _| parse(parser, decode_binary, &[Protocol::Binary, Protocol::Compact]),
    )
};

pub(super) const COMPACT: Descriptor = Descriptor {
    recognise: |sample| recognise(sample, "thrift-compact", |content| has_fields(decode_compact(content))),
    ..Descriptor::new(
        "thrift-compact",
        "thrift-compact",
        "a compact Thrift struct, with its fields named by number",
        |parser, _| parse(parser, decode_compact, &[Protocol::Compact]),
    )
};

fn parse(
    parser: &mut Parser<'_>,
    by_number: super::Decode,
    protocols: &'static [Protocol],
) -> Result<Layout> {
    if !parser.sees('(') {
        return Ok(Layout::content(Untyped(by_number)));
    }
    let (file, name) = parser.in_parentheses(|parser| Ok((parser.path(',')?, parser.word("a struct")?)))?;
    let idl = idl::Idl::load(file.as_ref())?;
    parser.files.extend(idl.included.iter().cloned());
    let root = idl.find_struct(name.text).map_err(|cause| name.mistake(cause))?;
    Ok(Layout::content(typed::Typed::new(idl.structs, root, protocols)))
}

fn recognise(sample: &Sample, spec: &str, fits: fn(&[u8]) -> bool) -> Option<Guess> {
    guess::by_values(sample, "a job that stores Thrift structs", spec, fits).map(with_note)
}

fn with_note(guess: Guess) -> Guess {
    Guess { note: Some("With the IDL, thrift(FILE.thrift, Struct) names the fields.".into()), ..guess }
}

fn has_fields(decoded: Result<Value<'_>>) -> bool {
    matches!(decoded, Ok(Value::Map(fields)) if !fields.is_empty())
}

pub(super) fn decode_binary(content: &[u8]) -> Result<Value<'_>> {
    decode(content, Protocol::Binary)
}

fn decode_compact(content: &[u8]) -> Result<Value<'_>> {
    decode(content, Protocol::Compact)
}

fn decode(content: &[u8], protocol: Protocol) -> Result<Value<'_>> {
    let message = without_length(content);
    let other_spec = protocol.other().spec();
    match read_struct(message, protocol) {
        Ok(item) => by_number(item),
        Err(error) if read_struct(message, protocol.other()).is_ok() => {
            Err(error.suggest(&format!("it reads with {{value_as={other_spec}}}")))
        }
        Err(error) => Err(error),
    }
}

fn by_number(item: Item<&[u8]>) -> Result<Value<'_>> {
    Ok(match item {
        Item::Absent => Value::Null,
        Item::Bool(flag) => Value::Bool(flag),
        Item::Int(_, number) => Value::Int(number),
        Item::Double(number) => Value::Float64(number),
        Item::Bytes(bytes) => values::string_or_bytes(bytes),
        Item::Uuid(bytes) => values::uuid(bytes),
        Item::List(items) => Value::List(items.into_iter().map(by_number).collect::<Result<_>>()?),
        Item::Map(items) => values::map_in_turn(items.into_iter().map(by_number).collect::<Result<_>>()?)?,
        Item::Struct(fields) => {
            let member = |(id, item): (i16, _)| Ok((values::string(id.to_string()), by_number(item)?));
            Value::Map(fields.into_iter().map(member).collect::<Result<_>>()?)
        }
    })
}

impl Protocol {
    fn other(self) -> Self {
        if self == Self::Binary { Self::Compact } else { Self::Binary }
    }

    fn spec(self) -> &'static str {
        if self == Self::Binary { "thrift" } else { "thrift-compact" }
    }
}
