//! The cells of a batch of CSV rows, and the columns that are made of them.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use arrow_array::ArrayRef;
use seqfile_classes::json;
use seqfile_core::class::utf8;
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::stream::Excerpt;
use seqfile_core::wording::counted;
use seqfile_core::{Error, Result};
use seqfile_table::array::{RowError, RowResult};
use seqfile_table::decode::{decode_columns, fill_text};
use seqfile_table::{ColumnSource, Rows};

use super::cutter::Row;
use super::{Dialect, TITLE_HINT, spelling};

/// Where a cell's text is, after its quotes and escapes were taken out.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    start: u32,
    end: u32,
    pub is_quoted: bool,
}

impl Cell {
    pub fn text(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }
}

/// Appends the cells of the row at `range`, whose quotes the cutter has checked. They are unescaped in place.
pub(super) fn split(dialect: Dialect, bytes: &mut [u8], range: Range<usize>, cells: &mut Vec<Cell>) {
    let row = &mut bytes[..range.end];
    let mut start = range.start;
    while start <= row.len() {
        let is_quoted = dialect.has_quotes && row.get(start) == Some(&b'"');
        let (text, end) = if is_quoted {
            let end = dialect.closing_quote(row, start + 1).unwrap_or(row.len());
            (start + 1..start + 1 + unescape(&mut row[start + 1..end - 1], dialect.escape), end)
        } else {
            let end = row[start..]
                .iter()
                .position(|&byte| byte == dialect.separator)
                .map_or(row.len(), |length| start + length);
            (start..end, end)
        };
        cells.push(Cell { start: text.start as u32, end: text.end as u32, is_quoted });
        start = end + 1;
    }
}

/// Drops each quote or escape that stands before another byte, and gives the length that is left.
fn unescape(text: &mut [u8], escape: Option<u8>) -> usize {
    let Some(first) = memchr::memchr2(b'"', escape.unwrap_or(b'"'), text) else { return text.len() };
    let mut read = first;
    let mut written = first;
    while read < text.len() {
        read += usize::from(text[read] == b'"' || Some(text[read]) == escape);
        text[written] = text[read];
        (read, written) = (read + 1, written + 1);
    }
    written
}

/// What all batches of a file share.
pub(super) struct Layout {
    pub dialect: Dialect,
    pub rows: Rows,
    pub null: Option<Vec<u8>>,
    pub losses: Losses,
}

/// Some rows as the cutter found them. They are split into cells on the thread that first asks.
pub(super) struct Lines {
    cells: LazyLock<Cells, Box<dyn FnOnce() -> Cells + Send>>,
    /// How many lines past the first each row starts.
    distances: Vec<u32>,
    size: usize,
}

impl Lines {
    pub fn new(layout: Arc<Layout>, bytes: Vec<u8>, rows: Vec<Row>) -> Self {
        let distances = rows.iter().map(|row| (row.line - rows[0].line) as u32).collect();
        let size = bytes.len() + size_of::<Cell>() * bytes.len().min(rows.len() * layout.rows.fields().len());
        Self { cells: LazyLock::new(Box::new(move || Cells::new(layout, bytes, rows))), distances, size }
    }
}

struct Cells {
    layout: Arc<Layout>,
    bytes: Vec<u8>,
    /// Row after row.
    cells: Vec<Cell>,
    /// Where each row starts among them, and where one more would.
    starts: Vec<usize>,
}

impl Cells {
    fn new(layout: Arc<Layout>, mut bytes: Vec<u8>, rows: Vec<Row>) -> Self {
        let mut cells = Vec::with_capacity(bytes.len().min(rows.len() * layout.rows.fields().len()));
        let mut starts = vec![0];
        for row in rows {
            split(layout.dialect, &mut bytes, row.range, &mut cells);
            starts.push(cells.len());
        }
        Self { layout, bytes, cells, starts }
    }

    fn of_row(&self, row: u32) -> &[Cell] {
        &self.cells[self.starts[row as usize]..self.starts[row as usize + 1]]
    }

    /// A cell's text, or `None` if it is null.
    #[inline(always)]
    fn text(&self, cell: Cell, data_type: &Type) -> Option<Excerpt<'_>> {
        let text = cell.text(&self.bytes);
        let is_null = match (data_type, &self.layout.null) {
            (_, Some(word)) if word == text => true,
            (Type::String, word) => text.is_empty() && !cell.is_quoted && word.is_none(),
            (Type::Bytes, _) if cell.is_quoted => false,
            _ => text.trim_ascii_start().is_empty(),
        };
        Excerpt::of(&self.bytes, cell.start as usize..cell.end as usize).filter(|_| !is_null)
    }

    fn read_cell<'a>(&self, text: &'a [u8], field: &Field) -> Result<Value<'a>> {
        let text = utf8(text)?;
        let reader = json::Reader { column: Some(field.name()), losses: &self.layout.losses };
        reader.read_plain(text, field.data_type()).or_else(|error| match spelling::read(text, field.data_type()) {
            Some(value) => Ok(value),
            None if error.column().is_some() => Err(error),
            None => Err(error.suggest("make the column a string, use {null} if this means null, or set such rows aside with {bad_rows}")),
        })
    }
}

impl ColumnSource for Lines {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        let all = &*self.cells;
        let fields = all.layout.rows.fields();
        decode_columns(fields, places, rows.len(), |builders, is_careful| {
            builders.iter_mut().zip(places).try_for_each(|(builder, &place)| {
                let field = &fields[place];
                let cells = rows.iter().map(|&row| {
                    all.text(*all.cells.get(all.starts[row as usize] + place)?, field.data_type())
                });
                fill_text(builder, cells, |_| !is_careful, &|text| all.read_cell(text, field))
                    .map_err(RowError::in_column(field.name()))
            })
        })
    }

    fn check(&self, rows: &[u32]) -> RowResult<()> {
        let all = &*self.cells;
        let width = all.layout.rows.fields().len();
        let Some(row) = rows.iter().position(|&row| all.of_row(row).len() != width) else { return Ok(()) };
        let cells = counted(all.of_row(rows[row]).len() as u64, "cell");
        let error = Error::corrupt(format!(
            "the row has {cells}, but the table has {}",
            counted(width as u64, "column")
        ));
        Err(RowError { row, error: error.suggest("check its quotes and {separator}").suggest(TITLE_HINT) })
    }

    fn stored_cells(&self, row: u32) -> Result<Option<Vec<Vec<u8>>>> {
        Ok(Some(self.cells.of_row(row).iter().map(|cell| cell.text(&self.cells.bytes).to_vec()).collect()))
    }

    fn distance(&self, row: u32) -> u32 {
        self.distances[row as usize]
    }

    fn size(&self) -> usize {
        self.size
    }
}
