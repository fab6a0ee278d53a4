//! The metadata of Iceberg and Delta tables: which files a table has, and the commit that changes them.
//!
//! The rows are in Parquet files, which this crate neither reads nor writes. To read a table, take its
//! [`Snapshot`]. To change one, open it as a [`Target`], write files with the columns that it declares, and hand
//! them to its [`Commit`](seqfile_table::written::Commit).
//!
//! This crate serves `seqfile-toolkit`, and its API is not for keeps.

mod columns;
mod delta;
mod folder;
mod iceberg;
mod json;
mod snapshot;
mod target;
#[cfg(test)]
mod tests;

use std::fmt;

use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_core::{ErrorKind, Result};

pub use folder::TableFolder;
pub use iceberg::{Catalog, is_metadata_file, read_metadata_file};
pub use snapshot::{DataFile, FilePath, Snapshot};
pub use target::{Change, Target};

/// A way of saying which Parquet files make up a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    /// Apache Iceberg: versions 1 and 2 are read, and version 2 is written.
    Iceberg,
    /// Delta Lake.
    Delta,
}

impl TableFormat {
    /// The table format that an output of `format` is in, if any.
    pub fn of(format: seqfile_formats::Format) -> Option<Self> {
        match format {
            seqfile_formats::Format::Iceberg => Some(Self::Iceberg),
            seqfile_formats::Format::Delta => Some(Self::Delta),
            _ => None,
        }
    }

    /// The format of the table in `folder`, which holds these `entries`, if it is one.
    pub fn of_folder(folder: &Location, entries: &[Entry]) -> Result<Option<Self>> {
        for (format, name) in [(Self::Delta, delta::LOG_FOLDER), (Self::Iceberg, iceberg::METADATA_FOLDER)] {
            if !entries.iter().any(|entry| entry.name() == name && entry.kind() == EntryKind::Folder) {
                continue;
            }
            let is_metadata = |file: &Entry| match format {
                Self::Delta => !file.is_hidden(),
                Self::Iceberg => is_metadata_file(&file.name().to_string_lossy()),
            };
            if folder.join(name).list()?.iter().any(is_metadata) {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }

    /// Like [`of_folder`](Self::of_folder), for a folder that need not be listed.
    pub fn at(folder: &Location) -> Result<Option<Self>> {
        let mut entries = Vec::new();
        for name in [delta::LOG_FOLDER, iceberg::METADATA_FOLDER] {
            entries.extend(folder.join(name).stat()?.map(|entry| Entry::new(name, entry.kind(), 0)));
        }
        Self::of_folder(folder, &entries)
    }

    /// The table in `folder` as it is now. What cannot be read exactly is refused by name.
    pub fn read(self, folder: &Location) -> Result<Snapshot> {
        let snapshot = match self {
            Self::Iceberg => iceberg::read(folder),
            Self::Delta => delta::read(folder),
        };
        snapshot.map_err(|error| match error.kind() {
            ErrorKind::Unsupported => error.in_file(folder),
            _ => error.context(format_args!("as {}", self.a_table())).in_file(folder),
        })
    }

    /// The table in `folder`, or the place for a new one. Nothing is changed yet. A catalog is only for Iceberg.
    pub fn open(self, folder: TableFolder, catalog: Option<Catalog>) -> Result<Box<dyn Target>> {
        let name = folder.location().to_string();
        let target = match self {
            Self::Iceberg => iceberg::open(folder, catalog),
            Self::Delta => delta::open(folder),
        };
        target.map_err(|error| error.in_file(name))
    }

    /// The words for one of its tables in a message.
    pub fn a_table(self) -> &'static str {
        if self == Self::Iceberg { "an Iceberg table" } else { "a Delta table" }
    }

    /// The folder in a table's own that is to hold its files.
    pub fn data_folder(self) -> &'static str {
        if self == Self::Iceberg { "data" } else { "" }
    }

    /// Whether a file is to hold the partition columns too.
    pub fn stores_partition_columns(self) -> bool {
        self == Self::Iceberg
    }

    /// Whether a partition can be that of the empty string, apart from that of null.
    pub fn has_empty_partitions(self) -> bool {
        self == Self::Iceberg
    }
}

impl fmt::Display for TableFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
