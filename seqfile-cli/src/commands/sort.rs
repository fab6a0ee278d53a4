//! `seqtool sort`.

use std::path::PathBuf;

use seqfile_toolkit::{Result, Stream};

use crate::Job;
use crate::flags::values::size;
use crate::flags::{ReadWriteFlags, SortFlags};

const AFTER_HELP: &str = "\
In Hadoop: SequenceFile.Sorter. Equal keys keep their order.

Examples:
  seqtool sort events/ -o sorted.seq
  seqtool sort huge/ --memory 4G --temp-dir /scratch --parts 16 -o sorted
  seqtool sort users.seq --to mapfile -o users";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// How much of the records to hold before spilling; the process needs up to 64 MiB more
    #[arg(long, value_name = "SIZE", value_parser = size::<usize>, default_value = "512M")]
    memory: usize,

    #[command(flatten)]
    order: SortFlags,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        let sorter = self.order.sorter().memory(self.memory);
        self.flags.reorder(job, &self.paths, |inputs| sorter.sort(Stream::from(inputs).into_records()))
    }
}
