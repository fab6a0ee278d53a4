//! A row's fields, one by one, so that an error can name its own.

use std::vec;

use serde_core::de::{DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::ValueDeserializer;
use crate::model::{Field, Value};
use crate::{Error, ErrorKind, Result};

pub(super) struct RowAccess<'row, 'a> {
    fields: &'row [Field],
    /// Those that were not taken yet.
    values: vec::IntoIter<Value<'a>>,
    /// The place of the next one.
    next: usize,
    has_columns: bool,
}

impl<'row, 'a> RowAccess<'row, 'a> {
    pub fn new(fields: &'row [Field], values: Vec<Value<'a>>, has_columns: bool) -> Self {
        Self { fields, values: values.into_iter(), next: 0, has_columns }
    }

    /// For a struct or a map.
    pub fn visit_by_name<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(&mut self).map_err(|error| self.with_names(error))
    }

    /// For a tuple, which must take all fields.
    pub fn visit_in_order<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value> {
        let tuple = visitor.visit_seq(&mut self)?;
        match self.fields.get(self.next) {
            Some(left) => {
                let cause = format!("the tuple has no place for `{}`", left.name());
                Err(self.with_names(Error::new(ErrorKind::Mismatch, cause)))
            }
            None => Ok(tuple),
        }
    }

    /// Lists the columns, if they are what the type does not fit.
    fn with_names(&self, error: Error) -> Error {
        let is_about_all_columns =
            self.has_columns && error.kind() == ErrorKind::Mismatch && error.column().is_none();
        if !is_about_all_columns {
            return error;
        }
        let names: Vec<_> = self.fields.iter().map(Field::name).collect();
        error.hint(format_args!("the columns are {:.400}", names.join(", ")))
    }

    fn take<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((field, value)) = self.fields.get(self.next).zip(self.values.next()) else {
            return Ok(None);
        };
        self.next += 1;
        match seed.deserialize(ValueDeserializer::nested(value)) {
            Ok(taken) => Ok(Some(taken)),
            Err(error) if self.has_columns => Err(error.in_column(field.name())),
            Err(error) => Err(error.context(format_args!("field {}", field.name()))),
        }
    }
}

impl<'a> MapAccess<'a> for RowAccess<'_, 'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.fields.get(self.next).map(|field| seed.deserialize(field.name().into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        self.take(seed)?.ok_or_else(|| Error::value("the row has fewer values than fields"))
    }
}

impl<'a> SeqAccess<'a> for RowAccess<'_, 'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.take(seed)
    }
}
