//! Our decimals, dates and times as fields of the caller's structs. Each is read from its text.

use serde_core::de::{Deserialize, Deserializer, Error as _};

use crate::Result;
use crate::model::{Date, Decimal, Time, Timestamp};

fn from_text<'a, D: Deserializer<'a>, T>(
    deserializer: D,
    parse: fn(&str) -> Result<T>,
) -> Result<T, D::Error> {
    parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

impl<'a> Deserialize<'a> for Decimal {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, str::parse)
    }
}

impl<'a> Deserialize<'a> for Date {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, str::parse)
    }
}

impl<'a> Deserialize<'a> for Time {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, str::parse)
    }
}

/// A moment with a zone becomes its day and time in UTC.
impl<'a> Deserialize<'a> for Timestamp {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, |text| Self::parse_instant(text).or_else(|_| text.parse()))
    }
}
