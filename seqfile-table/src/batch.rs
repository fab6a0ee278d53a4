//! Some rows of a table. Each column is made once, when it is first asked for.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::loss::{BadRow, Losses, Stored};
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Batch, Origin, Place};
use seqfile_core::{Error, Result, Schema};

use crate::array::{self, RowResult, View};
use crate::decode::{self, Undecoded};
use crate::rows::{Keys, Rows};
use crate::schema::TableSchema;
use crate::spares::Lent;

/// The rows of one batch as a table's format holds them, from which any column can be made.
///
/// Its methods are given the rows that are still wanted, in order, and an error has an index into those.
pub trait ColumnSource: Send + Sync + 'static {
    /// The columns at `places`, which rise, with a value for each of `rows`.
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>>;

    /// Finds what is wrong with a row whichever of its columns are read, such as a cell too many.
    fn check(&self, _rows: &[u32]) -> RowResult<()> {
        Ok(())
    }

    /// The cells of a row as the file has them, if they are text or bytes.
    fn stored_cells(&self, _row: u32) -> Result<Option<Vec<Vec<u8>>>> {
        Ok(None)
    }

    /// How many bytes or lines past the batch's origin a row starts.
    fn distance(&self, _row: u32) -> u32 {
        0
    }

    /// About how much memory it holds.
    fn size(&self) -> usize;
}

/// Some rows of a table, each with its place in its file.
#[derive(Clone)]
pub struct TableBatch {
    /// What the rows are as records. The files of one table may differ in that.
    schema: Arc<Schema>,
    pub(crate) keys: Keys,
    /// It stays when the columns are replaced, for errors and for rows that are set aside.
    source: Arc<Source>,
    /// Those of the source's rows that were not dropped.
    rows: Vec<u32>,
    /// The columns of the value that were made so far, for just those rows.
    ready: Vec<Option<ArrayRef>>,
    is_replaced: bool,
    /// Whether records have yet to be searched for fields that have no column.
    may_have_extras: bool,
}

#[allow(clippy::large_enum_variant, reason = "it is only ever in an `Arc`")]
enum Source {
    Records(Lent),
    Columns { origin: Origin, fields: Fields, columns: Box<dyn ColumnSource> },
}

impl TableBatch {
    /// The rows of records that have no deferred work left.
    pub fn of_records(records: Batch) -> Self {
        Self::of_lent(records.into())
    }

    pub(crate) fn of_lent(records: Lent) -> Self {
        Self::new(records.schema().clone(), Keys::OfRecords, records.len(), Source::Records(records))
    }

    /// `count` such `rows`, whose columns are not read yet.
    pub fn of_columns(rows: &Rows, origin: Origin, count: usize, columns: impl ColumnSource) -> Self {
        let source = Source::Columns { origin, fields: rows.fields().clone(), columns: Box::new(columns) };
        Self::new(rows.schema().clone(), rows.keys().cloned().unwrap_or(Keys::Numbers), count, source)
    }

    fn new(schema: Arc<Schema>, keys: Keys, count: usize, source: Source) -> Self {
        Self {
            schema,
            keys,
            may_have_extras: matches!(source, Source::Records(_)),
            source: Arc::new(source),
            rows: (0..count as u32).collect(),
            ready: Vec::new(),
            is_replaced: false,
        }
    }

    /// What the rows are as records, with their partition and where their losses go.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Gives the same rows another partition, metadata or place for losses.
    pub fn set_schema(&mut self, schema: Arc<Schema>) {
        self.schema = schema;
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows, as after a filter that kept none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Where the rows come from.
    pub fn origin(&self) -> &Origin {
        match &*self.source {
            Source::Records(records) => records.origin(),
            Source::Columns { origin, .. } => origin,
        }
    }

    /// Where the row at `index` is, from there.
    #[inline]
    pub fn place(&self, index: usize) -> Place {
        let row = self.rows[index];
        match &*self.source {
            Source::Records(records) => records.place(row as usize),
            Source::Columns { columns, .. } => Place { index: row, distance: columns.distance(row) },
        }
    }

    /// How many rows came before the one at `index` in its file or split, dropped ones included.
    pub fn number(&self, index: usize) -> u64 {
        self.origin().number(self.place(index))
    }

    /// Adds to `error` the file, place and number of the row at `index`.
    pub fn locate(&self, index: usize, error: Error) -> Error {
        self.origin().locate_record(error, self.place(index))
    }

    /// The columns at `places` of `schema`, which is the table's or has a place for all that these rows hold.
    pub fn columns(&mut self, schema: &TableSchema, places: &[usize]) -> RowResult<Vec<ArrayRef>> {
        schema.read(self, places)
    }

    /// All columns of `schema`.
    pub fn all_columns(&mut self, schema: &TableSchema) -> RowResult<Vec<ArrayRef>> {
        schema.read(self, &schema.all())
    }

    /// Makes them such `rows`, with an array for each of their fields.
    pub fn replace(&mut self, rows: &Rows, arrays: Vec<ArrayRef>) {
        self.schema = rows.schema().clone();
        if let Some(keys) = rows.keys() {
            self.keys = keys.clone();
        }
        self.ready = arrays.into_iter().map(Some).collect();
        self.is_replaced = true;
        self.may_have_extras = false;
    }

    /// The rows at `indexes`, which rise.
    pub fn select(&self, indexes: &[u32]) -> Self {
        let take = |column: &Option<ArrayRef>| column.as_ref().map(|column| array::take(column, indexes));
        Self {
            schema: self.schema.clone(),
            keys: self.keys.clone(),
            source: self.source.clone(),
            rows: indexes.iter().map(|&index| self.rows[index as usize]).collect(),
            ready: self.ready.iter().map(take).collect(),
            ..*self
        }
    }

    /// Keeps the rows whose indexes `keep` says so for.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let mut indexes = vec![0; self.len()];
        let mut kept = 0;
        for index in 0..self.len() {
            indexes[kept] = index as u32;
            kept += usize::from(keep(index));
        }
        if kept < self.len() {
            *self = self.select(&indexes[..kept]);
        }
    }

    /// Keeps only the first `count` rows.
    pub fn truncate(&mut self, count: usize) {
        self.retain(|index| index < count);
    }

    /// Reads every column that a format holds, so that parts of the batch need not each do that.
    pub fn load(&mut self) -> RowResult<()> {
        match (self.undecoded(), self.schema.value().data_type()) {
            (None, Type::Row(fields)) => self.value_columns(&Vec::from_iter(0..fields.len()), true).map(drop),
            _ => Ok(()),
        }
    }

    /// About how many bytes each row takes.
    pub fn row_sizes(&mut self) -> RowResult<Vec<usize>> {
        if let Some(records) = self.undecoded() {
            return Ok(records.iter().map(|record| record.key().len() + record.value().len()).collect());
        }
        self.load()?;
        let mut sizes = vec![0; self.len()];
        self.ready.iter().flatten().for_each(|column| array::row_sizes(column, &mut sizes));
        Ok(sizes)
    }

    /// The records that the rows were decoded from, if they were, and still say the same.
    pub fn undecoded(&self) -> Option<Undecoded<'_>> {
        self.records().filter(|_| !self.is_replaced)
    }

    /// The records that the rows started as.
    pub(crate) fn records(&self) -> Option<Undecoded<'_>> {
        let Source::Records(batch) = &*self.source else { return None };
        Some(Undecoded { batch, rows: &self.rows, schema: &self.schema })
    }

    /// The [undecoded](Self::undecoded) records themselves, unless another batch shares them. It leaves none.
    pub(crate) fn take_records(&mut self) -> Option<Lent> {
        let Source::Records(records) = Arc::get_mut(&mut self.source).filter(|_| !self.is_replaced)? else {
            return None;
        };
        let mut records = std::mem::replace(records, Batch::new().into());
        let mut rows = std::mem::take(&mut self.rows).into_iter().peekable();
        records.retain_indexes(|index| rows.next_if_eq(&(index as u32)).is_some());
        records.set_schema(&self.schema);
        self.ready.clear();
        Some(records)
    }

    /// The columns at `places` of values that are [tabular](crate::is_tabular). If they stand for the whole row, a
    /// field that has no column is a loss.
    pub(crate) fn value_columns(&mut self, places: &[usize], is_whole: bool) -> RowResult<Vec<ArrayRef>> {
        let is_missing = |&place: &usize| self.ready.get(place).is_none_or(Option::is_none);
        let mut missing: Vec<_> = places.iter().copied().filter(is_missing).collect();
        missing.sort_unstable();
        missing.dedup();

        let seeks_extras = is_whole && self.may_have_extras;
        if seeks_extras || !missing.is_empty() {
            let made = match &*self.source {
                Source::Columns { columns, .. } => columns.read(&missing, &self.rows)?,
                Source::Records(batch) => {
                    let records = Undecoded { batch, rows: &self.rows, schema: &self.schema };
                    decode::rows(&records, &missing, seeks_extras)?
                }
            };
            self.may_have_extras &= !is_whole;
            self.ready.resize(self.ready.len().max(missing.last().map_or(0, |last| last + 1)), None);
            for (place, array) in missing.into_iter().zip(made) {
                self.ready[place] = Some(array);
            }
        }
        Ok(places.iter().filter_map(|&place| self.ready[place].clone()).collect())
    }

    pub(crate) fn check(&mut self) -> RowResult<()> {
        match &*self.source {
            Source::Columns { columns, .. } => columns.check(&self.rows),
            Source::Records(_) => Ok(()),
        }
    }

    /// The row at `index` as its file has it, to be set aside because of `error`.
    pub(crate) fn bad_row(&self, index: usize, error: Error, losses: &Losses) -> Result<BadRow> {
        let row = self.rows[index];
        let stored = match &*self.source {
            Source::Records(records) => Stored::of_record(records.get(row as usize))?,
            Source::Columns { fields, columns, .. } => match columns.stored_cells(row)? {
                Some(cells) => Stored::Cells(cells),
                None => {
                    let arrays = columns.read(&Vec::from_iter(0..fields.len()), &[row]);
                    let arrays = arrays.map_err(|failed| self.locate(index, failed.error))?;
                    let values =
                        View::all(&arrays, fields).iter().map(|view| view.value(0).into_owned()).collect();
                    Stored::Row(Value::Row(fields.clone(), values))
                }
            },
        };
        Ok(losses.bad_row(self.origin(), self.place(index), error, stored))
    }

    /// About how much memory it holds.
    pub(crate) fn weight(&self) -> usize {
        let source = match &*self.source {
            Source::Records(records) => records.weight(),
            Source::Columns { columns, .. } => columns.size(),
        };
        source + self.size_of_columns()
    }

    /// How much memory the columns hold that were made so far.
    pub(crate) fn size_of_columns(&self) -> usize {
        self.ready.iter().flatten().map(|column| array::size(std::slice::from_ref(column))).sum()
    }
}

seqfile_core::debug_by_name!(TableBatch);
