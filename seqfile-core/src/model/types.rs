//! The types of values.

use std::fmt;
use std::sync::Arc;

/// The fields of a row, in order.
pub type Fields = Arc<[Field]>;

/// The type of a key, a value or a field. Every type admits [`Value::Null`](super::Value::Null).
///
/// It prints in the spelling of Hive's DDL, as SPECs use it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// Always null.
    Null,
    /// True or false.
    Bool,
    /// A signed 8-bit integer.
    Int8,
    /// A signed 16-bit integer.
    Int16,
    /// A signed 32-bit integer.
    Int32,
    /// A signed 64-bit integer.
    Int64,
    /// A single-precision float.
    Float32,
    /// A double-precision float.
    Float64,
    /// An exact decimal number.
    Decimal {
        /// How many digits it has at most, up to 38.
        precision: u8,
        /// How many of them follow the point.
        scale: u8,
    },
    /// Unicode text.
    String,
    /// Any bytes.
    Bytes,
    /// A calendar day.
    Date,
    /// A time of day.
    Time,
    /// A day and a time, in no particular zone.
    Timestamp,
    /// A moment, kept in UTC.
    Instant,
    /// Items of one type.
    List(Box<Type>),
    /// Pairs of a key and a value.
    Map(Box<Type>, Box<Type>),
    /// Named fields.
    Row(Fields),
    /// Any value, different from record to record. Outputs with fixed columns hold it as JSON text.
    Any,
}

impl Type {
    /// A list of `item`.
    pub fn list(item: Type) -> Self {
        Self::List(Box::new(item))
    }

    /// A map from `key` to `value`.
    pub fn map(key: Type, value: Type) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// Whether values of this type may hold other values.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(..) | Self::Row(_) | Self::Any)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "void",
            Self::Bool => "boolean",
            Self::Int8 => "tinyint",
            Self::Int16 => "smallint",
            Self::Int32 => "int",
            Self::Int64 => "bigint",
            Self::Float32 => "float",
            Self::Float64 => "double",
            Self::String => "string",
            Self::Bytes => "binary",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp => "timestamp",
            Self::Instant => "timestamptz",
            Self::Any => "json",
            Self::Decimal { precision, scale } => return write!(f, "decimal({precision},{scale})"),
            Self::List(item) => return write!(f, "array<{item}>"),
            Self::Map(key, value) => return write!(f, "map<{key},{value}>"),
            Self::Row(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| format!("{field:#}")).collect();
                return write!(f, "struct<{}>", fields.join(","));
            }
        })
    }
}

/// A named part of a row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    name: String,
    data_type: Type,
}

impl Field {
    /// Makes a field.
    pub fn new(name: impl Into<String>, data_type: Type) -> Self {
        Self { name: name.into(), data_type }
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field's type.
    pub fn data_type(&self) -> &Type {
        &self.data_type
    }
}

/// Prints `name type`, or with `#` a struct's `name:type`. An unusual name goes in backticks.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if f.alternate() { ':' } else { ' ' };
        let is_word =
            !self.name.is_empty() && self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word {
            write!(f, "{}{gap}{}", self.name, self.data_type)
        } else {
            write!(f, "`{}`{gap}{}", self.name.replace('`', "``"), self.data_type)
        }
    }
}
