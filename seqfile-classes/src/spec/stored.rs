//! The SPEC that we note in a header, so that rows read back typed with no flag. This is a stored format.
//!
//! `seqtool.spec.value` is `json` or `hive(…)`. Hive rows have the default delimiters, `\` as the escape, and `\n`
//! and `\r` for line ends. If the key carries nothing of its own, `seqtool.spec.key` is `row-number`, `column:NAME`
//! or `columns`. Version 2 adds `seqtool.spec.key.type`, the type of an [`OrderedKey`]. All other files are version 1.

use seqfile_core::model::Type;
use seqfile_core::seq::Metadata;
use seqfile_core::stream::KeyRole;
use seqfile_core::{Error, Result, Schema};

use super::syntax::Parser;
use crate::hive::{HiveText, HiveType};
use crate::key::OrderedKey;

const VERSION_KEY: &str = "seqtool.spec.version";
const VALUE_KEY: &str = "seqtool.spec.value";
const KEY_KEY: &str = "seqtool.spec.key";
const KEY_TYPE_KEY: &str = "seqtool.spec.key.type";
const VERSIONS: [&str; 2] = ["1", "2"];
const COLUMNS: &str = "columns";
const ROW_NUMBER: &str = "row-number";

/// What a key that carries nothing stands for.
#[derive(Debug)]
pub enum KeyNote<'a> {
    /// It only counts the rows.
    RowNumber,
    /// It repeats the column of this name.
    Column(&'a str),
    /// The columns that the fields of its type name.
    Columns,
}

/// Notes the SPEC of the values, and what the keys are.
pub fn note(schema: Schema, spec: &str, key: Option<KeyNote<'_>>) -> Schema {
    let schema = with_pair(schema, VALUE_KEY, spec);
    match key {
        Some(KeyNote::RowNumber) => note_row_numbers(schema),
        Some(KeyNote::Column(name)) => with_pair(schema, KEY_KEY, &format!("column:{name}")),
        Some(KeyNote::Columns) => with_pair(schema, KEY_KEY, COLUMNS),
        None => schema,
    }
}

/// `schema`, with the note that its keys only count the rows.
pub fn note_row_numbers(schema: Schema) -> Schema {
    with_pair(schema, KEY_KEY, ROW_NUMBER)
}

fn with_pair(schema: Schema, key: &str, value: &str) -> Schema {
    let mut metadata = schema.metadata().clone();
    metadata.insert(key, value);
    note_key_class(schema.with_metadata(metadata))
}

/// Brings the key's type and the version up to date, after a change of the key's class or of a note.
pub fn note_key_class(schema: Schema) -> Schema {
    let mut metadata = schema.metadata().clone();
    [VERSION_KEY, KEY_TYPE_KEY].into_iter().for_each(|key| metadata.remove(key));
    if schema.key().serialization::<OrderedKey>().is_some() {
        metadata.insert(KEY_TYPE_KEY, &schema.key().data_type().to_string());
        metadata.insert(VERSION_KEY, VERSIONS[1]);
    } else if metadata.get(VALUE_KEY).or(metadata.get(KEY_KEY)).is_some() {
        metadata.insert(VERSION_KEY, VERSIONS[0]);
    }
    schema.with_metadata(metadata)
}

/// Drops the notes, for values that they no longer describe.
pub fn forget(schema: Schema) -> Schema {
    let mut metadata = schema.metadata().clone();
    [VALUE_KEY, KEY_KEY].into_iter().for_each(|key| metadata.remove(key));
    note_key_class(schema.with_metadata(metadata))
}

/// Whether the values are Hive text that we wrote.
pub fn has_own_rows(schema: &Schema) -> bool {
    schema.value().is_text() && schema.metadata().get(VALUE_KEY).is_some_and(|spec| spec.starts_with("hive("))
}

/// The names of the columns that the key copies.
pub fn key_columns(schema: &Schema) -> Vec<String> {
    match (schema.metadata().get(KEY_KEY).as_deref(), schema.key().data_type()) {
        (Some(COLUMNS), Type::Row(fields)) => fields.iter().map(|field| field.name().into()).collect(),
        (note, _) => {
            note.and_then(|note| note.strip_prefix("column:")).map(String::from).into_iter().collect()
        }
    }
}

/// Whether the header says that we made the keys, of row numbers or of columns.
pub fn has_made_up_keys(schema: &Schema) -> bool {
    schema.metadata().get(KEY_KEY).is_some()
}

/// Whether the keys are row numbers that we made up.
pub fn has_row_numbers(schema: &Schema) -> bool {
    schema.key_role() == KeyRole::MadeUp && schema.metadata().get(KEY_KEY).as_deref() == Some(ROW_NUMBER)
}

/// Whether the keys are row numbers or line offsets, which start again in each file.
pub fn has_counted_keys(schema: &Schema) -> bool {
    schema.key_role() == KeyRole::Offset || has_row_numbers(schema)
}

/// Whether seqtool noted a SPEC, of any version.
pub fn is_noted(metadata: &Metadata) -> bool {
    metadata.get(VERSION_KEY).is_some()
}

/// The schema of a SequenceFile with the types that seqtool noted in its header, if it noted any.
pub fn apply_stored(schema: Schema) -> Result<Schema> {
    let metadata = schema.metadata().clone();
    match metadata.get(VERSION_KEY).as_deref() {
        Some(version) if VERSIONS.contains(&version) => {}
        Some(other) => {
            log::warn!(
                "the header's SPEC is of version {other:.20}, from a newer seqtool; the values are read untyped"
            );
            return Ok(schema);
        }
        None => return Ok(schema),
    }

    let schema = if metadata.get(KEY_KEY).is_some() { schema.with_key_role(KeyRole::MadeUp) } else { schema };
    let damaged = |error: Error| {
        Error::corrupt(format!("the header's SPEC is damaged: {}", error.message())).suggest("use {value_as}")
    };
    let schema = match metadata.get(KEY_TYPE_KEY).filter(|_| schema.key().is_bytes()) {
        Some(key_type) => {
            schema.with_key(OrderedKey::class(HiveType::parse(&key_type).map_err(damaged)?.data_type))
        }
        None => schema,
    };
    let Some(spec) = metadata.get(VALUE_KEY).filter(|_| schema.value().is_text()) else { return Ok(schema) };

    // A header is not trusted with SPECs that open files.
    let parse = || {
        let mut parser = Parser::new(&spec);
        let class = match parser.word("a SPEC")? {
            word if word.text == "json" => super::json_text(),
            word if word.text == "hive" => {
                HiveText::ours(HiveType::row(&parser.columns()?)?.fields()).into_class()
            }
            word => return Err(word.mistake("expected hive or json")),
        };
        parser.end().map(|()| class)
    };
    Ok(schema.with_value(parse().map_err(damaged)?))
}
