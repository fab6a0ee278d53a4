//! Columns from rows of LazySimpleSerDe.

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveText;
use seqfile_core::Result;
use seqfile_core::loss::Losses;
use wide::u8x16;

use super::{Undecoded, decode_columns, fill_text};
use crate::array::{Builder, RowError, RowResult};

/// How many fields are found before they are parsed. So few stay in the fastest cache.
pub(super) const CELLS_AT_ONCE: usize = 2048;

pub(super) fn decode(
    text: &HiveText,
    batch: &Undecoded<'_>,
    places: &[usize],
    is_whole: bool,
) -> RowResult<Vec<ArrayRef>> {
    let fields = text.fields();
    let class = batch.schema().value();
    let losses = batch.schema().losses();
    let step = (CELLS_AT_ONCE / fields.len()).max(16);
    decode_columns(&fields, places, batch.len(), |builders, is_careful| {
        let mut found = Found::new(text, fields.len());
        for first in (0..batch.len()).step_by(step) {
            found.clear();
            for row in first..batch.len().min(first + step) {
                let content = class.content(batch.get(row).value());
                content.and_then(|content| found.push(content)).map_err(RowError::at(row))?;
            }
            let shifted = |RowError { row, error }| RowError { row: first + row, error };
            if is_whole && !is_careful {
                found.check_uneven(losses).map_err(shifted)?;
            }
            for (builder, &place) in builders.iter_mut().zip(places) {
                fill_hive_text(
                    text,
                    place,
                    builder,
                    found.cells(place),
                    is_careful,
                    found.has_escapes,
                    losses,
                )
                .map_err(shifted)?;
            }
        }
        Ok(())
    })
}

/// Adds the cells of the column at `place`, each of which is `None` if it is missing.
#[inline(always)]
pub fn fill_hive_text<'a>(
    text: &HiveText,
    place: usize,
    builder: &mut Builder<'_>,
    cells: impl Iterator<Item = Option<&'a [u8]>>,
    is_careful: bool,
    may_have_escapes: bool,
    losses: &Losses,
) -> RowResult<()> {
    let null = &text.dialect().null[..];
    let escape = text.dialect().escape.filter(|_| may_have_escapes);
    let is_null =
        |cell: &[u8]| cell.len() == null.len() && cell.iter().zip(null).all(|(ours, theirs)| ours == theirs);
    let cells = cells.map(|cell| cell.filter(|cell| !is_null(cell)));
    let is_quick = text.is_plain(place) && !is_careful;
    let is_plain = |cell: &[u8]| is_quick && escape.is_none_or(|escape| !cell.contains(&escape));
    fill_text(builder, cells, is_plain, &|cell| text.read_column(place, cell, losses))
}

/// The fields of some rows.
struct Found<'a> {
    text: &'a HiveText,
    width: usize,
    /// The one byte between fields, if looking for it alone finds them.
    delimiter: Option<u8>,
    /// The length of what stands between fields.
    gap: usize,
    rows: Vec<&'a [u8]>,
    /// For each row, where each of its fields starts, and where one more would. A missing field ends at 0.
    starts: Vec<u32>,
    /// The rows that do not have `width` fields, each with its number of them.
    uneven: Vec<(usize, usize)>,
    has_escapes: bool,
}

impl<'a> Found<'a> {
    fn new(text: &'a HiveText, width: usize) -> Self {
        let dialect = text.dialect();
        let is_simple = dialect.long_delimiter.is_none() && !dialect.last_takes_rest;
        let delimiter = dialect.delimiter(0).ok().filter(|_| is_simple);
        let gap = dialect.long_delimiter.as_ref().map_or(1, Vec::len);
        Self {
            text,
            width,
            delimiter,
            gap,
            rows: Vec::new(),
            starts: Vec::new(),
            uneven: Vec::new(),
            has_escapes: false,
        }
    }

    fn clear(&mut self) {
        self.rows.clear();
        self.starts.clear();
        self.uneven.clear();
        self.has_escapes = false;
    }

    #[inline(always)]
    fn push(&mut self, row: &'a [u8]) -> Result<()> {
        let first = self.starts.len();
        let has_escape =
            self.text.dialect().escape.is_some_and(|escape| memchr::memchr(escape, row).is_some());
        self.has_escapes |= has_escape;
        self.starts.push(0);
        match self.delimiter.filter(|_| !has_escape) {
            Some(delimiter) => {
                push_positions_after(delimiter, row, &mut self.starts);
                self.starts.push(row.len() as u32 + 1);
            }
            None => self.push_slowly(row)?,
        }

        let count = self.starts.len() - first - 1;
        if count != self.width {
            self.uneven.push((self.rows.len(), count));
            self.starts.resize(first + self.width + 1, 0);
        }
        self.rows.push(row);
        Ok(())
    }

    #[inline(never)]
    fn push_slowly(&mut self, row: &[u8]) -> Result<()> {
        let mut start = 0;
        for field in self.text.dialect().fields(row, 0, self.width)? {
            start += field.len() + self.gap;
            self.starts.push(start as u32);
        }
        Ok(())
    }

    /// A table that gained columns lacks them in every old row, so a short row is not looked at again.
    fn check_uneven(&self, losses: &Losses) -> RowResult<()> {
        let mut doubtful = self.uneven.iter().filter(|(_, count)| *count > self.width || self.text.is_ours());
        doubtful.try_for_each(|&(row, _)| {
            self.text.check_uneven(self.rows[row], losses).map_err(RowError::at(row))
        })
    }

    #[inline(always)]
    fn cells(&self, place: usize) -> impl Iterator<Item = Option<&'a [u8]>> {
        let rows = self.rows.iter().zip(self.starts.chunks_exact(self.width + 1));
        rows.map(move |(row, starts)| {
            row.get(starts[place] as usize..(starts[place + 1] as usize).wrapping_sub(self.gap))
        })
    }
}

/// Appends the position after each `delimiter` in `text`, looking at 64 bytes at a time.
#[inline(always)]
fn push_positions_after(delimiter: u8, text: &[u8], positions: &mut Vec<u32>) {
    let mask_of = |block: &[u8; 64]| {
        let lanes = block
            .as_chunks::<16>()
            .0
            .iter()
            .map(|lane| u8x16::from(*lane).simd_eq(u8x16::splat(delimiter)).to_bitmask());
        lanes.zip([0, 16, 32, 48]).fold(0, |mask, (bits, shift)| mask | u64::from(bits) << shift)
    };
    let mut push_all = |start: usize, mut mask: u64| {
        positions.extend((0..mask.count_ones()).map(|_| {
            let position = start as u32 + mask.trailing_zeros() + 1;
            mask &= mask - 1;
            position
        }));
    };

    let (blocks, tail) = text.as_chunks::<64>();
    blocks.iter().enumerate().for_each(|(index, block)| push_all(index * 64, mask_of(block)));
    let tail_mask = match text.last_chunk() {
        _ if tail.is_empty() => 0,
        Some(last) => mask_of(last) >> (64 - tail.len()),
        None => {
            let mut padded = [!delimiter; 64];
            padded[..tail.len()].copy_from_slice(tail);
            mask_of(&padded)
        }
    };
    push_all(text.len() - tail.len(), tail_mask);
}
