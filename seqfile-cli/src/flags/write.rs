//! The flags of every command that yields records, and printing or writing by them.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use seqfile_toolkit::formats::print::Sides;
use seqfile_toolkit::seq::Layout;
use seqfile_toolkit::stream::Source;
use seqfile_toolkit::{Codec, Error, Files, Format, Inputs, Result, WriteOptions, limit};

use super::values::{Bytes, pair, size, sync_marker};
use crate::{Job, terminal};

const SEQ: &str = "Writing a SequenceFile";

#[derive(Clone, Copy, ValueEnum)]
enum PrintFormat {
    /// Key, tab, value, as `hadoop fs -text` prints them
    Text,
    /// The serialized key and value in hex, for any class
    Hex,
    /// Like text, but Text and BytesWritable give their bytes untouched
    Raw,
    /// {"key":…,"value":…}, typed
    Jsonl,
    /// Columns under a header line
    Csv,
}

#[derive(Args)]
#[command(next_help_heading = "Printing and writing")]
pub struct WriteFlags {
    /// How to print records [default: text]
    #[arg(long, ignore_case = true, conflicts_with_all = ["to", "output"])]
    format: Option<PrintFormat>,

    /// Only the keys
    #[arg(long, conflicts_with = "values")]
    keys: bool,

    /// Only the values
    #[arg(long)]
    values: bool,

    /// Stop after N records
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u64>,

    /// Write to this file, folder or URL; - is standard output
    #[arg(long, short, value_name = "OUT")]
    pub output: Option<PathBuf>,

    /// seq, mapfile, text, kv, hex, jsonl, csv, parquet, zip, tar or dir; text is the values alone [default: by OUT's ending, else seq]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Format>,

    /// Replace OUT if it exists
    #[arg(long, requires = "output")]
    force: bool,

    /// Write a folder of N parts, by Hadoop's HashPartitioner
    #[arg(long, value_name = "N", requires = "output")]
    parts: Option<usize>,

    /// Write a folder, filling one part after another up to about SIZE
    #[arg(long, value_name = "SIZE", value_parser = size::<u64>, requires = "output")]
    max_file_size: Option<u64>,

    /// Say on standard error how many records went in and came out
    #[arg(long)]
    report: bool,

    /// Like --separator, for the output alone
    #[arg(long, value_name = "S", allow_hyphen_values = true, hide_short_help = true)]
    output_separator: Option<Bytes>,

    /// In CSV, the text for null [default: an empty cell]
    #[arg(long, value_name = "S", allow_hyphen_values = true, hide_short_help = true)]
    output_null: Option<Bytes>,

    /// In CSV, put ' before cells that a spreadsheet would run as formulas
    #[arg(long, hide_short_help = true)]
    spreadsheet: bool,

    /// In Parquet, store times in nanoseconds instead of microseconds
    #[arg(long, hide_short_help = true)]
    nanoseconds: bool,

    /// none, record or block [default: the input's, else block]
    #[arg(long, value_name = "LAYOUT", help_heading = SEQ)]
    compression: Option<Layout>,

    /// default (zlib), deflate, gzip, bzip2, snappy, lz4, zstd or lzo; also for Parquet and text
    #[arg(long, help_heading = SEQ)]
    codec: Option<Codec>,

    /// The codec's compression level
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = SEQ, hide_short_help = true)]
    level: Option<i32>,

    /// How many plain bytes fill a block [default: 1000000]
    #[arg(long, value_name = "SIZE", value_parser = size::<usize>, help_heading = SEQ, hide_short_help = true)]
    block_size: Option<usize>,

    /// Add a pair to the header's metadata; may be repeated
    #[arg(long, value_name = "K=V", value_parser = pair, help_heading = SEQ, hide_short_help = true)]
    meta: Vec<(String, String)>,

    /// A fixed sync marker, for reproducible files
    #[arg(long, value_name = "HEX32", value_parser = sync_marker, help_heading = SEQ, hide_short_help = true)]
    sync: Option<[u8; 16]>,

    /// Also write Hadoop's .NAME.crc
    #[arg(long, help_heading = SEQ, hide_short_help = true)]
    crc: bool,

    /// Add to OUT, as Hadoop appends
    #[arg(long, help_heading = SEQ)]
    append: bool,
}

impl WriteFlags {
    /// Refuses to go on without `-o`, for a command whose result is not meant for the screen.
    pub fn require_output(&self) -> Result<()> {
        self.output.as_ref().map(drop).ok_or_else(|| {
            Error::usage("name the output with -o OUT; for standard output, use -o - and --to")
        })
    }

    /// Whether the output takes the bytes as they are, and so would not notice a SPEC that does not fit.
    pub(super) fn copies_bytes(&self) -> bool {
        use Format::*;
        matches!(self.resolved_format(), Some(Seq | MapFile | Hex | Raw | Zip | Tar | Dir))
    }

    /// Whether the output has a place for partition columns.
    pub(super) fn has_columns(&self) -> bool {
        matches!(self.resolved_format(), Some(Format::Csv | Format::Parquet | Format::Jsonl))
    }

    fn resolved_format(&self) -> Option<Format> {
        self.format().or_else(|| Format::of_path(self.path()).ok())
    }

    /// The output's format, if that is one with a separator.
    pub(super) fn separated_format(&self) -> Option<Format> {
        self.resolved_format().filter(|&format| super::has_separator(format))
    }

    pub(super) fn deliver(
        &self,
        job: &Job,
        separator: Option<Bytes>,
        source: Box<dyn Source>,
    ) -> Result<u64> {
        if self.path() != "-" || !std::io::stdout().is_terminal() {
            terminal::start_progress(&job.monitor);
        }
        let count = self.options(job, separator).write(self.limited(source), self.path())?;
        self.report(job, count);
        Ok(count)
    }

    pub(super) fn mirror(
        &self,
        job: &Job,
        separator: Option<Bytes>,
        files: &Files,
        operate: impl Fn(Inputs) -> Result<Box<dyn Source>>,
    ) -> Result<()> {
        terminal::start_progress(&job.monitor);
        let count = self.options(job, separator).mirror(files, self.path(), operate)?;
        self.report(job, count);
        Ok(())
    }

    fn path(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("-"))
    }

    fn format(&self) -> Option<Format> {
        let printed = match self.format.unwrap_or(PrintFormat::Text) {
            PrintFormat::Text => Format::Printed,
            PrintFormat::Hex => Format::Hex,
            PrintFormat::Raw => Format::Raw,
            PrintFormat::Jsonl => Format::Jsonl,
            PrintFormat::Csv => Format::Csv,
        };
        self.to.or(self.output.is_none().then_some(printed))
    }

    fn limited(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        match self.limit {
            Some(count) => limit(source, count),
            None => source,
        }
    }

    fn report(&self, job: &Job, count: u64) {
        if self.report {
            terminal::report(&job.monitor, count);
        }
    }

    fn options(&self, job: &Job, separator: Option<Bytes>) -> WriteOptions {
        let sides = match (self.keys, self.values) {
            (true, _) => Sides::Keys,
            (_, true) => Sides::Values,
            _ => Sides::Both,
        };
        self.meta
            .iter()
            .fold(WriteOptions::new(), |options, (key, value)| options.metadata(key, value))
            .format(self.format())
            .sides(sides)
            .force(self.force)
            .parts(self.parts)
            .max_file_size(self.max_file_size)
            .separator(self.output_separator.clone().or(separator).map(|bytes| bytes.0))
            .null(self.output_null.clone().map(|bytes| bytes.0))
            .spreadsheet(self.spreadsheet)
            .nanoseconds(self.nanoseconds)
            .compression(self.compression)
            .codec(self.codec.clone())
            .level(self.level)
            .block_size(self.block_size)
            .sync_marker(self.sync)
            .crc(self.crc)
            .append(self.append)
            .remote(job.remote.clone())
            .monitor(job.monitor.clone())
    }
}
