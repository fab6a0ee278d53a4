//! What a job is to write into a folder, worked out before anything is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::storage::EntryKind;
use seqfile_core::stream::Source;
use seqfile_core::wording::worded;
use seqfile_core::{Error, ErrorKind, Result, Schema};
use seqfile_table::{ColumnNames, TableSchema};

use super::job::finish;
use super::partitions::{as_in_folder, find_partition_columns, folder_of};
use super::{WritePlan, resume};
use crate::options::refuse_any;
use crate::{Files, Format, InputFile, Inputs, WriteOptions};
use seqfile_formats::format::{Direction, without_endings};

/// How many parts' worth of input make a unit that can be resumed.
const PARTS_PER_UNIT: u64 = 8;
const USUAL_PART_SIZE: u64 = 128 << 20;

/// What is written in one go: a partition or a share of a large one, a file of a mirror, or else everything.
#[derive(Default)]
pub struct Unit {
    /// No other unit of the job has it.
    pub name: PathBuf,
    /// The folder of the output that it goes to.
    pub folder: PathBuf,
    /// What tells its parts from others in the folder.
    pub suffix: String,
    /// Its values in the partition columns, where a table's metadata notes them.
    pub partition: Vec<Value<'static>>,
    /// The places of its inputs among the job's.
    pub indexes: Vec<usize>,
}

impl Unit {
    /// All of `files`.
    pub fn whole(files: &Files) -> Self {
        Self { indexes: (0..files.iter().len()).collect(), ..Self::default() }
    }

    pub fn inputs<'a>(&self, files: &'a Files) -> Vec<&'a InputFile> {
        self.indexes.iter().map(|&index| &files.files[index]).collect()
    }
}

/// Some files on their way into a folder.
pub struct Job<'a> {
    pub files: &'a Files,
    pub options: &'a WriteOptions,
    pub shape: Shape<'a>,
    pub units: &'a [Unit],
    /// Whether each folder of the output stands for one partition of the input.
    pub follows_partitions: bool,
}

/// How a job's files are laid out.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Mirror,
    Parts { fields: &'a [Field], partition_places: &'a [usize] },
}

impl<'a> Job<'a> {
    pub fn mirror(files: &'a Files, options: &'a WriteOptions, units: &'a [Unit]) -> Self {
        Self { files, options, shape: Shape::Mirror, units, follows_partitions: false }
    }
}

/// A folder of parts.
pub struct FolderLayout {
    pub plan: WritePlan,
    pub fields: Fields,
    /// The partition columns as `--partition-by` names them, and their places among the fields.
    pub partition_names: Option<ColumnNames>,
    pub partition_places: Vec<usize>,
    /// Whether each input goes into one folder as it is, without a sort.
    pub goes_by_files: bool,
    pub units: Vec<Unit>,
}

impl FolderLayout {
    pub fn job<'a>(&'a self, files: &'a Files) -> Job<'a> {
        let is_one_partition = files.table.as_ref().is_some_and(|table| table.partition_types.is_empty());
        Job {
            files,
            options: &self.plan.options,
            shape: Shape::Parts { fields: &self.fields, partition_places: &self.partition_places },
            units: &self.units,
            follows_partitions: self.goes_by_files && !self.partition_places.is_empty() || is_one_partition,
        }
    }
}

impl WriteOptions {
    /// How `inputs` become a folder at `path`, unless they are one stream into one output.
    pub(super) fn lay_out(
        &self,
        files: &Files,
        inputs: &mut Inputs,
        path: &Path,
        is_in_database: bool,
    ) -> Result<Option<FolderLayout>> {
        let format = self.format_at(path)?;
        let query = &files.plan.options.query;
        let partition_names = match &self.partition_by {
            None if self.keeps_partitions(files, path, format, is_in_database)? => {
                let own: Vec<_> = inputs.schema().partition().iter().map(|(name, _)| &**name).collect();
                (!own.is_empty()).then(|| own.into_iter().collect())
            }
            names => names.clone(),
        };
        let is_table_folder = files.table.is_some() && self.writes_folder() || self.table_format().is_some();
        if partition_names.is_none() && !self.resume && !is_in_database && !is_table_folder {
            return Ok(None);
        }

        refuse_any(&[(self.keep_format, "{keep_format} needs {mirror}")])?;
        let plan = WritePlan::new(self.clone(), path, true)?;
        if self.table_format().is_some() {
            files.check_mixed_partitions()?;
            if !inputs.has_schema() {
                return Err(Error::value("there is no input file to tell the table's columns"));
            }
        }
        let schema = finish(files, inputs.take(&[]).into(), format)?.schema().clone();
        let columns = TableSchema::of_sides(&schema, self.chosen_sides());
        let partition_places = find_partition_columns(columns.fields(), partition_names.as_ref())?;
        let has_own_partitions =
            query.select.is_none() && partition_places.iter().copied().eq(columns.partition_places());
        let goes_by_files = (partition_places.is_empty() || has_own_partitions) && query.goes_file_by_file();
        let units = match goes_by_files {
            true => self.units(&plan, files, inputs, !partition_places.is_empty())?,
            false => vec![Unit::whole(files)],
        };
        Ok(Some(FolderLayout {
            plan,
            fields: columns.fields().clone(),
            partition_names,
            partition_places,
            goes_by_files,
            units,
        }))
    }

    /// Whether a Hive table's partitions stay folders unasked. They do unless the output is plainly one file.
    fn keeps_partitions(
        &self,
        files: &Files,
        path: &Path,
        format: Format,
        is_in_database: bool,
    ) -> Result<bool> {
        let is_whole_table = files.table.is_some() && files.plan.options.query.select.is_none();
        if !is_whole_table || self.append || !format.takes("partition_by", Direction::Output) {
            return Ok(false);
        }
        let Some(location) = self.location(path)? else { return Ok(false) };
        let is_stream = location.stat()?.is_some_and(|entry| entry.kind() == EntryKind::Stream);
        let has_ending = path.file_name().is_some_and(|name| without_endings(name.as_ref()) != name);
        Ok(is_in_database || self.writes_folder() || !is_stream && !has_ending)
    }

    /// The files of each partition, or else all files.
    fn units(
        &self,
        plan: &WritePlan,
        files: &Files,
        inputs: &Inputs,
        is_partitioned: bool,
    ) -> Result<Vec<Unit>> {
        let schema = inputs.schema();
        // A table's metadata tells apart values that have one folder, such as null and the empty string.
        let mut partitions: BTreeMap<(PathBuf, Vec<Option<String>>), Vec<usize>> = BTreeMap::new();
        for (index, file) in inputs.wanted_files() {
            let folder =
                if is_partitioned { partition_folder(plan, files, file, schema)? } else { PathBuf::new() };
            let is_noted = is_partitioned && self.table_format().is_some();
            let texts = files.plan.partition_of(file).into_iter().filter(|_| is_noted).map(|(_, text)| text);
            partitions.entry((folder, texts.collect())).or_default().push(index);
        }
        if !is_partitioned {
            plan.check_losses(schema)?;
            // Even a table without rows has a file, which holds its columns.
            partitions.entry(Default::default()).or_default();
        }

        let mut units = Vec::new();
        for ((folder, texts), indexes) in partitions {
            let partition = typed_values(&texts, schema)?;
            let shares = self.cut_into_shares(files, indexes);
            let needs_suffixes = shares.len() > 1;
            for indexes in shares {
                let mut unit = Unit {
                    name: folder.clone(),
                    folder: folder.clone(),
                    suffix: String::new(),
                    partition: partition.clone(),
                    indexes,
                };
                if needs_suffixes {
                    unit.suffix = resume::suffix(&resume::stamp(&unit.inputs(files))?);
                    unit.name.push(&unit.suffix);
                }
                units.push(unit);
            }
        }
        Ok(units)
    }

    /// A large partition is several units where it can be resumed, so that little is done twice.
    fn cut_into_shares(&self, files: &Files, indexes: Vec<usize>) -> Vec<Vec<usize>> {
        // With updates and deletes, a new file changes the rows of the old ones.
        let is_tied = files.table.as_ref().is_some_and(|table| table.definition().is_full_acid());
        if !self.resume || self.parts.is_some() || is_tied {
            return vec![indexes];
        }
        let most = self.max_file_size.unwrap_or(USUAL_PART_SIZE).saturating_mul(PARTS_PER_UNIT);
        let mut shares = vec![Vec::new()];
        let mut size = 0;
        for index in indexes {
            if size >= most {
                shares.push(Vec::new());
                size = 0;
            }
            size += files.files[index].size().unwrap_or(0);
            shares.last_mut().expect("there is always one").push(index);
        }
        shares
    }
}

fn partition_type(schema: &Schema, place: usize) -> &Type {
    schema.partition_type(place).unwrap_or(&Type::String)
}

fn typed_values(texts: &[Option<String>], schema: &Schema) -> Result<Vec<Value<'static>>> {
    let value = |(place, text): (usize, &Option<String>)| match text {
        Some(text) => Value::parse(text, partition_type(schema, place)).map(Value::into_owned),
        None => Ok(Value::Null),
    };
    texts.iter().enumerate().map(value).collect()
}

fn partition_folder(plan: &WritePlan, files: &Files, file: &InputFile, schema: &Schema) -> Result<PathBuf> {
    let values = files.plan.partition_of(file);
    if !values.iter().map(|(name, _)| name).eq(schema.partition().iter().map(|(name, _)| name)) {
        let cause = worded(
            "its partition folders have other names than the first input's, so {partition_by} has no place for it",
        );
        return Err(Error::new(ErrorKind::Mismatch, cause).in_file(file));
    }
    let spell = |(place, (name, value)): (usize, (String, Option<String>))| {
        (name, value.map(|text| as_in_folder(&text, partition_type(schema, place))))
    };
    folder_of(values.into_iter().enumerate().map(spell), plan.losses_in_folders(schema.losses()))
        .map_err(|error| error.in_file(file))
}
