//! What each filter asks of a record.

use std::num::NonZero;

use md5::{Digest, Md5};
use seqfile_core::model::Type;
use seqfile_core::stream::Need;
use seqfile_core::{Class, Error, ErrorKind, Record, Result, Schema};

use crate::java::Pattern;

#[derive(Clone)]
pub enum Rule {
    EveryNth(NonZero<u32>),
    KeyMatches(Pattern),
    KeyHash(NonZero<u32>),
    KeyPrefix(Vec<u8>),
    KeyFrom(Vec<u8>),
    KeyBelow(Vec<u8>),
    ValueHolds(Pattern),
}

/// Says whether a record, with its number, meets a rule.
type Test<'a> = Box<dyn FnMut(Record<'_>, u64) -> Result<bool> + 'a>;

impl Rule {
    pub fn need(&self) -> Need {
        match self {
            Self::EveryNth(_) => Need::Count,
            Self::ValueHolds(_) => Need::Records,
            _ => Need::Keys,
        }
    }

    /// The test for records of `schema`.
    pub fn test<'a>(&'a self, schema: &'a Schema) -> Result<Test<'a>> {
        let keys = schema.key();
        let values = schema.value();
        let mut text = Vec::new();

        Ok(match self {
            Self::EveryNth(frequency) => Box::new(|_, number| Ok(number % u64::from(frequency.get()) == 0)),
            Self::KeyMatches(pattern) if keys.is_text() && keys.data_type() == Type::String => {
                Box::new(move |record, _| match keys.content(record.key())? {
                    ascii if ascii.is_ascii() => pattern.is_match(ascii),
                    _ => pattern.is_match(to_string(keys, record.key(), &mut text)?),
                })
            }
            Self::KeyMatches(pattern) => {
                Box::new(move |record, _| pattern.is_match(to_string(keys, record.key(), &mut text)?))
            }
            Self::KeyHash(frequency) => {
                // HBase's class is stored as a BytesWritable, but to Java it is none.
                let hashed =
                    if keys.name().ends_with(".ImmutableBytesWritable") { to_string } else { content };
                Box::new(move |record, _| {
                    let digest = Md5::digest(hashed(keys, record.key(), &mut text)?);
                    let hash = digest.first_chunk().map_or(0, |start| i64::from_be_bytes(*start));
                    Ok(hash % i64::from(frequency.get()) == 0)
                })
            }
            Self::KeyPrefix(prefix) => {
                Box::new(move |record, _| Ok(content(keys, record.key(), &mut text)?.starts_with(prefix)))
            }
            Self::KeyFrom(bound) | Self::KeyBelow(bound) => {
                let order = keys.order()?;
                let keeps_below = matches!(self, Self::KeyBelow(_));
                keys.encode_text(bound, &mut text)
                    .map_err(|error| Error::usage(error.context("the key bound")))?;
                Box::new(move |record, _| {
                    keys.check(record.key())?;
                    Ok(order.compare(record.key(), &text).is_lt() == keeps_below)
                })
            }
            Self::ValueHolds(pattern) if !values.is_known() => {
                Box::new(|record, _| pattern.is_match(record.value()))
            }
            Self::ValueHolds(pattern) => match values.stored_class() {
                Some(stored) => Box::new(move |record, _| {
                    pattern.is_match(as_stored(values, &stored, record.value(), &mut text)?)
                }),
                None => {
                    Box::new(move |record, _| pattern.is_match(content(values, record.value(), &mut text)?))
                }
            },
        })
    }
}

/// The bytes of a Text or BytesWritable, or else Java's `toString`.
fn content<'a>(class: &Class, bytes: &'a [u8], text: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    if class.is_text() || class.is_bytes() { class.content(bytes) } else { to_string(class, bytes, text) }
}

/// A table's row as a SequenceFile holds it, so that both give one answer. What Hive's text cannot hold is JSON.
fn as_stored<'a>(class: &Class, stored: &Class, bytes: &'a [u8], text: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    text.clear();
    match stored.is_text() && class.store(bytes, text).is_ok() {
        true => stored.content(text),
        false => to_string(class, bytes, text),
    }
}

/// Java's `toString`.
fn to_string<'a>(class: &Class, bytes: &'a [u8], text: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    text.clear();
    let mut written = class.write_unchecked_text(bytes, text);
    if !text.is_ascii() {
        text.clear();
        written = class.write_text(bytes, text);
    }
    written.map(|()| &text[..]).map_err(|error| match error.kind() {
        ErrorKind::Unsupported => error.suggest("describe it with {key_as} or {value_as}"),
        _ => error,
    })
}
