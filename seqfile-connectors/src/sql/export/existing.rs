//! What a table that is already there asks of an export.

use seqfile_core::model::{Field, Type};
use seqfile_core::{Error, Result};

use super::fit::{Fit, Text};
use super::generated::Generated;
use super::spelling::Keys;
use crate::sql::Dialect;
use crate::sql::catalog::{Catalog, Declared};
use crate::sql::driver::Connection;
use crate::sql::table::Table;

/// The names of all the columns of the table with this name, which must exist.
pub(super) fn column_names(connection: &mut dyn Connection, name: &str) -> Result<Vec<String>> {
    let dialect = connection.dialect();
    let visible = connection.describe(&format!("SELECT * FROM {} WHERE 1 = 0", dialect.quote_table(name)?));
    let visible = visible.map_err(suggest_create)?;
    let invisible =
        Catalog::new(dialect, name)?.columns(connection)?.into_iter().filter(|it| it.is_invisible);
    Ok(visible.iter().map(|field| field.name().into()).chain(invisible.map(|column| column.name)).collect())
}

fn suggest_create(error: Error) -> Error {
    error.suggest("for a new table, use {create}")
}

/// Suits `table` to the one with this name, and gives the way of each of its former fields into that.
pub(super) fn adapt(
    connection: &mut dyn Connection,
    name: &str,
    table: &mut Table,
    text: Text,
) -> Result<(Vec<Fit>, Option<Generated>)> {
    connection.execute(&format!("SELECT 1 FROM {} WHERE 1 = 0", table.name)).map_err(suggest_create)?;
    let columns = connection.describe(&table.probe());
    let columns = columns.map_err(|error| error.suggest("{column_names} gives the table's own names"))?;

    let catalog = Catalog::new(table.dialect, name)?;
    let declarations = catalog.columns(connection)?;
    let unknown = Declared::default();
    let mut fits = Vec::new();
    let mut fields = Vec::new();
    let mut generated = Vec::new();
    for (place, (field, column)) in table.fields.iter().zip(&columns).enumerate() {
        let is_named = |declared: &&Declared| match table.dialect {
            Dialect::Postgres => declared.name == field.name(),
            _ => declared.name.to_lowercase() == field.name().to_lowercase(),
        };
        let declared = declarations.iter().find(is_named).unwrap_or(&unknown);

        let mut fit = Fit::existing(field, column.data_type(), declared, text, table.dialect);
        if table.key.contains(&place) {
            fit = fit.of_key(Keys::survey(connection, table, place, column.data_type())?);
        } else if declared.is_generated {
            generated.push(place);
        }
        fits.push(fit);

        // ODBC types even a null.
        let is_binary = *column.data_type() == Type::Bytes;
        fields.push(if is_binary { Field::new(field.name(), Type::Bytes) } else { field.clone() });
    }

    table.fields = fields.into();
    table.overrules_conflict_clauses = catalog.drops_clashing_rows(connection)?;
    let generated = (!generated.is_empty()).then(|| Generated::take_from(connection, table, generated));
    Ok((fits, generated.transpose()?))
}
