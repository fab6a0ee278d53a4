//! `protobuf`: a message with its fields named by number, or by a `.proto` file.

#[cfg(feature = "protobuf")]
mod schema;

use std::collections::BTreeMap;

use seqfile_core::class::DataInput;
use seqfile_core::model::Value;
use seqfile_core::{Error, ErrorKind, Result};

use super::budget::Budget;
use super::{Untyped, guess, values, without_length};
use crate::known::read_leb;
use crate::recognise::{Guess, Sample};
use crate::spec::{Descriptor, Layout, Parser, SpecKind, SpecOptions};

pub(super) const WRAPPER: &str = "com.twitter.elephantbird.mapreduce.io.ProtobufWritable";

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const SIZED: u64 = 2;
const GROUP_START: u64 = 3;
const GROUP_END: u64 = 4;
const FIXED_32: u64 = 5;

pub(super) const PROTOBUF: Descriptor = Descriptor {
    kind: SpecKind::Protobuf,
    recognise,
    ..Descriptor::new(
        "protobuf",
        "protobuf(FILE.proto, Name)",
        "a protobuf message; the bare word names its fields by number",
        parse,
    )
};

fn parse(parser: &mut Parser<'_>, _: &SpecOptions) -> Result<Layout> {
    if !parser.sees('(') {
        return Ok(Layout::content(Untyped(decode)));
    }
    let (_file, _name) =
        parser.in_parentheses(|parser| Ok((parser.path(',')?, parser.word("a message")?)))?;
    #[cfg(feature = "protobuf")]
    return schema::Message::compile(_file, &_name).map(Layout::content);
    #[cfg(not(feature = "protobuf"))]
    Err(Error::usage("this build lacks protobuf").hint("build it with the feature `protobuf`"))
}

fn recognise(sample: &Sample) -> Option<Guess> {
    let guess = match sample.schema.value().name() {
        WRAPPER => Guess::new("elephant-bird, with protobuf messages", "protobuf"),
        _ if sample.values.iter().all(|content| is_surely_text(content)) => return None,
        _ => guess::by_values(sample, "a job that stores protobuf messages", "protobuf", |content| {
            decode(content).is_ok()
        })?,
    };
    Some(Guess {
        note: Some("With the schema, protobuf(FILE.proto, Message) names the fields.".into()),
        ..guess
    })
}

pub(super) fn decode(content: &[u8]) -> Result<Value<'_>> {
    read_message(&mut DataInput::new(without_length(content)), None, &Budget::new(content))
        .map_err(|error| error.context("as protobuf"))
}

/// Reads fields up to the end of the input, or of the `group` with that number.
fn read_message<'a>(input: &mut DataInput<'a>, group: Option<u64>, budget: &Budget) -> Result<Value<'a>> {
    let mut fields: BTreeMap<u64, Vec<Value<'a>>> = BTreeMap::new();
    while group.is_some() || !input.remaining().is_empty() {
        let tag = read_leb(input)?;
        let number = tag >> 3;
        let wire_type = tag & 7;
        if !(1..1 << 29).contains(&number) {
            return Err(Error::corrupt(format!("no field can have the number {number}")));
        }
        if wire_type == GROUP_END && group == Some(number) {
            break;
        }
        fields
            .entry(number)
            .or_default()
            .push(budget.nested(|| read_field(input, number, wire_type, budget))?);
    }

    let member = |(number, mut repeats): (u64, Vec<_>)| {
        (
            values::string(number.to_string()),
            if repeats.len() == 1 { repeats.remove(0) } else { Value::List(repeats) },
        )
    };
    Ok(Value::Map(fields.into_iter().map(member).collect()))
}

fn read_field<'a>(
    input: &mut DataInput<'a>,
    number: u64,
    wire_type: u64,
    budget: &Budget,
) -> Result<Value<'a>> {
    Ok(match wire_type {
        VARINT => Value::Int(read_leb(input)? as i64),
        FIXED_64 => Value::Int(input.i64()?.swap_bytes()),
        FIXED_32 => Value::Int(input.i32()?.swap_bytes().into()),
        SIZED => {
            let length = read_leb(input)? as i64;
            message_or_text(input.take(input.count(length)?)?, budget)?
        }
        GROUP_START => read_message(input, Some(number), budget)?,
        _ => return Err(Error::corrupt(format!("field {number} has the wire type {wire_type}"))),
    })
}

fn message_or_text<'a>(bytes: &'a [u8], budget: &Budget) -> Result<Value<'a>> {
    if is_surely_text(bytes) {
        return Ok(values::string_or_bytes(bytes));
    }
    match read_message(&mut DataInput::new(bytes), None, budget) {
        Err(error) if error.kind() == ErrorKind::Corrupt => Ok(values::string_or_bytes(bytes)),
        message => message,
    }
}

/// Many words parse as a message by chance. But a line feed at the start is more likely the tag of field 1.
fn is_surely_text(bytes: &[u8]) -> bool {
    !bytes.starts_with(b"\n") && guess::is_readable(bytes)
}

#[cfg(test)]
mod tests {
    use prost::encoding::{bytes, int64};

    use super::*;
    use crate::payload::testing::shown;

    fn random_message(random: &mut fastrand::Rng, depth: usize, out: &mut Vec<u8>) -> Value<'static> {
        let fields = (0..random.u32(1..4)).map(|place| {
            let number = 1 + place * 700;
            let mut inner = Vec::new();
            let integer = random.i64(..) >> random.u32(..64);
            let value = if depth > 0 && place > 0 {
                let message = random_message(random, depth - 1, &mut inner);
                bytes::encode(number, &inner, out);
                message
            } else {
                int64::encode(number, &integer, out);
                Value::Int(integer)
            };
            (values::string(number.to_string()), value)
        });
        Value::Map(fields.collect())
    }

    #[test]
    fn random_messages_that_prost_wrote_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut bytes = Vec::new();
            let message = random_message(&mut random, 4, &mut bytes);
            assert_eq!(decode(&bytes).unwrap(), message);
            assert!(decode(&bytes[..bytes.len() - 1]).is_err());
        }
    }

    #[test]
    fn sized_fields_are_text_a_message_or_bytes() {
        assert_eq!(
            shown(decode(b"\x0a\x02hi\x0a\x02\x08\x05\x0a\x01\xff\x0a\x00")),
            r#"{"1":["hi",{"1":5},"/w==",""]}"#
        );
        assert_eq!(shown(decode(b"\x0a\x0b\x0a\x09123456789")), r#"{"1":{"1":"123456789"}}"#);
    }

    #[test]
    fn groups_nest_up_to_the_limit() {
        assert_eq!(shown(decode(b"\x0b\x10\x01\x0c")), r#"{"1":{"2":1}}"#);
        assert!(decode(b"\x0b\x10\x01\x14").is_err());
        assert!(shown(decode(&[0x0b; 500])).contains("100 levels"));
    }
}
