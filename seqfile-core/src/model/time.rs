//! Dates and times in the proleptic Gregorian calendar, printed and read as ISO 8601.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::java::eight_digits;
use crate::{Error, Result};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A calendar day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(NaiveDate);

impl Date {
    /// The day that is `days` after 1970-01-01.
    pub fn from_days(days: i64) -> Result<Self> {
        let date = i32::try_from(days).ok().and_then(NaiveDate::from_epoch_days);
        date.map(Self).ok_or_else(|| Error::value(format!("day {days} is out of range for a date")))
    }

    /// Days since 1970-01-01.
    pub fn days(self) -> i32 {
        self.0.to_epoch_days()
    }

    /// Appends what it prints as, several times faster.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        Self::write_days(self.days(), out);
    }

    /// Like [`write`](Self::write), for the [`days`](Self::days) of a date.
    #[inline(always)]
    pub fn write_days(days: i32, out: &mut Vec<u8>) {
        // The years 1 to 9999, counted from the first of March before them, so that a leap day ends its year.
        let Ok(since @ 306..3_652_365) = u32::try_from(i64::from(days) + 719_468) else {
            return Self::from_days(days.into()).iter().for_each(|date| out.extend(date.to_string().bytes()));
        };
        // In quarters of a day, centuries and years each have one length.
        let quarters = 4 * since + 3;
        let century = quarters / 146_097;
        let quarters = (quarters % 146_097) | 3;
        let year = 100 * century + quarters / 1461;
        let day_of_year = quarters % 1461 / 4;
        let month = (5 * day_of_year + 2) / 153 + 3;
        let day = (5 * day_of_year + 2) % 153 / 5 + 1;
        // January and February came out as the months 13 and 14.
        let number = year * 10_000 + month * 100 + day + u32::from(month > 12) * (10_000 - 1200);

        let (digits, _) = eight_digits(number.into());
        let dashes = u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
        out.extend_from_slice(&(digits & 0xffff_ffff | (digits & 0xffff << 32) << 8 | dashes).to_le_bytes());
        out.extend_from_slice(&((digits >> 48) as u16).to_le_bytes());
    }

    /// A short cut for the usual spelling.
    fn parse_usual(text: &str) -> Option<Self> {
        let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes() else { return None };
        NaiveDate::from_ymd_opt(number(&[y0, y1, y2, y3])? as i32, number(&[m0, m1])?, number(&[d0, d1])?)
            .map(Self)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Date {
    type Err = Error;

    /// Reads a date that starts with its four-digit year: `2020-02-29`, `2020/2/29` or `2020.02.29`.
    fn from_str(text: &str) -> Result<Self> {
        if let Some(date) = Self::parse_usual(text) {
            return Ok(date);
        }
        let starts_with_year =
            text.bytes().take(4).all(|byte| byte.is_ascii_digit()) || text.starts_with(['+', '-']);
        let date = text.parse().or_else(|_| text.replace(['/', '.'], "-").parse());
        let date = date.ok().filter(|_| starts_with_year);
        date.map(Self)
            .ok_or_else(|| Error::value(format!("'{text:.60}' is not a date of the form YYYY-MM-DD")))
    }
}

/// A time of day, to the nanosecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(NaiveTime);

impl Time {
    /// The time that is `nanos` after midnight.
    pub fn from_nanos(nanos: i64) -> Result<Self> {
        let seconds = u32::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok();
        let fraction = nanos.rem_euclid(NANOS_PER_SECOND) as u32;
        let time =
            seconds.and_then(|seconds| NaiveTime::from_num_seconds_from_midnight_opt(seconds, fraction));
        time.map(Self).ok_or_else(|| Error::value(format!("{nanos} ns is not a time of day")))
    }

    /// Nanoseconds since midnight.
    pub fn nanos(self) -> i64 {
        i64::from(self.0.num_seconds_from_midnight()) * NANOS_PER_SECOND + i64::from(self.0.nanosecond())
    }

    /// Appends what it prints as, several times faster.
    pub(super) fn write(self, out: &mut Vec<u8>) {
        let [[h0, h1], [m0, m1], [s0, s1]] = [self.0.hour(), self.0.minute(), self.0.second()].map(digits);
        out.extend([h0, h1, b':', m0, m1, b':', s0, s1]);

        let length = match self.0.nanosecond() {
            0 => return,
            nanos if nanos % 1_000_000 == 0 => 3,
            nanos if nanos % 1000 == 0 => 6,
            _ => 9,
        };
        out.push(b'.');
        out.extend_from_slice(&digits::<9>(self.0.nanosecond())[..length]);
    }

    /// A short cut for the usual spelling.
    fn parse_usual(text: &str) -> Option<Self> {
        let &[h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] = text.as_bytes() else { return None };
        let nanos = match rest {
            [] => 0,
            [b'.', places @ ..] if (1..=9).contains(&places.len()) => {
                number(places)? * 10_u32.pow(9 - places.len() as u32)
            }
            _ => return None,
        };
        NaiveTime::from_hms_nano_opt(number(&[h0, h1])?, number(&[m0, m1])?, number(&[s0, s1])?, nanos)
            .map(Self)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(time) = Self::parse_usual(text) {
            return Ok(time);
        }
        let time =
            text.parse::<NaiveTime>().ok().filter(|time| i64::from(time.nanosecond()) < NANOS_PER_SECOND);
        time.map(Self).ok_or_else(|| Error::value(format!("'{text:.60}' is not a time of the form HH:MM:SS")))
    }
}

/// A day and a time, to the nanosecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(NaiveDateTime);

impl Timestamp {
    /// The given time on the given day.
    pub fn new(date: Date, time: Time) -> Self {
        Self(date.0.and_time(time.0))
    }

    /// The moment that is `nanos` after the start of 1970.
    pub fn from_nanos(nanos: i128) -> Result<Self> {
        let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND.into())).ok();
        let fraction = nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32;
        let moment = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, fraction));
        let moment =
            moment.ok_or_else(|| Error::value(format!("{nanos} ns is out of range for a timestamp")))?;
        Ok(Self(moment.naive_utc()))
    }

    /// The moment that is `millis` after the start of 1970, as Java counts time.
    pub fn from_millis(millis: i64) -> Result<Self> {
        Self::from_nanos(i128::from(millis) * 1_000_000)
    }

    /// Nanoseconds since the start of 1970.
    pub fn nanos(self) -> i128 {
        i128::from(self.0.and_utc().timestamp()) * i128::from(NANOS_PER_SECOND)
            + i128::from(self.0.nanosecond())
    }

    /// The day.
    pub fn date(self) -> Date {
        Date(self.0.date())
    }

    /// The time of day.
    pub fn time(self) -> Time {
        Time(self.0.time())
    }

    /// Appends what it prints as.
    pub(super) fn write(self, out: &mut Vec<u8>) {
        self.date().write(out);
        out.push(b'T');
        self.time().write(out);
    }

    /// Reads a timestamp that ends in `Z`, `UTC` or an offset such as `+02:00`, and gives it in UTC.
    pub(super) fn parse_instant(text: &str) -> Result<Self> {
        let time_start = text.find(['T', ' ']).unwrap_or(text.len());
        let zone_start = text[time_start..].find(['Z', 'U', '+', '-']).map(|at| time_start + at);
        let parsed = zone_start.and_then(|at| {
            let local: Self = text[..at].trim_end().parse().ok()?;
            if matches!(&text[at..], "Z" | "UTC") {
                return Some(local);
            }
            let zone = text[at..].replace("UTC", "Z");
            let zoned =
                DateTime::parse_from_str(&format!("{local}{zone}"), "%Y-%m-%dT%H:%M:%S%.f%#z").ok()?;
            Some(Self(zoned.naive_utc()))
        });
        parsed.ok_or_else(|| {
            Error::value(format!("'{text:.60}' is not a timestamp with a zone, such as Z or +02:00"))
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}T{}", self.date(), self.time())
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    /// Reads a date and, after `T` or a space, a time. A date alone stands for its midnight.
    fn from_str(text: &str) -> Result<Self> {
        let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00:00"));
        let way_out = |error: Error| match Self::parse_instant(text) {
            Ok(_) => error.hint("with a zone, its type is timestamptz"),
            Err(_) => error,
        };
        Ok(Self::new(date.parse()?, time.parse().map_err(way_out)?))
    }
}

/// The last `N` digits of a number.
fn digits<const N: usize>(mut number: u32) -> [u8; N] {
    let mut text = [0; N];
    for digit in text.iter_mut().rev() {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
    text
}

/// The value of up to nine digits.
fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + u32::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_short_cuts_agree_with_chrono(
            days in -800_000..3_100_000_i64,
            nanos in 0..86_400 * NANOS_PER_SECOND,
            zeros in 0..=9_u32,
        ) {
            let time = Time::from_nanos(nanos - nanos % 10_i64.pow(zeros))?;
            let moment = Timestamp::new(Date::from_days(days)?, time);

            let mut text = Vec::new();
            moment.write(&mut text);
            prop_assert_eq!(str::from_utf8(&text)?, moment.to_string());
            prop_assert_eq!(moment.to_string().parse::<Timestamp>()?, moment);
        }
    }

    #[test]
    fn reads_unambiguous_spellings_only() {
        for text in ["2020-02-29", "2020/2/29", "2020.02.29"] {
            assert_eq!(text.parse::<Date>().unwrap().days(), 18321);
        }
        for text in ["01/02/03", "1-2-3", "29.02.2020", "2021-02-29"] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }

    #[test]
    fn instants_need_a_zone_and_come_out_in_utc() {
        for text in ["2020-02-29T10:00:00.5Z", "2020-02-29 12:00:00.5+02", "2020-02-29 10:00:00.5 UTC"] {
            assert_eq!(Timestamp::parse_instant(text).unwrap().to_string(), "2020-02-29T10:00:00.500");
        }
        assert!(Timestamp::parse_instant("2020-02-29 10:00:00").is_err());
        assert_eq!(Timestamp::from_millis(-1).unwrap().to_string(), "1969-12-31T23:59:59.999");
    }

    #[test]
    fn days_are_written_as_they_print() {
        for days in (-720_000..2_934_000)
            .step_by(11)
            .chain(10_000..12_000)
            .chain([-719_163, -719_162, 2_932_896, 2_932_897])
        {
            let mut text = Vec::new();
            Date::write_days(days, &mut text);
            assert_eq!(text, Date::from_days(days.into()).unwrap().to_string().as_bytes());
        }
    }
}
