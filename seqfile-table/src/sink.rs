//! Where a table goes.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::Result;
use seqfile_core::model::Fields;
use seqfile_core::stream::{Batch, Ordered, Sink};

use crate::array::{self, RowResult};
use crate::{Table, TableBatch};

/// The half of a sink's work that any thread may do. It is a table's last step.
pub type Encoder<E> = Arc<dyn Fn(&mut TableBatch) -> RowResult<E> + Send + Sync>;

/// Anything that takes rows. Dropping a sink without [`finish`](Self::finish) abandons its output.
pub trait TableSink: Send {
    /// What its encoder makes of a batch.
    type Encoded: Send + 'static;

    /// Its encoder.
    fn encoder(&self) -> Encoder<Self::Encoded>;

    /// Takes the next batch.
    fn append(&mut self, encoded: Self::Encoded) -> Result<()>;

    /// About how many bytes the output holds so far, or 0 if that has no meaning. It may wait for work in flight.
    fn size(&mut self) -> Result<u64> {
        Ok(0)
    }

    /// Completes and publishes the output.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// A sink whose encoder makes the very bytes that it writes.
pub type TextSink = Box<dyn TableSink<Encoded = Vec<u8>>>;

/// A sink that takes columns.
pub type ColumnSink = Box<dyn TableSink<Encoded = Columns>>;

/// All columns of some rows.
#[derive(Debug, Clone)]
pub struct Columns {
    /// Their names and types.
    pub fields: Fields,
    /// One for each field.
    pub arrays: Vec<ArrayRef>,
    /// The number of rows.
    pub count: usize,
}

/// What an encoder made, as far as its output's size goes.
pub trait Measured: Send + 'static {
    /// About the most bytes that it adds to an output.
    fn size(&self) -> usize;
}

impl Measured for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }
}

impl Measured for Columns {
    fn size(&self) -> usize {
        array::size(&self.arrays)
    }
}

impl Table {
    /// Sends all rows to `sink`, finishes it, and gives their number.
    pub fn write_to<E: Send + 'static>(self, mut sink: Box<dyn TableSink<Encoded = E>>) -> Result<u64> {
        let count = self.copy_to(&mut *sink)?;
        sink.finish().map(|()| count)
    }

    fn copy_to<E: Send + 'static>(self, sink: &mut dyn TableSink<Encoded = E>) -> Result<u64> {
        let encoder = sink.encoder();
        let mut total = 0;
        for made in self.run(move |batch| Ok((batch.len(), encoder(batch)?))) {
            let (count, encoded) = made?;
            sink.append(encoded)?;
            total += count as u64;
        }
        Ok(total)
    }
}

/// A [`TableSink`], for a caller that does not know what its encoder makes.
pub trait AnyTableSink: Send {
    /// See [`Table::write_to`].
    fn write(self: Box<Self>, table: Table) -> Result<u64>;

    /// The sink, for a caller that brings records a batch at a time.
    fn for_records(self: Box<Self>) -> Box<dyn Sink>;

    /// The sink, for a caller that shares one table out among several.
    fn for_batches(self: Box<Self>) -> Box<dyn BatchSink>;
}

/// A [`TableSink`] that is brought batches, and encodes them on the pool.
pub trait BatchSink: Send {
    /// Takes the next batch. An error may be about an earlier one.
    fn append(&mut self, batch: TableBatch) -> Result<()>;

    /// Completes and publishes the output.
    fn finish(self: Box<Self>) -> Result<()>;
}

impl<E: Send + 'static> AnyTableSink for Box<dyn TableSink<Encoded = E>> {
    fn write(self: Box<Self>, table: Table) -> Result<u64> {
        table.write_to(*self)
    }

    fn for_records(self: Box<Self>) -> Box<dyn Sink> {
        Box::new(Decoding(*self))
    }

    fn for_batches(self: Box<Self>) -> Box<dyn BatchSink> {
        Box::new(Encoding { sink: *self, running: Ordered::new() })
    }
}

struct Encoding<E> {
    sink: Box<dyn TableSink<Encoded = E>>,
    running: Ordered<Result<E>>,
}

impl<E: Send + 'static> BatchSink for Encoding<E> {
    fn append(&mut self, mut batch: TableBatch) -> Result<()> {
        let weight = batch.size_of_columns();
        while (self.running.is_due() || !self.running.has_room(weight))
            && let Some(encoded) = self.running.take()
        {
            self.sink.append(encoded?)?;
        }
        let encoder = self.sink.encoder();
        self.running.submit(weight, move || {
            encoder(&mut batch).map_err(|failure| batch.locate(failure.row, failure.error))
        });
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        while let Some(encoded) = self.running.take() {
            self.sink.append(encoded?)?;
        }
        self.sink.finish()
    }
}

struct Decoding<E>(Box<dyn TableSink<Encoded = E>>);

impl<E: Send + 'static> Sink for Decoding<E> {
    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        let rows = TableBatch::of_records(std::mem::take(batch));
        let schema = rows.schema().clone();
        Table::new(&schema, std::iter::once(Ok(rows))).copy_to(&mut *self.0).map(drop)
    }

    fn size(&mut self) -> Result<u64> {
        self.0.size()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.0.finish()
    }
}
