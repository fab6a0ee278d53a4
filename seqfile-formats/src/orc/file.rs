//! The tail of a file: the stripes' statistics, the footer, the postscript, and a byte with the postscript's size.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use seqfile_core::codec::BlockCodec;
use seqfile_core::seq::kind_of_start;
use seqfile_core::storage::Input;
use seqfile_core::{Error, ErrorKind, Result};

use super::budget::Budget;
use super::damaged;
use super::protobuf::Message;
use super::stream::Stored;
use super::types::Node;

const MAGIC: &[u8] = b"ORC";
const MAX_POSTSCRIPT_SIZE: u64 = 255;

/// Whether `input` is ORC. Text may start with the same three letters, so then the file's end decides.
pub fn is_start(input: &mut Input) -> Result<bool> {
    let start = input.peek(512)?;
    if !start.starts_with(MAGIC) {
        return Ok(false);
    }
    if kind_of_start(start) != Some("text") {
        return Ok(true);
    }
    if input.size().is_none() {
        return Ok(false);
    }
    let position = input.position();
    let postscript = read_postscript(input);
    input.seek_to(position)?;
    Ok(postscript?.is_some_and(|postscript| postscript.ends_with(b"\x82\xf4\x03\x03ORC")))
}

/// The bytes that the file's last one counts, if there are as many.
fn read_postscript(input: &mut Input) -> Result<Option<Vec<u8>>> {
    let mut tail = Vec::new();
    input.seek_to(input.size().unwrap_or(0).saturating_sub(MAX_POSTSCRIPT_SIZE + 1))?;
    input.read_to_end(&mut tail)?;
    let start = tail.pop().and_then(|size| tail.len().checked_sub(size.into()));
    Ok(start.map(|start| tail.split_off(start)))
}

/// An open ORC file whose footer has been read.
pub struct OrcFile {
    pub(super) name: Arc<str>,
    pub(super) stored: Stored,
    pub(super) root: Node,
    pub(super) stripes: Vec<StripePlace>,
    pub(super) writer: Writer,
    pub(super) footer: Vec<u8>,
    /// Where the statistics of the stripes are.
    pub(super) statistics: Range<u64>,
    pub(super) max_size: usize,
    max_footer_size: usize,
    pub(super) keeps_padding: bool,
}

pub(super) struct StripePlace {
    pub streams: Range<u64>,
    pub footer: Range<u64>,
    /// The numbers of its rows in the file.
    pub rows: Range<u64>,
}

/// What matters of the program that wrote a file.
#[derive(Clone, Copy)]
pub(super) struct Writer {
    pub is_java: bool,
    /// It counts the bugs that were fixed.
    pub version: u64,
    /// Whether days before 1582-10-15 are counted in the Julian calendar.
    pub is_julian: bool,
}

impl OrcFile {
    /// Reads the footer of `input`. A pipe goes to a temporary file first.
    ///
    /// `max_size` bounds the rows that are decoded at once, and also the buffers and dictionaries of a stripe.
    pub fn open(input: Input, max_size: usize, max_footer_size: usize) -> Result<Self> {
        let name = input.name().to_owned();
        Self::read_tail(input.into_seekable()?, max_size, max_footer_size)
            .map_err(|error| error.in_file(name))
    }

    /// Has the values of a `char` read without the spaces at their end.
    pub fn without_padding(self) -> Self {
        Self { keeps_padding: false, ..self }
    }

    /// How many rows it holds.
    pub fn row_count(&self) -> u64 {
        self.stripes.last().map_or(0, |stripe| stripe.rows.end)
    }

    fn read_tail(mut input: Input, max_size: usize, max_footer_size: usize) -> Result<Self> {
        if input.peek(MAGIC.len())? != MAGIC {
            return Err(Error::value("this is not an ORC file"));
        }
        let bytes = read_postscript(&mut input)?.ok_or_else(no_postscript)?;
        let postscript = Message::parse(&bytes).map_err(|_| no_postscript())?;
        // Only Hive 0.11 left the magic out.
        let is_whole =
            postscript.number(1).is_some() && postscript.bytes(8000).is_none_or(|magic| magic == MAGIC);
        if !is_whole {
            return Err(no_postscript());
        }
        if let Some(major @ 1..) = postscript.numbers(4).next() {
            return Err(Error::unsupported(format!("version {major} of the ORC format is not supported")));
        }

        let before = |end: u64, field| {
            end.checked_sub(postscript.number(field).unwrap_or(0))
                .map(|start| start..end)
                .ok_or_else(no_postscript)
        };
        let footer = before(input.size().unwrap_or(0).saturating_sub(bytes.len() as u64 + 1), 1)?;
        let statistics = before(footer.start, 5)?;
        let name = input.name().into();
        let stored = Stored {
            codec: codec(postscript.number(2).unwrap_or(0))?,
            chunk_size: postscript.number(3).unwrap_or(256 << 10).min(max_size.max(1 << 23) as u64) as usize,
            input: Arc::new(Mutex::new(input)),
        };

        let footer_bytes = read_footer(&stored, footer, max_footer_size)?;
        let footer = Message::parse(&footer_bytes)?;
        // Without the magic, the end of a file that was cut can pass for a postscript. A true footer shows itself.
        let is_true_footer = footer.number(1) == Some(MAGIC.len() as u64) && footer.number(6).is_some();
        if postscript.bytes(8000).is_none() && !is_true_footer {
            return Err(no_postscript());
        }
        if footer.bytes(10).is_some() {
            return Err(Error::unsupported("the file has encrypted columns, which are not supported"));
        }
        Ok(Self {
            name,
            root: Node::root(footer)?,
            stripes: stripe_places(footer, statistics.start)?,
            writer: Writer::of(postscript, footer),
            footer: footer_bytes,
            stored,
            statistics,
            max_size,
            max_footer_size,
            keeps_padding: true,
        })
    }

    /// The bytes of a stripe's footer, or of the statistics.
    pub(super) fn read_footer(&self, range: Range<u64>) -> Result<Vec<u8>> {
        read_footer(&self.stored, range, self.max_footer_size)
    }
}

fn read_footer(stored: &Stored, range: Range<u64>, limit: usize) -> Result<Vec<u8>> {
    stored.read_whole(range, &Budget::new("a footer", limit)).map_err(|error| match error.kind() {
        ErrorKind::Limit => {
            Error::new(ErrorKind::Limit, format!("a footer is larger than the limit of {limit} bytes"))
                .suggest("if it is not damaged, raise {max_header_size}")
        }
        _ => error,
    })
}

fn no_postscript() -> Error {
    Error::new(ErrorKind::Truncated, "the ORC file has no footer, so it is truncated or still being written")
}

fn codec(code: u64) -> Result<Option<BlockCodec>> {
    Ok(Some(match code {
        0 => return Ok(None),
        1 => BlockCodec::Deflate,
        2 => BlockCodec::Snappy,
        3 => BlockCodec::Lzo,
        4 => BlockCodec::Lz4,
        5 => BlockCodec::Zstd,
        6 => return Err(Error::unsupported("ORC with Brotli cannot be read").hint("write it with zstd")),
        _ => return Err(Error::unsupported(format!("ORC's codec number {code} is not known"))),
    }))
}

/// The stripes, which must follow one another and end by `end`.
fn stripe_places(footer: Message<'_>, end: u64) -> Result<Vec<StripePlace>> {
    let mut places = Vec::new();
    let mut last_end = 0;
    let mut row_count = 0_u64;
    for stripe in footer.messages(3) {
        let stripe = stripe?;
        let [start, index_size, data_size, footer_size, rows] =
            [1, 2, 3, 4, 5].map(|id| stripe.number(id).unwrap_or(0));
        let streams = start..start.saturating_add(index_size).saturating_add(data_size);
        let footer = streams.end..streams.end.saturating_add(footer_size);
        let rows = row_count..row_count.saturating_add(rows);
        if start < last_end || footer.is_empty() || footer.end > end || rows.end > i64::MAX as u64 {
            return Err(damaged("a stripe is out of place"));
        }
        (last_end, row_count) = (footer.end, rows.end);
        places.push(StripePlace { streams, footer, rows });
    }
    if footer.number(6).is_some_and(|total| total != row_count) {
        return Err(damaged("its stripes do not add up to its number of rows"));
    }
    Ok(places)
}

impl Writer {
    fn of(postscript: Message<'_>, footer: Message<'_>) -> Self {
        let is_java = footer.number(9).unwrap_or(0) == 0;
        let version = postscript.number(6).unwrap_or(0);
        let is_spark =
            footer.messages(5).flatten().any(|note| note.text(1) == Some("org.apache.spark.version"));
        let is_julian = match footer.number(11) {
            Some(1) => true,
            Some(2) => false,
            // Hive 3.1 counted in the Gregorian calendar without saying so. Its version is the only sign.
            _ => is_java && (version <= 6 || is_spark),
        };
        Self { is_java, version, is_julian }
    }
}

seqfile_core::debug_by_name!(OrcFile);
