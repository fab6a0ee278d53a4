//! From files to an output, a unit at a time.

use std::path::Path;

use seqfile_connectors::remote::is_url;
use seqfile_core::Result;
use seqfile_core::storage::TABLE_DEFINITIONS;
use seqfile_hive::create::Copy;
use seqfile_hive::table::Table;
use seqfile_table::Stream;

use super::Tree;
use super::layout::{FolderLayout, Job, Shape, Unit};
use super::partitions::{without_partition, write_all};
use super::parts::PartFolder;
use super::resume::Journal;
use crate::database::Database;
use crate::format::Holds;
use crate::{Files, Format, Inputs, Query, ReadOptions, WriteOptions};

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
        let format = self.format_at(path)?;
        let mut inputs = files.clone().open()?;
        let Some(layout) = self.lay_out(files, &mut inputs, path, is_in_database)? else {
            if format.has_columns() || format.descriptor().holds == Holds::Records {
                files.check_mixed_partitions()?;
            }
            let source =
                if inputs.has_schema() { finish(files, inputs.into(), format)? } else { inputs.into() };
            return self.write(source, path);
        };

        let tree = layout.job(files).tree(path)?;
        let mut count = 0;
        for unit in &layout.units {
            count += tree.unit(unit, files, || layout.write_unit(unit, files, &mut inputs, &tree))?;
        }
        if let Some(table) = files.table.as_ref().filter(|_| format == Format::Parquet) {
            layout.add_definitions(table.definition(), path, &tree)?;
        }
        tree.publish().map(|()| count)
    }
}

impl FolderLayout {
    fn write_unit(&self, unit: &Unit, files: &Files, inputs: &mut Inputs, tree: &Tree) -> Result<u64> {
        let plan = &self.plan;
        let mut source = finish(files, inputs.take(&unit.indexes).into(), plan.format)?;
        if !self.goes_by_files {
            return write_all(plan, tree, source, self.partition_names.as_deref());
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
    let options = &files.opener.options;
    options.query.finish(source, Some(format)).map(|source| options.hold_to_specs(source, Some(format)))
}
