//! Putting the units that waited in place of the old ones, once all of them are whole.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seqfile_core::Result;
use seqfile_core::storage::EntryKind;

use super::earlier::REPLACED;
use super::ledger::{DONE, JOB, Ledger};
use super::note::Note;
use super::recipe::Recipe;

pub struct Swap<'a> {
    pub ledger: &'a Ledger,
    pub recipe: &'a Recipe,
    pub old: &'a BTreeMap<String, Note>,
    pub new: &'a BTreeMap<String, Note>,
    /// All files of the finished output.
    pub live: &'a BTreeSet<PathBuf>,
}

impl Swap<'_> {
    /// Wherever this is cut off, each file is in some note, and no complete note has a file that is not its own.
    pub fn run(&self) -> Result<()> {
        let ledger = self.ledger;
        let done = self.ledger.own(DONE);
        let mut replaced = Note::default();
        for note in self.old.values().chain(self.new.values()) {
            replaced.inputs.extend(note.inputs.clone());
            replaced.files.extend(note.files.clone());
        }
        self.name_vanishing_folders(&replaced);

        ledger.write(&ledger.note(REPLACED), &replaced)?;
        self.old.keys().try_for_each(|name| ledger.remove(&done.join(name)))?;
        ledger.write(&ledger.own(JOB), self.recipe)?;

        for (id, note) in self.new {
            for path in note.files.keys() {
                self.clear_way(path, &replaced)?;
                let place = ledger.root().join(path);
                place.sibling("").make_folders()?;
                ledger.vouch_for(|| ledger.staged(id, path).rename(&place))?;
            }
            ledger.write(&ledger.note(id), note)?;
        }

        for path in replaced.files.keys().filter(|path| !self.is_in_use(path)) {
            ledger.remove_part(path)?;
        }
        ledger.remove(&ledger.note(REPLACED))
    }

    /// Whether a live file is at `path`, in it, or in the place of one of its folders.
    fn is_in_use(&self, path: &Path) -> bool {
        self.holds_live_file(path) || path.ancestors().any(|above| self.live.contains(above))
    }

    fn holds_live_file(&self, path: &Path) -> bool {
        self.live.range(path.to_owned()..).next().is_some_and(|live| live.starts_with(path))
    }

    /// A rename replaces only a file by a file.
    fn clear_way(&self, path: &Path, replaced: &Note) -> Result<()> {
        let places: Vec<_> = path.ancestors().filter(|above| replaced.files.contains_key(*above)).collect();
        for above in places.into_iter().rev() {
            let place = self.ledger.root().join(above);
            let wanted = if above == path { EntryKind::File } else { EntryKind::Folder };
            if place.stat()?.is_some_and(|entry| entry.kind() != wanted) {
                self.ledger.remove_part(above)?;
            }
        }
        Ok(())
    }

    fn name_vanishing_folders(&self, replaced: &Note) {
        let folders: BTreeSet<_> = replaced.files.keys().filter_map(|path| path.parent()).collect();
        for folder in folders.into_iter().filter(|folder| *folder != "" && !self.is_in_use(folder)) {
            log::warn!(
                "{}: the new output has no such folder, so it is removed",
                self.ledger.root().join(folder)
            );
        }
    }
}
