//! The members that the JSON of a table must have.

use seqfile_core::{Error, Result};
pub use serde_json::{Value as Json, json};

pub fn parse(bytes: &[u8]) -> Result<Json> {
    serde_json::from_slice(bytes)
        .map_err(|error| Error::corrupt(format!("the table's metadata is not valid JSON: {error}")))
}

pub fn lacks(name: &str) -> Error {
    Error::corrupt(format!("the table's metadata has no valid '{name}'"))
}

pub fn text<'a>(object: &'a Json, name: &str) -> Result<&'a str> {
    object[name].as_str().ok_or_else(|| lacks(name))
}

pub fn number<T: TryFrom<i64>>(object: &Json, name: &str) -> Result<T> {
    object[name].as_i64().and_then(|number| number.try_into().ok()).ok_or_else(|| lacks(name))
}

pub fn list<'a>(object: &'a Json, name: &str) -> Result<&'a [Json]> {
    object[name].as_array().map(Vec::as_slice).ok_or_else(|| lacks(name))
}

/// The items of a list that may be left out.
pub fn items<'a>(object: &'a Json, name: &str) -> &'a [Json] {
    list(object, name).unwrap_or_default()
}

/// The object `name`, which is made if it is left out.
pub fn members<'a>(object: &'a mut Json, name: &str) -> &'a mut Json {
    if !object[name].is_object() {
        object[name] = json!({});
    }
    &mut object[name]
}

/// Adds `item` to the list `name`, which is made if it is left out.
pub fn push(object: &mut Json, name: &str, item: Json) {
    match object[name].as_array_mut() {
        Some(items) => items.push(item),
        None => object[name] = json!([item]),
    }
}
