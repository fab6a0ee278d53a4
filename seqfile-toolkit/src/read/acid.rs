//! The files of a partition with updates and deletes, each of which is read in the light of the others.
//!
//! Files of deletes stay in the listing, although they yield no rows, so that a job that resumes sees new ones.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use seqfile_core::limits::DEFAULT_MAX_HEADER_SIZE;
use seqfile_core::{Error, Result};
use seqfile_formats::Changes;
use seqfile_formats::orc::{EventRange, LiveRows, OrcFile, RowId};
use seqfile_hive::acid::{FLUSH_LENGTH, Role, flushed_length, roles};
use seqfile_hive::folders::{Committed, Snapshot};

use super::{InputFile, ReadPlan};
use crate::monitor::lock;

/// One of a partition's files.
#[derive(Clone)]
pub struct PlaceInPartition {
    partition: Arc<Partition>,
    index: usize,
}

struct Partition {
    files: Vec<(InputFile, Role)>,
    writes: Committed,
    /// One for each file. They are read when the first file is.
    footers: Mutex<Option<Arc<[Footer]>>>,
}

/// What a file's footer adds to its role.
struct Footer {
    /// A file of no bytes has none.
    range: Option<EventRange>,
    /// The id of its first row, if it is an original file. Otherwise only the statement matters.
    first: RowId,
    /// Whether it is an original file whose name has no bucket, so that its rows have no ids.
    lacks_ids: bool,
}

/// The `files` that were found in `folder`, tied to one another if it has a base or a delta.
pub fn join_partition(files: Vec<InputFile>, folder: &Path, snapshot: &Snapshot) -> Result<Vec<InputFile>> {
    let files = cut_open_files(files)?;
    let paths =
        files.iter().map(|file| file.relative_path.strip_prefix(folder).unwrap_or(&file.relative_path));
    let roles = roles(&Vec::from_iter(paths));
    if roles.iter().all(|role| role.folder.is_none()) {
        return Ok(files);
    }
    if let Some(nested) = files.iter().find(|file| file.acid.is_some()) {
        return Err(
            Error::value("the file's base or delta is in a subfolder of one that has others").in_file(nested)
        );
    }
    let partition = Arc::new(Partition {
        files: files.iter().cloned().zip(roles).collect(),
        writes: snapshot.writes.clone(),
        footers: Mutex::default(),
    });
    let place = |index| Some(PlaceInPartition { partition: partition.clone(), index });
    Ok(files.into_iter().enumerate().map(|(index, file)| InputFile { acid: place(index), ..file }).collect())
}

/// `files` without the notes that a streaming writer keeps, and with the lengths that those give.
fn cut_open_files(files: Vec<InputFile>) -> Result<Vec<InputFile>> {
    let mut data = Vec::new();
    let mut lengths = HashMap::new();
    for file in files {
        let Some((open, note)) =
            file.path().to_str().and_then(|path| path.strip_suffix(FLUSH_LENGTH)).zip(file.location.as_ref())
        else {
            data.push(file);
            continue;
        };
        let mut bytes = Vec::new();
        if note.open_unchecked()?.take(DEFAULT_MAX_HEADER_SIZE as u64).read_to_end(&mut bytes)?
            == DEFAULT_MAX_HEADER_SIZE
        {
            return Err(Error::corrupt("this is too long for a list of lengths").in_file(note));
        }
        lengths.insert(PathBuf::from(open), flushed_length(&bytes));
    }
    for file in &mut data {
        file.valid_length = lengths.get(file.path()).copied().or(file.valid_length);
    }
    Ok(data)
}

impl PlaceInPartition {
    /// The updates and deletes that bear on the file, which `plan` reads once they are asked for.
    pub fn changes(&self, plan: &ReadPlan) -> Arc<dyn Changes> {
        Arc::new(UnreadChanges(self.clone(), plan.clone()))
    }

    fn live_rows(&self, plan: &ReadPlan) -> Result<LiveRows> {
        let partition = &self.partition;
        let footers = self.partition.footers(plan)?;
        let own = &footers[self.index];
        let covered = partition.files[self.index].1.covered;
        let writes = partition.writes.clone();
        let mut live = LiveRows::new(own.first, covered, move |write| writes.has(write));

        for ((file, role), footer) in partition.files.iter().zip(footers.iter()) {
            let Some((theirs, ours)) = footer.range.as_ref().zip(own.range.as_ref()) else { continue };
            if theirs.has_changes && own.lacks_ids {
                return Err(Error::value(
                    "the file's name has no bucket, so deletes cannot be matched to its rows",
                ));
            }
            if theirs.may_change(ours) && !partition.files[self.index].1.is_delete {
                live.add_changes(open(plan, file)?, role.statement)?;
            }
        }
        Ok(live)
    }
}

struct UnreadChanges(PlaceInPartition, ReadPlan);

impl Changes for UnreadChanges {
    fn live_rows(&self) -> Result<LiveRows> {
        self.0.live_rows(&self.1)
    }
}

seqfile_core::debug_by_name!(PlaceInPartition, UnreadChanges);

impl Partition {
    fn footers(&self, plan: &ReadPlan) -> Result<Arc<[Footer]>> {
        let mut known = lock(&self.footers);
        match &*known {
            Some(footers) => Ok(footers.clone()),
            None => Ok(known.insert(self.read_footers(plan)?.into()).clone()),
        }
    }

    fn read_footers(&self, plan: &ReadPlan) -> Result<Vec<Footer>> {
        // The rows of a bucket's original files are numbered through, in the order of their paths.
        let mut order = Vec::from_iter(0..self.files.len());
        order.sort_by_key(|&index| self.files[index].0.path().as_os_str());
        let mut footers = Vec::new();
        let mut row_counts = HashMap::new();
        for index in order {
            let (file, role) = &self.files[index];
            let first = RowId {
                write: role.write,
                bucket: role.bucket.unwrap_or(0),
                statement: role.statement,
                row: 0,
            };
            let mut footer = Footer { range: None, first, lacks_ids: false };
            let orc = (file.size() != Some(0)).then(|| open(plan, file)).transpose()?;
            match orc.filter(|orc| orc.row_count() > 0) {
                None => {}
                Some(orc) if orc.holds_events() => footer.range = orc.event_range(),
                Some(_) if role.is_delete => {
                    return Err(
                        Error::value("the file is in a folder of deletes, but holds none").in_file(file)
                    );
                }
                Some(orc) => {
                    let before: &mut i64 = row_counts.entry((&role.folder, role.bucket)).or_default();
                    footer.first.row =
                        std::mem::replace(before, before.saturating_add_unsigned(orc.row_count()));
                    (footer.range, footer.lacks_ids) =
                        (Some(EventRange::of_original(first)), role.bucket.is_none());
                }
            }
            footers.push((index, footer));
        }
        footers.sort_by_key(|(index, _)| *index);
        Ok(footers.into_iter().map(|(_, footer)| footer).collect())
    }
}

fn open(plan: &ReadPlan, file: &InputFile) -> Result<OrcFile> {
    OrcFile::open(plan.input(file)?, plan.limit(), plan.header_limit())
}
