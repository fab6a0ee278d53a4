//! SQLite, built in.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, OpenFlags};
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::storage::Cleanup;
use seqfile_core::{Error, ErrorKind, Result};

use super::cell::{self, Cell};
use super::{Access, Connection, Decode, Encode, Snapshot, decimal_or_text};
use crate::sql::Dialect;
use crate::sql::table::Table;

pub(super) struct Sqlite {
    connection: rusqlite::Connection,
    /// Removes a file that was made for an export that failed. It is last, so that the file is closed by then.
    new_file: Option<Cleanup>,
}

impl Sqlite {
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        // To SQLite, some relative names mean a database that vanishes.
        let path = std::path::absolute(path).map_err(|_| Error::usage("the URL names no file"))?;
        let missing = || Error::new(ErrorKind::Io, "there is no such file");
        let new_file = match (path.try_exists()?, access) {
            (true, _) => None,
            (false, Access::Create) => Some(create_file(path.clone())?),
            (false, Access::Write) => return Err(missing().suggest("for a new one, use {create}")),
            (false, Access::Read) => return Err(missing()),
        };

        // Even a reader may have to roll back what a killed writer left. A protected file still opens.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = rusqlite::Connection::open_with_flags(path, flags).map_err(explain)?;
        let mut sqlite = Self { connection, new_file };
        let opening =
            if access == Access::Read { "PRAGMA query_only = ON; BEGIN" } else { "BEGIN IMMEDIATE" };
        sqlite.execute(opening)?;
        Ok(sqlite)
    }

    /// Finds a type for each of these columns of `query`, by what it holds.
    fn infer_types(&self, query: &str, columns: &mut [(String, Option<Type>)]) -> rusqlite::Result<()> {
        let names: Vec<_> = (0..columns.len()).map(|place| format!("c{place}")).collect();
        let kinds: Vec<_> =
            names.iter().map(|name| format!("group_concat(DISTINCT typeof({name}))")).collect();
        let names = names.join(", ");
        let kinds = kinds.join(", ");
        let survey = format!("WITH seqtool_rows ({names}) AS ({query}\n) SELECT {kinds} FROM seqtool_rows");

        self.connection.query_row(&survey, [], |row| {
            for (place, (_, data_type)) in columns.iter_mut().enumerate() {
                let kinds = row.get::<_, Option<String>>(place)?.unwrap_or_default();
                let by_rank = [
                    ("blob", Type::Bytes),
                    ("text", Type::String),
                    ("real", Type::Float64),
                    ("integer", Type::Int64),
                ];
                let widest = by_rank.into_iter().find(|(kind, _)| kinds.contains(kind));
                *data_type = data_type.take().or(widest.map(|(_, data_type)| data_type));
            }
            Ok(())
        })
    }
}

fn create_file(path: PathBuf) -> Result<Cleanup> {
    let mut journal = path.clone().into_os_string();
    journal.push("-journal");
    let start = || {
        fs::File::create_new(&path)?;
        Ok(((), move || drop([fs::remove_file(path), fs::remove_file(journal)])))
    };
    Ok(Cleanup::after(start)?.1)
}

/// SQLite's own rules of affinity, after the usual names for the types that it lacks.
fn declared_type(declaration: &str) -> Option<Type> {
    let declaration = declaration.to_ascii_uppercase();
    let has = |words: &[&str]| words.iter().any(|word| declaration.contains(word));
    let numbers: Vec<i64> =
        declaration.split(['(', ',', ')']).filter_map(|part| part.trim().parse().ok()).collect();

    Some(match numbers[..] {
        [precision] if has(&["DECIMAL", "NUMERIC"]) => decimal_or_text(precision, 0),
        [precision, scale] if has(&["DECIMAL", "NUMERIC"]) => decimal_or_text(precision, scale),
        _ if has(&["BOOL"]) => Type::Bool,
        _ if has(&["TIMESTAMPTZ", "WITH TIME ZONE"]) => Type::Instant,
        _ if has(&["TIMESTAMP", "DATETIME"]) => Type::Timestamp,
        _ if declaration == "DATE" => Type::Date,
        _ if declaration == "TIME" => Type::Time,
        _ if has(&["INT"]) => Type::Int64,
        _ if has(&["CHAR", "CLOB", "TEXT"]) => Type::String,
        _ if has(&["BLOB"]) => Type::Bytes,
        _ if has(&["REAL", "FLOA", "DOUB"]) => Type::Float64,
        _ => return None,
    })
}

fn explain(failure: rusqlite::Error) -> Error {
    let is_refusal = matches!(
        failure.sqlite_error_code(),
        Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch | ErrorCode::TooBig)
    );
    let message = match failure {
        rusqlite::Error::SqlInputError { msg, .. } => msg,
        other => other.to_string(),
    };
    Error::new(if is_refusal { ErrorKind::Value } else { ErrorKind::Io }, message)
}

fn encode(dialect: Dialect, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    let cell = match *value {
        Value::Bool(flag) => Cell::Int(flag.into()),
        Value::Int(number) => Cell::Int(number),
        Value::Float32(number) => Cell::Real(number.into()),
        Value::Float64(number) => Cell::Real(number),
        _ => return cell::encode_as_text(dialect, value, out),
    };
    if matches!(cell, Cell::Real(number) if number.is_nan()) {
        return Err(Error::value("sqlite cannot hold the float NaN"));
    }
    cell.write(out);
    Ok(())
}

impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.connection.execute_batch(statement).map_err(explain)
    }

    /// Without a write-ahead log, nobody can commit while one of our connections holds its read lock.
    fn share_snapshot(&mut self, others: &mut [Box<dyn Connection>], _: Option<&str>) -> Result<Snapshot> {
        let mode: String =
            self.connection.query_row("PRAGMA journal_mode", [], |row| row.get(0)).map_err(explain)?;
        if mode == "wal" {
            return Ok(Snapshot::Apart("the database has a write-ahead log".into()));
        }
        others.iter_mut().try_for_each(|other| other.execute("SELECT 1 FROM sqlite_master WHERE 0"))?;
        Ok(Snapshot::Shared)
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        let statement = self.connection.prepare(query).map_err(explain)?;
        let declare =
            |column: rusqlite::Column<'_>| (column.name().into(), column.decl_type().and_then(declared_type));
        let mut columns: Vec<_> = statement.columns().map(declare).collect();

        if columns.iter().any(|(_, data_type)| data_type.is_none()) {
            self.infer_types(query, &mut columns).map_err(explain)?;
        }
        Ok(columns.into_iter().map(|(name, found)| Field::new(name, found.unwrap_or(Type::String))).collect())
    }

    fn scan(
        &mut self,
        query: &str,
        fields: &[Field],
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(query).map_err(explain)?;
        let mut rows = statement.query([]).map_err(explain)?;
        let mut cells = Vec::new();

        while let Some(row) = rows.next().map_err(explain)? {
            cells.clear();
            for place in 0..fields.len() {
                let cell = match row.get_ref(place).map_err(explain)? {
                    ValueRef::Null => Cell::Null,
                    ValueRef::Integer(number) => Cell::Int(number),
                    ValueRef::Real(number) => Cell::Real(number),
                    ValueRef::Text(bytes) => Cell::Text(bytes),
                    ValueRef::Blob(bytes) => Cell::Blob(bytes),
                };
                cell.write(&mut cells);
            }
            take(&cells)?;
        }
        Ok(())
    }

    fn decoder(&self) -> Decode {
        cell::decode
    }

    fn begin_load(&mut self, table: &Table, create: bool) -> Result<()> {
        if create {
            self.execute(&table.create())?;
        }
        self.connection.prepare(&table.with_parameters(1)).map(drop).map_err(explain)
    }

    fn encoder(&self) -> Encode {
        encode
    }

    fn insert(&mut self, table: &Table, rows: &[&[u8]]) -> Result<()> {
        let mut statement = self.connection.prepare(&table.with_parameters(1)).map_err(explain)?;
        for mut row in rows.iter().copied() {
            for place in 0..table.columns.len() {
                let value = match Cell::take(&mut row)? {
                    Cell::Null => ValueRef::Null,
                    Cell::Int(number) => ValueRef::Integer(number),
                    Cell::Real(number) => ValueRef::Real(number),
                    Cell::Text(bytes) => ValueRef::Text(bytes),
                    Cell::Blob(bytes) => ValueRef::Blob(bytes),
                };
                statement.raw_bind_parameter(place + 1, value).map_err(explain)?;
            }

            let changes = self.connection.total_changes();
            statement.raw_execute().map_err(explain)?;
            // A row that is all key has nothing to change in the one that it meets.
            if self.connection.total_changes() == changes && table.key.len() < table.columns.len() {
                return Err(
                    Error::value("a trigger ignores the row").suggest("leave such rows out with {where}")
                );
            }
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let commit = || self.connection.execute_batch("COMMIT").map_err(explain);
        self.new_file.as_ref().map_or_else(commit, |cleanup| cleanup.finish(commit))
    }
}
