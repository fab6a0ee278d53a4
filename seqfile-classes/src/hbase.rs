//! The records of HBase's Export: a row key in an ImmutableBytesWritable, and the row's cells in a Result.

use std::sync::LazyLock;

use prost::Message;
use seqfile_core::class::{DataInput, Serialization, utf8};
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::{Class, Error, Result, Schema};

use crate::known::{fields, read_leb};

/// The class of an Export file's keys, which is stored like a BytesWritable.
pub const ROW_KEY_CLASS: &str = "org.apache.hadoop.hbase.io.ImmutableBytesWritable";

/// The class of an Export file's values.
pub const RESULT_CLASS: &str = "org.apache.hadoop.hbase.client.Result";

/// Whether a cell is data or a delete marker. Each has the number that HBase stores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellType {
    /// Data.
    Put = 4,
    /// Deletes one version of a column.
    Delete = 8,
    /// Deletes one version of all columns of a family.
    DeleteFamilyVersion = 10,
    /// Deletes a column's versions up to the timestamp.
    DeleteColumn = 12,
    /// Deletes a family's versions up to the timestamp.
    DeleteFamily = 14,
}

const CELL_TYPES: [(CellType, &str); 5] = [
    (CellType::Put, "put"),
    (CellType::Delete, "delete"),
    (CellType::DeleteFamilyVersion, "delete_family_version"),
    (CellType::DeleteColumn, "delete_column"),
    (CellType::DeleteFamily, "delete_family"),
];

/// One version of one column of a row.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell(CellMessage);

/// HBase's protobuf message.
#[derive(Clone, PartialEq, Message)]
struct CellMessage {
    #[prost(bytes = "vec", required, tag = "1")]
    row: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "2")]
    family: Vec<u8>,
    #[prost(bytes = "vec", required, tag = "3")]
    qualifier: Vec<u8>,
    #[prost(int64, required, tag = "4")]
    timestamp: i64,
    #[prost(int32, required, tag = "5")]
    code: i32,
    #[prost(bytes = "vec", required, tag = "6")]
    value: Vec<u8>,
    #[prost(bytes = "vec", tag = "7")]
    tags: Vec<u8>,
}

impl Cell {
    /// A cell of data.
    pub fn new(row: Vec<u8>, family: Vec<u8>, qualifier: Vec<u8>, timestamp: i64, value: Vec<u8>) -> Self {
        Self(CellMessage {
            row,
            family,
            qualifier,
            timestamp,
            code: CellType::Put as i32,
            value,
            tags: Vec::new(),
        })
    }

    /// The same cell as another type.
    pub fn with_type(self, cell_type: CellType) -> Self {
        Self(CellMessage { code: cell_type as i32, ..self.0 })
    }

    /// The row key.
    pub fn row(&self) -> &[u8] {
        &self.0.row
    }

    /// The column family.
    pub fn family(&self) -> &[u8] {
        &self.0.family
    }

    /// The column's name in its family.
    pub fn qualifier(&self) -> &[u8] {
        &self.0.qualifier
    }

    /// The version: usually milliseconds since 1970.
    pub fn timestamp(&self) -> i64 {
        self.0.timestamp
    }

    /// Whether it is data or a delete marker.
    pub fn cell_type(&self) -> CellType {
        self.known_type().expect("types are checked when cells are read").0
    }

    /// The data.
    pub fn value(&self) -> &[u8] {
        &self.0.value
    }

    /// The serialized tags, such as visibility labels or a time to live.
    pub fn tags(&self) -> &[u8] {
        &self.0.tags
    }

    fn known_type(&self) -> Result<(CellType, &'static str)> {
        let found = CELL_TYPES.into_iter().find(|(cell_type, _)| *cell_type as i32 == self.0.code);
        found.ok_or_else(|| Error::corrupt(format!("a cell has the unknown type {}", self.0.code)))
    }
}

#[derive(Message)]
struct ResultMessage {
    #[prost(message, repeated, tag = "1")]
    cells: Vec<CellMessage>,
}

/// The schema of an Export file.
pub fn schema() -> Schema {
    let registry = crate::registry();
    Schema::new(registry.class(ROW_KEY_CLASS), registry.class(RESULT_CLASS))
}

/// The cells of a serialized Result, in the form of HBase 0.96 and later or in the one before.
pub fn decode_result(bytes: &[u8]) -> Result<Vec<Cell>> {
    let mut input = DataInput::new(bytes);
    let cells = match read_leb(&mut input) {
        Ok(length) if length == input.remaining().len() as u64 => ResultMessage::decode(input.remaining())
            .map_err(Error::corrupt)?
            .cells
            .into_iter()
            .map(Cell)
            .collect(),
        _ => DataInput::read_all(bytes, read_old_result)?,
    };
    cells.iter().try_for_each(|cell| cell.known_type().map(drop)).map(|()| cells)
}

/// Appends a Result in the form of HBase 0.96 and later.
pub fn encode_result(cells: Vec<Cell>, out: &mut Vec<u8>) {
    let cells = cells.into_iter().map(|cell| cell.0).collect();
    ResultMessage { cells }.encode_length_delimited(out).expect("a Vec takes every write");
}

fn read_old_result(input: &mut DataInput<'_>) -> Result<Vec<Cell>> {
    let mut input = DataInput::new(input.bytes()?);
    let mut cells = Vec::new();
    while !input.remaining().is_empty() {
        cells.push(DataInput::read_all(input.bytes()?, read_key_value)?);
    }
    Ok(cells)
}

fn read_key_value(input: &mut DataInput<'_>) -> Result<Cell> {
    let key_size = input.i32()?;
    let value_size = input.i32()?;
    let mut key = DataInput::new(input.take(input.count(key_size)?)?);
    let value = input.take(input.count(value_size)?)?.into();

    let row = key.u16().and_then(|size| key.take(size.into()))?.into();
    let family = key.u8().and_then(|size| key.take(size.into()))?.into();
    let qualifier = key.take(key.remaining().len().saturating_sub(9))?.into();
    Ok(Cell(CellMessage {
        row,
        family,
        qualifier,
        timestamp: key.i64()?,
        code: key.u8()?.into(),
        value,
        tags: Vec::new(),
    }))
}

pub(crate) fn classes() -> Vec<Class> {
    vec![Class::named("BytesWritable").with_name(ROW_KEY_CLASS), Class::new(RESULT_CLASS, ResultClass)]
}

static CELL: LazyLock<Fields> = LazyLock::new(|| {
    fields([
        ("row", Type::Bytes),
        ("family", Type::String),
        ("qualifier", Type::Bytes),
        ("timestamp", Type::Int64),
        ("type", Type::String),
        ("value", Type::Bytes),
        ("tags", Type::Bytes),
    ])
});
static RESULT: LazyLock<Fields> = LazyLock::new(|| fields([("cells", Type::list(Type::Row(CELL.clone())))]));

struct ResultClass;

impl Serialization for ResultClass {
    fn data_type(&self) -> Type {
        Type::Row(RESULT.clone())
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        let bytes = |bytes: Vec<u8>| Value::Bytes(bytes.into());
        let cells = decode_result(input.take_rest())?.into_iter().map(|cell| {
            let family = Value::String(utf8(&cell.0.family)?.to_owned().into());
            let name = Value::String(cell.known_type()?.1.into());
            let tags = if cell.0.tags.is_empty() { Value::Null } else { bytes(cell.0.tags) };
            let values = vec![
                bytes(cell.0.row),
                family,
                bytes(cell.0.qualifier),
                Value::Int(cell.0.timestamp),
                name,
                bytes(cell.0.value),
                tags,
            ];
            Ok(Value::Row(CELL.clone(), values))
        });
        Ok(Value::Row(RESULT.clone(), vec![Value::List(cells.collect::<Result<_>>()?)]))
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        use Value::{Bytes, Int, List, Row, String};

        let cell = |value: &Value<'_>| match value {
            Row(_, values)
                if let [
                    Bytes(row),
                    String(family),
                    Bytes(qualifier),
                    Int(time),
                    String(name),
                    Bytes(data),
                    tags,
                ] = &values[..] =>
            {
                let (cell_type, _) = CELL_TYPES.into_iter().find(|(_, known)| known == name)?;
                let cell = Cell::new(
                    row.to_vec(),
                    family.as_bytes().into(),
                    qualifier.to_vec(),
                    *time,
                    data.to_vec(),
                );
                let tags = if let Bytes(tags) = tags { tags.to_vec() } else { Vec::new() };
                Some(Cell(CellMessage { tags, ..cell.with_type(cell_type).0 }))
            }
            _ => None,
        };
        let cells = match value {
            Row(_, values) if let [List(cells)] = &values[..] => cells.iter().map(cell).collect(),
            _ => None,
        };
        cells.map(|cells| encode_result(cells, out)).ok_or_else(|| value.mismatch("an HBase Result"))
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        decode_result(input.take_rest()).map(drop)
    }
}
