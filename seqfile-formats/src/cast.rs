//! Changing the class of keys or values, where that has one meaning.

use std::sync::Arc;

use seqfile_core::model::{Type, Value};
use seqfile_core::stream::{Batch, KeyRole, Source, Stage};
use seqfile_core::{Class, Error, Result, Schema};

use crate::spec::stored;

/// A source with its keys or values converted to other classes: Text to BytesWritable and back, text to a
/// number and back, one number to another, and anything to NullWritable. What would change is an error.
///
/// Rows become plain pairs again if, apart from the key column or one named `key`, they have just one column.
pub struct Cast<S> {
    source: S,
    stage: Arc<Conversion>,
}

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

impl<S: Source> Cast<S> {
    /// Converts each side for which a class is given. The records of `source` must all have its schema.
    pub fn new(source: S, key: Option<Class>, value: Option<Class>) -> Result<Self> {
        let from = source.schema().clone();
        let side = |old: &Class, new: &Option<Class>| match new {
            Some(new) if new.name() != old.name() || old.stored_class().is_some() => Side::Converted,
            _ => Side::Unchanged,
        };
        let (mut key_side, mut value_side) = (side(from.key(), &key), side(from.value(), &value));

        let mut to = Schema::clone(&from);
        if let (Type::Row(fields), Side::Converted) = (from.value().data_type(), value_side) {
            let key_name = stored::key_column(&from).unwrap_or_else(|| "key".into());
            let key_column = fields
                .iter()
                .position(|field| field.name() == key_name)
                .filter(|_| from.key_role() == KeyRole::Filler);
            let mut others = (0..fields.len()).filter(|&column| Some(column) != key_column);
            if let (Some(column), None) = (others.next(), others.next()) {
                value_side = Side::Column(column);
                key_side = key_column.map_or(key_side, Side::Column);
            }
            if key_column.is_some() {
                to = to.with_key_role(KeyRole::Data);
            }
            if key.is_none() && key_name == "key" && matches!(key_side, Side::Column(_)) {
                return Err(Error::usage("the column `key` needs a class too").hint("add --key-class"));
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
        Ok(Self {
            source,
            stage: Arc::new(Conversion { from, to: Arc::new(to), key: key_side, value: value_side }),
        })
    }
}

impl<S: Source> Source for Cast<S> {
    fn schema(&self) -> &Arc<Schema> {
        &self.stage.to
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let is_filled = self.source.read(batch)?;
        if is_filled && !matches!((self.stage.key, self.stage.value), (Side::Unchanged, Side::Unchanged)) {
            batch.defer(self.stage.clone());
        }
        Ok(is_filled)
    }
}

impl Stage for Conversion {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let (from, to) = (&self.from, &self.to);
        let result = batch.try_rewrite(|record, out| {
            let row = if let Side::Column(_) = self.value {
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
                    _ if (old.is_text() || old.is_bytes()) && !old.data_type().is_nested() => {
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
        });
        batch.set_schema(to);
        result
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
