//! Any database that has an ODBC driver. Text passes as UTF-8, since not every driver takes UTF-16.
//!
//! Rows go in as `INSERT`s of many rows each. With arrays of parameters, a driver may report a refused row as a mere
//! warning.

use odbc_api::parameter::InputParameter;
use odbc_api::{ConnectionOptions, Cursor, DataType, IntoParameter, Nullable, ResultSetMetadata};
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{Error, Result};

use super::cell::{self, Cell};
use super::{Access, Connection, Decode, Encode, cannot_connect, decimal_or_text, lost, utf8};
use crate::sql::database::odbc_password;
use crate::sql::table::Table;
use crate::sql::{Dialect, literal};

/// Every database takes this many in one statement.
const MOST_PARAMETERS: usize = 999;

pub(super) struct Odbc {
    connection: odbc_api::Connection<'static>,
    dialect: Dialect,
}

impl Odbc {
    pub fn connect(
        text: &str,
        password: Option<String>,
        dialect: Option<Dialect>,
        access: Access,
    ) -> Result<Self> {
        let full = match &password {
            Some(password) => {
                format!("{};PWD={}", text.trim_end_matches(';'), odbc_api::escape_attribute_value(password))
            }
            None => text.into(),
        };
        let refusal = |failure| {
            // A driver may quote the connection string.
            let secrets = [odbc_password(&full), password.as_deref()].into_iter().flatten();
            let secrets = secrets.filter(|secret| !secret.is_empty());
            cannot_connect(secrets.fold(cause(&failure), |message, secret| message.replace(secret, "…")))
        };

        let environment = odbc_api::environment().map_err(refusal)?;
        let connection = environment
            .connect_with_connection_string(&full, ConnectionOptions::default())
            .map_err(refusal)?;
        let product = connection.database_management_system_name().map_err(explain)?;
        let mut odbc =
            Self { connection, dialect: dialect.or(product.parse().ok()).unwrap_or(Dialect::Ansi) };

        settings(odbc.dialect, access).iter().try_for_each(|statement| odbc.execute(statement))?;
        odbc.check_encoding()?;
        odbc.connection.set_autocommit(false).map_err(explain)?;
        Ok(odbc)
    }

    /// Has the database spell a letter outside ASCII. A driver with another character set would change such text.
    fn check_encoding(&mut self) -> Result<()> {
        let query = match self.dialect {
            Dialect::Oracle => r"SELECT UNISTR('\00E9') FROM dual",
            Dialect::Mysql => "SELECT _utf8mb4 X'C3A9'",
            Dialect::Sqlite => "SELECT char(233)",
            Dialect::Postgres | Dialect::Ansi => r"VALUES (U&'\00E9')",
        };
        let mut is_changed = false;
        let mut compare = |mut row: &[u8]| {
            is_changed = !matches!(Cell::take(&mut row)?, Cell::Text(text) if text == "é".as_bytes());
            Ok(())
        };
        // A database that lacks this syntax cannot be checked.
        let _ = self.scan(query, &[Field::new("letter", Type::String)], &mut compare);

        if is_changed {
            return Err(Error::unsupported(
                "the driver is not set to UTF-8, so it would change text outside ASCII",
            )
            .hint("set its character set; for Oracle, that is NLS_LANG=.AL32UTF8 in the environment"));
        }
        Ok(())
    }

    /// Not every driver gives the state for a broken connection.
    fn explain(&self, failure: odbc_api::Error) -> Error {
        if self.connection.is_dead().unwrap_or(false) { lost(cause(&failure)) } else { explain(failure) }
    }
}

/// Dates and numbers pass as text, so a session must spell them as we do, and in UTF-8.
fn settings(dialect: Dialect, access: Access) -> &'static [&'static str] {
    match (dialect, access) {
        (Dialect::Postgres, Access::Read) => &[
            "SET client_encoding = 'UTF8'",
            "SET TimeZone = 'UTC'",
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        ],
        (Dialect::Mysql, Access::Read) => &["SET NAMES utf8mb4", "SET time_zone = '+00:00'"],
        (Dialect::Oracle, _) => &["ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' \
             NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' \
             NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM' TIME_ZONE = '+00:00'"],
        _ => dialect.write_settings(),
    }
}

impl Drop for Odbc {
    fn drop(&mut self) {
        // What becomes of an open transaction at a disconnect is up to the driver.
        let _ = self.connection.rollback();
    }
}

fn cause(failure: &odbc_api::Error) -> String {
    let text = match failure {
        odbc_api::Error::Diagnostics { record, .. } => record.to_string(),
        other => other.to_string(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn explain(failure: odbc_api::Error) -> Error {
    match &failure {
        // These classes of states are for a broken connection, and for a server that is shutting down.
        odbc_api::Error::Diagnostics { record, .. } if matches!(&record.state.0[..2], b"08" | b"57") => {
            lost(cause(&failure))
        }
        _ => Error::value(cause(&failure)),
    }
}

fn column_type(dialect: Dialect, data_type: DataType, is_unsigned: bool) -> Type {
    match (data_type, is_unsigned) {
        // Whatever its driver says, each of SQLite's integers has 64 bits.
        (DataType::TinyInt | DataType::SmallInt | DataType::Integer, _) if dialect == Dialect::Sqlite => {
            Type::Int64
        }
        // Oracle's drivers call an unbounded NUMBER a float, though it has 38 digits or more.
        (DataType::Float { .. } | DataType::Double, _) if dialect == Dialect::Oracle => Type::String,
        (DataType::Float { precision }, _) if precision > f64::MANTISSA_DIGITS as usize => Type::String,
        (DataType::Bit, _) => Type::Bool,
        (DataType::TinyInt, _) | (DataType::SmallInt, false) => Type::Int16,
        (DataType::SmallInt, true) | (DataType::Integer, false) => Type::Int32,
        (DataType::Integer, true) | (DataType::BigInt, false) => Type::Int64,
        (DataType::BigInt, true) => Type::Decimal { precision: 20, scale: 0 },
        (DataType::Numeric { precision, scale } | DataType::Decimal { precision, scale }, _) => {
            decimal_or_text(precision as i64, scale.into())
        }
        (DataType::Real, _) => Type::Float32,
        (DataType::Float { .. } | DataType::Double, _) => Type::Float64,
        (DataType::Date, _) => Type::Date,
        (DataType::Time { .. }, _) => Type::Time,
        (DataType::Timestamp { .. }, _) => Type::Timestamp,
        (DataType::Binary { .. } | DataType::Varbinary { .. } | DataType::LongVarbinary { .. }, _) => {
            Type::Bytes
        }
        _ => Type::String,
    }
}

fn encode(dialect: Dialect, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match value {
        // Drivers would cut the text short there.
        Value::String(text) if text.contains('\0') => Err(literal::no_nul("ODBC")),
        _ => cell::encode_as_text(dialect, value, out),
    }
}

fn parameter(cell: Cell<'_>, data_type: &Type) -> Result<Box<dyn InputParameter>> {
    Ok(match cell {
        Cell::Text(text) => Box::new(utf8(text)?.to_owned().into_parameter()),
        Cell::Blob(bytes) => Box::new(bytes.to_vec().into_parameter()),
        _ if *data_type == Type::Bytes => Box::new(None::<Vec<u8>>.into_parameter()),
        _ => Box::new(None::<String>.into_parameter()),
    })
}

impl Connection for Odbc {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.connection.execute(statement, (), None).map(drop).map_err(|failure| self.explain(failure))
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        let mut statement = self.connection.prepare(query).map_err(explain)?;
        let count = statement.num_result_cols().map_err(explain)?.unsigned_abs();

        let field = |number| {
            let data_type = column_type(
                self.dialect,
                statement.col_data_type(number)?,
                statement.column_is_unsigned(number)?,
            );
            Ok(Field::new(statement.col_name(number)?, data_type))
        };
        (1..=count).map(field).collect::<Result<_, _>>().map_err(explain)
    }

    /// It asks for one value at a time, as only that way is none ever cut short.
    fn scan(
        &mut self,
        query: &str,
        fields: &[Field],
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(mut cursor) = self.connection.execute(query, (), None).map_err(explain)? else {
            return Ok(());
        };
        let mut cells = Vec::new();
        let mut bytes = Vec::new();

        while let Some(mut row) = cursor.next_row().map_err(explain)? {
            cells.clear();
            for (number, field) in (1..).zip(fields) {
                let cell = match field.data_type() {
                    Type::Bytes => {
                        row.get_binary(number, &mut bytes).map(|is_set| is_set.then_some(Cell::Blob(&bytes)))
                    }
                    Type::Float64 => {
                        let mut real = Nullable::<f64>::null();
                        row.get_data(number, &mut real).map(|()| real.into_opt().map(Cell::Real))
                    }
                    _ => row.get_text(number, &mut bytes).map(|is_set| is_set.then_some(Cell::Text(&bytes))),
                };
                cell.map_err(explain)?.unwrap_or(Cell::Null).write(&mut cells);
            }
            take(&cells)?;
        }
        Ok(())
    }

    fn decoder(&self) -> Decode {
        cell::decode
    }

    fn begin_load(&mut self, table: &Table, create: bool) -> Result<()> {
        if create { self.execute(&table.create()) } else { Ok(()) }
    }

    fn encoder(&self) -> Encode {
        encode
    }

    fn insert(&mut self, table: &Table, rows: &[&[u8]]) -> Result<()> {
        // One upsert may not meet a key twice, and Oracle before 23 takes only one row.
        let is_single = !table.key.is_empty() || self.dialect == Dialect::Oracle;
        let most_rows = if is_single { 1 } else { (MOST_PARAMETERS / table.columns.len()).max(1) };
        let (whole, rest) = rows.split_at(rows.len() - rows.len() % most_rows);

        for (rows, at_once) in [(whole, most_rows), (rest, rest.len())] {
            if rows.is_empty() {
                continue;
            }
            let mut statement = self
                .connection
                .prepare(&table.with_parameters(at_once))
                .map_err(|failure| self.explain(failure))?;
            for group in rows.chunks(at_once) {
                let mut parameters = Vec::new();
                for mut row in group.iter().copied() {
                    for field in table.fields.iter() {
                        parameters.push(parameter(Cell::take(&mut row)?, field.data_type())?);
                    }
                }
                statement.execute(&parameters[..]).map_err(|failure| self.explain(failure))?;
            }
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.connection.commit().map_err(|failure| self.explain(failure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_may_outgrow_a_double_is_read_as_text() {
        for reported in
            [DataType::Double, DataType::Float { precision: 38 }, DataType::Float { precision: 126 }]
        {
            assert_eq!(column_type(Dialect::Oracle, reported, false), Type::String);
        }
        assert_eq!(column_type(Dialect::Ansi, DataType::Float { precision: 126 }, false), Type::String);
        assert_eq!(column_type(Dialect::Ansi, DataType::Float { precision: 53 }, false), Type::Float64);
    }
}
