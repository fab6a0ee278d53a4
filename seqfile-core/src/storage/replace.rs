//! What may be written over.

use super::{Entry, EntryKind, Location};
use crate::{Error, ErrorKind, Result};

/// Gives the kind of what is at `location`, or an error if that may not be written over.
pub(super) fn check_free(location: &Location, replace: bool) -> Result<Option<EntryKind>> {
    let refuse = |cause: String| Err(Error::new(ErrorKind::Exists, cause).in_file(location));
    match location.stat()?.map(|entry| entry.kind()) {
        kind @ (None | Some(EntryKind::Stream)) => Ok(kind),
        _ if !replace => refuse("the output exists already; use --force to replace it".into()),
        Some(EntryKind::Folder) => match find_foreign_file(location)? {
            Some(file) => {
                refuse(format!("the folder is not job output, as it holds {file}; remove it yourself"))
            }
            None => Ok(Some(EntryKind::Folder)),
        },
        kind => Ok(kind),
    }
}

/// Finds something in the tree that no Hadoop, Hive or Spark job would have written.
fn find_foreign_file(folder: &Location) -> Result<Option<Location>> {
    let entries = folder.list()?;
    let has = |name: &str| entries.iter().any(|entry| entry.name() == name);
    let is_from_job = |entry: &Entry| {
        let name = entry.name().to_string_lossy();
        let is_hive_bucket =
            name.split_once('_').is_some_and(|(task, _)| task.len() == 6 && task.parse::<u32>().is_ok());
        let number = ["part-r-", "part-m-", "part-"].iter().find_map(|start| name.strip_prefix(start));
        let is_part =
            number.and_then(|number| number.get(..5)).is_some_and(|digits| digits.parse::<u32>().is_ok());
        let is_map_file = (name == "data" || name == "index") && has("data") && has("index");
        let is_sidecar = name.starts_with('.') && name.ends_with(".crc");
        is_part || name == "_SUCCESS" || is_hive_bucket || is_map_file || is_sidecar
    };

    for entry in &entries {
        let place = folder.join(entry.name());
        let foreign = match entry.kind() {
            EntryKind::Folder if entry.name().as_encoded_bytes().starts_with(b"_temporary") => None,
            EntryKind::Folder if !entry.is_link() => find_foreign_file(&place)?,
            _ => (!is_from_job(entry)).then_some(place),
        };
        if foreign.is_some() {
            return Ok(foreign);
        }
    }
    Ok(None)
}
