//! JSON as values. Numbers keep their text, since a JSON parser would round them.

use std::fmt;

use serde_core::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::limits::MAX_DEPTH;
use crate::model::Value;
use crate::{Error, ErrorKind, Result};

/// What `text` holds. Each number in it is a [`Value::Json`].
pub(super) fn parse(text: &str) -> Result<Value<'static>> {
    parse_at_depth(text.trim(), 0)
}

fn parse_at_depth(text: &str, depth: usize) -> Result<Value<'static>> {
    if depth > MAX_DEPTH {
        return Err(Error::new(ErrorKind::Limit, format!("the JSON is nested more than {MAX_DEPTH} deep")));
    }
    let parse_part = |part: &RawValue| parse_at_depth(part.get(), depth + 1);

    Ok(match text {
        "null" => Value::Null,
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        _ if text.starts_with('"') => {
            Value::String(serde_json::from_str::<String>(text).map_err(Error::value)?.into())
        }
        _ if text.starts_with('[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(Error::value)?;
            Value::List(items.into_iter().map(parse_part).collect::<Result<_>>()?)
        }
        _ if text.starts_with('{') => {
            let members = serde_json::Deserializer::from_str(text).deserialize_map(Members);
            let mut pairs = Vec::new();
            for (name, value) in members.map_err(Error::value)? {
                pairs.push((Value::String(name.into()), parse_part(value)?));
            }
            Value::Map(pairs)
        }
        number => Value::Json(number.to_owned().into()),
    })
}

/// Reads all members of an object in order, even two of one name.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}
