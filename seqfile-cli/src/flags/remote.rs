//! The flags for URLs.

use clap::Args;
use seqfile_toolkit::{Remote, Result};

#[derive(Args)]
pub struct RemoteFlags {}

impl RemoteFlags {
    pub fn settings(&self) -> Result<Remote> {
        Ok(Remote)
    }
}
