//! A whole database, table by table. One that fails does not stop the others.

use std::path::Path;
use std::time::Instant;

use seqfile_core::storage::Location;
use seqfile_core::wording::counted;
use seqfile_core::{Error, Result};

use super::{WritePlan, listed};
use crate::database::{Database, TableName};
use crate::{Query, WriteOptions};

impl WriteOptions {
    /// Writes a folder in `path` for each table, saves the views, and gives the number of all rows.
    pub(super) fn convert_database(&self, database: &Database, query: &Query, path: &Path) -> Result<u64> {
        let options = self.for_tables(path)?;
        let root = options.root_of_database(path)?;
        root.make_folders()?;
        let start = Instant::now();
        let mut rows = 0;
        let mut failures = Failures::default();

        let tables = database.tables();
        for (table, number) in tables.iter().zip(1..) {
            let task = format!("{table} ({number} of {})", tables.len());
            database.read_options().monitor.iter().for_each(|monitor| monitor.start_task(task.clone()));
            let converted = table.folder().and_then(|folder| {
                let files = query.list(database.read_options(), [database.path_of(table)?])?;
                root.join(&folder).sibling("").make_folders()?;
                options.watching(&files).write_files(&files, &path.join(folder), true)
            });
            if let Some(count) = failures.note(table, converted) {
                log::info!("{task}: {}", counted(count, "row"));
                rows += count;
            }
        }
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
