//! From files to an output, a unit at a time.

use std::path::Path;
use std::sync::Mutex;

use crate::job_output::TABLE_DEFINITIONS;
use seqfile_connectors::remote::is_url;
use seqfile_core::Result;
use seqfile_hive::create::Copy;
use seqfile_hive::table::Table;
use seqfile_table::Stream;

use super::Tree;
use super::layout::{FolderLayout, Job, Shape, Unit};
use super::partitions::{without_partition, write_all};
use super::parts::PartFolder;
use super::resume::Journal;
use crate::database::Database;
use crate::monitor::lock;
use crate::{Files, Format, Inputs, Query, ReadOptions, WriteOptions};
use seqfile_formats::format::Holds;

impl WriteOptions {
    /// Writes what `query` gives of the files at `paths`, and gives the number of records.
    ///
    /// A Hive table keeps its partitions unless `path` names a file by its ending. A whole database of a metastore
    /// goes table by table; a table that fails is logged, and makes the job fail at its end.
    pub fn convert(
        &self,
        read: &ReadOptions,
        query: &Query,
        paths: &[impl AsRef<Path>],
        path: impl AsRef<Path>,
    ) -> Result<u64> {
        if let [only] = paths
            && let Some(database) = Database::at(only, read)?
        {
            return self.convert_database(&database, query, path.as_ref());
        }
        let files = query.list(read, paths)?;
        self.watching(&files).write_files(&files, path.as_ref(), false)
    }

    /// The same options, under the monitor that has seen `files`.
    pub(super) fn watching(&self, files: &Files) -> Self {
        self.clone().monitor(files.monitor().clone())
    }

    pub(super) fn write_files(&self, files: &Files, path: &Path, is_in_database: bool) -> Result<u64> {
        let mut inputs = files.clone().open()?;
        let is_printed = path == "-" && !self.writes_folder();
        let layout = if is_printed { None } else { self.lay_out(files, &mut inputs, path, is_in_database)? };
        match layout {
            None => self.write_as_one(files, inputs, path),
            Some(layout) => layout.write(files, inputs, path),
        }
    }

    /// Writes all `inputs` as one stream.
    fn write_as_one(&self, files: &Files, inputs: Inputs, path: &Path) -> Result<u64> {
        let format = self.format_at(path)?;
        if format.has_columns() || format.descriptor().holds == Holds::Records {
            files.check_mixed_partitions()?;
        }
        let source = if inputs.has_schema() { finish(files, inputs.into(), format)? } else { inputs.into() };
        self.write(source, path)
    }
}

impl FolderLayout {
    /// Writes and publishes the folder at `path`, and gives the number of records.
    fn write(&self, files: &Files, inputs: Inputs, path: &Path) -> Result<u64> {
        let tree = self.job(files).tree(path)?;
        let inputs = Mutex::new(inputs);
        let count = self.job(files).write_units(&tree, path, |unit, tree| {
            let own = lock(&inputs).take(&unit.indexes);
            self.write_unit(unit, files, own, tree)
        })?;
        if let Some(table) = files.table.as_ref().filter(|_| self.plan.format == Format::Parquet) {
            self.add_definitions(table.definition(), path, &tree)?;
        }
        tree.publish().map(|()| count)
    }

    fn write_unit(&self, unit: &Unit, files: &Files, inputs: Inputs, tree: &Tree) -> Result<u64> {
        let plan = &self.plan;
        let mut source = finish(files, inputs.into(), plan.format)?;
        if !self.goes_by_files {
            return write_all(plan, tree, source, self.partition_names.as_ref());
        }
        if !self.partition_places.is_empty() && !plan.stores_partition_columns() {
            source = without_partition(source);
        }
        let folder = PartFolder {
            suffix: unit.suffix.clone(),
            partition: unit.partition.clone(),
            ..PartFolder::new(plan, tree, unit.folder.clone())
        };
        plan.fill(source, |schema| folder.start(schema))
    }

    /// Adds the statements that declare the folder at `path` as a table like `original`.
    fn add_definitions(&self, original: &Table, path: &Path, tree: &Tree) -> Result<()> {
        let absolute = std::path::absolute(path)?;
        let copy = Copy {
            original,
            name: &absolute.file_name().unwrap_or_default().to_string_lossy(),
            location: &if is_url(path) {
                path.display().to_string()
            } else {
                format!("file://{}", absolute.display())
            },
            fields: &self.fields,
            partition_places: &self.partition_places,
            has_instants: self.plan.options.output_timezone.is_some(),
        };
        for (name, &engine) in TABLE_DEFINITIONS.into_iter().zip(copy.engines()) {
            tree.add_file(name, &copy.statements(engine))?;
        }
        Ok(())
    }
}

impl Job<'_> {
    /// Starts its folder at `path`, or goes on with it.
    pub fn tree(&self, path: &Path) -> Result<Tree> {
        let Self { files, options, .. } = self;
        if let Some(request) = self.lake_request(path) {
            return Ok(Tree::of_lake(request.start(files.losses())?, files.monitor()));
        }
        // In a mirror, each file is limited by its own input.
        let access = match self.shape {
            Shape::Mirror => options.monitor.access_to_folders()?,
            Shape::Parts { .. } => options.monitor.access()?,
        };
        match options.location(path)? {
            Some(root) if options.resume => {
                Ok(Tree::resumable(Journal::open(root, self, access)?, files.monitor()))
            }
            location => Tree::staged(options.destination(location)?.limit(access), files.monitor()),
        }
    }
}

/// What follows the choice of rows, for an output of `format`.
pub fn finish(files: &Files, source: Stream, format: Format) -> Result<Stream> {
    let options = &files.plan.options;
    let source = options.query.finish_parsed(&files.plan.request, source, Some(format))?;
    Ok(options.hold_to_specs(source, Some(format)))
}
