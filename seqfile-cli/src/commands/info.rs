//! `seqtool info`.

use std::path::PathBuf;

use seqfile_toolkit::seq::Header;
use seqfile_toolkit::{Advice, Error, InputFile, Result, Sizes, Stats};
use serde_json::{Map, Value, json};

use crate::flags::{ReadFlags, hide_unless_stored_form};
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: the getters of SequenceFile.Reader.

Examples:
  seqtool info part-00000
  seqtool info job-output/ --stats --json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, mut_args = hide_unless_stored_form)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,

    /// Read the whole file: records, blocks, sizes, the compression ratio, and whether the keys are sorted
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    read: ReadFlags,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        if self.read.split.is_some() && !self.stats {
            return Err(Error::usage("--split applies only with --stats"));
        }
        let files = self.read.options(job).list(&self.paths)?;
        files.check_stored_form()?;
        terminal::start_progress(&job.monitor);

        files.try_for_each(|file| {
            let found = match self.stats {
                true => files.stats(file)?.map(|(header, stats)| (header, Some(stats))),
                false => files.header(file)?.map(|header| (header, None)),
            };
            let Some((header, stats)) = found else { return Ok(()) };

            let facts = facts(file, &header, stats, files.advice(file, &header));
            if self.json { terminal::answer(Value::Object(facts)) } else { terminal::answer(table(&facts)) }
        })
    }
}

fn facts(
    file: &InputFile,
    header: &Header,
    stats: Option<Stats>,
    advice: Option<Advice>,
) -> Map<String, Value> {
    let sizes = |sizes: Sizes| json!({"min": sizes.min, "max": sizes.max, "total": sizes.total});
    let metadata: Map<_, _> =
        header.metadata().iter().map(|(key, value)| (key.into(), value.into())).collect();

    let mut facts = vec![
        ("path", json!(file.path().to_string_lossy())),
        ("size", json!(file.size())),
        ("version", json!(header.version())),
        ("key_class", json!(header.key_class())),
        ("value_class", json!(header.value_class())),
        ("compression", json!(header.layout().to_string())),
        ("codec", json!(header.codec_class())),
        ("metadata", json!(metadata)),
        ("sync", json!(header.sync().map(const_hex::encode))),
    ];
    if let Some(stats) = stats {
        facts.extend([
            ("records", json!(stats.records)),
            ("blocks", json!(stats.blocks)),
            ("key_bytes", sizes(stats.keys)),
            ("value_bytes", sizes(stats.values)),
            (
                "compression_ratio",
                json!(stats.compression_ratio.map(|ratio| (ratio * 100.0).round() / 100.0)),
            ),
            ("sorted", json!(stats.is_sorted)),
        ]);
    }
    if let Some(advice) = advice {
        facts.extend([("probably_from", json!(advice.writer)), ("try", json!(advice.flags))]);
    }
    facts.into_iter().map(|(name, fact)| (name.to_owned(), fact)).collect()
}

/// A line for each fact that there is.
fn table(facts: &Map<String, Value>) -> String {
    let plain = |fact: &Value| fact.as_str().map_or_else(|| fact.to_string(), String::from);
    let mut lines = String::new();
    for (name, fact) in facts {
        let entries = match fact {
            Value::Null => Vec::new(),
            Value::Object(pairs) if name == "metadata" => {
                pairs.iter().map(|(key, value)| format!("{key} = {}", plain(value))).collect()
            }
            Value::Object(sizes) => {
                vec![sizes.iter().map(|(what, size)| format!("{what} {size}")).collect::<Vec<_>>().join(", ")]
            }
            _ => vec![plain(fact)],
        };
        lines.extend(entries.iter().map(|entry| format!("{:19}{entry}\n", name.replace('_', " "))));
    }
    terminal::printable(&lines)
}
