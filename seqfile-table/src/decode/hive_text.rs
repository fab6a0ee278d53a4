//! Columns from rows of LazySimpleSerDe.

use std::ops::Range;

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveText;
use seqfile_core::Result;
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::loss::Losses;
use seqfile_core::stream::Excerpt;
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
    let sought = if is_whole { fields.len() } else { places.last().map_or(0, |last| last + 1) };
    decode_columns(&fields, places, batch.len(), |builders, is_careful| {
        let mut found = Found::new(text, batch.batch.filled(), sought, step);
        for first in (0..batch.len()).step_by(step) {
            found.clear();
            with_best_instructions(
                #[inline(always)]
                || {
                    for row in first..batch.len().min(first + step) {
                        let content = batch.content_range(row, class).map_err(RowError::at(row))?;
                        found.push(content, is_whole).map_err(RowError::at(row))?;
                    }
                    Ok(())
                },
            )?;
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
    cells: impl Iterator<Item = Option<Excerpt<'a>>>,
    is_careful: bool,
    may_have_escapes: bool,
    losses: &Losses,
) -> RowResult<()> {
    let null = &text.dialect().null[..];
    let escape = text.dialect().escape.filter(|_| may_have_escapes);
    // Lengths come in no pattern, but few cells start as null does.
    let null_start = Excerpt::from(null).word() as u8;
    let mask = if null.is_empty() { 0 } else { 0xff };
    let is_null = move |cell: Excerpt<'_>| cell.word() as u8 & mask == null_start && cell.bytes() == null;
    let cells = cells.map(
        #[inline(always)]
        move |cell| cell.filter(|&cell| !is_null(cell)),
    );
    let is_quick = text.is_plain(place) && !is_careful;
    let read = &|cell| text.read_column(place, cell, losses);
    if is_quick && escape.is_none() {
        return fill_text(builder, cells, |_| true, read);
    }
    let is_plain =
        |cell: Excerpt<'_>| is_quick && escape.is_none_or(|escape| !cell.bytes().contains(&escape));
    fill_text(builder, cells, is_plain, read)
}

/// How many delimiters are noted at a time. Noting too many is quicker than finding out how many there are.
const DELIMITERS_AT_ONCE: usize = 4;

/// The first fields of some rows.
struct Found<'a> {
    text: &'a HiveText,
    /// What all the rows lie in.
    bytes: &'a [u8],
    /// How many columns the table has, and how many fields of each row are sought.
    width: usize,
    sought: usize,
    /// The one byte between fields, if looking for it alone finds them.
    delimiter: Option<u8>,
    /// The length of what stands between fields.
    gap: usize,
    row_count: usize,
    /// For each row, where each of its fields starts, and where one more would. A missing field ends at 0.
    starts: Vec<u32>,
    /// The rows that do not have just the sought fields, each with its bytes and whether it has more.
    uneven: Vec<(usize, Range<usize>, bool)>,
    has_escapes: bool,
}

impl<'a> Found<'a> {
    fn new(text: &'a HiveText, bytes: &'a [u8], sought: usize, most_rows: usize) -> Self {
        let dialect = text.dialect();
        let is_simple = dialect.long_delimiter.is_none() && !dialect.last_takes_rest;
        Self {
            text,
            bytes,
            width: text.fields().len(),
            sought,
            delimiter: dialect.delimiter(0).ok().filter(|_| is_simple),
            gap: dialect.long_delimiter.as_ref().map_or(1, Vec::len),
            row_count: 0,
            starts: vec![0; most_rows * (sought + 1) + DELIMITERS_AT_ONCE],
            uneven: Vec::new(),
            has_escapes: false,
        }
    }

    fn clear(&mut self) {
        self.row_count = 0;
        self.uneven.clear();
        self.has_escapes = false;
    }

    #[inline(always)]
    fn push(&mut self, row: Range<usize>, is_whole: bool) -> Result<()> {
        let escape = self.text.dialect().escape;
        let has_escape =
            escape.is_some_and(|escape| memchr::memchr(escape, &self.bytes[row.clone()]).is_some());
        self.has_escapes |= has_escape;

        let first = self.row_count * (self.sought + 1);
        self.starts[first] = row.start as u32;
        let count = match self.delimiter.filter(|_| !has_escape) {
            Some(delimiter) => {
                find_fields(delimiter, self.bytes, row.clone(), self.sought, &mut self.starts[first..])
            }
            None => self.find_slowly(row.clone(), first)?,
        };
        if count < self.sought {
            self.starts[first + count + 1..=first + self.sought].fill(0);
        }
        if is_whole && count != self.sought {
            self.uneven.push((self.row_count, row, count > self.sought));
        }
        self.row_count += 1;
        Ok(())
    }

    /// Like [`find_fields`], for any dialect.
    #[inline(never)]
    fn find_slowly(&mut self, row: Range<usize>, first: usize) -> Result<usize> {
        let mut start = row.start;
        let mut count = 0;
        for field in self.text.dialect().fields(&self.bytes[row], 0, self.width)?.iter().take(self.sought + 1)
        {
            start += field.len() + self.gap;
            count += 1;
            self.starts[first + count] = start as u32;
        }
        Ok(count)
    }

    /// A table that gained columns lacks them in every old row, so a short row is not looked at again.
    fn check_uneven(&self, losses: &Losses) -> RowResult<()> {
        let mut doubtful = self.uneven.iter().filter(|(.., has_more)| *has_more || self.text.is_ours());
        doubtful.try_for_each(|(row, range, _)| {
            self.text.check_uneven(&self.bytes[range.clone()], losses).map_err(RowError::at(*row))
        })
    }

    #[inline(always)]
    fn cells(&self, place: usize) -> impl Iterator<Item = Option<Excerpt<'a>>> {
        let (bytes, gap) = (self.bytes, self.gap);
        let rows = self.starts[..self.row_count * (self.sought + 1)].chunks_exact(self.sought + 1);
        rows.map(move |starts| {
            let [start, next] = [starts[place], starts[place + 1]].map(|offset| offset as usize);
            Excerpt::of(bytes, start..next.wrapping_sub(gap))
        })
    }
}

/// Notes from `starts[1]` on where the field after each of the `sought` ones of `row` starts, or would. It gives the
/// number of fields, or any number above `sought` if there are more.
#[inline(always)]
fn find_fields(delimiter: u8, bytes: &[u8], row: Range<usize>, sought: usize, starts: &mut [u32]) -> usize {
    let mut count = 1;
    let mut at = row.start;
    while at < row.end && count <= sought {
        let mut mask = places_of(delimiter, &bytes[at..]) & u64::MAX >> 64_usize.saturating_sub(row.end - at);
        let mut noted = count;
        count += mask.count_ones() as usize;
        while noted < count.min(sought + 1) {
            for start in &mut starts[noted..noted + DELIMITERS_AT_ONCE] {
                *start = at as u32 + mask.trailing_zeros() + 1;
                mask &= mask.wrapping_sub(1);
            }
            noted += DELIMITERS_AT_ONCE;
        }
        at += 64;
    }
    if count <= sought {
        starts[count] = row.end as u32 + 1;
    }
    count
}

/// A bit for each of the first 64 bytes that is `byte`.
#[inline(always)]
fn places_of(byte: u8, bytes: &[u8]) -> u64 {
    let Some(block) = bytes.first_chunk::<64>() else {
        return bytes.iter().rfold(0, |mask, &other| mask << 1 | u64::from(other == byte));
    };
    let lanes = block
        .as_chunks::<16>()
        .0
        .iter()
        .map(|lane| u8x16::from(*lane).simd_eq(u8x16::splat(byte)).to_bitmask());
    lanes.zip([0, 16, 32, 48]).fold(0, |mask, (bits, shift)| mask | u64::from(bits) << shift)
}
