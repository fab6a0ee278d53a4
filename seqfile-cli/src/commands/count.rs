//! `seqtool count`.

use std::path::PathBuf;

use seqfile_toolkit::Result;
use seqfile_toolkit::stream::{self, Need};

use crate::flags::ReadFlags;
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: a loop over SequenceFile.Reader. Nothing is decompressed, so only `seqtool verify` finds all damage.

Examples:
  seqtool count job-output/
  seqtool count 'logs/2020-*/part-*'";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    read: ReadFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        let inputs = self.read.options(job).open(&self.paths)?;
        terminal::start_progress(&job.monitor);
        terminal::answer(stream::count(inputs, Need::Count)?)
    }
}
