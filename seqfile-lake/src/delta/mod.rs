//! Delta Lake: a log of numbered commits, each of which adds and removes files.

mod commit;
mod log;
mod protocol;
mod schema;
mod values;

use seqfile_core::Result;
use seqfile_core::storage::Location;

pub use commit::open;

use crate::Snapshot;
use crate::json::lacks;

pub const LOG_FOLDER: &str = "_delta_log";

pub fn read(folder: &Location) -> Result<Snapshot> {
    log::State::read(folder)?.ok_or_else(|| lacks("commit"))?.snapshot()
}
