//! What may be written over: a file that was named outright, or a folder that is known to hold nothing else of value.

use super::{Entry, EntryKind, Location};
use crate::seq::Header;
use crate::{Error, ErrorKind, Result};

/// Gives an error if a folder that exists must stay. The second argument says whether replacing it was asked for.
pub type FolderCheck = fn(&Location, bool) -> Result<()>;

/// The check that lets only an empty folder or a MapFile go.
pub(super) fn only_map_files(folder: &Location, replace: bool) -> Result<()> {
    if !replace {
        return Ok(());
    }
    let entries = folder.list()?;
    let is_own =
        |entry: &Entry| ["data", "index", ".data.crc", ".index.crc"].iter().any(|name| entry.name() == *name);
    if entries.is_empty() || entries.iter().all(is_own) && folder.is_map_file(&entries)? {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Exists, "the folder holds other files")
        .hint("remove it yourself")
        .in_file(folder))
}

impl Location {
    /// Gives the kind of what is here, or an error if that may not be written over.
    pub fn check_free(&self, replace: bool, check_folder: FolderCheck) -> Result<Option<EntryKind>> {
        let kind = self.stat()?.map(|entry| entry.kind());
        match kind {
            None | Some(EntryKind::Stream) => return Ok(kind),
            Some(EntryKind::Folder) => check_folder(self, replace)?,
            Some(EntryKind::File) => {}
        }
        if !replace {
            let error = Error::new(ErrorKind::Exists, "the output exists already");
            return Err(error.suggest("use {force} to replace it").in_file(self));
        }
        Ok(kind)
    }

    /// Whether this folder, which holds `entries`, is a MapFile. Anybody may call two files `data` and `index`, so
    /// their first bytes decide.
    pub fn is_map_file(&self, entries: &[Entry]) -> Result<bool> {
        for name in ["data", "index"] {
            let is_there =
                entries.iter().any(|entry| entry.name() == name && entry.kind() == EntryKind::File);
            if !is_there || !Header::is_start(self.join(name).open_unchecked()?.peek(4)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
