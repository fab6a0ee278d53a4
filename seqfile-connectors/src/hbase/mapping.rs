//! How a record becomes the cells of a row.

use std::borrow::Cow;

use seqfile_core::class::DataInput;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::stream::KeyRole;
use seqfile_core::{Class, Error, Record, Result, Schema};
use seqfile_formats::hbase::{self, Cell, CellType};
use seqfile_formats::spec::{has_counted_keys, stored};

use super::rows::MAX_ROW_SIZE;
use super::table::Families;
use super::to_bytes::to_bytes;

/// The user's wishes, before they meet a schema.
#[derive(Debug, Clone, Default)]
pub struct Wishes {
    pub row_field: Option<String>,
    pub family: Option<Vec<u8>>,
    pub columns: Vec<(String, Column)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column {
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
}

/// One record's changes to the table.
pub struct Row<'a> {
    pub key: Cow<'a, [u8]>,
    pub changes: Vec<Change<'a>>,
}

pub struct Change<'a> {
    pub kind: CellType,
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
    /// Without one, the server takes its own time.
    pub timestamp: Option<i64>,
    pub value: Value<'a>,
    pub data_type: &'a Type,
}

impl Change<'_> {
    pub fn column(&self) -> Column {
        Column { family: self.family.into(), qualifier: self.qualifier.into() }
    }
}

pub enum Mapping {
    /// The values are HBase's own Results, which name their cells.
    Results,
    Fields(Placing),
}

/// Where the fields of a value go, and after them the partition columns. A value that is not a row counts as one
/// field, named `value`.
pub struct Placing {
    fields: Vec<(Field, Option<Column>)>,
    /// How many of them the value has.
    value_width: usize,
    /// Without one, the record's key is the row's.
    row_field: Option<usize>,
    /// Whether whole records are stored, so that one which leaves no cell would be lost.
    needs_a_cell: bool,
}

impl Mapping {
    pub fn new(schema: &Schema, wishes: &Wishes, is_increment: bool) -> Result<Self> {
        let has_columns = wishes.family.is_some() || !wishes.columns.is_empty();
        if schema.value().name() == hbase::RESULT_CLASS {
            return match has_columns || wishes.row_field.is_some() {
                true => Err(Error::usage("an HBase Export names its own rows and columns")
                    .suggest("leave out {row}, {family} and {column}")),
                false => Ok(Self::Results),
            };
        }
        if !has_columns {
            return Err(Error::usage("these records are not an HBase Export")
                .suggest("say where they go with {family} or {column}"));
        }
        Placing::new(schema, wishes, is_increment).map(Self::Fields)
    }

    /// The families that are known before any record is read.
    pub fn families(&self) -> Families {
        let Self::Fields(placing) = self else { return Families::new() };
        placing.fields.iter().filter_map(|(_, column)| Some(column.as_ref()?.family.clone())).collect()
    }

    pub fn is_keyed_by_key(&self) -> bool {
        !matches!(self, Self::Fields(Placing { row_field: Some(_), .. }))
    }

    /// Calls `visit` with the row that `record` stands for.
    pub fn with_row(&self, record: Record<'_>, visit: impl FnOnce(Row<'_>) -> Result<()>) -> Result<()> {
        if let Self::Fields(placing) = self {
            return visit(placing.row(record)?);
        }
        let key = DataInput::read_all(record.key(), |input| input.bytes())?;
        let cells = hbase::decode_result(record.value())?;
        let changes = cells.iter().map(|cell| change(key, cell)).collect::<Result<_>>()?;
        visit(checked_row(key.into(), changes)?)
    }
}

impl Placing {
    fn new(schema: &Schema, wishes: &Wishes, is_increment: bool) -> Result<Self> {
        let mut fields = match schema.value().data_type() {
            Type::Row(fields) => fields.to_vec(),
            other => vec![Field::new("value", other)],
        };
        let value_width = fields.len();
        for (place, (name, _)) in schema.partition().iter().enumerate() {
            fields.push(Field::new(name, schema.partition_type(place).cloned().unwrap_or(Type::String)));
        }
        let row_field = find_row_field(schema, &fields, wishes.row_field.as_ref())?;

        // A partition's value is no amount.
        let in_family = |(place, field): (usize, &Field)| {
            let is_cell = Some(place) != row_field && !(is_increment && place >= value_width);
            Some(Column {
                family: wishes.family.clone().filter(|_| is_cell)?,
                qualifier: field.name().into(),
            })
        };
        let mut columns: Vec<_> = fields.iter().enumerate().map(in_family).collect();
        for (place, (name, column)) in wishes.columns.iter().enumerate() {
            if wishes.columns[..place].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::usage(format!("the field '{name}' is given two columns")));
            }
            columns[position(name, &fields)?] = Some(column.clone());
        }
        check_distinct(&columns)?;

        let needs_a_cell = wishes.family.is_some() && !is_increment;
        Ok(Self { fields: fields.into_iter().zip(columns).collect(), value_width, row_field, needs_a_cell })
    }

    fn row<'a>(&'a self, record: Record<'a>) -> Result<Row<'a>> {
        let schema = record.schema();
        let values = self.values(record)?;
        let key = match self.row_field {
            Some(place) => to_bytes(values[place].clone(), self.fields[place].0.data_type()),
            None => to_bytes(decode(schema.key(), record.key())?, &schema.key().data_type()),
        };

        let changes = values.into_iter().zip(&self.fields).filter_map(|(value, (field, column))| {
            let Column { family, qualifier } = column.as_ref()?;
            let kind = if value == Value::Null { CellType::DeleteColumn } else { CellType::Put };
            Some(Change { kind, family, qualifier, timestamp: None, value, data_type: field.data_type() })
        });
        let row = checked_row(key.unwrap_or_default(), changes.collect())?;
        if self.needs_a_cell && row.changes.iter().all(|change| change.kind != CellType::Put) {
            let cause =
                format!("the record has only nulls, so there would be no row '{}'", row.key.escape_ascii());
            return Err(Error::value(cause).suggest(
                "give the field of {row} a cell too with {column}, or leave the record out with {where}",
            ));
        }
        Ok(row)
    }

    fn values<'a>(&self, record: Record<'a>) -> Result<Vec<Value<'a>>> {
        let schema = record.schema();
        let mut values = match decode(schema.value(), record.value())? {
            Value::Row(_, values) if schema.value().data_type() != Type::Any => values,
            value => vec![value],
        };
        values.resize(self.value_width, Value::Null);

        let ours = &self.fields[self.value_width..];
        let theirs = schema.partition();
        if !ours.iter().map(|(field, _)| field.name()).eq(theirs.iter().map(|(name, _)| name)) {
            return Err(Error::value("its partition folders are not named as the first input's are"));
        }
        for ((field, _), (_, text)) in ours.iter().zip(theirs) {
            values.push(text.as_ref().map_or(Ok(Value::Null), |text| Value::parse(text, field.data_type()))?);
        }
        Ok(values)
    }
}

/// The place of the field that keys the rows, unless the record's key does.
fn find_row_field(schema: &Schema, fields: &[Field], wanted: Option<&String>) -> Result<Option<usize>> {
    // In some formats, a table's row numbers look like any other key.
    let may_be_numbered = schema.key().data_type() == Type::Int64
        && matches!(schema.value().data_type(), Type::Row(_) | Type::Any)
        && stored::key_columns(schema).is_empty();
    let key = if position("key", fields).is_ok() { "_key" } else { "key" };

    match wanted {
        Some(name) if name == key => Ok(None),
        Some(name) => position(name, fields).map(Some),
        None if may_be_numbered || has_counted_keys(schema) || schema.key_role() == KeyRole::Blank => {
            let cause = "the records' keys may be only their numbers, under which unrelated rows would meet";
            Err(Error::usage(cause).suggest("name the row key with {row}").hint(format_args!(
                "the fields are {:.400}, and {key} is the record's own key",
                names(fields)
            )))
        }
        None => Ok(None),
    }
}

/// Text need not be UTF-8 to go into a cell.
fn decode<'a>(class: &Class, bytes: &'a [u8]) -> Result<Value<'a>> {
    match class.decode(bytes) {
        Err(_) if class.is_text() && class.data_type() == Type::String => {
            Ok(Value::Bytes(class.content(bytes)?.into()))
        }
        decoded => decoded,
    }
}

fn change<'a>(row: &[u8], cell: &'a Cell) -> Result<Change<'a>> {
    if cell.row() != row {
        return Err(Error::value(format!(
            "the record of row '{}' holds a cell of another row",
            row.escape_ascii()
        )));
    }
    if cell.timestamp() < 0 {
        return Err(Error::value(format!("the timestamp {} is negative", cell.timestamp())));
    }
    if !cell.tags().is_empty() {
        let error =
            Error::unsupported("a cell has tags, such as a visibility label, which the gateway would drop");
        return Err(error.hint("load this file with HBase's own Import"));
    }

    Ok(Change {
        kind: cell.cell_type(),
        family: cell.family(),
        qualifier: cell.qualifier(),
        timestamp: Some(cell.timestamp()),
        value: Value::Bytes(cell.value().into()),
        data_type: &Type::Bytes,
    })
}

fn checked_row<'a>(key: Cow<'a, [u8]>, changes: Vec<Change<'a>>) -> Result<Row<'a>> {
    match key.len() {
        0 => Err(Error::value("the row key is empty").suggest("to take it from a field, give {row}")),
        1..=MAX_ROW_SIZE => Ok(Row { key, changes }),
        size => Err(Error::value(format!("the row key has {size} bytes, and HBase takes {MAX_ROW_SIZE}"))),
    }
}

fn check_distinct(columns: &[Option<Column>]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match columns.iter().flatten().find(|column| !seen.insert((&column.family, &column.qualifier))) {
        Some(Column { family, qualifier }) => Err(Error::usage(format!(
            "two fields go to the column {}:{}",
            family.escape_ascii(),
            qualifier.escape_ascii()
        ))),
        None => Ok(()),
    }
}

fn position(name: &str, fields: &[Field]) -> Result<usize> {
    let found = fields.iter().position(|field| field.name() == name);
    found.ok_or_else(|| Error::usage(format!("there is no field '{name}', only {}", names(fields))))
}

fn names(fields: &[Field]) -> String {
    fields.iter().map(Field::name).collect::<Vec<_>>().join(", ")
}
