//! One file that a listing found.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_hive::folders::parse_partition;
use seqfile_hive::rows::PlaceInTable;
use seqfile_hive::table::RowFormat;

use super::acid::PlaceInPartition;

/// One file to read. It prints as its path or URL.
#[derive(Debug, Clone)]
pub struct InputFile {
    /// `None` for standard input.
    pub(crate) location: Option<Location>,
    pub(crate) entry: Entry,
    /// Where the records end, if Flink or a streaming Hive says that the rest is to be ignored.
    pub(crate) valid_length: Option<u64>,
    /// The MapFile folder whose `data` this is.
    pub(crate) map_file: Option<Location>,
    /// The path from the folder that was named, or from the fixed part of a glob.
    pub(crate) relative_path: PathBuf,
    pub(super) is_named_outright: bool,
    pub(crate) table: Option<Arc<PlaceInTable>>,
    /// Set if other files may update or delete its rows.
    pub(crate) acid: Option<PlaceInPartition>,
}

impl InputFile {
    pub(super) fn new(location: Option<Location>, entry: Entry, relative_path: PathBuf) -> Self {
        Self {
            location,
            entry,
            valid_length: None,
            map_file: None,
            relative_path,
            is_named_outright: false,
            table: None,
            acid: None,
        }
    }

    /// The path or URL; `-` for standard input.
    pub fn path(&self) -> &Path {
        self.location.as_ref().map_or(Path::new("-"), Location::path)
    }

    /// Whether its own path was given, and not a folder or a glob.
    pub fn is_named_outright(&self) -> bool {
        self.is_named_outright
    }

    /// Whether it belongs to a Hive table.
    pub fn is_in_table(&self) -> bool {
        self.table.is_some()
    }

    /// Whether it belongs to an Iceberg or Delta table. Its path alone then does not give its rows.
    pub fn is_in_lake(&self) -> bool {
        self.table.as_ref().is_some_and(|place| place.projection.is_some())
    }

    /// The size in bytes, unless it is a pipe.
    pub fn size(&self) -> Option<u64> {
        (self.entry.kind() == EntryKind::File)
            .then(|| self.entry.size().min(self.valid_length.unwrap_or(u64::MAX)))
    }

    /// A condition that holds for its partition alone, if it is in a partition of a Hive table.
    pub fn partition_condition(&self) -> Option<String> {
        let equality = |(name, value): &(String, Option<String>)| match value {
            Some(text) => format!("`{}` = '{}'", name.replace('`', "``"), text.replace('\'', "''")),
            None => format!("`{}` IS NULL", name.replace('`', "``")),
        };
        self.table.as_ref()?.partition.iter().map(equality).reduce(|all, next| format!("{all} AND {next}"))
    }

    pub(crate) fn is_distant(&self) -> bool {
        self.location.as_ref().is_some_and(Location::is_distant)
    }

    /// The `index` beside it, if it is the `data` of a MapFile that has one.
    pub(super) fn index(&self) -> Result<Option<Location>> {
        let Some(index) = self.map_file.as_ref().map(|folder| folder.join("index")) else { return Ok(None) };
        Ok(index.stat()?.map(|_| index))
    }

    /// How it holds its rows, if it belongs to a Hive table.
    pub(crate) fn row_format(&self) -> Option<&RowFormat> {
        self.table.as_ref().map(|place| &*place.format)
    }

    /// The names and values of the folders in its path that Hive would take for partitions.
    pub(super) fn partition_folders(&self) -> Vec<(String, Option<String>)> {
        self.path()
            .parent()
            .into_iter()
            .flatten()
            .filter_map(|folder| parse_partition(folder.to_str()?))
            .collect()
    }
}

impl fmt::Display for InputFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => location.fmt(f),
            None => f.write_str("standard input"),
        }
    }
}
