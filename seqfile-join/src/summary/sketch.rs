//! What is known of all the values of one column, in bounded memory. The sketches of two batches merge into one.

use std::cmp::Reverse;

use foldhash::HashMap;
use seqfile_core::Result;
use twox_hash::XxHash3_64;

use super::cell::{Cell, Column, Groups};

/// Up to this many distinct values are counted exactly. Beyond it the count is off by about 1%.
const MAX_HASHES: usize = 8192;
/// Up to this many distinct values, how often each occurs is exact.
const MAX_COUNTED: usize = 1024;
/// A longer value is counted, but not kept to be shown.
const MAX_KEPT_SIZE: usize = 256;
const SAMPLE_SIZE: usize = 2048;

#[derive(Default)]
pub struct Sketch {
    pub nulls: u64,
    pub values: u64,
    /// The least and the greatest value, as bytes that sort.
    pub range: Option<(Vec<u8>, Vec<u8>)>,
    /// The least hashes of the distinct values, rising.
    hashes: Vec<u64>,
    /// For the commonest values, by hash: how often each is known to occur, and its bytes.
    counts: HashMap<u64, (u64, Vec<u8>)>,
    /// Whether a value's count may have been dropped before it came again.
    pub has_dropped_counts: bool,
    /// The numbers of the rows that drew the least lots, with those lots.
    sample: Vec<(u64, f64)>,
}

impl Sketch {
    /// `seed` tells this batch from the others.
    pub fn of(column: &Column<'_>, row_count: usize, seed: u64) -> Result<Self> {
        let groups = Groups::one(row_count).parted_by(column)?;
        let mut distinct = Vec::with_capacity(groups.first_rows.len());
        let mut sketch = Self::default();
        for (&row, size) in groups.first_rows.iter().zip(groups.sizes) {
            match column.cell(row)? {
                Cell::Null => sketch.nulls = size as u64,
                cell => distinct.push((hash(&cell), cell, row, size as u64)),
            }
        }
        sketch.values = row_count as u64 - sketch.nulls;
        sketch.hashes = distinct.iter().map(|(hash, ..)| *hash).collect();

        let cells = || distinct.iter().map(|(_, cell, row, _)| (cell, *row));
        if let Some(((_, least), (_, greatest))) = cells().min().zip(cells().max()) {
            sketch.range = Some((column.ordered(least)?, column.ordered(greatest)?));
        }
        if distinct.len() > MAX_COUNTED {
            distinct.select_nth_unstable_by_key(MAX_COUNTED, |&(hash, .., size)| (Reverse(size), hash));
            distinct.truncate(MAX_COUNTED);
            sketch.has_dropped_counts = true;
        }
        for (hash, _, row, size) in distinct {
            let bytes = column.ordered(row)?;
            sketch.counts.insert(hash, (size, if bytes.len() > MAX_KEPT_SIZE { Vec::new() } else { bytes }));
        }

        let lot = |row: usize| XxHash3_64::oneshot_with_seed(seed, &row.to_le_bytes());
        sketch.sample = (0..row_count).filter_map(|row| Some((lot(row), column.position(row)?))).collect();
        Ok(sketch)
    }

    pub fn merge(&mut self, other: Self) {
        self.nulls += other.nulls;
        self.values += other.values;
        self.range = match (self.range.take(), other.range) {
            (Some(own), Some(more)) => Some((own.0.min(more.0), own.1.max(more.1))),
            (own, more) => own.or(more),
        };

        let bound = self.hashes.get(MAX_HASHES - 1).copied().unwrap_or(u64::MAX);
        let known = self.hashes.len();
        self.hashes.extend(other.hashes.into_iter().filter(|&hash| hash < bound));
        if self.hashes.len() > known {
            self.hashes.sort();
            self.hashes.dedup();
            self.hashes.truncate(MAX_HASHES);
        }

        for (hash, (count, bytes)) in other.counts {
            self.counts.entry(hash).or_insert((0, bytes)).0 += count;
        }
        self.has_dropped_counts |= other.has_dropped_counts;
        if self.counts.len() > 4 * MAX_COUNTED {
            let mut ranks: Vec<_> =
                self.counts.iter().map(|(&hash, &(count, _))| (Reverse(count), hash)).collect();
            let first_dropped = *ranks.select_nth_unstable(MAX_COUNTED).1;
            self.counts.retain(|&hash, (count, _)| (Reverse(*count), hash) < first_dropped);
            self.has_dropped_counts = true;
        }

        let bound = self.sample.get(SAMPLE_SIZE - 1).map_or(u64::MAX, |(lot, _)| *lot);
        self.sample.extend(other.sample.into_iter().filter(|(lot, _)| *lot < bound));
        self.sample.sort_by_key(|(lot, _)| *lot);
        self.sample.truncate(SAMPLE_SIZE);
    }

    /// How many distinct values there are, and whether that is exact.
    pub fn distinct(&self) -> (u64, bool) {
        match self.hashes.get(MAX_HASHES - 1) {
            None => (self.hashes.len() as u64, true),
            Some(&last) => {
                let estimate = (MAX_HASHES - 1) as f64 * (u64::MAX as f64 / last as f64);
                ((estimate as u64).min(self.values), false)
            }
        }
    }

    /// The values that occur more than once, the commonest first. A value that was too long to keep has no bytes.
    pub fn commonest(&self) -> Vec<(u64, &[u8])> {
        let repeated = self.counts.values().filter(|(count, _)| *count > 1);
        let mut commonest: Vec<_> = repeated.map(|(count, bytes)| (*count, &bytes[..])).collect();
        commonest.sort_by_key(|&(count, bytes)| (Reverse(count), bytes));
        commonest
    }

    /// How the sample of a column of numbers or times spreads over bins of equal width.
    pub fn histogram<const BINS: usize>(&self) -> Option<[usize; BINS]> {
        let numbers = || self.sample.iter().map(|(_, number)| *number);
        let least = numbers().reduce(f64::min)?;
        let greatest = numbers().reduce(f64::max)?;
        let mut bins = [0; BINS];
        for number in numbers() {
            bins[(((number - least) / (greatest - least) * BINS as f64) as usize).min(BINS - 1)] += 1;
        }
        Some(bins)
    }
}

/// The same in every run, so that a profile is too.
fn hash(cell: &Cell<'_>) -> u64 {
    match cell {
        Cell::Null => 0,
        Cell::Number(number) => XxHash3_64::oneshot(&number.to_le_bytes()),
        Cell::Bytes(bytes) => XxHash3_64::oneshot(bytes),
    }
}
