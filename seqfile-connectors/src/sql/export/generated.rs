//! Columns that the database generates. It takes no value for them, so the records wait whole in a temporary
//! table, to be compared with what it made.

use seqfile_core::{Error, Result};

use super::fit::json_text;
use crate::sql::Dialect;
use crate::sql::driver::Connection;
use crate::sql::table::Table;

const WAY_OUT: &str = "to take the database's values, leave generated columns out with {select}";

pub(super) struct Generated {
    /// Their places among the columns of `records`.
    pub places: Vec<usize>,
    pub records: Table,
}

impl Generated {
    /// Takes the columns at `places` out of `table`.
    pub fn take_from(connection: &mut dyn Connection, table: &mut Table, places: Vec<usize>) -> Result<Self> {
        if places.len() == table.columns.len() {
            return Err(Error::value("the database generates every one of the records' columns"));
        }
        let records = Table::new(table.dialect, "seqtool_records", table.fields.clone(), &[])?;
        let create = format!("CREATE TEMPORARY TABLE {} AS {}", records.name, table.probe());
        connection.execute(&create).map_err(|error| error.suggest(WAY_OUT))?;

        table.remove_columns(&places);
        Ok(Self { places, records })
    }

    /// Fails unless each value that a record had for such a column is in its row of `table`.
    pub fn check(&self, connection: &mut dyn Connection, table: &Table) -> Result<()> {
        // Some of PostgreSQL's types, such as JSON, cannot be compared as they are.
        let cast = if table.dialect == Dialect::Postgres { "::text" } else { "" };
        for &place in &self.places {
            let column = &self.records.columns[place];
            let list: Vec<_> =
                [column].into_iter().chain(&table.columns).map(|it| format!("{it}{cast}")).collect();
            let query = format!(
                "SELECT {list} FROM {} WHERE {column} IS NOT NULL EXCEPT SELECT {list} FROM {} LIMIT 1",
                self.records.name,
                table.name,
                list = list.join(", ")
            );
            if let Some(value) = connection.first_value(&query).map_err(|error| error.suggest(WAY_OUT))? {
                let name = self.records.fields[place].name();
                let value = json_text(&value)?;
                let cause = format!(
                    "column {name}: a record has {value:.60}, but the database generates another value"
                );
                return Err(Error::value(cause).suggest(WAY_OUT));
            }
        }
        Ok(())
    }
}
