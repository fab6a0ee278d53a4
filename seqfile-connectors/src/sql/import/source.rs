//! The rows of running queries as a table. A thread for each query only receives; the pool decodes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use seqfile_core::model::{Field, Value};
use seqfile_core::stream::{BATCH_SIZE, Batch, Origin, Source};
use seqfile_core::{Class, Error, ErrorKind, Result, Schema};
use seqfile_table::{Rows, Table};

use crate::sql::driver::{Connection, Decode};
use crate::sql::packed::Packed;

/// More rows, or `None` once all have come. A split that falls silent without it has failed.
type Delivery = Result<Option<Packed>>;

pub(super) struct SqlSource {
    name: Arc<str>,
    schema: Arc<Schema>,
    /// The unfinished splits. They take strict turns, so the order does not depend on their speed.
    splits: VecDeque<Receiver<Delivery>>,
    count: u64,
}

impl SqlSource {
    pub fn start(
        name: String,
        rows: Rows,
        queries: impl Iterator<Item = (Box<dyn Connection>, String)>,
    ) -> Result<Table> {
        let mut splits = VecDeque::new();
        let mut queries = queries.peekable();
        let decode = queries.peek().map(|(connection, _)| connection.decoder()).ok_or_else(stopped)?;
        for (mut connection, query) in queries {
            let (sender, receiver) = mpsc::sync_channel(1);
            splits.push_back(receiver);

            let fields = rows.fields().clone();
            thread::Builder::new().name("sql".into()).spawn(move || {
                let outcome = receive(&mut *connection, &query, &fields, &sender);
                drop(sender.send(outcome.map(|()| None)));
            })?;
        }
        let schema = Arc::new(Schema::new(Class::named("NullWritable"), Class::named("a driver's row")));
        let fields = rows.fields().clone();
        let received = Self { name: name.into(), schema, splits, count: 0 };
        Ok(rows.table_of_records(received, move |record| read_row(record.value(), &fields, decode)))
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Io, "the query was stopped")
}

fn receive(
    connection: &mut dyn Connection,
    query: &str,
    fields: &[Field],
    to: &SyncSender<Delivery>,
) -> Result<()> {
    let deliver = |rows| to.send(Ok(Some(rows))).map_err(|_| stopped());
    let mut rows = Packed::default();
    connection.scan(query, fields, &mut |row| {
        rows.push(|out| {
            out.extend_from_slice(row);
            Ok(())
        })?;
        if rows.size() >= BATCH_SIZE { deliver(std::mem::take(&mut rows)) } else { Ok(()) }
    })?;
    deliver(rows)
}

impl Source for SqlSource {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        while let Some(split) = self.splits.pop_front() {
            let delivery = split.recv().unwrap_or_else(|_| Err(stopped()));
            let Some(rows) = delivery.map_err(|error| error.in_file(&self.name))? else { continue };

            batch.begin(&self.schema, Origin::new(self.name.clone(), self.count));
            rows.rows().into_iter().try_for_each(|row| batch.push(&[], row))?;
            self.count += batch.len() as u64;

            self.splits.push_back(split);
            return Ok(true);
        }
        Ok(false)
    }
}

fn read_row<'a>(mut bytes: &'a [u8], fields: &[Field], decode: Decode) -> Result<Vec<Value<'a>>> {
    let mut row = Vec::with_capacity(fields.len());
    for field in fields {
        let in_column = |error: Error| {
            error.context(format_args!("column {}", field.name())).suggest("CAST it in a {query}")
        };
        row.push(decode(&mut bytes, field.data_type()).map_err(in_column)?);
    }
    Ok(row)
}
