//! Decompression, as stages that run only if something needs their part of the records.

use std::io::Read;
use std::sync::Arc;

use super::block::Unpacker;
use super::frame::{self, MARKER_SIZE, with_way_out};
use crate::codec::{self, Codec};
use crate::storage::SharedFile;
use crate::stream::{BATCH_SIZE, Batch, Need, Stage};
use crate::{Error, Result};

/// Record-compressed values past this many plain bytes wait for a batch of their own.
const MAX_PLAIN_BATCH_SIZE: usize = 8 * BATCH_SIZE;

/// A block of more records is delivered as several batches.
const MAX_BATCH_RECORDS: usize = 1 << 18;

/// A block that was passed over, and is still to be read.
pub(super) struct Unread {
    pub file: SharedFile,
    pub offset: u64,
    /// That of the block with its marker.
    pub size: usize,
    pub count: usize,
}

impl Unread {
    fn read_into(&self, stored: &mut Vec<u8>) -> Result<()> {
        stored.resize(stored.len().max(self.size), 0);
        self.file.at(self.offset)?.read_exact(&mut stored[..self.size])?;
        match frame::stored_block(&stored[MARKER_SIZE..self.size]) {
            Ok(([], block)) if block.count == self.count => Ok(()),
            _ => Err(Error::corrupt("the file changed while it was read")),
        }
    }
}

/// For a batch whose spare buffer holds one stored block, marker included, unless that is still `unread`.
pub(super) fn defer_block(batch: &mut Batch, codec: &Codec, limit: usize, mut unread: Option<Unread>) {
    for step in [Need::Count, Need::Keys, Need::Records] {
        batch.defer_unpacking(
            step,
            Arc::new(BlockStep { codec: codec.clone(), limit, step, unread: unread.take() }),
        );
    }
}

/// For a batch of records whose values are still compressed.
pub(super) fn defer_values(batch: &mut Batch, codec: Codec, limit: usize) {
    batch.defer_unpacking(Need::Records, Arc::new(RecordValues { codec, limit }));
}

/// One of the three steps in which a block is decompressed, each only if something needs it.
struct BlockStep {
    codec: Codec,
    limit: usize,
    step: Need,
    unread: Option<Unread>,
}

impl BlockStep {
    fn unpack(&self, batch: &mut Batch) -> Result<()> {
        if self.step != Need::Count && batch.is_empty() {
            return Ok(());
        }

        let (_, block) =
            frame::stored_block(&batch.spare[MARKER_SIZE..]).expect("the block was parsed when it was cut");
        let unpacker = Unpacker { codec: &self.codec, limit: self.limit };
        if block.count > MAX_BATCH_RECORDS {
            let crowded = unpacker.crowded(&block)?;
            batch.filled = 0;
            batch.unpackers.clear();
            return crowded.run(batch);
        }
        batch.filled = match self.step {
            Need::Count => unpacker.mark_keys(&block, &mut batch.bytes, &mut batch.spans)?,
            Need::Keys => unpacker.keys(&block, &mut batch.bytes, batch.filled).map(|()| batch.filled)?,
            _ => unpacker.values(&block, &mut batch.bytes, batch.filled, &mut batch.spans)?,
        };
        Ok(())
    }
}

impl Stage for BlockStep {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        self.unread.iter().try_for_each(|block| block.read_into(&mut batch.spare))?;
        self.unpack(batch).map_err(|error| {
            batch.truncate(0);
            with_way_out(error)
        })
    }
}

/// Decompresses the values of the record layout, and puts the keys beside them.
#[derive(Clone)]
struct RecordValues {
    codec: Codec,
    limit: usize,
}

impl Stage for RecordValues {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        std::mem::swap(&mut batch.bytes, &mut batch.spare);
        let stored_size = std::mem::take(&mut batch.filled);

        let mut done = 0;
        let result = self.codec.with_decompressor(|decompressor| {
            for index in 0..batch.len() {
                if batch.filled > MAX_PLAIN_BATCH_SIZE {
                    batch.put_off(index, stored_size, Arc::new(self.clone()));
                    break;
                }

                let span = &mut batch.spans[index];
                let [key, value] =
                    [span.key, span.value].map(|[start, end]| &batch.spare[start as usize..end as usize]);
                let start = batch.filled;
                let middle = batch.filled + key.len();
                if batch.bytes.len() < middle {
                    batch.bytes.resize(middle, 0);
                }
                batch.bytes[start..middle].copy_from_slice(key);

                batch.filled =
                    codec::decompress_at(decompressor, value, &mut batch.bytes, middle, self.limit)?;
                (span.key, span.value) =
                    ([start as u32, middle as u32], [middle as u32, batch.filled as u32]);
                done += 1;
            }
            Ok(())
        });
        result.map_err(|error| batch.cut_at(done, with_way_out(error)))
    }
}
