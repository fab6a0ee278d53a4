//! Turns values that are batches into a record for each element.

use std::sync::Arc;

use seqfile_core::class::{DataInput, DataOutput};
use seqfile_core::stream::{Batch, Origin, Pipeline, Source, Staged};
use seqfile_core::{Record, Result, Schema};

use super::budget::Budget;

/// Hands on each element of a batch as a batch of one, which its first writer could read again.
pub(super) type Split = fn(&[u8], &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;

/// The pool splits the stored records. Only the numbering of the elements, which filters go by, is in order.
pub(super) fn unbatch(source: Box<dyn Source>, split: Split) -> Box<dyn Source> {
    let schema = source.schema().clone();
    let stage = move |batch: &mut Batch| batch.try_encode(|record, out| write_elements(record, split, out));
    let stored = Pipeline::new(Box::new(Staged::new(source, stage)) as Box<dyn Source>);
    Box::new(Elements { stored, schema, name: None, waiting: Vec::new(), taken: 0, count: 0 })
}

/// Appends the key and the value of each element's record, each with its length in front.
fn write_elements(record: Record<'_>, split: Split, out: &mut Vec<u8>) -> Result<()> {
    let class = record.schema().value();
    let mut value = Vec::new();
    let budget = Budget::new(record.value());
    split(class.content(record.value())?, &mut |element| {
        budget.bytes(record.key().len() + element.len())?;
        value.clear();
        match class {
            _ if class.is_text() => value.put_text(element),
            _ if class.is_bytes() => value.put_bytes(element)?,
            _ => value.extend_from_slice(element),
        }
        out.put_bytes(record.key())?;
        out.put_bytes(&value)
    })
}

struct Elements {
    stored: Pipeline,
    schema: Arc<Schema>,
    name: Option<Arc<str>>,
    /// What [`write_elements`] made of one batch, and how many of those bytes were handed on.
    waiting: Vec<u8>,
    taken: usize,
    count: u64,
}

impl Source for Elements {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        while self.taken == self.waiting.len() {
            let Some(stored) = self.stored.next_batch()? else { return Ok(false) };
            std::mem::swap(&mut self.waiting, stored.encoded());
            (self.name, self.taken) = (stored.origin().name().map(Into::into), 0);
        }

        let origin =
            self.name.clone().map_or(Origin::unnamed(self.count), |name| Origin::new(name, self.count));
        batch.begin(&self.schema, origin);
        let mut input = DataInput::new(&self.waiting[self.taken..]);
        while !input.remaining().is_empty() && !batch.is_full() {
            batch.push(input.bytes()?, input.bytes()?)?;
        }
        self.taken = self.waiting.len() - input.remaining().len();
        self.count += batch.len() as u64;
        Ok(true)
    }
}
