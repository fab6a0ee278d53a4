//! The second reading of an input: the rows of a few buckets in which the two disagree, and the sums of its columns.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_table::{Table, TableBatch};

use super::columns::{ColumnSums, Hashes};
use super::matching::{Cell, Reading};
use super::report::json_of;
use super::row::{self, Row};
use super::sums::{BUCKETS, Sums, bucket_of};
use super::{Digest, Example};

/// A cell with more JSON than this is cut short, which bounds the memory that a bucket's rows take.
const MAX_CELL_SIZE: usize = 300;

/// The distinct rows of some buckets, each with how often it stands.
pub type Found = BTreeMap<Digest, Example>;

pub struct Suspects(Arc<HashSet<usize>>);

impl Suspects {
    /// Enough buckets to show `count` rows of each side. One side's surplus must not crowd out the other's.
    pub fn new(a: &Sums, b: &Sums, count: usize) -> Self {
        let of_kind = |order| {
            let is_such = move |&index: &usize| {
                let ours = a.buckets[index];
                let theirs = b.buckets[index];
                ours != theirs && ours.rows.cmp(&theirs.rows) == order
            };
            (0..BUCKETS).filter(is_such).take(count)
        };
        Self(Arc::new(
            [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter().flat_map(of_kind).collect(),
        ))
    }

    pub fn find(&self, table: Table, reading: &Arc<Reading>) -> Result<(Found, ColumnSums)> {
        let buckets = self.0.clone();
        let reading = reading.clone();
        let mut found = Found::new();
        let mut columns = ColumnSums::new(reading.cells.len());
        let of_batch = move |batch: &mut TableBatch| {
            let mut found = Found::new();
            let mut hashes = Hashes::default();
            row::for_each(&reading, batch, |row| {
                hashes.add(row);
                if buckets.contains(&bucket_of(row.digest)) {
                    found
                        .entry(row.digest)
                        .or_insert_with(|| Example { row: as_json(row, &reading), times: 0 })
                        .times += 1;
                }
            })?;
            Ok((found, hashes))
        };
        for part in table.run(of_batch) {
            let (more, hashes) = part?;
            columns.add(hashes);
            for (digest, Example { row, times }) in more {
                found.entry(digest).or_insert(Example { row, times: 0 }).times += times;
            }
        }
        Ok((found, columns))
    }
}

/// Up to `count` rows that `ours` has more often than `theirs`.
pub fn surplus(ours: &Found, theirs: &Found, count: usize) -> Vec<Example> {
    let more = |(digest, example): (&Digest, &Example)| {
        let times = example.times.saturating_sub(theirs.get(digest).map_or(0, |other| other.times));
        (times > 0).then(|| Example { row: example.row.clone(), times })
    };
    let mut examples: Vec<_> = ours.iter().filter_map(more).take(count).collect();
    // So the old and the new form of a changed row tend to stand at the same place.
    examples.sort_by(|left, right| left.row.cmp(&right.row));
    examples
}

fn as_json(row: &Row<'_>, reading: &Reading) -> String {
    let member = |(value, cell): (Value<'_>, &Cell)| {
        let json = json_of(&value);
        let shown = match json.floor_char_boundary(MAX_CELL_SIZE) {
            end if end < json.len() => {
                Value::String(format!("{}…", json[..end].trim_start_matches('"')).into())
            }
            _ => Value::Json(json.into()),
        };
        (Value::String(cell.name.clone().into()), shown)
    };
    let cells = (0..reading.cells.len())
        .map(|place| row.value(place))
        .zip(&reading.cells)
        .filter(|(value, cell)| !cell.is_for_others() || *value != Value::Null);
    json_of(&Value::Map(cells.map(member).collect()))
}
