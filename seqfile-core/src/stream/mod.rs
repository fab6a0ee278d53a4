//! Streams of records: a [`Source`] yields them in [`Batch`]es, and a [`Sink`] takes them.
//!
//! A source only cuts its input into independent pieces, and leaves the costly work on each batch as deferred
//! [`Stage`]s. An operator such as a filter is a source that adds a stage of its own. A [`Pipeline`] runs the
//! stages on the process's one pool of threads, and hands on batches and errors in order.

pub mod ahead;
mod batch;
pub(crate) mod clock;
mod excerpt;
mod origin;
mod pipeline;
mod pool;
mod record;
mod records;
mod schema;
mod screen;
mod split;
mod staged;

use std::sync::Arc;

pub(crate) use batch::Span;
pub use batch::{Batch, Sequel};
pub use clock::{serial_share, start_clock};
pub use excerpt::Excerpt;
pub use origin::{Origin, Place};
pub use pipeline::Pipeline;
pub use pool::{Home, Ordered, has_helpers, limit_bytes_in_flight, set_threads, threads};
pub use record::Record;
pub(crate) use record::Whereabouts;
pub use records::Records;
pub use schema::{KeyRole, Schema};
pub use screen::{failing_alone, is_about_a_record, screen};
pub use split::Split;
pub use staged::Staged;

use crate::Result;
use crate::loss::BadRow;

/// A good number of bytes for one batch: small enough to stay in a core's cache.
pub const BATCH_SIZE: usize = 256 << 10;

/// Anything that yields records. Read it through a [`Pipeline`] or [`Records`], which run the deferred stages.
pub trait Source: Send {
    /// What the records are. Batches from later inputs may have other schemas.
    fn schema(&self) -> &Arc<Schema>;

    /// Refills `batch`, starting with [`Batch::begin`], or gives `false` at the end.
    ///
    /// After an error the batch is ignored, and the source is not asked again. To deliver the records before
    /// an error first, use [`Batch::fail`].
    fn read(&mut self, batch: &mut Batch) -> Result<bool>;
}

impl<S: Source + ?Sized> Source for Box<S> {
    fn schema(&self) -> &Arc<Schema> {
        (**self).schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        (**self).read(batch)
    }
}

impl<S: Source + ?Sized> Source for &mut S {
    fn schema(&self) -> &Arc<Schema> {
        (**self).schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        (**self).read(batch)
    }
}

/// How much of each record is looked at. What is not needed may stay compressed, and its bytes mean nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Only how many records there are.
    Count,
    /// The keys.
    Keys,
    /// Keys and values.
    Records,
}

/// A closure as a stage that looks at less than whole records.
pub fn stage(need: Need, work: impl Fn(&mut Batch) -> Result<()> + Send + Sync) -> impl Stage {
    struct Needing<F>(Need, F);

    impl<F: Fn(&mut Batch) -> Result<()> + Send + Sync> Stage for Needing<F> {
        fn run(&self, batch: &mut Batch) -> Result<()> {
            self.1(batch)
        }

        fn need(&self) -> Need {
            self.0
        }
    }
    Needing(need, work)
}

/// Work on one batch, which any thread may do. Closures are stages.
pub trait Stage: Send + Sync {
    /// Does the work. On an error it leaves only the records before the bad one, as the `try_` methods of
    /// [`Batch`] do; those are still delivered.
    fn run(&self, batch: &mut Batch) -> Result<()>;

    /// How much of each record it looks at.
    fn need(&self) -> Need {
        Need::Records
    }
}

impl<F: Fn(&mut Batch) -> Result<()> + Send + Sync> Stage for F {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        self(batch)
    }
}

/// Anything that takes records. Dropping a sink without [`finish`](Self::finish) abandons its output.
pub trait Sink: Send {
    /// The half of the work that any thread may do. It leaves its result in the batch.
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        None
    }

    /// How much of each record the sink and its encoder look at.
    fn need(&self) -> Need {
        Need::Records
    }

    /// Takes the next batch, which must have been through the encoder. It may leave other records in its place.
    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()>;

    /// Takes the next batch, and does all the work that is left on it on this thread. [`copy`] uses all threads.
    ///
    /// If the source ended in an error, that follows the records before it.
    fn write_batch(&mut self, batch: &mut Batch) -> Result<()> {
        self.encoder().into_iter().for_each(|encoder| batch.defer(encoder));
        loop {
            let Sequel { bad_rows, failure, rest } = batch.finish(self.need());
            bad_rows.into_iter().try_for_each(BadRow::keep)?;
            self.append_encoded(batch)?;
            match (failure, rest) {
                (Some(error), _) => return Err(error),
                (None, Some(rest)) => *batch = *rest,
                (None, None) => return Ok(()),
            }
        }
    }

    /// About how many bytes the output holds so far, or 0 if that has no meaning. It may wait for work in flight.
    fn size(&mut self) -> Result<u64> {
        Ok(0)
    }

    /// Completes and publishes the output.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Sends all records of `source` to `sink`, and gives their number. The caller finishes the sink.
pub fn copy(source: impl Source, sink: &mut dyn Sink) -> Result<u64> {
    let mut pipeline = Pipeline::new(Staged::optional(source, sink.encoder())).with_need(sink.need());
    let mut count = 0;
    while let Some(batch) = pipeline.next_batch()? {
        count += batch.len() as u64;
        sink.append_encoded(batch)?;
    }
    Ok(count)
}

/// Counts the records of `source`, looking at as much of each as `need` says.
pub fn count(source: impl Source, need: Need) -> Result<u64> {
    let mut pipeline = Pipeline::new(source).with_need(need);
    let mut count = 0;
    while let Some(batch) = pipeline.next_batch()? {
        count += batch.len() as u64;
    }
    Ok(count)
}
