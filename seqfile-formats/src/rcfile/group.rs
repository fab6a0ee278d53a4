//! One row group: its key, which has the length of every cell, and its columns.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::ArrayRef;
use nom::Parser;
use nom::multi::length_data;
use nom::number::complete::be_u32;
use seqfile_classes::hive::{HiveText, report_extra};
use seqfile_core::class::DataInput;
use seqfile_core::model::Type;
use seqfile_core::stream::Excerpt;
use seqfile_core::{Result, limits};
use seqfile_table::ColumnSource;
use seqfile_table::array::{Builder, RowError, RowResult};
use seqfile_table::decode::{decode_columns, fill_binary, fill_hive_text};

use super::header::size;
use super::{Layout, damaged};

const TEXT_CELLS: &str = "the cells look like text, as Hive wrote them before 0.12: add ROW FORMAT SERDE \
                          'org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe' to the definition";
/// How LazyBinaryColumnarSerDe tells the empty string from null.
const EMPTY_STRING: &[u8] = b"\xbf";

/// The three numbers in front of a row group.
pub(super) struct Sizes {
    /// The plain key and the stored columns.
    pub total: usize,
    pub plain_key: usize,
    pub stored_key: usize,
}

impl Sizes {
    pub const SIZE: usize = 12;

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let parsed: nom::IResult<_, _> = (be_u32, be_u32, be_u32).parse(bytes);
        let (_, (total, plain_key, stored_key)) = parsed.map_err(|_| damaged("its sizes are cut short"))?;
        Ok(Self { total: total as usize, plain_key: plain_key as usize, stored_key: stored_key as usize })
    }
}

pub(super) struct Key {
    bytes: Vec<u8>,
    row_count: usize,
    columns: Vec<ColumnKey>,
}

struct ColumnKey {
    stored_size: usize,
    plain_size: usize,
    /// Where the lengths of its cells are in the key's bytes.
    lengths: Range<usize>,
}

impl Key {
    pub fn parse(bytes: Vec<u8>, width: usize) -> Result<Self> {
        let wrong = |_| damaged("its key does not match its number of columns");
        let (mut rest, row_count) = size(&bytes).map_err(wrong)?;
        let mut columns = Vec::new();
        for _ in 0..width {
            let (after, (stored_size, plain_size, lengths)) =
                (size, size, length_data(size)).parse(rest).map_err(wrong)?;
            let end = bytes.len() - after.len();
            columns.push(ColumnKey { stored_size, plain_size, lengths: end - lengths.len()..end });
            rest = after;
        }
        if rest.is_empty() {
            Ok(Self { bytes, row_count, columns })
        } else {
            Err(damaged("its key has more than its columns"))
        }
    }

    pub fn stored_sizes(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|column| column.stored_size)
    }

    pub fn check(&self, sizes: &Sizes, limit: usize) -> Result<()> {
        if sizes.plain_key + self.stored_sizes().sum::<usize>() != sizes.total {
            return Err(damaged("its sizes do not add up"));
        }
        if self.columns.iter().map(|column| column.plain_size).sum::<usize>().max(self.row_count) > limit {
            return Err(limits::too_large("the row group", limit));
        }
        // A count takes the number of rows on trust, so one column is held against it.
        self.runs(0).map(drop)
    }

    /// Reads a list of lengths, in which a negative number repeats the last length.
    fn runs(&self, place: usize) -> Result<Vec<Run>> {
        let column = &self.columns[place];
        let mut input = DataInput::new(&self.bytes[column.lengths.clone()]);
        let mut runs = Vec::<Run>::with_capacity(column.lengths.len());
        let mut rows = 0_u64;
        let mut bytes = 0_u64;
        while !input.remaining().is_empty()
            && rows <= self.row_count as u64
            && bytes <= column.plain_size as u64
        {
            match (input.vint().map_err(|_| damaged("a cell's length is cut short"))?, runs.last()) {
                (length @ 0.., _) => {
                    runs.push(Run { first_row: rows as u32, start: bytes as u32, length: length as u32 });
                    (rows, bytes) = (rows + 1, bytes + length as u64);
                }
                (repeats, Some(last)) => {
                    (rows, bytes) = (rows + !repeats as u64, bytes + !repeats as u64 * u64::from(last.length))
                }
                (_, None) => return Err(damaged("a list of lengths starts with a repeat")),
            }
        }
        if (rows, bytes) == (self.row_count as u64, column.plain_size as u64) {
            Ok(runs)
        } else {
            Err(damaged("its lengths do not match its rows"))
        }
    }
}

/// Cells of one length that follow each other.
struct Run {
    first_row: u32,
    start: u32,
    length: u32,
}

/// A decompressed column.
struct Column {
    bytes: Vec<u8>,
    runs: Vec<Run>,
}

impl Column {
    /// The cells of `rows`, which rise.
    #[inline(always)]
    fn cells(&self, first_row: usize, rows: &[u32]) -> impl Iterator<Item = Excerpt<'_>> {
        let mut at = self.runs.partition_point(|run| run.first_row as usize <= first_row).saturating_sub(1);
        rows.iter().map(move |&row| {
            let row = first_row as u32 + row;
            let is_past = |at: usize| self.runs.get(at + 1).is_some_and(|next| next.first_row <= row);
            // Runs are short and uneven, so the usual single step takes no branch.
            at += usize::from(is_past(at));
            while is_past(at) {
                at += 1;
            }
            let run = &self.runs[at];
            let start = (run.start + (row - run.first_row) * run.length) as usize;
            Excerpt::of(&self.bytes, start..start + run.length as usize).expect("the runs were checked")
        })
    }
}

pub(super) struct Group {
    layout: Arc<Layout>,
    key: Key,
    /// Those that are not wanted have no bytes.
    stored: Vec<Vec<u8>>,
    /// Decompressed columns are kept only if they may be read again.
    kept: Vec<Mutex<Option<Arc<Column>>>>,
}

impl Group {
    pub fn new(layout: Arc<Layout>, key: Key, stored: Vec<Vec<u8>>) -> Self {
        Self { kept: stored.iter().map(|_| Mutex::default()).collect(), layout, key, stored }
    }

    pub fn row_count(&self) -> usize {
        self.key.row_count
    }

    fn column(&self, place: usize) -> Result<Arc<Column>> {
        let mut kept = self.kept[place].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(column) = &*kept {
            return Ok(column.clone());
        }
        let bytes = self.layout.decompress(&self.stored[place], self.key.columns[place].plain_size)?;
        let column = Arc::new(Column { bytes, runs: self.key.runs(place)? });
        let is_read_again = self.row_count() > self.layout.batch_rows() || self.layout.losses.sets_aside();
        *kept = is_read_again.then(|| column.clone());
        Ok(column)
    }
}

/// The rows of a group from `first_row` on.
pub(super) struct Slice {
    pub group: Arc<Group>,
    pub first_row: usize,
}

impl Slice {
    fn fill(&self, place: usize, builder: &mut Builder<'_>, rows: &[u32], is_careful: bool) -> RowResult<()> {
        let layout = &self.group.layout;
        if place >= self.group.stored.len() || !layout.wanted[place] || rows.is_empty() {
            rows.iter().for_each(|_| builder.push_null());
            return Ok(());
        }
        let column = self.group.column(place).map_err(RowError::at(0))?;
        let cells = column.cells(self.first_row, rows);
        let class = layout.row_class.as_ref();
        if let Some(text) = class.and_then(|class| class.serialization()) {
            return fill_hive_text(text, place, builder, cells.map(Some), is_careful, true, &layout.losses);
        }
        let Some(binary) = class.and_then(|class| class.serialization()) else {
            cells.for_each(|cell| builder.push_excerpt(cell));
            return Ok(());
        };
        let is_string = *builder.data_type() == Type::String;
        let cells = cells.map(|cell| match cell.bytes() {
            [] => None,
            EMPTY_STRING if is_string => cell.part(0..0),
            _ => Some(cell),
        });
        let filled = fill_binary(binary, place, builder, cells, is_careful, &layout.losses);
        filled.map_err(|RowError { row, error }| {
            let is_text = column
                .cells(self.first_row, rows)
                .flat_map(Excerpt::bytes)
                .all(|byte| (b' '..=b'~').contains(byte));
            RowError { row, error: if is_text && !is_string { error.hint(TEXT_CELLS) } else { error } }
        })
    }
}

impl ColumnSource for Slice {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        decode_columns(self.group.layout.rows.fields(), places, rows.len(), |builders, is_careful| {
            builders
                .iter_mut()
                .zip(places)
                .try_for_each(|(builder, &place)| self.fill(place, builder, rows, is_careful))
        })
    }

    /// Reports each cell beyond the table's columns that holds anything.
    fn check(&self, rows: &[u32]) -> RowResult<()> {
        let layout = &self.group.layout;
        if !layout.is_whole || rows.is_empty() {
            return Ok(());
        }
        let text = layout.row_class.as_ref().and_then(|class| class.serialization::<HiveText>());
        let is_blank = |cell: &[u8]| text.map_or(cell.is_empty(), |text| text.is_blank(cell));
        for place in layout.wanted.len()..self.group.stored.len() {
            let column = self.group.column(place).map_err(RowError::at(0))?;
            for (row, cell) in column
                .cells(self.first_row, rows)
                .map(Excerpt::bytes)
                .enumerate()
                .filter(|(_, cell)| !is_blank(cell))
            {
                report_extra(cell, place, None, &layout.losses).map_err(RowError::at(row))?;
            }
        }
        Ok(())
    }

    fn stored_cells(&self, row: u32) -> Result<Option<Vec<Vec<u8>>>> {
        let cell = |place| {
            Ok(self
                .group
                .column(place)?
                .cells(self.first_row, &[row])
                .flat_map(Excerpt::bytes)
                .copied()
                .collect())
        };
        (0..self.group.stored.len()).map(cell).collect::<Result<_>>().map(Some)
    }

    fn size(&self) -> usize {
        self.group.key.bytes.len() + self.group.stored.iter().map(Vec::len).sum::<usize>()
    }
}
