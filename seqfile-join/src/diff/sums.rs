//! The first reading of an input: sums that do not depend on the order of its rows.

use std::collections::HashMap;
use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_table::{Table, TableBatch};

use super::columns::{ColumnSums, Hashes};
use super::matching::Reading;
use super::row::{self, Row};
use super::{Audit, Digest, Summary};

/// With so many, a bucket has some 400 rows of a hundred million.
pub const BUCKETS: usize = 1 << 18;

pub fn bucket_of(digest: Digest) -> usize {
    digest.high as usize % BUCKETS
}

impl Summary {
    fn add(&mut self, rows: u64, digest: Digest) {
        self.rows += rows;
        self.digest.add(digest);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bucket {
    pub rows: u32,
    sum: u32,
}

/// What a reading adds up besides the rows' digests.
#[derive(Clone, Copy)]
pub struct Extras {
    pub audits: bool,
    pub columns: bool,
}

pub struct Sums {
    pub total: Summary,
    /// By the canonical bytes of the partition's values, each with its name.
    pub partitions: HashMap<Vec<u8>, (String, Summary)>,
    /// These only point at a difference.
    pub buckets: Vec<Bucket>,
    /// One for each column, or none if they are not wanted.
    pub audits: Vec<Audit>,
    /// All zero unless they are wanted.
    pub columns: ColumnSums,
}

/// The sums of one batch.
#[derive(Default)]
struct Part {
    total: Summary,
    partitions: HashMap<Vec<u8>, (String, Summary)>,
    /// For each row, its bucket and what it adds to that.
    in_buckets: Vec<(u32, u32)>,
    audits: Vec<Audit>,
    hashes: Option<Hashes>,
}

impl Sums {
    pub fn of(table: Table, reading: &Arc<Reading>, extras: Extras) -> Result<Self> {
        let width = reading.cells.len();
        let audits = move || vec![Audit::default(); if extras.audits { width } else { 0 }];
        let mut sums = Self {
            total: Summary::default(),
            partitions: HashMap::new(),
            buckets: vec![Bucket::default(); BUCKETS],
            audits: audits(),
            columns: ColumnSums::new(width),
        };
        let reading = reading.clone();
        let of_batch = move |batch: &mut TableBatch| {
            let mut part =
                Part { audits: audits(), hashes: extras.columns.then(Hashes::default), ..Part::default() };
            part.in_buckets.reserve(batch.len());
            let mut key = Vec::new();
            row::for_each(&reading, batch, |row| part.add(row, &reading, &mut key)).map(|()| part)
        };
        for part in table.run(of_batch) {
            sums.add(part?);
        }
        Ok(sums)
    }

    fn add(&mut self, part: Part) {
        self.total.add(part.total.rows, part.total.digest);
        self.audits.iter_mut().zip(&part.audits).for_each(|(audit, more)| audit.merge(more));
        self.columns.add(part.hashes.unwrap_or_default());
        for (key, (name, summary)) in part.partitions {
            self.partitions
                .entry(key)
                .or_insert((name, Summary::default()))
                .1
                .add(summary.rows, summary.digest);
        }
        for (index, hash) in part.in_buckets {
            let bucket = &mut self.buckets[index as usize];
            *bucket = Bucket { rows: bucket.rows.wrapping_add(1), sum: bucket.sum.wrapping_add(hash) };
        }
    }
}

impl Part {
    #[inline]
    fn add(&mut self, row: &Row<'_>, reading: &Reading, key: &mut Vec<u8>) {
        self.total.add(1, row.digest);
        self.in_buckets.push((bucket_of(row.digest) as u32, row.digest.low as u32));
        if let Some(hashes) = &mut self.hashes {
            hashes.add(row);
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
            summary.add(1, row.digest);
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
