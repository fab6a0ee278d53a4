//! Reading a SequenceFile record by record.

use std::sync::Arc;

use super::{Header, SeqSource};
use crate::Result;
use crate::class::Registry;
use crate::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE, FORMAT_MAX_SIZE};
use crate::storage::{Input, Location};
use crate::stream::{Record, Records, Schema, Split};

/// Reads a SequenceFile. It decompresses ahead on all cores, and lends each record out of a reused buffer.
///
/// ```
/// # use seqfile_core::{Reader, Split};
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
/// let mut reader = Reader::builder().split(Split::new(0, 128 << 20)).open(path)?;
/// while let Some(record) = reader.read()? {
///     let (key, value) = record.decode()?;
///     println!("{key:?} {value:?}");
/// }
/// # Ok::<(), seqfile_core::Error>(())
/// ```
pub struct Reader(Records<SeqSource>);

impl Reader {
    /// Opens a file with the default options.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::builder().open(location)
    }

    /// The options, to be changed.
    pub fn builder() -> ReaderBuilder {
        ReaderBuilder::default()
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        self.0.source().header()
    }

    /// The classes of the keys and values.
    pub fn schema(&self) -> &Arc<Schema> {
        self.0.schema()
    }

    /// The next record, or `None` at the end. Damage is an error, after the whole records before it.
    #[inline]
    pub fn read(&mut self) -> Result<Option<Record<'_>>> {
        self.0.read()
    }

    /// An offset from which [`seek`](Self::seek) reads the next record. In the block layout it is the start of
    /// that record's block, so the records before it in the block come again.
    pub fn position(&self) -> u64 {
        self.0.next_offset().unwrap_or_else(|| self.0.source().position())
    }

    /// Moves to an offset that a reader's or a writer's `position` gave. Errors then number the records from there.
    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.0.restart().seek(position)
    }

    /// Moves to the first sync marker at or after any offset, as Hadoop's `sync` does.
    pub fn seek_to_marker(&mut self, position: u64) -> Result<()> {
        self.0.restart().seek_to_marker(position)
    }

    pub(super) fn current(&self) -> Option<Record<'_>> {
        self.0.current()
    }
}

/// The options for reading a SequenceFile.
#[must_use = "each option gives a new builder"]
#[derive(Clone)]
pub struct ReaderBuilder {
    pub(super) registry: Registry,
    pub(super) split: Option<Split>,
    pub(super) max_record_size: usize,
    pub(super) max_header_size: usize,
    pub(super) is_strict: bool,
}

impl Default for ReaderBuilder {
    fn default() -> Self {
        Self {
            registry: Registry::new(),
            split: None,
            max_record_size: DEFAULT_MAX_SIZE,
            max_header_size: DEFAULT_MAX_HEADER_SIZE,
            is_strict: false,
        }
    }
}

impl ReaderBuilder {
    /// The classes and codecs to know, in place of just Hadoop's own.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Reads only the records that Hadoop's record reader gives for this byte range.
    pub fn split(self, split: impl Into<Option<Split>>) -> Self {
        Self { split: split.into(), ..self }
    }

    /// The limit on one decompressed record or block: 1 GiB by default, and at most the format's 2 GiB.
    pub fn max_record_size(self, size: usize) -> Self {
        Self { max_record_size: size.min(FORMAT_MAX_SIZE), ..self }
    }

    /// The limit on the header: 64 MiB by default.
    pub fn max_header_size(self, size: usize) -> Self {
        Self { max_header_size: size, ..self }
    }

    /// Whether what only Hadoop cannot read is an error rather than a warning: two markers in a row, or an
    /// empty block.
    pub fn refuse_quirks(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Opens a file. A `.NAME.crc` sidecar beside it is checked.
    pub fn open(&self, location: impl Into<Location>) -> Result<Reader> {
        self.read_from(location.into().open()?)
    }

    /// Reads any input, such as a pipe.
    pub fn read_from(&self, input: Input) -> Result<Reader> {
        Ok(Reader(Records::new(self.source(input)?)))
    }

    /// Reads any input as a source of batches.
    pub fn source(&self, input: Input) -> Result<SeqSource> {
        SeqSource::new(input, self)
    }

    /// Reads only the header, which works whatever the classes and the codec are.
    pub fn header(&self, input: &mut Input) -> Result<Header> {
        Header::read(input, self.max_header_size)
    }
}

crate::debug_by_name!(Reader, ReaderBuilder);
