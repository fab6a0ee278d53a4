//! The formats of `COPY`. Rows come out in binary, which is quick and exact. They go in as text, which the server
//! reads into columns of any type.

use seqfile_core::model::{Date, Decimal, Time, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

use crate::sql::driver::utf8;
use crate::sql::{Dialect, literal};

/// A signature, no flags, and no extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
/// PostgreSQL counts time from 2000.
const DAYS_TO_2000: i64 = 10_957;
const NANOS_TO_2000: i128 = DAYS_TO_2000 as i128 * 86_400_000_000_000;

fn malformed() -> Error {
    Error::corrupt("the server sent a malformed row")
}

/// The values in a message, of which the server sends one for each row. The last message has none.
pub(super) fn row_in(message: &[u8], is_first: bool, columns: usize) -> Result<Option<&[u8]>> {
    let mut row = if is_first { message.strip_prefix(HEADER).ok_or_else(malformed)? } else { message };
    match i16::from_be_bytes(take(&mut row)?) {
        -1 => Ok(None),
        count if usize::try_from(count) == Ok(columns) => Ok(Some(row)),
        _ => Err(malformed()),
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(malformed)?;
    *bytes = rest;
    Ok(*first)
}

pub(super) fn decode<'a>(row: &mut &'a [u8], data_type: &Type) -> Result<Value<'a>> {
    let Ok(length) = usize::try_from(i32::from_be_bytes(take(row)?)) else { return Ok(Value::Null) };
    let mut bytes = row.split_off(..length).ok_or_else(malformed)?;
    let infinite = || Error::value(format!("infinity cannot be stored as {data_type}"));

    Ok(match data_type {
        Type::Bool => Value::Bool(take(&mut bytes)? != [0]),
        Type::Int16 => Value::Int(i16::from_be_bytes(take(&mut bytes)?).into()),
        Type::Int32 => Value::Int(i32::from_be_bytes(take(&mut bytes)?).into()),
        Type::Int64 => Value::Int(i64::from_be_bytes(take(&mut bytes)?)),
        Type::Float32 => Value::Float32(f32::from_be_bytes(take(&mut bytes)?)),
        Type::Float64 => Value::Float64(f64::from_be_bytes(take(&mut bytes)?)),
        Type::Decimal { scale, .. } => Value::Decimal(numeric(bytes, *scale)?),
        Type::Bytes => Value::Bytes(bytes.into()),
        Type::Date => match i32::from_be_bytes(take(&mut bytes)?) {
            i32::MIN | i32::MAX => return Err(infinite()),
            days => Value::Date(Date::from_days(i64::from(days) + DAYS_TO_2000)?),
        },
        Type::Time => {
            Value::Time(Time::from_nanos(i64::from_be_bytes(take(&mut bytes)?).saturating_mul(1000))?)
        }
        Type::Timestamp | Type::Instant => {
            let moment = match i64::from_be_bytes(take(&mut bytes)?) {
                i64::MIN | i64::MAX => return Err(infinite()),
                micros => Timestamp::from_nanos(i128::from(micros) * 1000 + NANOS_TO_2000)?,
            };
            if *data_type == Type::Instant { Value::Instant(moment) } else { Value::Timestamp(moment) }
        }
        _ => Value::String(utf8(bytes)?.into()),
    })
}

/// A `NUMERIC` is a count of digits in base 10,000, the power of the first, a sign, a scale, and the digits.
fn numeric(mut bytes: &[u8], scale: u8) -> Result<Decimal> {
    let [_, _, power @ .., sign, _, _, _] = take::<8>(&mut bytes)?;
    let sign = match sign {
        0x00 => 1,
        0x40 => -1,
        _ => return Err(Error::value("NaN cannot be stored as a decimal")),
    };

    let mut exponent = 4 * i32::from(i16::from_be_bytes(power)) + i32::from(scale);
    let mut unscaled = 0_i128;
    for &digit in bytes.as_chunks().0 {
        let digit = i128::from(u16::from_be_bytes(digit));
        let unit = 10_i128.checked_pow(exponent.unsigned_abs()).ok_or_else(malformed)?;
        // The last digit may reach past the scale, with zeros.
        let worth = if exponent < 0 { Some(digit / unit) } else { digit.checked_mul(unit) };
        unscaled = worth.and_then(|worth| unscaled.checked_add(worth)).ok_or_else(malformed)?;
        exponent -= 4;
    }
    Decimal::new(sign * unscaled, scale.into())
}

/// A row is its values, each with a tab after it.
pub(super) fn encode(dialect: Dialect, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Null => out.extend(br"\N"),
        Value::String(text) => write_text(text.as_bytes(), out)?,
        Value::Bytes(bytes) => {
            out.extend(br"\\x");
            out.extend_from_slice(const_hex::encode(bytes).as_bytes());
        }
        _ => literal::write_bare(dialect, value, out)?,
    }
    out.push(b'\t');
    Ok(())
}

fn write_text(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    // Without an early exit, the compiler tests many bytes at once.
    if !text.iter().fold(false, |found, &byte| found | (byte < b' ') | (byte == b'\\')) {
        out.extend_from_slice(text);
        return Ok(());
    }

    for &byte in text {
        match byte {
            b'\0' => return Err(literal::no_nul(Dialect::Postgres)),
            b'\\' => out.extend(br"\\"),
            b'\t' => out.extend(br"\t"),
            b'\n' => out.extend(br"\n"),
            b'\r' => out.extend(br"\r"),
            _ => out.push(byte),
        }
    }
    Ok(())
}

/// The text of encoded rows, in which a line end takes the place of each one's last tab.
pub(super) fn join_rows(rows: &[&[u8]]) -> Vec<u8> {
    let mut text = Vec::with_capacity(rows.iter().map(|row| row.len()).sum());
    for row in rows {
        text.extend_from_slice(&row[..row.len() - 1]);
        text.push(b'\n');
    }
    text
}
