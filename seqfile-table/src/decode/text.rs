//! Columns from cells of text. Each parser here takes only the usual spelling of its type, on which Hive and CSV agree.

use seqfile_core::Result;
use seqfile_core::model::{Type, Value};

use super::cells::{fill, integer_range};
use crate::array::{Builder, RowResult};

/// Any number of this many digits fits 63 bits.
const MAX_DIGITS: usize = 18;
const POWERS_OF_TEN: [i64; MAX_DIGITS + 1] = {
    let (mut powers, mut exponent) = ([1; MAX_DIGITS + 1], 1);
    while exponent <= MAX_DIGITS {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Adds each cell, which is `None` for null. Those that are not in the usual spelling go to `read`, and so do all
/// unless `is_plain`.
#[inline(always)]
pub fn fill_text<'a>(
    builder: &mut Builder<'_>,
    cells: impl Iterator<Item = Option<&'a [u8]>>,
    is_plain: impl Fn(&[u8]) -> bool,
    read: &dyn Fn(&'a [u8]) -> Result<Value<'a>>,
) -> RowResult<()> {
    let plain = |cell: &'a [u8]| is_plain(cell).then_some(cell);
    match *builder.data_type() {
        Type::String => {
            fill(builder, cells, read, |builder, cell| plain(cell).map(|text| builder.push_bytes(text)))
        }
        Type::Date => {
            fill(builder, cells, read, |builder, cell| date(plain(cell)?).map(|days| builder.push_word(days)))
        }
        Type::Timestamp => fill(builder, cells, read, |builder, cell| {
            timestamp(plain(cell)?).map(|nanos| builder.push_wide(nanos))
        }),
        Type::Float64 => fill(builder, cells, read, |builder, cell| {
            double(plain(cell)?).map(|number| builder.push_word(number.to_bits() as i64))
        }),
        Type::Decimal { precision, scale } => {
            let bound = 10_i128.pow(precision.into());
            fill(builder, cells, read, |builder, cell| {
                decimal(plain(cell)?, scale)
                    .filter(|number| number.abs() < bound)
                    .map(|number| builder.push_wide(number))
            })
        }
        ref integer if integer.is_integer() => {
            let range = integer_range(integer);
            fill(builder, cells, read, |builder, cell| {
                signed(plain(cell)?, digits)
                    .filter(|number| range.contains(number))
                    .map(|number| builder.push_word(number))
            })
        }
        _ => fill(builder, cells, read, |_, _| None),
    }
}

#[inline(always)]
fn signed<T: std::ops::Neg<Output = T>>(text: &[u8], magnitude: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    match text {
        [b'-', rest @ ..] => magnitude(rest).map(|number| -number),
        _ => magnitude(text),
    }
}

#[inline(always)]
fn digits(text: &[u8]) -> Option<i64> {
    let add = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    (1..=MAX_DIGITS).contains(&text.len()).then(|| text.iter().try_fold(0, add))?
}

/// All the digits of a number such as `12.50`, and how many of them follow its point.
#[inline(always)]
fn digits_and_scale(text: &[u8]) -> Option<(i64, usize)> {
    if !(1..=MAX_DIGITS).contains(&text.len()) {
        return None;
    }
    let mut number = 0;
    let mut scale = 0;
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 && index > 0 && index + 1 < text.len() => scale = text.len() - index - 1,
            _ => return None,
        }
    }
    Some((number, scale))
}

#[inline(always)]
fn decimal(text: &[u8], scale: u8) -> Option<i128> {
    signed(text, |text| {
        let (number, own_scale) = digits_and_scale(text)?;
        Some(i128::from(number) * i128::from(*POWERS_OF_TEN.get(usize::from(scale).checked_sub(own_scale)?)?))
    })
}

/// A double holds any 15 digits. Both they and the power of ten are exact, so one division rounds as a parser would.
#[inline(always)]
fn double(text: &[u8]) -> Option<f64> {
    signed(text, |text| {
        digits_and_scale(text)
            .filter(|(number, _)| *number < POWERS_OF_TEN[f64::DIGITS as usize])
            .map(|(number, scale)| number as f64 / POWERS_OF_TEN[scale] as f64)
    })
}

/// Days since 1970.
#[inline(always)]
fn date(text: &[u8]) -> Option<i64> {
    const DAYS_BEFORE_MONTH: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let digits = [y0, y1, y2, y3, m0, m1, d0, d1].map(|byte| u32::from(byte.wrapping_sub(b'0')));
    let [y0, y1, y2, y3, m0, m1, d0, d1] = digits;
    let year = y0 * 1000 + y1 * 100 + y2 * 10 + y3;
    let month = (m0 * 10 + m1) as usize;
    let day = d0 * 10 + d1;
    if digits.iter().fold(false, |is_bad, &digit| is_bad | (digit > 9))
        || !(1..=12).contains(&month)
        || year == 0
    {
        return None;
    }
    let is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
    let length = DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + u32::from(is_leap & (month == 2));
    let past = year - 1;
    let days = past * 365 + past / 4 - past / 100
        + past / 400
        + DAYS_BEFORE_MONTH[month - 1]
        + u32::from(is_leap & (month > 2))
        + day;
    (1..=length).contains(&day).then(|| i64::from(days) - 719_163)
}

/// Nanoseconds since 1970.
#[inline(always)]
fn timestamp(text: &[u8]) -> Option<i128> {
    let (day, &[b' ' | b'T', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..]) =
        text.split_at_checked(10)?
    else {
        return None;
    };
    let hour = digits(&[h0, h1])?;
    let minute = digits(&[m0, m1])?;
    let second = digits(&[s0, s1])?;
    let nanos = match rest {
        [] => 0,
        [b'.', fraction @ ..] if fraction.len() <= 9 => digits(fraction)? * POWERS_OF_TEN[9 - fraction.len()],
        _ => return None,
    };
    let seconds = date(day)? * 86_400 + hour * 3600 + minute * 60 + second;
    (hour < 24 && minute < 60 && second < 60).then(|| i128::from(seconds) * 1_000_000_000 + i128::from(nanos))
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::Date;

    use super::*;

    #[test]
    fn every_day_of_four_digits_parses_as_it_prints() {
        for days in (-719_162..=2_932_896).step_by(7).chain(10_000..12_000) {
            assert_eq!(date(Date::from_days(days).unwrap().to_string().as_bytes()), Some(days));
        }
        for text in
            ["2021-02-29", "1900-02-29", "2020-13-01", "2020-00-10", "2020-04-31", "2020-01-00", "2o20-01-01"]
        {
            assert_eq!(date(text.as_bytes()), None, "{text}");
        }
    }
}
