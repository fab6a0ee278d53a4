//! Sending batches to a table within one transaction.
//!
//! A bulk path seldom says which row it refused. So the rows since the last savepoint are kept: after a refusal
//! they are sent again, and then ever smaller parts of the refused batch, until one row is left.

use std::sync::Arc;

use seqfile_core::stream::{Origin, Place};
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_table::array::RowResult;
use seqfile_table::{TableBatch, TableSink, sink};

use super::cells::Row;
use super::generated::Generated;
use super::{Cells, sequences};
use crate::sql::Dialect;
use crate::sql::driver::{Connection, Encode};
use crate::sql::packed::Packed;
use crate::sql::table::Table;

/// Savepoints are this far apart, because many in one transaction slow a whole PostgreSQL server down.
const BYTES_PER_SAVEPOINT: usize = 16 << 20;

pub(super) struct Loader {
    name: String,
    encoder: Arc<Encoder>,
    /// It is dropped at the first failure, which rolls everything back.
    load: Option<Load>,
}

impl Loader {
    pub fn start(
        name: String,
        mut connection: Box<dyn Connection>,
        table: Table,
        cells: Cells,
        generated: Option<Generated>,
        create: bool,
    ) -> Result<Self> {
        connection.begin_load(&table, create)?;

        // Some of the databases behind ODBC spell it otherwise, or have none.
        let has_savepoints = match connection.execute("SAVEPOINT seqtool") {
            Err(_) if table.dialect == Dialect::Ansi => false,
            outcome => outcome.map(|()| true)?,
        };
        let left_out = generated.as_ref().map(|generated| generated.places.clone()).unwrap_or_default();
        let encoder =
            Arc::new(Encoder { cells, left_out, dialect: table.dialect, encode: connection.encoder() });
        let load =
            Load { connection, table, generated, has_savepoints, unsaved: Vec::new(), unsaved_size: 0 };
        Ok(Self { name, encoder, load: Some(load) })
    }

    fn take_load(&mut self) -> Result<Load> {
        self.load.take().ok_or_else(|| Error::new(ErrorKind::Io, "the export has failed").in_file(&self.name))
    }
}

impl TableSink for Loader {
    type Encoded = Encoded;

    fn encoder(&self) -> sink::Encoder<Encoded> {
        let encoder = self.encoder.clone();
        Arc::new(move |batch| encoder.encode(batch))
    }

    fn append(&mut self, Encoded { rows, whole_rows, origin, places }: Encoded) -> Result<()> {
        if places.is_empty() {
            return Ok(());
        }
        let mut load = self.take_load()?;

        if let Err(error) = load.connection.insert(&load.table, &rows.rows()) {
            if error.kind() != ErrorKind::Value {
                return Err(error.hint("nothing was exported").in_file(&self.name));
            }
            let (index, error) = match load.find_refused(&rows.rows()) {
                Ok(Some((index, error))) => (index, error.context(format_args!("{} refused it", self.name))),
                _ if places.len() == 1 => (0, error.context(format_args!("{} refused it", self.name))),
                _ => {
                    let suspects = format!("one of the {} records from here on", places.len());
                    (0, error.context(format_args!("{} refused {suspects}", self.name)))
                }
            };
            return Err(origin.locate_record(error.hint("nothing was exported"), places[index]));
        }

        if let Some(generated) = &load.generated {
            let outcome = load.connection.insert(&generated.records, &whole_rows.rows());
            outcome.map_err(|error| error.hint("nothing was exported").in_file(&self.name))?;
        }
        load.remember(rows).map_err(|error| error.in_file(&self.name))?;
        self.load = Some(load);
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let mut load = self.take_load()?;
        load.complete().map_err(|error| error.hint("nothing was exported").in_file(&self.name))?;
        load.connection.commit().map_err(|error| match error.kind() {
            ErrorKind::Value => error.hint("nothing was exported").in_file(&self.name),
            _ => {
                error.hint("the table holds all the rows or none; look before you retry").in_file(&self.name)
            }
        })
    }
}

struct Load {
    connection: Box<dyn Connection>,
    table: Table,
    generated: Option<Generated>,
    has_savepoints: bool,
    /// What was sent since the savepoint.
    unsaved: Vec<Packed>,
    unsaved_size: usize,
}

impl Load {
    /// What is left to do when all rows are in.
    fn complete(&mut self) -> Result<()> {
        if let Some(generated) = &self.generated {
            generated.check(&mut *self.connection, &self.table)?;
        }
        let Some(statement) = sequences::advance(&self.table)? else { return Ok(()) };
        self.connection.execute(&statement).map_err(|error| match error.kind() {
            ErrorKind::Value => error
                .context("cannot move a column's sequence past the new rows")
                .suggest("grant SELECT and UPDATE on it, or leave the column out with {select}"),
            _ => error,
        })
    }

    fn remember(&mut self, rows: Packed) -> Result<()> {
        if self.has_savepoints {
            self.unsaved_size += rows.size();
            self.unsaved.push(rows);
        }
        if self.unsaved_size >= BYTES_PER_SAVEPOINT { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> Result<()> {
        (self.unsaved, self.unsaved_size) = (Vec::new(), 0);
        // Oracle has no RELEASE; there a savepoint replaces the one of the same name.
        if !matches!(self.table.dialect, Dialect::Oracle | Dialect::Ansi) {
            self.connection.execute("RELEASE SAVEPOINT seqtool")?;
        }
        self.connection.execute("SAVEPOINT seqtool")
    }

    fn roll_back(&mut self) -> Result<()> {
        self.connection.execute("ROLLBACK TO SAVEPOINT seqtool")
    }

    /// The index of the first of `rows` that is refused, and why. There is none if the refusal does not recur.
    fn find_refused(&mut self, rows: &[&[u8]]) -> Result<Option<(usize, Error)>> {
        self.roll_back()?;
        for earlier in std::mem::take(&mut self.unsaved) {
            self.connection.insert(&self.table, &earlier.rows())?;
        }

        let mut start = 0;
        let mut end = rows.len();
        while start < end {
            self.save()?;
            let middle = (start + end).div_ceil(2);
            match self.connection.insert(&self.table, &rows[start..middle]) {
                Ok(()) => start = middle,
                Err(error) if error.kind() != ErrorKind::Value => return Err(error),
                Err(error) if middle == start + 1 => return Ok(Some((start, error))),
                Err(_) => {
                    self.roll_back()?;
                    end = middle;
                }
            }
        }
        Ok(None)
    }
}

#[derive(Default)]
pub(super) struct Encoded {
    origin: Origin,
    places: Vec<Place>,
    rows: Packed,
    /// The same with their generated columns, if there are any.
    whole_rows: Packed,
}

struct Encoder {
    cells: Cells,
    /// The places of the generated columns.
    left_out: Vec<usize>,
    dialect: Dialect,
    encode: Encode,
}

impl Encoder {
    fn push(&self, row: &Row<'_>, left_out: &[usize], rows: &mut Packed) -> Result<()> {
        rows.push(|out| {
            row.for_each(|place, value| {
                if left_out.contains(&place) { Ok(()) } else { (self.encode)(self.dialect, value, out) }
            })
        })
    }

    fn encode(&self, batch: &mut TableBatch) -> RowResult<Encoded> {
        let places = (0..batch.len()).map(|index| batch.place(index)).collect();
        let mut encoded = Encoded { origin: batch.origin().clone(), places, ..Encoded::default() };
        self.cells.for_each_row(batch, |row| {
            if !self.left_out.is_empty() {
                self.push(&row, &[], &mut encoded.whole_rows)?;
            }
            self.push(&row, &self.left_out, &mut encoded.rows)
        })?;
        Ok(encoded)
    }
}
