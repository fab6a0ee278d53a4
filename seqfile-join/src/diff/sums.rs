//! The first reading of an input: sums that do not depend on the order of its rows.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_table::{Table, TableBatch};
use sha2::{Digest as _, Sha256};
use twox_hash::XxHash3_64;

use super::matching::{Reading, Row};
use super::{Audit, Summary};

/// With so many, a bucket has some 400 rows of a hundred million.
pub const BUCKETS: usize = 1 << 18;
/// How many counts the histograms of all columns have together.
const COUNTS: usize = 1 << 18;

/// The sum, modulo 2²⁵⁶, of the SHA-256 of each row. Unlike with XOR, a row that stands twice does not cancel out.
///
/// It prints as 64 hex digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest {
    high: u128,
    low: u128,
}

impl Digest {
    pub(super) fn of(row: &Row<'_>) -> Self {
        let hash = Sha256::digest(row.bytes());
        let halves = hash.as_chunks().0;
        Self { high: u128::from_be_bytes(halves[0]), low: u128::from_be_bytes(halves[1]) }
    }

    pub(super) fn bucket(self) -> usize {
        self.high as usize % BUCKETS
    }

    fn add(&mut self, other: Self) {
        let (low, carry) = self.low.overflowing_add(other.low);
        *self = Self { high: self.high.wrapping_add(other.high).wrapping_add(carry.into()), low };
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}{:032x}", self.high, self.low)
    }
}

impl Summary {
    fn add(&mut self, rows: u64, digest: Digest) {
        self.rows += rows;
        self.digest.add(digest);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bucket {
    pub rows: u64,
    sum: u64,
}

#[derive(Default)]
pub struct Sums {
    pub total: Summary,
    /// By the canonical bytes of the partition's values, each with its name.
    pub partitions: HashMap<Vec<u8>, (String, Summary)>,
    /// For each column, the sum of a quick hash of its cells. These and the buckets only point at a difference.
    pub columns: Vec<u64>,
    /// For each column in turn, how many of its cells have each remainder of that hash.
    histograms: Vec<u32>,
    /// In one batch's sums, the places in the histograms that its cells add to.
    counted: Vec<u32>,
    pub buckets: Vec<Bucket>,
    /// One for each column, or none if they are not wanted.
    pub audits: Vec<Audit>,
}

impl Sums {
    pub fn of(table: Table, reading: &Arc<Reading>, audits: bool) -> Result<Self> {
        let mut sums = Self { buckets: vec![Bucket::default(); BUCKETS], ..Self::new(reading, audits) };
        sums.histograms = vec![0; sums.columns.len() * sums.histogram_size()];
        let reading = reading.clone();
        let of_batch = move |batch: &mut TableBatch| {
            let mut sums = Self::new(&reading, audits);
            sums.counted.reserve(batch.len() * sums.columns.len());
            let size = sums.histogram_size();
            let mut digests = Vec::with_capacity(batch.len());
            let mut key = Vec::new();
            reading.for_each(batch, |row| digests.push(sums.add_row(row, &reading, size, &mut key)))?;
            Ok((sums, digests))
        };
        for made in table.run(of_batch) {
            let (part, digests) = made?;
            sums.merge(part, &digests);
        }
        Ok(sums)
    }

    fn new(reading: &Reading, audits: bool) -> Self {
        let width = reading.cells.len();
        let audits = if audits { vec![Audit::default(); width] } else { Vec::new() };
        Self { columns: vec![0; width], audits, ..Self::default() }
    }

    fn histogram_size(&self) -> usize {
        (COUNTS / self.columns.len().max(1)).next_power_of_two().clamp(16, 1 << 13)
    }

    /// Whether the column at `place` is known to differ by more than the rows that one input has beyond the other.
    pub fn column_differs(&self, other: &Self, place: usize) -> bool {
        if self.total.rows == other.total.rows {
            return self.columns[place] != other.columns[place];
        }
        let (fewer, more) = if self.total.rows < other.total.rows { (self, other) } else { (other, self) };
        let size = self.histogram_size();
        (place * size..(place + 1) * size).any(|index| fewer.histograms[index] > more.histograms[index])
    }

    /// `size` is that of a histogram.
    fn add_row(&mut self, row: &Row<'_>, reading: &Reading, size: usize, key: &mut Vec<u8>) -> Digest {
        let digest = Digest::of(row);
        self.total.add(1, digest);
        for (place, sum) in self.columns.iter_mut().enumerate() {
            let hash = XxHash3_64::oneshot(row.cell(place));
            *sum = sum.wrapping_add(hash);
            self.counted.push((place * size + (hash as usize & (size - 1))) as u32);
        }
        for (place, audit) in self.audits.iter_mut().enumerate() {
            audit.add(&row.value(place), reading.cells[place].their_type());
        }
        if !reading.partition.is_empty() {
            key.clear();
            reading.partition.iter().for_each(|&place| key.extend_from_slice(row.cell(place)));
            let (_, summary) = match self.partitions.get_mut(key) {
                Some(known) => known,
                None => self
                    .partitions
                    .entry(key.clone())
                    .or_insert((partition_name(row, reading), Summary::default())),
            };
            summary.add(1, digest);
        }
        digest
    }

    fn merge(&mut self, part: Self, digests: &[Digest]) {
        self.total.add(part.total.rows, part.total.digest);
        self.columns.iter_mut().zip(part.columns).for_each(|(sum, more)| *sum = sum.wrapping_add(more));
        self.audits.iter_mut().zip(&part.audits).for_each(|(audit, more)| audit.merge(more));
        for index in part.counted {
            self.histograms[index as usize] = self.histograms[index as usize].saturating_add(1);
        }
        for (key, (name, summary)) in part.partitions {
            self.partitions
                .entry(key)
                .or_insert((name, Summary::default()))
                .1
                .add(summary.rows, summary.digest);
        }
        for digest in digests {
            let bucket = &mut self.buckets[digest.bucket()];
            *bucket = Bucket { rows: bucket.rows + 1, sum: bucket.sum.wrapping_add(digest.low as u64) };
        }
    }
}

fn partition_name(row: &Row<'_>, reading: &Reading) -> String {
    let folder = |&place: &usize| {
        let mut text = Vec::new();
        match &row.value(place) {
            Value::Null => text.extend(b"NULL"),
            Value::Json(json) => text.extend(json.trim_matches('"').bytes()),
            value => value.write_plain(&mut text),
        }
        format!("{}={}", reading.cells[place].name, String::from_utf8_lossy(&text))
    };
    reading.partition.iter().map(folder).collect::<Vec<_>>().join("/")
}
