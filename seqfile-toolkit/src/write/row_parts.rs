//! A table's rows into parts.

use std::sync::Arc;

use seqfile_core::stream::Need;
use seqfile_core::{Result, Schema};
use seqfile_table::array::{RowError, RowResult, each_row};
use seqfile_table::sink::{AnyTableSink, Encoder, Measured};
use seqfile_table::{TableBatch, TableSink};

use super::parts::{Part, Parts, Share, Sharing};

/// Parts of this size take whole batches.
const LARGE_PART_SIZE: u64 = 32 << 20;

type PartSink<E> = Box<dyn TableSink<Encoded = E>>;

pub struct RowParts<E>(Parts<PartSink<E>>);

impl<E: Measured> Part for PartSink<E> {
    fn part_size(&mut self) -> Result<u64> {
        self.size()
    }

    fn finish_part(self) -> Result<()> {
        self.finish()
    }
}

impl<E: Measured> RowParts<E> {
    pub fn start(parts: Parts<PartSink<E>>) -> Box<dyn AnyTableSink> {
        Box::new(Box::new(Self(parts)) as PartSink<Vec<(usize, E)>>)
    }
}

fn shares_of(batch: &mut TableBatch, sharing: &Sharing, schema: &Schema) -> RowResult<Vec<Share>> {
    if let Sharing::Filled { .. } = sharing {
        return Ok(sharing.by_sizes(batch.row_sizes()?.into_iter()));
    }
    schema.check_holds(batch.schema()).map_err(|error| batch.refusal(error))?;
    batch.load()?;
    let keys = batch.to_records(Need::Keys)?;
    each_row(keys.len(), |row| schema.key().check(keys.get(row).key()))?;
    Ok(sharing.by_keys(&keys).unwrap_or_default())
}

impl<E: Measured> TableSink for RowParts<E> {
    /// Each share, with the place of its part.
    type Encoded = Vec<(usize, E)>;

    fn encoder(&self) -> Encoder<Self::Encoded> {
        let encoder = self.0.open[0].encoder();
        let sharing = self.0.sharing.clone();
        let schema = self.0.schema.clone();
        Arc::new(move |batch| {
            if batch.is_empty() {
                return Ok(Vec::new());
            }
            if let Sharing::Filled { max_size: LARGE_PART_SIZE.., .. } | Sharing::Hashed { count: 1, .. } =
                sharing
            {
                return Ok(vec![(0, encoder(batch)?)]);
            }
            let shares = shares_of(batch, &sharing, &schema)?;
            let encode = |Share { part, indexes }| match encoder(&mut batch.select(&indexes)) {
                Ok(encoded) => Ok((part, encoded)),
                Err(RowError { row, error }) => Err(RowError { row: indexes[row] as usize, error }),
            };
            shares.into_iter().map(encode).collect()
        })
    }

    fn append(&mut self, shares: Self::Encoded) -> Result<()> {
        shares.into_iter().try_for_each(|(part, share)| self.0.sink_for(part, share.size())?.append(share))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.0.finish()
    }
}
