//! Records as the values that go into a table's columns.

use seqfile_core::Result;
use seqfile_core::model::Value;
use seqfile_table::array::{RowResult, View, each_row};
use seqfile_table::{TableBatch, TableSchema};

use super::fit::Fit;
use super::members::Members;
use super::spelling::Keys;
use crate::sql::table::Table;

pub(super) struct Cells {
    columns: TableSchema,
    members: Option<Members>,
    /// One for each of the records' fields.
    fits: Vec<Fit>,
}

/// One record, on its way to its cells.
pub(super) struct Row<'a> {
    cells: &'a Cells,
    values: &'a [Value<'a>],
    /// How many records came before it in its file.
    number: u64,
}

impl Cells {
    /// Cells for a `table` whose columns have the records' own types.
    pub fn new(columns: TableSchema, members: Option<Members>, table: &Table) -> Self {
        let fit = |(place, field)| {
            let fit = Fit::own(field, table.dialect);
            if table.key.contains(&place) { fit.of_key(Keys::AsWeSpell) } else { fit }
        };
        Self { columns, members, fits: table.fields.iter().enumerate().map(fit).collect() }
    }

    /// The same cells for a table with other types.
    pub fn fitted(self, fits: Vec<Fit>) -> Self {
        Self { fits, ..self }
    }

    /// Calls `visit` with each row.
    pub fn for_each_row(
        &self,
        batch: &mut TableBatch,
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> RowResult<()> {
        let arrays = batch.all_columns(&self.columns)?;
        let views = View::all(&arrays, self.columns.fields());
        let mut values = Vec::new();
        each_row(batch.len(), |row| {
            values.clear();
            values.extend(views.iter().map(|view| view.value(row)));
            visit(Row { cells: self, values: &values, number: batch.number(row) })
        })
    }
}

impl Row<'_> {
    /// Calls `visit` with the place of each field, and a value that is not nested.
    pub fn for_each(&self, mut visit: impl FnMut(usize, &Value<'_>) -> Result<()>) -> Result<()> {
        let put = |(place, value): (usize, Value<'_>)| {
            let fit = &self.cells.fits[place];
            let outcome = fit.apply(value).and_then(|value| visit(place, &value));
            outcome.map_err(|error| error.context(format_args!("column {}", fit.name())))
        };
        match &self.cells.members {
            Some(members) => {
                members.spread(self.values, self.number)?.into_iter().enumerate().try_for_each(put)
            }
            None => self.values.iter().cloned().enumerate().try_for_each(put),
        }
    }
}
