//! A path together with the storage that it is in.

use std::ffi::OsString;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::crc::{self, Checked};
use super::local::Local;
use super::{Entry, Input, Lock, REQUESTS_AT_ONCE, Storage};
use crate::{Error, Result};

/// A place in a [`Storage`]. Any path converts into a local one.
#[derive(Clone)]
pub struct Location {
    pub(super) storage: Arc<dyn Storage>,
    pub(super) path: PathBuf,
}

impl Location {
    /// A place in `storage`. The path shows in messages, so it must hold no secret.
    pub fn new(storage: Arc<dyn Storage>, path: impl Into<PathBuf>) -> Self {
        Self { storage, path: path.into() }
    }

    /// The path or URL.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The place of `name` in this folder.
    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self::new(self.storage.clone(), self.path.join(name))
    }

    /// What is here, or `None` if nothing is.
    pub fn stat(&self) -> Result<Option<Entry>> {
        self.storage.stat(&self.path).map_err(|error| error.in_file(self))
    }

    /// What this folder holds, in the byte order of the names.
    pub fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = self.storage.list(&self.path).map_err(|error| error.in_file(self))?;
        entries.sort_unstable_by(|left, right| left.name().cmp(right.name()));
        Ok(entries)
    }

    /// Opens this file. If it has a `.NAME.crc` sidecar, all that is read is checked against it.
    pub fn open(&self) -> Result<Input> {
        self.checked(self.open_unchecked()?)
    }

    /// Like [`open_unchecked`](Self::open_unchecked) for a file that a listing has shown as `entry`.
    pub fn open_listed(&self, entry: &Entry) -> Result<Input> {
        self.storage.open_listed(&self.path, entry).map_err(self.blame())
    }

    /// `data`, which is this file, checked against its sidecar if it has one.
    pub fn checked(&self, data: Input) -> Result<Input> {
        match self.existing_sidecar()? {
            Some(sidecar) => Checked::wrap(data, sidecar.open_unchecked()?),
            None => Ok(data),
        }
    }

    /// Opens this file, and ignores any sidecar.
    pub fn open_unchecked(&self) -> Result<Input> {
        self.storage.open(&self.path).map_err(|error| error.in_file(self))
    }

    /// Makes this folder and those above it, where the storage needs that before a file is written.
    pub fn make_folders(&self) -> Result<()> {
        self.storage.make_folders(&self.path).map_err(self.blame())
    }

    /// Keeps other jobs from changing what is here, if the storage has locks.
    pub fn lock(&self) -> Result<Lock> {
        self.storage.lock(&self.path).map_err(self.blame())
    }

    /// What keeps earlier contents of this file, such as snapshots, in words.
    pub fn earlier_copies(&self) -> Result<Vec<String>> {
        self.storage.earlier_copies(&self.path).map_err(self.blame())
    }

    /// Whether each call waits for a network.
    pub fn is_distant(&self) -> bool {
        self.storage.is_distant()
    }

    /// How many calls are worth making at once.
    pub fn calls_at_once(&self) -> usize {
        if self.is_distant() { REQUESTS_AT_ONCE } else { 1 }
    }

    /// Whether entries here have Unix permissions.
    pub fn has_permissions(&self) -> bool {
        self.storage.has_permissions()
    }

    /// One spelling for all the paths that lead here.
    pub fn canonical_path(&self) -> PathBuf {
        self.storage.canonical(&self.path)
    }

    /// The place of `name` in the folder that holds this one.
    pub fn sibling(&self, name: impl AsRef<std::ffi::OsStr>) -> Self {
        Self::new(self.storage.clone(), self.path.with_file_name(name))
    }

    /// Deletes this file, or this folder with all that it holds, if it is there.
    pub fn remove_all(&self) -> Result<()> {
        self.existing_sidecar()?.map(|sidecar| sidecar.remove_all()).transpose()?;
        self.storage.remove_all(&self.path).map_err(self.blame())
    }

    /// Moves this file and its sidecar to another place in the same storage, in place of any file there.
    pub fn rename(&self, to: &Location) -> Result<()> {
        // In this order no file is ever beside sums that are not its own.
        to.existing_sidecar()?.map(|stale| stale.remove_all()).transpose()?;
        self.storage.rename(&self.path, &to.path).map_err(self.blame())?;

        let Some(sidecar) = self.existing_sidecar()? else { return Ok(()) };
        self.storage.rename(&sidecar.path, &sidecar_path(&to.path)).map_err(sidecar.blame())
    }

    /// The byte ranges of this file that its sidecar, if it has one, shows to be damaged.
    pub(crate) fn checksum_mismatches(&self) -> Result<Vec<Range<u64>>> {
        let Some(sidecar) = self.existing_sidecar()? else { return Ok(Vec::new()) };
        crc::find_mismatches(self.open_unchecked()?, sidecar.open_unchecked()?)
    }

    /// Whether `other` is this very place, or lies inside it.
    pub fn holds(&self, other: &Location) -> bool {
        other.canonical_path().starts_with(self.canonical_path())
    }

    pub(super) fn sidecar(&self) -> Option<Self> {
        self.storage.has_sidecars().then(|| Self::new(self.storage.clone(), sidecar_path(&self.path)))
    }

    pub(super) fn existing_sidecar(&self) -> Result<Option<Self>> {
        self.sidecar().map_or(Ok(None), Self::if_there)
    }

    fn if_there(self) -> Result<Option<Self>> {
        match self.stat() {
            // A name that is too long to look at cannot exist either.
            Err(error) if error.io_kind() == Some(std::io::ErrorKind::InvalidFilename) => Ok(None),
            found => Ok(found?.map(|_| self)),
        }
    }

    /// The file that this leads to, if it is a local link.
    pub(super) fn followed(&self) -> Self {
        if self.storage.has_sidecars() {
            Self::new(self.storage.clone(), self.canonical_path())
        } else {
            self.clone()
        }
    }

    /// Where this file may have sidecars: beside it and, if it is a link, beside its target.
    pub(super) fn sidecar_places(&self) -> Vec<Self> {
        let mut places: Vec<_> = self.sidecar().into_iter().chain(self.followed().sidecar()).collect();
        places.dedup_by_key(|place| place.canonical_path());
        places
    }

    /// The sidecars that a change to this file outdates.
    pub(super) fn sidecars_at_stake(&self) -> Result<Vec<Self>> {
        self.sidecar_places().into_iter().filter_map(|place| place.if_there().transpose()).collect()
    }

    pub(super) fn blame(&self) -> impl Fn(Error) -> Error {
        move |error| error.in_file(self)
    }
}

pub(super) fn sidecar_path(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(".crc");
    path.with_file_name(name)
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(path: P) -> Self {
        Self::new(Arc::new(Local), path.as_ref())
    }
}

impl From<&Location> for Location {
    fn from(location: &Location) -> Self {
        location.clone()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;
    use crate::storage::Destination;

    fn write(location: &Location, content: &str, crc: bool) {
        let mut output = Destination::from(location).crc(crc).file().unwrap();
        output.write_all(content.as_bytes()).unwrap();
        output.commit().unwrap();
    }

    fn names(folder: &Location) -> Vec<OsString> {
        folder.list().unwrap().iter().map(|entry| entry.name().to_owned()).collect()
    }

    #[test]
    fn a_sidecar_goes_where_its_file_goes() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Location::from(scratch.path());
        let [summed, plain, target] = ["summed", "plain", "target"].map(|name| folder.join(name));
        write(&summed, "first", true);
        write(&plain, "second", false);

        summed.rename(&target).unwrap();
        assert_eq!(names(&folder), [".target.crc", "plain", "target"]);

        plain.rename(&target).unwrap();
        let mut content = String::new();
        target.open().unwrap().read_to_string(&mut content).unwrap();
        assert_eq!((names(&folder), content), (vec!["target".into()], "second".into()));

        folder.remove_all().unwrap();
        folder.remove_all().unwrap();
        assert!(folder.stat().unwrap().is_none());
    }
}
