//! Output as an Iceberg or Delta table.
//!
//! Each file gets a new name and its final place at once, since no reader sees it before the commit. A run makes one
//! commit, at its end, and deletes no file of any snapshot. [`survey`] decides what it has to write.

mod fingerprint;
mod notes;
mod request;
mod survey;

use std::collections::HashSet;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use seqfile_classes::calendar::Zone;
use seqfile_connectors::remote::is_url;
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::Value;
use seqfile_core::storage::{Access, Destination, Location, Lock, unfinished_name};
use seqfile_core::wording::{Setting, worded};
use seqfile_core::{Error, Result, Schema};
use seqfile_formats::days::in_microseconds;
use seqfile_lake::{Change, TableFormat, Target};
use seqfile_table::written::{TableFile, WrittenFile};
use seqfile_table::{TableField, TableSchema};

use super::WritePlan;
use super::layout::Unit;
use super::parts::PartFolder;
use super::resume::digest;
use crate::monitor::lock;
use crate::{Files, Monitor};
use fingerprint::Fingerprinter;
use notes::{Declared, Notes, Piece};
use request::Opened;
pub use request::Request;
use survey::{Survey, key_of};

/// One run on a table.
pub struct LakeOutput {
    format: TableFormat,
    root: Location,
    access: Access,
    /// Tells this run's files and notes from all others.
    run: String,
    columns: Vec<TableField>,
    partition_places: Vec<usize>,
    /// The columns that the files hold.
    stored_columns: Arc<[TableField]>,
    comment: Option<String>,
    zone: Option<Zone>,
    losses: Losses,
    notes: Notes,
    fingerprinter: Option<Fingerprinter>,
    /// The paths of the inputs, if those are files.
    inputs: Option<HashSet<String>>,
    is_resumable: bool,
    /// Whether nobody else can have put anything into the folder: this run made it, and holds its lock.
    owns_folder: bool,
    report: Sender<WrittenFile>,
    state: Mutex<State>,
    _lock: Lock,
}

struct State {
    /// It is taken for the commit.
    target: Option<Box<dyn Target>>,
    survey: Survey,
    finished: Receiver<WrittenFile>,
    /// The pieces that the table will have, so far.
    pieces: Vec<Piece>,
    /// The files to commit.
    added: Vec<WrittenFile>,
}

impl LakeOutput {
    fn start(request: &Request<'_>, opened: Opened, mut lock: Lock, losses: &Losses) -> Result<Self> {
        let Opened { root, access, target, notes, fingerprinter, mut survey } = opened;
        let zone = request.options.output_timezone.as_deref().map(Zone::named).transpose()?;
        let is_new = root.stat()?.is_none();
        if is_new {
            Destination::from(&root).limit(access.clone()).folder()?.commit()?;
            lock = root.lock()?;
        }
        notes.start()?;

        let columns = std::mem::take(&mut survey.columns);
        let is_stored = |place: &usize| {
            request.format.stores_partition_columns() || !request.partition_places.contains(place)
        };
        let (report, finished) = mpsc::channel();
        Ok(Self {
            format: request.format,
            access,
            run: digest(unfinished_name()),
            stored_columns: (0..columns.len())
                .filter(is_stored)
                .map(|place| columns[place].clone())
                .collect(),
            columns,
            partition_places: request.partition_places.into(),
            comment: request.comment(),
            zone,
            losses: losses.clone(),
            notes,
            fingerprinter,
            inputs: request.job.map(|job| job.files.iter().map(ToString::to_string).collect()),
            is_resumable: request.options.resume,
            owns_folder: is_new && !is_url(root.path()),
            root,
            report,
            state: Mutex::new(State {
                target: Some(target),
                survey,
                finished,
                pieces: Vec::new(),
                added: Vec::new(),
            }),
            _lock: lock,
        })
    }

    /// What the names of this run's files end in.
    pub fn ending(&self) -> String {
        format!("-{}.parquet", self.run)
    }

    pub fn child(&self, path: &Path) -> Result<Destination> {
        let place = self.root.join(path);
        place.sibling("").make_folders()?;
        Ok(Destination::from(place).limit(self.access.clone()))
    }

    /// How to write the file at `path` among the table's data, for the rows of `folder`, and where.
    /// Once it is finished, `report` hears of it if it is a unit's.
    pub fn next_file(
        &self,
        path: &Path,
        folder: &PartFolder,
        schema: &Arc<Schema>,
        report: Option<&Sender<WrittenFile>>,
    ) -> Result<(WritePlan, Destination)> {
        let given = TableSchema::of_sides(schema, folder.plan.options.chosen_sides());
        if !given
            .fields()
            .iter()
            .map(|field| field.name())
            .eq(self.stored_columns.iter().map(|column| &column.name))
        {
            return Err(Error::usage(worded("{keys} and {values} cannot go with this {partition_by}"))
                .suggest("choose the columns with {select}"));
        }
        let path = Path::new(self.format.data_folder()).join(path);
        let values = folder.partition.iter().zip(&self.partition_places);
        let written = WrittenFile {
            path: path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"),
            partition: values
                .map(|(value, &place)| self.partition_value(value, &self.columns[place].name))
                .collect::<Result<_>>()?,
            ..WrittenFile::default()
        };
        let table_file = TableFile {
            columns: self.stored_columns.clone(),
            written,
            report: report.unwrap_or(&self.report).clone(),
        };
        let mut plan = folder.plan.clone();
        plan.request.table_file = Some(table_file);
        Ok((plan, self.child(&path)?))
    }

    /// A partition's `value` in the column `name`, as the table holds it.
    fn partition_value(&self, value: &Value<'static>, name: &str) -> Result<Value<'static>> {
        // Where the files hold the column too, its losses are counted there.
        let losses = if self.format.stores_partition_columns() { Losses::ignored() } else { &self.losses };
        let changed = |cause: String| {
            losses.report_whole(LossKind::Changed, Some(name), Error::value(cause).in_column(name))
        };
        let value = match (value, &self.zone) {
            (Value::String(text), _) if text.is_empty() && !self.format.has_empty_partitions() => {
                changed(format!(
                    "{} has no partition for the empty string, which would read back as null",
                    self.format
                ))?;
                Value::Null
            }
            (Value::Timestamp(clock), Some(zone)) => {
                if zone.skips(*clock) {
                    changed(format!(
                        "the clocks of {} skipped {clock}, so it would move forward",
                        Setting::new("output_timezone")
                    ))?;
                }
                Value::Instant(zone.instant(*clock)?)
            }
            _ => value.clone(),
        };
        in_microseconds(value, name, losses)
    }

    /// Has `write` make `unit` of some of `files`, unless an earlier run did. Gives its number of rows.
    pub fn unit(
        &self,
        unit: &Unit,
        files: &Files,
        write: impl FnOnce(Sender<WrittenFile>) -> Result<u64>,
    ) -> Result<u64> {
        if let Some(rows) = self.take_earlier(unit) {
            files.monitor().spare(unit.inputs(files).iter().filter_map(|file| file.size()).sum());
            return Ok(rows);
        }
        let earlier_losses = self.losses.counts();
        let (report, finished) = mpsc::channel();
        let outcome = write(report);
        let written = self.add_finished(finished.try_iter().collect());
        let rows = outcome?;
        let written = written?;
        self.check_damage(files.monitor())?;

        if let Some(fingerprinter) = &self.fingerprinter {
            let mut losses = self.losses.counts();
            losses.retain(|loss| !earlier_losses.contains(loss));
            let piece = Piece { files: written, ..fingerprinter.piece(unit, files, &losses)? };
            if self.is_resumable {
                self.notes.add_waiting(
                    &piece,
                    &Declared { columns: &self.columns, partition_places: &self.partition_places },
                )?;
            }
            let state = &mut *lock(&self.state);
            state.pieces.push(piece.without_statistics());
            state.survey.has_same_pieces = false;
        }
        Ok(rows)
    }

    /// The number of rows in `unit`, if an earlier run has written it.
    fn take_earlier(&self, unit: &Unit) -> Option<u64> {
        let state = &mut *lock(&self.state);
        let piece = match state.survey.current.remove(&key_of(unit)) {
            Some(piece) => piece,
            None => {
                let piece = state.survey.waiting.remove(&key_of(unit))?;
                state.added.extend_from_slice(&piece.files);
                state.survey.has_same_pieces = false;
                piece
            }
        };
        Some(state.pieces.push_mut(piece.without_statistics()).files.iter().map(|file| file.rows).sum())
    }

    /// Adds `finished` to the files to commit, and gives those. A table needs no empty one.
    fn add_finished(&self, finished: Vec<WrittenFile>) -> Result<Vec<WrittenFile>> {
        let (empty, files): (Vec<_>, Vec<_>) = finished.into_iter().partition(|file| file.rows == 0);
        lock(&self.state).added.extend_from_slice(&files);
        empty.iter().try_for_each(|file| self.root.join(&file.path).remove_all())?;
        Ok(files)
    }

    /// A snapshot has no way to say that rows are missing.
    fn check_damage(&self, monitor: &Monitor) -> Result<()> {
        let is_input = |name: &String| self.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
        if !monitor.damaged_files().iter().any(is_input) {
            return Ok(());
        }
        Err(Error::corrupt("since an input is damaged, nothing was committed")
            .hint("repair it, or move it away")
            .in_file(&self.root))
    }

    pub fn publish(self, monitor: &Monitor) -> Result<()> {
        self.check_damage(monitor)?;
        let finished = lock(&self.state).finished.try_iter().collect();
        self.add_finished(finished)?;
        let state = &mut *lock(&self.state);
        // Units end in any order.
        state.added.sort_by(|left, right| Path::new(&left.path).cmp(Path::new(&right.path)));
        let old_mark = state.target.as_ref().and_then(|target| target.snapshot()?.mark.clone());
        let mark = match &self.fingerprinter {
            None => String::new(),
            Some(_) if state.survey.has_same_pieces => old_mark.unwrap_or_default(),
            Some(fingerprinter) => {
                state.pieces.append(&mut state.survey.kept);
                self.notes.publish(&self.run, &fingerprinter.recipe, &state.pieces)?;
                self.run.clone()
            }
        };
        let change = Change {
            columns: self.columns.clone(),
            partition_columns: self
                .partition_places
                .iter()
                .map(|&place| self.columns[place].name.clone())
                .collect(),
            removed: std::mem::take(&mut state.survey.removed),
            comment: self.comment.clone(),
            mark,
        };
        let commit = state.target.take().expect("a run has one commit").begin(change);
        commit.commit(&state.added).map_err(|error| error.in_file(&self.root))?;
        self.notes.clear_waiting()
    }
}

impl Drop for LakeOutput {
    /// A failed run that cannot be resumed takes its files back. Once it has tried its commit, they may be the table's.
    fn drop(&mut self) {
        let state = &mut *lock(&self.state);
        if self.is_resumable || state.target.is_none() {
            return;
        }
        for file in state.finished.try_iter().chain(state.added.drain(..)) {
            let _ = self.root.join(&file.path).remove_all();
        }
        if self.owns_folder && matches!(TableFormat::at(&self.root), Ok(None)) {
            let _ = self.root.remove_all();
        }
    }
}
