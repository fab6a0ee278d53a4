//! Writing records to a table, or to a script that does.

mod affinity;
mod array;
mod cells;
mod existing;
mod fit;
mod generated;
mod holds;
mod loader;
mod members;
mod number;
mod script;
mod sequences;
mod spelling;
mod time;

use std::sync::Arc;

use cells::Cells;
use fit::Text;
use loader::Loader;
use members::Members;
use script::Script;
use seqfile_core::model::{Field, Type};
use seqfile_core::storage::Destination;
use seqfile_core::wording::worded;
use seqfile_core::{Error, Record, Result, Schema};
use seqfile_table::{Sides, Stream, TableSchema};

use super::driver::{self, Access};
use super::table::Table;
use super::{Database, Dialect};

/// Where in a database records go. Their columns are those of a [`TableSchema`], and are matched to the table's by name.
///
/// A value that its column would round, cut or otherwise change is an error, after which nothing is stored.
#[derive(Debug, Clone)]
pub struct Export {
    table: String,
    names: Vec<String>,
    create: bool,
    key: Vec<String>,
    sides: Sides,
    text: Text,
}

impl Export {
    /// Adds rows to this table: `NAME` or `SCHEMA.NAME`.
    pub fn table(name: impl Into<String>) -> Self {
        Self {
            table: name.into(),
            names: Vec::new(),
            create: false,
            key: Vec::new(),
            sides: Sides::Both,
            text: Text::Typed,
        }
    }

    /// Gives the table's name for each of the records' columns, in their order.
    pub fn column_names(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether to make the table, which then must not exist yet.
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// Lets a record replace the row with the same values in these columns, which must be a unique key.
    pub fn upsert(self, key: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { key: key.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether to leave the records' keys out.
    pub fn values_only(self, is_so: bool) -> Self {
        Self { sides: if is_so { Sides::Values } else { Sides::Both }, ..self }
    }

    /// Says that the records' strings are cells of CSV, to be read as the types of an existing table's columns.
    pub fn csv_cells(self, are_cells: bool) -> Self {
        Self { text: if are_cells { Text::Csv } else { Text::Typed }, ..self }
    }

    /// Writes all records of `source` in one transaction, and gives their number.
    ///
    /// If the values are JSON objects, and the members of the first all name columns of an existing table, each
    /// member goes to its column.
    pub fn run(&self, database: &Database, source: impl Into<Stream>) -> Result<u64> {
        let source = source.into();
        let schema = source.schema().clone();
        let start = |first| self.start(database, &schema, first).map_err(|error| error.in_file(database));
        if self.create || matches!(schema.value().data_type(), Type::Row(_)) {
            return source.into_table().write_to(Box::new(start(None)?));
        }

        let mut rest = source.into_table().batches();
        let Some(first) =
            rest.find(|batch| !batch.as_ref().is_ok_and(|batch| batch.is_empty())).transpose()?
        else {
            // Without a record, lines of JSON have no columns to compare with the table's.
            let mut connection =
                driver::connect(database, Access::Write).map_err(|error| error.in_file(database))?;
            let columns = existing::column_names(&mut *connection, &self.table);
            return columns.map(|_| 0).map_err(|error| error.in_file(database));
        };

        let may_be_row = self.names.is_empty() && schema.value().data_type() == Type::Any;
        let loader = start(first.undecoded().filter(|_| may_be_row).map(|records| records.get(0)))?;
        seqfile_table::Table::new(&schema, std::iter::once(Ok(first.clone())).chain(rest))
            .write_to(Box::new(loader))
    }

    /// Writes the statements for the database's own client to `destination`, and connects to nothing. It gives the
    /// number of records.
    pub fn script(
        &self,
        database: &Database,
        source: impl Into<Stream>,
        destination: impl Into<Destination>,
    ) -> Result<u64> {
        let rows = source.into().into_table();
        let dialect = database.known_dialect()?;
        let dialect = dialect
            .ok_or_else(|| Error::usage("an odbc: URL does not tell its SQL").suggest("use {dialect}"))?;
        let (table, cells) =
            self.plan(dialect, rows.schema().sides(self.sides).warning_of_unknown_classes(), None)?;
        rows.write_to(Box::new(Script::start(destination.into().file()?, table, cells, self.create)?))
    }

    fn start(&self, database: &Database, schema: &Arc<Schema>, first: Option<Record<'_>>) -> Result<Loader> {
        let mut connection =
            driver::connect(database, if self.create { Access::Create } else { Access::Write })?;
        let dialect = connection.dialect();
        let columns = TableSchema::of_sides(schema, self.sides).warning_of_unknown_classes();
        dialect.write_settings().iter().try_for_each(|statement| connection.execute(statement))?;

        // A record that cannot be read is reported later, with its place.
        let members = match first.and_then(|record| columns.row(record).ok()) {
            Some(row) => {
                Members::find(columns.fields(), &row, &existing::column_names(&mut *connection, &self.table)?)
            }
            None => None,
        };
        let text = if members.is_some() { Text::Json } else { self.text };
        let (mut table, mut cells) = self.plan(dialect, columns, members)?;
        let mut generated = None;
        if !self.create {
            let fits;
            (fits, generated) = existing::adapt(&mut *connection, &self.table, &mut table, text)?;
            cells = cells.fitted(fits);
        }
        Loader::start(database.to_string(), connection, table, cells, generated, self.create)
    }

    fn plan(
        &self,
        dialect: Dialect,
        columns: TableSchema,
        members: Option<Members>,
    ) -> Result<(Table, Cells)> {
        let mut fields = members.as_ref().map_or(columns.fields(), |members| &members.fields).clone();

        if !self.names.is_empty() {
            if self.names.len() != fields.len() {
                let own: Vec<_> = fields.iter().map(Field::name).collect();
                let rule = worded("{column_names} needs one name for each of");
                return Err(Error::usage(format!("{rule} {:.400}", own.join(", "))));
            }
            let rename = |(name, field): (&String, &Field)| Field::new(name, field.data_type().clone());
            fields = self.names.iter().zip(fields.iter()).map(rename).collect();
        }

        let table = Table::new(dialect, &self.table, fields, &self.key)?;
        let cells = Cells::new(columns, members, &table);
        if self.create {
            table.warn_of_text_decimals();
        }
        Ok((table, cells))
    }
}
