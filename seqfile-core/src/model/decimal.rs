//! Exact decimal numbers of up to 38 digits.

use std::fmt;
use std::str::FromStr;

use super::java::{eight_digits, write_first};
use crate::{Error, Result};

/// An exact decimal number: an integer of up to 38 digits, and how many of them follow the point.
///
/// As in Java, 1.5 and 1.50 are not equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decimal {
    unscaled: i128,
    scale: u8,
}

impl Decimal {
    /// The most digits that a decimal can have.
    pub const MAX_PRECISION: u8 = 38;

    /// Makes `unscaled` × 10<sup>-`scale`</sup>. A negative scale is multiplied out.
    pub fn new(unscaled: i128, scale: i32) -> Result<Self> {
        let whole = shift_left(unscaled, scale.min(0).unsigned_abs());
        match (whole, u8::try_from(scale.max(0))) {
            (Some(unscaled), Ok(scale))
                if scale <= Self::MAX_PRECISION && fits(unscaled, Self::MAX_PRECISION) =>
            {
                Ok(Self { unscaled, scale })
            }
            _ => Err(Error::value("the decimal has more than 38 digits")),
        }
    }

    /// The digits as an integer.
    pub fn unscaled(self) -> i128 {
        self.unscaled
    }

    /// How many digits follow the point.
    pub fn scale(self) -> u8 {
        self.scale
    }

    /// The same number as a `decimal(precision, scale)`, or an error if that would change it.
    pub fn rescale(self, precision: u8, scale: u8) -> Result<Self> {
        let unscaled = match scale.checked_sub(self.scale) {
            Some(more) => shift_left(self.unscaled, more.into()),
            None => {
                let divisor = 10_i128.pow((self.scale - scale).into());
                (self.unscaled % divisor == 0).then(|| self.unscaled / divisor)
            }
        };
        match unscaled.filter(|&unscaled| fits(unscaled, precision)) {
            Some(unscaled) => Self::new(unscaled, scale.into()),
            None => Err(Error::value(format!("{self} does not fit decimal({precision},{scale})"))),
        }
    }

    /// Appends what `unscaled` with this scale prints as, several times faster.
    #[inline(always)]
    pub fn write(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
        let (magnitude @ ..100_000_000, 1..8) = (unscaled.unsigned_abs(), scale) else {
            return Self::write_long(unscaled, scale, out);
        };
        let ((digits, leading_zeros), point) = (eight_digits(magnitude as u64), usize::from(8 - scale));
        let skipped = leading_zeros.min(point - 1);

        if unscaled < 0 {
            out.push(b'-');
        }
        write_first(out, digits >> (8 * skipped), point - skipped);
        write_first(out, digits >> (8 * point) << 8 | u64::from(b'.'), 9 - point);
    }

    fn write_long(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(unscaled.unsigned_abs()) {
            Ok(short) => buffer.format(short),
            Err(_) => buffer.format(unscaled.unsigned_abs()),
        };
        let scale = usize::from(scale);
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));

        out.extend((unscaled < 0).then_some(b'-'));
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            out.push(b'.');
            out.resize(out.len() + scale - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }
}

impl From<i64> for Decimal {
    fn from(number: i64) -> Self {
        Self { unscaled: number.into(), scale: 0 }
    }
}

fn shift_left(number: i128, digits: u32) -> Option<i128> {
    if number == 0 { Some(0) } else { number.checked_mul(10_i128.checked_pow(digits)?) }
}

fn fits(unscaled: i128, precision: u8) -> bool {
    10_u128.checked_pow(precision.into()).is_none_or(|bound| unscaled.unsigned_abs() < bound)
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.unscaled < 0 { "-" } else { "" };
        let digits = self.unscaled.unsigned_abs();
        let unit = 10_u128.pow(self.scale.into());
        match usize::from(self.scale) {
            0 => write!(f, "{sign}{digits}"),
            scale => write!(f, "{sign}{}.{:0scale$}", digits / unit, digits % unit),
        }
    }
}

impl FromStr for Decimal {
    type Err = Error;

    /// Reads `-12.50` or `1.25E3`.
    fn from_str(text: &str) -> Result<Self> {
        let invalid = || Error::value(format!("{text:.60} is not a decimal of up to 38 digits"));
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let magnitude = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
        if whole.is_empty() && fraction.is_empty() {
            return Err(invalid());
        }

        let unscaled = whole
            .chars()
            .chain(fraction.chars())
            .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()));
        let unscaled = unscaled.ok_or_else(invalid)?;
        let exponent: i16 = exponent.parse().map_err(|_| invalid())?;
        let places = i16::try_from(fraction.len()).map_err(|_| invalid())?;
        Self::new(
            if number.starts_with('-') { -unscaled } else { unscaled },
            i32::from(places) - i32::from(exponent),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn writes_what_it_prints_when_short(bits: i32, shift in 0..32_u32, scale in 0..10) {
            let number = Decimal::new((bits >> shift).into(), scale)?;
            let mut text = Vec::new();
            Decimal::write(number.unscaled, number.scale, &mut text);
            prop_assert_eq!(str::from_utf8(&text)?, number.to_string());
        }

        #[test]
        fn writes_what_it_prints(bits: i128, shift in 1..128_u32, scale in 0..=38) {
            let number = Decimal::new(bits >> shift, scale)?;
            let mut text = Vec::new();
            Decimal::write(number.unscaled, number.scale, &mut text);
            prop_assert_eq!(str::from_utf8(&text)?, number.to_string());
        }
    }

    #[test]
    fn parses_prints_and_rescales_exactly() {
        let parse = |text: &str| text.parse::<Decimal>();
        assert_eq!(parse("-.01").unwrap().to_string(), "-0.01");
        assert_eq!(parse("1.25E3").unwrap().to_string(), "1250");
        assert_eq!(parse("12.5").unwrap().rescale(8, 2).unwrap().to_string(), "12.50");
        assert!(parse("12.505").unwrap().rescale(8, 2).is_err());
        assert!(parse("1000").unwrap().rescale(5, 2).is_err());
        for bad in ["", "-", "1.2.3", "1e", "--1", &"9".repeat(39)] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
