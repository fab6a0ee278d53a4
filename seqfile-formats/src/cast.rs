//! Changing the class of keys or values, where that has one meaning.

use std::sync::Arc;

use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::stream::{Batch, KeyRole, Source, Stage, Staged};
use seqfile_core::wording::Setting;
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_table::array::View;
use seqfile_table::{Sides, Stream, Table};

use crate::spec::stored;

struct Conversion {
    from: Arc<Schema>,
    to: Arc<Schema>,
    key: Side,
    value: Side,
}

/// Where one side of a new record comes from.
#[derive(Clone, Copy)]
enum Side {
    Unchanged,
    Converted,
    Column(usize),
}

/// `source` with its keys or values converted to other classes: Text to BytesWritable and back, text to a
/// number and back, one number to another, and anything to NullWritable. What would change is an error.
///
/// A side without a class stays as it is. Rows become plain pairs again if, apart from the key column or one named `key`, they have just one column.
pub fn cast(source: Stream, key: Option<Class>, value: Option<Class>) -> Result<Stream> {
    let from = source.schema().clone();
    let side = |old: &Class, new: &Option<Class>| match new {
        Some(new) if new.name() != old.name() || old.stored_class().is_some() => Side::Converted,
        _ => Side::Unchanged,
    };
    let mut key_side = side(from.key(), &key);
    let mut value_side = side(from.value(), &value);

    let mut to = Schema::clone(&from);
    if let (Type::Row(fields), Side::Converted) = (from.value().data_type(), value_side) {
        let (key_column, value_column) = pair_columns(&from, &fields, key.is_some())?;
        key_side = key_column.map_or(key_side, Side::Column);
        value_side = value_column.map_or(value_side, Side::Column);
        if key_column.is_some() {
            to = to.with_key_role(KeyRole::Data);
        }
        for (column, class) in [(key_column, &key), (value_column, &value)] {
            column.zip(class.as_ref()).inspect(|(column, class)| warn_of_base64(&fields[*column], class));
        }
    }

    for (side, class) in [(key_side, &key), (value_side, &value)] {
        if let (Side::Converted | Side::Column(_), Some(class)) =
            (side, class.as_ref().filter(|class| !class.is_known()))
        {
            return Err(Error::usage(format!(
                "nothing can be converted to {}, whose layout is not known",
                class.name()
            )));
        }
    }
    if let (Some(key), Side::Converted | Side::Column(_)) = (key, key_side) {
        to = to.with_key(key);
    }
    if let (Some(value), Side::Converted | Side::Column(_)) = (value, value_side) {
        to = stored::forget(to.with_value(value));
    }
    if let (Side::Unchanged, Side::Unchanged) = (key_side, value_side) {
        return Ok(source);
    }
    let to = Arc::new(stored::note_key_class(to));
    let conversion = Conversion { from, to: to.clone(), key: key_side, value: value_side };
    Ok(Staged::new(source.into_records(), conversion).with_schema(to).into())
}

/// The column of rows that is their key, and the one other column if there is just one.
fn pair_columns(
    schema: &Schema,
    fields: &Fields,
    has_key_class: bool,
) -> Result<(Option<usize>, Option<usize>)> {
    let copied =
        Some(stored::key_columns(schema)).filter(|names| names.len() == 1).map(|names| names.concat());
    let name = copied.as_deref().unwrap_or("key");
    let key =
        fields.iter().position(|field| field.name() == name).filter(|_| schema.key_role() == KeyRole::MadeUp);
    if key.is_some() && copied.is_none() && !has_key_class {
        return Err(Error::usage("the column `key` needs a class too").suggest("add {key_class}"));
    }

    let mut others = (0..fields.len()).filter(|&column| Some(column) != key);
    Ok((key, others.next().filter(|_| others.next().is_none())))
}

fn warn_of_base64(field: &Field, class: &Class) {
    if class.is_bytes() && *field.data_type() == Type::String {
        let way_out = Setting::new("value_as").to(format!("hive({})", Field::new(field.name(), Type::Bytes)));
        log::warn!("the column {} is stored as its text; if that is base64, add {way_out}", field.name());
    }
}

impl Stage for Conversion {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let from = &self.from;
        let to = &self.to;
        batch.try_rewrite(|record, out| {
            let row = if let (Side::Column(_), _) | (_, Side::Column(_)) = (self.key, self.value) {
                from.value().decode(record.value())?
            } else {
                Value::Null
            };
            let write =
                |side: Side, old: &Class, new: &Class, bytes: &[u8], out: &mut Vec<u8>| match (side, &row) {
                    (Side::Unchanged, _) => {
                        out.extend_from_slice(bytes);
                        Ok(())
                    }
                    _ if new.is_null() => Ok(()),
                    (Side::Column(column), Value::Row(_, values)) => convert(&values[column], new, out),
                    _ if (old.is_text() || old.is_bytes())
                        && !old.data_type().is_nested()
                        && old.stored_class().is_none() =>
                    {
                        new.encode_text(old.content(bytes)?, out)
                    }
                    _ => convert(&old.decode(bytes)?, new, out),
                };

            let start = out.len();
            write(self.key, from.key(), to.key(), record.key(), out).map_err(|error| error.context("key"))?;
            let key_length = out.len() - start;
            write(self.value, from.value(), to.value(), record.value(), out)
                .map_err(|error| error.context("value"))?;
            Ok(key_length)
        })
    }
}

fn convert(value: &Value<'_>, class: &Class, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::String(text) => class.encode_text(text.as_bytes(), out),
        Value::Null | Value::Bytes(_) => class.encode(value, out),
        _ if class.data_type() == Type::String || matches!(value, Value::Decimal(_)) && !class.is_bytes() => {
            let mut text = Vec::new();
            value.write_plain(&mut text);
            class.encode_text(&text, out)
        }
        _ => class.encode(value, out),
    }
}

/// Rows of one or two columns as plain pairs, for an output that takes a value's bytes as they are. The last column is
/// the value, and one before it the key. Null is empty.
pub fn columns_as_pairs(table: Table) -> Result<Box<dyn Source>> {
    let columns = table.schema().sides(Sides::Values).warning_of_unknown_classes();
    let (names_key, value) = match &columns.fields()[..] {
        [value] => (false, value),
        [_, value] => (true, value),
        _ => {
            return Err(Error::usage(
                "this output takes one column for the content, and perhaps one before it for the name",
            ));
        }
    };
    let class = Class::named(if *value.data_type() == Type::Bytes { "BytesWritable" } else { "Text" });
    let pairs = Schema::clone(columns.records()).with_value(class);
    let pairs =
        if names_key { pairs.with_key(Class::named("Text")).with_key_role(KeyRole::Data) } else { pairs };
    let pairs = Arc::new(stored::forget(pairs));

    Ok(table.encode_with(pairs.clone(), move |batch, records| {
        let arrays = batch.all_columns(&columns)?;
        let views = View::all(&arrays, columns.fields());
        let key_columns = batch.key_columns()?;
        let keys = batch.key_writer(&key_columns);
        let mut text = Vec::new();
        let mut write = |class: &Class, value: Value<'_>, out: &mut Vec<u8>| {
            text.clear();
            match &value {
                Value::Bytes(bytes) => text.extend_from_slice(bytes),
                other => other.write_plain(&mut text),
            }
            class.encode_text(&text, out)
        };
        batch.push_each(records, |row, out| {
            let start = out.len();
            match names_key {
                true => write(pairs.key(), views[0].value(row), out)?,
                false => _ = keys.write(row, out)?,
            }
            let key_length = out.len() - start;
            write(pairs.value(), views[views.len() - 1].value(row), out).map(|()| key_length)
        })
    }))
}
