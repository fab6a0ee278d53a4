//! Records into parts.

use std::sync::Arc;

use seqfile_core::Result;
use seqfile_core::loss::BadRow;
use seqfile_core::stream::{Batch, Need, Ordered, Sequel, Sink, Stage};

use super::parts::{Part, Parts, Sharing};

pub struct RecordParts {
    parts: Parts<Box<dyn Sink>>,
    sharing_out: Ordered<Result<SharedOut>>,
}

/// A batch, and a copy of each share of it that has been through the parts' encoder.
struct SharedOut {
    batch: Batch,
    shares: Vec<(usize, Batch, Sequel)>,
}

impl Part for Box<dyn Sink> {
    fn part_size(&mut self) -> Result<u64> {
        self.size()
    }

    fn finish_part(self) -> Result<()> {
        self.finish()
    }
}

impl RecordParts {
    pub fn start(parts: Parts<Box<dyn Sink>>) -> Box<dyn Sink> {
        Box::new(Self { parts, sharing_out: Ordered::new() })
    }

    /// Adds the oldest batch that is being shared out, if there is one, and gives it back.
    fn append_oldest(&mut self) -> Result<Option<Batch>> {
        let Some(SharedOut { batch, shares }) = self.sharing_out.take().transpose()? else { return Ok(None) };
        let overhead = if let Sharing::Filled { overhead, .. } = self.parts.sharing { overhead } else { 0 };
        for (part, mut share, sequel) in shares {
            sequel.bad_rows.into_iter().try_for_each(BadRow::keep)?;
            sequel.failure.map_or(Ok(()), Err)?;
            let plain_size = share.sizes().sum::<usize>() + overhead * share.len();
            self.parts.sink_for(part, plain_size.max(share.encoded().len()))?.append_encoded(&mut share)?;
        }
        Ok(Some(batch))
    }
}

fn share_out(batch: Batch, sharing: &Sharing, encoder: Option<Arc<dyn Stage>>) -> Result<SharedOut> {
    let mut shares = Vec::new();
    for share in sharing.by_keys(&batch).unwrap_or_else(|| sharing.by_sizes(batch.sizes())) {
        let mut records = batch.select(share.indexes.into_iter().map(|index| index as usize))?;
        if let Some(encoder) = &encoder {
            records.defer(encoder.clone());
            records.screen(batch.schema().losses());
        }
        let sequel = records.finish(Need::Records);
        shares.push((share.part, records, sequel));
    }
    Ok(SharedOut { batch, shares })
}

impl Sink for RecordParts {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        let schema = self.parts.schema.clone();
        let check_keys = move |batch: &mut Batch| {
            batch.expect_schema(&schema)?;
            batch.try_for_each(|record| schema.key().check(record.key()))
        };
        matches!(self.parts.sharing, Sharing::Hashed { .. }).then(|| Arc::new(check_keys) as _)
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        let weight = 2 * batch.weight();
        let mut spare = None;
        while !self.sharing_out.has_room(weight) {
            spare = self.append_oldest()?;
        }
        let records = std::mem::replace(batch, spare.unwrap_or_default());
        let sharing = self.parts.sharing.clone();
        let encoder = self.parts.open[0].encoder();
        self.sharing_out.submit(weight, move || share_out(records, &sharing, encoder));
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        while self.append_oldest()?.is_some() {}
        self.parts.finish()
    }
}
