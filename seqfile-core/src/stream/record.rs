//! One record.

use super::{Origin, Place, Schema};
use crate::class::{Class, DataInput, Writable};
use crate::model::Value;
use crate::{Error, ErrorKind, Result};

/// One key and value in their serialized form, borrowed from a buffer.
///
/// If a [`Reader`](crate::Reader) or [`Records`](super::Records) gave it, its errors name its file, number and offset.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    key: &'a [u8],
    value: &'a [u8],
    schema: &'a Schema,
    whereabouts: Whereabouts<'a>,
}

/// Where a record is. Only an error looks at it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Whereabouts<'a> {
    /// Whoever goes through a whole batch places the errors.
    Unknown,
    InBatch(&'a Origin, Place),
    /// At this offset in a slice, which has no name.
    InSlice(u64),
}

impl Whereabouts<'_> {
    #[cold]
    fn locate(self, error: Error) -> Error {
        match self {
            Self::Unknown => error,
            Self::InBatch(origin, place) => origin.locate_record(error, place),
            Self::InSlice(offset) => error.at_offset(offset),
        }
    }
}

impl<'a> Record<'a> {
    #[inline]
    pub(crate) fn new(key: &'a [u8], value: &'a [u8], schema: &'a Schema) -> Self {
        Self { key, value, schema, whereabouts: Whereabouts::Unknown }
    }

    #[inline]
    pub(crate) fn at(self, whereabouts: Whereabouts<'a>) -> Self {
        Self { whereabouts, ..self }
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
        let locate = |error| self.whereabouts.locate(error);
        let key = read_as("key", self.schema.key(), self.key).map_err(locate)?;
        let value = read_as("value", self.schema.value(), self.value).map_err(locate)?;
        Ok((key, value))
    }

    /// The key and value in the typed model, whatever their classes.
    #[inline]
    pub fn decode(&self) -> Result<(Value<'a>, Value<'a>)> {
        let locate = |error| self.whereabouts.locate(error);
        let key = self.schema.key().decode(self.key).map_err(locate)?;
        let value = self.schema.value().decode(self.value).map_err(locate)?;
        Ok((key, value))
    }

    /// The key and value as types of your own, whatever their classes. It needs the feature `serde`.
    ///
    /// [`ValueDeserializer`](crate::model::ValueDeserializer) has the rules. For a side that you do not want, ask for
    /// serde's `IgnoredAny`.
    #[cfg(feature = "serde")]
    pub fn deserialize<K, V>(&self) -> Result<(K, V)>
    where
        K: serde_core::Deserialize<'a>,
        V: serde_core::Deserialize<'a>,
    {
        let (key, value) = self.decode()?;
        let key = key.deserialize().map_err(|error| self.whereabouts.locate(error.context("key")))?;
        let value = value.deserialize().map_err(|error| self.whereabouts.locate(error.context("value")))?;
        Ok((key, value))
    }
}

#[inline]
fn read_as<'a, T: Writable<'a>>(side: &str, class: &Class, bytes: &'a [u8]) -> Result<T> {
    if class.name() != T::CLASS || class.stored_class().is_some() {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("the {side}'s class is {}, not {}", class.name(), T::CLASS),
        ));
    }
    DataInput::read_all(bytes, T::read)
}
