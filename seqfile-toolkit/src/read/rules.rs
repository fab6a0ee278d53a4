//! Which options for reading apply where.

use std::path::Path;

use seqfile_core::wording::worded;
use seqfile_core::{Error, Result};
use seqfile_formats::spec::{SpecKind, is_noted, specs_with_option};

use super::{Files, InputFile, ReadPlan, hive, listing};
use crate::options::{Declaration, Declared};
use crate::{Format, ReadOptions};
use seqfile_formats::format::{Direction, check_applies};

/// The options that say what a table's definition says too.
const DEFINED_BY_TABLES: [&str; 4] = ["from", "value_as", "jar", "cells"];

impl ReadPlan {
    /// Refuses an option that means nothing for these formats, for the SPECs, or for a Hive table if `has_table`.
    pub fn check_option(&self, option: &Declaration, formats: &[Format], has_table: bool) -> Result<()> {
        let name = option.name;
        if has_table && DEFINED_BY_TABLES.contains(&name) {
            return Err(Error::usage(format!(
                "{} does not apply to a Hive table, whose definition says that",
                option.setting()
            )));
        }
        let specs = specs_with_option(name);
        if has_table && name == "timezone"
            || formats.iter().any(|format| format.takes(name, Direction::Input))
        {
            return Ok(());
        }
        if specs.is_empty() || name == "encoding" {
            return check_applies(option, formats, Direction::Input);
        }

        if ![&self.key, &self.value].iter().filter_map(|side| side.spec.as_ref()).any(|spec| spec.takes(name))
        {
            let spec = specs.iter().find(|spec| ["hive", "sqoop"].contains(spec)).unwrap_or(&specs[0]);
            return Err(Error::usage(format!("{} needs a SPEC", option.setting()))
                .suggest(&format!("give one such as {{value_as={spec}(…)}}")));
        }
        // Where a SPEC only lists the columns of CSV or JSONL, there is no row for the option to describe.
        let is_json = self.value.spec.as_ref().is_some_and(|spec| spec.kind() == SpecKind::Json);
        let has_rows_in_jsonl = is_json || self.key.spec.is_some() || self.value.class.is_some();
        let only_lists =
            |format: &Format| format.has_columns() && !(*format == Format::Jsonl && has_rows_in_jsonl);
        match formats {
            [format, ..] if formats.iter().all(only_lists) => {
                Err(Error::usage(format!("{} does not apply to {format} input", option.setting())))
            }
            _ => Ok(()),
        }
    }
}

impl ReadOptions {
    /// The options that mean something for these paths, which are one of several inputs.
    pub fn fitted_to(&self, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut options =
            Self { recursive: self.recursive || self.ddl.is_some(), takes_copies: true, ..self.clone() };
        let is_metastore = paths.iter().any(|path| hive::is_address(path.as_ref()));
        let mut formats = Vec::new();
        let mut is_converted = false;
        if !is_metastore {
            let plain =
                Self { recursive: true, format: self.format, remote: self.remote.clone(), ..Self::new() };
            let plan = ReadPlan::new(plain.glance())?;
            let files = Files::new(listing::list(paths, &plan)?, plan)?;
            (formats, is_converted) = (
                files.formats(),
                files.table.is_some()
                    || files.iter().next().is_some_and(|first| files.has_own_columns(first)),
            );
        }

        if is_metastore || is_converted {
            options.unset("ddl");
        }
        if formats == [Format::Parquet] {
            ["key_as", "value_as", "cells"].iter().for_each(|name| options.unset(name));
        }
        let plan = ReadPlan::new(options.clone())?;
        let has_table = is_metastore || options.ddl.is_some();
        let is_idle = |option: &&Declaration| plan.check_option(option, &formats, has_table).is_err();
        options.given().into_iter().filter(is_idle).for_each(|option| options.unset(option.name));
        Ok(options)
    }
}

impl Files {
    /// Whether `file` names its columns itself. A Hive table's text may end in `.csv` too, but is no part of ours.
    fn has_own_columns(&self, file: &InputFile) -> bool {
        let is_ours = file.is_named_outright || file.entry.name().as_encoded_bytes().starts_with(b"part-r-");
        match Format::of_path(file.path()) {
            Ok(Format::Parquet) => true,
            Ok(format) if format.has_columns() => is_ours,
            _ => {
                file.size().is_some_and(|size| size > 0)
                    && self
                        .header(file)
                        .is_ok_and(|header| header.is_some_and(|header| is_noted(header.metadata())))
            }
        }
    }

    /// Refuses options that would change records, for a look at how a SequenceFile stores them.
    pub fn check_stored_form(&self) -> Result<()> {
        let options = &self.plan.options;
        let is_changed =
            ["key_class", "value_class", "encoding", "key", "cells"].iter().any(|name| options.has(name));
        if is_changed || !options.format.is_none_or(Format::is_sequence_file) {
            let cause =
                "this takes SequenceFiles as they are, so {from}, {encoding}, {key} and classes do not apply";
            return Err(Error::usage(worded(cause)));
        }
        Ok(())
    }
}
