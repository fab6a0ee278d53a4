//! JSON objects as rows: each member goes to the column of its name.

use std::borrow::Cow;

use seqfile_classes::json::{self, RawValue};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::{Error, Result};

use super::fit::json_text;

type Member<'a> = (Cow<'a, str>, &'a RawValue);

/// A view of rows in which the members of one column's objects stand in its place.
pub(super) struct Members {
    /// The key if the table has a column for it, the members, and any partition columns.
    pub fields: Fields,
    names: Vec<String>,
    object_place: usize,
    keeps_key: bool,
}

impl Members {
    /// The view, if the object in the `first` row names only columns of the `table`.
    pub fn find(own: &[Field], first: &[Value<'_>], table: &[String]) -> Option<Self> {
        let column = |name: &str| {
            let find = |same: fn(&str, &str) -> bool| table.iter().find(|column| same(column, name));
            find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)).map(String::as_str)
        };
        let object_place = own.iter().position(|field| field.name() == "value")?;
        let Value::Json(object) = &first[object_place] else { return None };
        let members = json::parse(object).and_then(json::members).ok().filter(|all| !all.is_empty())?;
        let mut fields: Vec<_> = members
            .iter()
            .map(|(name, _)| Some(Field::new(column(name)?, Type::String)))
            .collect::<Option<_>>()?;

        let mut keeps_key = false;
        if object_place > 0 {
            let is_made_up = is_made_up(&json_text(&first[0]).ok()?, 0, &members);
            let is_free = |name: &&str| fields.iter().all(|field| field.name() != *name);

            // A table made for pairs holds an object whole, unless that is itself a row of such a table.
            if column("value").and(column("key")).is_some_and(|key| is_free(&key) || !is_made_up) {
                return None;
            }
            if let Some(name) = ["key", "_key"].into_iter().filter_map(column).find(is_free) {
                fields.insert(0, Field::new(name, own[0].data_type().clone()));
                keeps_key = true;
            }
        }
        fields.extend_from_slice(&own[object_place + 1..]);

        let names = members.into_iter().map(|(name, _)| name.into_owned()).collect();
        Some(Self { fields: fields.into(), names, object_place, keeps_key })
    }

    /// The value of each field, for the row that has `number` before it. A member is null, a string, or other JSON.
    pub fn spread<'a>(&self, row: &'a [Value<'a>], number: u64) -> Result<Vec<Value<'a>>> {
        let members = match &row[self.object_place] {
            Value::Json(text) if text.starts_with('{') => json::members(json::parse(text)?)?,
            _ => return Err(Error::value("the value is not an object, as the first one is")),
        };

        let mut values = Vec::with_capacity(self.fields.len());
        if self.keeps_key {
            values.push(row[0].clone());
        } else if self.object_place > 0 {
            let key = json_text(&row[0])?;
            if !is_made_up(&key, number, &members) {
                return Err(Error::value(format!("the table has no column named key for the key {key:.60}"))
                    .suggest("add one, or leave the keys out with {values}"));
            }
        }
        values.extend(self.read(members)?);
        values.extend_from_slice(&row[self.object_place + 1..]);
        Ok(values)
    }

    fn read<'a>(&self, members: Vec<Member<'a>>) -> Result<Vec<Value<'a>>> {
        let mut values = vec![None; self.names.len()];
        for (name, member) in members {
            let place = self.names.iter().position(|known| *known == name).ok_or_else(|| {
                Error::value(format!("the first object has no member '{name:.60}'"))
                    .suggest("list all the columns with {value_as}")
            })?;
            let value = match member.get().as_bytes() {
                [b'"' | b'n', ..] => json::read(member, &Type::String)?,
                _ => Value::Json(member.get().into()),
            };
            if values[place].replace(value).is_some() {
                return Err(Error::value(format!("the member '{name:.60}' stands twice")));
            }
        }
        Ok(values.into_iter().map(|value| value.unwrap_or(Value::Null)).collect())
    }
}

/// Whether a key, as JSON, holds nothing of its own. An import's keys are row numbers, or copies of columns.
fn is_made_up(key: &str, number: u64, members: &[Member<'_>]) -> bool {
    let is_copy = |part: &str| {
        members.iter().any(|(_, member)| member.get().trim_matches('"') == part.trim_matches('"'))
    };
    let is_made_of_copies = || {
        let parts = json::parse(key).and_then(json::members);
        parts.is_ok_and(|parts| parts.iter().all(|(_, part)| is_copy(part.get())))
    };
    key.parse() == Ok(number) || key == "null" || is_copy(key) || is_made_of_copies()
}
