//! Sources that start their work at the first read, so that a bad output is refused before the long work begins.

use std::sync::Arc;

use seqfile_core::stream::{Batch, Origin, Source};
use seqfile_core::{Result, Schema};

/// The records of what `start` gives.
pub fn lazy<S: Source + 'static>(
    schema: Arc<Schema>,
    start: impl FnOnce() -> Result<S> + Send + 'static,
) -> Box<dyn Source> {
    in_turn(schema, std::iter::once_with(start))
}

/// The records of `sources` in turn, numbered as one. None of them may leave deferred work.
pub fn in_turn<S: Source + 'static>(
    schema: Arc<Schema>,
    sources: impl Iterator<Item = Result<S>> + Send + 'static,
) -> Box<dyn Source> {
    Box::new(InTurn { schema, sources: sources.fuse(), current: None, count: 0 })
}

struct InTurn<I, S> {
    schema: Arc<Schema>,
    sources: I,
    current: Option<S>,
    count: u64,
}

impl<I: Iterator<Item = Result<S>> + Send, S: Source> Source for InTurn<I, S> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        loop {
            if let Some(current) = &mut self.current
                && current.read(batch)?
            {
                batch.set_origin(Origin::unnamed(self.count));
                self.count += batch.len() as u64;
                return Ok(true);
            }
            self.current = None;
            let Some(next) = self.sources.next() else { return Ok(false) };
            self.current = Some(next?);
        }
    }
}
