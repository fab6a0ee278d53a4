//! A folder of output: where its files go, and the commit that publishes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use seqfile_core::storage::{Destination, Folder};
use seqfile_core::{Result, Schema};
use seqfile_table::written::{Commit, WrittenFile};

use super::lake::LakeOutput;
use super::layout::Unit;
use super::parts::PartFolder;
use super::resume::{Journal, OpenUnit};
use super::{WritePlan, write_text};
use crate::monitor::lock;
use crate::{Files, Monitor};

/// Its clones are the same folder.
#[derive(Clone)]
pub struct Tree {
    shared: Arc<Shared>,
    unit: Option<OwnUnit>,
}

/// Where the files of one unit are noted. Several units may be under way at once.
#[derive(Clone)]
enum OwnUnit {
    InJournal(Arc<OpenUnit>),
    InLake(Sender<WrittenFile>),
}

struct Shared {
    place: Place,
    monitor: Monitor,
    /// How many parts each folder has so far.
    part_counts: Mutex<HashMap<PathBuf, usize>>,
}

enum Place {
    Plain(PlainFolder),
    Lake(Box<LakeOutput>),
}

/// A folder in which every file counts.
enum PlainFolder {
    /// It appears whole.
    Staged(Folder),
    /// It appears a unit at a time.
    Resumable(Box<Journal>),
}

/// Publishes a plain folder, with `_SUCCESS` only if all input was read.
struct SuccessMark {
    folder: PlainFolder,
    is_whole: bool,
}

impl Commit for SuccessMark {
    /// Readers list such a folder, so nothing need be said of its files.
    fn commit(self: Box<Self>, _files: &[WrittenFile]) -> Result<()> {
        match self.folder {
            PlainFolder::Staged(folder) if self.is_whole => {
                folder.mark_success().and_then(|()| folder.commit())
            }
            PlainFolder::Staged(folder) => folder.commit(),
            PlainFolder::Resumable(journal) => journal.finish(self.is_whole),
        }
    }
}

impl Tree {
    pub fn staged(destination: Destination, monitor: &Monitor) -> Result<Self> {
        Ok(Self::new(Place::Plain(PlainFolder::Staged(destination.folder()?)), monitor))
    }

    pub fn resumable(journal: Journal, monitor: &Monitor) -> Self {
        Self::new(Place::Plain(PlainFolder::Resumable(journal.into())), monitor)
    }

    pub fn of_lake(output: LakeOutput, monitor: &Monitor) -> Self {
        Self::new(Place::Lake(output.into()), monitor)
    }

    fn new(place: Place, monitor: &Monitor) -> Self {
        Self {
            shared: Arc::new(Shared { place, monitor: monitor.clone(), part_counts: Mutex::default() }),
            unit: None,
        }
    }

    pub fn child(&self, path: &Path) -> Result<Destination> {
        match &self.shared.place {
            Place::Plain(PlainFolder::Staged(folder)) => folder.child(path),
            Place::Plain(PlainFolder::Resumable(journal)) => {
                let Some(OwnUnit::InJournal(unit)) = &self.unit else {
                    unreachable!("files are written in units")
                };
                journal.child(unit, path)
            }
            Place::Lake(output) => output.child(path),
        }
    }

    /// How to write the next part in `folder`, which is to hold `schema`, and where.
    pub fn next_part(&self, folder: &PartFolder, schema: &Arc<Schema>) -> Result<(WritePlan, Destination)> {
        if let Place::Lake(output) = &self.shared.place {
            let report = if let Some(OwnUnit::InLake(report)) = &self.unit { Some(report) } else { None };
            return output.next_file(&self.next_name(&folder.path, &output.ending()), folder, schema, report);
        }
        let path = self.next_name(&folder.path, &format!("{}{}", folder.suffix, folder.plan.ending()));
        Ok((folder.plan.clone(), self.child(&path)?))
    }

    fn next_name(&self, folder: &Path, ending: &str) -> PathBuf {
        let mut counts = lock(&self.shared.part_counts);
        let count = counts.entry(folder.join(ending)).or_default();
        *count += 1;
        folder.join(format!("part-r-{:05}{ending}", *count - 1))
    }

    pub fn add_file(&self, name: &str, content: &str) -> Result<()> {
        if let Place::Plain(PlainFolder::Resumable(journal)) = &self.shared.place {
            journal.add_file(name, content);
            return Ok(());
        }
        write_text(self.child(Path::new(name))?, content)
    }

    /// Has `write` make one unit of the output from some of `files`, unless an earlier run did. Gives its number of records.
    pub fn unit(&self, unit: &Unit, files: &Files, write: impl FnOnce(&Self) -> Result<u64>) -> Result<u64> {
        let within = |unit| Self { shared: self.shared.clone(), unit: Some(unit) };
        match &self.shared.place {
            Place::Plain(PlainFolder::Staged(_)) => write(self),
            Place::Plain(PlainFolder::Resumable(journal)) => {
                journal.unit(&unit.name, &unit.inputs(files), &self.shared.monitor, |open| {
                    write(&within(OwnUnit::InJournal(open)))
                })
            }
            Place::Lake(output) => output.unit(unit, files, |report| write(&within(OwnUnit::InLake(report)))),
        }
    }

    pub fn publish(self) -> Result<()> {
        let Shared { place, monitor, .. } = Arc::into_inner(self.shared).expect("all parts are finished");
        match place {
            Place::Plain(folder) => {
                Box::new(SuccessMark { folder, is_whole: monitor.damaged_files().is_empty() }).commit(&[])
            }
            Place::Lake(output) => output.publish(&monitor),
        }
    }
}
