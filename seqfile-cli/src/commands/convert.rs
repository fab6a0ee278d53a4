//! `seqtool convert`.

use std::path::PathBuf;

use seqfile_toolkit::Result;

use crate::flags::{ReadWriteFlags, Settings, TableFlags};
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: a job from any InputFormat to SequenceFileOutputFormat, MapFileOutputFormat or TextOutputFormat.

Examples:
  seqtool convert job-output/ -o all.seq --codec snappy
  seqtool convert table/ --recursive --value-as 'hive(id int, name string)' -o table.parquet
  seqtool convert photos/ --from dir -o photos.seq
  seqtool convert hive://metastore/sales --to iceberg --resume -o s3://lake/sales";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Write a folder with the same tree as the input, and an output for each file
    #[arg(long, requires = "output", conflicts_with = "limit")]
    mirror: bool,

    /// Only say what would be written, replaced and deleted
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    flags: ReadWriteFlags,

    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        self.flags.write.require_output()?;
        let mut settings = self.flags.settings(job, &self.paths)?;
        settings.read = self.tables.choose(settings.read);
        if self.dry_run {
            self.foretell(settings)
        } else {
            self.flags.stream(job, settings, &self.paths, self.mirror)
        }
    }

    fn foretell(&self, Settings { read, query, write, .. }: Settings) -> Result<()> {
        let output = self.flags.write.path();
        let tell = |step| terminal::answer(terminal::printable(&format!("{step}")));
        match self.mirror {
            true => write.dry_run_mirror(&read, &query, &self.paths, output, tell),
            false => write.dry_run(&read, &query, &self.paths, output, tell),
        }
    }
}
