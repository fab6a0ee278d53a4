//! Output that appears whole or not at all.

use std::fmt;
use std::io::{self, BufRead, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::cleanup::without_abort;
use super::location::sidecar_path;
use super::replace::{FolderCheck, only_map_files};
use super::sidecar::{SetAside, Sidecar};
use super::{Access, Entry, EntryKind, Location, PendingFile, PendingFolder};
use crate::stream::clock;
use crate::{Error, Result};

/// Where a file or a folder is to be written. Any path or [`Location`] converts into one.
pub struct Destination {
    name: String,
    place: Place,
    replace: bool,
    check_folder: FolderCheck,
    crc: bool,
    access: Option<Access>,
    guard: Option<Guard>,
}

type Guard = Box<dyn Fn() -> Result<()> + Send + Sync>;

enum Place {
    At(Location),
    /// Where only the job's own notes can be.
    Own(Location),
    /// Where other writers may want to put a file of their own at the same moment.
    Contested(Location),
    /// In place of the file that was seen there.
    Over(Location, Entry),
    Inside(Arc<dyn PendingFolder>, PathBuf),
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    fn new(name: String, place: Place) -> Self {
        Self {
            name,
            place,
            replace: false,
            check_folder: only_map_files,
            crc: false,
            access: None,
            guard: None,
        }
    }

    /// Standard output, or anything else that takes bytes as they come.
    pub fn stream(name: impl Into<String>, stream: impl Write + Send + 'static) -> Self {
        Self::new(name.into(), Place::Stream(Box::new(stream)))
    }

    /// New bytes for the file that was `seen` at `location`, which keeps all else. It must not change until the commit.
    pub fn rewriting(location: &Location, seen: &Entry) -> Self {
        Self::new(location.to_string(), Place::Over(location.clone(), seen.clone()))
    }

    /// A small file at `location`, whose commit fails if any other writer's file got there first.
    pub fn exclusive(location: &Location) -> Self {
        Self::new(location.to_string(), Place::Contested(location.clone()))
    }

    /// A job's own note at `location`, which replaces an earlier one without a look.
    pub fn own(location: &Location) -> Self {
        Self::new(location.to_string(), Place::Own(location.clone()))
    }

    /// Whether to replace what is there. A folder must pass the [check](Self::check_folder).
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// What decides whether a folder may be replaced. By default only an empty one or a MapFile may.
    pub fn check_folder(self, check_folder: FolderCheck) -> Self {
        Self { check_folder, ..self }
    }

    /// Whether to write Hadoop's `.NAME.crc` beside each file.
    pub fn crc(self, crc: bool) -> Self {
        Self { crc, ..self }
    }

    /// Keeps what is new here from having a Unix permission that `access` lacks.
    pub fn limit(self, access: Access) -> Self {
        Self { access: Some(access), ..self }
    }

    /// Has `guard` run just before the output appears, which it does only if that succeeds.
    pub fn guard(self, guard: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self { guard: Some(Box::new(guard)), ..self }
    }

    /// The place of a file to append to, and whether it is to have a sidecar.
    pub(crate) fn into_existing(self) -> Result<(Location, bool)> {
        match self.place {
            Place::At(location) => Ok((location, self.crc)),
            _ => Err(Error::usage("only a file that exists can be appended to").in_file(self.name)),
        }
    }

    /// Starts a file here.
    pub fn file(self) -> Result<Output> {
        let name = self.name.clone();
        self.start_file().map_err(|error| error.in_file(name))
    }

    fn start_file(self) -> Result<Output> {
        let no_sidecar = || Error::usage("a .crc file can only be written beside a local file");
        let mut output = match self.place {
            Place::Stream(_) if self.crc => return Err(no_sidecar()),
            Place::Stream(stream) => Output::new(self.name, Box::new(Unstaged(stream))),
            Place::Inside(folder, path) => {
                let output = Output::new(self.name, folder.create(&path)?);
                let sums = self.crc.then(|| folder.create(&sidecar_path(&path))).transpose()?;
                Output { sidecars: sums.into_iter().map(Sidecar::new).collect(), ..output }
            }
            Place::At(location) => {
                let is_stream =
                    location.check_free(self.replace, self.check_folder)? == Some(EntryKind::Stream);
                let sidecar = self
                    .crc
                    .then(|| location.sidecar().filter(|_| !is_stream).ok_or_else(no_sidecar))
                    .transpose()?;
                let output = Output::new(self.name, location.storage.create(&location.path, self.replace)?);
                let stale = if is_stream { Vec::new() } else { location.sidecars_at_stake()? };
                Output { sidecars: sidecar.iter().map(Sidecar::at).collect::<Result<_>>()?, stale, ..output }
            }
            Place::Own(location) => Output::new(self.name, location.storage.create_own(&location.path)?),
            Place::Contested(location) => {
                Output::new(self.name, location.storage.create_exclusively(&location.path)?)
            }
            Place::Over(location, seen) => {
                let output = Output::new(self.name, location.storage.rewrite(&location.path, &seen)?);
                let stale = location.sidecars_at_stake()?;
                Output { sidecars: stale.iter().map(Sidecar::at).collect::<Result<_>>()?, stale, ..output }
            }
        };
        if let Some(access) = &self.access {
            output.file.limit(access)?;
            output.sidecars.iter_mut().try_for_each(|sidecar| sidecar.file.limit(access))?;
        }
        Ok(Output { guard: self.guard, ..output })
    }

    /// Starts a folder here.
    pub fn folder(self) -> Result<Folder> {
        let Self { name, place, replace, check_folder, crc, access, guard } = self;
        let (pending, path, replaced): (Arc<dyn PendingFolder>, _, _) = match place {
            Place::Stream(_) | Place::Own(_) | Place::Contested(_) | Place::Over(..) => {
                return Err(Error::usage("this output is a folder").suggest("give it a path with {output}"));
            }
            Place::Inside(folder, path) => (folder, path, None),
            Place::At(location) => {
                if location.check_free(replace, check_folder)? == Some(EntryKind::Stream) {
                    return Err(
                        Error::usage("a folder cannot be written to a pipe or device").in_file(location)
                    );
                }
                let folder =
                    location.storage.create_folder(&location.path, replace).map_err(location.blame())?;
                access.iter().try_for_each(|access| folder.limit(access)).map_err(location.blame())?;
                (folder.into(), PathBuf::new(), replace.then_some((location, check_folder)))
            }
        };
        Ok(Folder { name, pending, path, replaced, crc, access, guard })
    }
}

impl<L: Into<Location>> From<L> for Destination {
    fn from(location: L) -> Self {
        let location = location.into();
        Self::new(location.to_string(), Place::At(location))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A file that is being written, unbuffered. It appears at [`commit`](Self::commit); dropped, it leaves no trace.
pub struct Output {
    name: String,
    file: Box<dyn PendingFile>,
    position: u64,
    sidecars: Vec<Sidecar>,
    /// The sidecars of the file that this one replaces.
    stale: Vec<Location>,
    /// The sidecars from before an append. They follow `file`, so that it is cut back before they return.
    set_aside: Vec<SetAside>,
    guard: Option<Guard>,
}

impl Output {
    fn new(name: String, file: Box<dyn PendingFile>) -> Self {
        Self {
            name,
            file,
            position: 0,
            sidecars: Vec::new(),
            stale: Vec::new(),
            set_aside: Vec::new(),
            guard: None,
        }
    }

    /// Continues the file at `location`. Its sidecar is kept up, or made if `crc`.
    pub(crate) fn append(location: &Location, crc: bool) -> Result<Self> {
        let file = location.storage.append(&location.path).map_err(location.blame())?;
        let mut old = location.open()?;
        let old_sidecars = location.sidecars_at_stake()?;
        let new = location.sidecar().filter(|_| crc && old_sidecars.is_empty());
        let mut sidecars = old_sidecars.iter().chain(&new).map(Sidecar::at).collect::<Result<Vec<_>>>()?;
        while !sidecars.is_empty()
            && let bytes @ [_, ..] = old.fill_buf()?
        {
            let count = bytes.len();
            sidecars.iter_mut().try_for_each(|sidecar| sidecar.write_all(bytes))?;
            old.consume(count);
        }

        // The old sums stop matching at the first new byte, and a killed run must leave a readable file.
        let set_aside = old_sidecars.into_iter().map(SetAside::new).collect::<Result<_>>()?;
        let position = old.size().unwrap_or(0);
        Ok(Self { position, sidecars, set_aside, ..Self::new(location.to_string(), file) })
    }

    /// The path or URL, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many bytes the file holds so far.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Publishes the file.
    pub fn commit(self) -> Result<()> {
        let name = self.name.clone();
        self.publish().map_err(|error| error.in_file(name))
    }

    fn publish(mut self) -> Result<()> {
        self.sidecars.iter_mut().try_for_each(Sidecar::end)?;
        self.guard.iter().try_for_each(|guard| guard())?;
        if self.sidecars.is_empty() && self.stale.is_empty() {
            return self.file.commit();
        }

        // In this order no file is ever beside sums that are not its own.
        let _lock = self.file.lock();
        without_abort(move || {
            for stale in self.stale {
                self.set_aside.push(SetAside::new(stale)?);
            }
            self.file.commit()?;
            let summed = self.sidecars.into_iter().try_for_each(|sidecar| sidecar.file.commit());
            self.set_aside.into_iter().try_for_each(SetAside::discard).and(summed)
        })
    }

    fn blame(&self, error: io::Error) -> io::Error {
        Error::from(error).in_file(&self.name).into()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = clock::in_write(|| self.file.write(bytes)).map_err(|error| self.blame(error))?;
        self.position += count as u64;
        let summed = self.sidecars.iter_mut().try_for_each(|sidecar| sidecar.write_all(&bytes[..count]));
        summed.map(|()| count).map_err(|error| self.blame(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.blame(error))
    }
}

pub(super) struct Unstaged(pub Box<dyn Write + Send>);

impl Write for Unstaged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl PendingFile for Unstaged {
    fn commit(mut self: Box<Self>) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

/// A folder that is being written. It appears at [`commit`](Self::commit); dropped, it leaves no trace.
pub struct Folder {
    name: String,
    pending: Arc<dyn PendingFolder>,
    /// Where it is in `pending`; empty unless it is inside another folder.
    path: PathBuf,
    /// Where it is to replace another.
    replaced: Option<(Location, FolderCheck)>,
    crc: bool,
    access: Option<Access>,
    guard: Option<Guard>,
}

impl Folder {
    /// A place inside this folder. A path that could lead outside it is refused.
    pub fn child(&self, path: impl AsRef<Path>) -> Result<Destination> {
        let path = path.as_ref();
        let stays_inside =
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !stays_inside || path.file_name().is_none() {
            return Err(Error::value(format!(
                "the name {path:?} would lead outside the folder {}",
                self.name
            )));
        }

        let name = Path::new(&self.name).join(path).display().to_string();
        let place = Place::Inside(self.pending.clone(), self.path.join(path));
        Ok(Destination { crc: self.crc, access: self.access.clone(), ..Destination::new(name, place) })
    }

    /// Adds the empty `_SUCCESS` by which Hadoop marks complete output. Call it last.
    pub fn mark_success(&self) -> Result<()> {
        self.child("_SUCCESS")?.file()?.commit()
    }

    /// Publishes the folder with the files that were committed. One inside another appears with that.
    pub fn commit(self) -> Result<()> {
        if !self.path.as_os_str().is_empty() {
            return Ok(());
        }
        // Somebody may have put a file of their own into the old folder since this one was started.
        if let Some((old, check_folder)) = &self.replaced {
            old.check_free(true, *check_folder)?;
        }
        self.guard.iter().try_for_each(|guard| guard())?;
        self.pending.commit().map_err(|error| error.in_file(self.name))
    }
}

crate::debug_by_name!(Destination, Output, Folder);
