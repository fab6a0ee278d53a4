//! `seqtool import` and `seqtool export`, which have a subcommand for each kind of database.

use clap::Subcommand;
use seqfile_toolkit::Result;

#[cfg(feature = "hbase")]
use super::hbase;
use super::sql;
use crate::Job;

pub const IMPORT_HELP: &str = "\
Examples:
  seqtool import sql sqlite:shop.db --table orders -o orders.seq
  seqtool import hbase thrift://gateway:9090 --table events -o events.seq";

pub const EXPORT_HELP: &str = "\
Examples:
  seqtool export sql sqlite:shop.db orders.seq --table orders --create
  seqtool export hbase thrift://gateway:9090 events.seq --table events --create";

#[derive(Subcommand)]
pub enum Import {
    /// Read a table or a query, as DBInputFormat does
    Sql(sql::ImportArgs),
    /// Scan an HBase table, as TableInputFormat does
    #[cfg(feature = "hbase")]
    Hbase(hbase::ImportArgs),
}

#[derive(Subcommand)]
pub enum Export {
    /// Fill a table, or write a script that does, as DBOutputFormat does
    Sql(sql::ExportArgs),
    /// Put records into an HBase table, or add them to its counters, as TableOutputFormat does
    #[cfg(feature = "hbase")]
    Hbase(hbase::ExportArgs),
}

impl Import {
    pub fn run(self, job: &Job) -> Result<()> {
        match self {
            Self::Sql(args) => args.run(job),
            #[cfg(feature = "hbase")]
            Self::Hbase(args) => args.run(job),
        }
    }
}

impl Export {
    pub fn run(self, job: &Job) -> Result<()> {
        match self {
            Self::Sql(args) => args.run(job),
            #[cfg(feature = "hbase")]
            Self::Hbase(args) => args.run(job),
        }
    }
}
