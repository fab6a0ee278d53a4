//! A file that has columns of its own, as the rows of its Hive table.

use std::sync::Arc;

use arrow_array::{ArrayRef, new_null_array};
use seqfile_classes::hive::{Conversion, HiveType, Matching};
use seqfile_core::Result;
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Field, Fields, Type};
use seqfile_table::array::{self, RowError, RowResult, View};
use seqfile_table::scan::{Bounds, Condition, Scan};
use seqfile_table::{Rows, Sides, Table};

/// What a table asks of its files.
#[derive(Debug, Clone)]
pub struct Conforming {
    /// The table's columns, as one struct.
    pub row: HiveType,
    /// How the files' columns are paired with those.
    pub matching: Matching,
    pub conversion: Conversion,
    /// What the job wants of the table.
    pub scan: Scan,
}

impl Conforming {
    fn fields(&self) -> Fields {
        if let Type::Row(fields) = self.row.data_type() { fields.clone() } else { Fields::default() }
    }

    /// What to ask of a file whose columns are not yet known.
    pub fn scan_of_file(&self) -> Scan {
        Scan {
            columns: self.scan.columns.clone().filter(|_| self.matching == Matching::ByName),
            condition: self.scan.condition.as_ref().map(|_| Arc::new(self.clone()) as _),
            limit: self.scan.limit,
        }
    }

    /// What to ask of a file that has the columns `stored`.
    pub fn scan_of_columns(&self, stored: &[Field]) -> Scan {
        let fields = self.fields();
        let paired = fields.iter().zip(self.matching.places(&fields, stored));
        let wanted = paired.filter(|(field, _)| self.scan.wants(field)).filter_map(|(_, place)| place);
        let names = wanted.map(|place| stored[place].name().to_owned()).collect();
        Scan { columns: self.scan.columns.is_some().then_some(names), ..self.scan_of_file() }
    }

    /// The rows of `table`, which was opened with [`scan_of_file`](Self::scan_of_file), in the table's columns.
    pub fn apply(self, table: Table, losses: &Losses) -> Result<Table> {
        let columns = table.schema().sides(Sides::Values).picked();
        let fields = self.fields();
        let stored = columns.fields().clone();
        let paired = self.matching.places(&fields, &stored);
        let extras =
            (0..stored.len()).filter(|&place| self.scan.columns.is_none() && !paired.contains(&Some(place)));
        let extras: Vec<_> = extras.collect();
        let places: Vec<_> = fields
            .iter()
            .zip(paired)
            .map(|(field, place)| place.filter(|_| self.scan.wants(field)))
            .collect();
        let read: Vec<_> = extras.iter().chain(places.iter().flatten()).copied().collect();

        let rows = Rows::new(fields.clone())?;
        let losses = losses.clone();
        Ok(table.project(rows, move |batch| {
            let mut arrays = batch.columns(&columns, &read)?.into_iter();
            for (&place, array) in extras.iter().zip(&mut arrays) {
                report_extra(&stored[place], &array, &losses)?;
            }
            let column = |((field, wanted), place): ((&Field, &HiveType), &Option<usize>)| match place
                .and_then(|place| Some((stored[place].data_type(), arrays.next()?)))
            {
                Some((own, array)) => self.convert(&array, own, field.name(), wanted, &losses),
                None => Ok(new_null_array(&array::arrow_type(field.data_type()), batch.len())),
            };
            fields.iter().zip(self.row.parts()).zip(&places).map(column).collect()
        }))
    }

    fn convert(
        &self,
        array: &ArrayRef,
        own: &Type,
        name: &str,
        wanted: &HiveType,
        losses: &Losses,
    ) -> RowResult<ArrayRef> {
        if Conversion::is_needless(wanted, own) {
            return Ok(array.clone());
        }
        let view = View::new(array, own);
        array::build(wanted.data_type(), array.len(), |row| {
            self.conversion.value(wanted, view.value(row), name, losses)
        })
    }
}

/// A file's statistics speak for a column of the table only where its values need no conversion.
impl Condition for Conforming {
    fn may_hold(&self, stored: &[Field], bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        let fields = self.fields();
        let types = self.row.parts();
        let places = self.matching.places(&fields, stored);
        self.scan.may_want(&fields, &|column| {
            let place = places[column]?;
            bounds(place).filter(|_| Conversion::is_needless(types[column], stored[place].data_type()))
        })
    }
}

fn report_extra(field: &Field, array: &ArrayRef, losses: &Losses) -> RowResult<()> {
    let view = View::new(array, field.data_type());
    for row in (0..array.len()).filter(|&row| !view.is_null(row)) {
        let mut text = Vec::new();
        view.write_plain(row, &mut text);
        let cause = format_args!("{} is in a column that the file has and the table does not", Shown(&text));
        losses.report(LossKind::Extra, field.name(), cause).map_err(RowError::at(row))?;
    }
    Ok(())
}
