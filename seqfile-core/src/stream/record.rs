//! One record.

use super::Schema;
use crate::class::{Class, DataInput, Writable};
use crate::model::Value;
use crate::{Error, ErrorKind, Result};

/// One key and value in their serialized form, borrowed from a buffer.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    key: &'a [u8],
    value: &'a [u8],
    schema: &'a Schema,
}

impl<'a> Record<'a> {
    #[inline]
    pub(crate) fn new(key: &'a [u8], value: &'a [u8], schema: &'a Schema) -> Self {
        Self { key, value, schema }
    }

    /// The serialized key.
    #[inline]
    pub fn key(&self) -> &'a [u8] {
        self.key
    }

    /// The serialized value, decompressed.
    #[inline]
    pub fn value(&self) -> &'a [u8] {
        self.value
    }

    /// The classes of the two.
    #[inline]
    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// The key and value as Rust types, which must stand for the file's classes.
    #[inline]
    pub fn get<K: Writable<'a>, V: Writable<'a>>(&self) -> Result<(K, V)> {
        Ok((read_as(self.schema.key(), self.key)?, read_as(self.schema.value(), self.value)?))
    }

    /// The key and value in the typed model, whatever their classes.
    #[inline]
    pub fn decode(&self) -> Result<(Value<'a>, Value<'a>)> {
        Ok((self.schema.key().decode(self.key)?, self.schema.value().decode(self.value)?))
    }
}

#[inline]
fn read_as<'a, T: Writable<'a>>(class: &Class, bytes: &'a [u8]) -> Result<T> {
    if class.name() != T::CLASS || class.stored_class().is_some() {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("the class is {}, not {}", class.name(), T::CLASS),
        ));
    }
    DataInput::read_all(bytes, T::read)
}
