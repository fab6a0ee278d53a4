//! The local file system. Output is written under a hidden name, flushed to disk, and then renamed.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

#[cfg(unix)]
use super::Access;
use super::inherit::inherit;
use super::lock::{Lock, changed_meanwhile, refuse_open_writers};
use super::output::Unstaged;
use super::{Cleanup, Entry, EntryKind, Input, PendingFile, PendingFolder, Storage};
use crate::{Error, ErrorKind, Result};

/// A folder with more files than this is flushed as a whole, which is far quicker than one by one.
const FILES_FLUSHED_SINGLY: usize = if cfg!(target_os = "linux") { 64 } else { usize::MAX };

const MAX_LINKS: usize = 40;

pub(super) struct Local;

impl Storage for Local {
    fn stat(&self, path: &Path) -> Result<Option<Entry>> {
        match fs::metadata(or_current(path)) {
            Ok(_) if output_descriptor(path).is_some() => Ok(Some(Entry::new(path, EntryKind::Stream, 0))),
            Ok(metadata) => Ok(Some(entry(path.file_name().unwrap_or_default().into(), &metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<Entry>> {
        let describe = |item: io::Result<fs::DirEntry>| {
            let item = item?;
            let own = item.metadata()?;
            // A dangling link passes for a file, which then fails to open.
            let target = own.is_symlink().then(|| fs::metadata(item.path()).ok()).flatten();
            Ok(Entry {
                is_link: own.is_symlink(),
                ..entry(item.file_name(), target.as_ref().unwrap_or(&own))
            })
        };
        fs::read_dir(or_current(path))?.map(describe).collect()
    }

    fn open(&self, path: &Path) -> Result<Input> {
        let file = File::open(path)?;
        let name = path.to_string_lossy();
        let metadata = file.metadata()?;
        Ok(if metadata.is_file() {
            Input::from_file(name.into(), file, metadata.len())
        } else {
            Input::from_reader(name, file)
        })
    }

    fn create(&self, path: &Path, replace: bool) -> Result<Box<dyn PendingFile>> {
        if self.stat(path)?.is_some_and(|entry| entry.kind == EntryKind::Stream) {
            return Ok(match output_descriptor(path) {
                Some(1) => Box::new(Unstaged(Box::new(io::stdout()))),
                _ => Box::new(Unstaged(Box::new(File::options().append(true).open(path)?))),
            });
        }
        Ok(Box::new(Replacement::new(self.canonical(path), replace, None)?))
    }

    fn rewrite(&self, path: &Path, seen: &Entry) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(Replacement::new(self.canonical(path), true, Some(seen.clone()))?))
    }

    fn lock(&self, path: &Path) -> Result<Lock> {
        Lock::on(path)
    }

    fn create_folder(&self, path: &Path, replace: bool) -> Result<Box<dyn PendingFolder>> {
        let target = self.canonical(path);
        let old_lock = Lock::on(&target)?;
        let temporary = hidden_beside(&target);
        let ((), cleanup) = Cleanup::after(|| {
            let path = temporary.clone();
            Ok((fs::create_dir(&temporary).map_err(cannot_start)?, move || drop(fs::remove_dir_all(path))))
        })?;
        if cfg!(unix) && target.is_dir() {
            inherit(&File::open(&temporary)?, &target, false)?;
        }
        Ok(Box::new(StagedFolder {
            staged: Staged { temporary, target, replace, cleanup, old_lock },
            files: AtomicUsize::new(0),
        }))
    }

    fn make_folders(&self, path: &Path) -> Result<()> {
        Ok(fs::create_dir_all(path)?)
    }

    fn append(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        let file = File::options().append(true).open(path)?;
        let lock = Lock::on_open(file.try_clone()?, path)?;
        let same_file = file.try_clone()?;
        let length = file.metadata()?.len();
        let ((), cleanup) = Cleanup::after(|| Ok(((), move || drop(same_file.set_len(length)))))?;
        Ok(Box::new(Appendix { file, path: path.into(), cleanup, lock }))
    }

    fn has_permissions(&self) -> bool {
        cfg!(unix)
    }

    fn has_sidecars(&self) -> bool {
        true
    }

    fn remove(&self, path: &Path) -> Result<()> {
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn remove_all(&self, path: &Path) -> Result<()> {
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_dir() => Ok(fs::remove_dir_all(path)?),
            _ => self.remove(path),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        fs::rename(from, to)?;
        flush_folder_of(to);
        Ok(())
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        fs::canonicalize(or_current(path)).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.canonical(parent).join(name),
            _ => path.to_owned(),
        })
    }
}

fn cannot_start(error: io::Error) -> Error {
    Error::from(error).context("cannot write in its folder")
}

fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// Not every file system can flush a folder, and the output is whole either way.
fn flush_folder_of(path: &Path) {
    let _ = path.parent().map(|parent| File::open(or_current(parent))?.sync_all());
}

/// An entry without a name.
pub(super) fn entry_of(metadata: &Metadata) -> Entry {
    entry(OsString::new(), metadata)
}

fn entry(name: OsString, metadata: &Metadata) -> Entry {
    let entry = match metadata {
        _ if metadata.is_dir() => Entry::new(name, EntryKind::Folder, 0),
        _ if metadata.is_file() || metadata.is_symlink() => Entry::new(name, EntryKind::File, metadata.len()),
        _ => Entry::new(name, EntryKind::Stream, 0),
    };
    let entry = Entry { modified: metadata.modified().ok(), ..entry };
    #[cfg(unix)]
    let entry = Entry {
        identity: Some((metadata.dev(), metadata.ino())),
        hard_links: metadata.nlink(),
        ..entry.with_mode(metadata.mode() & 0o777).with_group(metadata.gid().to_string())
    };
    entry
}

/// The descriptor other than standard input that a path such as `/dev/stdout` leads to. The shell has opened
/// the file behind it, so it is not ours to replace.
fn output_descriptor(path: &Path) -> Option<u32> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let is_descriptor = |link: &PathBuf| {
        (link.starts_with("/dev") || link.starts_with("/proc"))
            && link.parent().is_some_and(|folder| folder.ends_with("fd"))
    };
    let link = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).find(is_descriptor)?;
    link.file_name()?.to_str()?.parse().ok().filter(|&descriptor| descriptor > 0)
}

fn hidden_beside(path: &Path) -> PathBuf {
    path.with_file_name(super::unfinished_name())
}

/// A file or folder under its hidden name.
struct Staged {
    temporary: PathBuf,
    target: PathBuf,
    replace: bool,
    cleanup: Cleanup,
    /// The lock on what it replaces. It is last, so that it outlasts the hidden name.
    old_lock: Lock,
}

impl Staged {
    fn publish(&self) -> Result<()> {
        // What is there now may have come after the start.
        let _lock = (!self.old_lock.is_on(&self.target)).then(|| Lock::on(&self.target)).transpose()?;
        self.cleanup.finish(|| Ok(self.rename()?))?;
        flush_folder_of(&self.target);
        Ok(())
    }

    fn rename(&self) -> io::Result<()> {
        let from = &self.temporary;
        let to = &self.target;
        match fs::symlink_metadata(to) {
            Err(_) => atomic::rename_new(from, to).unwrap_or_else(|| rename_new_by_link(from, to)),
            Ok(_) if !self.replace => Err(io::ErrorKind::AlreadyExists.into()),
            Ok(old) if !old.is_dir() && !from.is_dir() => fs::rename(from, to),
            Ok(old) => {
                atomic::exchange(from, to).unwrap_or_else(|| exchange_in_steps(from, to))?;
                if old.is_dir() { fs::remove_dir_all(from) } else { fs::remove_file(from) }
            }
        }
    }
}

/// A link, unlike a rename, fails where the name is taken. Folders and some file systems have no links.
fn rename_new_by_link(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(error),
        Err(_) => fs::rename(from, to),
    }
}

fn exchange_in_steps(new: &Path, old: &Path) -> io::Result<()> {
    let aside = hidden_beside(old);
    fs::rename(old, &aside)?;
    fs::rename(new, old).inspect_err(|_| drop(fs::rename(&aside, old)))?;
    fs::rename(aside, new)
}

/// Steps that only some systems offer; `None` means that this one does not.
#[cfg(target_os = "linux")]
mod atomic {
    use std::io;
    use std::path::Path;

    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;

    fn rename(from: &Path, to: &Path, flags: RenameFlags) -> Option<io::Result<()>> {
        match renameat_with(CWD, from, CWD, to, flags) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => None,
            result => Some(result.map_err(Into::into)),
        }
    }

    pub fn rename_new(from: &Path, to: &Path) -> Option<io::Result<()>> {
        rename(from, to, RenameFlags::NOREPLACE)
    }

    pub fn exchange(from: &Path, to: &Path) -> Option<io::Result<()>> {
        rename(from, to, RenameFlags::EXCHANGE)
    }
}

#[cfg(not(target_os = "linux"))]
mod atomic {
    use std::io;
    use std::path::Path;

    pub fn rename_new(_from: &Path, _to: &Path) -> Option<io::Result<()>> {
        None
    }

    pub use rename_new as exchange;
}

struct Replacement {
    file: File,
    staged: Staged,
    lock: Lock,
    /// The file that it rewrites, as that was read.
    seen: Option<Entry>,
}

impl Replacement {
    fn new(target: PathBuf, replace: bool, seen: Option<Entry>) -> Result<Self> {
        let old_lock = Lock::on(&target)?;
        check_unchanged(&target, seen.as_ref())?;
        let mut temporary = hidden_beside(&target);
        if old_lock.is_held() {
            // Under the lock, a file of this name can only be a killed run's.
            temporary.set_file_name(super::unfinished_name_for(&target));
            Local.remove(&temporary).map_err(|error| error.context("cannot write in its folder"))?;
        }

        let (file, cleanup) = Cleanup::after(|| {
            let file = File::create_new(&temporary).map_err(cannot_start)?;
            let path = temporary.clone();
            Ok((file, move || drop(fs::remove_file(path))))
        })?;
        let lock = if cfg!(unix) { Lock::on_open(file.try_clone()?, &temporary)? } else { Lock::default() };
        if target.is_file() {
            inherit(&file, &target, seen.is_some())?;
        }
        Ok(Self { file, staged: Staged { temporary, target, replace, cleanup, old_lock }, lock, seen })
    }
}

fn check_unchanged(path: &Path, seen: Option<&Entry>) -> Result<()> {
    let Some(seen) = seen else { return Ok(()) };
    refuse_open_writers(path)?;
    match fs::metadata(path) {
        Ok(now) if entry_of(&now).is_unchanged_since(seen) => Ok(()),
        _ => Err(changed_meanwhile()),
    }
}

/// Takes away those permissions of `file` that are not `allowed` for its group.
#[cfg(unix)]
fn narrow(file: &File, allowed: impl Fn(Option<&str>) -> u32) -> Result<()> {
    let metadata = file.metadata()?;
    let mode = metadata.mode() & (!0o777 | allowed(Some(&metadata.gid().to_string())));
    if mode == metadata.mode() {
        return Ok(());
    }
    match file.set_permissions(fs::Permissions::from_mode(mode)) {
        // On a file system such as FAT, files have no permissions of their own.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported) =>
        {
            Ok(())
        }
        outcome => Ok(outcome?),
    }
}

impl PendingFile for Replacement {
    #[cfg(unix)]
    fn limit(&mut self, access: &Access) -> Result<()> {
        narrow(&self.file, |group| access.file_mode(group))
    }

    fn lock(&self) -> Lock {
        self.lock.clone()
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.file.sync_all()?;
        if self.lock.has_lost(&self.staged.temporary) {
            return Err(changed_meanwhile());
        }
        check_unchanged(&self.staged.target, self.seen.as_ref())?;
        self.staged.publish()
    }
}

/// A file in a staged folder.
struct Member {
    file: File,
    flush: bool,
}

impl PendingFile for Member {
    #[cfg(unix)]
    fn limit(&mut self, access: &Access) -> Result<()> {
        narrow(&self.file, |group| access.file_mode(group))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        if self.flush {
            self.file.sync_all()?;
        }
        Ok(())
    }
}

macro_rules! write_to_file {
    ($($pending:ty),*) => {$(
        impl Write for $pending {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.file.write(bytes)
            }

            fn flush(&mut self) -> io::Result<()> {
                self.file.flush()
            }
        }
    )*};
}

write_to_file!(Replacement, Member);

struct Appendix {
    file: File,
    path: PathBuf,
    cleanup: Cleanup,
    /// It is last, so that it outlasts the cutting back.
    lock: Lock,
}

impl Write for Appendix {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.cleanup.guard(|| self.file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl PendingFile for Appendix {
    fn lock(&self) -> Lock {
        self.lock.clone()
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.file.sync_all()?;
        if self.lock.has_lost(&self.path) {
            return Err(changed_meanwhile());
        }
        self.cleanup.finish(|| Ok(()))
    }
}

struct StagedFolder {
    staged: Staged,
    files: AtomicUsize,
}

impl PendingFolder for StagedFolder {
    #[cfg(unix)]
    fn limit(&self, access: &Access) -> Result<()> {
        narrow(&File::open(&self.staged.temporary)?, |group| access.folder_mode(group))
    }

    fn create(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        let path = self.staged.temporary.join(path);
        let create = || match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path))
            }
            result => result,
        };

        let file = self.staged.cleanup.guard(create).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => Error::new(
                ErrorKind::Exists,
                "a file of this name, or of its folder's name, was written already",
            ),
            _ => error.into(),
        })?;
        Ok(Box::new(Member {
            file,
            flush: self.files.fetch_add(1, Ordering::Relaxed) < FILES_FLUSHED_SINGLY,
        }))
    }

    fn commit(&self) -> Result<()> {
        let folder = File::open(&self.staged.temporary);
        #[cfg(target_os = "linux")]
        if self.files.load(Ordering::Relaxed) > FILES_FLUSHED_SINGLY {
            rustix::fs::syncfs(File::open(&self.staged.temporary)?).map_err(io::Error::from)?;
        }
        let _ = folder.map(|folder| folder.sync_all());
        self.staged.publish()
    }
}
