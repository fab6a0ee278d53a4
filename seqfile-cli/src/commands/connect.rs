//! `seqtool import` and `seqtool export`, which have a subcommand for each kind of database.

use clap::Subcommand;
use seqfile_toolkit::Result;

use super::sql;
use crate::Job;

pub const IMPORT_HELP: &str = "\
Examples:
  seqtool import sql sqlite:shop.db --table orders -o orders.seq";

pub const EXPORT_HELP: &str = "\
Examples:
  seqtool export sql sqlite:shop.db orders.seq --table orders --create";

#[derive(Subcommand)]
pub enum Import {
    /// Read a table or a query, as DBInputFormat does
    Sql(sql::ImportArgs),
}

#[derive(Subcommand)]
pub enum Export {
    /// Fill a table, or write a script that does, as DBOutputFormat does
    Sql(sql::ExportArgs),
}

impl Import {
    pub fn run(self, job: &Job) -> Result<()> {
        match self {
            Self::Sql(args) => args.run(job),
        }
    }
}

impl Export {
    pub fn run(self, job: &Job) -> Result<()> {
        match self {
            Self::Sql(args) => args.run(job),
        }
    }
}
