//! From a path and options to a sink.

mod database;
mod dry_run;
mod few_partitions;
mod gone;
mod in_place;
mod job;
mod lake;
mod layout;
mod mirror;
mod partitions;
mod parts;
mod plan;
mod record_parts;
mod resume;
mod row_parts;
mod tear;
mod tree;
mod units;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use seqfile_core::seq::Layout;
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::Sink;
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Error, Result, Schema};
use seqfile_lake::TableFormat;
use seqfile_table::{ColumnNames, Sides, Stream, TableSchema};

use crate::job_output::check_job_output;
use crate::options::refuse_any;
use crate::remote::locate;
use crate::{Format, Monitor, Remote};
pub use dry_run::{Action, Step};
pub use gone::Gone;
pub use in_place::InPlace;
use plan::Started;
pub(crate) use plan::WritePlan;
use seqfile_formats::FormatWriteOptions;
use tree::Tree;

seqfile_formats::options! {
    /// The options for writing.
    WriteOptions
    "Writing" {
        /// The output's format (default: by its ending, else seq)
        format: maybe Format [.named("to").keyword("format").value("FORMAT")],
        /// Replace the output if it exists
        force: plain bool [],
        /// Only the keys
        keys: plain bool [.rare()],
        /// Only the values
        values: plain bool [],
        /// default (zlib), deflate, gzip, bzip2, snappy, lz4, zstd or lzo
        codec: maybe Codec [.value("CODEC").rare()],
        /// The codec's compression level
        level: maybe i32 [.hyphen().rare()],
        /// Also write Hadoop's .NAME.crc beside each file
        crc: plain bool [.rare()],
    }
    "Writing a folder" {
        /// Write Hive's a=…/b=… folders for these columns
        partition_by: maybe ColumnNames [.value("A,B").rare()],
        /// Fill one part after another up to about SIZE
        max_file_size: maybe u64 [.value("SIZE").rare()],
        /// Write N parts, by Hadoop's HashPartitioner
        parts: maybe usize [.rare()],
        /// Keep what is complete if the job is cut off, and go on from there when it is run again
        resume: plain bool [.rare()],
        /// When going on: keep, or drop, the partitions that the input no longer has
        gone: maybe Gone [.value("keep|drop").rare()],
        /// Register each Iceberg table in this REST catalog, under the names of its folder and the one above
        catalog: maybe String [.value("URL").rare()],
        /// In a mirror, write each file in the format that it has
        keep_format: plain bool [.rare()],
    }
    "Writing a SequenceFile" {
        /// none, record or block (default: the input's, else block)
        compression: maybe Layout [.value("LAYOUT").rare()],
        /// Add to the output if it exists, as Hadoop appends
        append: plain bool [.rare()],
    }
    "Writing text, CSV and Parquet" {
        /// What goes between key and value, or between the cells of CSV
        separator: maybe Vec<u8> [.named("output_separator").keyword("separator").value("S").rare()],
        /// In Parquet, turn wall-clock timestamps into instants in this zone
        output_timezone: maybe String [.value("ZONE").hyphen().rare()],
    }
    nested {
        formats: FormatWriteOptions,
    }
    internal {
        remote: Remote,
        monitor: Monitor,
    }
}

const MOST_LISTED: usize = 50;

/// The name that errors give it.
pub const STANDARD_OUTPUT: &str = "standard output";

impl WriteOptions {
    /// The options that belong to one format, such as [`ParquetOptions`](seqfile_formats::ParquetOptions).
    pub fn format_options<T>(mut self, options: T) -> Self
    where
        FormatWriteOptions: AsMut<T>,
    {
        *self.formats.as_mut() = options;
        self
    }

    /// Which sides of each record a text format or a table gets.
    pub fn sides(self, sides: Sides) -> Self {
        self.keys(sides == Sides::Keys).values(sides == Sides::Values)
    }

    /// The settings for URLs.
    pub fn remote(self, remote: Remote) -> Self {
        Self { remote, ..self }
    }

    /// What watches the job's inputs.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    pub(crate) fn chosen_sides(&self) -> Sides {
        match (self.keys, self.values) {
            (true, _) => Sides::Keys,
            (_, true) => Sides::Values,
            _ => Sides::Both,
        }
    }

    /// The format of an output at `path`.
    pub fn format_at(&self, path: &Path) -> Result<Format> {
        self.format.map_or_else(|| Format::of_path(path), Ok)
    }

    /// Starts an output for records of `schema` at a path, a URL, or `-` for standard output.
    ///
    /// It appears when the sink is finished; a sink that is dropped leaves no trace.
    pub fn create(&self, path: impl AsRef<Path>, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        refuse_any(&[
            (self.partition_by.is_some(), "{partition_by} needs all rows at once, not one by one"),
            (
                self.table_format().is_some(),
                "an Iceberg or Delta table needs all rows at once, not one by one",
            ),
        ])?;
        let path = path.as_ref();
        Ok(match self.start(&self.plan_for_source(path)?, path, schema)? {
            Started::Records(sink) => sink,
            Started::Table(sink) => sink.for_records(),
        })
    }

    fn start(&self, plan: &WritePlan, path: &Path, schema: &Arc<Schema>) -> Result<Started> {
        match self.location(path)? {
            Some(location) if self.append && location.stat()?.is_some() => plan.append(&location, schema),
            None if self.append => {
                Err(Error::usage(worded("{append} needs a file")).suggest("name it with {output}"))
            }
            location => plan.start(self.destination(location)?, schema),
        }
    }

    /// Writes and publishes all records of `source`, and gives their number.
    pub fn write(&self, source: impl Into<Stream>, path: impl AsRef<Path>) -> Result<u64> {
        let source = source.into();
        let path = path.as_ref();
        let plan = self.plan_for_source(path)?;
        let names = self.partition_by.as_ref();
        let tree = match (self.table_format(), names) {
            (None, None) => return plan.fill(source, |schema| self.start(&plan, path, schema)),
            (None, Some(_)) => Tree::staged(self.destination_at(path)?, &self.monitor)?,
            (Some(format), _) => {
                let columns = TableSchema::of_sides(source.schema(), self.chosen_sides());
                let places = partitions::find_partition_columns(columns.fields(), names)?;
                let request = lake::Request {
                    format,
                    options: self,
                    path,
                    fields: columns.fields(),
                    partition_places: &places,
                    job: None,
                };
                Tree::of_lake(request.start(source.schema().losses())?, &self.monitor)
            }
        };
        let count = partitions::write_all(&plan, &tree, source, names)?;
        tree.publish().map(|()| count)
    }

    fn plan_for_source(&self, path: &Path) -> Result<WritePlan> {
        refuse_any(&[
            (self.resume, "{resume} is for converting or filtering files into a folder"),
            (self.keep_format, "{keep_format} needs {mirror}"),
        ])?;
        WritePlan::new(self.clone(), path, self.writes_folder())
    }

    fn writes_folder(&self) -> bool {
        self.parts.is_some()
            || self.max_file_size.is_some()
            || self.partition_by.is_some()
            || self.resume
            || self.table_format().is_some()
    }

    /// Set if the output is an Iceberg or Delta table.
    fn table_format(&self) -> Option<TableFormat> {
        TableFormat::of(self.format?)
    }

    /// The place of an output in a format of your own, under the same rules for replacing as any other.
    pub fn destination_at(&self, path: impl AsRef<Path>) -> Result<Destination> {
        self.destination(self.location(path.as_ref())?)
    }

    /// Where `path` leads, unless to standard output.
    fn location(&self, path: &Path) -> Result<Option<Location>> {
        let location = (path != "-").then(|| locate(&self.remote, path)).transpose()?;
        location.iter().try_for_each(|location| self.monitor.check_output(location))?;
        Ok(location)
    }

    /// Where `path` leads, for an output that cannot go to standard output.
    fn folder_at(&self, path: &Path) -> Result<Location> {
        self.location(path)?
            .ok_or_else(|| Error::usage("this output is a folder").suggest("give it a path with {output}"))
    }

    fn destination(&self, location: Option<Location>) -> Result<Destination> {
        let Some(location) = location else {
            return Ok(Destination::stream(STANDARD_OUTPUT, std::io::stdout()).crc(self.crc));
        };
        if self.force {
            resume::refuse_replacing_only_copies(&location, &self.remote)?;
        }
        let access = self.monitor.access()?;
        // A file that is begun by appending is appended to again.
        let access = if self.append { access.sparing_owner() } else { access };
        Ok(Destination::from(location)
            .replace(self.force)
            .check_folder(check_job_output)
            .crc(self.crc)
            .limit(access))
    }
}

fn write_text(destination: Destination, text: &str) -> Result<()> {
    let mut file = destination.file()?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

/// Some names for a message, and how many more there are.
fn listed(names: impl IntoIterator<Item: Display>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(MOST_LISTED).map(|name| name.to_string()).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
