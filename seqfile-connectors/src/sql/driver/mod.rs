//! One blocking interface to every database.
//!
//! An error of the kind [`ErrorKind::Value`] means that the database refused a statement and is still there.

#[cfg(any(feature = "sqlite", feature = "mysql", feature = "odbc"))]
mod cell;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "odbc")]
mod odbc;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod tls;

use std::fmt::Display;
use std::sync::mpsc;
use std::thread;

use seqfile_core::model::{Decimal, Field, Type, Value};
use seqfile_core::{Error, ErrorKind, Result};

use super::database::Address;
use super::table::Table;
use super::{Database, Dialect};

/// Takes one value off the front of a row that [`Connection::scan`] gave.
pub(super) type Decode = for<'a> fn(&mut &'a [u8], &Type) -> Result<Value<'a>>;

/// Appends one value, which is not nested, to a row for [`Connection::insert`].
pub(super) type Encode = fn(Dialect, &Value<'_>, &mut Vec<u8>) -> Result<()>;

/// What a connection is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// It starts in a read-only transaction that sees one state of the database.
    Read,
    Write,
    /// To write, and to make the database if that is a file.
    Create,
}

/// Whether the connections of an import see one state of the database.
pub(super) enum Snapshot {
    Shared,
    /// They do not, for this reason.
    Apart(String),
}

/// A session. Dropping it rolls back.
pub(super) trait Connection: Send {
    fn dialect(&self) -> Dialect;

    fn execute(&mut self, statement: &str) -> Result<()>;

    /// Makes `others`, which have read nothing yet, see what this one sees: at least in `table`, if that is all
    /// that they will read.
    fn share_snapshot(
        &mut self,
        _others: &mut [Box<dyn Connection>],
        _table: Option<&str>,
    ) -> Result<Snapshot> {
        Ok(Snapshot::Apart("this driver cannot pass one on".into()))
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>>;

    /// Runs a query whose columns are `fields`, and hands on each row as it arrives.
    fn scan(
        &mut self,
        query: &str,
        fields: &[Field],
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()>;

    fn decoder(&self) -> Decode;

    /// Starts the transaction, and makes the table or checks that it suits the load.
    fn begin_load(&mut self, table: &Table, create: bool) -> Result<()>;

    fn encoder(&self) -> Encode;

    fn insert(&mut self, table: &Table, rows: &[&[u8]]) -> Result<()>;

    fn commit(&mut self) -> Result<()>;

    /// All the rows of a small result.
    fn rows(&mut self, query: &str) -> Result<Vec<Vec<Value<'static>>>> {
        let fields = self.describe(query)?;
        let decode = self.decoder();
        let mut rows = Vec::new();
        self.scan(query, &fields, &mut |mut row| {
            let values =
                fields.iter().map(|field| decode(&mut row, field.data_type()).map(Value::into_owned));
            rows.push(values.collect::<Result<_>>()?);
            Ok(())
        })?;
        Ok(rows)
    }

    fn first_value(&mut self, query: &str) -> Result<Option<Value<'static>>> {
        Ok(self.rows(query)?.into_iter().flatten().next())
    }
}

/// Logs in. That happens on a thread of its own, as no driver limits the wait for a server that stays silent.
pub(super) fn connect(database: &Database, access: Access) -> Result<Box<dyn Connection>> {
    let (sender, receiver) = mpsc::channel();
    let copy = database.clone();
    thread::Builder::new().spawn(move || drop(sender.send(log_in(&copy, access))))?;

    receiver.recv_timeout(database.timeout).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Io, format!("the database did not answer within {:?}", database.timeout)))
    })
}

fn log_in(database: &Database, access: Access) -> Result<Box<dyn Connection>> {
    database.known_dialect()?;
    let password = database.find_password();
    if password.is_some() && matches!(database.address, Address::Sqlite(_)) {
        return Err(Error::usage("SQLite takes no password"));
    }

    #[allow(unreachable_patterns, reason = "which arms are left depends on the features")]
    let feature = match &database.address {
        #[cfg(feature = "sqlite")]
        Address::Sqlite(path) => return Ok(Box::new(sqlite::Sqlite::open(path, access)?)),
        #[cfg(feature = "mysql")]
        Address::Mysql(server) => return Ok(Box::new(mysql::Mysql::connect(server, password, access)?)),
        #[cfg(feature = "postgres")]
        Address::Postgres(server) => {
            return Ok(Box::new(postgres::Postgres::connect(server, password, access)?));
        }
        #[cfg(feature = "odbc")]
        Address::Odbc(text) => {
            return Ok(Box::new(odbc::Odbc::connect(text, password, database.known_dialect()?, access)?));
        }

        Address::Sqlite(_) => "sqlite",
        Address::Mysql(_) => "mysql",
        Address::Postgres(_) => "postgres",
        Address::Odbc(_) => "odbc",
        Address::Oracle => {
            return Err(Error::usage("an Oracle URL cannot connect")
                .suggest("use {script}, or install Oracle's ODBC driver and use odbc:"));
        }
    };
    Err(crate::lacks_feature(feature))
}

fn cannot_connect(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot connect: {cause}"))
}

/// Why a login under the default `sslmode` was broken off.
const PASSWORD_WITHHELD: &str = "the server asks for the password itself, and has not been verified; name its \
    authority's file with sslrootcert, or give sslmode=require or sslmode=disable to trust whoever answers";

fn lost(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("the connection was lost: {cause}"))
}

/// A decimal type if ours can hold it, or else text, which loses nothing.
fn decimal_or_text(precision: i64, scale: i64) -> Type {
    if (1..=Decimal::MAX_PRECISION.into()).contains(&precision) && (0..=precision).contains(&scale) {
        Type::Decimal { precision: precision as u8, scale: scale as u8 }
    } else {
        Type::String
    }
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| Error::value("the text is not UTF-8"))
}
