//! From two paths to the report of whether they hold the same rows.

use std::path::{Path, PathBuf};

use seqfile_core::{Error, Result};
use seqfile_join::diff::{Diff, Form, Input, Report};
use seqfile_table::Stream;

use crate::options::Declared;
use crate::read::is_address;
use crate::{Files, Format, Monitor, Query, ReadOptions};

/// One of the two things to compare.
pub enum Operand {
    /// A file, a folder, a glob, a URL, or `-` for standard input.
    Path(PathBuf),
    /// Rows from elsewhere, such as a table of a SQL database.
    Rows {
        /// What the report calls them. It must hold no password.
        name: String,
        /// Starts reading them. If the two differ, it is called a second time.
        open: Box<dyn Fn() -> Result<Stream>>,
    },
}

/// How to compare two inputs, or [two databases](Self::prove).
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// Each of these options applies to each side on which it has a meaning.
    pub read: ReadOptions,
    /// What narrows both sides.
    pub query: Query,
    /// What counts as equal, and what the report holds.
    pub diff: Diff,
}

impl Comparison {
    /// Reads both to their ends.
    pub fn run(&self, a: &Operand, b: &Operand) -> Result<Report> {
        self.run_if(a, b, |_, _| Ok(()))
    }

    /// Like [`run`](Self::run), unless both sides are files and `check` refuses them.
    pub(crate) fn run_if(
        &self,
        a: &Operand,
        b: &Operand,
        check: impl Fn(&Files, &Files) -> Result<()>,
    ) -> Result<Report> {
        self.read.refuse_tables()?;
        if a.is_standard_input() && b.is_standard_input() {
            return Err(Error::usage("only one side can be standard input"));
        }
        let for_a = self.options_for(a, b)?;
        let for_b = self.options_for(b, a)?;
        // A table's files may be ours, and then name its columns themselves.
        let is_used = |name: &str| name == "ddl" || for_a.has(name) || for_b.has(name);
        if let Some(idle) = self.read.given().iter().find(|option| !is_used(option.name)) {
            return Err(Error::usage(format!("{} applies to neither input", idle.setting())));
        }

        let damaged_files = || self.read.monitor.as_ref().map(Monitor::damaged_files).unwrap_or_default();
        let damaged_before = damaged_files().len();
        let (input_a, files_a) = self.input(a, &for_a)?;
        let (input_b, files_b) = self.input(b, &for_b)?;
        if let Some((files_a, files_b)) = files_a.zip(files_b) {
            check(&files_a, &files_b)?;
        }
        let mut report = self.diff.run(input_a, input_b)?;
        report.damaged_files = damaged_files().split_off(damaged_before);
        Ok(report)
    }

    fn options_for(&self, operand: &Operand, other: &Operand) -> Result<ReadOptions> {
        let Operand::Path(path) = operand else {
            return Ok(ReadOptions::new().lenient(self.read.lenient).monitor(self.read.monitor.clone()));
        };
        let read = self.read.fitted_to(&[path])?;
        // A table's columns are known, so if its copy's folders are taken for others, that shows as a difference.
        let is_partitioned_copy = other.is_table() && !operand.is_table() && has_subfolders(&read, path);
        Ok(if is_partitioned_copy { read.recursive(true) } else { read })
    }

    /// One side, with its files if it has any.
    fn input<'a>(
        &'a self,
        operand: &'a Operand,
        read: &'a ReadOptions,
    ) -> Result<(Input<'a>, Option<Files>)> {
        match operand {
            Operand::Path(path) => {
                let files = self.query.list(read, [path])?;
                Ok((self.input_of_files(files.clone(), path, read)?, Some(files)))
            }
            Operand::Rows { name, open } => {
                Ok((Input::new(name, move || self.query.apply(read.cast(open()?)?, None)), None))
            }
        }
    }

    fn input_of_files<'a>(&'a self, files: Files, path: &'a Path, read: &ReadOptions) -> Result<Input<'a>> {
        let name = path.to_string_lossy();
        files.check_mixed_partitions()?;
        let form = form_of(&files);
        if files.iter().any(|file| file.size().is_none()) {
            return Ok(Input::once(name, files.read()?).form(form));
        }

        let again = read.clone().losses(files.losses().uncounted());
        let mut first = Some(files);
        let open = move || match first.take() {
            Some(files) => files.read(),
            None => self.query.read(&again, [path]),
        };
        Ok(Input::new(name, open).form(form))
    }
}

impl Operand {
    fn is_standard_input(&self) -> bool {
        matches!(self, Self::Path(path) if path == "-")
    }

    /// Whether a metastore or a database defines it.
    fn is_table(&self) -> bool {
        match self {
            Self::Path(path) => is_address(path),
            Self::Rows { .. } => true,
        }
    }
}

/// Whether `path` can be read only with its subfolders. A folder whose metadata lists its files can be without.
fn has_subfolders(read: &ReadOptions, path: &Path) -> bool {
    let asks_for_them = |error: Error| error.ways_out().iter().any(|way| way.option() == "recursive");
    !read.recursive && read.glance().list([path]).is_err_and(asks_for_them)
}

fn form_of(files: &Files) -> Form {
    match files.formats()[..] {
        [Format::Csv] => Form::Csv,
        [Format::Jsonl] => Form::Jsonl,
        _ => Form::Typed,
    }
}

seqfile_core::debug_by_name!(Operand);
