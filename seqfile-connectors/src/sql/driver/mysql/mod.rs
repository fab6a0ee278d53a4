//! MySQL and MariaDB.
//!
//! Rows go in as `INSERT`s of many rows each. `LOAD DATA LOCAL` would turn every refusal into a mere warning.

mod login;
#[cfg(unix)]
mod tunnel;

use std::io::Write;
use std::time::Duration;

use login::Login;
use mysql::consts::{ColumnFlags, ColumnType};
use mysql::prelude::Queryable;
use mysql::{Column, Conn, DriverError, Row};
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::storage::Cleanup;
use seqfile_core::{Error, Result};

use super::cell::{self, Cell};
use super::{Access, Connection, Decode, Encode, Snapshot, decimal_or_text, lost, tls};
use crate::sql::server::Server;
use crate::sql::table::Table;
use crate::sql::{Dialect, literal};

/// Rows are joined into statements of up to this size.
const STATEMENT_SIZE: usize = 1 << 20;
/// The codes of the warnings, which even strict mode leaves as such, that a value was cut or moved into range.
const VALUE_WARNINGS: [u16; 4] = [1264, 1265, 1292, 1366];
const BINARY_CHARSET: u16 = 63;

/// The server would otherwise hang up on a reader that is held up for a minute, say by a full pipe.
const READ_SETTINGS: [&str; 4] = [
    "SET NAMES utf8mb4",
    "SET time_zone = '+00:00', net_write_timeout = 86400",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    NEW_SNAPSHOT,
];
const NEW_SNAPSHOT: &str = "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT";

/// Writers queue up behind a lock that is waiting, so it must not wait long. Without autocommit, InnoDB locks too.
const LOCK_SETTINGS: &str = "SET autocommit = 0, lock_wait_timeout = 3, innodb_lock_wait_timeout = 3";
/// For the short sessions beside the main one.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

pub(super) struct Mysql {
    connection: Conn,
    login: Login,
    /// The server hangs up on a statement of this many bytes.
    packet_limit: usize,
    /// Drops a table that was made for an export that failed, since making it was committed at once.
    new_table: Option<Cleanup>,
}

impl Mysql {
    pub fn connect(server: &Server, password: Option<String>, access: Access) -> Result<Self> {
        let login = Login { server: server.clone(), password };
        let mut connection = login.open(None)?;
        // A byte of each packet names its command.
        let limit = connection.query_first("SELECT @@max_allowed_packet - 1").map_err(explain)?;
        let mut mysql =
            Self { connection, login, packet_limit: limit.unwrap_or(STATEMENT_SIZE), new_table: None };
        if access == Access::Read {
            READ_SETTINGS.iter().try_for_each(|statement| mysql.execute(statement))?;
        }
        Ok(mysql)
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let login = self.login.clone();
        let session = self.connection.connection_id();
        let name = table.name.clone();
        let drop_table = move || {
            let outcome = login.open(PATIENCE).and_then(|mut janitor| {
                // After Ctrl-C the session is still open, and holds a lock on the table.
                let _ = janitor.query_drop(format!("KILL {session}"));
                janitor.query_drop(format!("DROP TABLE {name}")).map_err(explain)
            });
            if let Err(error) = outcome {
                log::warn!("the new table {name} is left behind, empty: {error}");
            }
        };
        self.new_table = Some(Cleanup::after(|| Ok((self.execute(&table.create())?, drop_table)))?.1);
        Ok(())
    }

    /// The table's engine, and whether that has transactions. A view has none.
    fn engine(&mut self, table: &str) -> Result<Option<(String, bool)>> {
        // A reader may lack the right to see this, as for a view.
        let definition = self.connection.query_first::<Row, _>(format!("SHOW CREATE TABLE {table}"));
        let definition: String =
            definition.ok().flatten().and_then(|row| row.get_opt(1)?.ok()).unwrap_or_default();
        let engine =
            definition.split_once("\n) ENGINE=").and_then(|(_, rest)| rest.split_whitespace().next());
        let query = "SELECT engine, transactions <=> 'YES' FROM information_schema.engines WHERE engine = ?";
        self.connection.exec_first(query, (engine,)).map_err(explain)
    }

    fn send_rows(&mut self, statement: &str) -> Result<()> {
        if statement.len() >= self.packet_limit {
            let size = statement.len();
            let limit = self.packet_limit + 1;
            let cause =
                format!("the row takes {size} bytes as SQL, and the server's max_allowed_packet is {limit}");
            return Err(Error::value(cause).hint("raise that setting"));
        }
        self.execute(statement)?;
        if self.connection.warnings() == 0 {
            return Ok(());
        }
        let warnings: Vec<(String, u16, String)> = self.connection.query("SHOW WARNINGS").map_err(explain)?;
        match warnings.into_iter().find(|(_, code, _)| VALUE_WARNINGS.contains(code)) {
            Some((_, _, message)) => Err(Error::value(message).hint("widen the column")),
            None => Ok(()),
        }
    }

    /// Refuses a table that would break a promise in silence.
    fn check(&mut self, table: &Table) -> Result<()> {
        if let Some((engine, false)) = self.engine(&table.name)? {
            return Err(Error::unsupported(format!("the table's engine, {engine}, cannot roll back"))
                .suggest("use InnoDB, or load a {script}"));
        }

        if !table.key.is_empty() && !self.has_unique_key(table)? {
            return Err(Error::value(format!("the table has no unique key on just {}", table.key_list())));
        }
        Ok(())
    }

    fn has_unique_key(&mut self, table: &Table) -> Result<bool> {
        let listing = format!("SHOW INDEX FROM {} WHERE Non_unique = 0", table.name);
        let parts: Vec<Row> = self.connection.query(listing).map_err(explain)?;
        let text = |row: &Row, name| row.get_opt::<String, _>(name).and_then(Result::ok).unwrap_or_default();
        let is_in_key = |part: &Row| {
            let column = text(part, "Column_name").to_lowercase();
            table.key.iter().any(|&place| table.fields[place].name().to_lowercase() == column)
        };

        let mut indexes = parts.chunk_by(|left, right| text(left, "Key_name") == text(right, "Key_name"));
        Ok(indexes.any(|index| index.len() == table.key.len() && index.iter().all(is_in_key)))
    }
}

fn cause(failure: &mysql::Error) -> String {
    match failure {
        mysql::Error::MySqlError(refusal) => refusal.message.clone(),
        mysql::Error::IoError(cause) => tls::explain(cause).unwrap_or_else(|| cause.to_string()),
        mysql::Error::CodecError(cause) => cause.to_string(),
        mysql::Error::DriverError(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

fn explain(failure: mysql::Error) -> Error {
    match &failure {
        // These classes of states are for a broken connection, and for one that was killed.
        mysql::Error::MySqlError(refusal)
            if !["08", "70"].iter().any(|class| refusal.state.starts_with(class)) =>
        {
            Error::value(&refusal.message)
        }
        mysql::Error::DriverError(DriverError::MismatchedStmtParams(..)) => {
            Error::usage("the query has parameters")
        }
        _ => lost(cause(&failure)),
    }
}

fn column_type(column: &Column) -> Type {
    use ColumnType::*;

    let is_unsigned = column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
    match (column.column_type(), is_unsigned) {
        (MYSQL_TYPE_TINY, false) => Type::Int8,
        (MYSQL_TYPE_TINY | MYSQL_TYPE_YEAR, _) | (MYSQL_TYPE_SHORT, false) => Type::Int16,
        (MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24, _) | (MYSQL_TYPE_LONG, false) => Type::Int32,
        (MYSQL_TYPE_LONG, _) | (MYSQL_TYPE_LONGLONG, false) => Type::Int64,
        (MYSQL_TYPE_LONGLONG, true) => Type::Decimal { precision: 20, scale: 0 },
        (MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL, _) => {
            // The length counts the sign and the point.
            let marks = i64::from(!is_unsigned) + i64::from(column.decimals() > 0);
            decimal_or_text(i64::from(column.column_length()) - marks, column.decimals().into())
        }
        (MYSQL_TYPE_FLOAT, _) => Type::Float32,
        (MYSQL_TYPE_DOUBLE, _) => Type::Float64,
        (MYSQL_TYPE_BIT, _) if column.column_length() == 1 => Type::Bool,
        (MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE, _) => Type::Date,
        (MYSQL_TYPE_TIME, _) => Type::Time,
        (MYSQL_TYPE_DATETIME, _) => Type::Timestamp,
        (MYSQL_TYPE_TIMESTAMP, _) => Type::Instant,
        (MYSQL_TYPE_JSON | MYSQL_TYPE_NULL, _) => Type::String,
        _ if column.character_set() == BINARY_CHARSET => Type::Bytes,
        _ => Type::String,
    }
}

fn write_cell(value: &mysql::Value, data_type: &Type, text: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
    text.clear();
    let cell = match *value {
        mysql::Value::NULL => Cell::Null,
        mysql::Value::Bytes(ref bytes) => Cell::Text(bytes),
        mysql::Value::Int(number) => Cell::Int(number),
        mysql::Value::Float(number) => Cell::Real(number.into()),
        mysql::Value::Double(number) => Cell::Real(number),
        mysql::Value::UInt(number) => write!(text, "{number}").map(|()| Cell::Text(text))?,
        mysql::Value::Date(year, month, day, hour, minute, second, micros) => {
            write!(text, "{year:04}-{month:02}-{day:02}")?;
            if *data_type != Type::Date {
                let zone = if *data_type == Type::Instant { "Z" } else { "" };
                write!(text, " {hour:02}:{minute:02}:{second:02}.{micros:06}{zone}")?;
            }
            Cell::Text(text)
        }
        mysql::Value::Time(is_negative, days, hours, minute, second, micros) => {
            let sign = if is_negative { "-" } else { "" };
            let hours = u64::from(days) * 24 + u64::from(hours);
            write!(text, "{sign}{hours:02}:{minute:02}:{second:02}.{micros:06}")?;
            Cell::Text(text)
        }
    };
    cell.write(out);
    Ok(())
}

/// A row is its literals, each with a comma after it.
fn encode(dialect: Dialect, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    literal::write(dialect, value, out).map(|()| out.push(b','))
}

impl Connection for Mysql {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.connection.query_drop(statement).map_err(explain)
    }

    /// Snapshots cannot be handed on. But all that begin while a table is locked agree on that table.
    fn share_snapshot(
        &mut self,
        others: &mut [Box<dyn Connection>],
        table: Option<&str>,
    ) -> Result<Snapshot> {
        let Some(table) = table else {
            return Ok(Snapshot::Apart("a query cannot be locked".into()));
        };
        match self.engine(table)? {
            Some((_, true)) => {}
            Some((engine, false)) => return Ok(Snapshot::Apart(format!("the engine {engine} has none"))),
            None => return Ok(Snapshot::Apart("the tables of a view may have none".into())),
        }

        let lock = |mut locker: Conn| {
            locker.query_drop(LOCK_SETTINGS).map_err(explain)?;
            locker.query_drop(format!("LOCK TABLES {table} READ")).map(|()| locker).map_err(explain)
        };
        let mut locker = match self.login.open(PATIENCE).and_then(lock) {
            Ok(locker) => locker,
            Err(error) => return Ok(Snapshot::Apart(format!("LOCK TABLES failed: {}", error.message()))),
        };
        self.execute(NEW_SNAPSHOT)?;
        others.iter_mut().try_for_each(|other| other.execute(NEW_SNAPSHOT))?;
        locker.query_drop("UNLOCK TABLES").map(|()| Snapshot::Shared).map_err(explain)
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        let statement = self.connection.prep(query).map_err(explain)?;
        Ok(statement
            .columns()
            .iter()
            .map(|column| Field::new(column.name_str(), column_type(column)))
            .collect())
    }

    /// It prepares the query, because only the binary protocol sends every digit of a `FLOAT`.
    fn scan(
        &mut self,
        query: &str,
        fields: &[Field],
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut cells = Vec::new();
        let mut text = Vec::new();
        for row in self.connection.exec_iter(query, ()).map_err(explain)? {
            let row = row.map_err(explain)?;
            cells.clear();
            for (place, field) in fields.iter().enumerate().take(row.len()) {
                write_cell(&row[place], field.data_type(), &mut text, &mut cells)?;
            }
            take(&cells)?;
        }
        Ok(())
    }

    fn decoder(&self) -> Decode {
        cell::decode
    }

    fn begin_load(&mut self, table: &Table, create: bool) -> Result<()> {
        if create { self.create(table) } else { self.check(table) }?;
        self.execute("START TRANSACTION")
    }

    fn encoder(&self) -> Encode {
        encode
    }

    fn insert(&mut self, table: &Table, rows: &[&[u8]]) -> Result<()> {
        let (before, after) = table.around_values();
        let mut rows = rows.iter().peekable();
        let size = STATEMENT_SIZE.min(self.packet_limit);

        while rows.peek().is_some() {
            let mut statement = before.clone().into_bytes();
            while let Some(row) = rows.next() {
                statement.extend_from_slice(&row[..row.len() - 1]);
                if rows.peek().is_none_or(|next| statement.len() + next.len() + after.len() + 2 >= size) {
                    break;
                }
                statement.extend(b"),(");
            }
            statement.extend(after.as_bytes());
            self.send_rows(super::utf8(&statement)?)?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let mut commit = || self.connection.query_drop("COMMIT").map_err(explain);
        match &self.new_table {
            Some(cleanup) => cleanup.finish(commit),
            None => commit(),
        }
    }
}
