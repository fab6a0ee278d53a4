//! `seqtool repair`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seqfile_toolkit::seq::Loss;
use seqfile_toolkit::wording::counted;
use seqfile_toolkit::{Error, Result};

use crate::flags::ReadWriteFlags;
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: SequenceFile.Reader.sync after each error, by hand.
The input is never changed. Each byte range that was lost is reported, and the exit status is 0 once OUT is written.

Examples:
  seqtool repair cut-off.seq -o saved.seq
  seqtool repair headless.seq --like part-00001 -o saved.seq";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The damaged SequenceFile
    path: PathBuf,

    /// An intact file that was written in the same way, for when the header is gone
    #[arg(long, value_name = "GOOD")]
    like: Option<PathBuf>,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        self.flags.write.require_output()?;
        let paths = std::slice::from_ref(&self.path);
        let settings = self.flags.settings(job, paths)?;
        let files = settings.read.list(paths)?;
        let [file] = files.iter().collect::<Vec<_>>()[..] else {
            return Err(Error::usage("repair takes one file at a time").in_file(self.path.display()));
        };

        let lost = Arc::new(AtomicU64::new(0));
        let name = file.to_string();
        let total = lost.clone();
        let report = move |loss: Loss| {
            let range = loss.range();
            total.fetch_add(range.end - range.start, Relaxed);
            log::warn!("{name}: lost the bytes from {} up to {}: {}", range.start, range.end, loss.cause());
        };

        let records = settings
            .query
            .apply(files.salvage(file, self.like.as_deref(), report)?, Some(settings.format))?;
        let saved = self.flags.deliver(job, &settings, records)?;
        terminal::note(format_args!(
            "saved {}; {} bytes were lost",
            counted(saved, "record"),
            lost.load(Relaxed)
        ));
        Ok(())
    }
}
