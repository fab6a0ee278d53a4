//! Writing records to a table, or to a script that does.

mod loader;
mod script;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use loader::Loader;
use script::Script;
use seqfile_core::model::{Field, Value};
use seqfile_core::storage::Destination;
use seqfile_core::stream::Sink;
use seqfile_core::{Error, Record, Result, Schema};
use seqfile_formats::columns::Columns;

use super::driver::{self, Access};
use super::table::Table;
use super::{Database, Dialect};

/// Where in a database records go. Their columns are those of [`Columns`], and are matched to the table's by name.
#[derive(Debug, Clone)]
pub struct Export {
    table: String,
    names: Vec<String>,
    create: bool,
    key: Vec<String>,
}

impl Export {
    /// Adds rows to this table: `NAME` or `SCHEMA.NAME`.
    pub fn table(name: impl Into<String>) -> Self {
        Self { table: name.into(), names: Vec::new(), create: false, key: Vec::new() }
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

    /// Connects and starts a transaction, which the sink's `finish` commits.
    pub fn open(&self, database: &Database, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        let start = || {
            let connection =
                driver::connect(database, if self.create { Access::Create } else { Access::Write })?;
            let (table, cells) = self.plan(connection.dialect(), schema)?;
            Loader::start(database.to_string(), connection, table, cells, self.create)
        };
        Ok(Box::new(start().map_err(|error| error.in_file(database))?))
    }

    /// Writes the statements for the database's own client to `destination`, and connects to nothing.
    pub fn script(
        &self,
        database: &Database,
        schema: &Arc<Schema>,
        destination: impl Into<Destination>,
    ) -> Result<Box<dyn Sink>> {
        let dialect = database.known_dialect()?;
        let dialect =
            dialect.ok_or_else(|| Error::usage("an odbc: URL does not tell its SQL; use --dialect"))?;
        let (table, cells) = self.plan(dialect, schema)?;
        Ok(Box::new(Script::start(destination.into().file()?, &table, cells, self.create)?))
    }

    fn plan(&self, dialect: Dialect, schema: &Arc<Schema>) -> Result<(Table, Cells)> {
        let columns = Columns::new(schema);
        let mut fields = columns.fields().clone();

        if !self.names.is_empty() {
            if self.names.len() != fields.len() {
                let own: Vec<_> = fields.iter().map(Field::name).collect();
                return Err(Error::usage(format!(
                    "--column-names needs one name for each of {:.400}",
                    own.join(", ")
                )));
            }
            let rename = |(name, field): (&String, &Field)| Field::new(name, field.data_type().clone());
            fields = self.names.iter().zip(fields.iter()).map(rename).collect();
        }

        let cells = Cells { columns, warns_of_empty: AtomicBool::new(dialect == Dialect::Oracle) };
        Ok((Table::new(dialect, &self.table, fields, &self.key)?, cells))
    }
}

/// The columns of records, with whatever is nested as JSON text.
struct Cells {
    columns: Columns,
    warns_of_empty: AtomicBool,
}

impl Cells {
    fn for_each(
        &self,
        record: Record<'_>,
        mut visit: impl FnMut(usize, &Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let fields = self.columns.fields();
        self.columns.for_each(record, |place, value| {
            if self.warns_of_empty.load(Ordering::Relaxed) && is_empty(&value) {
                self.warn_of_empty(&fields[place]);
            }
            if !fields[place].data_type().is_nested() || matches!(value, Value::Null) {
                return visit(place, &value);
            }

            let mut json = Vec::new();
            value.write_json(&mut json);
            visit(place, &Value::String(str::from_utf8(&json).map_err(Error::value)?.into()))
        })
    }

    fn warn_of_empty(&self, field: &Field) {
        if self.warns_of_empty.swap(false, Ordering::Relaxed) {
            log::warn!("Oracle stores empty values as NULL, such as one in the column {}", field.name());
        }
    }
}

fn is_empty(value: &Value<'_>) -> bool {
    matches!(value, Value::String(text) if text.is_empty())
        || matches!(value, Value::Bytes(bytes) if bytes.is_empty())
}
