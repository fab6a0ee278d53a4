//! Reading and writing the metadata in a table's folder.

use std::io::{Read, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use seqfile_core::limits::{DEFAULT_MAX_SIZE, too_large};
use seqfile_core::storage::{Access, Destination, Entry, Location};
use seqfile_core::{Error, ErrorKind, Result};

/// The folder of a table that is written.
#[derive(Debug, Clone)]
pub struct TableFolder {
    location: Location,
    access: Access,
}

impl TableFolder {
    /// Metadata holds values of the rows, so it gets no permission that `access` lacks.
    pub fn new(location: Location, access: Access) -> Self {
        Self { location, access }
    }

    pub(crate) fn location(&self) -> &Location {
        &self.location
    }

    /// Writes a file that no other writer wants, or whose old content no longer counts.
    pub(crate) fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.write_to(path, bytes, |place| Destination::from(place).replace(true))
    }

    /// Writes the file that makes a commit count, unless another writer's got there first.
    pub(crate) fn publish(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.write_to(path, bytes, Destination::exclusive).map_err(|error| {
            match self.location.join(path).stat() {
                Ok(Some(_)) => conflict(),
                _ => error,
            }
        })
    }

    fn write_to(&self, path: &str, bytes: &[u8], destination: fn(&Location) -> Destination) -> Result<()> {
        let place = self.location.join(path);
        place.sibling("").make_folders()?;
        let mut file = destination(&place).limit(self.access.clone()).file()?;
        file.write_all(bytes)?;
        file.commit()
    }
}

pub fn conflict() -> Error {
    Error::new(ErrorKind::Io, "another writer has changed the table meanwhile, so nothing was committed")
        .hint("run this again")
}

/// What `folder` holds, which is nothing if it is not there.
pub fn entries(folder: &Location) -> Result<Vec<Entry>> {
    if folder.stat()?.is_some() { folder.list() } else { Ok(Vec::new()) }
}

pub fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(DEFAULT_MAX_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > DEFAULT_MAX_SIZE { Err(too_large("the metadata", DEFAULT_MAX_SIZE)) } else { Ok(bytes) }
}

/// Milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}
