//! `seqtool filter`.

use std::path::PathBuf;

use seqfile_toolkit::{Filter, Result};

use crate::Job;
use crate::flags::values::Bytes;
use crate::flags::{ReadWriteFlags, keyed};

const AFTER_HELP: &str = r#"In Hadoop: SequenceFileInputFilter's RegexFilter, PercentFilter and MD5Filter.
A record is kept if it passes all the filters that are given. In a prefix or a key, \xNN is any byte.

Examples:
  seqtool filter logs.seq --regex 'user\d+'
  seqtool filter logs/ --percent 100 -o sample.seq
  seqtool filter logs.seq --grep '(?i)timeout' --start-key 2020-03 --stop-key 2020-04"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[command(group = clap::ArgGroup::new("filters").required(true).multiple(true))]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Keep keys that this Java regex matches as a whole
    #[arg(long, value_name = "R", allow_hyphen_values = true, group = "filters")]
    regex: Option<String>,

    /// Keep one record in F: the first of each file, and every F-th after it. It is not a percentage
    #[arg(long, value_name = "F", group = "filters")]
    percent: Option<u32>,

    /// Keep about one key in F, by its MD5: the same keys in every file
    #[arg(long, value_name = "F", group = "filters")]
    md5: Option<u32>,

    /// Keep values in which this Java regex is found
    #[arg(long, value_name = "R", allow_hyphen_values = true, group = "filters")]
    grep: Option<String>,

    /// Keep keys that start with this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "filters")]
    prefix: Option<Bytes>,

    /// Keep keys from this one on, in the order of their class
    #[arg(long, value_name = "KEY", allow_hyphen_values = true, group = "filters")]
    start_key: Option<Bytes>,

    /// Keep keys below this one
    #[arg(long, value_name = "KEY", allow_hyphen_values = true, group = "filters")]
    stop_key: Option<Bytes>,

    /// Keep just the records that would be dropped
    #[arg(long)]
    invert: bool,

    /// Write a folder with the same tree as the input, and an output for each file
    #[arg(long, requires = "output", conflicts_with = "limit")]
    mirror: bool,

    #[command(flatten)]
    flags: ReadWriteFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        let bounds = [&self.prefix, &self.start_key, &self.stop_key];
        let goes_by_keys =
            self.regex.is_some() || self.md5.is_some() || bounds.iter().any(|bound| bound.is_some());

        let mut filter = Filter::new().invert(self.invert);
        filter = self.percent.into_iter().try_fold(filter, Filter::percent)?;
        filter = self.prefix.into_iter().map(|bytes| bytes.0).fold(filter, Filter::prefix);
        filter = self.start_key.into_iter().map(|bytes| bytes.0).fold(filter, Filter::start_key);
        filter = self.stop_key.into_iter().map(|bytes| bytes.0).fold(filter, Filter::stop_key);
        filter = self.regex.as_deref().into_iter().try_fold(filter, Filter::regex)?;
        filter = self.md5.into_iter().try_fold(filter, Filter::md5)?;
        filter = self.grep.as_deref().into_iter().try_fold(filter, Filter::grep)?;

        self.flags.stream(job, &self.paths, self.mirror, |inputs| {
            Ok(filter.apply(if goes_by_keys { keyed(inputs) } else { inputs }))
        })
    }
}
