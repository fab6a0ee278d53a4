//! Making a value fit its column, and refusing one that the database would store as something else.

use std::borrow::Cow;
use std::fmt::Display;

use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{Error, Result};

use super::holds::Holds;
use super::spelling::Keys;
use super::{array, number, time};
use crate::sql::Dialect;
use crate::sql::catalog::Declared;

/// What the strings of an input are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Text {
    /// Strings, and nothing else.
    Typed,
    /// Values of any type, as CSV spells them.
    Csv,
    /// Values of any type, as JSON spells them.
    Json,
}

/// The way from one field to its column.
pub(super) struct Fit {
    name: String,
    is_nested: bool,
    /// Whether it is a list of bytes, whose items are in base64 once it is JSON.
    lists_bytes: bool,
    holds: Holds,
    fills_nulls: bool,
    /// Set if rows are merged on this column.
    keys: Option<Keys>,
    text: Text,
    dialect: Dialect,
}

impl Fit {
    /// The way into a column that is made for the field, or that we cannot look at.
    pub fn own(field: &Field, dialect: Dialect) -> Self {
        Self {
            name: field.name().into(),
            is_nested: field.data_type().is_nested(),
            lists_bytes: lists_bytes(field.data_type()),
            holds: Holds::Anything,
            fills_nulls: false,
            keys: None,
            text: Text::Typed,
            dialect,
        }
    }

    pub fn existing(
        field: &Field,
        described: &Type,
        declared: &Declared,
        text: Text,
        dialect: Dialect,
    ) -> Self {
        let holds = Holds::new(dialect, &declared.type_name, described);
        Self { holds, fills_nulls: declared.fills_nulls, text, ..Self::own(field, dialect) }
    }

    pub fn of_key(self, keys: Keys) -> Self {
        Self { keys: Some(keys), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub fn apply<'a>(&self, value: Value<'a>) -> Result<Value<'a>> {
        let value = match value {
            Value::Null => return self.null(),
            Value::String(text) if self.is_blank_cell(&text) => return self.null(),
            value if self.is_nested => Value::String(json_text(&value)?.into()),
            value => value,
        };

        let value = self.convert(value, &self.holds, self.text)?;
        if self.dialect == Dialect::Oracle && is_empty(&value) {
            return Err(Error::value("Oracle would store the empty value as NULL")
                .suggest("read it as a null with {null}, or leave such records out with {where}"));
        }
        match &self.keys {
            Some(keys) => keys.respell(value),
            None => Ok(value),
        }
    }

    fn is_blank_cell(&self, text: &str) -> bool {
        self.text == Text::Csv && text.trim().is_empty() && !self.holds.takes_text()
    }

    fn null(&self) -> Result<Value<'static>> {
        if self.keys.is_some() {
            return Err(Error::value("a null matches no row, so each run would add this one again").suggest(
                "give {upsert} columns that are never null, or leave such records out with {where}",
            ));
        }
        if self.fills_nulls {
            return Err(Error::value("the database would store a value of its own in place of the null")
                .suggest("to let it, leave the column out with {select}"));
        }
        Ok(Value::Null)
    }

    fn convert<'a>(&self, value: Value<'a>, holds: &Holds, text: Text) -> Result<Value<'a>> {
        match holds {
            Holds::Anything => Ok(match value {
                Value::Json(json) => bare_number(&json).unwrap_or(Value::String(json)),
                value => value,
            }),
            Holds::Bool => Ok(flag(value)),
            Holds::Decimal { places } => number::decimal(value, *places),
            Holds::Float { is_single, places } => number::float(value, *is_single, *places),
            Holds::Year => number::year(value),
            Holds::Text { length, is_padded } => string(value, *length, *is_padded),
            Holds::Choice { words, is_set } => choice(plain(value), words, *is_set),
            Holds::Bytes { length } => self.bytes(value, *length, text),
            Holds::Time { data_type, digits } => time::fit(value, data_type, *digits),
            Holds::Span { digits } => time::span(plain(value), *digits),
            Holds::Sqlite(affinity) => affinity.fit(value, text),
            Holds::Array { item, is_json } => {
                array::fit(plain(value), *is_json, &|value| self.convert(value, item, Text::Json))
            }
        }
    }

    fn bytes<'a>(&self, value: Value<'a>, length: Option<usize>, text: Text) -> Result<Value<'a>> {
        let value = match (value, text) {
            (Value::String(text), _) if self.lists_bytes => Value::parse(&text, &Type::Bytes)?.into_owned(),
            (Value::String(text), _) if text.is_empty() => Value::Bytes(Vec::new().into()),
            (Value::String(text), kind) => return Err(undeclared_bytes(&text, kind)),
            (value @ Value::Json(_), _) => return Err(value.mismatch(Type::Bytes)),
            (value, _) => value,
        };
        match (length, &value) {
            (None, _) => Ok(value),
            (Some(length), Value::Bytes(bytes)) if bytes.len() == length => Ok(value),
            (Some(length), _) => Err(changed(plain(value), format_args!("has exactly {length} bytes"))
                .hint("declare it VARBINARY")),
        }
    }
}

/// Hex and many a plain word are valid base64 too, of other bytes. So only the user can say what text stands for.
fn undeclared_bytes(text: &str, kind: Text) -> Error {
    let error = Error::value(format!("it is binary, and '{text:.60}' could be base64, hex or plain text"));
    let error = match kind {
        Text::Csv => error.suggest("for base64, declare its type, as in {value_as=hive(NAME binary)}"),
        Text::Json => {
            return error
                .suggest("for base64, declare all the columns, as in {value_as=hive(id int, NAME binary)}");
        }
        Text::Typed => error,
    };
    error.suggest("to store the text itself, use CAST(NAME AS binary) in {select}")
}

/// The refusal of a value, because of what its column does.
pub(super) fn changed(value: impl AsRef<str>, column_does: impl Display) -> Error {
    Error::value(format!("the database would change '{:.60}', as the column {column_does}", value.as_ref()))
}

/// The value as a CSV cell holds it.
pub(super) fn plain(value: Value<'_>) -> Cow<'_, str> {
    match value {
        Value::String(text) | Value::Json(text) => text,
        value => {
            let mut text = Vec::new();
            value.write_plain(&mut text);
            String::from_utf8_lossy(&text).into_owned().into()
        }
    }
}

fn flag(value: Value<'_>) -> Value<'_> {
    if let Value::Bool(_) | Value::Bytes(_) = value {
        return value;
    }
    let text = plain(value);
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Value::Bool(true),
        "false" | "0" => Value::Bool(false),
        _ => Value::String(text),
    }
}

fn string(value: Value<'_>, length: Option<usize>, is_padded: bool) -> Result<Value<'_>> {
    let text = match value {
        // PostgreSQL would store their digits in hex.
        Value::Bytes(bytes) => String::from_utf8(bytes.into_owned())
            .map_err(|_| Error::value("it holds text, and the bytes are not UTF-8"))?
            .into(),
        Value::Date(_) | Value::Time(_) | Value::Timestamp(_) | Value::Instant(_) => return Ok(value),
        value => plain(value),
    };
    match length {
        Some(length) if text.len() > length && text.chars().count() > length => {
            Err(changed(text, format_args!("is {length} characters long")).hint("widen it"))
        }
        Some(length) if is_padded && text.ends_with(' ') && text.chars().count() < length => {
            Err(changed(text, "forgets blanks at the end")
                .suggest("declare it VARCHAR, or trim them in {select}"))
        }
        _ => Ok(Value::String(text)),
    }
}

/// MySQL would take a number for a place in the list, and ignore letter case.
fn choice<'a>(text: Cow<'a, str>, words: &[String], is_set: bool) -> Result<Value<'a>> {
    // Its catalog shows a character beyond 16 bits as a question mark.
    let shown: String = text.chars().map(|c| if c.len_utf16() > 1 { '?' } else { c }).collect();
    let is_listed = |word: &str| words.iter().any(|listed| listed == word);
    let are_listed =
        |text: &str| if is_set { text.split_terminator(',').all(is_listed) } else { is_listed(text) };

    if are_listed(&text) || are_listed(&shown) {
        return Ok(Value::String(text));
    }
    Err(changed(text, format_args!("holds only {:.200}", words.join(", ")))
        .hint("give one of those, or add to them"))
}

fn lists_bytes(data_type: &Type) -> bool {
    matches!(data_type, Type::List(item) if **item == Type::Bytes || lists_bytes(item))
}

/// A JSON number that prints as it was read. It stays a number in a SQLite column that has no type.
fn bare_number(json: &str) -> Option<Value<'static>> {
    let number = json.parse().map(Value::Int).or_else(|_| json.parse().map(Value::Float64)).ok()?;
    (json_text(&number).ok()? == json).then_some(number)
}

pub(super) fn json_text(value: &Value<'_>) -> Result<String> {
    let mut json = Vec::new();
    value.write_json(&mut json);
    String::from_utf8(json).map_err(Error::value)
}

fn is_empty(value: &Value<'_>) -> bool {
    matches!(value, Value::String(text) if text.is_empty())
        || matches!(value, Value::Bytes(bytes) if bytes.is_empty())
}
