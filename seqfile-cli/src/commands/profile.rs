//! `seqtool profile`.

use std::path::PathBuf;

use seqfile_toolkit::Result;

use crate::Job;
use crate::flags::{PrintFormat, ReadWriteFlags};

const AFTER_HELP: &str = "\
In Hadoop: Hive's ANALYZE TABLE … FOR COLUMNS. Beyond 8,192 distinct values, their count is an estimate.

Examples:
  seqtool profile orders.parquet
  seqtool profile orders/ --ddl orders.sql --select 'city, total' --format csv";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(mut self, job: &Job) -> Result<()> {
        crate::allocator::keep_freed_buffers();
        self.flags.write.format_for_pipes = Some(PrintFormat::Csv);
        let settings = self.flags.settings(job, &self.paths)?;
        let profile = settings.query.profile(&settings.read, &self.paths, settings.format)?;
        self.flags.deliver(job, &settings, profile).map(drop)
    }
}
