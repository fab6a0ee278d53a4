//! JSON into the typed model. The wanted type decides how a number is read, so no digit is lost on the way.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
pub use serde_json::value::RawValue;

/// Checks that `text` is one JSON document.
pub fn parse(text: &str) -> Result<&RawValue> {
    serde_json::from_str(text).map_err(invalid)
}

/// The length of the document that `text` starts with, if it starts with one.
pub fn length_of_first(text: &[u8]) -> Option<usize> {
    let first: &RawValue = Deserialize::deserialize(&mut serde_json::Deserializer::from_slice(text)).ok()?;
    Some(first.get().len())
}

fn invalid(error: serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Error::corrupt(format!("invalid JSON at column {}: {cause}", error.column()))
}

/// Reads the plain text form of a value: JSON if the type is nested, and the bare value otherwise.
pub fn read_plain<'a>(text: &'a str, data_type: &Type) -> Result<Value<'a>> {
    Reader::rounding().read_plain(text, data_type)
}

/// Reads what [`Value::write_json`] writes.
pub fn read<'a>(document: &'a RawValue, data_type: &Type) -> Result<Value<'a>> {
    Reader::rounding().read(document, data_type)
}

/// Reads the values of one column, and reports each number that has more digits than its float.
#[derive(Debug, Clone, Copy)]
pub struct Reader<'r> {
    /// The column's name. Without one, each member of an object is a column.
    pub column: Option<&'r str>,
    /// Where members go that do not fit.
    pub losses: &'r Losses,
}

impl Reader<'_> {
    fn rounding() -> Self {
        Self { column: None, losses: Losses::ignored() }
    }

    /// Like [`read_plain`].
    pub fn read_plain<'a>(self, text: &'a str, data_type: &Type) -> Result<Value<'a>> {
        if data_type.is_nested() {
            self.read(parse(text)?, data_type)
        } else {
            self.read_scalar(text, data_type)
        }
    }

    fn read_scalar<'a>(self, text: &'a str, data_type: &Type) -> Result<Value<'a>> {
        let value = Value::parse(text, data_type)?;
        if value.is_rounded_from(text) {
            let cause = format_args!("{} has more digits than a {data_type} holds", Shown(text.as_bytes()));
            self.losses.report(LossKind::Rounded, self.column.unwrap_or("value"), cause)?;
        }
        Ok(value)
    }

    /// Like [`read`].
    pub fn read<'a>(self, document: &'a RawValue, data_type: &Type) -> Result<Value<'a>> {
        let text = document.get();
        let mismatch = || Error::value(format!("{text:.60} is not a valid {data_type}"));
        let owned = |text: Cow<'a, str>, data_type: &Type| match text {
            Cow::Borrowed(text) => self.read_plain(text, data_type),
            Cow::Owned(text) => self.read_plain(&text, data_type).map(Value::into_owned),
        };

        Ok(match (data_type, text.as_bytes()[0]) {
            (Type::Any, _) => Value::Json(compact(text)?),
            (_, b'n') => Value::Null,
            (Type::List(item), b'[') => Value::List(
                items(document)?
                    .into_iter()
                    .map(|element| self.read(element, item))
                    .collect::<Result<_>>()?,
            ),
            (Type::Map(key, value), b'{') => {
                let pair = |(name, member)| Ok((owned(name, key)?, self.read(member, value)?));
                Value::Map(members(document)?.into_iter().map(pair).collect::<Result<_>>()?)
            }
            (Type::Row(fields), b'{') => {
                let (mut values, mut are_seen) = (vec![Value::Null; fields.len()], vec![false; fields.len()]);
                let mut places: Option<HashMap<&str, usize>> = None;
                for (place, (name, member)) in members(document)?.into_iter().enumerate() {
                    // Members nearly always come in the fields' order.
                    let index = match fields.get(place) {
                        Some(field) if field.name() == name => Some(place),
                        _ => places
                            .get_or_insert_with(|| fields.iter().map(Field::name).zip(0..).collect())
                            .get(&*name)
                            .copied(),
                    };
                    let index =
                        index.ok_or_else(|| Error::value(format!("the SPEC has no field '{name:.60}'")))?;
                    if std::mem::replace(&mut are_seen[index], true) {
                        return Err(Error::value(format!("the member '{name:.60}' stands twice")));
                    }
                    let reader = Reader { column: self.column.or(Some(fields[index].name())), ..self };
                    values[index] = reader
                        .read(member, fields[index].data_type())
                        .map_err(|error| error.context(&name))?;
                }
                Value::Row(fields.clone(), values)
            }
            (_, b'[' | b'{') => return Err(mismatch()),
            (_, b'"') if !data_type.is_nested() => owned(string(text)?, data_type)?,
            (Type::Bytes, _) => return Err(mismatch()),
            _ => self.read_scalar(text, data_type)?,
        })
    }
}

/// The items of an array.
pub fn items(document: &RawValue) -> Result<Vec<&RawValue>> {
    serde_json::from_str(document.get()).map_err(invalid)
}

/// The members of an object, in order.
pub fn members(document: &RawValue) -> Result<Vec<(Cow<'_, str>, &RawValue)>> {
    struct Members;

    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(&'a RawValue, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    let members =
        serde_json::Deserializer::from_str(document.get()).deserialize_map(Members).map_err(invalid)?;
    members.into_iter().map(|(name, member)| Ok((string(name.get())?, member))).collect()
}

/// The text of a JSON string.
pub fn string(quoted: &str) -> Result<Cow<'_, str>> {
    if quoted.contains('\\') {
        serde_json::from_str(quoted).map_err(invalid)
    } else {
        Ok(quoted[1..quoted.len() - 1].into())
    }
}

/// A valid document without the blanks between its tokens.
fn compact(text: &str) -> Result<Cow<'_, str>> {
    let mut in_string = false;
    let mut is_escaped = false;
    let mut depth = 0;
    let mut deepest = 0;
    let mut compact = text.to_owned();
    compact.retain(|character| {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            '[' | '{' if !in_string => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            ']' | '}' if !in_string => depth -= 1,
            _ => return in_string || !character.is_ascii_whitespace(),
        }
        true
    });
    if deepest > MAX_DEPTH { Err(limits::too_deep("the JSON")) } else { Ok(compact.into()) }
}
