//! From files to an output, in units: a table of a database, or a partition of a table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use seqfile_connectors::remote::is_url;
use seqfile_core::model::Type;
use seqfile_core::storage::{EntryKind, TABLE_DEFINITIONS};
use seqfile_core::stream::Source;
use seqfile_core::wording::worded;
use seqfile_core::{Error, ErrorKind, Result, Schema};
use seqfile_hive::create::Copy;
use seqfile_table::key::find_columns;
use seqfile_table::{Stream, TableSchema};

use super::partitions::{as_in_folder, folder_of, without_partition, write_sorted};
use super::parts::PartFolder;
use super::resume::{self, Job, Journal, Shape};
use super::{Plan, Tree};
use crate::format::{Direction, Holds, without_endings};
use crate::options::refuse_any;
use crate::read::tables_of_database;
use crate::{Files, Format, InputFile, Inputs, Monitor, Query, ReadOptions, WriteOptions};

/// How many parts' worth of input make a unit that can be resumed.
const PARTS_PER_UNIT: u64 = 8;
const USUAL_PART_SIZE: u64 = 128 << 20;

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
        let path = path.as_ref();
        let database = if let [only] = paths { tables_of_database(only.as_ref())? } else { None };
        let Some(tables) = database else {
            let files = query.list(read, paths)?;
            return self.watching(&files).write_files(&files, path, false);
        };

        let root = self
            .location(path)?
            .ok_or_else(|| Error::usage("a database becomes a folder").suggest("name it with {output}"))?;
        Plan::new(self.clone(), path, true)?;
        root.make_folders()?;
        let (mut count, mut failed) = (0, Vec::new());
        for table in &tables {
            let convert = || {
                if Path::new(table).file_name() != Some(table.as_ref()) {
                    return Err(Error::value("its name cannot be a folder's"));
                }
                read.monitor.iter().for_each(Monitor::start_over);
                let files = query.list(read, [paths[0].as_ref().join(table)])?;
                self.watching(&files).format(self.format_at(path)?).write_files(
                    &files,
                    &path.join(table),
                    true,
                )
            };
            match convert() {
                Ok(rows) => count += rows,
                Err(error) => {
                    log::error!("the table {table}: {error}");
                    failed.push(&**table);
                }
            }
        }
        match failed[..] {
            [] => Ok(count),
            _ => Err(Error::value(format!(
                "{} of {} tables were not converted: {}",
                failed.len(),
                tables.len(),
                failed.join(", ")
            ))),
        }
    }

    /// The same options, under the monitor that has seen `files`.
    pub(super) fn watching(&self, files: &Files) -> Self {
        self.clone().monitor(files.monitor().clone())
    }

    fn write_files(&self, files: &Files, path: &Path, is_in_database: bool) -> Result<u64> {
        let (format, query) = (self.format_at(path)?, &files.opener.options.query);
        let mut inputs = files.clone().open()?;
        let names = match &self.partition_by {
            None if self.keeps_partitions(files, path, format, is_in_database)? => {
                let own: Vec<_> = inputs.schema().partition().iter().map(|(name, _)| &**name).collect();
                (!own.is_empty()).then(|| own.join(","))
            }
            names => names.clone(),
        };
        let is_table_folder = files.table.is_some() && self.writes_folder();
        if names.is_none() && !self.resume && !is_in_database && !is_table_folder {
            if format.has_columns() || format.descriptor().holds == Holds::Records {
                files.check_mixed_partitions()?;
            }
            let source =
                if inputs.has_schema() { finish(files, inputs.into(), format)? } else { inputs.into() };
            return self.write(source, path);
        }

        refuse_any(&[(self.keep_format, "{keep_format} needs {mirror}")])?;
        let plan = Plan::new(self.clone(), path, true)?;
        let schema = finish(files, inputs.take(&[]).into(), format)?.schema().clone();
        let columns = TableSchema::of_sides(&schema, self.chosen_sides());
        let chosen = names
            .as_ref()
            .map(|names| find_columns(columns.fields(), names))
            .transpose()?
            .unwrap_or_default();
        let tree =
            self.tree(files, path, Shape::Parts { fields: columns.fields(), partition_places: &chosen })?;

        let is_by_files = chosen.is_empty()
            || query.select.is_none() && chosen.iter().copied().eq(columns.partition_places());
        let count = match &names {
            _ if is_by_files && query.goes_file_by_file() => {
                self.write_units(&plan, &tree, files, &mut inputs, !chosen.is_empty())?
            }
            names => tree.unit(Path::new(""), &Vec::from_iter(files.iter()), || {
                let source = finish(files, inputs.into(), format)?;
                match names {
                    Some(names) => write_sorted(&plan, &tree, source, names),
                    None => plan
                        .fill(source, |schema| PartFolder::new(&plan, &tree, PathBuf::new()).start(schema)),
                }
            })?,
        };

        if let Some(table) = files.table.as_ref().filter(|_| format == Format::Parquet) {
            let absolute = std::path::absolute(path)?;
            let copy = Copy {
                original: table.definition(),
                name: &absolute.file_name().unwrap_or_default().to_string_lossy(),
                location: &if is_url(path) {
                    path.display().to_string()
                } else {
                    format!("file://{}", absolute.display())
                },
                fields: columns.fields(),
                partition_places: &chosen,
                has_instants: self.output_timezone.is_some(),
            };
            for (name, &engine) in TABLE_DEFINITIONS.into_iter().zip(copy.engines()) {
                tree.add_file(name, &copy.statements(engine))?;
            }
        }
        tree.publish().map(|()| count)
    }

    /// Whether a Hive table's partitions stay folders unasked. They do unless the output is plainly one file.
    fn keeps_partitions(
        &self,
        files: &Files,
        path: &Path,
        format: Format,
        is_in_database: bool,
    ) -> Result<bool> {
        let is_whole_table = files.table.is_some() && files.opener.options.query.select.is_none();
        if !is_whole_table || self.append || !format.takes("partition_by", Direction::Output) {
            return Ok(false);
        }
        let Some(location) = self.location(path)? else { return Ok(false) };
        let is_stream = location.stat()?.is_some_and(|entry| entry.kind() == EntryKind::Stream);
        let has_ending = path.file_name().is_some_and(|name| without_endings(name.as_ref()) != name);
        Ok(is_in_database || self.writes_folder() || !is_stream && !has_ending)
    }

    /// Writes the files of each partition, or else all files, without a sort.
    fn write_units(
        &self,
        plan: &Plan,
        tree: &Tree,
        files: &Files,
        inputs: &mut Inputs,
        is_partitioned: bool,
    ) -> Result<u64> {
        let schema = inputs.schema().clone();
        let mut folders: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        for (index, file) in inputs.wanted_files() {
            let folder =
                if is_partitioned { partition_folder(files, file, &schema)? } else { PathBuf::new() };
            folders.entry(folder).or_default().push(index);
        }
        if !is_partitioned {
            plan.check_losses(&schema)?;
            // Even a table without rows has a file, which holds its columns.
            folders.entry(PathBuf::new()).or_default();
        }

        let mut count = 0;
        for (folder, indexes) in folders {
            let units = self.cut_into_units(files, indexes);
            for indexes in &units {
                let members: Vec<_> = indexes.iter().map(|&index| &files.files[index]).collect();
                let suffix =
                    if units.len() > 1 { resume::suffix(&resume::stamp(&members)?) } else { String::new() };
                let name = if suffix.is_empty() { folder.clone() } else { folder.join(&suffix) };
                count += tree.unit(&name, &members, || {
                    let source = finish(files, inputs.take(indexes).into(), plan.format)?;
                    let source = if is_partitioned { without_partition(source) } else { source };
                    plan.fill(source, |schema| {
                        PartFolder { suffix, ..PartFolder::new(plan, tree, folder.clone()) }.start(schema)
                    })
                })?;
            }
        }
        Ok(count)
    }

    /// A large partition is several units where it can be resumed, so that little is done twice.
    fn cut_into_units(&self, files: &Files, indexes: Vec<usize>) -> Vec<Vec<usize>> {
        let most = self.max_file_size.unwrap_or(USUAL_PART_SIZE).saturating_mul(PARTS_PER_UNIT);
        let (mut units, mut size) = (vec![Vec::new()], 0);
        for index in indexes {
            if self.resume && self.parts.is_none() && size >= most {
                units.push(Vec::new());
                size = 0;
            }
            size += files.files[index].size().unwrap_or(0);
            units.last_mut().expect("there is always one").push(index);
        }
        units
    }

    /// The folder at `path`.
    pub(super) fn tree(&self, files: &Files, path: &Path, shape: Shape<'_>) -> Result<Tree> {
        // In a mirror, each file is limited by its own input.
        let access = match shape {
            Shape::Mirror => self.monitor.access_to_folders()?,
            Shape::Parts { .. } => self.monitor.access()?,
        };
        match self.location(path)? {
            Some(root) if self.resume => {
                let journal = Journal::open(root, &Job { files, options: self, shape }, access)?;
                Ok(Tree::resumable(journal, files.monitor()))
            }
            location => Tree::staged(self.destination(location)?.limit(access), files.monitor()),
        }
    }
}

/// What follows the choice of rows, for an output of `format`.
pub fn finish(files: &Files, source: Stream, format: Format) -> Result<Stream> {
    let options = &files.opener.options;
    options.query.finish(source, Some(format)).map(|source| options.hold_to_specs(source, Some(format)))
}

fn partition_folder(files: &Files, file: &InputFile, schema: &Schema) -> Result<PathBuf> {
    let values = files.opener.partition_of(file);
    if !values.iter().map(|(name, _)| name).eq(schema.partition().iter().map(|(name, _)| name)) {
        let cause = worded(
            "its partition folders have other names than the first input's, so {partition_by} has no place for it",
        );
        return Err(Error::new(ErrorKind::Mismatch, cause).in_file(file));
    }
    let spell = |(place, (name, value)): (usize, (String, Option<String>))| {
        (name, value.map(|text| as_in_folder(&text, schema.partition_type(place).unwrap_or(&Type::String))))
    };
    folder_of(values.into_iter().enumerate().map(spell), schema.losses()).map_err(|error| error.in_file(file))
}
