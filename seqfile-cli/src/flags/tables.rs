//! The flag of every command that takes a whole database.

use clap::Args;
use seqfile_toolkit::ReadOptions;

#[derive(Args)]
pub struct TableFlags {
    /// Of a database, only the tables whose names match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Reading")]
    pub tables: Vec<String>,
}

impl TableFlags {
    /// `read`, for just the chosen tables.
    pub fn choose(&self, read: ReadOptions) -> ReadOptions {
        read.tables(&self.tables)
    }
}
