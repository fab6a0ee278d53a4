//! `seqtool count`.

use std::path::PathBuf;

use seqfile_toolkit::{Error, Result};

use crate::flags::{PrintFormat, ReadWriteFlags};
use crate::{Job, terminal};

const AFTER_HELP: &str = r#"In Hadoop: a loop over SequenceFile.Reader. A plain count decompresses nothing, so only `seqtool verify` finds all damage.

Examples:
  seqtool count 'logs/2020-*/part-*'
  seqtool count orders.parquet --where "status = 'open'" --by country
  seqtool count orders.parquet --by country --agg 'sum(total) AS revenue, count(DISTINCT customer)'"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Give a row for each distinct value of these columns or expressions, with its count
    #[arg(long, value_name = "A,B", conflicts_with = "select")]
    by: Option<String>,

    /// Add these beside the count: sum, avg, min, max, count(x) and count(DISTINCT x)
    #[arg(long, value_name = "AGGREGATES", conflicts_with = "select")]
    agg: Option<String>,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(mut self, job: &Job) -> Result<()> {
        crate::allocator::keep_freed_buffers();
        let by = self.by.as_deref();
        let aggregates = self.agg.as_deref();
        self.flags.check_functions(&self.paths, by, aggregates)?;
        if by.is_none() && aggregates.is_none() {
            return self.count_all(job);
        }
        self.flags.write.format_for_pipes = Some(PrintFormat::Csv);
        let settings = self.flags.settings(job, &self.paths)?;
        let groups = settings.query.group(&settings.read, &self.paths, (by, aggregates), settings.format)?;
        self.flags.deliver(job, &settings, groups).map(drop)
    }

    fn count_all(&self, job: &Job) -> Result<()> {
        if !self.flags.write.is_unused() {
            return Err(Error::usage("a count is one number, so the flags for writing need --by or --agg"));
        }
        let read = self.flags.read.options(job).look(true);
        let query = &self.flags.query.options;
        terminal::start_progress(&job.monitor);
        terminal::answer(query.count(&read, &self.paths)?)
    }
}
