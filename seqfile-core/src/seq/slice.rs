//! Reading a SequenceFile that is in memory, on one thread and without copying it.

use super::block::Unpacker;
use super::frame::{Frame, Framing, with_way_out};
use super::{Compression, Header, Layout, ReaderBuilder};
use crate::codec;
use crate::stream::{Record, Schema, Span, Whereabouts};
use crate::{Error, Result};

/// Reads a SequenceFile from a slice. What is not compressed is lent straight out of the slice.
///
/// ```
/// # use seqfile_core::seq::SliceReader;
/// let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq"))?;
/// let mut reader = SliceReader::new(&bytes)?;
/// while let Some(record) = reader.read()? {
///     let (word, count): (&str, i32) = record.get()?;
///     println!("{word} {count}");
/// }
/// # Ok::<(), seqfile_core::Error>(())
/// ```
pub struct SliceReader<'a> {
    header: Header,
    schema: Schema,
    decoder: FrameDecoder,
    size: usize,
    rest: &'a [u8],
    follows_marker: bool,
    /// The index of the next record in the decoder's block.
    next: usize,
    /// Where that block starts.
    block_offset: u64,
}

impl<'a> SliceReader<'a> {
    /// Reads `bytes` with the default options.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::with_options(bytes, &ReaderBuilder::default())
    }

    /// Reads `bytes` with the registry and the limit on records of `options`.
    pub fn with_options(bytes: &'a [u8], options: &ReaderBuilder) -> Result<Self> {
        if options.split.is_some() {
            return Err(
                Error::usage("a slice is read whole").hint("for a split, read from `Input::from_bytes`")
            );
        }
        let (header, header_size) = Header::parse(bytes)?;
        let (schema, decoder) = FrameDecoder::new(&header, options)?;
        Ok(Self {
            header,
            schema,
            decoder,
            size: bytes.len(),
            rest: &bytes[header_size..],
            follows_marker: false,
            next: 0,
            block_offset: 0,
        })
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next record, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Record<'_>>> {
        while self.next >= self.decoder.spans.len() {
            let framing = self.decoder.framing;
            if self.rest.is_empty() && !(self.follows_marker && framing.layout == Layout::Block) {
                return Ok(None);
            }

            let offset = (self.size - self.rest.len()) as u64;
            let (rest, frame) = framing.frame(self.rest, self.follows_marker).map_err(|failure| {
                framing
                    .missing(failure, self.rest, Some(0))
                    .expect_err("no more can be read")
                    .at_offset(offset)
            })?;
            if let (Frame::Record(key, value), Layout::None) = (&frame, framing.layout) {
                self.rest = rest;
                return Ok(Some(Record::new(key, value, &self.schema).at(Whereabouts::InSlice(offset))));
            }

            self.next = 0;
            self.block_offset = offset;
            self.decoder.decode(&frame).map_err(|error| with_way_out(error).at_offset(offset))?;
            self.rest = rest;
            self.follows_marker = matches!(frame, Frame::Marker);
        }

        let record = self.decoder.spans[self.next].record(&self.decoder.bytes, &self.schema);
        self.next += 1;
        Ok(Some(record.at(Whereabouts::InSlice(self.block_offset))))
    }
}

/// Decompresses one frame at a time into a buffer of its own.
pub(super) struct FrameDecoder {
    pub framing: Framing,
    compression: Compression,
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

impl FrameDecoder {
    pub fn new(header: &Header, options: &ReaderBuilder) -> Result<(Schema, Self)> {
        let (schema, compression) = header.resolve(&options.registry)?;
        let framing = Framing::new(header, &schema, options.max_record_size);
        Ok((schema, Self { framing, compression, bytes: Vec::new(), spans: Vec::new() }))
    }

    /// Replaces the records by those of `frame`; after an error there are none.
    pub fn decode(&mut self, frame: &Frame<'_>) -> Result<()> {
        self.spans.clear();
        self.unpack(frame).inspect_err(|_| self.spans.clear())
    }

    fn unpack(&mut self, frame: &Frame<'_>) -> Result<()> {
        let bytes = &mut self.bytes;
        let limit = self.framing.limit;
        match (frame, self.compression.codec()) {
            (Frame::Record(key, value), codec) => {
                bytes.clear();
                bytes.extend_from_slice(key);
                let end = match codec {
                    Some(codec) => codec.with_decompressor(|with| {
                        codec::decompress_at(with, value, bytes, key.len(), limit)
                    })?,
                    None => {
                        bytes.extend_from_slice(value);
                        bytes.len()
                    }
                };
                let middle = key.len() as u32;
                self.spans.push(Span {
                    key: [0, middle],
                    value: [middle, end as u32],
                    distance: 0,
                    index: 0,
                });
            }
            (Frame::Block(block), Some(codec)) => {
                let unpacker = Unpacker { codec, limit };
                let keys_size = unpacker.mark_keys(block, bytes, &mut self.spans)?;
                unpacker.keys(block, bytes, keys_size)?;
                unpacker.values(block, bytes, keys_size, &mut self.spans)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn records<'a>(&'a self, schema: &'a Schema) -> impl Iterator<Item = Record<'a>> {
        self.spans.iter().map(|span| span.record(&self.bytes, schema))
    }
}

crate::debug_by_name!(SliceReader<'a>);
