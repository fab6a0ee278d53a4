//! Values, and their plain text form.

use std::borrow::Cow;

use base64::Engine;

use super::{Date, Decimal, Fields, Time, Timestamp, Type, java, json};
use crate::{Error, Result};

/// What a key, a value or a field means. Strings and bytes borrow from the record where they can.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// An integer of any of the four widths.
    Int(i64),
    /// A single-precision float.
    Float32(f32),
    /// A double-precision float.
    Float64(f64),
    /// An exact decimal number.
    Decimal(Decimal),
    /// Unicode text.
    String(Cow<'a, str>),
    /// Any bytes.
    Bytes(Cow<'a, [u8]>),
    /// A calendar day.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// A day and a time, in no particular zone.
    Timestamp(Timestamp),
    /// A moment, as its day and time in UTC.
    Instant(Timestamp),
    /// Items in order.
    List(Vec<Value<'a>>),
    /// Pairs of a key and a value, in stored order.
    Map(Vec<(Value<'a>, Value<'a>)>),
    /// A row's fields, and a value for each.
    Row(Fields, Vec<Value<'a>>),
    /// A valid JSON document on one line. Its type is [`Type::Any`].
    Json(Cow<'a, str>),
}

impl<'a> Value<'a> {
    /// Reads the plain text form of a value that is not nested; the reverse of [`write_plain`](Self::write_plain).
    ///
    /// Blanks around anything but a string are ignored. A fraction is rounded to the nearest float; any other
    /// number that would change is refused.
    pub fn parse(text: &'a str, data_type: &Type) -> Result<Self> {
        let word = text.trim();
        let invalid = || Error::value(format!("'{word:.60}' is not a valid {data_type}"));

        Ok(match data_type {
            Type::String => Self::String(text.into()),
            Type::Null if word.is_empty() => Self::Null,
            Type::Bool if word.eq_ignore_ascii_case("true") => Self::Bool(true),
            Type::Bool if word.eq_ignore_ascii_case("false") => Self::Bool(false),
            Type::Int8 => Self::Int(word.parse::<i8>().map_err(|_| invalid())?.into()),
            Type::Int16 => Self::Int(word.parse::<i16>().map_err(|_| invalid())?.into()),
            Type::Int32 => Self::Int(word.parse::<i32>().map_err(|_| invalid())?.into()),
            Type::Int64 => Self::Int(word.parse().map_err(|_| invalid())?),
            Type::Float32 => Self::Float32(parse_float(word).ok_or_else(invalid)?),
            Type::Float64 => Self::Float64(parse_float(word).ok_or_else(invalid)?),
            Type::Decimal { precision, scale } => {
                Self::Decimal(word.parse::<Decimal>()?.rescale(*precision, *scale)?)
            }
            Type::Bytes => {
                let bytes = base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT.decode(word);
                Self::Bytes(
                    bytes.map_err(|_| Error::value(format!("'{word:.60}' is not valid base64")))?.into(),
                )
            }
            Type::Date => Self::Date(word.parse()?),
            Type::Time => Self::Time(word.parse()?),
            Type::Timestamp => Self::Timestamp(word.parse()?),
            Type::Instant => Self::Instant(Timestamp::parse_instant(word)?),
            _ => return Err(invalid()),
        })
    }

    /// Whether this is a float that lacks digits of `text`, which it was read from.
    pub fn is_rounded_from(&self, text: &str) -> bool {
        match *self {
            Self::Float32(number) => is_rounded(number, text, f32::DIGITS as usize, 9),
            Self::Float64(number) => is_rounded(number, text, f64::DIGITS as usize, 17),
            _ => false,
        }
    }

    /// Appends the plain text form, as a CSV cell holds it: nothing for null, floats as Java prints them,
    /// base64 for bytes, ISO 8601 for dates and times, and JSON for anything nested.
    #[inline]
    pub fn write_plain(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Decimal(number) => Decimal::write(number.unscaled(), number.scale(), out),
            Self::Date(date) => date.write(out),
            Self::Time(time) => time.write(out),
            Self::Timestamp(timestamp) => timestamp.write(out),
            Self::Instant(instant) => {
                instant.write(out);
                out.push(b'Z');
            }
            Self::Bool(flag) => out.extend_from_slice(if *flag { b"true" } else { b"false" }),
            Self::Int(number) => java::write_integer(out, *number),
            Self::Float32(number) => java::write_float(out, *number),
            Self::Float64(number) => java::write_float(out, *number),
            Self::String(text) | Self::Json(text) => out.extend_from_slice(text.as_bytes()),
            Self::Bytes(bytes) => json::write_base64(out, bytes),
            Self::List(_) | Self::Map(_) | Self::Row(..) => self.write_json(out),
        }
    }

    /// The [plain text form](Self::write_plain), unless it is null.
    pub fn plain_text(&self) -> Option<String> {
        let mut text = Vec::new();
        self.write_plain(&mut text);
        (*self != Self::Null).then(|| String::from_utf8_lossy(&text).into_owned())
    }

    /// Appends compact JSON. `NaN` and the infinities become strings, and so do a map's keys.
    #[inline]
    pub fn write_json(&self, out: &mut Vec<u8>) {
        json::write(out, self);
    }

    /// The same value, borrowing nothing.
    pub fn into_owned(self) -> Value<'static> {
        let own_all = |values: Vec<Self>| values.into_iter().map(Self::into_owned).collect();
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(flag),
            Self::Int(number) => Value::Int(number),
            Self::Float32(number) => Value::Float32(number),
            Self::Float64(number) => Value::Float64(number),
            Self::Decimal(number) => Value::Decimal(number),
            Self::String(text) => Value::String(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Self::Date(date) => Value::Date(date),
            Self::Time(time) => Value::Time(time),
            Self::Timestamp(timestamp) => Value::Timestamp(timestamp),
            Self::Instant(instant) => Value::Instant(instant),
            Self::List(items) => Value::List(own_all(items)),
            Self::Map(pairs) => {
                Value::Map(pairs.into_iter().map(|(k, v)| (k.into_owned(), v.into_owned())).collect())
            }
            Self::Row(fields, values) => Value::Row(fields, own_all(values)),
            Self::Json(text) => Value::Json(text.into_owned().into()),
        }
    }

    /// The refusal of this value by something that holds only `wanted`, such as a type or a class.
    pub fn mismatch(&self, wanted: impl std::fmt::Display) -> Error {
        let mut json = Vec::new();
        self.write_json(&mut json);
        Error::value(format!("{:.60} cannot be stored as {wanted}", String::from_utf8_lossy(&json)))
    }
}

/// A float, unless it would stand for another whole number, or for zero or infinity.
fn parse_float<F: std::str::FromStr + std::fmt::Display + Into<f64> + Copy>(word: &str) -> Option<F> {
    let number: F = word.parse().ok()?;
    let (wide, digits): (f64, _) = (number.into(), word.trim_start_matches(['+', '-', '0']));
    let mantissa = digits.split(['e', 'E']).next().unwrap_or_default();
    let has_magnitude = mantissa.bytes().any(|byte| matches!(byte, b'1'..=b'9'));
    let is_long_integer = digits.len() > 7 && digits.bytes().all(|byte| byte.is_ascii_digit());

    // A float's own shortest spelling may end in zeros that its exact value lacks.
    let spellings = || [format!("{number}"), format!("{number:.0}")];
    let is_changed = has_magnitude && (wide == 0.0 || wide.is_infinite())
        || is_long_integer && spellings().iter().all(|spelling| spelling.trim_start_matches('-') != digits);
    (!is_changed).then_some(number)
}

/// Whether `text` is no spelling of `number`: neither its shortest, nor its value to so many digits.
///
/// Any `safe` digits come back from a float. Java prints up to `printed` with an exponent, not always the nearest.
fn is_rounded(number: impl std::fmt::LowerExp, text: &str, safe: usize, printed: usize) -> bool {
    let significant = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    if text.len() <= safe {
        return false;
    }
    let digits = significant(text);
    if digits.len() <= if text.contains('E') { printed } else { safe } {
        return false;
    }
    // No float has more digits than this.
    let places = (digits.len() - 1).min(1100);
    significant(&format!("{number:e}")) != digits && significant(&format!("{number:.places$e}")) != digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_is_rounded_only_if_no_spelling_of_it_has_the_digits() {
        let is_rounded = |text, data_type| Value::parse(text, data_type).unwrap().is_rounded_from(text);
        let float = &Type::Float32;
        let double = &Type::Float64;
        for text in ["0.1", "0.10000000000000001", "0.1000000000000000000000", "1.9400994884341945E25", "NaN"]
        {
            assert!(!is_rounded(text, double), "{text}");
        }
        for text in ["1234567890123456.78", "0.10000000000000002001", "123456789012345.68"] {
            assert!(is_rounded(text, double), "{text}");
        }
        assert!(!is_rounded("1234567.9", float) && !is_rounded("0.10000000149011612", float));
        assert!(is_rounded("1234567.89", float));
    }

    #[test]
    fn no_printed_float_is_rounded() {
        let mut random = fastrand::Rng::with_seed(29);
        for number in (0..2000).map(|_| f64::from_bits(random.u64(..))).filter(|number| number.is_finite()) {
            for text in [format!("{number}"), format!("{number:e}"), format!("{number:.16e}")] {
                assert!(!Value::Float64(number).is_rounded_from(&text), "{text}");
            }
        }
    }
}
