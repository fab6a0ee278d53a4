//! What a job would do. It makes the same checks as the job, and changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::storage::{EntryKind, Location};
use seqfile_core::wording::counted;

use super::database::Failures;
use super::layout::{Job, Unit};
use super::resume::{self, Contents};
use super::{STANDARD_OUTPUT, WritePlan};
use crate::database::Database;
use crate::database::VIEWS_FOLDER;
use crate::job_output::check_job_output;
use crate::{Files, Query, ReadOptions, WriteOptions};

/// What a job does with one file or folder of its output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It gets new rows, and loses none.
    Write,
    /// New rows take the place of those that it has.
    Replace,
    /// It stays as it is.
    Keep,
    /// Its files are deleted.
    Delete,
    /// Its rows leave an Iceberg or Delta table, whose earlier snapshots keep them.
    Drop,
    /// An Iceberg or Delta table gets a column.
    Add,
}

/// One thing that a job would do. It prints as a line for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What is done.
    pub action: Action,
    /// The path or URL that it is done to.
    pub place: String,
    /// More on it in words, such as how much is read for it.
    pub detail: Option<String>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7} {}", format!("{:?}", self.action).to_lowercase(), self.place)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

/// How an output that exists stands to a job.
#[derive(Default)]
pub struct Forecast {
    /// The places of the job's units that need not be written.
    pub up_to_date: BTreeSet<usize>,
    /// The folders that lose rows.
    pub outgoing: BTreeSet<PathBuf>,
    /// The folders that stay although their partition is gone.
    pub kept: BTreeSet<PathBuf>,
    pub new_columns: Vec<String>,
}

impl WriteOptions {
    /// Has `tell` hear of each thing that [`convert`](Self::convert) would do. It reads no rows, and so finds no losses in them.
    pub fn dry_run(
        &self,
        read: &ReadOptions,
        query: &Query,
        paths: &[impl AsRef<Path>],
        path: impl AsRef<Path>,
        mut tell: impl FnMut(Step) -> Result<()>,
    ) -> Result<()> {
        let path = path.as_ref();
        let database = if let [only] = paths { Database::at(only, read)? } else { None };
        let Some(database) = database else {
            return self.steps(&list(read, query, paths)?, path, false)?.into_iter().try_for_each(tell);
        };

        let options = self.for_tables(path)?;
        let root = options.root_of_database(path)?;
        let mut failures = Failures::default();
        for table in database.tables() {
            let read = database.start_task(table.to_string());
            let steps = table.folder().and_then(|folder| {
                let files = list(&read, query, &[database.path_of(table)?])?;
                options.steps(&files, &path.join(folder), true)
            });
            failures.note(table, steps).into_iter().flatten().try_for_each(&mut tell)?;
        }
        for view in database.views() {
            let step = view.folder().and_then(|folder| self.step_for_view(&root.join(folder), view.table()));
            failures.note(view, step).into_iter().try_for_each(&mut tell)?;
        }
        failures.end(&database, "would not be converted")
    }

    /// Like [`dry_run`](Self::dry_run), for a [`mirror`](Self::mirror).
    pub fn dry_run_mirror(
        &self,
        read: &ReadOptions,
        query: &Query,
        paths: &[impl AsRef<Path>],
        path: impl AsRef<Path>,
        tell: impl FnMut(Step) -> Result<()>,
    ) -> Result<()> {
        let files = list(read, query, paths)?;
        let options = self.watching(&files);
        let units = options.mirror_units(&files)?;
        WritePlan::new(options.clone(), path.as_ref(), true)?;
        Job::mirror(&files, &options, &units).steps(path.as_ref())?.into_iter().try_for_each(tell)
    }

    fn steps(&self, files: &Files, path: &Path, is_in_database: bool) -> Result<Vec<Step>> {
        let options = self.watching(files);
        if let Some(layout) = options.lay_out(files, &mut files.clone().open()?, path, is_in_database)? {
            return layout.job(files).steps(path);
        }
        options.plan_for_source(path)?;
        let place = options.location(path)?;
        let is_replaced = match &place {
            Some(place) if !self.append => !options.outgoing(place)?.is_empty(),
            _ => false,
        };
        Ok(vec![Step {
            action: if is_replaced { Action::Replace } else { Action::Write },
            place: place.map_or(STANDARD_OUTPUT.into(), |place| place.to_string()),
            detail: Some(reading(files, &[&Unit::whole(files)])),
        }])
    }

    fn step_for_view(&self, folder: &Location, name: &str) -> Result<Step> {
        let file = folder.sibling(VIEWS_FOLDER).join(format!("{name}.sql"));
        file.check_free(self.resume || self.force, check_job_output)?;
        let action = if file.stat()?.is_some() { Action::Replace } else { Action::Write };
        Ok(Step { action, place: file.to_string(), detail: Some("a view".into()) })
    }

    /// The folders of what is at `place`, if that may be replaced as a whole.
    fn outgoing(&self, place: &Location) -> Result<BTreeSet<PathBuf>> {
        self.destination(Some(place.clone()))?;
        place.check_free(self.force, check_job_output)?;
        Ok(match place.stat()?.map(|entry| entry.kind()) {
            Some(EntryKind::File) => [PathBuf::new()].into(),
            Some(EntryKind::Folder) => {
                let is_part = |file: &&PathBuf| !file.to_string_lossy().starts_with(['_', '.']);
                Contents::of(place)?
                    .files
                    .keys()
                    .filter(is_part)
                    .filter_map(|file| file.parent())
                    .map(PathBuf::from)
                    .collect()
            }
            _ => BTreeSet::new(),
        })
    }
}

/// The files at `paths`, without starting the file of bad rows.
fn list(read: &ReadOptions, query: &Query, paths: &[impl AsRef<Path>]) -> Result<Files> {
    let mut files = query.list(&read.clone().bad_rows(None), paths)?;
    // Whether a unit that had losses is kept depends on that option.
    Arc::make_mut(&mut files.plan).options.bad_rows.clone_from(&read.bad_rows);
    Ok(files)
}

impl Job<'_> {
    fn steps(&self, path: &Path) -> Result<Vec<Step>> {
        let options = self.options;
        let root = options.folder_at(path)?;
        let forecast = match self.lake_request(path) {
            Some(request) => request.forecast()?,
            None if options.resume => resume::forecast(&root, self)?,
            None => Forecast { outgoing: options.outgoing(&root)?, ..Forecast::default() },
        };

        let mut to_write: BTreeMap<&Path, Vec<&Unit>> = BTreeMap::new();
        to_write.extend(forecast.outgoing.iter().chain(&forecast.kept).map(|folder| (&**folder, Vec::new())));
        for (place, unit) in self.units.iter().enumerate() {
            let units = to_write.entry(&unit.folder).or_default();
            if !forecast.up_to_date.contains(&place) {
                units.push(unit);
            }
        }
        let add = |column: &String| Step {
            action: Action::Add,
            place: root.to_string(),
            detail: Some(format!("the column {column}")),
        };
        let mut steps: Vec<_> = forecast.new_columns.iter().map(add).collect();
        if to_write.is_empty() {
            let action = if root.stat()?.is_some() { Action::Keep } else { Action::Write };
            steps.push(Step { action, place: root.to_string(), detail: Some("no rows".into()) });
        }

        let has_input: BTreeSet<_> = self.units.iter().map(|unit| &*unit.folder).collect();
        for (folder, units) in to_write {
            let action = match forecast.outgoing.contains(folder) {
                true if has_input.contains(folder) => Action::Replace,
                true if options.table_format().is_some() => Action::Drop,
                true => Action::Delete,
                false if units.is_empty() => Action::Keep,
                false => Action::Write,
            };
            let detail = match units[..] {
                [] => (!has_input.contains(folder)).then(|| "it is no longer in the input".into()),
                _ => Some(reading(self.files, &units)),
            };
            let place = if folder == "" { root.clone() } else { root.join(folder) };
            steps.push(Step { action, place: place.to_string(), detail });
        }
        Ok(steps)
    }
}

fn reading(files: &Files, units: &[&Unit]) -> String {
    let inputs: Vec<_> = units.iter().flat_map(|unit| unit.inputs(files)).collect();
    let bytes = inputs.iter().filter_map(|file| file.size()).sum();
    format!("from {}, {}", counted(inputs.len() as u64, "file"), counted(bytes, "byte"))
}
