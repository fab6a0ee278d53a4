//! Rows as they are compared. Some are written together, a column at a time.

use seqfile_core::model::Value;
use seqfile_table::TableBatch;
use seqfile_table::array::{RowError, RowResult, View};

use super::Digest;
use super::canonical::NULL;
use super::matching::Reading;

/// So few stay in the fastest cache.
const ROWS_AT_ONCE: usize = 64;

/// One row of an input.
pub struct Row<'a> {
    /// For each cell, its column unless it is one of the `members`.
    columns: &'a [Option<&'a View<'a>>],
    index: usize,
    members: &'a [Value<'a>],
    /// The canonical bytes of its cells. Nulls at the end are left out, so that the column for other members changes
    /// no digest.
    bytes: &'a [u8],
    /// Where each cell ends, once in every [`ROWS_AT_ONCE`].
    ends: &'a [usize],
    pub digest: Digest,
}

impl<'a> Row<'a> {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn value(&self, place: usize) -> Value<'a> {
        self.columns[place].map_or_else(|| self.members[place].clone(), |view| view.value(self.index))
    }

    pub fn cell(&self, place: usize) -> &[u8] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before * ROWS_AT_ONCE]);
        self.bytes.get(start..self.ends[place * ROWS_AT_ONCE]).unwrap_or(&[NULL])
    }
}

/// Calls `visit` with each row of `batch`.
pub fn for_each(reading: &Reading, batch: &mut TableBatch, mut visit: impl FnMut(&Row<'_>)) -> RowResult<()> {
    let arrays = batch.all_columns(&reading.columns)?;
    let views = View::all(&arrays, reading.columns.fields());
    let columns: Vec<_> = reading.cells.iter().map(|cell| cell.place.map(|place| &views[place])).collect();
    let width = columns.len();
    let mut buffers = vec![Vec::new(); ROWS_AT_ONCE];
    let mut ends = vec![0; (width + 1) * ROWS_AT_ONCE];

    for first in (0..batch.len()).step_by(ROWS_AT_ONCE) {
        let rows = &mut buffers[..ROWS_AT_ONCE.min(batch.len() - first)];
        let members = reading.members(&views, first..first + rows.len())?;

        rows.iter_mut().for_each(Vec::clear);
        for (place, (cell, column)) in reading.cells.iter().zip(&columns).enumerate() {
            match column {
                Some(view) => reading.canonical.write_column(view, first, &cell.theirs, rows)?,
                None => {
                    for (row, (members, out)) in (first..).zip(members.chunks(width).zip(&mut *rows)) {
                        reading
                            .canonical
                            .write(&members[place], &cell.theirs, out)
                            .map_err(RowError::at(row))?;
                    }
                }
            }
            ends[place * ROWS_AT_ONCE..].iter_mut().zip(&*rows).for_each(|(end, row)| *end = row.len());
        }

        let mut lengths = [0; ROWS_AT_ONCE];
        for (index, row) in rows.iter_mut().enumerate() {
            let starts = (0..width)
                .rev()
                .map(|place| place.checked_sub(1).map_or(0, |before| ends[before * ROWS_AT_ONCE + index]));
            let first_null = starts.take_while(|&start| row[start] == NULL).last();
            row.truncate(first_null.unwrap_or(row.len()));
            lengths[index] = row.len();
        }
        for (index, digest) in Digest::of_each(rows).into_iter().enumerate() {
            let members = members.get(index * width..).unwrap_or_default();
            let bytes = &rows[index][..lengths[index]];
            visit(&Row {
                columns: &columns,
                index: first + index,
                members,
                bytes,
                ends: &ends[index..],
                digest,
            });
        }
    }
    Ok(())
}
