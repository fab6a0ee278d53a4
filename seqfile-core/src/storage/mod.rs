//! Where bytes live. [`Input`] is the one way to read them and [`Destination`] the one way to publish them,
//! both over a small [`Storage`] trait that local disks and remote stores implement.

mod access;
mod budget;
mod cleanup;
mod crc;
mod har;
mod har_index;
mod inherit;
mod input;
mod listings;
mod local;
mod location;
mod lock;
mod output;
mod replace;
mod shared;
mod side_by_side;
mod sidecar;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub use access::{Access, without_group_privileges};
pub use budget::{Budget, Claim};
pub use cleanup::{Cleanup, abort_all};
pub use input::Input;
pub use listings::Listings;
pub use location::Location;
pub use lock::{Lock, changed_meanwhile};
pub use output::{Destination, Folder, Output};
pub use replace::FolderCheck;
pub use shared::SharedFile;
pub use side_by_side::{REQUESTS_AT_ONCE, side_by_side};

use crate::{Error, Result};

/// What the names of unfinished files and folders start with. The dot makes Hadoop, and us, pass over them.
pub const UNFINISHED_PREFIX: &str = ".seqtool-";

/// A new name for a file or folder until it is committed.
pub fn unfinished_name() -> String {
    format!("{UNFINISHED_PREFIX}{:016x}.tmp", fastrand::u64(..) ^ u64::from(std::process::id()))
}

/// The name under which the file at `path` is replaced. It is the same in each run, so a killed one's is found again.
pub fn unfinished_name_for(path: &Path) -> String {
    // FNV-1a, since the standard library's hashes may change between releases.
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    let hash =
        path.file_name().unwrap_or_default().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{UNFINISHED_PREFIX}{hash:016x}.tmp")
}

/// A file system or object store. All calls block.
///
/// Paths are as the user wrote them, whole URLs included, with names joined on by `/`.
/// Errors need not name the path: the caller adds it.
pub trait Storage: Send + Sync + 'static {
    /// What is at `path`, following links, or `None` if nothing is.
    fn stat(&self, path: &Path) -> Result<Option<Entry>>;

    /// What a folder holds, in any order.
    fn list(&self, path: &Path) -> Result<Vec<Entry>>;

    /// Opens a file, as [`Input::from_seekable`] or [`Input::from_reader`].
    fn open(&self, path: &Path) -> Result<Input>;

    /// Like [`open`](Self::open) for a file that a listing has shown as `entry`, which may save a request.
    fn open_listed(&self, path: &Path, _entry: &Entry) -> Result<Input> {
        self.open(path)
    }

    /// Folders of the tree at `path`, each with all that it holds, if the storage can list many in one call.
    fn list_tree(&self, _path: &Path) -> Result<Vec<(PathBuf, Vec<Entry>)>> {
        Ok(Vec::new())
    }

    /// Whether each call waits for a network, so that many are best made at once.
    fn is_distant(&self) -> bool {
        false
    }

    /// Starts a file that appears at `path` only when committed, in place of any other if `replace`.
    fn create(&self, path: &Path, replace: bool) -> Result<Box<dyn PendingFile>>;

    /// Like [`create`](Self::create) in place of any file, at a path where no folder can be. That may save requests.
    fn create_own(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        self.create(path, true)
    }

    /// Starts a small file, of which only one writer's can appear at `path`, however close their commits are.
    ///
    /// A storage needs its own only if [`create`](Self::create) looks whether the path is free, and then writes.
    fn create_exclusively(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        self.create(path, false)
    }

    /// Starts a file in place of the one that was `seen` at `path`, with its owner and all else that it has besides its
    /// bytes. The commit fails if that file has changed.
    fn rewrite(&self, _path: &Path, _seen: &Entry) -> Result<Box<dyn PendingFile>> {
        Err(Error::unsupported("files cannot be rewritten here"))
    }

    /// What keeps earlier contents of a file that was rewritten, such as snapshots, in words.
    fn earlier_copies(&self, _path: &Path) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Keeps other jobs from changing what is at `path`. A storage that has no locks does nothing.
    fn lock(&self, _path: &Path) -> Result<Lock> {
        Ok(Lock::default())
    }

    /// Starts a folder that appears at `path` only when committed, in place of any other if `replace`.
    fn create_folder(&self, path: &Path, replace: bool) -> Result<Box<dyn PendingFolder>>;

    /// Makes a folder and those above it. A storage that makes them along with a file does nothing.
    fn make_folders(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Starts adding to the end of a file. Dropping the result takes the additions back.
    fn append(&self, _path: &Path) -> Result<Box<dyn PendingFile>> {
        Err(Error::usage("only local files can be appended to"))
    }

    /// Whether `.NAME.crc` sidecars belong here. If so, [`remove`](Self::remove) must work.
    fn has_sidecars(&self) -> bool {
        false
    }

    /// Whether its entries have Unix permissions.
    fn has_permissions(&self) -> bool {
        false
    }

    /// Deletes a file, if it is there.
    fn remove(&self, _path: &Path) -> Result<()> {
        Err(Error::unsupported("files cannot be deleted here"))
    }

    /// Deletes a file, or a folder with all that it holds, if it is there. Links are not followed.
    fn remove_all(&self, _path: &Path) -> Result<()> {
        Err(Error::unsupported("files cannot be deleted here"))
    }

    /// Moves a file within the storage, in place of any other file. The folder of `to` must exist.
    fn rename(&self, _from: &Path, _to: &Path) -> Result<()> {
        Err(Error::unsupported("files cannot be moved here"))
    }

    /// One spelling for all the paths that lead to the same place.
    fn canonical(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// A file that is being written. Dropping it without a commit leaves no trace.
pub trait PendingFile: Write + Send {
    /// Makes the bytes durable, and then visible.
    fn commit(self: Box<Self>) -> Result<()>;

    /// Takes away those of the file's Unix permissions that `mode` lacks. A storage that has none does nothing.
    fn restrict(&mut self, _mode: u32) -> Result<()> {
        Ok(())
    }

    /// Takes away the permissions that `access` lacks.
    fn limit(&mut self, access: &Access) -> Result<()> {
        self.restrict(access.file_mode(None))
    }

    /// The lock on the new file, for a caller that has more to do after the commit.
    fn lock(&self) -> Lock {
        Lock::default()
    }
}

/// A folder that is being written. Dropping it without a commit leaves no trace.
pub trait PendingFolder: Send + Sync {
    /// Starts a file at a relative path, which may lead through new folders. A path that is taken is an
    /// error of the kind [`Exists`](crate::ErrorKind::Exists). The file's own commit only closes it.
    fn create(&self, path: &Path) -> Result<Box<dyn PendingFile>>;

    /// Makes the committed files visible: at once if the storage can, or else in the order of their commits.
    fn commit(&self) -> Result<()>;

    /// Takes away those of the folder's own permissions that `access` lacks. A storage that has none does nothing.
    fn limit(&self, _access: &Access) -> Result<()> {
        Ok(())
    }
}

/// What kind of thing a path leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// An ordinary file.
    File,
    /// A folder, or a prefix in an object store.
    Folder,
    /// A pipe or a device.
    Stream,
}

/// A file or folder, as a listing shows it.
#[derive(Debug, Clone)]
pub struct Entry {
    name: OsString,
    kind: EntryKind,
    size: u64,
    is_link: bool,
    mode: Option<u32>,
    modified: Option<SystemTime>,
    /// The device and the inode.
    identity: Option<(u64, u64)>,
    hard_links: u64,
    group: Option<Arc<str>>,
    /// An object store's ETag.
    version: Option<String>,
}

impl Entry {
    /// An entry with the last part of its path, and its size if it is a file.
    pub fn new(name: impl Into<OsString>, kind: EntryKind, size: u64) -> Self {
        Self {
            name: name.into(),
            kind,
            size,
            is_link: false,
            mode: None,
            modified: None,
            identity: None,
            hard_links: 1,
            group: None,
            version: None,
        }
    }

    /// The same entry with its Unix permissions.
    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Its Unix permissions, if the storage has any.
    pub fn mode(&self) -> Option<u32> {
        self.mode
    }

    /// The same entry with the time of its last change.
    pub fn with_modified(self, time: SystemTime) -> Self {
        Self { modified: Some(time), ..self }
    }

    /// The time of its last change, if the storage tells it.
    pub fn modified(&self) -> Option<SystemTime> {
        self.modified
    }

    /// The same entry with the group that its permissions are for.
    pub fn with_group(self, group: impl Into<Arc<str>>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// The same entry with a text that changes whenever its bytes do.
    pub fn with_version(self, version: Option<String>) -> Self {
        Self { version, ..self }
    }

    /// A text that changes whenever its bytes do, if the storage has one.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// How many names the file has.
    pub fn hard_links(&self) -> u64 {
        self.hard_links
    }

    /// Whether nothing shows a change since the file was `seen`.
    pub fn is_unchanged_since(&self, seen: &Entry) -> bool {
        let is_same_version = match (&self.version, &seen.version) {
            (Some(now), Some(then)) => now == then,
            _ => self.modified == seen.modified,
        };
        is_same_version
            && (self.kind, self.size, self.mode, self.identity)
                == (seen.kind, seen.size, seen.mode, seen.identity)
            && self.hard_links <= seen.hard_links
    }

    /// Whether both are known to be one file, under whatever names.
    pub fn is_same_file(&self, other: &Entry) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }

    /// The last part of the path.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// What it is; for a link, what that leads to.
    pub fn kind(&self) -> EntryKind {
        self.kind
    }

    /// A file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether a listing found a symbolic link here.
    pub fn is_link(&self) -> bool {
        self.is_link
    }

    /// Whether Hadoop passes over it, because its name starts with `_` or `.`.
    pub fn is_hidden(&self) -> bool {
        matches!(self.name.as_encoded_bytes(), [b'_' | b'.', ..])
    }
}
