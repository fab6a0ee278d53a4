//! `seqtool import hbase` and `seqtool export hbase`.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use seqfile_toolkit::connectors::hbase::{self, Export, Gateway, Scan};
use seqfile_toolkit::{Query, Result, Stream};

use crate::flags::values::{Bytes, seconds};
use crate::flags::{Flags, ImportFlags, ReadFlags};
use crate::{Job, terminal};

const TABLE: &str = "The table";
const CONNECTING: &str = "Connecting";

const IMPORT_HELP: &str = "\
In Hadoop: TableInputFormat. The records are those of HBase's Export, in row order;
with --cells they are rows of typed columns. In a row or a column, \\xNN is any byte.

Examples:
  seqtool import hbase thrift://gateway:9090 --table events --versions all -o events.seq
  seqtool import hbase thrift://gateway --table events --prefix 2024- --column info:city -n 10
  seqtool import hbase thrift://gateway --table events --cells ':key, *' --format jsonl -n 10
  seqtool import hbase thrift://gateway --table people -o people.parquet \\
    --cells 'id=:key bigint, info:name string, info:age int'";

const EXPORT_HELP: &str = "\
In Hadoop: TableOutputFormat. Nothing is rolled back after an error.
An Export file names its own cells; other records need --family or --column.

Examples:
  seqtool export hbase thrift://gateway:9090 events.seq --table archive --create
  seqtool export hbase thrift://gateway people.parquet --table people --row id --family info
  seqtool export hbase thrift://gateway counts.seq --table words --column value=n:count --increment";

#[derive(Args)]
struct GatewayFlags {
    /// HBase's Thrift2 gateway: thrift://HOST:PORT
    // It is parsed later, as clap would repeat a bad one, password and all.
    #[arg(value_name = "URL")]
    url: String,

    /// The gateway uses the framed transport
    #[arg(long, help_heading = CONNECTING, hide_short_help = true)]
    framed: bool,

    /// The gateway uses the compact protocol
    #[arg(long, help_heading = CONNECTING, hide_short_help = true)]
    compact: bool,

    /// How many regions to scan, or batches of puts to send, at once [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), help_heading = CONNECTING, hide_short_help = true)]
    connections: Option<u8>,

    /// The time limit of each call [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = CONNECTING, hide_short_help = true)]
    timeout: Option<Duration>,

    /// How often in a row to try a scan or a put again [default: 6]
    #[arg(long, value_name = "N", help_heading = CONNECTING, hide_short_help = true)]
    retries: Option<u32>,
}

impl GatewayFlags {
    fn gateway(&self) -> Result<Gateway> {
        let mut gateway = Gateway::parse(&self.url)?.framed(self.framed).compact(self.compact);
        gateway = self.connections.map(usize::from).into_iter().fold(gateway, Gateway::connections);
        gateway = self.timeout.into_iter().fold(gateway, Gateway::timeout);
        Ok(self.retries.into_iter().fold(gateway, Gateway::retries))
    }
}

#[derive(Args)]
#[command(after_help = IMPORT_HELP)]
pub struct ImportArgs {
    /// The table to read: NAME or NAMESPACE:NAME
    #[arg(long, value_name = "NAME", help_heading = TABLE)]
    table: String,

    /// Start at this row
    #[arg(long, value_name = "ROW", allow_hyphen_values = true, help_heading = TABLE)]
    start_row: Option<Bytes>,

    /// Stop before this row
    #[arg(long, value_name = "ROW", allow_hyphen_values = true, help_heading = TABLE)]
    stop_row: Option<Bytes>,

    /// Only the rows that start with these bytes
    #[arg(long, value_name = "BYTES", allow_hyphen_values = true, help_heading = TABLE)]
    prefix: Option<Bytes>,

    /// Only this family or column; may be repeated
    #[arg(long, value_name = "FAMILY[:QUALIFIER]", help_heading = TABLE)]
    column: Vec<Bytes>,

    /// Only the cells with at least this timestamp
    #[arg(long, value_name = "MS", help_heading = TABLE, hide_short_help = true)]
    min_time: Option<i64>,

    /// Only the cells with a timestamp below this
    #[arg(long, value_name = "MS", help_heading = TABLE, hide_short_help = true)]
    max_time: Option<i64>,

    /// How many versions of each cell, or all [default: 1]
    #[arg(long, value_name = "N", value_parser = versions, help_heading = TABLE)]
    versions: Option<u32>,

    /// Give typed columns: [NAME=]FAMILY:QUALIFIER [TYPE], … where :key is the row, and * all cells
    #[arg(long, value_name = "LAYOUT", conflicts_with = "versions", help_heading = TABLE)]
    cells: Option<String>,

    /// The most rows to fetch with one call [default: 500]
    #[arg(long, value_name = "N", help_heading = TABLE, hide_short_help = true)]
    caching: Option<u32>,

    /// Let the region servers keep what is read in their block cache
    #[arg(long, help_heading = TABLE, hide_short_help = true)]
    cache_blocks: bool,

    #[command(flatten)]
    gateway: GatewayFlags,

    #[command(flatten)]
    output: ImportFlags,
}

impl ImportArgs {
    pub fn run(self, job: &Job) -> Result<()> {
        let [start, stop, prefix] =
            [self.start_row, self.stop_row, self.prefix].map(|row| row.map_or_else(Vec::new, |row| row.0));
        let times = self.min_time.unwrap_or(0)..self.max_time.unwrap_or(i64::MAX);

        let mut scan = Scan::table(self.table).start_row(start).stop_row(stop).prefix(prefix);
        scan = scan.time_range(times).cache_blocks(self.cache_blocks);
        scan = self.versions.into_iter().fold(scan, Scan::versions);
        scan = self.caching.into_iter().fold(scan, Scan::caching);
        for Bytes(column) in self.column {
            scan = match split_column(&column) {
                Some((family, qualifier)) => scan.column(family, qualifier),
                None => scan.family(column),
            };
        }

        let source = scan.open(&self.gateway.gateway()?).and_then(|results| match &self.cells {
            Some(layout) => hbase::to_rows(results, layout).map(Stream::from),
            None => Ok(results.into()),
        });
        self.output.deliver(job, source)
    }
}

#[derive(Args)]
#[command(after_help = EXPORT_HELP)]
pub struct ExportArgs {
    /// The table to write: NAME or NAMESPACE:NAME
    #[arg(long, value_name = "NAME", help_heading = TABLE)]
    table: String,

    /// Write each field into this family, under the field's name
    #[arg(long, help_heading = TABLE)]
    family: Option<Bytes>,

    /// Write this field into this column; may be repeated
    #[arg(long, value_name = "FIELD=FAMILY:QUALIFIER", value_parser = placement, help_heading = TABLE)]
    column: Vec<Placement>,

    /// Take the row key from this field, or with "key" from the record's key; needed for numbered records
    #[arg(long, value_name = "FIELD", help_heading = TABLE)]
    row: Option<String>,

    /// Make the table and the families that are missing
    #[arg(long, help_heading = TABLE)]
    create: bool,

    /// Add each value to a counter; nothing is sent twice, and after a failure it must go on with --skip
    #[arg(long, conflicts_with_all = ["connections", "retries", "keep_going"], help_heading = TABLE)]
    increment: bool,

    /// Pass over the first N records, to go on after a failed --increment
    #[arg(long, value_name = "N", requires = "increment", help_heading = TABLE, hide_short_help = true)]
    skip: Option<u64>,

    /// Say on standard error how many records went in and came out
    #[arg(long, help_heading = TABLE, hide_short_help = true)]
    report: bool,

    #[command(flatten)]
    gateway: GatewayFlags,

    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    query: Flags<Query>,

    #[command(flatten)]
    read: ReadFlags,
}

impl ExportArgs {
    pub fn run(self, job: &Job) -> Result<()> {
        let gateway = self.gateway.gateway()?;
        let files = self.query.options.list(&self.read.options(job), &self.paths)?;
        files.check_mixed_partitions()?;
        let inputs = files.read()?;

        let mut export = Export::table(self.table).create(self.create).increment(self.increment);
        export = self.skip.into_iter().fold(export, Export::skip);
        export = self.row.into_iter().fold(export, Export::row_field);
        export = self.family.map(|family| family.0).into_iter().fold(export, Export::family);
        for Placement { field, family, qualifier } in self.column {
            export = export.column(field, family, qualifier);
        }

        terminal::start_progress(&job.monitor);
        let count = export.run(&gateway, inputs.into_records())?;
        if self.report {
            terminal::report(&job.monitor, count);
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Placement {
    field: String,
    family: Vec<u8>,
    qualifier: Vec<u8>,
}

fn placement(text: &str) -> Result<Placement, &'static str> {
    const EXPECTED: &str = "expected FIELD=FAMILY:QUALIFIER, such as value=info:city";

    let (field, column) = text.split_once('=').ok_or(EXPECTED)?;
    let Bytes(column) = OsString::from(column).into();
    let (family, qualifier) = split_column(&column).ok_or(EXPECTED)?;
    Ok(Placement { field: field.into(), family: family.into(), qualifier: qualifier.into() })
}

/// A family's name never holds a colon, but a qualifier may.
fn split_column(column: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = column.iter().position(|&byte| byte == b':')?;
    Some((&column[..colon], &column[colon + 1..]))
}

fn versions(text: &str) -> Result<u32, &'static str> {
    match text {
        "all" => Ok(u32::MAX),
        _ => text.parse().map(NonZero::get).map_err(|_| "expected a number above 0, or all"),
    }
}
