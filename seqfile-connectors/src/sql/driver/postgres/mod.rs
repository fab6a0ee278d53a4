//! PostgreSQL. Rows go both ways through `COPY`.

mod copy;
mod guard;
mod login;

use std::error::Error as _;
use std::io;
use std::pin::pin;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use seqfile_core::model::{Field, Type};
use seqfile_core::{Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::Severity;
use tokio_postgres::types::Type as PgType;
use tokio_postgres::{Client, Column};

use super::{Access, Connection, Decode, Encode, Snapshot, decimal_or_text, lost, tls};
use crate::sql::Dialect;
use crate::sql::server::Server;
use crate::sql::table::Table;

/// The settings keep what arrives as text exact, and readable by any other server.
const BEGIN_READING: &str = "SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; \
                             BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY";

/// `COPY` cannot upsert, so the rows pass through this table.
const STAGE: &str = "pg_temp.seqtool_stage";

pub(super) struct Postgres {
    client: Client,
    /// It has no threads: it runs on the caller's, during each call.
    runtime: Runtime,
}

impl Postgres {
    pub fn connect(server: &Server, password: Option<String>, access: Access) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(login::open(server, password.as_deref()))?;

        let mut postgres = Self { client, runtime };
        postgres.execute(if access == Access::Read { BEGIN_READING } else { "BEGIN" })?;
        Ok(postgres)
    }

    fn copy_in(&mut self, name: &str, table: &Table, rows: &[&[u8]]) -> Result<()> {
        let statement = format!("COPY {name} ({}) FROM STDIN", table.column_list());
        let copy = async {
            let mut sink = pin!(self.client.copy_in(&statement).await?);
            sink.send(Bytes::from(copy::join_rows(rows))).await?;
            sink.finish().await
        };
        self.runtime.block_on(copy).map(drop).map_err(explain)
    }
}

fn tls_cause(failure: &tokio_postgres::Error) -> Option<String> {
    tls::explain(failure.source()?.downcast_ref::<io::Error>()?)
}

fn cause(failure: &tokio_postgres::Error) -> String {
    match (failure.as_db_error(), failure.source()) {
        (Some(refusal), _) => match refusal.detail() {
            Some(detail) => format!("{} ({detail:.300})", refusal.message()),
            None => refusal.message().into(),
        },
        (None, Some(source)) => tls_cause(failure).unwrap_or_else(|| format!("{failure}: {source}")),
        (None, None) => failure.to_string(),
    }
}

fn explain(failure: tokio_postgres::Error) -> Error {
    match failure.as_db_error().and_then(|refusal| refusal.parsed_severity()) {
        Some(Severity::Error) => Error::value(cause(&failure)),
        _ => lost(cause(&failure)),
    }
}

/// Our type for a column, or `None` if the server must send it as text.
fn column_type(column: &Column) -> Option<Type> {
    Some(match *column.type_() {
        PgType::BOOL => Type::Bool,
        PgType::INT2 => Type::Int16,
        PgType::INT4 => Type::Int32,
        PgType::INT8 => Type::Int64,
        PgType::FLOAT4 => Type::Float32,
        PgType::FLOAT8 => Type::Float64,
        PgType::NUMERIC => {
            // The precision is in the high half and the scale in the low, after an offset. No limit is -1.
            let modifier = i64::from(column.type_modifier()) - 4;
            return Some(decimal_or_text(modifier >> 16, modifier & 0xffff))
                .filter(|found| *found != Type::String);
        }
        PgType::TEXT | PgType::VARCHAR | PgType::BPCHAR => Type::String,
        PgType::BYTEA => Type::Bytes,
        PgType::DATE => Type::Date,
        PgType::TIME => Type::Time,
        PgType::TIMESTAMP => Type::Timestamp,
        PgType::TIMESTAMPTZ => Type::Instant,
        _ => return None,
    })
}

fn field(column: &Column) -> Field {
    Field::new(column.name(), column_type(column).unwrap_or(Type::String))
}

fn copy_out_statement(query: &str, columns: &[Column]) -> String {
    let names: Vec<_> = (0..columns.len()).map(|place| format!("c{place}")).collect();
    let cast = |(name, column): (&String, &Column)| match column_type(column) {
        Some(_) => name.clone(),
        None => format!("{name}::text"),
    };
    let list: Vec<_> = names.iter().zip(columns).map(cast).collect();
    format!(
        "COPY (SELECT {} FROM ({query}\n) q ({})) TO STDOUT (FORMAT binary)",
        list.join(", "),
        names.join(", ")
    )
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn execute(&mut self, statement: &str) -> Result<()> {
        self.runtime.block_on(self.client.batch_execute(statement)).map_err(explain)
    }

    fn share_snapshot(&mut self, others: &mut [Box<dyn Connection>], _: Option<&str>) -> Result<Snapshot> {
        let query = "SELECT 'SET TRANSACTION SNAPSHOT ' || quote_literal(pg_export_snapshot())";
        let row = self.runtime.block_on(self.client.query_one(query, &[]));
        let join: String = row.and_then(|row| row.try_get(0)).map_err(explain)?;
        others.iter_mut().try_for_each(|other| other.execute(&join)).map(|()| Snapshot::Shared)
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Field>> {
        let statement = self.runtime.block_on(self.client.prepare(query)).map_err(explain)?;
        Ok(statement.columns().iter().map(field).collect())
    }

    fn scan(
        &mut self,
        query: &str,
        fields: &[Field],
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.runtime.block_on(async {
            let statement = self.client.prepare(query).await.map_err(explain)?;
            if !statement.columns().iter().map(field).eq(fields.iter().cloned()) {
                return Err(Error::value("the columns changed after the import began"));
            }

            let copy = copy_out_statement(query, statement.columns());
            let mut messages = pin!(self.client.copy_out(&copy).await.map_err(explain)?);
            let mut is_first = true;
            while let Some(message) = messages.try_next().await.map_err(explain)? {
                copy::row_in(&message, std::mem::take(&mut is_first), fields.len())?
                    .map_or(Ok(()), &mut *take)?;
            }
            Ok(())
        })
    }

    fn decoder(&self) -> Decode {
        copy::decode
    }

    fn begin_load(&mut self, table: &Table, create: bool) -> Result<()> {
        if create {
            self.execute(&table.create())?;
        }
        if table.key.is_empty() {
            return Ok(());
        }
        self.execute(&format!("CREATE TEMPORARY TABLE {STAGE} ON COMMIT DROP AS {}", table.probe()))?;
        self.execute(&format!("ALTER TABLE {STAGE} ADD seqtool_order BIGSERIAL"))?;
        // With no rows yet, this only checks that the key is unique.
        self.insert(table, &[])
    }

    fn encoder(&self) -> Encode {
        copy::encode
    }

    fn insert(&mut self, table: &Table, rows: &[&[u8]]) -> Result<()> {
        if table.key.is_empty() {
            return self.copy_in(&table.name, table, rows);
        }

        // One statement may not meet a key twice, so only the last row of each goes on.
        self.copy_in(STAGE, table, rows)?;
        let name = &table.name;
        let columns = table.column_list();
        let key = table.key_list();
        self.execute(&format!(
            "INSERT INTO {name} ({columns}) OVERRIDING SYSTEM VALUE SELECT DISTINCT ON ({key}) {columns} \
             FROM {STAGE} ORDER BY {key}, seqtool_order DESC{}; TRUNCATE {STAGE}",
            table.on_conflict()
        ))
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT")
    }
}
