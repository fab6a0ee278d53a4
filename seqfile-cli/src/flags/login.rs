//! The flags of every command that connects to a SQL database.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use seqfile_toolkit::connectors::sql::{Database, Dialect};
use seqfile_toolkit::{Error, Result};

use super::values::seconds;
use crate::Job;

const CONNECTING: &str = "Connecting";

#[derive(Args)]
pub struct LoginFlags {
    /// Take the password from this file [default: the URL's, or $SEQTOOL_DB_PASSWORD]
    #[arg(long, value_name = "FILE", help_heading = CONNECTING, hide_short_help = true)]
    password_file: Option<PathBuf>,

    /// The SQL behind an odbc: URL: sqlite, mysql, postgres, oracle or ansi
    #[arg(long, help_heading = CONNECTING, hide_short_help = true)]
    dialect: Option<Dialect>,

    /// How long to wait for the login [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = CONNECTING, hide_short_help = true)]
    login_timeout: Option<Duration>,
}

impl LoginFlags {
    /// Whether none of these flags is given.
    pub fn is_unused(&self) -> bool {
        self.password_file.is_none() && self.dialect.is_none() && self.login_timeout.is_none()
    }

    /// The database at `url`, with these settings.
    pub fn database(&self, url: &str, job: &Job) -> Result<Database> {
        let mut database = Database::parse(url)?;
        if let Some(file) = database.file() {
            job.monitor.protect(file);
        }
        if let Some(file) = &self.password_file {
            let text =
                fs::read_to_string(file).map_err(|error| Error::from(error).in_file(file.display()))?;
            database = database.password(text.lines().next().unwrap_or_default());
        }
        if let Some(dialect) = self.dialect {
            database = database.dialect(dialect);
        }
        if let Some(timeout) = self.login_timeout {
            database = database.login_timeout(timeout);
        }
        Ok(database)
    }
}
