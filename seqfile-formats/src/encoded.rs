//! The sinks behind every format that is just the bytes of each record or row in turn.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use seqfile_core::storage::Output;
use seqfile_core::stream::{self, Batch, Need, Sink, Stage};
use seqfile_core::{Codec, Result};
use seqfile_table::array::RowResult;
use seqfile_table::sink::{Encoder, TextSink};
use seqfile_table::{TableBatch, TableSink};

/// An output that may be compressed as a whole. Each batch is then a stream of its own, so compression runs on all
/// threads; Hadoop and the usual tools read such streams as one.
pub(crate) struct ByteOutput {
    output: Output,
    codec: Option<Codec>,
}

fn compress(codec: Option<&Codec>, bytes: &mut Vec<u8>) -> Result<()> {
    match codec.filter(|_| !bytes.is_empty()) {
        Some(codec) => codec.compress(&std::mem::take(bytes), bytes),
        None => Ok(()),
    }
}

impl ByteOutput {
    pub fn new(output: Output, codec: Option<Codec>) -> Self {
        Self { output, codec }
    }

    /// Compresses `bytes` on this thread, and writes them.
    pub fn write(&mut self, mut bytes: Vec<u8>) -> Result<()> {
        compress(self.codec.as_ref(), &mut bytes)?;
        Ok(self.output.write_all(&bytes)?)
    }

    pub fn size(&self) -> u64 {
        self.output.position()
    }

    pub fn finish(mut self) -> Result<()> {
        // A compressed file of no bytes is not valid, but an empty stream is.
        if let Some(codec) = self.codec.as_ref().filter(|_| self.output.position() == 0) {
            let mut empty = Vec::new();
            codec.compress(&[], &mut empty)?;
            self.output.write_all(&empty)?;
        }
        self.output.commit()
    }

    /// Goes on with what `format` leaves as each batch's [`encoded`](Batch::encoded) bytes.
    pub fn for_records(self, format: impl Stage + 'static) -> Box<dyn Sink> {
        let codec = self.codec.clone();
        let encoder = stream::stage(format.need(), move |batch| {
            batch.encoded().clear();
            let result = format.run(batch);
            compress(codec.as_ref(), batch.encoded()).and(result)
        });
        Box::new(RecordBytes { bytes: self, encoder: Arc::new(encoder) })
    }

    /// Goes on with what `format` appends for each batch of rows.
    pub fn for_rows(
        self,
        format: impl Fn(&mut TableBatch, &mut Vec<u8>) -> RowResult<()> + Send + Sync + 'static,
    ) -> TextSink {
        let codec = self.codec.clone();
        let last_row_size = AtomicUsize::new(0);
        let encoder = move |batch: &mut TableBatch| {
            let expected = (last_row_size.load(Relaxed) * batch.len()).min(16 * stream::BATCH_SIZE);
            let mut bytes = Vec::with_capacity(expected + expected / 8);
            format(batch, &mut bytes)?;
            last_row_size.store(bytes.len() / batch.len().max(1), Relaxed);
            compress(codec.as_ref(), &mut bytes).map_err(|error| batch.refusal(error))?;
            Ok(bytes)
        };
        Box::new(RowBytes { bytes: self, encoder: Arc::new(encoder) })
    }
}

struct RecordBytes {
    bytes: ByteOutput,
    encoder: Arc<dyn Stage>,
}

impl Sink for RecordBytes {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        Some(self.encoder.clone())
    }

    fn need(&self) -> Need {
        self.encoder.need()
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        Ok(self.bytes.output.write_all(batch.encoded())?)
    }

    fn size(&mut self) -> Result<u64> {
        Ok(self.bytes.size())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.bytes.finish()
    }
}

struct RowBytes {
    bytes: ByteOutput,
    encoder: Encoder<Vec<u8>>,
}

impl TableSink for RowBytes {
    type Encoded = Vec<u8>;

    fn encoder(&self) -> Encoder<Vec<u8>> {
        self.encoder.clone()
    }

    fn append(&mut self, encoded: Vec<u8>) -> Result<()> {
        Ok(self.bytes.output.write_all(&encoded)?)
    }

    fn size(&mut self) -> Result<u64> {
        Ok(self.bytes.size())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.bytes.finish()
    }
}
