//! The commands, one in each file. The doc comment of a variant here is its help.

mod cat;
mod connect;
mod convert;
mod count;
mod diff;
mod filter;
mod get;
#[cfg(feature = "hbase")]
mod hbase;
mod info;
mod join;
mod manual;
mod merge;
mod profile;
mod repair;
mod sort;
mod splits;
mod sql;
mod verify;

use clap::Subcommand;
use seqfile_toolkit::Result;

use crate::Job;

#[derive(Subcommand)]
pub enum Command {
    /// Print records, as `hadoop fs -text` does
    Cat(cat::Args),
    /// Count records and add up columns, in all or by groups
    Count(count::Args),
    /// Sum up each column: nulls, losses, distinct values and range
    Profile(profile::Args),
    /// Say what a file or folder holds, and how to read it
    Info(info::Args),
    /// Convert between any two formats, or recompress
    Convert(convert::Args),
    /// Keep some records, as SequenceFileInputFilter does
    Filter(filter::Args),
    /// Plan splits, as FileInputFormat or NLineInputFormat does
    Splits(splits::Args),
    /// Sort by key, as SequenceFile.Sorter does
    Sort(sort::Args),
    /// Merge sorted inputs, as MapFile.Merger does
    Merge(merge::Args),
    /// Join sorted inputs by key, as CompositeInputFormat does
    Join(join::Args),
    /// Look keys up in a MapFile, as MapFile.Reader does
    Get(get::Args),
    /// Compare two inputs as bags of rows
    Diff(diff::Args),
    /// Check files for damage
    Verify(verify::Args),
    /// Save every intact record of a damaged file
    Repair(repair::Args),
    /// Read records from a database
    #[command(subcommand, after_help = connect::IMPORT_HELP)]
    Import(connect::Import),
    /// Write records to a database
    #[command(subcommand, after_help = connect::EXPORT_HELP)]
    Export(connect::Export),
    /// Print the script that completes commands and flags in a shell
    Completions(manual::CompletionsArgs),
    /// Print the manual page
    Man(manual::ManArgs),
}

impl Command {
    pub fn run(self, job: &Job) -> Result<()> {
        if matches!(self, Self::Sort(_) | Self::Merge(_) | Self::Join(_)) {
            crate::allocator::share_freed_buffers();
        }
        match self {
            Self::Cat(args) => args.run(job),
            Self::Count(args) => args.run(job),
            Self::Profile(args) => args.run(job),
            Self::Info(args) => args.run(job),
            Self::Convert(args) => args.run(job),
            Self::Filter(args) => args.run(job),
            Self::Splits(args) => args.run(job),
            Self::Sort(args) => args.run(job),
            Self::Merge(args) => args.run(job),
            Self::Join(args) => args.run(job),
            Self::Get(args) => args.run(job),
            Self::Diff(args) => args.run(job),
            Self::Verify(args) => args.run(job),
            Self::Repair(args) => args.run(job),
            Self::Import(kind) => kind.run(job),
            Self::Export(kind) => kind.run(job),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
        }
    }
}
