//! From paths and options to records.

mod acid;
mod advice;
mod ahead;
mod bad_rows;
mod dataset;
mod file_steps;
mod files;
mod foreign;
mod hive;
mod input_file;
mod inputs;
mod lake;
mod listing;
mod lookup;
mod losses;
mod meaning;
mod pieces;
mod plan;
mod rules;
mod stats;

use std::path::{Path, PathBuf};

use seqfile_core::loss::Losses;
use seqfile_core::stream::Staged;
use seqfile_core::{Error, IntoOption, Registry, Result, Schema, Split};
use seqfile_formats::{Encoding, FormatReadOptions, Meaning, cast};
use seqfile_table::scan::Scan;

pub use advice::{Advice, Survey};
use bad_rows::BadRowFiles;
pub use bad_rows::OldBadRows;
pub use dataset::Dataset;
pub use files::Files;
pub(crate) use hive::is_address;
pub use input_file::InputFile;
pub use inputs::Inputs;
pub use lookup::Lookup;
pub(crate) use plan::ReadPlan;
use seqfile_table::{ColumnNames, Stream, is_table_row};
pub use stats::{Sizes, Stats};

use crate::options::{Declared, refuse_any};
use crate::{Format, Monitor, Query, Remote};
use seqfile_formats::format::Holds;

seqfile_formats::options! {
    /// The options for reading.
    ReadOptions
    "Reading" {
        /// The input's format (default: by its first bytes, and then by its ending)
        format: maybe Format [.named("from").keyword("format").value("FORMAT")],
        /// Read subfolders too; those such as dt=2020-01-01 become columns
        recursive: plain bool [.short('r')],
        /// Read the values as SPEC, such as json or 'hive(id int, name string)'
        value_as: maybe String [.value("SPEC")],
        /// Read the input as the Hive table that this CREATE TABLE defines
        ddl: maybe PathBuf [.value("FILE")],
        /// Read unknown classes by their code in this jar or folder; may be repeated
        jars: plain Vec<PathBuf> [.named("jar").value("FILE").rare()],
        /// The columns to use as the key of rows
        key: maybe ColumnNames [.value("A,B")],
        /// Read the keys as SPEC
        key_as: maybe String [.value("SPEC").rare()],
        /// Give HBase's cells as typed columns, as in 'id=:key bigint, info:name string'
        cells: maybe String [.value("LAYOUT").rare()],
        /// Convert the keys to this class, such as Text or LongWritable; for hex and jsonl input, their class
        key_class: maybe String [.value("CLASS").rare()],
        /// Convert the values to this class; for hex and jsonl input, their class
        value_class: maybe String [.value("CLASS").rare()],
        /// Read only what Hadoop's record reader gives for this byte range of the one input
        split: maybe Split [.value("START+LENGTH").rare()],
        /// At damage, move on to the next file; the job still counts as failed
        keep_going: plain bool [.rare()],
        /// Do not check .NAME.crc files
        ignore_crc: plain bool [.rare()],
        /// The limit on one record, block, line or archive entry, up to 2G (default: 1G)
        max_record_size: maybe usize [.value("SIZE").rare()],
        /// The limit on a SequenceFile's header (default: 64M)
        max_header_size: maybe usize [.value("SIZE").rare()],
    }
    "Losses" {
        /// Copy what Hive would show, and count what is lost, instead of refusing
        lenient: plain bool [],
        /// Leave out each record that has a loss or cannot be decoded, and write it to this file
        bad_rows: maybe PathBuf [.value("FILE")],
        /// Refuse losses even where records are only printed, or copied byte for byte
        strict: plain bool [.rare()],
    }
    "Reading text and CSV" {
        /// What stands between key and value in kv, or between cells in CSV
        separator: maybe Vec<u8> [.value("S").rare()],
        /// The character set of text, such as gbk, shift_jis or utf-16; without it, bytes pass through
        encoding: maybe Encoding [.value("NAME").rare()],
    }
    "Reading rows by a SPEC" {
        /// The text that stands for null in CSV or in a Hive row (default for Hive: \N)
        null: maybe Vec<u8> [.value("S").rare()],
        /// Hive's delimiter between fields (default: \001)
        field_delimiter: maybe u8 [.value("BYTE").rare()],
        /// Hive's delimiter between the items of a collection (default: \002)
        collection_delimiter: maybe u8 [.value("BYTE").rare()],
        /// Hive's delimiter between a map's key and value (default: \003)
        map_key_delimiter: maybe u8 [.value("BYTE").rare()],
        /// Hive's escape byte, or the one within the quotes of CSV (default: none)
        escape: maybe u8 [.value("BYTE").rare()],
        /// The zone in which Sqoop, or a Hive before 3.1, wrote binary times, such as Europe/Berlin; none for a later Hive
        timezone: maybe String [.value("ZONE").hyphen().rare()],
    }
    nested {
        formats: FormatReadOptions,
    }
    internal {
        registry: Option<Registry>,
        monitor: Option<Monitor>,
        remote: Remote,
        query: Query,
        takes_copies: bool,
        is_look: bool,
        losses: Option<Losses>,
        bad_row_files: BadRowFiles,
        old_bad_rows: OldBadRows,
        lists_all: bool,
        tables: Vec<String>,
    }
}

impl ReadOptions {
    /// The classes and codecs to know, in place of those of [`seqfile_formats::registry`].
    pub fn registry(self, registry: impl IntoOption<Registry>) -> Self {
        Self { registry: registry.into_option(), ..self }
    }

    /// What watches the job. [`keep_going`](Self::keep_going) needs one, which tells which files had damage.
    pub fn monitor(self, monitor: impl IntoOption<Monitor>) -> Self {
        Self { monitor: monitor.into_option(), ..self }
    }

    /// For a job that takes each file on its own: files beside a job's parts are listed too, and a subfolder that cannot
    /// be read is only [noted](Files::unread_folders).
    pub fn list_all(self, lists_all: bool) -> Self {
        Self { lists_all, ..self }
    }

    /// Of a [`Database`](crate::database::Database), only the tables and views whose names match one of these globs.
    pub fn tables(self, globs: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tables: globs.into_iter().map(Into::into).collect(), ..self }
    }

    /// The options that belong to one format, such as [`CsvReadOptions`](seqfile_formats::csv::CsvReadOptions).
    pub fn format_options<T>(mut self, options: T) -> Self
    where
        FormatReadOptions: AsMut<T>,
    {
        *self.formats.as_mut() = options;
        self
    }

    /// The settings for URLs.
    pub fn remote(self, remote: Remote) -> Self {
        Self { remote, ..self }
    }

    /// The files that `paths` stand for. Each is a file, a folder, a glob, a URL, or `-` for standard input.
    pub fn list(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Files> {
        self.refuse_tables()?;
        let plan = ReadPlan::new(self.clone())?;
        let files = Files::new(listing::list(paths, &plan)?, plan)?;
        self.bad_rows
            .iter()
            .try_for_each(|path| self.bad_row_files.at(path).start(self.old_bad_rows, files.monitor()))?;
        Ok(files)
    }

    /// The records of all the files that `paths` stand for, one file after another.
    pub fn open(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Inputs> {
        self.list(paths)?.open()
    }

    /// `source`, from somewhere other than files, with the classes and the policy on losses that were asked for.
    pub fn cast(&self, source: Stream) -> Result<Stream> {
        let ReadPlan { key, value, losses, .. } = ReadPlan::new(self.clone())?;
        let schema = Schema::clone(source.schema()).with_losses(&losses);
        cast(source.relabelled(schema), key.class, value.class)
    }

    /// The classes of these names as the SPECs and the jars describe them, for records that are yet to be written.
    pub fn schema_of(&self, key_class: &str, value_class: &str) -> Result<Schema> {
        let plan = ReadPlan::new(self.clone())?;
        self.given().iter().try_for_each(|option| plan.check_option(option, &[], false))?;
        let class = |name: &str, side: &Meaning| {
            let class = plan.registry.class(name);
            match side.spec.clone().map_or_else(|| plan.derived_spec(&class), |spec| Ok(Some(spec)))? {
                Some(spec) => spec.apply(&class),
                None if class.is_known() => Ok(class),
                None => Err(Error::usage(format!("the class '{name}' is not known")).suggest(
                    "use one such as Text or LongWritable, or describe it with {key_as}, {value_as} or {jar}",
                )),
            }
        };
        Ok(Schema::new(class(key_class, &plan.key)?, class(value_class, &plan.value)?))
    }

    /// Refuses a choice of tables, for an input that is no database.
    pub(crate) fn refuse_tables(&self) -> Result<()> {
        refuse_any(&[(!self.tables.is_empty(), "{tables} is for a database, as in hive://HOST/DATABASE")])
    }

    /// Whether each path is a tree of files that is one input.
    fn reads_trees(&self) -> bool {
        self.format.is_some_and(Format::is_tree)
    }

    fn has_spec(&self) -> bool {
        self.key_as.is_some() || self.value_as.is_some() || !self.jars.is_empty()
    }

    /// `source`, checked against the SPECs if an output of `format` would copy its bytes without a look.
    pub fn hold_to_specs(&self, source: Stream, format: Option<Format>) -> Stream {
        let copies = format
            .is_some_and(|format| matches!(format.descriptor().holds, Holds::Records | Holds::Contents));
        let is_table = is_table_row(source.schema().value());
        match copies && !is_table {
            true if self.strict => losses::decoded(source, &Scan::default()),
            true if self.has_spec() => Staged::checked(source.into_records()).into(),
            _ => source,
        }
    }
}
