//! What a job has read so far, and what it has passed over.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seqfile_connectors::remote::is_url;
use seqfile_core::storage::{Access, Entry, EntryKind, Location, side_by_side};
use seqfile_core::stream::{Need, Staged};
use seqfile_core::{Error, ErrorKind, Result, stream};
use seqfile_table::Stream;

/// Watches one job, from any thread. Its clones share their figures.
///
/// Give it to the job's [`ReadOptions`](crate::ReadOptions) and [`WriteOptions`](crate::WriteOptions). An output then
/// never replaces an input or lies in one, has no permission that an input lacks, and gets no `_SUCCESS` if an input failed.
///
/// ```
/// use seqfile_toolkit::{Monitor, ReadOptions, WriteOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let (whole, damaged) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq"), folder.path().join("cut"));
/// # std::fs::write(&damaged, b"SEQ\x06")?;
/// # let (inputs, output) = ([damaged, whole.into()], folder.path().join("a.seq"));
/// let monitor = Monitor::new();
/// let records = ReadOptions::new().keep_going(true).monitor(monitor.clone()).open(inputs)?;
/// WriteOptions::new().monitor(monitor.clone()).write(records, output)?;
/// assert_eq!(monitor.damaged_files().len(), 1);
/// # Ok::<(), seqfile_toolkit::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    pub(crate) bytes_read: Arc<AtomicU64>,
    shared: Arc<Shared>,
    sources: Arc<Mutex<Sources>>,
}

#[derive(Default)]
struct Shared {
    bytes_listed: AtomicU64,
    records_read: AtomicU64,
    inputs: Mutex<Vec<Location>>,
    failures: Mutex<Vec<String>>,
    task: Mutex<String>,
}

/// What the next output is made from.
#[derive(Default)]
struct Sources {
    /// What all the files that were listed allow.
    access: Access,
    /// The folders that were listed.
    folders: Vec<Location>,
    /// The folders that are read whole, without a listing of their files.
    trees: Vec<Location>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Monitor {
    /// A monitor that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The size of the input files that were listed, without those that the job has passed by.
    pub fn bytes_listed(&self) -> u64 {
        self.shared.bytes_listed.load(Relaxed)
    }

    /// How many bytes of them were read.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// How many records were read, before any filter.
    pub fn records_read(&self) -> u64 {
        self.shared.records_read.load(Relaxed)
    }

    /// Which table of a database the job is on, in words. It is empty for any other job.
    pub fn task(&self) -> String {
        lock(&self.shared.task).clone()
    }

    /// The files that [`keep_going`](crate::ReadOptions::keep_going) moved on from.
    pub fn damaged_files(&self) -> Vec<String> {
        lock(&self.shared.failures).clone()
    }

    /// `source`, with its records counted as read. Sources that [`ReadOptions`](crate::ReadOptions) open are already.
    pub fn watch(&self, source: impl Into<Stream>) -> Stream {
        let shared = self.shared.clone();
        let count = move |count: usize| _ = shared.records_read.fetch_add(count as u64, Relaxed);
        match source.into() {
            Stream::Records(records) => {
                let stage = stream::stage(Need::Count, move |batch| {
                    count(batch.len());
                    Ok(())
                });
                Staged::ahead(records, stage).into()
            }
            Stream::Table(table) => Stream::Table(table.first(move |batch| {
                count(batch.len());
                Ok(())
            })),
        }
    }

    /// Counts a file that the job reads in some other way, such as a database, among its inputs.
    pub fn protect(&self, file: impl Into<Location>) {
        let file = file.into();
        if let Ok(Some(entry)) = file.stat() {
            lock(&self.sources).access.narrow(&entry);
        }
        self.note_input(file, 0);
    }

    /// Keeps outputs from replacing `location`.
    pub(crate) fn note_input(&self, location: Location, size: u64) {
        lock(&self.shared.inputs).push(location);
        self.shared.bytes_listed.fetch_add(size, Relaxed);
    }

    /// Notes an input whose records the output will hold.
    pub(crate) fn note_source(&self, location: Location, entry: &Entry) {
        let mut sources = lock(&self.sources);
        sources.access.narrow(entry);
        if entry.kind() == EntryKind::Folder {
            sources.trees.push(location.clone());
        }
        self.note_input(location, entry.size());
    }

    pub(crate) fn note_folder(&self, folder: &Location) {
        lock(&self.sources).folders.push(folder.clone());
    }

    /// Begins on an output that owes nothing to the inputs so far.
    pub(crate) fn start_over(&self) {
        *lock(&self.sources) = Sources::default();
    }

    /// Begins on the next table of a database, and gives a monitor whose output owes nothing to the other tables.
    /// What is unread of the earlier ones stays so.
    pub(crate) fn start_task(&self, task: String) -> Self {
        *lock(&self.shared.task) = task;
        self.shared.bytes_listed.store(self.bytes_read(), Relaxed);
        Self { sources: Arc::default(), ..self.clone() }
    }

    /// Notes that so many of the listed bytes need not be read, as an earlier run did that.
    pub(crate) fn spare(&self, bytes: u64) {
        self.shared.bytes_listed.fetch_sub(bytes.min(self.bytes_listed()), Relaxed);
    }

    pub(crate) fn folders(&self) -> Vec<Location> {
        lock(&self.sources).folders.clone()
    }

    /// What all inputs allow.
    pub(crate) fn access(&self) -> Result<Access> {
        let sources = lock(&self.sources);
        sources.narrowed_by_folders(sources.access.clone())
    }

    /// What the folders that hold the inputs allow.
    pub(crate) fn access_to_folders(&self) -> Result<Access> {
        lock(&self.sources).narrowed_by_folders(Access::default())
    }

    pub(crate) fn note_damage(&self, name: String, error: &Error) {
        let mut failures = lock(&self.shared.failures);
        if !failures.contains(&name) {
            log::error!("{error}");
            failures.push(name);
        }
    }

    /// Refuses an output that is one of the inputs, holds one, or lies in one.
    pub(crate) fn check_output(&self, output: &Location) -> Result<()> {
        lock(&self.sources).check_outside(output)?;
        let Some(entry) = output.stat()? else { return Ok(()) };
        let is_linked = |input: &Location| {
            entry.kind() == EntryKind::File
                && !is_url(input.path())
                && input.stat().is_ok_and(|found| found.is_some_and(|found| found.is_same_file(&entry)))
        };
        match lock(&self.shared.inputs)
            .iter()
            .find(|input| output.holds(input) || input.holds(output) || is_linked(input))
        {
            Some(input) => {
                let error =
                    Error::new(ErrorKind::Exists, format!("writing here would change the input {input}"));
                Err(error.hint("choose another output").in_file(output))
            }
            None => Ok(()),
        }
    }
}

impl Sources {
    fn narrowed_by_folders(&self, mut access: Access) -> Result<Access> {
        let folders: Vec<_> =
            self.folders.iter().chain(&self.trees).filter(|folder| folder.has_permissions()).collect();
        let width = folders.iter().map(|folder| folder.calls_at_once()).max().unwrap_or(1);
        for entry in side_by_side(&folders, width, |folder| folder.stat())?.iter().flatten() {
            access.narrow(entry);
        }
        let mut unread: Vec<_> = self.trees.iter().filter(|tree| tree.has_permissions()).cloned().collect();
        while let Some(folder) = unread.pop() {
            for entry in folder.list()? {
                access.narrow(&entry);
                if entry.kind() == EntryKind::Folder && !entry.is_link() {
                    unread.push(folder.join(entry.name()));
                }
            }
        }
        Ok(access)
    }

    /// Whoever reads an input folder next would read an output in it too, unless that has a hidden name.
    fn check_outside(&self, output: &Location) -> Result<()> {
        let path = output.canonical_path();
        let is_visible = |name: &OsStr| !matches!(name.as_encoded_bytes(), [b'_' | b'.', ..]);
        let shows = |folder: &&Location| {
            path.strip_prefix(folder.canonical_path())
                .is_ok_and(|rest| rest.iter().next().is_none_or(is_visible))
        };
        match self.folders.iter().find(shows) {
            Some(folder) => {
                let cause = format!(
                    "writing here would change the input {folder}, whose rows would then count twice"
                );
                Err(Error::new(ErrorKind::Exists, cause).hint("choose an output outside it").in_file(output))
            }
            None => Ok(()),
        }
    }
}

seqfile_core::debug_by_name!(Monitor);
