//! Lines of JSON from a table.

use arrow_array::ArrayRef;
use seqfile_core::Result;
use seqfile_core::model::{Field, Type, write_json_string};

use crate::array::{RowResult, Values, View, each_row};
use crate::schema::partition_value;
use crate::{Sides, TableBatch, TableSchema, is_tabular};

/// Appends a line for each row: `{"key":…,"value":…}` and then any partition columns, or one side alone.
pub fn write_pairs(batch: &mut TableBatch, sides: Sides, out: &mut Vec<u8>) -> RowResult<()> {
    let schema = batch.schema().clone();
    let ending = line_ending(&schema, sides).map_err(|error| batch.refusal(error))?;
    let fields = match schema.value().data_type() {
        Type::Row(fields) if sides != Sides::Keys && is_tabular(schema.value()) => Some(fields),
        _ => None,
    };
    let arrays = match &fields {
        Some(fields) => batch.value_columns(&Vec::from_iter(0..fields.len()), true)?,
        None => Vec::new(),
    };
    let members = members_of(&arrays, fields.as_deref().unwrap_or_default());
    let key_columns = if sides == Sides::Values { None } else { Some(batch.key_columns()?) };
    let keys = key_columns.as_ref().map(|columns| batch.key_writer(columns));
    let undecoded = batch.undecoded().filter(|_| fields.is_none());

    let mut key = Vec::new();
    each_row(batch.len(), |row| {
        if let Some(keys) = &keys {
            out.extend_from_slice(if sides == Sides::Both { b"{\"key\":" } else { b"" });
            key.clear();
            keys.write(row, &mut key)?;
            schema.key().decode(&key)?.write_json(out);
        }
        if sides != Sides::Keys {
            out.extend_from_slice(if sides == Sides::Both { b",\"value\":" } else { b"" });
            match &undecoded {
                Some(records) => schema.value().decode(records.get(row).value())?.write_json(out),
                None => write_object(&members, row, out),
            }
        }
        out.extend_from_slice(&ending);
        Ok(())
    })
}

fn line_ending(schema: &seqfile_core::Schema, sides: Sides) -> Result<Vec<u8>> {
    let mut ending = Vec::new();
    if sides == Sides::Both {
        for (place, (name, _)) in schema.partition().iter().enumerate() {
            let prefix = if name == "key" || name == "value" { "_" } else { "" };
            ending.push(b',');
            write_json_string(&mut ending, format!("{prefix}{name}").as_bytes());
            ending.push(b':');
            partition_value(schema, place)?.write_json(&mut ending);
        }
        ending.push(b'}');
    }
    ending.push(b'\n');
    Ok(ending)
}

/// Appends a line for each row: an object with a member for each column of `schema`.
pub fn write_objects(batch: &mut TableBatch, schema: &TableSchema, out: &mut Vec<u8>) -> RowResult<()> {
    let arrays = batch.all_columns(schema)?;
    let members = members_of(&arrays, schema.fields());
    for row in 0..batch.len() {
        write_object(&members, row, out);
        out.push(b'\n');
    }
    Ok(())
}

fn members_of<'a>(arrays: &'a [ArrayRef], fields: &[Field]) -> Vec<Member<'a>> {
    View::all(arrays, fields).into_iter().zip(fields).enumerate().map(Member::new).collect()
}

/// One column of a row that is written as an object.
struct Member<'a> {
    view: View<'a>,
    /// All that stands before the value, as in `,"name":`.
    opening: Vec<u8>,
    form: Form,
}

enum Form {
    Bare,
    /// Its plain text needs only quotes around it.
    Quoted,
    Any,
}

impl<'a> Member<'a> {
    fn new((place, (view, field)): (usize, (View<'a>, &Field))) -> Self {
        let mut opening = vec![if place == 0 { b'{' } else { b',' }];
        write_json_string(&mut opening, field.name().as_bytes());
        opening.push(b':');
        let has_special = |text: &[u8]| {
            text.iter().fold(false, |found, &byte| found | (byte < 0x20) | (byte == b'"') | (byte == b'\\'))
        };
        let form = match view.values {
            Values::Date(_) => Form::Quoted,
            _ if view.is_digits() => Form::Bare,
            _ if view.text().is_some_and(|text| !has_special(text)) => Form::Quoted,
            _ => Form::Any,
        };
        Self { view, opening, form }
    }
}

#[inline(always)]
fn write_object(members: &[Member<'_>], row: usize, out: &mut Vec<u8>) {
    View::fetch_ahead(members.iter().map(|member| &member.view), row);
    for Member { view, opening, form } in members {
        out.extend_from_slice(opening);
        match form {
            _ if view.is_null(row) => out.extend_from_slice(b"null"),
            Form::Bare => view.write_plain(row, out),
            Form::Quoted => {
                out.push(b'"');
                view.write_plain(row, out);
                out.push(b'"');
            }
            Form::Any => view.value(row).write_json(out),
        }
    }
    out.push(b'}');
}
