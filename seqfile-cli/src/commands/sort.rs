//! `seqtool sort`.

use std::path::PathBuf;

use seqfile_toolkit::{Result, Stream, stream};

use crate::Job;
use crate::flags::values::size;
use crate::flags::{ReadWriteFlags, SortFlags};

const AFTER_HELP: &str = "\
In Hadoop: SequenceFile.Sorter. Equal keys keep their order.

Examples:
  seqtool sort events/ -o sorted.seq
  seqtool sort huge/ --memory 4G --temp-dir /scratch --parts 16 -o sorted
  seqtool sort users.seq --to mapfile -o users";

/// How much of the 64 MiB beyond `--memory` goes to the work in flight.
const FREE_BYTES_IN_FLIGHT: usize = 12 << 20;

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
        // What the threads need beyond that comes out of `--memory`, up to a quarter of it.
        let in_flight = stream::limit_bytes_in_flight(FREE_BYTES_IN_FLIGHT + self.memory / 4);
        let sorter = self.order.sorter().memory(self.memory - in_flight.saturating_sub(FREE_BYTES_IN_FLIGHT));
        self.flags.reorder(job, &self.paths, |inputs| sorter.sort(Stream::from(inputs).into_records()))
    }
}
