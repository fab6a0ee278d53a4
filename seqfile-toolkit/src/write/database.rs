//! A whole database, table by table. One that fails does not stop the others.

use std::path::{Path, PathBuf};
use std::time::Instant;

use seqfile_core::storage::{Location, side_by_side};
use seqfile_core::wording::counted;
use seqfile_core::{Error, Result};

use super::{WritePlan, listed};
use crate::database::{Database, TableName};
use crate::{Files, InputFile, Query, WriteOptions};

/// How many small tables are written side by side, where a store is distant.
const TABLES_AT_ONCE: usize = 8;
/// The most that such a table's files hold, with each file counted as no less than a 64th of it. That bounds the
/// memory of all.
const SMALL_TABLE_SIZE: u64 = 2 << 20;

/// A table whose turn has come.
struct Listed<'a> {
    table: &'a TableName,
    task: String,
    files: Files,
    folder: PathBuf,
}

/// Whether writing `files` to `root` is mostly waiting. Bad rows are set aside in the order of the input.
fn mostly_waits(files: &Files, root: &Location) -> bool {
    let size_of = |file: &InputFile| file.size().unwrap_or(SMALL_TABLE_SIZE).max(SMALL_TABLE_SIZE / 64);
    (root.is_distant() || files.iter().any(InputFile::is_distant))
        && files.iter().map(size_of).sum::<u64>() <= SMALL_TABLE_SIZE
        && !files.losses().sets_aside()
}

impl WriteOptions {
    /// Writes a folder in `path` for each table, saves the views, and gives the number of all rows.
    pub(super) fn convert_database(&self, database: &Database, query: &Query, path: &Path) -> Result<u64> {
        let options = self.for_tables(path)?;
        let root = options.root_of_database(path)?;
        root.make_folders()?;
        let start = Instant::now();
        let mut rows = 0;
        let mut failures = Failures::default();

        let mut write = |group: Vec<Listed<'_>>, failures: &mut Failures| -> Result<()> {
            let write_one = |Listed { files, folder, .. }: &Listed<'_>| {
                let made = root.join(folder).sibling("").make_folders();
                Ok(made.and_then(|()| options.watching(files).write_files(files, &path.join(folder), true)))
            };
            for (listed, written) in group.iter().zip(side_by_side(&group, TABLES_AT_ONCE, write_one)?) {
                if let Some(count) = failures.note(listed.table, written) {
                    log::info!("{}: {}", listed.task, counted(count, "row"));
                    rows += count;
                }
            }
            Ok(())
        };

        let tables = database.tables();
        let mut small = Vec::new();
        for (table, number) in tables.iter().zip(1..) {
            let task = format!("{table} ({number} of {})", tables.len());
            let listed = table.folder().and_then(|folder| {
                let files = query.list(&database.start_task(task.clone()), [database.path_of(table)?])?;
                Ok(Listed { table, task, files, folder })
            });
            let can_wait = listed.as_ref().is_ok_and(|listed| mostly_waits(&listed.files, &root));
            if !can_wait || small.len() == TABLES_AT_ONCE {
                write(std::mem::take(&mut small), &mut failures)?;
            }
            match failures.note(table, listed) {
                Some(listed) if can_wait => small.push(listed),
                Some(listed) => write(vec![listed], &mut failures)?,
                None => {}
            }
        }
        write(small, &mut failures)?;
        let converted = tables.len() - failures.0.len();
        let saved = database
            .views()
            .iter()
            .filter_map(|view| failures.note(view, database.save_view(view, path, self)))
            .count();

        log::info!(
            "converted {converted} of {} with {}, and saved {}, in {:.1} s",
            counted(tables.len() as u64, "table"),
            counted(rows, "row"),
            counted(saved as u64, "view"),
            start.elapsed().as_secs_f64()
        );
        failures.end(database, "were not converted").map(|()| rows)
    }

    /// The options for each table of a database that goes to `path`, whose own name says nothing of their format.
    pub(super) fn for_tables(&self, path: &Path) -> Result<Self> {
        WritePlan::new(self.clone(), path, true).map(|plan| self.clone().format(plan.format))
    }

    pub(super) fn root_of_database(&self, path: &Path) -> Result<Location> {
        self.location(path)?
            .ok_or_else(|| Error::usage("a database becomes a folder").suggest("name it with {output}"))
    }
}

/// The tables and views that have failed so far.
#[derive(Default)]
pub struct Failures(Vec<String>);

impl Failures {
    /// What came of `table`, unless that is an error, which is logged.
    pub fn note<T>(&mut self, table: &TableName, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            log::error!("the table {table}: {error}");
            self.0.push(table.to_string());
        }
        outcome.ok()
    }

    /// Fails if any table did, and says that those `were_not` something.
    pub fn end(self, database: &Database, were_not: &str) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let all = database.tables().len() + database.views().len();
        Err(Error::value(format!("{} of {all} tables {were_not}: {}", self.0.len(), listed(&self.0))))
    }
}
