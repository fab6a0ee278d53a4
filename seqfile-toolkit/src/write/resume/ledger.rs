//! The folder `_resume`, and the right to change the output that it is in.
//!
//! | path | holds |
//! | --- | --- |
//! | `job` | the [`Recipe`](super::recipe::Recipe) of the published files |
//! | `run` | the id of the last run that started |
//! | `done/UNIT-RUN` | the [`Note`] of a published unit. UNIT is the digest of the unit's name |
//! | `claims/UNIT-RUN-N` | a note of one file, from before that is written until its unit has a note |
//! | `new/UNIT/` | a unit that is to replace others: its `note`, and each file under the digest of its path |

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use seqfile_core::storage::{
    Access, Destination, Entry, EntryKind, Listings, Location, Lock, UNFINISHED_PREFIX, side_by_side,
    unfinished_name,
};
use seqfile_core::{Error, ErrorKind, Result};

use super::digest;
use super::note::{Note, Sizes};
use crate::job_output::JOURNAL_FOLDER;
use crate::write::write_text;

pub const JOB: &str = "job";
pub const RUN: &str = "run";
pub const DONE: &str = "done";
pub const CLAIMS: &str = "claims";
pub const NEW: &str = "new";
pub const NOTE: &str = "note";
pub const SUCCESS: &str = "_SUCCESS";

/// One run's hold on an output.
///
/// A store that has no locks cannot tell a killed run from a slow one. So the last run to start takes over, and each
/// checks before every change that it is still the last. Some changes may yet be under way. They cannot hit the other run's
/// notes, which have that run's id in their names, and if one may have hit a part, the folder loses its `_SUCCESS`.
#[derive(Clone)]
pub struct Ledger(Arc<Shared>);

struct Shared {
    root: Location,
    run: String,
    access: Access,
    /// The version of the file `run` as this run wrote it, where the store has versions.
    version: OnceLock<String>,
    _lock: Lock,
}

impl Ledger {
    pub fn new(root: Location, access: Access) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            _lock: root.lock()?,
            root,
            run: digest(unfinished_name()),
            access,
            version: OnceLock::new(),
        })))
    }

    pub fn root(&self) -> &Location {
        &self.0.root
    }

    pub fn run(&self) -> &str {
        &self.0.run
    }

    /// A place in `_resume`.
    pub fn own(&self, path: impl AsRef<Path>) -> Location {
        self.root().join(JOURNAL_FOLDER).join(path)
    }

    /// Where this run keeps the note of the published unit `id`.
    pub fn note(&self, id: &str) -> Location {
        self.own(DONE).join(format!("{id}-{}", self.run()))
    }

    /// Where the file `path` of the unit `id` waits to be swapped in. Without an ending, no glob takes it for a part.
    pub fn staged(&self, id: &str, path: &Path) -> Location {
        self.own(NEW).join(id).join(staged_name(path))
    }

    pub fn take_over(&self) -> Result<()> {
        self.root().join(JOURNAL_FOLDER).make_folders()?;
        write_text(Destination::own(&self.own(RUN)), self.run())
    }

    fn has_turn(&self) -> Result<bool> {
        let place = self.own(RUN);
        let Some(entry) = place.stat()? else { return Ok(false) };
        if entry.version().is_some_and(|version| self.0.version.get().is_some_and(|own| own == version)) {
            return Ok(true);
        }
        let is_own = read_listed(&place, &entry)? == self.run();
        if is_own && let Some(version) = entry.version() {
            self.0.version.get_or_init(|| version.into());
        }
        Ok(is_own)
    }

    pub fn check_turn(&self) -> Result<()> {
        if self.has_turn()? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Io, "another job has taken over this output")
            .hint("let that one end, and then run this again")
            .in_file(self.root()))
    }

    /// Output at `place` that appears only if it is still this run's turn.
    pub fn destination(&self, place: &Location) -> Result<Destination> {
        self.in_turn(place, Destination::from(place))
    }

    fn in_turn(&self, place: &Location, destination: Destination) -> Result<Destination> {
        place.sibling("").make_folders()?;
        let ledger = self.clone();
        Ok(destination.limit(self.0.access.clone()).guard(move || ledger.check_turn()))
    }

    /// Writes a note at `place`, which is in `_resume`.
    pub fn write(&self, place: &Location, content: &impl ToString) -> Result<()> {
        write_text(self.in_turn(place, Destination::own(place))?, &content.to_string())
    }

    pub fn remove(&self, place: &Location) -> Result<()> {
        self.check_turn()?;
        place.remove_all()
    }

    /// Makes a change by which the output could be wrong if another run took over meanwhile.
    pub fn vouch_for(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        self.check_turn()?;
        self.vouch_after(change())
    }

    /// The `outcome` of such a change, which checked the turn itself before it began. Even a failed one may have had effect.
    pub fn vouch_after<T>(&self, outcome: Result<T>) -> Result<T> {
        match self.check_turn() {
            Ok(()) => outcome,
            Err(lost) => self.root().join(SUCCESS).remove_all().and(outcome).and(Err(lost)),
        }
    }

    /// Removes a file or folder of the output itself.
    pub fn remove_part(&self, path: &Path) -> Result<()> {
        self.vouch_for(|| self.root().join(path).remove_all())
    }

    pub fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        to.sibling("").make_folders()?;
        self.check_turn()?;
        from.rename(to)
    }
}

/// The unit that a note or a claim of this name is about.
pub fn unit_of(name: &str) -> &str {
    name.split('-').next().unwrap_or_default()
}

pub fn staged_name(path: &Path) -> String {
    digest(path.as_os_str().as_encoded_bytes())
}

pub fn read(place: &Location) -> Result<Option<String>> {
    place.stat()?.map(|entry| read_listed(place, &entry)).transpose()
}

fn read_listed(place: &Location, entry: &Entry) -> Result<String> {
    io::read_to_string(place.open_listed(entry)?).map_err(|error| Error::from(error).in_file(place))
}

/// What `parse` makes of the file at `place`, if there is one.
pub fn read_as<T>(place: &Location, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    read(place)?.map(|text| parse(&text).ok_or_else(|| damaged(place))).transpose()
}

fn damaged(note: &Location) -> Error {
    Error::corrupt("this note is damaged").hint("write to another folder").in_file(note)
}

fn entries(folder: &Location) -> Result<Vec<Entry>> {
    if folder.stat()?.is_some() { folder.list() } else { Ok(Vec::new()) }
}

/// The names in `folder`, if it is there.
pub fn names(folder: &Location) -> Result<Vec<String>> {
    Ok(entries(folder)?.iter().map(|entry| entry.name().to_string_lossy().into_owned()).collect())
}

pub fn notes(folder: &Location) -> Result<BTreeMap<String, Note>> {
    let mut entries = entries(folder)?;
    entries.retain(|entry| !entry.name().as_encoded_bytes().starts_with(b"."));
    let read_note = |entry: &Entry| {
        let place = folder.join(entry.name());
        let text = match read_listed(&place, entry) {
            // A run that is still going may have removed it.
            Err(_) if place.stat()?.is_none() => return Ok(None),
            text => text?,
        };
        let note = Note::parse(&text).ok_or_else(|| damaged(&place))?;
        Ok(Some((entry.name().to_string_lossy().into_owned(), note)))
    };
    Ok(side_by_side(&entries, folder.calls_at_once(), read_note)?.into_iter().flatten().collect())
}

/// What a folder holds at any depth, but for `_resume` and the files' sidecars.
#[derive(Default)]
pub struct Contents {
    pub files: Sizes,
    /// What killed runs were writing.
    pub unfinished: Vec<PathBuf>,
    pub empty_folders: Vec<PathBuf>,
}

impl Contents {
    pub fn of(folder: &Location) -> Result<Self> {
        let mut contents = Self::default();
        let mut listings = Listings::default();
        listings.add_trees([folder]);
        contents.add(folder, Path::new(""), &listings).map(|_| contents)
    }

    /// Gives whether `folder` is empty.
    fn add(&mut self, folder: &Location, path: &Path, listings: &Listings) -> Result<bool> {
        let entries = listings.list(folder)?;
        let mut is_empty = true;
        for entry in &entries {
            let name = entry.name().to_string_lossy();
            let path = path.join(entry.name());
            let summed = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
            if name.starts_with(UNFINISHED_PREFIX) {
                self.unfinished.push(path);
                continue;
            }
            match entry.kind() {
                _ if path == Path::new(JOURNAL_FOLDER) => {}
                _ if summed.is_some_and(|name| {
                    entries.binary_search_by(|other| other.name().cmp(name.as_ref())).is_ok()
                }) => {}
                EntryKind::Folder if !entry.is_link() => {
                    if self.add(&folder.join(entry.name()), &path, listings)? && !entry.is_hidden() {
                        self.empty_folders.push(path);
                        continue;
                    }
                }
                _ => drop(self.files.insert(path, entry.size())),
            }
            is_empty = false;
        }
        Ok(is_empty)
    }

    /// Whether each of `files` is here, and has its size.
    pub fn has_all(&self, files: &Sizes) -> bool {
        files.iter().all(|(path, size)| self.files.get(path) == Some(size))
    }

    /// The file at `path`, or those in the folder there.
    pub fn within<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a u64)> {
        self.files.range(path.to_owned()..).take_while(move |(found, _)| found.starts_with(path))
    }
}
