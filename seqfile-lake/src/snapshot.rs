//! A table at one moment, whatever its format.

use std::path::{Component, Path};

use seqfile_core::model::Value;
use seqfile_core::{Error, Result};
use seqfile_table::TableField;

/// The columns and the files of a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    /// All columns, those of partitions too.
    pub columns: Vec<TableField>,
    /// The columns by whose plain values new files are partitioned.
    pub partition_columns: Vec<String>,
    /// The files whose rows count.
    pub files: Vec<DataFile>,
    /// What its owner says of the table.
    pub comment: Option<String>,
    /// The [mark](crate::Change::mark) of the last of our commits.
    pub mark: Option<String>,
}

/// One Parquet file of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct DataFile {
    /// Where it is.
    pub path: FilePath,
    /// How many bytes it takes.
    pub size: u64,
    /// The columns in which all its rows have one value, each with that value.
    ///
    /// Delta may give a [`Value::Timestamp`] for a column of instants: a wall clock in the writer's zone.
    pub partition: Vec<(String, Value<'static>)>,
}

/// Where a file of a table is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilePath {
    /// Its path from the table's folder, which it cannot leave.
    Inside(String),
    /// An absolute path or a URL.
    Outside(String),
}

impl FilePath {
    pub(crate) fn inside(path: &str) -> Result<Self> {
        let is_name = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if path.is_empty() || !Path::new(path).components().all(is_name) {
            return Err(Error::corrupt(format!(
                "the table names the file '{path:.200}', which leads out of its folder"
            )));
        }
        Ok(Self::Inside(path.into()))
    }
}
