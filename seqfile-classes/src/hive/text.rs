//! Rows as LazySimpleSerDe writes them: text, with a delimiter for each level of nesting.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::{Class, Error, Result};

use super::{Dialect, HiveType, Scalars, Shape, write_timestamp};
use crate::spec::{Content, Framed};

/// Reads and writes one row, or one field, at a time.
#[derive(Debug, Clone)]
pub struct HiveText {
    row: HiveType,
    dialect: Dialect,
    scalars: Scalars,
    layout: String,
    /// Whether we wrote the rows. A map then keeps a key that is null or repeated, and a row that does not fit is damage.
    is_ours: bool,
}

impl HiveText {
    pub(crate) fn new(row: HiveType, dialect: Dialect, scalars: Scalars) -> Self {
        let layout = format!("hive {} {} {}", row.data_type, dialect.describe(), scalars.describe());
        Self { row, dialect, scalars: scalars.for_text(), layout, is_ours: false }
    }

    /// Rows as we store them.
    pub fn ours(fields: Fields) -> Self {
        let dialect = Dialect::new([None; 3], Some(b'\\'), None).expect("a backslash is no delimiter");
        Self { is_ours: true, ..Self::new(HiveType::of(&Type::Row(fields)), dialect, Scalars::default()) }
    }

    /// A Text that decodes as these rows, and prints as Hadoop prints it.
    pub fn into_class(self) -> Class {
        Framed::class(&Class::named("Text"), Arc::new(self), true)
    }

    /// The columns of its rows.
    pub fn fields(&self) -> Fields {
        self.row.fields()
    }

    /// Its delimiters, its escape and its word for null.
    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    /// Whether the column at `place` reads the usual spelling of its type as just that value.
    pub fn is_plain(&self, place: usize) -> bool {
        let (_, column) = self.row.column(place);
        column.shape == Shape::Plain && !(column.data_type == Type::Timestamp && self.scalars.has_formats())
    }

    /// Reads the text of the column at `place`.
    pub fn read_column<'a>(&self, place: usize, text: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        let (name, column) = self.row.column(place);
        self.read_value(name, column, text, 1, losses)
    }

    /// Takes a whole row that has too few fields or too many.
    pub fn check_uneven(&self, row: &[u8], losses: &Losses) -> Result<()> {
        let width = self.fields().len();
        self.check_width(&self.dialect.fields(row, 0, width)?, width, None, losses)
    }

    /// Whether we wrote the rows, and so each has all its fields.
    pub fn is_ours(&self) -> bool {
        self.is_ours
    }

    /// Whether a field holds nothing that could be lost.
    pub fn is_blank(&self, field: &[u8]) -> bool {
        field.is_empty() || field == self.dialect.null
    }

    fn check_width(
        &self,
        pieces: &[&[u8]],
        width: usize,
        column: Option<&str>,
        losses: &Losses,
    ) -> Result<()> {
        if self.is_ours && pieces.len() != width {
            return Err(Error::corrupt(format!(
                "it has {} fields, but the header says {width}",
                pieces.len()
            )));
        }
        let mut extras = pieces.iter().enumerate().skip(width).filter(|(_, piece)| !self.is_blank(piece));
        extras.try_for_each(|(place, piece)| super::report_extra(piece, place, column, losses))
    }

    /// `column` is the one that the struct is in, unless it is the whole row.
    fn read_struct<'a>(
        &self,
        column: Option<&str>,
        wanted: &HiveType,
        text: &'a [u8],
        level: usize,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let fields = wanted.fields();
        let pieces = self.dialect.fields(text, level, fields.len())?;
        let read = |place| {
            let (name, own) = wanted.column(place);
            self.read_rest(column.unwrap_or(name), own, pieces.get(place).copied(), level + 1, losses)
        };
        let values = (0..fields.len()).map(read).collect::<Result<_>>()?;
        self.check_width(&pieces, fields.len(), column, losses)?;
        Ok(Value::Row(fields, values))
    }

    fn read_value<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        text: &'a [u8],
        level: usize,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let items = || {
            self.dialect
                .delimiter(level)
                .map(|between| self.dialect.split(text, between).filter(|_| !text.is_empty()))
        };
        Ok(match &wanted.shape {
            _ if text == self.dialect.null => Value::Null,
            Shape::Struct(_) => self.read_struct(Some(name), wanted, text, level, losses)?,
            Shape::List(item) => Value::List(
                items()?
                    .map(|text| self.read_value(name, item, text, level + 1, losses))
                    .collect::<Result<_>>()?,
            ),
            Shape::Map(key_type, value_type) => {
                let pairs = items()?.map(|entry| {
                    let (key, value) = self.split_once(entry, level + 1)?;
                    Ok((
                        self.read_value(name, key_type, key, level + 2, losses)?,
                        self.read_rest(name, value_type, value, level + 2, losses)?,
                    ))
                });
                let pairs = pairs.collect::<Result<_>>()?;
                if self.is_ours { Value::Map(pairs) } else { super::map(pairs, name, losses)? }
            }
            Shape::Union(choices) => {
                let (tag, value) = self.split_once(text, level)?;
                match str::from_utf8(tag)
                    .ok()
                    .and_then(|tag| tag.parse().ok())
                    .filter(|&tag: &usize| tag < choices.len())
                {
                    Some(tag) => {
                        wanted.union(tag, self.read_rest(name, &choices[tag], value, level + 1, losses)?)
                    }
                    None if text.is_empty() => Value::Null,
                    None => {
                        losses.report(
                            LossKind::Unparsable,
                            name,
                            format_args!("{} has no tag of the union", Shown(text)),
                        )?;
                        Value::Null
                    }
                }
            }
            _ => match self.dialect.unescape(text) {
                Cow::Borrowed(text) => self.scalars.read(name, wanted, text, losses)?,
                Cow::Owned(text) => self.scalars.read(name, wanted, &text, losses)?.into_owned(),
            },
        })
    }

    fn split_once<'a>(&self, text: &'a [u8], level: usize) -> Result<(&'a [u8], Option<&'a [u8]>)> {
        let first = self.dialect.split(text, self.dialect.delimiter(level)?).next().unwrap_or_default();
        Ok((first, text.get(first.len() + 1..)))
    }

    fn read_rest<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        text: Option<&'a [u8]>,
        level: usize,
        losses: &Losses,
    ) -> Result<Value<'a>> {
        text.map_or(Ok(Value::Null), |text| self.read_value(name, wanted, text, level, losses))
    }

    /// Appends the text of the column at `place`.
    pub fn write_column(&self, place: usize, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.write_field(&self.row, place, value, 1, out)
    }

    fn write_field(
        &self,
        row: &HiveType,
        place: usize,
        value: &Value<'_>,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (name, column) = row.column(place);
        self.write_value(column, value, level, out)
            .map_err(|error| error.context(format_args!("column {name}")))
    }

    fn write_struct(
        &self,
        row: &HiveType,
        values: &[Value<'_>],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.write_all(values.iter().enumerate(), level, out, |(place, value), out| {
            self.write_field(row, place, value, level + 1, out)
        })
    }

    fn write_all<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        level: usize,
        out: &mut Vec<u8>,
        write: impl Fn(T, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let delimiter = self.dialect.delimiter(level)?;
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            out.extend((index > 0).then_some(delimiter));
            write(item, out)
        })
    }

    fn write_value(
        &self,
        wanted: &HiveType,
        value: &Value<'_>,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        match (&wanted.shape, value) {
            (_, Value::Null) => {
                out.extend_from_slice(&self.dialect.null);
                return Ok(());
            }
            (Shape::Struct(types), Value::Row(_, values)) if types.len() == values.len() => {
                self.write_struct(wanted, values, level, out)?
            }
            (Shape::List(item), Value::List(items)) => {
                self.write_all(items, level, out, |value, out| {
                    self.write_value(item, value, level + 1, out)
                })?;
            }
            (Shape::Map(key_type, value_type), Value::Map(pairs)) => {
                self.write_all(pairs, level, out, |(key, value), out| {
                    self.write_value(key_type, key, level + 2, out)?;
                    out.push(self.dialect.delimiter(level + 1)?);
                    self.write_value(value_type, value, level + 2, out)
                })?
            }
            (Shape::Union(choices), Value::Row(_, values)) if choices.len() == values.len() => {
                let mut present = values.iter().enumerate().filter(|(_, value)| **value != Value::Null);
                let (tag, chosen) = present.next().unwrap_or((0, &Value::Null));
                present.next().map_or(Ok(()), |_| Err(value.mismatch("a union, which holds one value")))?;
                out.extend(tag.to_string().bytes().chain([self.dialect.delimiter(level)?]));
                self.write_value(&choices[tag], chosen, level + 1, out)?;
            }
            (Shape::Struct(_) | Shape::List(_) | Shape::Map(..) | Shape::Union(_), _) => {
                return Err(value.mismatch(&wanted.data_type));
            }
            _ => {
                match value {
                    _ if wanted.data_type == Type::Any => value.write_json(out),
                    // Spark reads a timestamp with a zone as null.
                    Value::Timestamp(moment) | Value::Instant(moment) => write_timestamp(out, *moment),
                    _ => value.write_plain(out),
                }
                self.dialect.escape(out, start)?;
            }
        }

        let reads_as_empty = out.len() == start && matches!(value, Value::List(items) if !items.is_empty());
        if reads_as_empty || out[start..] == self.dialect.null {
            return Err(value
                .mismatch("Hive text, where it would read back as null or empty")
                .hint("Parquet and JSONL can hold it"));
        }
        Ok(())
    }

    /// Appends a whole row, without a length.
    pub fn write_row(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Row(_, values)
                if values.len() == self.fields().len() && self.dialect.long_delimiter.is_none() =>
            {
                self.write_struct(&self.row, values, 0, out)
            }
            _ => Err(value.mismatch(&self.row.data_type)),
        }
    }
}

impl Content for HiveText {
    fn data_type(&self) -> Type {
        self.row.data_type.clone()
    }

    fn decode<'a>(&self, content: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        self.read_struct(None, &self.row, content, 0, losses)
    }

    fn encode(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.write_row(value, out)
    }

    fn check(&self, content: &[u8]) -> Result<()> {
        // Any text is a row to Hive.
        if self.is_ours { self.decode(content, &Losses::default()).map(drop) } else { Ok(()) }
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
