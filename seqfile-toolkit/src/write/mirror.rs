//! An output for each input, in the same folders.

use std::path::{Path, PathBuf};

use seqfile_core::stream::Source;
use seqfile_core::{Error, ErrorKind, Result, Schema};
use seqfile_formats::spec::has_row_numbers;

use super::job::finish;
use super::layout::{Job, Unit};
use super::partitions::without_partition;
use super::{Gone, WritePlan};
use crate::options::refuse_any;
use crate::{Files, Format, InputFile, WriteOptions};
use seqfile_formats::format::without_endings;

impl WriteOptions {
    /// Writes a folder with the same tree as `files` have, and an output for each. Gives the number of all records.
    pub fn mirror(&self, files: &Files, path: impl AsRef<Path>) -> Result<u64> {
        let options = self.watching(files);
        let units = options.mirror_units(files)?;
        let usual = WritePlan::new(options.clone(), path.as_ref(), true)?;
        let job = Job::mirror(files, &options, &units);
        let tree = job.tree(path.as_ref())?;
        let access_to_folders = files.monitor().access_to_folders()?;
        let count = job.write_units(&tree, path.as_ref(), |unit, tree| {
            let file = unit.inputs(files)[0];
            let inputs = files.with(vec![file.clone()]).open()?;
            if inputs.wanted_files().next().is_none() {
                return Ok(0);
            }
            let (plan, name) = if self.keep_format {
                options.plan_as_it_is(files, file, inputs.schema())?
            } else {
                (usual.clone(), mirrored_name(&usual, file))
            };
            let name_clash = |error: Error| match error.kind() {
                ErrorKind::Exists => error.hint(format_args!("{file} and another input have one name here")),
                _ => error,
            };
            let mut access = access_to_folders.clone();
            access.narrow(&file.entry);
            let source = without_partition(finish(files, inputs.into(), plan.format)?);
            plan.fill(source, |schema| {
                tree.child(&name)
                    .and_then(|place| plan.start(place.limit(access), schema))
                    .map_err(name_clash)
            })
        })?;
        tree.publish().map(|()| count)
    }

    /// A unit for each file, if these options can mirror them.
    pub(super) fn mirror_units(&self, files: &Files) -> Result<Vec<Unit>> {
        refuse_any(&[
            (self.table_format().is_some(), "{mirror} cannot write an Iceberg or Delta table"),
            (self.gone == Some(Gone::Keep), "{mirror} and {gone=keep} cannot go together"),
            (self.partition_by.is_some(), "{mirror} and {partition_by} cannot go together"),
            (self.keep_format && self.format.is_some(), "{keep_format} and {to} cannot go together"),
            (
                self.resume && files.table.as_ref().is_some_and(|table| table.definition().is_full_acid()),
                "{mirror} with {resume} goes file by file, so it would miss later updates and deletes",
            ),
            (
                !files.plan.options.query.goes_file_by_file(),
                "{mirror} goes file by file, so it cannot go with {limit} or {sample}",
            ),
        ])?;
        let unit = |(index, file): (usize, &InputFile)| Unit {
            name: file.relative_path.clone(),
            folder: file.relative_path.parent().unwrap_or(Path::new("")).into(),
            indexes: vec![index],
            ..Unit::default()
        };
        Ok(files.iter().enumerate().map(unit).collect())
    }

    fn plan_as_it_is(
        &self,
        files: &Files,
        file: &InputFile,
        schema: &Schema,
    ) -> Result<(WritePlan, PathBuf)> {
        let format = match &file.map_file {
            Some(_) => Format::MapFile,
            None => files.plan.format_of(file, &mut files.plan.input(file)?)?,
        };
        // Lines of plain documents were numbered only to give them keys.
        let is_bare = format == Format::Jsonl && has_row_numbers(schema) && !self.keys;
        let options = self.clone().format(format).values(self.values || is_bare);
        let plan = WritePlan::new(options, &file.relative_path, false);
        Ok((plan.map_err(|error| error.in_file(file))?, file.relative_path.clone()))
    }
}

fn mirrored_name(plan: &WritePlan, file: &InputFile) -> PathBuf {
    let name = &file.relative_path;
    if plan.keeps_name(name) {
        return name.clone();
    }
    let mut stem = without_endings(Path::new(name.file_name().unwrap_or_default())).as_os_str().to_owned();
    stem.push(plan.ending());
    name.with_file_name(stem)
}
