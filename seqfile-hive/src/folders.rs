//! Which folders of a table hold its rows, and what their names say.

use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;
use seqfile_core::storage::{Entry, EntryKind, Location};
use seqfile_core::{Error, Result};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The column and the value that a folder's name gives, if it is `name=value`.
pub fn parse_partition(folder: &str) -> Option<(String, Option<String>)> {
    let unescape =
        |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), String::from);
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    Some((unescape(name), (value != NULL).then(|| unescape(value))))
}

/// The name of the folder for a value of a column. It is one name, whatever they hold.
pub fn partition_name(name: &str, value: Option<&str>) -> String {
    let escape = |text: &str| -> String {
        let spell = |found: char| match found.is_ascii_control() || r##""#%'*/:=?\{[]^"##.contains(found) {
            true => format!("%{:02X}", found as u8),
            false => found.into(),
        };
        text.chars().map(spell).collect()
    };
    format!("{}={}", escape(name), value.map_or(NULL.into(), escape))
}

/// The writes and transactions whose files count. By default all do.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    /// The write ids that count, as Hive 3 and later number folders.
    pub writes: Committed,
    /// The transactions that count.
    pub transactions: Committed,
    /// Whether the table has updates and deletes.
    pub is_full_acid: bool,
}

/// The ids up to the highest, but for those that are open or aborted.
#[derive(Debug, Clone, Default)]
pub struct Committed {
    /// No id above it counts.
    pub highest: Option<i64>,
    /// In rising order.
    pub invalid: Vec<i64>,
}

impl Committed {
    /// Whether the write or transaction with this id counts.
    pub fn has(&self, id: i64) -> bool {
        self.highest.is_none_or(|highest| id <= highest) && self.invalid.binary_search(&id).is_err()
    }

    fn has_any(&self, ids: RangeInclusive<i64>) -> bool {
        let last = self.highest.map_or(*ids.end(), |highest| highest.min(*ids.end()));
        let invalid = self
            .invalid
            .partition_point(|&id| id <= last)
            .saturating_sub(self.invalid.partition_point(|id| id < ids.start()));
        last - ids.start() >= invalid as i64
    }
}

/// A folder such as `base_0000005_v0000012`, `delta_0000006_0000006_0000` or `delete_delta_0000001_0000005`.
pub(crate) struct Written {
    pub is_base: bool,
    pub is_delete: bool,
    pub writes: RangeInclusive<i64>,
    pub statement: Option<i64>,
    /// The transaction of the compaction that made it.
    compaction: Option<i64>,
}

impl Written {
    fn parse(entry: &Entry) -> Option<Self> {
        Self::named(entry.name().to_str().filter(|_| entry.kind() == EntryKind::Folder)?)
    }

    pub fn named(name: &str) -> Option<Self> {
        let is_delete = name.starts_with("delete_delta_");
        let name = if is_delete { &name["delete_".len()..] } else { name };
        let number = |digits: &str| digits.parse::<i64>().ok().filter(|number| *number >= 0);
        let (name, compaction) = match name.split_once("_v") {
            Some((name, transaction)) => (name, Some(number(transaction)?)),
            None => (name, None),
        };
        let (kind, numbers) = name.split_once('_')?;
        let (writes, statement) =
            match (kind, &numbers.split('_').map(number).collect::<Option<Vec<_>>>()?[..]) {
                ("base", &[write]) => (write..=write, None),
                ("delta", &[first, last]) => (first..=last, None),
                ("delta", &[first, last, statement]) => (first..=last, Some(statement)),
                _ => return None,
            };
        Some(Self { is_base: kind == "base", is_delete, writes, statement, compaction })
    }

    fn is_committed(&self, place: &Location, snapshot: &Snapshot) -> Result<bool> {
        if self.compaction.is_some_and(|id| !snapshot.transactions.has_any(id..=id)) {
            return Ok(false);
        }
        // A compaction's base holds what was committed, whatever became of its last write. Hive 3 marks it with a file.
        Ok(snapshot.writes.has_any(self.writes.clone())
            || self.is_base && (self.compaction.is_some() || place.join("_metadata_acid").stat()?.is_some()))
    }
}

/// Whether `entry` is a folder with a name that Hive gives to a transaction's, which has at least seven digits.
pub fn looks_transactional(entry: &Entry) -> bool {
    let name = entry.name().as_encoded_bytes();
    let number = [&b"base_"[..], b"delta_", b"delete_delta_"]
        .iter()
        .find_map(|start| name.strip_prefix(*start)?.get(..7));
    entry.kind() == EntryKind::Folder && number.is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
}

/// Those of a folder's entries that hold its rows now. Only a transactional table has any that do not: a later base
/// replaces all before it, and a compaction the deltas that it covers.
pub fn current_entries(folder: &Location, entries: Vec<Entry>, snapshot: &Snapshot) -> Result<Vec<Entry>> {
    let is_delete = |entry: &&Entry| {
        entry.kind() == EntryKind::Folder && entry.name().as_encoded_bytes().starts_with(b"delete_delta_")
    };
    if let Some(deletes) = entries.iter().find(is_delete).filter(|_| !snapshot.is_full_acid) {
        return Err(Error::value(
            "this folder holds deleted rows, but the table's definition says that it is insert-only",
        )
        .in_file(folder.join(deletes.name())));
    }
    let mut loose = Vec::new();
    let mut bases = Vec::new();
    let mut deltas = Vec::new();
    for entry in entries {
        match Written::parse(&entry) {
            Some(written) if !written.is_committed(&folder.join(entry.name()), snapshot)? => {}
            Some(written) => if written.is_base { &mut bases } else { &mut deltas }.push((written, entry)),
            None => loose.push(entry),
        }
    }

    let base = bases.into_iter().max_by_key(|(base, _)| (*base.writes.end(), base.compaction));
    let mut covered = base.as_ref().map_or(-1, |(base, _)| *base.writes.end());
    let mut current = base.map_or(loose, |(_, entry)| vec![entry]);
    deltas.sort_by_key(|(delta, _)| {
        let newest_first = delta.compaction.map(|id| -id);
        (*delta.writes.start(), -delta.writes.end(), delta.statement, newest_first, delta.is_delete)
    });
    let mut last: Option<Written> = None;
    for (delta, entry) in deltas {
        let is_same_write = last.as_ref().is_some_and(|last| {
            let is_other_statement = last.statement.is_some() && last.statement != delta.statement;
            // A statement or a compaction writes its inserts and its deletes as a pair of folders.
            let is_pair = (last.statement, last.compaction) == (delta.statement, delta.compaction);
            last.writes == delta.writes && (is_other_statement || is_pair && delta.is_delete)
        });
        if *delta.writes.end() > covered || is_same_write {
            covered = *delta.writes.end();
            current.push(entry);
            last = Some(delta);
        }
    }
    Ok(current)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn current(names: &str, snapshot: &Snapshot) -> String {
        let entry = |name: &str| {
            Entry::new(name, if name.starts_with('0') { EntryKind::File } else { EntryKind::Folder }, 0)
        };
        let kept =
            current_entries(&"nowhere".into(), names.split(' ').map(entry).collect(), snapshot).unwrap();
        kept.iter().map(|entry| entry.name().to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_base_replaces_what_is_before_it_and_a_compaction_what_it_covers() {
        let all = Snapshot::default();
        assert_eq!(current("000000_0 delta_1_1_0 delta_1_1_1", &all), "000000_0 delta_1_1_0 delta_1_1_1");
        assert_eq!(
            current("000000_0 base_1 base_3 delta_2_2_0 delta_3_3_0 delta_4_4_0", &all),
            "base_3 delta_4_4_0"
        );
        assert_eq!(
            current("delta_1_1_0 delta_1_2_v9 delta_2_2_0 delta_3_3 delta_3_3_0", &all),
            "delta_1_2_v9 delta_3_3"
        );
    }

    #[test]
    fn deletes_are_kept_or_replaced_along_with_their_inserts() {
        let acid = Snapshot { is_full_acid: true, ..Snapshot::default() };
        let names = "delete_delta_1_2_v7 delete_delta_1_2_v9 delete_delta_2_2_0 delete_delta_3_3_0 delete_delta_3_3_1 \
                     delta_1_1_0 delta_1_2_v7 delta_1_2_v9 delta_3_3_1";
        assert_eq!(
            current(names, &acid),
            "delta_1_2_v9 delete_delta_1_2_v9 delete_delta_3_3_0 delta_3_3_1 delete_delta_3_3_1"
        );
    }

    #[test]
    fn open_and_aborted_writes_do_not_count() {
        let writes = Committed { highest: Some(5), invalid: vec![2, 4] };
        let snapshot = Snapshot {
            writes,
            transactions: Committed { highest: Some(20), invalid: vec![19] },
            is_full_acid: false,
        };
        let names = "base_4 delta_1_1 delta_1_3_v19 delta_2_2 delta_3_3 delta_5_5 delta_6_6";
        assert_eq!(current(names, &snapshot), "delta_1_1 delta_3_3 delta_5_5");
        assert_eq!(current("base_4_v18 delta_3_3 delta_5_5", &snapshot), "base_4_v18 delta_5_5");
    }

    #[test]
    fn after_any_history_each_write_since_the_last_overwrite_is_read_once() {
        let mut random = fastrand::Rng::with_seed(19);
        for _ in 0..2000 {
            // Each folder with the statements whose rows it holds. Nothing is ever cleaned up.
            let mut folders = HashMap::from([("000000_0".to_owned(), vec![(0, 0)])]);
            let mut live = vec![(0, 0)];
            let mut base = 0;
            for write in 1..random.u32(2..9) {
                if random.u8(..5) == 0 {
                    (live, base) = (vec![(write, 0)], write);
                    folders.insert(format!("base_{write}"), live.clone());
                    continue;
                }
                for statement in 0..random.u32(1..3) {
                    live.push((write, statement));
                    folders.insert(format!("delta_{write}_{write}_{statement}"), vec![(write, statement)]);
                }
                let since_base = live.iter().copied().filter(|(own, _)| *own > base).collect();
                match random.u8(..5) {
                    0 => _ = folders.insert(format!("delta_{}_{write}_v{write}", base + 1), since_base),
                    1 => (_, base) = (folders.insert(format!("base_{write}_v{write}"), live.clone()), write),
                    _ => {}
                }
            }
            let mut names: Vec<_> = folders.keys().map(String::as_str).collect();
            names.sort_unstable();
            random.shuffle(&mut names);
            let kept = current(&names.join(" "), &Snapshot::default());
            let read: Vec<_> = kept.split(' ').flat_map(|name| folders[name].clone()).collect();
            assert_eq!(read, live, "{names:?}");
        }
    }

    #[test]
    fn other_folders_hold_plain_data_but_deletes_are_refused() {
        let names = "HIVE_UNION_SUBDIR_1 base_camp delta_1 kind=a";
        assert_eq!(current(names, &Snapshot::default()), names);
        let deletes = vec![Entry::new("delete_delta_1_1_0", EntryKind::Folder, 0)];
        let error = current_entries(&"nowhere".into(), deletes, &Snapshot::default()).unwrap_err();
        assert!(error.message().contains("insert-only"), "{error}");
    }

    #[test]
    fn a_folders_name_has_hives_escapes() {
        let value = |folder| parse_partition(folder).map(|(_, value)| value);
        assert_eq!(value("at=12%3A30 a+b=%zz%"), Some(Some("12:30 a+b=%zz%".into())));
        assert_eq!(
            [value("at=__HIVE_DEFAULT_PARTITION__"), value("at"), value("=1")],
            [Some(None), None, None]
        );
    }

    #[test]
    fn any_value_comes_back_from_one_folder_name() {
        let alphabet: Vec<char> = "a./\\%=2F +é\n\0:".chars().collect();
        let mut random = fastrand::Rng::with_seed(19);
        for _ in 0..2000 {
            let value: String =
                (0..random.usize(..6)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let name = partition_name("a/b", Some(&value));
            assert!(!name.contains(['/', '\\', '\0']));
            assert_eq!(parse_partition(&name), Some(("a/b".into(), Some(value))));
        }
    }
}
