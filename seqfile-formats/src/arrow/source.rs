//! Record batches as a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatchReader};
use seqfile_core::Result;
use seqfile_core::model::{Fields, Value};
use seqfile_core::stream::{BATCH_SIZE, Origin};
use seqfile_table::array::{self, RowError, RowResult};
use seqfile_table::{ColumnSource, Rows, Table, TableBatch};

/// How many bytes of columns go into one batch.
const PIECE_SIZE: usize = 4 * BATCH_SIZE;

/// Record batches as a table, under row numbers. `name` is for errors.
pub fn table_of_arrow(name: &str, batches: impl RecordBatchReader + Send + 'static) -> Result<Table> {
    let rows = array::imported_fields(batches.schema().fields()).and_then(Rows::new);
    let mut count = 0;
    let chunks = batches.map(move |batch| {
        let batch = batch.map_err(array::from_arrow)?;
        let mut chunk = Chunk::new(count, batch.num_rows(), batch.num_columns());
        batch.columns().iter().for_each(|column| array::row_sizes(column, &mut chunk.sizes));
        chunk.columns = batch.columns().iter().cloned().map(Some).collect();
        count += batch.num_rows() as u64;
        Ok(chunk)
    });
    Ok(table(name, rows.map_err(|error| error.in_file(name))?, chunks, None))
}

/// Some rows in another program's arrays.
pub(crate) struct Chunk {
    /// How many rows of the file come before them.
    pub first_row: u64,
    /// A column that is not wanted is `None`.
    pub columns: Vec<Option<ArrayRef>>,
    /// How many bytes each row will take.
    pub sizes: Vec<usize>,
}

impl Chunk {
    pub fn new(first_row: u64, count: usize, width: usize) -> Self {
        Self { first_row, columns: vec![None; width], sizes: vec![0; count] }
    }
}

/// Corrects the imported column at a place.
pub(crate) type Mend = Arc<dyn Fn(usize, ArrayRef) -> RowResult<ArrayRef> + Send + Sync>;

pub(crate) fn table(
    name: &str,
    rows: Rows,
    chunks: impl Iterator<Item = Result<Chunk>> + Send + 'static,
    mend: Option<Mend>,
) -> Table {
    let current = Chunk::new(0, 0, 0);
    let mut source = ChunkSource {
        name: name.into(),
        rows: rows.clone(),
        chunks: Box::new(chunks),
        mend,
        current,
        next: 0,
    };
    rows.table(move || source.read())
}

struct ChunkSource {
    name: Arc<str>,
    rows: Rows,
    chunks: Box<dyn Iterator<Item = Result<Chunk>> + Send>,
    mend: Option<Mend>,
    current: Chunk,
    /// The index of the next row in `current`.
    next: usize,
}

impl ChunkSource {
    fn read(&mut self) -> Result<Option<TableBatch>> {
        while self.next == self.current.sizes.len() {
            let Some(chunk) = self.chunks.next() else { return Ok(None) };
            (self.current, self.next) = (chunk.map_err(|error| error.in_file(&self.name))?, 0);
        }
        let start = self.next;
        let mut size = 0;
        while size < PIECE_SIZE
            && let Some(row_size) = self.current.sizes.get(self.next)
        {
            (size, self.next) = (size + row_size.max(&16), self.next + 1);
        }
        let count = self.next - start;
        let columns = self
            .current
            .columns
            .iter()
            .map(|column| column.as_ref().map(|column| column.slice(start, count)))
            .collect();

        let origin = Origin::new(self.name.clone(), self.current.first_row + start as u64);
        let piece = Piece { fields: self.rows.fields().clone(), columns, size, mend: self.mend.clone() };
        Ok(Some(TableBatch::of_columns(&self.rows, origin, count, piece)))
    }
}

struct Piece {
    fields: Fields,
    columns: Vec<Option<ArrayRef>>,
    size: usize,
    mend: Option<Mend>,
}

impl ColumnSource for Piece {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        let column = |&place: &usize| {
            let field = &self.fields[place];
            let Some(column) = &self.columns[place] else {
                return array::repeat(field.data_type(), &Value::Null, rows.len());
            };
            let imported = array::import(&array::take(column, rows), field.data_type());
            imported
                .and_then(|column| self.mend.iter().try_fold(column, |column, mend| mend(place, column)))
                .map_err(RowError::in_column(field.name()))
        };
        places.iter().map(column).collect()
    }

    fn size(&self) -> usize {
        self.size
    }
}
