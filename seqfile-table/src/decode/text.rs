//! Columns from cells of text. Each parser here takes only the usual spelling of its type, on which Hive and CSV agree.

use seqfile_core::Result;
use seqfile_core::model::{Type, Value};
use seqfile_core::stream::Excerpt;

use super::cells::{fill, integer_range};
use super::digits::{self, Lanes, POWERS_OF_TEN};
use crate::array::{Builder, RowResult};

/// Adds each cell, which is `None` for null. Those that are not in the usual spelling go to `read`, and so do all
/// unless `is_plain`.
#[inline(always)]
pub fn fill_text<'a>(
    builder: &mut Builder<'_>,
    cells: impl Iterator<Item = Option<Excerpt<'a>>>,
    is_plain: impl Fn(Excerpt<'_>) -> bool,
    read: &dyn Fn(&'a [u8]) -> Result<Value<'a>>,
) -> RowResult<()> {
    let is_plain = &is_plain;
    match *builder.data_type() {
        Type::String => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| is_plain(cell).then(|| builder.push_excerpt(cell)),
        ),
        Type::Date => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| date(cell.bytes()).filter(|_| is_plain(cell)).map(|days| builder.push_word(days)),
        ),
        Type::Timestamp => fill(builder, cells, read, |builder, cell| {
            timestamp(cell.bytes()).filter(|_| is_plain(cell)).map(|nanos| builder.push_wide(nanos))
        }),
        Type::Float64 => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| {
                double(cell)
                    .filter(|_| is_plain(cell))
                    .map(|number| builder.push_word(number.to_bits() as i64))
            },
        ),
        Type::Decimal { precision, scale } => {
            let bound = 10_u128.pow(precision.into());
            fill(
                builder,
                cells,
                read,
                #[inline(always)]
                move |builder, cell| {
                    let number =
                        digits::at_scale(cell, scale).map(i128::from).or_else(|| decimal(cell, scale))?;
                    (number.unsigned_abs() < bound && is_plain(cell)).then(|| builder.push_wide(number))
                },
            )
        }
        ref integer if integer.is_integer() => {
            let range = integer_range(integer);
            fill(
                builder,
                cells,
                read,
                #[inline(always)]
                move |builder, cell| {
                    let number = digits::whole(cell).or_else(|| negative(cell))?;
                    (range.contains(&number) && is_plain(cell)).then(|| builder.push_word(number))
                },
            )
        }
        _ => fill(builder, cells, read, |_, _| None),
    }
}

#[inline(never)]
fn negative(text: Excerpt<'_>) -> Option<i64> {
    signed(text, digits::whole)
}

#[inline(never)]
fn decimal(text: Excerpt<'_>, scale: u8) -> Option<i128> {
    signed(text, |text| {
        let (number, own_scale) = digits::with_scale(text)?;
        Some(i128::from(number) * i128::from(*POWERS_OF_TEN.get(usize::from(scale).checked_sub(own_scale)?)?))
    })
}

#[inline(always)]
fn signed<T: std::ops::Neg<Output = T>>(
    text: Excerpt<'_>,
    magnitude: impl Fn(Excerpt<'_>) -> Option<T>,
) -> Option<T> {
    let is_negative = text.word() as u8 == b'-';
    let number = magnitude(if is_negative { text.part(1..text.len())? } else { text })?;
    Some(if is_negative { -number } else { number })
}

/// A double holds any 15 digits. Both they and the power of ten are exact, so one division rounds as a parser would.
#[inline(always)]
fn double(text: Excerpt<'_>) -> Option<f64> {
    signed(text, |text| {
        digits::with_scale(text)
            .filter(|(number, _)| *number < POWERS_OF_TEN[f64::DIGITS as usize])
            .map(|(number, scale)| number as f64 / POWERS_OF_TEN[scale] as f64)
    })
}

/// Days since 1970.
#[inline(always)]
fn date(text: &[u8]) -> Option<i64> {
    /// For each month, its days in a common year, and those since the first of March before it.
    const MONTHS: [(u32, u32); 12] = [
        (31, 306),
        (28, 337),
        (31, 0),
        (30, 31),
        (31, 61),
        (30, 92),
        (31, 122),
        (31, 153),
        (30, 184),
        (31, 214),
        (30, 245),
        (31, 275),
    ];

    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let [century, year, month, day] =
        Lanes::new(u64::from_le_bytes([y0, y1, y2, y3, m0, m1, d0, d1])).pairs()?;
    let year = century * 100 + year;
    let (length, since_march) = *MONTHS.get(month.wrapping_sub(1) as usize)?;
    let is_leap_day = || (month, day) == (2, 29) && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if year == 0 || day.wrapping_sub(1) >= length && !is_leap_day() {
        return None;
    }
    // Years start in March here, so that a leap day ends its year.
    let years = year - u32::from(month <= 2);
    let centuries = years / 100;
    Some(i64::from(years * 1461 / 4 - centuries + centuries / 4 + since_march + day) - 719_469)
}

/// Nanoseconds since 1970.
#[inline(always)]
fn timestamp(text: &[u8]) -> Option<i128> {
    let (day, &[b' ' | b'T', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..]) =
        text.split_at_checked(10)?
    else {
        return None;
    };
    let clock = Lanes::new(u64::from_le_bytes([h0, h1, m0, m1, s0, s1, b'0', b'0']));
    let [hour, minute, second, _] = clock.pairs()?.map(i64::from);
    let nanos = match rest {
        [] => 0,
        [b'.', fraction @ ..] if fraction.len() <= 9 => {
            digits::whole(fraction.into())? * POWERS_OF_TEN[9 - fraction.len()]
        }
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
        for text in [
            "2021-02-29",
            "1900-02-29",
            "2020-13-01",
            "2020-00-10",
            "2020-04-31",
            "2020-01-00",
            "2o20-01-01",
            "0000-03-01",
        ] {
            assert_eq!(date(text.as_bytes()), None, "{text}");
        }
    }
}
