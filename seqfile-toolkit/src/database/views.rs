//! Views, which a copy of their database keeps as SQL: `_views/NAME.sql` beside the tables' folders.

use std::io::Write;
use std::path::Path;

use seqfile_core::Result;
use seqfile_core::storage::Location;

use super::{Database, TableName};
use crate::WriteOptions;
use crate::remote::locate;

pub const VIEWS_FOLDER: &str = "_views";
const ENDING: &str = ".sql";

impl Database {
    /// Saves one of its views as a `CREATE VIEW` statement, in the copy of the database at `copy`.
    ///
    /// A file that is there already is replaced only under [`resume`](WriteOptions::resume) or
    /// [`force`](WriteOptions::force).
    pub fn save_view(&self, view: &TableName, copy: &Path, write: &WriteOptions) -> Result<()> {
        let folder = copy.join(view.folder()?).with_file_name(VIEWS_FOLDER);
        let statement = self.connect_for(view)?.view(view.table())?.statement();

        locate(&write.remote, &folder)?.make_folders()?;
        let destination = write.destination_at(folder.join(format!("{}{ENDING}", view.table())))?;
        let mut file = destination.replace(write.resume || write.force).file()?;
        file.write_all(statement.as_bytes())?;
        file.commit()
    }
}

/// The names of the views that are saved in the folder of a database.
pub fn saved_in(database: &Location) -> Result<Vec<String>> {
    let folder = database.join(VIEWS_FOLDER);
    if folder.stat()?.is_none() {
        return Ok(Vec::new());
    }
    let entries = folder.list()?;
    let names = entries.iter().filter_map(|entry| entry.name().to_str()?.strip_suffix(ENDING));
    Ok(names.map(String::from).collect())
}
