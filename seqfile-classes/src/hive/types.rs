//! Hive's types, which say a little more than ours: how long a string may be, and that a struct is a union.

use std::borrow::Cow;

use seqfile_core::Result;
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Field, Fields, Type, Value};

use crate::spec::{Column, Parser, TypeName};

const CHOICES: &str = "tinyint, smallint, int, bigint, float, double, decimal(P,S), boolean, string, varchar, char, \
                       binary, date, timestamp, array<T>, map<K,V>, struct<NAME:T>, uniontype<T,U>";

/// A type of Hive's DDL. `time`, `timestamptz` and `json` are our additions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HiveType {
    pub(crate) data_type: Type,
    pub(crate) shape: Shape,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Shape {
    Plain,
    Char(usize),
    Varchar(usize),
    List(Box<HiveType>),
    Map(Box<HiveType>, Box<HiveType>),
    Struct(Vec<HiveType>),
    /// It reads as a struct of `tag_0`, `tag_1` and so on, all null but one.
    Union(Vec<HiveType>),
}

/// As in DDL.
impl std::fmt::Display for HiveType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts: Vec<_> = self.parts().iter().map(ToString::to_string).collect();
        let word = match self.shape {
            Shape::Plain => return self.data_type.fmt(f),
            Shape::Char(length) => return write!(f, "char({length})"),
            Shape::Varchar(length) => return write!(f, "varchar({length})"),
            Shape::List(_) => "array",
            Shape::Map(..) => "map",
            Shape::Union(_) => "uniontype",
            Shape::Struct(_) => {
                parts = self
                    .fields()
                    .iter()
                    .zip(parts)
                    .map(|(field, part)| format!("{}:{part}", field.name()))
                    .collect();
                "struct"
            }
        };
        write!(f, "{word}<{}>", parts.join(","))
    }
}

impl HiveType {
    /// Reads one type, such as `map<string,int>`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser::new(text);
        let parsed = Self::named(&parser.type_name()?)?;
        parser.end().map(|()| parsed)
    }

    /// A row of these columns.
    pub fn of_columns(columns: impl IntoIterator<Item = (String, HiveType)>) -> Self {
        let (fields, types): (Vec<_>, _) =
            columns.into_iter().map(|(name, own)| (Field::new(name, own.data_type.clone()), own)).unzip();
        Self { data_type: Type::Row(fields.into()), shape: Shape::Struct(types) }
    }

    /// The type that says no more than `data_type`.
    pub fn of(data_type: &Type) -> Self {
        let shape = match data_type {
            Type::List(item) => Shape::List(Self::of(item).into()),
            Type::Map(key, value) => Shape::Map(Self::of(key).into(), Self::of(value).into()),
            Type::Row(fields) => {
                Shape::Struct(fields.iter().map(|field| Self::of(field.data_type())).collect())
            }
            _ => Shape::Plain,
        };
        Self { data_type: data_type.clone(), shape }
    }

    /// The type of its values.
    pub fn data_type(&self) -> &Type {
        &self.data_type
    }

    /// The value of a partition column in its plain text form, or `None` if its folder's `text` does not parse.
    pub fn partition_value(&self, name: &str, text: &str, losses: &Losses) -> Result<Option<String>> {
        let value = super::Scalars::default().read(name, self, text.as_bytes(), losses)?;
        let mut plain = Vec::new();
        value.write_plain(&mut plain);
        Ok((value != Value::Null).then(|| String::from_utf8_lossy(&plain).into_owned()))
    }

    pub(crate) fn row(columns: &[Column<'_>]) -> Result<Self> {
        let columns = columns.iter().map(|column| Ok((column.name.clone(), Self::named(&column.data_type)?)));
        columns.collect::<Result<Vec<_>>>().map(Self::of_columns)
    }

    fn named(name: &TypeName<'_>) -> Result<Self> {
        let part = |column: &Column<'_>| Self::named(&column.data_type);
        let (data_type, shape) = match (name.name.as_str(), &name.parts[..], &name.sizes[..]) {
            ("array", [item], _) => {
                part(item).map(|item| (Type::list(item.data_type.clone()), Shape::List(item.into())))?
            }
            ("map", [key, value], _) => {
                let key = part(key)?;
                let value = part(value)?;
                (
                    Type::map(key.data_type.clone(), value.data_type.clone()),
                    Shape::Map(key.into(), value.into()),
                )
            }
            ("struct", columns @ [_, ..], _) => return Self::row(columns),
            ("uniontype", choices @ [_, ..], _) => {
                let choices = choices.iter().map(part).collect::<Result<Vec<_>>>()?;
                let tagged = choices
                    .iter()
                    .zip(0..)
                    .map(|(choice, tag)| Field::new(format!("tag_{tag}"), choice.data_type.clone()));
                (Type::Row(tagged.collect()), Shape::Union(choices))
            }
            ("char", [], &[length]) => (Type::String, Shape::Char(length.min(255) as usize)),
            ("varchar", [], &[length]) => (Type::String, Shape::Varchar(length as usize)),
            (_, [], _) => (scalar(name)?, Shape::Plain),
            _ => return Err(name.unknown(CHOICES)),
        };
        Ok(Self { data_type, shape })
    }

    /// The fields of a struct or a union. Any other type has none.
    pub(crate) fn fields(&self) -> Fields {
        if let Type::Row(fields) = &self.data_type { fields.clone() } else { Fields::default() }
    }

    /// Whether it is a struct. A union has the same data type, but is none.
    pub fn is_struct(&self) -> bool {
        matches!(self.shape, Shape::Struct(_))
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&HiveType> {
        match &self.shape {
            Shape::List(item) => vec![item],
            Shape::Map(key, value) => vec![key, value],
            Shape::Struct(types) | Shape::Union(types) => types.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this type, or any inside it, passes `test`.
    pub(crate) fn holds(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(&self.data_type) || self.parts().iter().any(|part| part.holds(test))
    }

    /// The type of the struct's field at `place`.
    #[inline]
    pub(crate) fn column(&self, place: usize) -> (&str, &HiveType) {
        match (&self.data_type, &self.shape) {
            (Type::Row(fields), Shape::Struct(types)) => (fields[place].name(), &types[place]),
            _ => unreachable!("a row is a struct"),
        }
    }

    /// `text` cut to the length of a `char` or `varchar`, and a `char` padded with spaces.
    pub(crate) fn string<'a>(&self, text: &'a str, name: &str, losses: &Losses) -> Result<Value<'a>> {
        let (Shape::Char(length) | Shape::Varchar(length)) = self.shape else {
            return Ok(Value::String(text.into()));
        };
        let (kept, cut) = text.split_at(text.char_indices().nth(length).map_or(text.len(), |(end, _)| end));
        if !cut.trim_start_matches(' ').is_empty() {
            let cause =
                format_args!("{} is longer than the {length} characters of its type", Shown(text.as_bytes()));
            losses.report(LossKind::Cut, name, cause)?;
        }
        Ok(Value::String(if let Shape::Char(_) = self.shape {
            Cow::Owned(format!("{kept:length$}"))
        } else {
            kept.into()
        }))
    }

    /// The union whose choice `tag` has `value`.
    pub(crate) fn union<'a>(&self, tag: usize, value: Value<'a>) -> Value<'a> {
        let fields = self.fields();
        let mut values = vec![Value::Null; fields.len()];
        values[tag] = value;
        Value::Row(fields, values)
    }
}

fn scalar(name: &TypeName<'_>) -> Result<Type> {
    Ok(match name.name.as_str() {
        "tinyint" => Type::Int8,
        "smallint" => Type::Int16,
        "int" | "integer" => Type::Int32,
        "bigint" => Type::Int64,
        "float" | "real" => Type::Float32,
        "double" => Type::Float64,
        "decimal" | "numeric" | "dec" => name.decimal(Type::Decimal { precision: 10, scale: 0 })?,
        "boolean" => Type::Bool,
        "string" | "varchar" | "char" => Type::String,
        "binary" => Type::Bytes,
        "date" => Type::Date,
        "time" => Type::Time,
        "timestamp" | "timestamp_ntz" => Type::Timestamp,
        "timestamptz" | "timestamplocaltz" => Type::Instant,
        "json" => Type::Any,
        "void" => Type::Null,
        _ => return Err(name.unknown(CHOICES)),
    })
}
