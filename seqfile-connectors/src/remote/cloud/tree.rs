//! The folders that a flat listing of keys stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use object_store::ObjectMeta;
use object_store::path::Path as Key;
use seqfile_core::storage::{Entry, EntryKind};

use super::{OLD_MARKER_ENDING, file_entry};

/// What each folder below `root` holds, by its path from there. `objects` are all whose keys start with `root`.
///
/// An empty object may be a file, or the marker of an empty folder. Only a listing of the folder that holds it can
/// tell, so that folder is left out.
pub(super) fn folders<'a>(root: &Key, objects: &'a [ObjectMeta]) -> BTreeMap<&'a Path, Vec<Entry>> {
    let below = |object: &'a ObjectMeta| Path::new(object.location.as_ref()).strip_prefix(root.as_ref()).ok();
    let found: Vec<_> = objects.iter().filter_map(|object| Some((below(object)?, object))).collect();
    let paths: BTreeSet<_> = found.iter().flat_map(|(path, _)| path.ancestors().skip(1)).collect();

    let mut folders: BTreeMap<_, _> = paths.iter().map(|&path| (path, Vec::new())).collect();
    let mut add = |folder, entry| folders.entry(folder).or_default().push(entry);
    for (folder, name) in paths.iter().filter_map(|path| split(path)) {
        add(folder, Entry::new(name, EntryKind::Folder, 0));
    }
    let mut unsure = Vec::new();
    for (path, object) in found {
        let Some((folder, name)) = split(path) else { continue };
        if object.size > 0 || name == "_SUCCESS" && !paths.contains(path) {
            add(folder, file_entry(name, object));
        } else if !paths.contains(path) && !name.ends_with(OLD_MARKER_ENDING) {
            unsure.push(folder);
        }
    }
    for folder in unsure {
        folders.remove(folder);
    }
    folders
}

fn split(path: &Path) -> Option<(&Path, &str)> {
    path.parent().zip(path.file_name()?.to_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_no_files_and_an_empty_object_leaves_its_folder_open() {
        let keys = [
            ("t", 0),
            ("t/_SUCCESS", 0),
            ("t/a", 0),
            ("t/a/b/x", 3),
            ("t/a_$folder$", 0),
            ("t/c/y", 0),
            ("t/c/d/z", 1),
        ];
        let objects = keys.map(|(key, size)| ObjectMeta {
            location: Key::parse(key).unwrap(),
            last_modified: Default::default(),
            size,
            e_tag: None,
            version: None,
        });
        let spell = |(path, entries): (&Path, Vec<Entry>)| {
            let names: Vec<_> = entries
                .iter()
                .map(|entry| format!("{:?} {}", entry.kind(), entry.name().display()))
                .collect();
            format!("{}: {}", path.display(), names.join(", "))
        };
        assert_eq!(
            Vec::from_iter(folders(&"t".into(), &objects).into_iter().map(spell)),
            [": Folder a, Folder c, File _SUCCESS", "a: Folder b", "a/b: File x", "c/d: File z"]
        );
    }
}
