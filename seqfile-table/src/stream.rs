//! Either kind of stream.

use std::sync::Arc;

use seqfile_core::seq::SeqSource;
use seqfile_core::stream::{self, Batch, Need, Pipeline, Source, Staged};
use seqfile_core::{Result, Schema};

use crate::Table;

/// Records or a table. Whoever needs the one kind asks for it, and so crosses over only if that is needed.
pub enum Stream {
    /// Keys and values, serialized as Hadoop has them.
    Records(Box<dyn Source>),
    /// Rows in columns.
    Table(Table),
}

impl Stream {
    /// The records of any source.
    pub fn records(source: impl Source + 'static) -> Self {
        Self::Records(Box::new(source))
    }

    /// No rows, which as records would be of `schema`.
    pub fn empty(schema: &Arc<Schema>) -> Self {
        Self::Table(Table::new(schema, std::iter::empty()))
    }

    /// What it is as records.
    pub fn schema(&self) -> &Arc<Schema> {
        match self {
            Self::Records(records) => records.schema(),
            Self::Table(table) => table.schema().records(),
        }
    }

    /// The table, or the records [decoded](Table::decode).
    pub fn into_table(self) -> Table {
        match self {
            Self::Records(records) => Table::decode(records),
            Self::Table(table) => table,
        }
    }

    /// The records, or the table [encoded](Table::encode).
    pub fn into_records(self) -> Box<dyn Source> {
        self.into_records_for(Need::Records)
    }

    /// Like [`into_records`](Self::into_records), for a caller that looks at no more than `need`.
    pub fn into_records_for(self, need: Need) -> Box<dyn Source> {
        match self {
            Self::Records(records) => records,
            Self::Table(table) => table.encode(need),
        }
    }

    /// How many records or rows there are. It reads as little of them as it can.
    pub fn count(self) -> Result<u64> {
        match self {
            Self::Records(records) => stream::count(records, Need::Count),
            Self::Table(table) => table.run(|batch| Ok(batch.len() as u64)).sum(),
        }
    }

    /// The same records or rows with another partition, metadata or place for losses.
    pub fn relabelled(self, schema: Schema) -> Self {
        let schema = Arc::new(schema);
        self.with_schemas(move |_| schema.clone())
    }

    /// Like [`relabelled`](Self::relabelled), where batches differ: each has what `change` makes of its own schema.
    pub fn with_schemas(self, change: impl Fn(&Schema) -> Arc<Schema> + Send + Sync + 'static) -> Self {
        let schema = change(self.schema());
        match self {
            Self::Records(records) => Self::records(Staged::changing_schemas(records, change)),
            Self::Table(table) => {
                let changed = table.then(move |batch| {
                    batch.set_schema(change(batch.schema()));
                    Ok(())
                });
                changed.with_schema(&schema).into()
            }
        }
    }

    /// The first `count`. What follows them is hardly read, and damage there is no error.
    pub fn limit(self, count: u64) -> Self {
        let schema = self.schema().clone();
        let mut left = Left(count);
        match self {
            Self::Records(records) => Self::records(Limit { pipeline: Pipeline::new(records), left }),
            Self::Table(table) => {
                let mut batches = table.batches();
                let next = move || {
                    let mut batch = (left.0 > 0).then(|| batches.next())??;
                    if let Ok(batch) = &mut batch {
                        batch.truncate(left.take(batch.len()));
                    }
                    Some(batch)
                };
                Table::new(&schema, std::iter::from_fn(next)).into()
            }
        }
    }
}

/// How many more are wanted.
struct Left(u64);

impl Left {
    fn take(&mut self, offered: usize) -> usize {
        let taken = self.0.min(offered as u64);
        self.0 -= taken;
        taken as usize
    }
}

struct Limit {
    pipeline: Pipeline,
    left: Left,
}

impl Source for Limit {
    fn schema(&self) -> &Arc<Schema> {
        self.pipeline.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.left.0 == 0 || !self.pipeline.read(batch)? {
            return Ok(false);
        }
        batch.truncate(self.left.take(batch.len()));
        Ok(true)
    }
}

impl From<Table> for Stream {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

impl From<Box<dyn Source>> for Stream {
    fn from(records: Box<dyn Source>) -> Self {
        Self::Records(records)
    }
}

impl From<SeqSource> for Stream {
    fn from(records: SeqSource) -> Self {
        Self::records(records)
    }
}

impl<S: Source + 'static> From<Staged<S>> for Stream {
    fn from(records: Staged<S>) -> Self {
        Self::records(records)
    }
}

seqfile_core::debug_by_name!(Stream);
