//! The opcodes that spell out a number, a string or bytes.

use num_bigint::BigInt;
use seqfile_core::class::{DataInput, utf8};
use seqfile_core::model::Value;
use seqfile_core::{Error, Result};

use super::opcodes::*;
use crate::payload::values;

pub(super) fn read<'a>(opcode: u8, input: &mut DataInput<'a>) -> Result<Value<'a>> {
    Ok(match opcode {
        NONE => Value::Null,
        NEWTRUE | NEWFALSE => Value::Bool(opcode == NEWTRUE),
        BININT1 => Value::Int(input.u8()?.into()),
        BININT2 => Value::Int(input.u16()?.swap_bytes().into()),
        BININT => Value::Int(input.i32()?.swap_bytes().into()),
        LONG1 => little_endian(sized(input, 1)?)?,
        LONG4 => little_endian(sized(input, 4)?)?,
        INT | LONG => spelled_integer(line(input)?)?,
        BINFLOAT => Value::Float64(input.f64()?),
        FLOAT => Value::Float64(parse(line(input)?)?),
        SHORT_BINUNICODE => values::string(utf8(sized(input, 1)?)?),
        BINUNICODE => values::string(utf8(sized(input, 4)?)?),
        BINUNICODE8 => values::string(utf8(sized(input, 8)?)?),
        UNICODE => values::string(unescape_unicode(line(input)?).ok_or_else(bad_escape)?),
        SHORT_BINBYTES => Value::Bytes(sized(input, 1)?.into()),
        BINBYTES => Value::Bytes(sized(input, 4)?.into()),
        BINBYTES8 | BYTEARRAY8 => Value::Bytes(sized(input, 8)?.into()),
        // Python 2 has one type for strings and bytes.
        SHORT_BINSTRING => values::string_or_bytes(sized(input, 1)?),
        BINSTRING => values::string_or_bytes(sized(input, 4)?),
        STRING => values::string_or_bytes(&unquote(line(input)?).ok_or_else(bad_escape)?).into_owned(),
        _ => {
            return Err(Error::corrupt(format!(
                "the byte {opcode:02x} is no opcode of a pickle that stands alone"
            )));
        }
    })
}

pub(super) fn unsigned(input: &mut DataInput<'_>, width: usize) -> Result<u64> {
    Ok(input.take(width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

pub(super) fn line<'a>(input: &mut DataInput<'a>) -> Result<&'a [u8]> {
    let length =
        memchr::memchr(b'\n', input.remaining()).ok_or_else(|| Error::corrupt("a line has no end"))?;
    input.take(length + 1).map(|line| &line[..length])
}

pub(super) fn parse<T: std::str::FromStr>(digits: &[u8]) -> Result<T> {
    let text = String::from_utf8_lossy(digits);
    text.parse().map_err(|_| Error::corrupt(format!("{:.40} is no number", format!("{text:?}"))))
}

/// Reads a length of `width` bytes, and then that many.
fn sized<'a>(input: &mut DataInput<'a>, width: usize) -> Result<&'a [u8]> {
    let length = unsigned(input, width)? as i64;
    input.take(input.count(length)?)
}

fn little_endian<'a>(bytes: &[u8]) -> Result<Value<'a>> {
    values::check_number_size(bytes).map(|()| values::integer(&BigInt::from_signed_bytes_le(bytes)))
}

fn spelled_integer<'a>(line: &[u8]) -> Result<Value<'a>> {
    values::check_number_size(line)?;
    match line {
        b"00" | b"01" => Ok(Value::Bool(line == b"01")),
        _ => parse(line.strip_suffix(b"L").unwrap_or(line)).map(|number| values::integer(&number)),
    }
}

fn bad_escape() -> Error {
    Error::corrupt("a string has a bad quote or escape")
}

fn split_hex(text: &[u8], length: usize) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_at_checked(length)?;
    Some((u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?, rest))
}

/// Latin-1, with `\u` and `\U` for other characters.
fn unescape_unicode(mut rest: &[u8]) -> Option<String> {
    let mut text = String::new();
    loop {
        let code;
        (code, rest) = match rest {
            [] => return Some(text),
            [b'\\', b'u', tail @ ..] => split_hex(tail, 4)?,
            [b'\\', b'U', tail @ ..] => split_hex(tail, 8)?,
            [byte, tail @ ..] => ((*byte).into(), tail),
        };
        text.push(char::from_u32(code)?);
    }
}

/// The bytes that Python 2's `repr` stands for.
fn unquote(quoted: &[u8]) -> Option<Vec<u8>> {
    let ([b'\'', inside @ .., b'\''] | [b'"', inside @ .., b'"']) = quoted else { return None };
    let mut bytes = Vec::new();
    let mut rest = inside;
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return Some(bytes),
            [b'\\', b'x', tail @ ..] => split_hex(tail, 2).map(|(code, tail)| (code as u8, tail))?,
            [b'\\', b'n', tail @ ..] => (b'\n', tail),
            [b'\\', b'r', tail @ ..] => (b'\r', tail),
            [b'\\', b't', tail @ ..] => (b'\t', tail),
            [b'\\', sign @ (b'\\' | b'\'' | b'"'), tail @ ..] => (*sign, tail),
            [b'\\', ..] => return None,
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
    }
}
