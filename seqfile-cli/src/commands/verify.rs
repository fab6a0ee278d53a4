//! `seqtool verify`.

use std::path::PathBuf;

use seqfile_toolkit::wording::counted;
use seqfile_toolkit::{Error, ErrorKind, Result};
use serde_json::json;

use crate::flags::ReadFlags;
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: a loop over SequenceFile.Reader, which ends in silence at several kinds of damage.
It decompresses everything, and checks sync markers, the Writables that it knows, and .crc files.

Examples:
  seqtool verify part-00000
  seqtool verify warehouse/ --recursive --json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    read: ReadFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        crate::allocator::keep_freed_buffers();
        let files = self.read.options(job).list_all(true).list(&self.paths)?;
        terminal::start_progress(&job.monitor);

        let mut records = 0;
        let mut damaged = 0;
        for (file, outcome) in files.verify() {
            let path = file.path().to_string_lossy();
            let line = match outcome {
                Ok(count) => {
                    records += count;
                    json!({"path": path, "ok": true, "records": count})
                }
                Err(error) if error.kind() == ErrorKind::Usage && file.is_named_outright() => {
                    return Err(error);
                }
                Err(error) => {
                    damaged += 1;
                    log::error!("{error}");
                    json!({"path": path, "ok": false, "error": error.message(), "offset": error.offset(), "line": error.line()})
                }
            };
            if self.json {
                terminal::answer(line)?;
            }
        }

        for error in files.unread_folders() {
            log::error!("{error}");
            if self.json {
                terminal::answer(json!({"path": error.path(), "ok": false, "error": error.message()}))?;
            }
        }

        let count = counted(files.iter().len() as u64, "file");
        match damaged {
            0 if let unread @ 1.. = files.unread_folders().len() => {
                Err(Error::unsupported(format!("{} could not be read", counted(unread as u64, "folder"))))
            }
            0 if self.json => Ok(()),
            0 => terminal::answer(format_args!("ok: {} in {count}", counted(records, "record"))),
            _ => Err(Error::corrupt(format!("{damaged} of {count} failed"))),
        }
    }
}
