//! The types that calendars and zones bear on.

use seqfile_core::Result;
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Field, Time, Timestamp, Type, Value};

pub(crate) fn holds_days(data_type: &Type) -> bool {
    match data_type {
        Type::List(item) => holds_days(item),
        Type::Map(key, value) => holds_days(key) || holds_days(value),
        Type::Row(fields) => fields.iter().any(|field| holds_days(field.data_type())),
        other => matches!(other, Type::Date | Type::Timestamp | Type::Instant),
    }
}

/// `field` with the type `to` wherever it has the type `from`.
pub fn retyped(field: &Field, from: &Type, to: &Type) -> Field {
    fn replace(data_type: &Type, from: &Type, to: &Type) -> Type {
        match data_type {
            Type::List(item) => Type::list(replace(item, from, to)),
            Type::Map(key, value) => Type::map(replace(key, from, to), replace(value, from, to)),
            Type::Row(fields) => Type::Row(fields.iter().map(|field| retyped(field, from, to)).collect()),
            other if other == from => to.clone(),
            other => other.clone(),
        }
    }
    Field::new(field.name(), replace(field.data_type(), from, to))
}

/// A `value` of the column `name`, with no more than six digits after the second. Any others are a loss.
pub fn in_microseconds<'a>(value: Value<'a>, name: &str, losses: &Losses) -> Result<Value<'a>> {
    let cut = |moment: Timestamp| Timestamp::from_nanos(moment.nanos() - moment.nanos().rem_euclid(1000));
    let short = match value {
        Value::Time(time) => Value::Time(Time::from_nanos(time.nanos() - time.nanos() % 1000)?),
        Value::Timestamp(moment) => Value::Timestamp(cut(moment)?),
        Value::Instant(moment) => Value::Instant(cut(moment)?),
        other => return Ok(other),
    };
    if short != value {
        let text = value.plain_text().unwrap_or_default();
        let cause = format_args!("{text} would be cut to the microseconds that the table holds");
        losses.report(LossKind::Cut, name, cause)?;
    }
    Ok(short)
}
