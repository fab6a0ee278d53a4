//! `seqtool info`.

mod facts;
mod kinds;
mod plan;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use seqfile_toolkit::database::Database;
use seqfile_toolkit::options::{Declared, Given};
use seqfile_toolkit::wording::{Setting, counted};
use seqfile_toolkit::{Advice, Error, Files, InputFile, Result, Survey};
use serde_json::json;

use self::facts::Facts;
use self::kinds::Kinds;
use crate::flags::{ReadFlags, TableFlags};
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
In Hadoop: the getters of SequenceFile.Reader. Files that are alike are shown as one kind, with a command to read them.

Examples:
  seqtool info part-00000
  seqtool info part-00000 --jar job.jar
  seqtool info warehouse/
  seqtool info hive://metastore/sales
  seqtool info job-output/ --stats --json";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print one JSON object for each file, or for each table of a database
    #[arg(long)]
    json: bool,

    /// Read all of each SequenceFile: records, blocks, sizes, the compression ratio, and whether it is sorted
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    tables: TableFlags,

    #[command(flatten)]
    read: ReadFlags,
}

/// One look at some files.
struct Inspection<'a> {
    args: &'a Args,
    files: &'a Files,
    /// Whether subfolders are read although no flag says so.
    descends: bool,
    /// The files of one table are mostly alike, and trying advice takes a while.
    advised: HashMap<(PathBuf, String), Advice>,
    records: u64,
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        if self.read.options.has("split") && !self.stats {
            return Err(Error::usage("--split applies only with --stats"));
        }
        let options = self.tables.choose(self.read.options(job)).look(true);
        if let [path] = &self.paths[..]
            && let Some(database) = Database::at(path, &options)?
        {
            if self.stats {
                return Err(Error::usage("--stats is for files, and not for a database").hint("add /TABLE"));
            }
            return plan::print(&database, self.json);
        }

        let options = options.list_all(true);
        let (files, descends) = match options.list(&self.paths) {
            Err(_) if !options.has("recursive") => (options.recursive(true).list(&self.paths)?, true),
            listed => (listed?, false),
        };
        terminal::start_progress(&job.monitor);
        Inspection { args: &self, files: &files, descends, advised: HashMap::new(), records: 0 }.run()
    }

    fn advice_facts(&self, paths: &[impl AsRef<Path>], advice: &Advice, descends: bool) -> Facts {
        let spell = |settings: &[Setting]| settings.iter().map(terminal::flag).collect::<Vec<_>>().join(" ");
        let own = self.read.typed().filter(|(name, _)| *name != "split").map(|(name, given)| match given {
            Given::Typed(value) => Setting::new(*name).to(value.to_string_lossy()),
            _ => Setting::new(*name),
        });
        let flags = spell(
            &own.chain(descends.then(|| Setting::new("recursive")))
                .chain(advice.settings.iter().cloned())
                .collect::<Vec<_>>(),
        );
        let path = paths.iter().map(|path| as_argument(path.as_ref())).collect::<Vec<_>>().join(" ");
        let command = if advice.unpacks {
            format!("seqtool convert {path} {flags}")
        } else {
            format!("seqtool cat {path} {flags} --limit 10")
        };

        let derived = advice.derived.iter().map(|spec| {
            (if spec.option() == "key_as" { "key_spec" } else { "value_spec" }, json!(spec.value()))
        });
        let mut facts: Facts = derived.collect();
        facts.extend(advice.writer.iter().map(|writer| ("probably_from", json!(writer))));
        facts.extend(advice.note.iter().map(|note| ("note", json!(note))));
        if self.json {
            facts.extend([("try", json!(spell(&advice.settings))), ("command", json!(command))]);
        } else {
            facts.push(("try", json!(command)));
        }
        facts
    }
}

impl Inspection<'_> {
    fn run(mut self) -> Result<()> {
        let args = self.args;
        let files = self.files;
        let is_one = files.iter().len() == 1 && files.unread_folders().is_empty();
        let shows_each = is_one || args.json || args.stats;
        let mut kinds = Kinds::default();
        let mut first_error = None;
        let mut has_readable = false;
        for file in files.iter() {
            let (facts, advice) = match self.inspect(file) {
                Ok(Some((facts, advice))) => (facts, Some(advice)),
                Ok(None) => continue,
                Err(error) if is_one || file.is_named_outright() || args.read.options.has("keep_going") => {
                    files.forgive(file, error)?;
                    continue;
                }
                Err(error) => {
                    let facts = vec![self.refusal(&error)];
                    first_error.get_or_insert(error);
                    (facts, None)
                }
            };
            has_readable |= advice.is_some();
            match shows_each {
                true => facts::print(self.facts_of_one(file, facts, advice.as_ref()), args.json)?,
                false => kinds.add(file, facts, advice),
            }
        }

        self.print_kinds(kinds)?;
        for error in files.unread_folders() {
            facts::print(vec![("path", json!(error.path())), self.refusal(error)], args.json)?;
        }
        if !args.json && files.iter().len() > 1 {
            self.print_total()?;
        }
        first_error.filter(|_| !has_readable).map_or(Ok(()), Err)
    }

    fn refusal(&self, error: &Error) -> (&'static str, serde_json::Value) {
        (if self.args.json { "error" } else { "cannot_be_read" }, json!(error.message()))
    }

    /// What `file` is and how to read it, unless it is a file of no bytes in a folder.
    fn inspect(&mut self, file: &InputFile) -> Result<Option<(Facts, Advice)>> {
        let found = match self.args.stats {
            true => self.files.stats(file)?.map(|(header, stats)| (Survey::Seq(header), Some(stats))),
            false => self.files.survey(file)?.map(|survey| (survey, None)),
        };
        let Some((survey, stats)) = found else { return Ok(None) };
        let mut facts = facts::of_survey(&survey);
        facts.extend(self.files.columns(file)?.map(|fields| facts::of_columns(&fields)));

        let kind = (kinds::table_folder(file), kinds::likeness(&facts));
        let advice = match self.advised.get(&kind) {
            Some(advice) if advice.writer.is_some() => advice.clone(),
            _ => self.files.advice(file, &survey)?,
        };
        self.advised.insert(kind, advice.clone());
        self.records += stats.as_ref().map_or(0, |stats| stats.records);
        facts.extend(stats.iter().flat_map(facts::of_stats));
        Ok(Some((facts, advice)))
    }

    fn facts_of_one(&self, file: &InputFile, found: Facts, advice: Option<&Advice>) -> Facts {
        let mut facts = vec![("path", json!(file.path().to_string_lossy())), ("size", json!(file.size()))];
        facts.extend(found);
        // A table's file means nothing without its table.
        let paths = if file.is_in_table() { self.args.paths.clone() } else { vec![file.path().into()] };
        facts.extend(
            advice.into_iter().flat_map(|advice| self.args.advice_facts(&paths, advice, self.descends)),
        );
        facts
    }

    fn print_kinds(&self, kinds: Kinds<'_>) -> Result<()> {
        let listed: Vec<_> = self.files.iter().collect();
        let is_table = listed.iter().any(|file| file.is_in_table());
        for kind in kinds.into_sorted() {
            let is_all = kind.file_count() == listed.len() && self.files.unread_folders().is_empty();
            let paths =
                if is_all || is_table { self.args.paths.clone() } else { vec![kind.example(&listed)] };
            let descends = self.descends && listed.iter().all(|file| file.path() != paths[0]);
            let mut facts = kind.facts();
            facts.extend(
                kind.advice.iter().flat_map(|advice| self.args.advice_facts(&paths, advice, descends)),
            );
            facts::print(facts, false)?;
        }
        Ok(())
    }

    fn print_total(&self) -> Result<()> {
        let size = counted(self.files.iter().filter_map(InputFile::size).sum(), "byte");
        let records =
            if self.args.stats { format!(", {}", counted(self.records, "record")) } else { String::new() };
        let total = format!("{}, {size}{records}", counted(self.files.iter().len() as u64, "file"));
        facts::print(vec![("total", json!(total))], false)
    }
}

fn as_argument(path: &Path) -> String {
    let path = terminal::quoted(&path.to_string_lossy());
    if path.starts_with('-') && path != "-" { format!("./{path}") } else { path }
}
