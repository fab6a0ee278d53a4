//! Sums for each column, which only point at a difference. They are taken where one is known or cannot be looked for again.

use twox_hash::XxHash3_64;

use super::row::Row;

/// How many counts the histograms of all columns have together.
const COUNTS: usize = 1 << 18;

/// What the cells of some rows hash to.
#[derive(Default)]
pub struct Hashes {
    sums: Vec<u64>,
    /// The places in the histograms that the cells add to.
    counted: Vec<u32>,
}

#[derive(Default)]
pub struct ColumnSums {
    /// For each column, the sum of a quick hash of its cells.
    sums: Vec<u64>,
    /// For each column in turn, how many of its cells have each remainder of that hash.
    histograms: Vec<u32>,
}

fn histogram_size(width: usize) -> usize {
    (COUNTS / width.max(1)).next_power_of_two().clamp(16, 1 << 13)
}

impl Hashes {
    pub fn add(&mut self, row: &Row<'_>) {
        self.sums.resize(row.width(), 0);
        let size = histogram_size(row.width());
        for (place, sum) in self.sums.iter_mut().enumerate() {
            let hash = XxHash3_64::oneshot(row.cell(place));
            *sum = sum.wrapping_add(hash);
            self.counted.push((place * size + (hash as usize & (size - 1))) as u32);
        }
    }
}

impl ColumnSums {
    pub fn new(width: usize) -> Self {
        Self { sums: vec![0; width], histograms: vec![0; width * histogram_size(width)] }
    }

    pub fn add(&mut self, hashes: Hashes) {
        self.sums.iter_mut().zip(hashes.sums).for_each(|(sum, more)| *sum = sum.wrapping_add(more));
        for index in hashes.counted {
            self.histograms[index as usize] = self.histograms[index as usize].saturating_add(1);
        }
    }

    /// The places of the columns that are known to differ by more than the rows that one input has beyond the other.
    pub fn differing(&self, other: &Self, (rows, other_rows): (u64, u64)) -> Vec<usize> {
        let (fewer, more) = if rows < other_rows { (self, other) } else { (other, self) };
        let size = histogram_size(self.sums.len());
        let differs = |&place: &usize| match rows == other_rows {
            true => self.sums[place] != other.sums[place],
            false => (place * size..(place + 1) * size)
                .any(|index| fewer.histograms[index] > more.histograms[index]),
        };
        (0..self.sums.len()).filter(differs).collect()
    }
}
