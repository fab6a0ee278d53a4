//! `msgpack`: one MessagePack value.

use seqfile_core::class::DataInput;
use seqfile_core::model::{Timestamp, Value};
use seqfile_core::{Error, Result};

use super::budget::Budget;
use super::values::{self, NANOS_PER_SECOND};
use super::{Untyped, guess};
use crate::spec::{Descriptor, Layout};

const TIMESTAMP: i8 = -1;

pub(super) const MSGPACK: Descriptor = Descriptor {
    recognise: |sample| {
        // Nearly any byte is a value, so only a map or an array is a sign.
        guess::by_content(sample, "Secor, or a job that stores MessagePack", "msgpack", |content| {
            matches!(decode(content), Ok(Value::Map(_) | Value::List(_)))
        })
    },
    ..Descriptor::new("msgpack", "msgpack", "a MessagePack value", |_, _| {
        Ok(Layout::content(Untyped(decode)))
    })
};

fn decode(content: &[u8]) -> Result<Value<'_>> {
    DataInput::read_all(content, |input| read(input, &Budget::new(content)))
        .map_err(|error| error.context("as MessagePack"))
}

fn read<'a>(input: &mut DataInput<'a>, budget: &Budget) -> Result<Value<'a>> {
    let items = |input: &mut DataInput<'a>, count: u64| -> Result<Vec<_>> {
        (0..input.count(count as i64)?).map(|_| read(input, budget)).collect()
    };
    budget.nested(|| match input.u8()? {
        marker @ 0x80..=0x8f => values::map_in_turn(items(input, 2 * u64::from(marker & 0x0f))?),
        marker @ 0x90..=0x9f => items(input, (marker & 0x0f).into()).map(Value::List),
        marker @ 0xdc..=0xdd => {
            let count = unsigned(input, 2 << (marker - 0xdc))?;
            items(input, count).map(Value::List)
        }
        marker @ 0xde..=0xdf => {
            let count = unsigned(input, 2 << (marker - 0xde))?;
            values::map_in_turn(items(input, 2 * count)?)
        }
        marker => read_scalar(marker, input),
    })
}

fn read_scalar<'a>(marker: u8, input: &mut DataInput<'a>) -> Result<Value<'a>> {
    Ok(match marker {
        0x00..=0x7f | 0xe0..=0xff => Value::Int((marker as i8).into()),
        // Before 2013 the format had one type for strings and bytes.
        0xa0..=0xbf => values::string_or_bytes(input.take((marker & 0x1f).into())?),
        0xd9..=0xdb => values::string_or_bytes(sized(input, 1 << (marker - 0xd9))?),
        0xc0 => Value::Null,
        0xc2 | 0xc3 => Value::Bool(marker == 0xc3),
        0xc4..=0xc6 => Value::Bytes(sized(input, 1 << (marker - 0xc4))?.into()),
        0xc7..=0xc9 => {
            let length = unsigned(input, 1 << (marker - 0xc7))?;
            read_extension(input, length as usize)?
        }
        0xd4..=0xd8 => read_extension(input, 1 << (marker - 0xd4))?,
        0xca => Value::Float32(input.f32()?),
        0xcb => Value::Float64(input.f64()?),
        0xcc..=0xcf => {
            let number = unsigned(input, 1 << (marker - 0xcc))?;
            i64::try_from(number).map_or_else(|_| values::integer(&number.into()), Value::Int)
        }
        0xd0 => Value::Int(input.i8()?.into()),
        0xd1 => Value::Int(input.i16()?.into()),
        0xd2 => Value::Int(input.i32()?.into()),
        0xd3 => Value::Int(input.i64()?),
        _ => return Err(Error::corrupt(format!("no value starts with the byte {marker:02x}"))),
    })
}

fn read_extension<'a>(input: &mut DataInput<'a>, length: usize) -> Result<Value<'a>> {
    let (seconds, nanos) = match (input.i8()?, length) {
        (TIMESTAMP, 4) => (unsigned(input, 4)? as i64, 0),
        (TIMESTAMP, 8) => unsigned(input, 8).map(|bits| ((bits & ((1 << 34) - 1)) as i64, bits >> 34))?,
        (TIMESTAMP, 12) => unsigned(input, 4).and_then(|nanos| Ok((input.i64()?, nanos)))?,
        (code, _) => {
            let data = Value::Bytes(input.take(length)?.into());
            return Ok(values::object([("$extension", Value::Int(code.into())), ("data", data)]));
        }
    };
    Timestamp::from_nanos(i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos)).map(Value::Instant)
}

fn unsigned(input: &mut DataInput<'_>, width: usize) -> Result<u64> {
    Ok(input.take(width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// Reads a length of `width` bytes, and then that many.
fn sized<'a>(input: &mut DataInput<'a>, width: usize) -> Result<&'a [u8]> {
    let length = unsigned(input, width)?;
    input.take(length as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::testing::{check_round_trips, shown};

    fn pack(value: &Value<'_>) -> Vec<u8> {
        let head = |marker: u8, count: usize| [&[marker][..], &(count as u16).to_be_bytes()].concat();
        match value {
            Value::Bool(flag) => vec![0xc2 + u8::from(*flag)],
            Value::Int(number @ -32..128) => vec![*number as u8],
            Value::Int(number) => {
                [&[if *number < 0 { 0xd3 } else { 0xcf }][..], &number.to_be_bytes()].concat()
            }
            Value::String(text) => [head(0xda, text.len()), text.as_bytes().to_vec()].concat(),
            Value::List(items) => [head(0xdc, items.len()), items.iter().flat_map(pack).collect()].concat(),
            Value::Map(pairs) => {
                let items = pairs.iter().flat_map(|(key, value)| [key, value]);
                [head(0xde, pairs.len()), items.flat_map(pack).collect()].concat()
            }
            _ => vec![0xc0],
        }
    }

    #[test]
    fn random_trees_read_back() {
        check_round_trips(pack, decode);
    }

    #[test]
    fn depth_and_counts_are_bounded() {
        let nested = |depth| [vec![0x91; depth], vec![1]].concat();
        assert!(decode(&nested(100)).is_ok());
        assert!(shown(decode(&nested(101))).contains("100 levels"));
        assert!(shown(decode(b"\xdd\xff\xff\xff\xff")).contains("with 0 bytes left"));
    }
}
