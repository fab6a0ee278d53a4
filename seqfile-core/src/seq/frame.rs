//! Parsers for what follows the header: markers, records and blocks. They do no I/O, and borrow from their input.

use byteorder::{BigEndian, ByteOrder};
use nom::{IResult, Needed, Parser};

use super::{Header, Layout};
use crate::stream::Schema;
use crate::{Error, ErrorKind, limits, vint};

pub(super) type Sync = [u8; 16];
pub(super) type Parsed<'a, T> = IResult<&'a [u8], T, Fault>;

/// A marker is this in place of a record's length, and then the header's sync bytes.
pub(super) const ESCAPE: [u8; 4] = [0xff; 4];
pub(super) const MARKER_SIZE: usize = 20;
/// A record starts with its own length and its key's.
pub(super) const LENGTHS_SIZE: usize = 8;

pub(super) const BUFFERS_OF_BLOCK: usize = 4;
/// The most bytes that a block's count or one of its lengths takes.
pub(super) const MAX_LENGTH_SIZE: usize = 9;

/// Why bytes are not what the format calls for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    Malformed(&'static str),
    TooLarge(usize),
}

impl<I> nom::error::ParseError<I> for Fault {
    fn from_error_kind(_: I, _: nom::error::ErrorKind) -> Self {
        Self::Malformed("a field is malformed")
    }

    fn append(_: I, _: nom::error::ErrorKind, fault: Self) -> Self {
        fault
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Malformed(cause) => Error::corrupt(cause),
            Fault::TooLarge(limit) => limits::too_large("the record or block", limit),
        }
    }
}

#[inline]
pub(super) fn fail<'a, T>(fault: Fault) -> Parsed<'a, T> {
    Err(nom::Err::Failure(fault))
}

/// As nom's parser of this name, which calls a function that is not inlined: that took a fifth of the time
/// for short records.
#[inline(always)]
fn take(count: usize, input: &[u8]) -> Parsed<'_, &[u8]> {
    let (taken, rest) = input
        .split_at_checked(count)
        .ok_or_else(|| nom::Err::Incomplete(Needed::new(count - input.len())))?;
    Ok((rest, taken))
}

#[inline(always)]
fn be_i32(input: &[u8]) -> Parsed<'_, i32> {
    take(4, input).map(|(rest, bytes)| (rest, BigEndian::read_i32(bytes)))
}

/// One piece of a file's body.
pub(super) enum Frame<'a> {
    Marker,
    /// A key, and its value as stored.
    Record(&'a [u8], &'a [u8]),
    Block(StoredBlock<'a>),
}

/// A block's four buffers, still compressed.
pub(super) struct StoredBlock<'a> {
    pub count: usize,
    /// The lengths of the keys, and the keys.
    pub keys: [&'a [u8]; 2],
    /// The lengths of the values, and the values.
    pub values: [&'a [u8]; 2],
}

/// What a header says about the frames of its file.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    pub layout: Layout,
    pub sync: Option<Sync>,
    pub limit: usize,
    /// Zeros frame as empty records, so those are damage unless the file can really hold one.
    pub allows_empty: bool,
}

impl Framing {
    pub fn new(header: &Header, schema: &Schema, limit: usize) -> Self {
        let writes_nothing = header.codec_class().is_none_or(|codec| codec.starts_with("io.airlift."));
        let allows_empty = schema.key().is_null() && schema.value().is_null() && writes_nothing;
        Self { layout: header.layout(), sync: header.sync(), limit, allows_empty }
    }

    /// Parses the next frame. In the block layout, markers and blocks take turns.
    pub fn frame<'a>(&self, input: &'a [u8], follows_marker: bool) -> Parsed<'a, Frame<'a>> {
        match self.layout {
            Layout::Block if follows_marker => stored_block.map(Frame::Block).parse(input),
            Layout::Block => self.marker(input),
            _ => self.record_or_marker(input),
        }
    }

    #[inline(always)]
    pub fn record_or_marker<'a>(&self, input: &'a [u8]) -> Parsed<'a, Frame<'a>> {
        let (rest, length) = be_i32(input)?;
        if length <= 0 && !(length == 0 && self.allows_empty) {
            return self.marker_or_bad_length(input, length);
        }
        let (rest, key_length) = be_i32(rest)?;
        if key_length as u32 > length as u32 {
            return fail(bad_key_length(input));
        }

        let (rest, record) = take(length as usize, rest)?;
        if record.len() > self.limit {
            return fail(Fault::TooLarge(self.limit));
        }
        let (key, value) = record.split_at(key_length as usize);
        Ok((rest, Frame::Record(key, value)))
    }

    /// The first place in `bytes` from which some records and markers in a row parse. Where records are too large for
    /// that, it is the first from which they parse until the bytes end.
    pub fn guess_record(&self, bytes: &[u8]) -> Option<usize> {
        const MOST_TRIES: usize = 4096;
        const FRAMES: usize = 4;

        let parse = |start: usize| {
            (0..FRAMES).try_fold(&bytes[start..], |rest, _| Ok(self.record_or_marker(rest)?.0))
        };
        let is_cut_short = |&start: &usize| matches!(parse(start), Err(nom::Err::Incomplete(Needed::Size(missing))) if missing.get() <= self.limit);
        // The length of a record below 16 MiB starts with a zero.
        let starts = || memchr::memchr_iter(0, bytes).take(MOST_TRIES);
        starts().find(|&start| parse(start).is_ok()).or_else(|| starts().find(is_cut_short))
    }

    #[cold]
    fn marker_or_bad_length<'a>(&self, input: &'a [u8], length: i32) -> Parsed<'a, Frame<'a>> {
        match length {
            -1 => self.marker(input),
            0 => fail(Fault::Malformed("the file is damaged: zeros stand where a record should start")),
            _ => fail(Fault::Malformed("the file is damaged: a record has a negative length")),
        }
    }

    fn marker<'a>(&self, input: &'a [u8]) -> Parsed<'a, Frame<'a>> {
        let (rest, marker) = take(MARKER_SIZE, input)?;
        match self.sync {
            Some(sync) if marker[..4] == ESCAPE && marker[4..] == sync => Ok((rest, Frame::Marker)),
            _ if Header::is_start(marker) => fail(GLUED),
            _ => fail(Fault::Malformed("the file is damaged: a sync marker does not match the header's")),
        }
    }

    /// How many more bytes to read after a parse that failed, or why that is of no use.
    ///
    /// The parse had `seen`, and the input has `unread` more, if that is known.
    pub fn missing(
        &self,
        failure: nom::Err<Fault>,
        seen: &[u8],
        unread: Option<u64>,
    ) -> Result<usize, Error> {
        let missing = match failure {
            nom::Err::Incomplete(Needed::Size(size)) => size.get(),
            nom::Err::Incomplete(Needed::Unknown) => 1,
            nom::Err::Error(fault) | nom::Err::Failure(fault) => return Err(with_way_out(fault.into())),
        };

        let is_past_end = unread.is_some_and(|unread| missing as u64 > unread);
        let is_too_large = seen.len() + missing > self.limit.saturating_add(64);
        match (is_past_end, is_too_large) {
            (false, false) => Ok(missing),
            _ if Header::is_start(seen) => Err(with_way_out(GLUED.into())),
            (true, _) => {
                let unit = if self.layout == Layout::Block { "block" } else { "record" };
                let cause =
                    format!("the file is truncated, or a length is damaged: the {unit} runs past its end");
                Err(with_way_out(Error::new(ErrorKind::Truncated, cause)))
            }
            _ => Err(Fault::TooLarge(self.limit).into()),
        }
    }
}

const GLUED: Fault = Fault::Malformed("the file is damaged: another file's header is glued on here");

#[cold]
fn bad_key_length(record: &[u8]) -> Fault {
    if Header::is_start(record) {
        GLUED
    } else {
        Fault::Malformed("the file is damaged: a key's length does not fit its record")
    }
}

const WAY_OUT: &str = "`seqtool repair` saves the intact records";

/// Adds the way out to an error about damage.
pub(super) fn with_way_out(error: Error) -> Error {
    if error.kind() == ErrorKind::Limit { error } else { error.hint(WAY_OUT) }
}

pub(super) fn stored_block(input: &[u8]) -> Parsed<'_, StoredBlock<'_>> {
    let (rest, (count, key_lengths, keys, value_lengths, values)) =
        (length, sized, sized, sized, sized).parse(input)?;
    Ok((rest, StoredBlock { count, keys: [key_lengths, keys], values: [value_lengths, values] }))
}

/// A vint length, and that many bytes.
pub(super) fn sized(input: &[u8]) -> Parsed<'_, &[u8]> {
    length.flat_map(nom::bytes::streaming::take).parse(input)
}

pub(super) fn length(input: &[u8]) -> Parsed<'_, usize> {
    let (number, rest) = vint::split(input).ok_or(nom::Err::Incomplete(Needed::Unknown))?;
    match i32::try_from(number) {
        Ok(length @ 0..) => Ok((rest, length as usize)),
        _ => fail(Fault::Malformed("a count or length is negative or too large")),
    }
}
