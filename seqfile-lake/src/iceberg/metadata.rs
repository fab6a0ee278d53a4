//! Finding a table's current metadata file without a catalog.
//!
//! A table that lives in its folder numbers them `v1`, `v2` and so on. A catalog names them `00001-UUID`, and alone knows
//! which one counts. We take the file that follows on from all its rivals, and refuse to choose if none does.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};

use super::METADATA_FOLDER;
use crate::folder::{entries, read_all};
use crate::json::{self, Json};

/// Whether a file of this name describes an Iceberg table.
pub fn is_metadata_file(name: &str) -> bool {
    !name.starts_with('.') && name.trim_end_matches(".gz").ends_with(".metadata.json")
}

/// A metadata file that was read.
pub struct Version {
    pub name: String,
    pub json: Json,
}

/// The names of the files that could be the current one.
#[derive(Default, PartialEq)]
pub struct Versions {
    /// The highest of the `vN`, with its number.
    pub last_in_folder: Option<(u32, String)>,
    /// Those of a catalog that have the highest number, and the one that was written last.
    of_catalog: Vec<String>,
}

impl Versions {
    pub fn of(folder: &Location) -> Result<Self> {
        let mut versions = Self::default();
        let mut of_catalog = Vec::new();
        for entry in entries(&folder.join(METADATA_FOLDER))? {
            let name = entry.name().to_string_lossy().into_owned();
            if !is_metadata_file(&name) {
                continue;
            }
            let stem = name.split(['.', '-']).next().unwrap_or_default();
            if let Some(number) = stem.strip_prefix('v').and_then(|digits| digits.parse().ok()) {
                versions.last_in_folder = versions.last_in_folder.take().max(Some((number, name)));
            } else if let Some(number) =
                stem.parse::<u32>().ok().filter(|_| name[stem.len()..].starts_with('-') && stem.len() < 8)
            {
                of_catalog.push((number, entry.modified(), name));
            }
        }

        let highest = of_catalog.iter().map(|(number, ..)| *number).max();
        let latest = of_catalog.iter().map(|(number, time, _)| (*time, *number)).max();
        of_catalog.retain(|(number, time, _)| Some(*number) == highest || Some((*time, *number)) == latest);
        versions.of_catalog = of_catalog.into_iter().map(|(.., name)| name).collect();
        Ok(versions)
    }

    pub fn has_catalog(&self) -> bool {
        !self.of_catalog.is_empty()
    }

    /// The current version of the table in `folder`, if it has any.
    pub fn newest(&self, folder: &Location) -> Result<Option<Version>> {
        let mut rivals = Vec::new();
        for name in self.last_in_folder.iter().map(|(_, name)| name).chain(&self.of_catalog) {
            rivals.push(Version {
                name: name.clone(),
                json: read_json(&folder.join(METADATA_FOLDER).join(name))?,
            });
        }
        let is_newest = |version: &Version| rivals.iter().all(|rival| follows_on(&version.json, &rival.json));
        match rivals.iter().position(is_newest) {
            Some(place) => Ok(Some(rivals.swap_remove(place))),
            None if rivals.is_empty() => Ok(None),
            None => {
                let names: Vec<_> = rivals.iter().map(|rival| &*rival.name).collect();
                let cause = format!(
                    "only its catalog knows which of {} describes this Iceberg table",
                    names.join(" and ")
                );
                Err(Error::value(cause).hint("to read it, name that file in place of the folder"))
            }
        }
    }
}

/// Whether the metadata `later` is `earlier`, or was made from it.
pub fn follows_on(later: &Json, earlier: &Json) -> bool {
    let time = earlier["last-updated-ms"].as_i64();
    let log: Vec<_> =
        json::items(later, "metadata-log").iter().map(|entry| entry["timestamp-ms"].as_i64()).collect();
    let is_same = later["last-updated-ms"].as_i64() == time
        && later["current-snapshot-id"] == earlier["current-snapshot-id"];
    // The log keeps only the last so many.
    let is_before_log = log.first().is_some_and(|oldest| time < *oldest);
    later["table-uuid"] == earlier["table-uuid"] && (is_same || log.contains(&time) || is_before_log)
}

pub fn read_json(file: &Location) -> Result<Json> {
    let mut input = file.open()?;
    let is_gzip = input.peek(2)?.starts_with(&[0x1f, 0x8b]);
    let reader: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
    read_all(reader).and_then(|bytes| json::parse(&bytes)).map_err(|error| error.in_file(file))
}
