//! Values as the log spells them: those of partitions, and the bounds of columns.

use std::ops::RangeInclusive;

use seqfile_core::model::{Timestamp, Type, Value};
use seqfile_core::{Error, Result};
use seqfile_table::written::{ColumnStatistics, WrittenFile};

use crate::json::json;

/// The years 1 to 9999. Readers disagree on how to spell others.
const USUAL_DAYS: RangeInclusive<i32> = -719_162..=2_932_896;
/// A reader may take a number in JSON for a double, which holds no more digits than this.
const SAFE_DIGITS: u32 = 15;
const NANOS_PER_MILLI: i128 = 1_000_000;

/// `moment` with `gap` between its date and its time, and this many `digits` after the second.
fn spell(moment: Timestamp, gap: char, digits: usize) -> String {
    let nanos = moment.time().nanos();
    let seconds = nanos / 1_000_000_000;
    let fraction = format!("{:09}", nanos % 1_000_000_000);
    format!(
        "{}{gap}{:02}:{:02}:{:02}.{fraction:.digits$}",
        moment.date(),
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

pub fn partition_text(value: &Value<'_>) -> Option<String> {
    match value {
        Value::Timestamp(moment) => Some(spell(*moment, ' ', 6)),
        Value::Instant(moment) => Some(spell(*moment, 'T', 6) + "Z"),
        other => other.plain_text(),
    }
}

/// An instant that is spelled without a zone is given as the wall clock that it is.
pub fn parse_partition(text: Option<&str>, data_type: &Type) -> Result<Value<'static>> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(Value::Null) };
    let value = match data_type {
        Type::Bytes => Err(Error::unsupported("a Delta table that is partitioned by bytes is not supported")),
        Type::Instant => Value::parse(text, data_type).or_else(|_| Value::parse(text, &Type::Timestamp)),
        _ => Value::parse(text, data_type),
    };
    value.map(Value::into_owned)
}

/// The JSON of a file's `stats`. It is put together as text, so that no decimal passes through a float.
pub fn statistics(file: &WrittenFile) -> String {
    let object = |member: fn(&ColumnStatistics) -> Option<String>| {
        let members: Vec<_> = file
            .columns
            .iter()
            .filter_map(|column| Some(format!("{}:{}", json!(column.name), member(column)?)))
            .collect();
        format!("{{{}}}", members.join(","))
    };
    format!(
        r#"{{"numRecords":{},"minValues":{},"maxValues":{},"nullCount":{}}}"#,
        file.rows,
        object(|column| Some(bounds(column)?.0)),
        object(|column| Some(bounds(column)?.1)),
        object(|column| Some(column.nulls.to_string())),
    )
}

/// Both bounds or neither. Timestamps have milliseconds there, so they are rounded outwards.
fn bounds(column: &ColumnStatistics) -> Option<(String, String)> {
    let (least, greatest) = column.bounds.as_ref()?;
    bound(least, 0).zip(bound(greatest, NANOS_PER_MILLI - 1))
}

fn bound(value: &Value<'_>, extra_nanos: i128) -> Option<String> {
    let in_milliseconds = |moment: Timestamp| {
        let moment = Timestamp::from_nanos(moment.nanos() + extra_nanos).ok()?;
        USUAL_DAYS.contains(&moment.date().days()).then(|| spell(moment, 'T', 3))
    };
    match value {
        Value::Int(_) | Value::Bool(_) => value.plain_text(),
        Value::Float32(number) if number.is_finite() => Some(json!(f64::from(*number)).to_string()),
        Value::Float64(number) if number.is_finite() => Some(json!(number).to_string()),
        Value::Decimal(number) if number.unscaled().unsigned_abs() < 10_u128.pow(SAFE_DIGITS) => {
            value.plain_text()
        }
        Value::String(text) => Some(json!(text).to_string()),
        Value::Date(date) if USUAL_DAYS.contains(&date.days()) => Some(format!(r#""{date}""#)),
        Value::Timestamp(moment) => Some(format!(r#""{}""#, in_milliseconds(*moment)?)),
        Value::Instant(moment) => Some(format!(r#""{}Z""#, in_milliseconds(*moment)?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_of_timestamps_are_rounded_outwards() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let moment = Timestamp::from_nanos(random.i128(-1 << 55..1 << 57) * 1000);
            let Some(moment) = moment.ok().filter(|moment| USUAL_DAYS.contains(&moment.date().days())) else {
                continue;
            };
            let parsed = |extra| {
                bound(&Value::Timestamp(moment), extra)
                    .unwrap()
                    .trim_matches('"')
                    .parse::<Timestamp>()
                    .unwrap()
            };
            let least = parsed(0);
            let greatest = parsed(NANOS_PER_MILLI - 1);
            assert!(
                least <= moment && moment <= greatest && greatest.nanos() - least.nanos() <= NANOS_PER_MILLI
            );
        }
    }

    #[test]
    fn a_bound_that_readers_would_get_wrong_is_left_out() {
        let wide = Type::Decimal { precision: 38, scale: 2 };
        for (text, data_type) in
            [("Infinity", &Type::Float64), ("12345678901234567.89", &wide), ("AA==", &Type::Bytes)]
        {
            assert_eq!(bound(&Value::parse(text, data_type).unwrap(), 0), None);
        }
        assert_eq!(bound(&Value::parse("-0.5", &wide).unwrap(), 0).unwrap(), "-0.50");
    }
}
