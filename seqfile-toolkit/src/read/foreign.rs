//! Folders whose files, read one by one, are not the rows that they stand for.

use seqfile_core::storage::{Entry, Location};
use seqfile_core::{Error, Result};

/// Refuses a folder with these `hidden` entries if only its own metadata says what it holds.
pub fn refuse_foreign(folder: &Location, hidden: &[Entry]) -> Result<()> {
    let has = |name: &str| hidden.iter().any(|entry| entry.name() == name);
    let (kind, way_out) = match () {
        () if has("_delta_log") => ("a Delta table without a commit", "let its writer finish"),
        () if has(".hoodie") => ("a Hudi table", "have Spark copy it"),
        () if has("_spark_metadata") => (
            "the output of a Spark stream",
            "have Spark copy it or, if all its files were committed, name them with a glob",
        ),
        () => return Ok(()),
    };
    Err(Error::unsupported(format!("this is {kind}, which is not supported")).hint(way_out).in_file(folder))
}
