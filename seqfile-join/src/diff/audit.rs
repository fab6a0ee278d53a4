//! Figures of each column that any SQL engine can compute too, so that nobody has to take the digest on trust.

use arrow_array::types::{ArrowPrimitiveType, Decimal256Type, DecimalType};
use seqfile_core::model::{Type, Value};

use super::report::{object, text};

/// Wide enough for the sum of any number of decimals of 38 digits.
type Wide = <Decimal256Type as ArrowPrimitiveType>::Native;

/// What SQL's aggregates give for one column. Floats have no sum, since theirs depends on the order of the rows.
#[derive(Debug, Clone, Default)]
pub struct Audit {
    count: u64,
    /// The digits, and how many of them follow the point. That is the same for all values of a column.
    sum: Option<(Wide, u8)>,
    octets: Option<u64>,
    earliest: Option<Moment>,
    latest: Option<Moment>,
}

/// A date or a timestamp, and a number that orders as it does.
#[derive(Debug, Clone)]
struct Moment {
    rank: i128,
    value: Value<'static>,
}

impl Audit {
    /// Takes in one cell. Text counts as the type of the other input's column, `theirs`, if it reads as that.
    pub(super) fn add(&mut self, value: &Value<'_>, theirs: &Type) {
        match *value {
            Value::Null => return,
            Value::Bool(flag) => self.add_number(Wide::from_i128(flag.into()), 0),
            Value::Int(number) => self.add_number(Wide::from_i128(number.into()), 0),
            Value::Decimal(number) => self.add_number(Wide::from_i128(number.unscaled()), number.scale()),
            Value::Bytes(ref bytes) => self.add_octets(bytes.len() as u64),
            Value::String(ref text) => match read_as(text, theirs) {
                Some(typed) => return self.add(&typed, &Type::String),
                None => self.add_octets(text.len() as u64),
            },
            Value::Date(date) => {
                self.add_moment(&Moment { rank: date.days().into(), value: Value::Date(date) })
            }
            Value::Timestamp(time) | Value::Instant(time) => {
                self.add_moment(&Moment { rank: time.nanos(), value: value.clone().into_owned() });
            }
            _ => {}
        }
        self.count += 1;
    }

    /// Takes in the figures of more rows.
    pub(super) fn merge(&mut self, more: &Self) {
        self.count += more.count;
        if let Some((digits, scale)) = more.sum {
            self.add_number(digits, scale);
        }
        if let Some(octets) = more.octets {
            self.add_octets(octets);
        }
        for moment in more.earliest.iter().chain(&more.latest) {
            self.add_moment(moment);
        }
    }

    fn add_number(&mut self, digits: Wide, scale: u8) {
        let (sum, _) = self.sum.get_or_insert((Wide::ZERO, scale));
        *sum = sum.wrapping_add(digits);
    }

    fn add_octets(&mut self, octets: u64) {
        *self.octets.get_or_insert(0) += octets;
    }

    fn add_moment(&mut self, moment: &Moment) {
        if self.earliest.as_ref().is_none_or(|earliest| moment.rank < earliest.rank) {
            self.earliest = Some(moment.clone());
        }
        if self.latest.as_ref().is_none_or(|latest| moment.rank > latest.rank) {
            self.latest = Some(moment.clone());
        }
    }

    /// An object with `count`, and whichever of `sum`, `octets`, `min` and `max` the values have.
    pub fn to_value(&self) -> Value<'static> {
        let mut members = vec![("count", Value::Int(self.count as i64))];
        if let Some((digits, scale)) = self.sum {
            // As a string, since many readers of JSON would round so long a number.
            let sum = Decimal256Type::format_decimal(digits, Decimal256Type::MAX_PRECISION, scale as i8);
            members.push(("sum", text(sum)));
        }
        members.extend(self.octets.map(|octets| ("octets", Value::Int(octets as i64))));
        members.extend(self.earliest.as_ref().map(|moment| ("min", moment.value.clone())));
        members.extend(self.latest.as_ref().map(|moment| ("max", moment.value.clone())));
        object(members)
    }
}

/// The values of partition folders and the cells of CSV are text, whatever they stand for.
fn read_as<'a>(text: &'a str, theirs: &Type) -> Option<Value<'a>> {
    let is_time = matches!(theirs, Type::Date | Type::Timestamp | Type::Instant);
    let is_number = theirs.digits().is_some() || matches!(theirs, Type::Bool | Type::Float32 | Type::Float64);
    if is_time || is_number { Value::parse(text, theirs).ok() } else { None }
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::Decimal;

    use super::super::report::json_of;
    use super::*;

    /// Each value goes through a part of its own, as if each were in another batch.
    fn figures(values: &[Value<'_>], theirs: &Type) -> String {
        let mut whole = Audit::default();
        for value in values {
            let mut part = Audit::default();
            part.add(value, theirs);
            whole.merge(&part);
        }
        json_of(&whole.to_value())
    }

    #[test]
    fn a_sum_keeps_more_digits_than_any_of_its_values() {
        let largest = Value::Decimal(Decimal::new(10_i128.pow(38) - 1, 2).unwrap());
        let sum = format!("2{}.97", "9".repeat(36));
        assert_eq!(figures(&vec![largest; 3], &Type::Null), format!(r#"{{"count":3,"sum":"{sum}"}}"#));
    }

    #[test]
    fn text_counts_as_what_it_is_compared_as() {
        let cells = [Value::String("1.5".into()), Value::Null, Value::String("-2".into())];
        assert_eq!(figures(&cells, &Type::String), r#"{"count":2,"octets":5}"#);
        assert_eq!(
            figures(&cells, &Type::Decimal { precision: 5, scale: 2 }),
            r#"{"count":2,"sum":"-0.50"}"#
        );

        let days = ["2020-01-02", "1960-12-31", "1999-01-01"].map(|day| Value::String(day.into()));
        assert_eq!(figures(&days, &Type::Date), r#"{"count":3,"min":"1960-12-31","max":"2020-01-02"}"#);
    }
}
