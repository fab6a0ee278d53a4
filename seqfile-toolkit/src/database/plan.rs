//! What a table holds, and what it would take to convert it.
//!
//! Nothing here predicts. The first rows of a few files are converted to nowhere, and each refusal either names a
//! flag, with which the trial goes on, or is an obstacle.

use std::collections::HashSet;
use std::path::Path;

use seqfile_classes::calendar::Clock;
use seqfile_core::wording::Setting;
use seqfile_core::{Error, Result};
use seqfile_table::Stream;

use super::{Database, TableName};
use crate::{Files, Format, InputFile, Query, ReadOptions};

/// How many rows of a file are tried.
const TRIED_ROWS: u64 = 1000;

/// One table's line in the plan of a move.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TablePlan {
    /// The formats of its partitions, each once. There is none if its definition cannot be followed.
    pub formats: Vec<Format>,
    /// How many partitions it has, with the empty ones.
    pub partitions: u64,
    /// How many files hold its rows now, if they could be listed.
    pub files: Option<u64>,
    /// The size of those files.
    pub bytes: Option<u64>,
    /// The options that converting it takes, beyond those that were given. Rows that were not tried may need more.
    pub needs: Vec<Setting>,
    /// Why it cannot be converted, whatever the options.
    pub obstacle: Option<Error>,
}

impl Database {
    /// Lists the files of one of its tables, and tries the first rows of the first and the last in each format.
    pub fn plan(&self, table: &TableName) -> TablePlan {
        let mut plan = TablePlan::default();
        plan.obstacle = self.fill_plan(table, &mut plan).err();
        plan
    }

    fn fill_plan(&self, table: &TableName, plan: &mut TablePlan) -> Result<()> {
        let path = self.path_of(table)?;
        let mut metastore = self.connect_for(table)?;
        let (definition, _) = metastore.table(table.table())?;
        if let Ok(rows) = definition.row_format(&definition.storage, Clock::named(None)?) {
            plan.formats = vec![rows.file_format()];
        }
        if !definition.partition_columns.is_empty() {
            plan.partitions = metastore.partition_names(table.table())?.len() as u64;
        }

        // Losses are counted and not refused, so that the trial goes on to whatever else is in the way.
        let read = self.read.clone().look(true).strict(false).bad_rows(None);
        let mut files = list(&read, &path)?;
        plan.measure(&files);
        while let Err(error) = try_converting(&files, plan.is_in_need_of("nanoseconds")) {
            let is_new_way_out = |name: &str| {
                error.ways_out().iter().any(|way| way.option() == name) && !plan.is_in_need_of(name)
            };
            if is_new_way_out("timezone") {
                plan.needs.push(Setting::new("timezone"));
                // Only the user knows the zone, and any will do for the trial.
                files = list(&read.clone().timezone("UTC"), &path)?;
            } else if is_new_way_out("nanoseconds") {
                plan.needs.push(Setting::new("nanoseconds"));
            } else {
                return Err(error);
            }
        }
        if !files.losses().counts().is_empty() && !read.lenient {
            plan.needs.push(Setting::new("lenient"));
        }
        Ok(())
    }
}

impl TablePlan {
    fn is_in_need_of(&self, option: &str) -> bool {
        self.needs.iter().any(|need| need.option() == option)
    }

    fn measure(&mut self, files: &Files) {
        self.files = Some(files.iter().len() as u64);
        self.bytes = Some(files.iter().filter_map(InputFile::size).sum());
        if files.iter().len() > 0 {
            self.formats = files.formats();
        }
        // The metastore does not list the partitions of some of Spark's tables.
        let with_files: HashSet<_> = files.iter().filter_map(InputFile::partition_condition).collect();
        self.partitions = self.partitions.max(with_files.len() as u64);
    }
}

fn list(read: &ReadOptions, table: &Path) -> Result<Files> {
    Query::new().limit(TRIED_ROWS).list(read, [table])
}

/// The oldest and the newest files are the most likely to have had different writers.
fn try_converting(files: &Files, keeps_nanoseconds: bool) -> Result<()> {
    for format in files.formats() {
        let is_candidate =
            |file: &&InputFile| file.size() != Some(0) && files.plan.declared_format(file) == Some(format);
        let mut candidates = files.iter().filter(is_candidate);
        let first = candidates.next();
        for file in first.into_iter().chain(candidates.last()) {
            write_to_nowhere(files.with(vec![file.clone()]).read()?, keeps_nanoseconds)?;
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
fn write_to_nowhere(rows: Stream, keeps_nanoseconds: bool) -> Result<()> {
    use seqfile_core::storage::Destination;
    use seqfile_formats::ParquetOptions;

    let parquet = ParquetOptions::new().nanoseconds(keeps_nanoseconds);
    let options = crate::WriteOptions::new().format(Format::Parquet).format_options(parquet);
    let plan = crate::write::WritePlan::new(options, Path::new("-"), false)?;
    plan.fill(rows, |schema| plan.sink(Destination::stream("Parquet", std::io::sink()), schema)).map(drop)
}

#[cfg(not(feature = "parquet"))]
fn write_to_nowhere(rows: Stream, _keeps_nanoseconds: bool) -> Result<()> {
    rows.into_table().run(seqfile_table::TableBatch::load).collect()
}
