//! Values as the caller's own types, through serde.

mod error;
mod json;
mod number;
mod row;
mod scalars;

use std::borrow::Cow;
use std::collections::HashSet;

use serde_core::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde_core::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};

use super::Value;
use crate::{Error, Result};
use row::RowAccess;

/// Makes a Rust type of a [`Value`]. It needs the feature `serde`.
///
/// ```
/// use seqfile_core::model::{Field, Type, Value};
///
/// #[derive(serde::Deserialize)]
/// struct Visit<'a> {
///     page: &'a str,
///     millis: Option<u32>,
/// }
///
/// let fields = [Field::new("page", Type::String), Field::new("millis", Type::Int64)];
/// let row = Value::Row(fields.into(), vec![Value::String("/home".into()), Value::Int(1500)]);
/// let visit: Visit = row.deserialize()?;
/// assert_eq!((visit.page, visit.millis), ("/home", Some(1500)));
/// # Ok::<(), seqfile_core::Error>(())
/// ```
///
/// | a value | becomes |
/// | --- | --- |
/// | null | `None` or `()` |
/// | an integer or a float | any integer or float that holds it exactly. A float is never an integer |
/// | a decimal | a [`Decimal`](super::Decimal), its text, an integer if it is whole, or a float that keeps all its digits |
/// | a string | `String`, `&str`, an enum's variant, or the number or boolean that it spells |
/// | bytes | `Vec<u8>` or `&[u8]` |
/// | a date, time or timestamp | a [`Date`](super::Date), [`Time`](super::Time) or [`Timestamp`](super::Timestamp), or any type that reads ISO 8601, such as chrono's |
/// | a list | a `Vec`, or a tuple or array of the same length |
/// | a map | a map or a struct, if no key comes twice; or a `Vec` of pairs |
/// | a row | a struct or a map, by the names of its fields; or a tuple of all of them |
/// | JSON | whatever it holds, by these rules |
///
/// A value that would be rounded or cut is an error, which names its column. Only under `#[serde(flatten)]` and
/// `#[serde(untagged)]` does serde convert the numbers itself, and there it may round one to a float.
///
/// A struct need not have all of a row's fields. An `Option` that the row has no field for is `None`, so
/// `#[serde(deny_unknown_fields)]` helps to find a misspelled name.
#[derive(Debug)]
pub struct ValueDeserializer<'a> {
    value: Value<'a>,
    /// The fields of the outermost row are columns, and errors call them so.
    is_outermost: bool,
}

impl<'a> Value<'a> {
    /// The value as a type of your own, by the rules of [`ValueDeserializer`]. It needs the feature `serde`.
    pub fn deserialize<T: Deserialize<'a>>(self) -> Result<T> {
        T::deserialize(self.into_deserializer())
    }
}

impl<'a> IntoDeserializer<'a, Error> for Value<'a> {
    type Deserializer = ValueDeserializer<'a>;

    fn into_deserializer(self) -> ValueDeserializer<'a> {
        ValueDeserializer { value: self, is_outermost: true }
    }
}

impl<'a> IntoDeserializer<'a, Error> for ValueDeserializer<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> ValueDeserializer<'a> {
    fn nested(value: Value<'a>) -> Self {
        Self { value, is_outermost: false }
    }

    /// The same value with any JSON parsed. Only a number stays JSON, until it is known what type is wanted.
    fn parsed(self) -> Result<Self> {
        match &self.value {
            Value::Json(text) => Ok(Self { value: json::parse(text)?, ..self }),
            _ => Ok(self),
        }
    }
}

/// Methods of [`Deserializer`] that differ in nothing but their names.
macro_rules! forward {
    ($($method:ident)+ => $target:ident) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )+};
}

impl<'a> Deserializer<'a> for ValueDeserializer<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let Self { value, is_outermost } = self.parsed()?;
        match value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(flag),
            Value::Int(number) => visitor.visit_i64(number),
            Value::Float32(number) => visitor.visit_f32(number),
            Value::Float64(number) => visitor.visit_f64(number),
            Value::Json(digits) => number::visit_json_number(&digits, visitor),
            Value::String(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Value::String(Cow::Owned(text)) => visitor.visit_string(text),
            Value::Bytes(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Value::Bytes(Cow::Owned(bytes)) => visitor.visit_byte_buf(bytes),
            Value::Decimal(number) => visitor.visit_string(number.to_string()),
            Value::Date(date) => visitor.visit_string(date.to_string()),
            Value::Time(time) => visitor.visit_string(time.to_string()),
            Value::Timestamp(timestamp) => visitor.visit_string(timestamp.to_string()),
            Value::Instant(instant) => visitor.visit_string(format!("{instant}Z")),
            Value::List(items) => visit_items(items.into_iter().map(Self::nested), visitor),
            Value::Map(pairs) => {
                refuse_repeated_keys(&pairs)?;
                map_access(pairs).deserialize_any(visitor)
            }
            Value::Row(fields, values) => {
                RowAccess::new(&fields, values, is_outermost).visit_by_name(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match parsed.value {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(parsed),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match &parsed.value {
            Value::String(text) if text.eq_ignore_ascii_case("true") => visitor.visit_bool(true),
            Value::String(text) if text.eq_ignore_ascii_case("false") => visitor.visit_bool(false),
            _ => parsed.deserialize_any(visitor),
        }
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match number::as_integer(&parsed.value) {
            Some(integer) => number::visit_integer(integer, visitor),
            None => parsed.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match number::as_f32(&parsed.value)? {
            Some(float) => visitor.visit_f32(float),
            None => parsed.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match number::as_f64(&parsed.value)? {
            Some(float) => visitor.visit_f64(float),
            None => parsed.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parsed = self.parsed()?;
        match &parsed.value {
            Value::Int(number) => visitor.visit_string(number.to_string()),
            Value::Json(digits) => visitor.visit_str(digits),
            _ => parsed.deserialize_any(visitor),
        }
    }

    /// serde would take an integer for the place of a field in its struct, and so fill the wrong one.
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let Self { value, is_outermost } = self.parsed()?;
        match value {
            Value::Bytes(bytes) => visit_items(bytes.iter().copied(), visitor),
            Value::Map(pairs) => map_access(pairs).deserialize_seq(visitor),
            Value::Row(fields, values) => {
                RowAccess::new(&fields, values, is_outermost).visit_in_order(visitor)
            }
            value => Self { value, is_outermost }.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _name: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.parsed()?.value {
            Value::String(variant) => visitor.visit_enum(variant.into_deserializer()),
            Value::Map(pairs) if pairs.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(map_access(pairs)))
            }
            value => Self::nested(value).deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    // Each integer's visitor checks its own range.
    forward!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => deserialize_i128);
    forward!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 => deserialize_i128);
    forward!(deserialize_string => deserialize_str);

    serde_core::forward_to_deserialize_any! {
        <V: Visitor<'a>> char bytes byte_buf unit unit_struct map struct
    }
}

/// It fails if the visitor leaves items over.
fn visit_items<'a, V: Visitor<'a>>(
    items: impl Iterator<Item: IntoDeserializer<'a, Error>>,
    visitor: V,
) -> Result<V::Value> {
    SeqDeserializer::new(items).deserialize_any(visitor)
}

fn map_access<'a>(
    pairs: Vec<(Value<'a>, Value<'a>)>,
) -> MapDeserializer<'a, impl Iterator<Item = (ValueDeserializer<'a>, ValueDeserializer<'a>)>, Error> {
    let nest = |(key, value)| (ValueDeserializer::nested(key), ValueDeserializer::nested(value));
    MapDeserializer::new(pairs.into_iter().map(nest))
}

/// Rust's maps would keep only the last value of such a key.
fn refuse_repeated_keys(pairs: &[(Value<'_>, Value<'_>)]) -> Result<()> {
    let mut seen = HashSet::with_capacity(pairs.len());
    for (key, _) in pairs {
        let mut json = Vec::new();
        key.write_json(&mut json);
        if let Some(repeated) = seen.replace(json) {
            let cause = format!("the map has the key {:.60} twice", String::from_utf8_lossy(&repeated));
            return Err(Error::value(cause).hint("read it as a `Vec` of pairs"));
        }
    }
    Ok(())
}
