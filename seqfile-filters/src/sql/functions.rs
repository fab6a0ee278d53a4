//! The operators and the functions: the types that each takes and gives, and what it does with one row's values.

use md5::{Digest, Md5};
use regex::RegexBuilder;
use seqfile_classes::json;
use seqfile_core::model::{Decimal, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

use super::bind::{self, Node, Operation};
use super::compare::{self, is_number};
use super::{arithmetic, cast};
use crate::java::Pattern;

const NAMES: &str = "abs, array_contains, coalesce, concat, contains, day, ends_with, hour, input_file_name, length, \
                         lower, md5, month, regexp_extract, replace, round, size, starts_with, substr, timestamp_millis, \
                         timestamp_seconds, to_date, trim, upper, year";
/// What a number in JSON or in a folder's name is taken for in arithmetic.
const UNTYPED_NUMBER: Type = Type::Decimal { precision: 38, scale: 18 };

/// The function or operator of this name, applied to `operands`.
pub fn call(name: &str, mut operands: Vec<Node>) -> Result<Node> {
    let text = |text: &str| Value::String(text.to_owned().into());
    match (name, operands.len()) {
        ("+" | "-" | "*" | "/" | "%", 2) => arithmetic::operator(name, operands),
        ("[]", 2) => index(operands),
        ("<=>", 2) => same(operands),
        ("like" | "ilike", 2 | 3) | ("rlike", 2) => matcher(name, operands),
        ("coalesce", 1..) => coalesce(operands),
        ("array_contains", 2) => array_contains(operands),
        ("round", 1 | 2) => arithmetic::round(operands),
        ("substr" | "substring", 2 | 3) => substring(operands),
        ("lower", 1) => on_strings(operands, Type::String, move |texts| text(&texts[0].to_lowercase())),
        ("upper", 1) => on_strings(operands, Type::String, move |texts| text(&texts[0].to_uppercase())),
        ("trim", 1) => on_strings(operands, Type::String, move |texts| text(texts[0].trim_matches(' '))),
        ("replace", 3) => on_strings(operands, Type::String, move |texts| match texts[1] {
            "" => text(texts[0]),
            old => text(&texts[0].replace(old, texts[2])),
        }),
        ("contains", 2) => on_strings(operands, Type::Bool, |texts| Value::Bool(texts[0].contains(texts[1]))),
        ("starts_with", 2) => {
            on_strings(operands, Type::Bool, |texts| Value::Bool(texts[0].starts_with(texts[1])))
        }
        ("ends_with", 2) => {
            on_strings(operands, Type::Bool, |texts| Value::Bool(texts[0].ends_with(texts[1])))
        }
        ("concat" | "||", 1..) => {
            let operands = operands
                .into_iter()
                .map(|operand| operand.cast(&Type::String, false))
                .collect::<Result<_>>()?;
            on_strings(operands, Type::String, move |texts| text(&texts.concat()))
        }
        ("length" | "size", 1) => size(name, operands),
        ("year" | "month" | "day" | "hour", 1) => part_of_time(name, operands),
        ("abs" | "-" | "+", 1) => arithmetic::with_sign(name, operands),
        ("to_date", 1) => to_date(operands.remove(0)),
        ("timestamp_seconds", 1) => since_1970(operands.remove(0), 9),
        ("timestamp_millis", 1) => since_1970(operands.remove(0), 6),
        ("regexp_extract", 2 | 3) => regexp_extract(operands),
        ("md5", 1) => md5(operands.remove(0)),
        ("input_file_name", 0) => Ok(Node::new(Operation::FileName, operands, Type::String)),
        _ if exists(name) || name.ends_with("like") => {
            Err(Error::usage(format!("{name} does not take {} arguments", operands.len())))
        }
        _ => Err(Error::usage(not_found(name))),
    }
}

pub fn exists(name: &str) -> bool {
    name == "substring" || NAMES.split(", ").any(|known| known == name)
}

pub fn not_found(name: &str) -> String {
    format!("there is no function '{name:.60}'; the functions are {NAMES}")
}

/// `operand` if its type `fits`. One that has no type of its own is cast to `usual`.
fn need(operand: Node, what: &str, usual: &Type, fits: impl Fn(&Type) -> bool) -> Result<Node> {
    match &operand.data_type {
        found if fits(found) => Ok(operand),
        found if operand.is_dynamic() || *found == Type::Null => operand.cast(usual, false),
        found => Err(Error::usage(format!("{what} is needed here, not {found}; CAST converts it"))),
    }
}

fn string(operand: Node) -> Result<Node> {
    need(operand, "a string", &Type::String, |found| *found == Type::String)
}

pub fn number(operand: Node) -> Result<Node> {
    need(operand, "a number", &UNTYPED_NUMBER, is_number)
}

fn integer(operand: Node) -> Result<Node> {
    need(operand, "an integer", &Type::Int64, Type::is_integer)
}

pub fn text_of<'a>(value: &'a Value<'_>) -> &'a str {
    if let Value::String(text) = value { text } else { "" }
}

fn on_strings(
    operands: Vec<Node>,
    result: Type,
    function: impl Fn(&[&str]) -> Value<'static> + Send + Sync + 'static,
) -> Result<Node> {
    let operands = operands.into_iter().map(string).collect::<Result<_>>()?;
    Node::apply(operands, result, false, move |values| {
        Ok(function(&values.iter().map(text_of).collect::<Vec<_>>()))
    })
}

/// As in Hive, the first character is 1, and a negative start counts from the end.
fn substring(mut operands: Vec<Node>) -> Result<Node> {
    let text = string(operands.remove(0));
    let operands = [text].into_iter().chain(operands.into_iter().map(integer)).collect::<Result<_>>()?;
    Node::apply(operands, Type::String, false, |values| {
        let whole =
            |place: usize| if let Some(&Value::Int(number)) = values.get(place) { number } else { i64::MAX };
        let characters = text_of(&values[0]).chars();
        let skipped =
            if whole(1) < 0 { characters.clone().count() as i64 + whole(1) } else { (whole(1) - 1).max(0) };
        Ok(Value::String(
            characters
                .skip(usize::try_from(skipped).unwrap_or(usize::MAX))
                .take(whole(2).max(0) as usize)
                .collect(),
        ))
    })
}

/// The characters of a string, the bytes of binary, or the items of a list or a map.
fn size(name: &str, mut operands: Vec<Node>) -> Result<Node> {
    let is_sized = |found: &Type| {
        matches!(found, Type::String | Type::Bytes | Type::List(_) | Type::Map(..) | Type::Any)
    };
    let operand =
        need(operands.remove(0), &format!("for {name}, a string, a list or a map"), &Type::String, is_sized)?;
    Node::apply(vec![operand], Type::Int64, false, |values| {
        let count = match &values[0] {
            Value::Bytes(bytes) => bytes.len(),
            Value::List(items) => items.len(),
            Value::Map(pairs) => pairs.len(),
            Value::Json(text) if text.starts_with('[') => json::items(json::parse(text)?)?.len(),
            Value::Json(text) if text.starts_with('{') => json::members(json::parse(text)?)?.len(),
            Value::String(text) => text.chars().count(),
            other => text_of(&cast::cast(other, &Type::String)?).chars().count(),
        };
        Ok(Value::Int(count as i64))
    })
}

fn part_of_time(name: &str, mut operands: Vec<Node>) -> Result<Node> {
    let is_moment = |found: &Type| matches!(found, Type::Date | Type::Timestamp | Type::Instant);
    let operand = need(operands.remove(0), "a date or a timestamp", &Type::Timestamp, is_moment)?;
    let from_end = ["day", "month", "year"].iter().position(|part| *part == name);
    Node::apply(vec![operand], Type::Int32, false, move |values| {
        let part = cast::moment(&values[0]).and_then(|moment| match from_end {
            Some(place) => moment.date().to_string().rsplitn(3, '-').nth(place)?.parse().ok(),
            None => Some(moment.time().nanos() / 3_600_000_000_000),
        });
        Ok(part.map_or(Value::Null, Value::Int))
    })
}

fn to_date(operand: Node) -> Result<Node> {
    let is_dated =
        |found: &Type| matches!(found, Type::Date | Type::Timestamp | Type::Instant | Type::String);
    let date = need(operand, "a time or a string", &Type::Date, is_dated)?.cast(&Type::Date, false)?;
    Ok(Node { name: None, ..date })
}

/// The instant of a count since 1970, in a unit that has 10<sup>`places`</sup> nanoseconds.
fn since_1970(count: Node, places: u8) -> Result<Node> {
    let in_nanos = Type::Decimal { precision: Decimal::MAX_PRECISION, scale: places };
    Node::apply(vec![number(count)?], Type::Instant, false, move |values| {
        let nanos = cast::exact(&cast::cast(&values[0], &in_nanos)?).map_or(0, Decimal::unscaled);
        Timestamp::from_nanos(nanos).map(Value::Instant)
    })
}

/// As in Spark, it is empty where the pattern or its group does not match.
fn regexp_extract(mut operands: Vec<Node>) -> Result<Node> {
    let Some(Value::String(pattern)) = operands[1].value() else {
        return Err(Error::usage("regexp_extract takes a pattern in single quotes"));
    };
    let pattern = Pattern::anywhere(pattern)?;
    let group = match operands.get(2).map(Node::value) {
        None => 1,
        Some(Some(&Value::Int(group @ 0..))) => group as usize,
        Some(_) => {
            return Err(Error::usage("regexp_extract takes the number of a group, or 0 for the whole match"));
        }
    };
    if group > pattern.group_count() {
        return Err(Error::usage(format!("the pattern has no group {group}; group 0 is the whole match")));
    }
    Node::apply(vec![string(operands.swap_remove(0))?], Type::String, false, move |values| {
        Ok(Value::String(pattern.group(text_of(&values[0]), group)?.unwrap_or_default().to_owned().into()))
    })
}

fn md5(operand: Node) -> Result<Node> {
    let is_bytes = |found: &Type| matches!(found, Type::String | Type::Bytes);
    let operand = need(operand, "a string or binary", &Type::String, is_bytes)?;
    Node::apply(vec![operand], Type::String, false, |values| {
        let bytes = if let Value::Bytes(bytes) = &values[0] { bytes } else { text_of(&values[0]).as_bytes() };
        Ok(Value::String(const_hex::encode(Md5::digest(bytes)).into()))
    })
}

fn matcher(name: &str, mut operands: Vec<Node>) -> Result<Node> {
    let constant = |operand: &Node| match operand.value() {
        Some(Value::String(text)) => Ok(text.to_string()),
        _ => Err(Error::usage(format!("{} takes a pattern in single quotes", name.to_uppercase()))),
    };
    let pattern = constant(&operands[1])?;
    let escape = operands.get(2).map(constant).transpose()?;
    let subject = vec![string(operands.swap_remove(0))?];
    if name == "rlike" {
        let pattern = Pattern::anywhere(&pattern)?;
        return Node::apply(subject, Type::Bool, false, move |values| {
            pattern.is_match(text_of(&values[0]).as_bytes()).map(Value::Bool)
        });
    }

    let mut regex = String::from("^");
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let is_escape = escape.as_ref().is_some_and(|escape| escape.chars().eq([character]));
        match if is_escape {
            characters.next().ok_or_else(|| Error::usage("the pattern ends in its escape"))?
        } else {
            character
        } {
            '%' if !is_escape => regex.push_str(".*"),
            '_' if !is_escape => regex.push('.'),
            literal => regex.push_str(&regex::escape(&literal.to_string())),
        }
    }
    let regex = RegexBuilder::new(&(regex + "$"))
        .dot_matches_new_line(true)
        .case_insensitive(name == "ilike")
        .build()
        .map_err(Error::usage)?;
    Node::apply(subject, Type::Bool, false, move |values| {
        Ok(Value::Bool(regex.is_match(text_of(&values[0]))))
    })
}

fn is_equal(left: &Value<'_>, right: &Value<'_>) -> bool {
    compare::compare(left, right).is_some_and(|order| order.is_eq())
}

/// Equality under which null is equal to null.
fn same(mut operands: Vec<Node>) -> Result<Node> {
    let other = operands.remove(1).against(&operands[0])?;
    operands.push(other);
    Node::apply(operands, Type::Bool, true, |values| {
        Ok(Value::Bool(if values.contains(&Value::Null) {
            values[0] == values[1]
        } else {
            is_equal(&values[0], &values[1])
        }))
    })
}

/// A node of this type, only to be compared with.
fn any_of(data_type: &Type) -> Node {
    Node { data_type: data_type.clone(), ..Node::constant(Value::Null) }
}

fn array_contains(mut operands: Vec<Node>) -> Result<Node> {
    let list =
        need(operands.remove(0), "a list", &Type::list(Type::Any), |found| matches!(found, Type::List(_)))?;
    let Type::List(item) = &list.data_type else { unreachable!("it was just checked") };
    let wanted = operands.remove(0).against(&any_of(item))?;
    Node::apply(vec![list, wanted], Type::Bool, false, |values| {
        Ok(Value::Bool(
            matches!(&values[0], Value::List(items) if items.iter().any(|item| is_equal(item, &values[1]))),
        ))
    })
}

/// A list counts from 0, as in Hive. What is not there is null.
fn index(mut operands: Vec<Node>) -> Result<Node> {
    let place = operands.remove(1);
    let subject = operands.remove(0);
    let (place, result) = match (&subject.data_type, place.value()) {
        (Type::Row(_), Some(Value::String(name))) => return bind::member(subject, name),
        (Type::List(item), _) => (integer(place)?, Type::clone(item)),
        (Type::Map(key, value), _) => (place.against(&any_of(key))?, Type::clone(value)),
        (Type::Any, _) => (
            need(place, "a name or a number", &Type::String, |found| {
                *found == Type::String || found.is_integer()
            })?,
            Type::Any,
        ),
        (other, _) => return Err(Error::usage(format!("[…] needs a list, a map or JSON, not {other}"))),
    };
    Node::apply(vec![subject, place], result, false, |values| {
        let found = match values {
            [Value::List(items), Value::Int(place)] => items.get(*place as usize).cloned(),
            [Value::Map(pairs), wanted] => {
                pairs.iter().find(|(key, _)| is_equal(key, wanted)).map(|(_, value)| value.clone())
            }
            [Value::Json(text), place] => {
                json_part(text, place)?.filter(|part| *part != "null").map(|part| Value::Json(part.into()))
            }
            _ => None,
        };
        Ok(found.map_or(Value::Null, Value::into_owned))
    })
}

/// A member is found as it is spelled, or else in any letter case.
fn json_part<'a>(text: &'a str, place: &Value<'_>) -> Result<Option<&'a str>> {
    let part = match place {
        Value::Int(place) if text.starts_with('[') => {
            json::items(json::parse(text)?)?.get(*place as usize).copied()
        }
        Value::String(wanted) if text.starts_with('{') => {
            let members = json::members(json::parse(text)?)?;
            let exact = members.iter().find(|(name, _)| name == wanted);
            exact
                .or_else(|| members.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)))
                .map(|(_, member)| *member)
        }
        _ => None,
    };
    Ok(part.map(json::RawValue::get))
}

/// The type in which `what` gives any one of `choices`.
pub fn common_type(what: &str, choices: &[&Node]) -> Result<Type> {
    let widen = |wider: Type, choice: &&Node| match wider.widen(&choice.data_type) {
        None if is_number(&wider) && is_number(&choice.data_type) => Ok(Type::Float64),
        found => {
            found.ok_or_else(|| Error::usage(format!("{what} cannot mix {wider} and {}", choice.data_type)))
        }
    };
    Ok(match choices.iter().filter(|choice| !choice.is_dynamic()).try_fold(Type::Null, widen)? {
        Type::Null if choices.iter().any(|choice| choice.is_untyped) => Type::String,
        Type::Null if choices.iter().any(|choice| choice.is_dynamic()) => Type::Any,
        // A number in JSON may have a fraction, whatever its default has.
        exact if exact.digits().is_some() && choices.iter().any(|choice| choice.data_type == Type::Any) => {
            Type::Any
        }
        known => known,
    })
}

fn coalesce(operands: Vec<Node>) -> Result<Node> {
    let result = common_type("coalesce", &operands.iter().collect::<Vec<_>>())?;
    let operands = operands.into_iter().map(|operand| operand.cast(&result, false)).collect::<Result<_>>()?;
    Node::apply(operands, result, true, |values| {
        Ok(values
            .iter()
            .find(|value| **value != Value::Null)
            .map_or(Value::Null, |value| value.clone().into_owned()))
    })
}
