//! Cuts a SequenceFile into batches, and leaves their decompression to the pipeline.

use std::sync::Arc;

use memchr::memmem;

use super::frame::{self, Frame, Framing, LENGTHS_SIZE, MARKER_SIZE, StoredBlock};
use super::{Compression, Header, ReaderBuilder, unpack};
use crate::codec::Codec;
use crate::storage::Input;
use crate::stream::{BATCH_SIZE, Batch, Origin, Schema, Source, Span, Split};
use crate::{Error, Result};

/// The first read after opening or seeking is small, for callers that want only a few records.
const FIRST_READ_SIZE: usize = 16 << 10;

/// A SequenceFile as a [`Source`]. Make one with [`ReaderBuilder::source`].
pub struct SeqSource {
    input: Input,
    header: Header,
    header_size: u64,
    schema: Arc<Schema>,
    framing: Framing,
    compression: Compression,
    is_strict: bool,
    /// Reading ends at the first marker that starts here or later.
    stop: u64,
    is_done: bool,
    follows_marker: bool,
    records: u64,
    blocks: u64,
    read_size: usize,
}

impl SeqSource {
    pub(super) fn new(mut input: Input, options: &ReaderBuilder) -> Result<Self> {
        let header = options.header(&mut input)?;
        let (schema, compression) =
            header.resolve(&options.registry).map_err(|error| error.in_file(input.name()))?;
        let mut source = Self {
            framing: Framing::new(&header, &schema, options.max_record_size),
            header_size: input.position(),
            schema: Arc::new(schema),
            is_strict: options.is_strict,
            stop: u64::MAX,
            is_done: false,
            follows_marker: false,
            records: 0,
            blocks: 0,
            read_size: FIRST_READ_SIZE,
            input,
            header,
            compression,
        };
        options.split.map_or(Ok(()), |split| source.narrow_to(split))?;
        Ok(source)
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many blocks were cut so far.
    pub fn blocks(&self) -> u64 {
        self.blocks
    }

    /// Says what the records are, in place of what the header says. The bytes are not changed.
    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema: Arc::new(schema), ..self }
    }

    /// A split has the records whose nearest marker before them, or else the header's end, is in it.
    fn narrow_to(&mut self, split: Split) -> Result<()> {
        self.stop = split.end();
        if split.start() > self.header_size {
            self.seek_to_marker(split.start())?;
        }
        self.is_done |= self.input.position() >= self.stop;

        // Only a read at the end shows that a sidecar has sums for more.
        if Some(self.input.position()) == self.input.size() {
            self.input.peek(1)?;
        }
        Ok(())
    }

    /// The offset of the next frame. At the end of a split, that is the marker at which the next split starts.
    pub fn position(&self) -> u64 {
        self.input.position()
    }

    pub(super) fn follows_marker(&self) -> bool {
        self.follows_marker
    }

    pub(super) fn seek(&mut self, position: u64) -> Result<()> {
        (self.is_done, self.follows_marker, self.records, self.read_size) =
            (false, false, 0, FIRST_READ_SIZE);
        self.input.seek_to(position.max(self.header_size))
    }

    /// Moves to the first marker at or after `position`. As in Hadoop, only the sync bytes are looked for.
    pub(super) fn seek_to_marker(&mut self, position: u64) -> Result<()> {
        self.seek(position)?;
        if position <= self.header_size {
            return Ok(());
        }

        if let Some(sync) = self.framing.sync {
            let finder = memmem::Finder::new(&sync);
            while self.input.position() < self.stop {
                let start = self.input.position();
                let window = self.input.peek(4 * FIRST_READ_SIZE)?;
                if window.len() < MARKER_SIZE {
                    break;
                }
                match finder.find(&window[4..]) {
                    Some(at) => return self.input.seek_to(start + at as u64),
                    None => {
                        let searched = window.len() - (MARKER_SIZE - 1);
                        self.input.seek_to(start + searched as u64)?;
                    }
                }
            }
            // What is left is too short for a marker, but may end in a failed read.
            if self.input.position() < self.stop {
                self.input.append_to(&mut Vec::new(), MARKER_SIZE)?;
                self.input.peek(1)?;
            }
        }
        self.is_done = true;
        Ok(())
    }

    /// Reads more of the frame at `start`, whose parse failed, or says why that is of no use.
    fn read_more(
        &mut self,
        batch: &mut Batch,
        start: usize,
        failure: nom::Err<frame::Fault>,
        ahead: usize,
    ) -> Result<()> {
        let unread = self.input.size().map(|size| size - self.input.position());
        let missing = self.framing.missing(failure.clone(), &batch.filled()[start..], unread)?;
        match batch.fill(&mut self.input, missing + ahead)? {
            0 => self.framing.missing(failure, &batch.filled()[start..], Some(0)).map(drop),
            _ => Ok(()),
        }
    }

    /// Something that we can read, but that makes Hadoop lose records or fail.
    fn quirk(&self, cause: &str, offset: u64) -> Result<()> {
        let error = Error::corrupt(cause)
            .hint("`seqtool repair` mends that")
            .in_file(self.input.name())
            .at_offset(offset);
        if self.is_strict {
            return Err(error);
        }
        log::warn!("{error}");
        Ok(())
    }

    /// Marks the whole records that one read brings, or more if the first is larger than that.
    fn cut_records(&mut self, batch: &mut Batch, offset: u64) -> Result<()> {
        self.is_done = batch.fill(&mut self.input, self.read_size)? == 0;
        self.read_size = BATCH_SIZE.min(self.read_size * 2);

        let mut start = 0;
        while !self.is_done {
            let failure = self.mark_records(batch, &mut start);
            let here = offset + start as u64;
            match failure {
                None => {
                    if std::mem::replace(&mut self.follows_marker, true) {
                        self.quirk(
                            "two sync markers stand in a row, where Hadoop drops all that follows",
                            here,
                        )?;
                    }
                    self.is_done = here >= self.stop;
                    start += if self.is_done { 0 } else { MARKER_SIZE };
                }
                // Handing a part of a record back copies it twice, so a large one is completed instead.
                Some(nom::Err::Incomplete(_))
                    if start > 0 && batch.filled().len() - start < FIRST_READ_SIZE =>
                {
                    break;
                }
                Some(failure) => {
                    self.read_more(batch, start, failure, 0).map_err(|error| error.at_offset(here))?
                }
            }
        }
        batch.unfill(&mut self.input, start);
        Ok(())
    }

    /// Marks records from `start` on, up to a marker or to the failure that it returns.
    fn mark_records(&mut self, batch: &mut Batch, start: &mut usize) -> Option<nom::Err<frame::Fault>> {
        let framing = self.framing;
        let bytes = &batch.bytes[..batch.filled];
        let spans = &mut batch.spans;
        let mut rest = &bytes[*start..];
        let failure = loop {
            match framing.record_or_marker(rest) {
                Ok((after, Frame::Record(key, _))) => {
                    let at = (bytes.len() - rest.len()) as u32;
                    let key = [at + LENGTHS_SIZE as u32, at + (LENGTHS_SIZE + key.len()) as u32];
                    let value = [key[1], (bytes.len() - after.len()) as u32];
                    spans.push(Span { key, value, distance: at, index: spans.len() as u32 });
                    rest = after;
                }
                Ok(_) => break None,
                Err(failure) => break Some(failure),
            }
        };

        let end = bytes.len() - rest.len();
        self.follows_marker &= end == *start;
        *start = end;
        failure
    }

    /// Reads one block, and gives its record count.
    fn cut_block(&mut self, batch: &mut Batch, offset: u64, codec: Codec) -> Result<usize> {
        // The stored bytes end up as the spare buffer. Starting there keeps each buffer at its usual size.
        std::mem::swap(&mut batch.bytes, &mut batch.spare);
        self.is_done = batch.fill(&mut self.input, MARKER_SIZE)? == 0;

        let mut start = 0;
        while !self.is_done {
            match self.framing.frame(&batch.filled()[start..], start > 0) {
                Ok((rest, Frame::Block(StoredBlock { count, .. }))) => {
                    let end = batch.filled().len() - rest.len();
                    batch.unfill(&mut self.input, end);
                    if count == 0 {
                        self.quirk("a block has no records, which Hadoop cannot read", offset)?;
                    }
                    self.blocks += 1;
                    unpack::defer_block(batch, &codec, self.framing.limit);
                    return Ok(count);
                }
                Ok(_) if offset >= self.stop => {
                    batch.unfill(&mut self.input, 0);
                    self.is_done = true;
                }
                Ok(_) => start = MARKER_SIZE,
                Err(failure) => self.read_more(batch, start, failure, 8)?,
            }
        }
        Ok(0)
    }
}

impl Source for SeqSource {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.is_done {
            return Ok(false);
        }
        let offset = self.input.position();
        batch.begin(&self.schema, Origin::new(self.input.name(), self.records).at_offset(offset));

        let cut = match self.compression.clone() {
            Compression::Block(codec) => self.cut_block(batch, offset, codec),
            compression => {
                if let Compression::Record(codec) = compression {
                    unpack::defer_values(batch, codec, self.framing.limit);
                }
                self.cut_records(batch, offset).map(|()| batch.len())
            }
        };

        batch.end_offset = Some(self.input.position());
        match cut {
            Ok(0) if self.is_done => return Ok(false),
            Ok(count) => self.records += count as u64,
            Err(error) => batch.fail(error),
        }
        Ok(true)
    }
}

crate::debug_by_name!(SeqSource);
