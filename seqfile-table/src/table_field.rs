//! A column as a table format declares it, which outlives its name and its place in any one file.

use seqfile_core::model::{Field, Fields, Type};

/// A column of an Iceberg or Delta table, or a part of one.
#[derive(Debug, Clone, PartialEq)]
pub struct TableField {
    /// Its name now.
    pub name: String,
    /// Its type now. A file may hold a narrower one.
    pub data_type: Type,
    /// The number by which files know it, in a format that has such numbers.
    pub id: Option<i32>,
    /// The names by which files without numbers know it.
    pub stored_names: Vec<String>,
    /// What its owner says of it.
    pub comment: Option<String>,
    /// A struct's fields, a list's element, or a map's key and value.
    pub parts: Vec<TableField>,
}

impl TableField {
    /// A field that has no numbers yet, and that files know by its name.
    pub fn new(name: &str, data_type: &Type) -> Self {
        let parts = match data_type {
            Type::List(item) => vec![Self::new("element", item)],
            Type::Map(key, value) => vec![Self::new("key", key), Self::new("value", value)],
            Type::Row(fields) => {
                fields.iter().map(|field| Self::new(field.name(), field.data_type())).collect()
            }
            _ => Vec::new(),
        };
        Self::of_parts(name, data_type.clone(), parts)
    }

    /// Like [`new`](Self::new), where the parts are made already.
    pub fn of_parts(name: &str, data_type: Type, parts: Vec<Self>) -> Self {
        Self { name: name.into(), data_type, id: None, stored_names: vec![name.into()], comment: None, parts }
    }

    /// The names and types of `fields`.
    pub fn plain(fields: &[Self]) -> Fields {
        fields.iter().map(|field| Field::new(&field.name, field.data_type.clone())).collect()
    }
}

/// What a table asks of one of its files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Projection {
    /// The columns to give. One that the file lacks is null.
    pub columns: Vec<TableField>,
    /// The names of those that the file must have, as null would be wrong for them.
    pub required: Vec<String>,
}
