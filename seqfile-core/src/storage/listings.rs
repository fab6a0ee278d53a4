//! Distant trees, listed ahead of whoever walks them.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Entry, EntryKind, Location, REQUESTS_AT_ONCE, side_by_side};
use crate::Result;
use crate::limits::MAX_DEPTH;

/// What some folders held when they were listed. Any other folder is listed when it is asked for.
#[derive(Debug, Default)]
pub struct Listings(HashMap<PathBuf, Vec<Entry>>);

impl Listings {
    /// Lists those of `roots` that are distant, and their visible subfolders, in few rounds of requests.
    ///
    /// A folder that fails is left out, so that its error comes in its turn.
    pub fn add_trees<'a>(&mut self, roots: impl IntoIterator<Item = &'a Location>) {
        let is_wanted = |root: &&Location| root.is_distant() && !self.0.contains_key(root.path());
        let mut folders: Vec<_> = roots.into_iter().filter(is_wanted).cloned().collect();
        self.add(&folders, |root| root.storage.list_tree(&root.path));

        for _ in 0..MAX_DEPTH {
            let unknown: Vec<_> =
                folders.iter().filter(|folder| !self.0.contains_key(folder.path())).cloned().collect();
            self.add(&unknown, |folder| Ok(vec![(folder.path.clone(), folder.list()?)]));
            folders = folders.iter().flat_map(|folder| self.subfolders(folder)).collect();
        }
    }

    fn add(
        &mut self,
        folders: &[Location],
        list: impl Fn(&Location) -> Result<Vec<(PathBuf, Vec<Entry>)>> + Sync,
    ) {
        let found = side_by_side(folders, REQUESTS_AT_ONCE, |folder| Ok(list(folder).unwrap_or_default()));
        for (path, mut entries) in found.into_iter().flatten().flatten() {
            entries.sort_unstable_by(|left, right| left.name().cmp(right.name()));
            self.0.insert(path, entries);
        }
    }

    fn subfolders(&self, folder: &Location) -> impl Iterator<Item = Location> {
        let entries = self.known(folder).unwrap_or_default().iter();
        let visible = entries.filter(|entry| entry.kind() == EntryKind::Folder && !entry.is_hidden());
        visible.map(|entry| folder.join(entry.name()))
    }

    /// What `folder` holds, if it was listed ahead.
    pub fn known(&self, folder: &Location) -> Option<&[Entry]> {
        // The tree within an archive has the same path as the archive.
        self.0.get(folder.path()).filter(|_| folder.is_distant()).map(Vec::as_slice)
    }

    /// Like [`Location::list`].
    pub fn list(&self, folder: &Location) -> Result<Vec<Entry>> {
        self.known(folder).map_or_else(|| folder.list(), |entries| Ok(entries.to_vec()))
    }
}
