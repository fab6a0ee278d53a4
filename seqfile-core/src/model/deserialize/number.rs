//! A number as another type, where that does not change it. Left to itself, serde would round.

use std::fmt::Display;

use serde_core::de::Visitor;

use crate::model::{Decimal, Type, Value};
use crate::{Error, Result};

/// The whole number that `value` is or spells.
pub(super) fn as_integer(value: &Value<'_>) -> Option<i128> {
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::Decimal(number) => whole(*number),
        Value::String(text) | Value::Json(text) => whole(text.trim().parse().ok()?),
        _ => None,
    }
}

fn whole(number: Decimal) -> Option<i128> {
    let unit = 10_i128.checked_pow(number.scale().into())?;
    (number.unscaled() % unit == 0).then(|| number.unscaled() / unit)
}

/// Only the visitors of the widest integers take an `i128`.
pub(super) fn visit_integer<'a, V: Visitor<'a>>(number: i128, visitor: V) -> Result<V::Value> {
    if let Ok(signed) = i64::try_from(number) {
        visitor.visit_i64(signed)
    } else if let Ok(unsigned) = u64::try_from(number) {
        visitor.visit_u64(unsigned)
    } else {
        visitor.visit_i128(number)
    }
}

/// `None` if `value` is no number, and an error if it would be rounded.
pub(super) fn as_f64(value: &Value<'_>) -> Result<Option<f64>> {
    as_float(value, &Type::Float64)
}

/// Like [`as_f64`].
pub(super) fn as_f32(value: &Value<'_>) -> Result<Option<f32>> {
    Ok(as_float(value, &Type::Float32)?.map(|float| float as f32))
}

/// The number, if a float of the type `wanted` holds it.
fn as_float(value: &Value<'_>, wanted: &Type) -> Result<Option<f64>> {
    let nearest = |float: f64| if *wanted == Type::Float32 { f64::from(float as f32) } else { float };
    match value {
        Value::Float32(float) => Ok(Some((*float).into())),
        Value::Float64(float) if float.is_nan() || nearest(*float) == *float => Ok(Some(*float)),
        Value::Float64(float) => Err(would_round(format_args!("{float:?}"), wanted)),
        Value::Int(number) if nearest(*number as f64) as i128 == i128::from(*number) => {
            Ok(Some(*number as f64))
        }
        Value::Int(number) => Err(would_round(number, wanted)),
        Value::Decimal(number) => parse_float(&number.to_string(), wanted).map(Some),
        Value::String(text) | Value::Json(text) if text.trim().parse::<f64>().is_ok() => {
            parse_float(text.trim(), wanted).map(Some)
        }
        _ => Ok(None),
    }
}

/// The float that has all the digits of `text`.
fn parse_float(text: &str, wanted: &Type) -> Result<f64> {
    let kept = Value::parse(text, wanted).ok().filter(|float| !float.is_rounded_from(text));
    match kept {
        Some(Value::Float32(float)) => Ok(float.into()),
        Some(Value::Float64(float)) => Ok(float),
        _ => Err(would_round(text, wanted)),
    }
}

fn would_round(number: impl Display, wanted: &Type) -> Error {
    let name = if *wanted == Type::Float32 { "f32" } else { "f64" };
    Error::value(format!("{:.60} would be rounded in an {name}", number.to_string()))
}

/// For a visitor that has not said what it wants: an integer, a float, or else the text, which has all the digits.
pub(super) fn visit_json_number<'a, V: Visitor<'a>>(text: &str, visitor: V) -> Result<V::Value> {
    if let Ok(signed) = text.parse() {
        visitor.visit_i64(signed)
    } else if let Ok(unsigned) = text.parse() {
        visitor.visit_u64(unsigned)
    } else if let Ok(float) = parse_float(text, &Type::Float64) {
        visitor.visit_f64(float)
    } else {
        visitor.visit_str(text)
    }
}
