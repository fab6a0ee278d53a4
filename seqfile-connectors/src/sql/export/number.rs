//! Numbers for columns that would round them. Databases refuse a number that is too large by themselves.

use std::fmt::LowerExp;

use seqfile_core::model::{Decimal, Type, Value};
use seqfile_core::wording::counted;
use seqfile_core::{Error, Result};

use super::fit::{changed, plain};

/// A number of any length, the same for all its spellings.
#[derive(PartialEq)]
pub(super) struct Digits {
    /// Without a sign, and with no zero at either end.
    digits: String,
    /// How far the last one is behind the point.
    places: i32,
}

impl Digits {
    pub fn parse(text: &str) -> Option<Self> {
        let magnitude = text.trim().strip_prefix(['-', '+']).unwrap_or(text.trim());
        let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let exponent = exponent.parse::<i32>().ok()?;
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }

        let end = all.trim_end_matches('0').len();
        let places = (end as i32 - whole.len() as i32).saturating_sub(exponent);
        let digits = all[..end].trim_start_matches('0').to_owned();
        Some(Self { places: if digits.is_empty() { i32::MIN } else { places }, digits })
    }

    /// Whether `float` prints as this number: in its shortest form or, if `at_any_length`, with as many digits.
    fn spell(&self, float: impl LowerExp, at_any_length: bool) -> bool {
        let is_same = |text: String| Self::parse(&text).as_ref() == Some(self);
        let precision = self.digits.len().clamp(1, 1000) - 1;
        is_same(format!("{float:e}")) || at_any_length && is_same(format!("{float:.precision$e}"))
    }
}

pub(super) fn decimal(value: Value<'_>, places: i32) -> Result<Value<'_>> {
    let text = match value {
        Value::Bool(_) | Value::Int(_) if places >= 0 => return Ok(value),
        Value::Decimal(number) if i32::from(number.scale()) <= places => return Ok(value),
        value => plain(value),
    };
    // PostgreSQL reads no point or exponent into an integer.
    let exact = u8::try_from(places)
        .ok()
        .and_then(|scale| text.trim().parse::<Decimal>().ok()?.rescale(Decimal::MAX_PRECISION, scale).ok());
    match exact {
        Some(number) => Ok(Value::Decimal(number)),
        None => check_places(&text, places).map(|()| Value::String(text)),
    }
}

fn check_places(text: &str, places: i32) -> Result<()> {
    // A database may read more spellings than we do, such as $1,000.50.
    let without_marks = || Digits::parse(&text.replace(|c: char| !c.is_ascii_digit() && c != '.', ""));
    if Digits::parse(text).or_else(without_marks).is_none_or(|number| number.places <= places) {
        return Ok(());
    }
    Err(rounded(text, &format!("keeps {}", counted(places.max(0) as u64, "decimal place"))))
}

pub(super) fn float(value: Value<'_>, is_single: bool, places: Option<i32>) -> Result<Value<'_>> {
    if let Some(places) = places {
        check_places(&plain(value.clone()), places)?;
    }
    let narrow = |number: f64| if is_single { f64::from(number as f32) } else { number };
    let is_exact = match value {
        Value::Bool(_) | Value::Float32(_) => true,
        Value::Float64(number) => number.is_nan() || narrow(number) == number,
        Value::Int(number) => narrow(number as f64) as i128 == number.into(),
        _ => false,
    };
    if is_exact {
        return Ok(value);
    }

    // Text may be a float that was printed with more digits than it needs.
    let is_integer = matches!(value, Value::Int(_));
    let is_text = matches!(value, Value::String(_) | Value::Json(_));
    let text = plain(value);
    let parsed =
        Value::parse(&text, if is_single { &Type::Float32 } else { &Type::Float64 }).map(Value::into_owned);
    let always_kept = if is_single { f32::DIGITS } else { f64::DIGITS };
    if text.len() <= always_kept as usize && parsed.is_ok() {
        return parsed;
    }

    let Some(digits) = Digits::parse(&text) else {
        return Ok(text.trim().parse().map_or(Value::String(text), Value::Float64));
    };
    match parsed {
        Ok(Value::Float32(float)) if !is_integer && digits.spell(float, is_text) => Ok(Value::Float32(float)),
        Ok(Value::Float64(float)) if !is_integer && digits.spell(float, is_text) => Ok(Value::Float64(float)),
        _ => Err(rounded(&text, if is_single { "holds floats" } else { "holds doubles" })),
    }
}

/// MySQL adds a century to a year of two digits.
pub(super) fn year(value: Value<'_>) -> Result<Value<'_>> {
    let text = plain(value);
    match text.trim().parse() {
        Ok(year @ (0 | 1901..=2155)) => Ok(Value::Int(year)),
        _ => Err(changed(text, "holds the years 1901 to 2155").hint("declare it SMALLINT")),
    }
}

fn rounded(text: &str, column_does: &str) -> Error {
    changed(text, column_does).suggest("widen it, or CAST the value to its type in {select}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_number_are_equal() {
        for (one, other) in [("1.500", "15e-1"), ("+0700", "7E2"), ("0.0", "-0e5"), (".001", "1e-3")] {
            assert!(Digits::parse(one).unwrap() == Digits::parse(other).unwrap(), "{one}");
        }
        assert!(["", ".", "1e", "0x1", "NaN", "1 2"].iter().all(|text| Digits::parse(text).is_none()));
    }

    #[test]
    fn a_float_takes_its_own_spellings_only() {
        let fits = |text: &str, is_single| float(Value::String(text.into()), is_single, None).is_ok();
        assert!(fits("0.1", true) && fits("0.10000000000000001", false) && fits("1e300", false));
        assert!(!fits("0.123456789", true) && !fits("9007199254740993", false) && !fits("1e-400", false));
        assert!(float(Value::Int(123_456_790), true, None).is_err());
    }
}
