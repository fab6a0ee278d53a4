//! Where records that were to be removed may remain: in the files that readers pass over, and in those written meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_core::{Error, Result};

use super::survey::Finding;
use crate::job_output::{JOURNAL_FOLDER, TABLE_DEFINITIONS};
use crate::write::{listed, resume};
use crate::{Files, InputFile};

/// What jobs and Hive put beside the data, and which holds none.
const MARKERS: [&str; 5] =
    ["_SUCCESS", "_metadata_acid", "_orc_acid_version", TABLE_DEFINITIONS[0], TABLE_DEFINITIONS[1]];

pub fn refuse(files: &Files, findings: &[Finding<'_>], has_metastore: bool) -> Result<()> {
    let mut folders = files.monitor().folders();
    if has_metastore {
        folders.extend(findings.iter().filter_map(|finding| table_folder(finding.file, finding.location)));
    }
    let mut search = Search {
        filtered: findings.iter().map(|finding| finding.location.canonical_path()).collect(),
        folders: folders.into_iter().map(|folder| (folder.path().into(), folder)).collect(),
    };
    search.add_sibling_deltas(findings)?;

    let mut remains = BTreeSet::new();
    search.folders.values().try_for_each(|folder| search.look_in(folder, &mut remains))?;
    for Finding { file, location, .. } in findings.iter().filter(|finding| finding.removed == 0) {
        if location.stat()?.is_some_and(|now| !now.is_unchanged_since(&file.entry)) {
            remains.insert(location.to_string());
        }
    }

    if remains.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "such records may remain in what readers pass over, or was written meanwhile: {}",
        listed(remains)
    );
    Err(Error::value(cause).hint("name each of those too, or remove it, and run this again"))
}

struct Search {
    filtered: BTreeSet<PathBuf>,
    folders: BTreeMap<PathBuf, Location>,
}

impl Search {
    /// A glob over a transactional table matches only the folders that Hive has not replaced.
    fn add_sibling_deltas(&mut self, findings: &[Finding<'_>]) -> Result<()> {
        let is_delta = |name: &[u8]| name.starts_with(b"base_") || name.starts_with(b"delta_");
        let mut partitions = BTreeMap::new();
        for folder in findings.iter().map(|finding| parent(finding.location)) {
            if folder.path().file_name().is_some_and(|name| is_delta(name.as_encoded_bytes())) {
                partitions.insert(parent(&folder).path().to_owned(), parent(&folder));
            }
        }
        for partition in partitions.values() {
            for entry in partition.list()? {
                if entry.kind() == EntryKind::Folder && is_delta(entry.name().as_encoded_bytes()) {
                    self.folders.insert(partition.path().join(entry.name()), partition.join(entry.name()));
                }
            }
        }
        Ok(())
    }

    fn look_in(&self, folder: &Location, remains: &mut BTreeSet<String>) -> Result<()> {
        for entry in folder.list()?.iter().filter(|entry| !holds_no_records(entry)) {
            let place = folder.join(entry.name());
            match entry.kind() {
                // Of a resumed job's own files, only the units that wait hold records.
                EntryKind::Folder if entry.name() == JOURNAL_FOLDER => {
                    let waiting = place.join(resume::NEW);
                    waiting.stat()?.iter().try_for_each(|_| self.look_in(&waiting, remains))?;
                }
                EntryKind::Folder if self.folders.contains_key(place.path()) => {}
                EntryKind::Folder if !entry.is_link() => self.look_in(&place, remains)?,
                _ if self.filtered.contains(&place.canonical_path()) => {}
                _ => drop(remains.insert(place.to_string())),
            }
        }
        Ok(())
    }
}

fn holds_no_records(entry: &Entry) -> bool {
    let name = entry.name().to_string_lossy();
    let is_empty = entry.kind() != EntryKind::Folder && entry.size() == 0;
    is_empty || MARKERS.contains(&&*name) || name.starts_with('.') && name.ends_with(".crc")
}

fn parent(location: &Location) -> Location {
    location.sibling("")
}

/// The folder above a file's partition folders. It may hold partitions that the metastore has dropped, and Hive's staging.
fn table_folder(file: &InputFile, location: &Location) -> Option<Location> {
    let depth = Path::components(&file.relative_path).count();
    let is_in_table = file.table.is_some() && location.path().ends_with(&file.relative_path);
    is_in_table.then(|| (0..depth).fold(location.clone(), |place, _| parent(&place)))
}
