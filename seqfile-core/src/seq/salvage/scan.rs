//! Looking at the frames of a damaged file, at any offset.

use std::sync::Arc;

use memchr::memmem;

use crate::seq::frame::{ESCAPE, Frame, Framing, LENGTHS_SIZE, MARKER_SIZE};
use crate::seq::slice::FrameDecoder;
use crate::seq::{Header, Layout, ReaderBuilder};
use crate::storage::Input;
use crate::stream::{Record, Schema};
use crate::{Error, ErrorKind, Result, vint};

const WINDOW_SIZE: usize = 64 << 10;
/// This many intact frames in a row are taken as the start of a file without a header.
const CONVINCING_FRAMES: usize = 8;
/// While guessing at every offset, larger first frames are not tried.
const MAX_GUESSED_SIZE: usize = 16 << 20;

/// Where a frame starts.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub offset: u64,
    pub follows_marker: bool,
}

impl Cursor {
    pub fn at(offset: u64) -> Self {
        Self { offset, follows_marker: false }
    }
}

/// A place that can be recognised without the frames before it: a marker, a header, or the end of the file.
pub(super) struct Boundary {
    pub offset: u64,
    /// The header of a file that is glued on, and where that header ends.
    pub header: Option<(Header, u64)>,
}

pub(super) struct Scanner {
    input: Input,
    size: u64,
    options: ReaderBuilder,
    schema: Arc<Schema>,
    decoder: FrameDecoder,
    /// Set while the sync bytes are not known; the next marker then tells them.
    learns_sync: bool,
    has_checksums: bool,
}

/// Whether the codec would notice a changed byte.
fn has_checksums(header: &Header) -> bool {
    let checking = ["DefaultCodec", "DeflateCodec", "GzipCodec", "BZip2Codec"];
    header.codec_class().is_some_and(|codec| checking.iter().any(|name| codec.ends_with(name)))
}

impl Scanner {
    pub fn new(input: Input, header: &Header, options: &ReaderBuilder) -> Result<Self> {
        let (schema, decoder) =
            FrameDecoder::new(header, options).map_err(|error| error.in_file(input.name()))?;
        let size = input.size().unwrap_or(0);
        Ok(Self {
            input,
            size,
            options: options.clone(),
            schema: Arc::new(schema),
            decoder,
            learns_sync: false,
            has_checksums: has_checksums(header),
        })
    }

    /// Goes on with the layout, codec and sync of a file that is glued on.
    pub fn adopt(&mut self, header: &Header) -> Result<()> {
        (self.decoder, self.learns_sync) = (FrameDecoder::new(header, &self.options)?.1, false);
        self.has_checksums = has_checksums(header);
        Ok(())
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Whether a frame that decodes is known to be whole.
    pub fn has_checksums(&self) -> bool {
        self.has_checksums
    }

    pub fn layout(&self) -> Layout {
        self.decoder.framing.layout
    }

    /// The records of the frame that was decoded last.
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.decoder.records(&self.schema)
    }

    pub fn is_at_end(&self, cursor: Cursor) -> bool {
        cursor.offset >= self.size && !(cursor.follows_marker && self.layout() == Layout::Block)
    }

    pub fn peek_at(&mut self, offset: u64, count: usize) -> Result<&[u8]> {
        self.input.seek_to(offset)?;
        self.input.peek(count)
    }

    /// Decompresses and checks the frame at `cursor`, and gives the start of the next.
    pub fn decode(&mut self, cursor: Cursor) -> Result<Cursor> {
        if self.learns_sync && !cursor.follows_marker {
            let sync = self
                .peek_at(cursor.offset, MARKER_SIZE)?
                .strip_prefix(&ESCAPE)
                .and_then(|sync| sync.try_into().ok());
            (self.decoder.framing.sync, self.learns_sync) = (sync, sync.is_none());
        }

        let framing = self.decoder.framing;
        let next = parse(&mut self.input, &framing, cursor, |frame| self.decoder.decode(frame))?;
        let keys = self.schema.key();
        let values = self.schema.value();
        self.records()
            .try_for_each(|record| keys.check(record.key()).and_then(|()| values.check(record.value())))?;
        Ok(next)
    }

    /// The start of the next frame, if the one at `cursor` parses.
    pub fn skip(&mut self, cursor: Cursor) -> Result<Option<Cursor>> {
        unless_damaged(parse(&mut self.input, &self.decoder.framing, cursor, |_| Ok(())))
    }

    /// Whether frames that parse lead from `cursor` exactly to `goal`.
    pub fn leads_to(&mut self, mut cursor: Cursor, goal: u64) -> Result<bool> {
        while cursor.offset < goal {
            let Some(next) = self.skip(cursor)? else { return Ok(false) };
            cursor = next;
        }
        Ok(cursor.offset == goal)
    }

    /// Whether most of the bytes at `offset` are those of a marker.
    pub fn resembles_marker(&mut self, offset: u64) -> Result<bool> {
        let marker = ESCAPE.into_iter().chain(self.decoder.framing.sync.into_iter().flatten());
        Ok(self.peek_at(offset, MARKER_SIZE)?.iter().zip(marker).filter(|(found, due)| *found == due).count()
            >= MARKER_SIZE / 2)
    }

    /// The first boundary in the frame at `held`, or from the `damaged` frame after it on.
    pub fn find_boundary(&mut self, held: Option<u64>, damaged: Cursor) -> Result<Boundary> {
        // A value that is itself a SequenceFile is not a file that is glued on.
        let mut contents = Vec::new();
        for offset in held.into_iter().chain([damaged.offset]) {
            contents.extend(self.content_start(offset)?);
        }

        let marker = self.decoder.framing.sync.map(|sync| [&ESCAPE[..], &sync].concat());
        let mut start = held.unwrap_or(damaged.offset);
        while start < self.size {
            let window = self.peek_at(start, WINDOW_SIZE + MARKER_SIZE)?;
            let markers =
                marker.iter().flat_map(|marker| memmem::find_iter(window, marker)).map(|at| (at, true));
            let mut candidates: Vec<_> =
                markers.chain(memmem::find_iter(window, b"SEQ").map(|at| (at, false))).collect();
            candidates.sort_unstable();

            for (at, is_marker) in candidates.into_iter().filter(|&(at, _)| at < WINDOW_SIZE) {
                let offset = start + at as u64;
                if is_marker && (offset != damaged.offset || damaged.follows_marker) {
                    return Ok(Boundary { offset, header: None });
                }
                if !is_marker
                    && !contents.contains(&offset)
                    && let Some(header) = self.glued_header(offset)?
                {
                    return Ok(Boundary { offset, header: Some(header) });
                }
            }
            start += WINDOW_SIZE as u64;
        }
        Ok(Boundary { offset: self.size, header: None })
    }

    /// Where the content of the value starts, if a record of the plain layout starts at `offset`.
    fn content_start(&mut self, offset: u64) -> Result<Option<u64>> {
        let Some(&[_, _, _, _, a, b, c, d]) = self.peek_at(offset, LENGTHS_SIZE)?.first_chunk() else {
            return Ok(None);
        };
        let value = offset + LENGTHS_SIZE as u64 + u64::from(u32::from_be_bytes([a, b, c, d]));
        let is_text = self.schema.value().is_text();
        Ok(self
            .peek_at(value, 1)?
            .first()
            .map(|&first| value + if is_text { vint::size(first) as u64 } else { 4 }))
    }

    /// The header at `offset` and its end, if it is one whose records can join ours.
    fn glued_header(&mut self, offset: u64) -> Result<Option<(Header, u64)>> {
        if !Header::is_start(self.peek_at(offset, 4)?) {
            return Ok(None);
        }
        let header = unless_damaged(Header::read(
            &mut self.input,
            self.options.max_header_size.min(16 * WINDOW_SIZE),
        ))?;
        let fits = |header: &Header| {
            header
                .resolve(&self.options.registry)
                .is_ok_and(|(schema, _)| self.schema.check_matches(&schema).is_ok())
                && header.metadata().own_notes() == self.schema.metadata().own_notes()
        };
        Ok(header.filter(fits).map(|header| (header, self.input.position())))
    }

    /// Finds where the frames of a file without a header start.
    pub fn find_first_frame(&mut self) -> Result<Cursor> {
        let is_block = self.layout() == Layout::Block;
        for offset in 0..self.size {
            // An int of -1 looks like the start of a marker, so only a block may start with one.
            let length =
                self.peek_at(offset, 4)?.first_chunk().map_or(0, |length| u32::from_be_bytes(*length));
            let may_start = if is_block {
                length == u32::MAX
            } else {
                (1..=MAX_GUESSED_SIZE).contains(&(length as usize))
            };
            if may_start && self.is_convincing(Cursor::at(offset))? {
                self.learns_sync = true;
                return Ok(Cursor::at(offset));
            }
        }
        Err(Error::corrupt("no records like those of the other file were found").in_file(self.name()))
    }

    fn is_convincing(&mut self, mut cursor: Cursor) -> Result<bool> {
        self.learns_sync = true;
        // One block that decompresses is no accident.
        for decoded in 0..if self.layout() == Layout::Block { 2 } else { CONVINCING_FRAMES } {
            if self.is_at_end(cursor) {
                break;
            }
            match self.decode(cursor) {
                Ok(next) => cursor = next,
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                Err(error) => return Ok(error.kind() == ErrorKind::Truncated && decoded >= 2),
            }
        }
        Ok(true)
    }
}

/// Parses the frame at `cursor`, shows it to `inspect`, and gives the start of the next.
fn parse(
    input: &mut Input,
    framing: &Framing,
    cursor: Cursor,
    inspect: impl FnOnce(&Frame<'_>) -> Result<()>,
) -> Result<Cursor> {
    input.seek_to(cursor.offset)?;
    let left = input.size().unwrap_or(0).saturating_sub(cursor.offset);
    let mut wanted = MARKER_SIZE;
    loop {
        let bytes = input.peek(wanted)?;
        match framing.frame(bytes, cursor.follows_marker) {
            Ok((rest, frame)) => {
                let offset = cursor.offset + (bytes.len() - rest.len()) as u64;
                return inspect(&frame)
                    .map(|()| Cursor { offset, follows_marker: matches!(frame, Frame::Marker) });
            }
            Err(_) if (bytes.len() as u64) < left.min(wanted as u64) => {
                return Err(Error::new(ErrorKind::Io, "the file cannot be read here")
                    .in_file(input.name())
                    .at_offset(cursor.offset));
            }
            Err(failure) => {
                wanted = bytes.len() + framing.missing(failure, bytes, Some(left - bytes.len() as u64))?
            }
        }
    }
}

fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Io => Err(error),
        result => Ok(result.ok()),
    }
}
