//! The sink behind every format that is just each record's bytes in turn.

use std::io::Write;
use std::sync::Arc;

use seqfile_core::storage::Output;
use seqfile_core::stream::{Batch, Need, Sink, Stage};
use seqfile_core::{Codec, Result};

/// Writes what an encoder leaves in each batch. With a codec, each batch is a stream of its own, so
/// compression runs on all threads; Hadoop and the usual tools read such streams as one.
pub(crate) struct EncodedSink {
    output: Output,
    encoder: Arc<Encoder>,
    trailer: Vec<u8>,
}

struct Encoder {
    format: Box<dyn Stage>,
    codec: Option<Codec>,
}

impl EncodedSink {
    pub fn new(output: Output, codec: Option<Codec>, format: impl Stage + 'static) -> Self {
        Self { output, encoder: Arc::new(Encoder { format: Box::new(format), codec }), trailer: Vec::new() }
    }

    pub fn with_header(mut self, mut header: Vec<u8>) -> Result<Self> {
        self.encoder.compress(&mut header)?;
        self.output.write_all(&header)?;
        Ok(self)
    }

    #[cfg(feature = "archives")]
    pub fn with_trailer(self, trailer: Vec<u8>) -> Self {
        Self { trailer, ..self }
    }
}

impl Encoder {
    fn compress(&self, bytes: &mut Vec<u8>) -> Result<()> {
        match &self.codec {
            Some(codec) => codec.compress(&std::mem::take(bytes), bytes),
            None => Ok(()),
        }
    }
}

impl Stage for Encoder {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        batch.encoded().clear();
        let result = self.format.run(batch);
        if !batch.encoded().is_empty() {
            self.compress(batch.encoded())?;
        }
        result
    }

    fn need(&self) -> Need {
        self.format.need()
    }
}

impl Sink for EncodedSink {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        Some(self.encoder.clone())
    }

    fn need(&self) -> Need {
        self.encoder.need()
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        Ok(self.output.write_all(batch.encoded())?)
    }

    fn size(&mut self) -> Result<u64> {
        Ok(self.output.position())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        // A compressed file of no bytes is not valid, but an empty stream is.
        if !self.trailer.is_empty() || self.output.position() == 0 {
            self.encoder.compress(&mut self.trailer)?;
            self.output.write_all(&self.trailer)?;
        }
        self.output.commit()
    }
}
