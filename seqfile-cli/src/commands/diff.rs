//! `seqtool diff`.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use seqfile_toolkit::classes::calendar::Zone;
use seqfile_toolkit::connectors::sql::{Database, Import};
use seqfile_toolkit::join::diff::Diff;
use seqfile_toolkit::model::{Timestamp, Value};
use seqfile_toolkit::options::{Declaration, Given};
use seqfile_toolkit::{Comparison, Error, ErrorKind, Operand, Query, Result};
use serde_json::json;

use crate::flags::{Flags, LoginFlags, Offer, ReadFlags, TableFlags};
use crate::{Job, terminal};

const AFTER_HELP: &str = "\
Formats, files, partitions and order play no part. Columns match by name, and values by value.
A reading flag applies to each side on which it has a meaning. Exit status: 0 if they are equal, 1 if not.

Examples:
  seqtool diff orders.seq orders.parquet
  seqtool diff hive://metastore/sales s3://lake/sales --json >proof.json
  seqtool diff orders.parquet postgres://me@db/shop --table orders";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// A file, folder, glob or URL, a Hive database, or a SQL database; - is standard input
    a: PathBuf,

    /// Another
    b: PathBuf,

    /// Print the whole report as one JSON object
    #[arg(long)]
    json: bool,

    /// The table of the SQL database; give it twice if both sides are one, and the names differ
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,

    /// The zone in which a conversion with this flag turned wall clocks into instants (default: UTC)
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, hide_short_help = true)]
    output_timezone: Option<String>,

    #[command(flatten)]
    query: Flags<Narrowing>,

    #[command(flatten)]
    tables: TableFlags,

    #[command(flatten)]
    read: ReadFlags,

    #[command(flatten)]
    login: LoginFlags,
}

/// What a comparison of inputs or of databases found.
struct Verdict {
    is_equal: bool,
    /// As text or as JSON, whichever was asked for.
    report: String,
}

/// The choices of rows and columns that do not depend on their order.
struct Narrowing;

impl Offer for Narrowing {
    type Options = Query;

    fn offers(option: &Declaration) -> bool {
        ["where", "select"].contains(&option.name)
    }
}

impl Args {
    pub fn run(self, job: &Job) -> Result<()> {
        crate::allocator::keep_freed_buffers();
        let verdict = match self.compare(job) {
            Err(error) if self.json && error.kind() != ErrorKind::Usage => {
                let unproved = json!({"equal": false, "error": error.to_string()});
                terminal::answer(self.with_circumstances(&unproved.to_string())?).ok();
                return Err(error);
            }
            verdict => verdict?,
        };
        let text = match self.json {
            true => self.with_circumstances(&verdict.report)?,
            false => terminal::printable(verdict.report.trim_end()),
        };
        // A closed pipe counts as success, and must not make a difference one.
        let printed = terminal::answer(text);
        if verdict.is_equal { printed } else { Err(Error::new(ErrorKind::Mismatch, "the inputs differ")) }
    }

    /// A JSON object with more members: the version, the time and the options.
    fn with_circumstances(&self, object: &str) -> Result<String> {
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut time = Vec::new();
        Value::Instant(Timestamp::from_millis(1000 * seconds as i64)?).write_json(&mut time);

        let describe = |(name, given): &(&str, Given)| match given {
            Given::Typed(value) => json!({"name": name, "value": value.to_string_lossy()}),
            _ => json!({"name": name, "value": true}),
        };
        let mut options: Vec<_> = self.query.typed().chain(self.read.typed()).map(describe).collect();
        options.extend(
            self.output_timezone.iter().map(|zone| json!({"name": "output_timezone", "value": zone})),
        );
        options.extend(self.tables.tables.iter().map(|glob| json!({"name": "tables", "value": glob})));

        let start = object.strip_suffix('}').unwrap_or(object);
        let version = env!("CARGO_PKG_VERSION");
        let time = String::from_utf8_lossy(&time);
        let options = json!(options);
        Ok(format!(r#"{start},"version":"{version}","time":{time},"options":{options}}}"#))
    }

    fn compare(&self, job: &Job) -> Result<Verdict> {
        let zone = self.output_timezone.as_deref().map(Zone::named).transpose()?;
        let comparison = Comparison {
            read: self.tables.choose(self.read.options(job)),
            query: self.query.options.clone(),
            diff: Diff::new().timezone(zone).audit(self.json),
        };
        self.check_sql_flags()?;
        let a = self.operand(&self.a, self.table.first(), job)?;
        let b = self.operand(&self.b, self.table.last(), job)?;

        terminal::start_progress(&job.monitor);
        if let Some([a, b]) = comparison.databases(&a, &b)? {
            let proof = comparison.prove(&a, &b);
            let report = if self.json { proof.to_json() } else { proof.to_string() };
            return Ok(Verdict { is_equal: proof.is_equal(), report });
        }
        let found = comparison.run(&a, &b)?;
        let report = if self.json { found.to_json() } else { found.to_string() };
        Ok(Verdict { is_equal: found.is_equal(), report })
    }

    fn check_sql_flags(&self) -> Result<()> {
        let databases = [&self.a, &self.b].into_iter().filter(|path| is_sql_database(path)).count();
        if self.table.len() > databases {
            return Err(Error::usage("--table may be given once for each side that is a SQL database")
                .hint("to choose among the tables of a Hive database, use --tables"));
        }
        if databases == 0 && !self.login.is_unused() {
            return Err(Error::usage(
                "--password-file, --dialect and --login-timeout are for a SQL database",
            ));
        }
        Ok(())
    }

    fn operand(&self, path: &Path, table: Option<&String>, job: &Job) -> Result<Operand> {
        if !is_sql_database(path) {
            return Ok(Operand::Path(path.into()));
        }
        let database = self.login.database(&path.to_string_lossy(), job)?;
        let table = table.ok_or_else(|| Error::usage("name the table of the SQL database with --table"))?;
        let import = Import::table(table);
        let name = format!("{database}, table {table}");
        Ok(Operand::Rows { name, open: Box::new(move || import.open(&database).map(Into::into)) })
    }
}

fn is_sql_database(path: &Path) -> bool {
    Database::is_url(&path.to_string_lossy()) && !path.exists()
}
