//! Lists for PostgreSQL's arrays.

use std::borrow::Cow;

use seqfile_classes::json::{self, RawValue};
use seqfile_core::model::{Type, Value};
use seqfile_core::{Error, Result};

use crate::sql::{Dialect, literal};

type FitItem<'f> = &'f dyn for<'a> Fn(Value<'a>) -> Result<Value<'a>>;

/// Makes a JSON array one of PostgreSQL's, and leaves one that is so already.
pub(super) fn fit<'a>(text: Cow<'a, str>, holds_json: bool, fit_item: FitItem<'_>) -> Result<Value<'a>> {
    let Some(list) = json::parse(&text).ok().filter(|document| document.get().starts_with('[')) else {
        for item in items(&text).iter().filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("NULL"))
        {
            // Bytes are in hex here, and are never changed.
            if !item.starts_with(r"\x") {
                fit_item(Value::String(item.into()))?;
            }
        }
        return Ok(Value::String(text));
    };
    Ok(Value::String(spell_list(list, holds_json, fit_item)?.into()))
}

fn spell_list(list: &RawValue, holds_json: bool, fit_item: FitItem<'_>) -> Result<String> {
    let spell = |item: &RawValue| match item.get().as_bytes() {
        b"null" => Ok("NULL".into()),
        _ if holds_json => quote(&Value::String(item.get().into())),
        [b'[', ..] => spell_list(item, holds_json, fit_item),
        [b'"', ..] => quote(&fit_item(json::read(item, &Type::String)?)?),
        _ => quote(&fit_item(Value::Json(item.get().into()))?),
    };
    let items = json::items(list)?.into_iter().map(spell).collect::<Result<Vec<_>>>()?;
    Ok(format!("{{{}}}", items.join(",")))
}

fn quote(value: &Value<'_>) -> Result<String> {
    let mut text = Vec::new();
    match value {
        Value::Bytes(bytes) => text.extend(format!(r"\x{}", const_hex::encode(bytes)).bytes()),
        _ => literal::write_bare(Dialect::Postgres, value, &mut text)?,
    }
    let text = String::from_utf8(text).map_err(Error::value)?;
    Ok(format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")))
}

/// The items of an array in PostgreSQL's spelling, at any depth, with empty ones between its braces.
fn items(array: &str) -> Vec<String> {
    let mut characters = array.chars().skip_while(|&c| c != '{');
    let mut items = Vec::new();
    let mut item = String::new();
    let mut is_quoted = false;
    while let Some(character) = characters.next() {
        match character {
            '\\' => item.extend(characters.next()),
            '"' => is_quoted = !is_quoted,
            '{' | '}' | ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            ' ' if !is_quoted && item.is_empty() => {}
            _ => item.push(character),
        }
    }
    items
}
