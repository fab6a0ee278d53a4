//! What the calls that pickle Python's own types and Spark's Rows would give.

use num_bigint::BigInt;
use seqfile_core::Result;
use seqfile_core::model::{Date, Time, Timestamp, Value};

use super::cloudpickle;
use super::machine::Id;
use super::view::{Invocation, View};
use crate::payload::values::{self, NANOS_PER_SECOND};

/// In the month of a datetime and the hour of a time, this bit marks the second of two equal times.
const FOLD: u8 = 0x80;

/// The result of a call, if it is known and has the arguments that it should.
pub(super) fn known<'a>(view: &View<'_, 'a>, invocation: &Invocation<'_>) -> Result<Option<Value<'a>>> {
    let call = invocation.call;
    let list = |ids| view.values(ids).map(Value::List);
    Ok(match (&*invocation.name, invocation.arguments) {
        ("uuid.UUID", []) => call.state.map(|state| view.value(state)).transpose()?.and_then(uuid),
        _ if call.state.is_some() => None,
        (_, cells) if let Some(names) = cloudpickle::field_names(view.nodes, call.operands[0]) => {
            row(view.value(names)?, list(cells)?)?
        }
        ("collections.OrderedDict", []) | ("collections.defaultdict", [] | [_]) => {
            Some(view.map(&call.entries)?)
        }
        ("collections.deque", [] | [_, _]) if !call.items.is_empty() || invocation.arguments.is_empty() => {
            Some(list(&call.items)?)
        }
        _ if !call.items.is_empty() || !call.entries.is_empty() => None,

        ("builtins.set" | "builtins.frozenset" | "collections.Counter" | "collections.deque", &[items]) => {
            Some(view.value(items)?)
        }
        ("builtins.bytes" | "builtins.bytearray", []) => Some(Value::Bytes(Vec::new().into())),
        ("builtins.bytearray", &[bytes]) => bytes_of(view, bytes)?.map(|bytes| Value::Bytes(bytes.into())),
        ("_codecs.encode" | "builtins.bytearray", &[text, charset]) => {
            latin_1(view.value(text)?, view.value(charset)?)
        }
        ("decimal.Decimal", &[digits]) => decimal(view.value(digits)?)?,
        ("pyspark.sql.types._create_row", &[names, cells])
        | ("pyspark.serializers._restore", &[_, names, cells]) => {
            row(view.value(names)?, view.value(cells)?)?
        }
        ("datetime.timedelta", parts) => nanos_of_timedelta(view, parts)?.map(values::duration),
        (name @ ("datetime.date" | "datetime.time" | "datetime.datetime"), [packed, zone @ ..]) => {
            moment(view, name, &bytes_of(view, *packed)?.unwrap_or_default(), zone)?
        }
        _ => None,
    })
}

/// A string of Python 2 that happens to be UTF-8 stands for bytes too.
fn bytes_of(view: &View<'_, '_>, id: Id) -> Result<Option<Vec<u8>>> {
    Ok(match view.value(id)? {
        Value::Bytes(bytes) => Some(bytes.into()),
        Value::String(text) => Some(text.as_bytes().into()),
        _ => None,
    })
}

fn latin_1<'a>(text: Value<'_>, charset: Value<'_>) -> Option<Value<'a>> {
    let (Value::String(text), Value::String(charset)) = (text, charset) else { return None };
    let bytes: Vec<_> = text.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<_>>()?;
    matches!(&*charset, "latin1" | "latin-1").then(|| Value::Bytes(bytes.into()))
}

/// `NaN` and the infinities stay strings.
fn decimal(spelled: Value<'_>) -> Result<Option<Value<'_>>> {
    let Value::String(text) = &spelled else { return Ok(None) };
    values::check_number_size(text.as_bytes())?;
    let number = || {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let scale = (fraction.len() as i32).checked_sub(exponent.parse().ok()?)?;
        Some(values::decimal(&format!("{whole}{fraction}").parse::<BigInt>().ok()?, scale))
    };
    Ok(number().or(Some(spelled)))
}

fn row<'a>(names: Value<'a>, cells: Value<'a>) -> Result<Option<Value<'a>>> {
    match (names, cells) {
        (Value::List(names), Value::List(cells)) if names.len() == cells.len() => {
            values::map(names.into_iter().zip(cells).collect()).map(Some)
        }
        _ => Ok(None),
    }
}

fn uuid<'a>(state: Value<'_>) -> Option<Value<'a>> {
    let Value::Map(attributes) = state else { return None };
    let mut digits = Vec::new();
    attributes.iter().find(|(name, _)| *name == values::string("int"))?.1.write_plain(&mut digits);
    Some(values::uuid(&str::from_utf8(&digits).ok()?.parse::<u128>().ok()?.to_be_bytes()))
}

fn moment<'a>(view: &View<'_, 'a>, name: &str, packed: &[u8], zone: &[Id]) -> Result<Option<Value<'a>>> {
    let local = |day, clock| Ok::<_, seqfile_core::Error>(Timestamp::new(date(day)?, time(clock)?));
    Ok(match (name, packed, zone) {
        ("datetime.date", _, []) if let Ok(day) = packed.try_into() => Some(Value::Date(date(day)?)),
        ("datetime.time", _, []) if let Ok(clock) = packed.try_into() => Some(Value::Time(time(clock)?)),
        ("datetime.datetime", &[a, b, c, d, ref clock @ ..], _) if let Ok(clock) = clock.try_into() => {
            match zone {
                [] => Some(Value::Timestamp(local([a, b, c, d], clock)?)),
                [zone] if let Some(offset) = offset(view, *zone)? => {
                    Some(values::instant(local([a, b, c, d], clock)?, offset)?)
                }
                _ => None,
            }
        }
        _ => None,
    })
}

fn date([high, low, month, day]: [u8; 4]) -> Result<Date> {
    values::date(u16::from_be_bytes([high, low]).into(), month & !FOLD, day)
}

fn time([hour, minute, second, high, middle, low]: [u8; 6]) -> Result<Time> {
    values::time([hour & !FOLD, minute, second], i64::from(u32::from_be_bytes([0, high, middle, low])) * 1000)
}

/// How many nanoseconds a zone is ahead of UTC, if the pickle says so.
fn offset(view: &View<'_, '_>, zone: Id) -> Result<Option<i128>> {
    let Some(zone) = view.invocation(zone)? else { return Ok(None) };
    Ok(match (&*zone.name, zone.arguments) {
        ("pytz._UTC", []) => Some(0),
        ("pytz._p", &[_, seconds, ..]) if let Value::Int(seconds) = view.value(seconds)? => {
            Some(i128::from(seconds) * NANOS_PER_SECOND)
        }
        ("datetime.timezone", &[delta, ..]) if let Some(delta) = view.invocation(delta)? => {
            nanos_of_timedelta(view, delta.arguments)?
        }
        _ => None,
    })
}

fn nanos_of_timedelta(view: &View<'_, '_>, parts: &[Id]) -> Result<Option<i128>> {
    let [Value::Int(days), Value::Int(seconds), Value::Int(micros)] = view.values(parts)?[..] else {
        return Ok(None);
    };
    Ok(Some((i128::from(days) * 86_400 + i128::from(seconds)) * NANOS_PER_SECOND + i128::from(micros) * 1000))
}
