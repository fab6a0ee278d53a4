//! Values that several formats have, made in one way.

use std::borrow::Cow;

use num_bigint::BigInt;
use seqfile_core::model::{Date, Decimal, Time, Timestamp, Value};
use seqfile_core::{Error, ErrorKind, Result};

/// Printing a number takes time by the square of its size.
const MAX_NUMBER_SIZE: usize = 8 << 10;

/// A key that is a map prints as JSON in a string, so each key within a key doubles the escapes.
const MAX_KEY_DEPTH: usize = 3;

pub(super) const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub(super) fn string<'a>(text: impl Into<Cow<'a, str>>) -> Value<'a> {
    Value::String(text.into())
}

/// A string if the bytes are UTF-8, for formats that do not tell the two apart.
pub(super) fn string_or_bytes(bytes: &[u8]) -> Value<'_> {
    str::from_utf8(bytes).map_or(Value::Bytes(bytes.into()), string)
}

pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Value<'a> {
    Value::Map(members.into_iter().map(|(name, value)| (string(name), value)).collect())
}

/// Stands for a reference to something that it is itself a part of.
pub(super) fn cycle<'a>() -> Value<'a> {
    object([("$cycle", Value::Bool(true))])
}

/// A map whose keys may be anything.
pub(crate) fn map<'a>(pairs: Vec<(Value<'a>, Value<'a>)>) -> Result<Value<'a>> {
    if pairs.iter().any(|(key, _)| key_depth(key) >= MAX_KEY_DEPTH) {
        let message = format!("maps are nested in keys more than the limit of {MAX_KEY_DEPTH} levels deep");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(Value::Map(pairs))
}

/// The map of keys and values that come in turn.
pub(super) fn map_in_turn(items: Vec<Value<'_>>) -> Result<Value<'_>> {
    if !items.len().is_multiple_of(2) {
        return Err(Error::corrupt("a map has a key without a value"));
    }
    let mut items = items.into_iter();
    map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
}

fn key_depth(value: &Value<'_>) -> usize {
    let deepest = match value {
        Value::List(items) | Value::Row(_, items) => items.iter().map(key_depth).max(),
        Value::Map(pairs) => pairs.iter().map(|(key, value)| key_depth(value).max(key_depth(key) + 1)).max(),
        _ => None,
    };
    deepest.unwrap_or(0)
}

/// The integer that these bytes are in two's complement, the highest first.
pub(crate) fn twos_complement(bytes: &[u8]) -> Result<BigInt> {
    check_number_size(bytes).map(|()| BigInt::from_signed_bytes_be(bytes))
}

pub(super) fn check_number_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_NUMBER_SIZE {
        let message = format!("a number is larger than the limit of {MAX_NUMBER_SIZE} bytes");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

pub(super) fn integer<'a>(number: &BigInt) -> Value<'a> {
    i64::try_from(number).map_or_else(|_| decimal(number, 0), Value::Int)
}

/// `unscaled` × 10<sup>-`scale`</sup> with all its digits: a number in JSON if no decimal holds them.
pub(crate) fn decimal<'a>(unscaled: &BigInt, scale: i32) -> Value<'a> {
    if let Ok(Ok(number)) = i128::try_from(unscaled).map(|unscaled| Decimal::new(unscaled, scale)) {
        return Value::Decimal(number);
    }
    let mut digits = unscaled.to_string();
    match usize::try_from(scale) {
        Ok(0) => {}
        Ok(places) if places < digits.trim_start_matches('-').len() => {
            digits.insert(digits.len() - places, '.')
        }
        _ => digits = format!("{digits}E{}", -i64::from(scale)),
    }
    Value::Json(digits.into())
}

pub(super) fn date(year: i32, month: u8, day: u8) -> Result<Date> {
    format!("{year:+05}-{month:02}-{day:02}").parse()
}

pub(super) fn time([hour, minute, second]: [u8; 3], nanos: i64) -> Result<Time> {
    let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
    Time::from_nanos(seconds * NANOS_PER_SECOND as i64 + nanos)
}

/// The moment at which a clock that is `offset` nanoseconds ahead of UTC shows `local`.
pub(super) fn instant<'a>(local: Timestamp, offset: i128) -> Result<Value<'a>> {
    Timestamp::from_nanos(local.nanos() - offset).map(Value::Instant)
}

/// A length of time in ISO 8601, in seconds.
pub(super) fn duration<'a>(nanos: i128) -> Value<'a> {
    let sign = if nanos < 0 { "-" } else { "" };
    let size = nanos.abs();
    let seconds = format!("{}.{:09}", size / NANOS_PER_SECOND, size % NANOS_PER_SECOND);
    string(format!("{sign}PT{}S", seconds.trim_end_matches('0').trim_end_matches('.')))
}

pub(super) fn uuid<'a>(bytes: &[u8]) -> Value<'a> {
    let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let hex = format!("{bits:032x}");
    string([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payload::testing::shown;

    #[test]
    fn numbers_keep_all_their_digits() {
        let nines = "9".repeat(40);
        let long: BigInt = format!("-{nines}").parse().unwrap();
        assert_eq!(shown(Ok(integer(&long))), format!("-{nines}"));
        assert_eq!(shown(Ok(decimal(&long, 39))), format!("-9.{}", &nines[1..]));
        assert_eq!(shown(Ok(decimal(&long, 40))), format!("-{nines}E-40"));
        assert_eq!(shown(Ok(decimal(&7.into(), i32::MIN))), "7E2147483648");
        assert!(twos_complement(&[1; MAX_NUMBER_SIZE + 1]).is_err());
    }

    #[test]
    fn keys_within_keys_are_bounded() {
        let nest = |depth| (0..depth).try_fold(string("k"), |key, _| map(vec![(key, Value::Null)]));
        assert_eq!(shown(nest(2)), r#"{"{\"k\":null}":null}"#);
        assert!(shown(nest(40)).contains("nested in keys"));
    }
}
