//! `seqtool import sql` and `seqtool export sql`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use seqfile_toolkit::connectors::sql::{Database, Export, Import};
use seqfile_toolkit::{Error, Format, Query, Result, WriteOptions};

use crate::flags::{Flags, ImportFlags, LoginFlags, ReadFlags};
use crate::{Job, terminal};

const TABLE: &str = "The table";
const SPLITS: &str = "Reading in parallel";

const WHERE_HELP: &str = "Only the rows that meet this condition, which the database decides";

const IMPORT_HELP: &str = "\
In Hadoop: DBInputFormat; with --split-by, DataDrivenDBInputFormat.

Examples:
  seqtool import sql sqlite:shop.db --query 'SELECT * FROM orders LIMIT 5' --format jsonl
  seqtool import sql postgres://me@db/shop --table orders --split-by id --splits 4 -o orders.seq
  seqtool import sql mysql://me@db/shop --table orders --where 'total > 100' -o large.parquet";

const EXPORT_HELP: &str = "\
In Hadoop: DBOutputFormat. Here it is one transaction, so all rows arrive or none;
with --keep-going, all that can be read.

Examples:
  seqtool export sql sqlite:shop.db orders.seq --table orders --create
  seqtool export sql postgres://me@db/shop counts/ --table words --column-names word,n --upsert word
  seqtool export sql jdbc:oracle:thin:@db:1521/orcl orders.seq --table ORDERS --script load.sql";

#[derive(Args)]
struct DatabaseFlags {
    /// sqlite:FILE, mysql://USER@HOST/DATABASE, postgres://USER@HOST/DATABASE or odbc:DSN; jdbc: may come first
    // It is parsed later, as clap would repeat a bad one, password and all.
    #[arg(value_name = "URL")]
    url: String,

    #[command(flatten)]
    login: LoginFlags,
}

impl DatabaseFlags {
    fn database(&self, job: &Job) -> Result<Database> {
        self.login.database(&self.url, job)
    }
}

#[derive(Args)]
#[command(after_help = IMPORT_HELP, group = ArgGroup::new("subject").required(true))]
#[command(mut_arg("where", |flag| flag.help(WHERE_HELP).long_help(WHERE_HELP)))]
pub struct ImportArgs {
    /// The table or view to read: NAME or SCHEMA.NAME
    #[arg(long, value_name = "NAME", group = "subject", help_heading = TABLE)]
    table: Option<String>,

    /// The query to read
    #[arg(long, value_name = "SQL", group = "subject", allow_hyphen_values = true, help_heading = TABLE)]
    query: Option<String>,

    /// Only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = TABLE)]
    columns: Vec<String>,

    /// The column to use as the key [default: the row's number]
    #[arg(long, value_name = "COLUMN", help_heading = TABLE)]
    key: Option<String>,

    /// Read ranges of this column at once
    #[arg(long, value_name = "COLUMN", group = "splitting", help_heading = SPLITS)]
    split_by: Option<String>,

    /// Read ranges of rows at once, counted in the order of these columns, which has no ties
    #[arg(long, value_name = "A,B", value_delimiter = ',', group = "splitting", help_heading = SPLITS, hide_short_help = true)]
    split_rows: Vec<String>,

    /// How many ranges, each with a connection of its own
    #[arg(long, value_name = "N", default_value_t = 4, requires = "splitting", help_heading = SPLITS)]
    splits: usize,

    /// Size the ranges by the number that this gives, in place of COUNT(*)
    #[arg(long, value_name = "SQL", requires = "splitting", help_heading = SPLITS, hide_short_help = true)]
    count_query: Option<String>,

    #[command(flatten)]
    database: DatabaseFlags,

    #[command(flatten)]
    output: ImportFlags,
}

impl ImportArgs {
    pub fn run(mut self, job: &Job) -> Result<()> {
        let subject = self.query.map_or_else(|| Import::table(self.table.unwrap_or_default()), Import::query);
        let mut import = subject.columns(self.columns);
        if let Some(sql) = self.output.query.options.take_condition() {
            import = import.condition(sql);
        }
        if let Some(column) = self.key {
            import = import.key(column);
        }

        if let Some(column) = self.split_by {
            import = import.split_by(column, self.splits);
        } else if !self.split_rows.is_empty() {
            import = import.split_rows(self.split_rows, self.splits);
        }
        if let Some(sql) = self.count_query {
            import = import.count_query(sql);
        }

        self.output.deliver(job, import.open(&self.database.database(job)?))
    }
}

#[derive(Args)]
#[command(after_help = EXPORT_HELP)]
pub struct ExportArgs {
    /// The table to fill: NAME or SCHEMA.NAME
    #[arg(long, value_name = "NAME", help_heading = TABLE)]
    table: String,

    /// The table's name for each column, in order [default: key and value, or the rows' own]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = TABLE)]
    column_names: Vec<String>,

    /// Leave the records' keys out
    #[arg(long, help_heading = TABLE, hide_short_help = true)]
    values: bool,

    /// Make the table, from the types of the records
    #[arg(long, help_heading = TABLE)]
    create: bool,

    /// Replace the row that has the same values in these columns, which are a unique key
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = TABLE)]
    upsert: Vec<String>,

    /// Write the SQL to FILE and connect to nothing; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["password_file", "login_timeout"], help_heading = TABLE)]
    script: Option<PathBuf>,

    /// Replace the script if it exists
    #[arg(long, requires = "script", help_heading = TABLE, hide_short_help = true)]
    force: bool,

    /// Say on standard error how many records went in and came out
    #[arg(long, help_heading = TABLE, hide_short_help = true)]
    report: bool,

    #[command(flatten)]
    database: DatabaseFlags,

    /// Files, folders, globs or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    query: Flags<Query>,

    #[command(flatten)]
    read: ReadFlags,
}

impl ExportArgs {
    pub fn run(self, job: &Job) -> Result<()> {
        let database = self.database.database(job)?;
        refuse_database_as_input(&self.paths)?;
        let files = self.query.options.list(&self.read.options(job), &self.paths)?;
        files.check_mixed_partitions()?;
        let is_csv = files.formats() == [Format::Csv];
        let inputs = files.read()?;

        let export = Export::table(self.table).column_names(self.column_names).values_only(self.values);
        let export = export.create(self.create).upsert(self.upsert);
        if self.script.as_ref().is_none_or(|path| path != "-") {
            terminal::start_progress(&job.monitor);
        }
        let count = match &self.script {
            Some(path) => {
                let options = WriteOptions::new().remote(job.remote.clone()).monitor(job.monitor.clone());
                let destination = options.force(self.force).destination_at(path)?;
                export.script(&database, inputs, destination)?
            }
            None => export.csv_cells(is_csv).run(&database, inputs)?,
        };
        if self.report {
            terminal::report(&job.monitor, count);
        }
        Ok(())
    }
}

/// The message about a file that is not found would repeat the URL, password and all.
fn refuse_database_as_input(paths: &[PathBuf]) -> Result<()> {
    if paths.iter().any(|path| !path.exists() && Database::is_url(&path.to_string_lossy())) {
        return Err(Error::usage("an input is a database's URL")
            .hint("to copy a table, run seqtool import sql URL --table NAME -o - | seqtool export sql URL - --table NAME"));
    }
    Ok(())
}
