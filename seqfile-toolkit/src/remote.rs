//! Paths and URLs as locations.

use std::path::Path;

use seqfile_core::Result;
use seqfile_core::storage::Location;

/// The settings for remote stores.
#[derive(Clone, Default)]
pub struct Remote;

/// The place that a path or URL names. It need not exist.
pub(crate) fn locate(_remote: &Remote, path: &Path) -> Result<Location> {
    Ok(path.into())
}
