//! Apache Iceberg. A metadata file names the current snapshot, whose manifest list names manifests, which name files.

mod avro;
mod catalog;
mod commit;
mod login;
mod manifest;
mod manifest_list;
mod metadata;
mod paths;
mod schema;
mod table;
mod update;
mod values;

use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};

pub use catalog::Catalog;
pub use commit::open;
pub use metadata::is_metadata_file;

use crate::Snapshot;
use crate::json::{self, Json};

pub const METADATA_FOLDER: &str = "metadata";

pub fn read(folder: &Location) -> Result<Snapshot> {
    let newest = metadata::Versions::of(folder)?.newest(folder)?;
    read_snapshot(folder, newest.ok_or_else(|| json::lacks("version"))?.json)
}

/// The folder of the table that has this metadata `file`, and the table as that describes it.
pub fn read_metadata_file(file: &Location) -> Result<(Location, Snapshot)> {
    let folder = file.sibling("").sibling("");
    let snapshot = read_snapshot(&folder, metadata::read_json(file)?).map_err(|error| error.in_file(file))?;
    Ok((folder, snapshot))
}

fn read_snapshot(folder: &Location, metadata: Json) -> Result<Snapshot> {
    let table = table::Table::read(folder, metadata)?;
    if !table.paths.is_at(folder) {
        log::warn!(
            "{folder}: the table was written at {}, where other programs will look for its files",
            table.paths.root()
        );
    }
    Ok(table.snapshot)
}

fn unreadable(what: &str) -> Error {
    Error::unsupported(format!("the Iceberg table has {what}, which is not supported"))
        .hint("have Spark copy it")
}
