//! Reading a table or a query.

mod plan;
mod source;
mod whole;

use plan::Selection;
use seqfile_core::{Error, Result};
use seqfile_table::key::Key;
use seqfile_table::{Rows, Table};
use source::SqlSource;

use super::Database;
use super::driver::{self, Access, Snapshot};

/// Each split is a connection and a thread.
const MOST_SPLITS: usize = 128;

/// What to read from a database. Names are quoted, so their letter case counts where it does for the database.
#[derive(Debug, Clone)]
pub struct Import {
    subject: Subject,
    columns: Vec<String>,
    condition: Option<String>,
    key: Option<String>,
    splitting: Option<(Splitting, usize)>,
    count_query: Option<String>,
}

#[derive(Debug, Clone)]
enum Subject {
    Table(String),
    Query(String),
}

#[derive(Debug, Clone)]
enum Splitting {
    KeyRanges(String),
    RowRanges(Vec<String>),
}

impl Import {
    /// Reads a table or a view: `NAME` or `SCHEMA.NAME`.
    pub fn table(name: impl Into<String>) -> Self {
        Self::new(Subject::Table(name.into()))
    }

    /// Reads the rows of a query, which runs in a read-only transaction where the database has them.
    pub fn query(sql: impl Into<String>) -> Self {
        Self::new(Subject::Query(sql.into()))
    }

    fn new(subject: Subject) -> Self {
        Self { subject, columns: Vec::new(), condition: None, key: None, splitting: None, count_query: None }
    }

    /// Reads only these columns.
    pub fn columns(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { columns: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Reads only the rows that meet this condition. It is SQL, and goes to the database as it stands.
    pub fn condition(self, sql: impl Into<String>) -> Self {
        Self { condition: Some(sql.into()), ..self }
    }

    /// Makes this column the records' key, instead of the row number.
    pub fn key(self, column: impl Into<String>) -> Self {
        Self { key: Some(column.into()), ..self }
    }

    /// Reads up to `splits` ranges of a column at once, each with about as many rows. Their batches take turns.
    ///
    /// Where connections cannot share a snapshot, one reads everything.
    pub fn split_by(self, column: impl Into<String>, splits: usize) -> Self {
        Self { splitting: Some((Splitting::KeyRanges(column.into()), splits)), ..self }
    }

    /// Reads up to `splits` ranges of rows at once, as DBInputFormat does. No two rows may tie in `order`.
    pub fn split_rows(self, order: impl IntoIterator<Item: Into<String>>, splits: usize) -> Self {
        let order = order.into_iter().map(Into::into).collect();
        Self { splitting: Some((Splitting::RowRanges(order), splits)), ..self }
    }

    /// Sizes the splits by the number that this query gives. A wrong number only makes them uneven.
    pub fn count_query(self, sql: impl Into<String>) -> Self {
        Self { count_query: Some(sql.into()), ..self }
    }

    /// Connects, and starts reading.
    pub fn open(&self, database: &Database) -> Result<Table> {
        if self.splitting.as_ref().is_some_and(|(_, splits)| !(1..=MOST_SPLITS).contains(splits)) {
            return Err(Error::usage(format!("the number of splits must be from 1 to {MOST_SPLITS}")));
        }
        if self.count_query.is_some() && self.splitting.is_none() {
            return Err(Error::usage("a count query is only for splits"));
        }
        self.start(database).map_err(|error| error.in_file(database))
    }

    fn start(&self, database: &Database) -> Result<Table> {
        let mut first = driver::connect(database, Access::Read)?;
        let mut selection = Selection::new(self, first.dialect())?;
        if let Subject::Table(name) = &self.subject {
            whole::refuse_hidden_rows(&mut *first, name)?;
            if self.columns.is_empty() {
                selection.name_columns(&whole::columns_with_invisible(&mut *first, name)?)?;
            }
        }
        let fields = first.describe(&selection.whole())?.into();
        let key = self.key.as_ref().map(|names| Key::parse(&fields, names)).transpose()?;
        let rows = Rows::under(fields, key)?;

        let mut queries = match &self.splitting {
            None | Some((_, 1)) => vec![selection.whole()],
            Some((splitting, splits)) => {
                let count = selection.count(&mut *first, self.count_query.as_deref())?;
                let rows_each = count.div_ceil(*splits as u64).max(1);
                let splits = count.div_ceil(rows_each).max(1);
                match splitting {
                    Splitting::KeyRanges(column) => {
                        selection.key_ranges(&mut *first, column, splits, rows_each)?
                    }
                    Splitting::RowRanges(order) => {
                        selection.row_ranges(&mut *first, order, splits, rows_each)?
                    }
                }
            }
        };

        let others = (1..queries.len()).map(|_| driver::connect(database, Access::Read));
        let mut connections = others.collect::<Result<Vec<_>>>()?;
        let table = self.only_table().map(|name| first.dialect().quote_table(name)).transpose()?;
        if !connections.is_empty()
            && let Snapshot::Apart(reason) = first.share_snapshot(&mut connections, table.as_deref())?
        {
            log::warn!(
                "{database}: reading over one connection, as splits would share no snapshot ({reason})"
            );
            (connections, queries) = (Vec::new(), vec![selection.whole()]);
        }
        connections.insert(0, first);
        SqlSource::start(database.to_string(), rows, connections.into_iter().zip(queries))
    }

    /// The table, if no other is read.
    fn only_table(&self) -> Option<&str> {
        let has_subquery =
            self.condition.as_ref().is_some_and(|sql| sql.to_ascii_lowercase().contains("select"));
        match &self.subject {
            Subject::Table(name) if !has_subquery => Some(name),
            _ => None,
        }
    }
}
