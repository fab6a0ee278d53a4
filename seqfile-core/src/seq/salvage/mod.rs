//! Saving the intact records of a damaged file.
//!
//! A frame counts as intact if it parses, decompresses, and holds well-formed keys and values. Its records are
//! held back until the next frame is seen, because a frame that was cut short borrows the bytes that follow it.

mod scan;

use std::ops::Range;
use std::sync::Arc;

use super::frame::MARKER_SIZE;
use super::{Header, Layout, ReaderBuilder};
use crate::storage::{Input, Location};
use crate::stream::{Batch, Origin, Schema, Source};
use crate::{Error, ErrorKind, Result};
use scan::{Cursor, Scanner};

/// A byte range of a damaged file from which no record was saved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loss {
    range: Range<u64>,
    cause: String,
}

impl Loss {
    /// The offsets.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// What was wrong at the start of the range.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// The options for salvaging a file.
#[must_use = "each option gives a new builder"]
#[derive(Clone, Default)]
pub struct SalvageBuilder {
    options: ReaderBuilder,
    like: Option<Header>,
    ignores_crc: bool,
}

impl SalvageBuilder {
    /// The registry and the limits to read with.
    pub fn options(self, options: ReaderBuilder) -> Self {
        Self { options, ..self }
    }

    /// The header of a file that was written in the same way, for when the damaged file's own is gone.
    pub fn like(self, header: Header) -> Self {
        Self { like: Some(header), ..self }
    }

    /// Whether to keep records that the file's `.crc` sidecar shows to be changed.
    pub fn ignore_crc(self, ignores_crc: bool) -> Self {
        Self { ignores_crc, ..self }
    }

    /// Opens a damaged file, and never changes it. `report` hears of each loss as it is found.
    pub fn open(
        &self,
        location: impl Into<Location>,
        report: impl FnMut(Loss) + Send + 'static,
    ) -> Result<Salvage> {
        let location = location.into();
        let mut salvage = self.read_from(location.open_unchecked()?, report)?;
        if !self.ignores_crc {
            salvage.changed = location.checksum_mismatches()?;
        }
        Ok(salvage)
    }

    /// Like [`open`](Self::open) for any input. A pipe goes to a temporary file first.
    pub fn read_from(&self, input: Input, mut report: impl FnMut(Loss) + Send + 'static) -> Result<Salvage> {
        let mut input = input.into_seekable()?;
        let own = self.options.header(&mut input);
        let describe = |header: &Header| {
            (header.key_class().to_owned(), header.value_class().to_owned(), header.layout())
        };

        let (scanner, cursor) = match (own, &self.like) {
            (Err(error), _) if error.kind() == ErrorKind::Io => return Err(error),
            (Ok(own), like) if like.as_ref().is_none_or(|like| describe(like) == describe(&own)) => {
                let cursor = Cursor::at(input.position());
                (Scanner::new(input, &own, &self.options)?, cursor)
            }
            (own, like) => {
                let like = like
                    .as_ref()
                    .ok_or_else(|| without_header(own.expect_err("an intact header is used")))?;
                let mut scanner = Scanner::new(input, like, &self.options)?;
                let cursor = scanner.find_first_frame()?;
                if cursor.offset > 0 {
                    report(Loss {
                        range: 0..cursor.offset,
                        cause: "the header is missing or damaged".into(),
                    });
                }
                (scanner, cursor)
            }
        };

        let report = Box::new(report);
        let changed = Vec::new();
        Ok(Salvage {
            scanner,
            cursor,
            report,
            changed,
            held: Batch::new(),
            held_start: None,
            aligned_until: 0,
        })
    }
}

fn without_header(error: Error) -> Error {
    if error.ways_out().iter().any(|setting| setting.option() == "like") {
        error
    } else {
        error.suggest("name an intact file of its kind with {like}")
    }
}

/// The intact records of a damaged SequenceFile, as a [`Source`]. It never invents one.
///
/// ```
/// # use seqfile_core::{seq::Salvage, stream::Records};
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
/// let salvage = Salvage::builder().open(path, |loss| eprintln!("lost {:?}: {}", loss.range(), loss.cause()))?;
/// let mut records = Records::new(salvage);
/// while let Some(record) = records.read()? {
///     println!("{:?}", record.decode()?);
/// }
/// # Ok::<(), seqfile_core::Error>(())
/// ```
pub struct Salvage {
    scanner: Scanner,
    cursor: Cursor,
    report: Box<dyn FnMut(Loss) + Send>,
    /// The ranges that contradict the sidecar, in order.
    changed: Vec<Range<u64>>,
    held: Batch,
    held_start: Option<u64>,
    /// Frames are known to follow one another exactly up to here.
    aligned_until: u64,
}

impl Salvage {
    /// The options, to be changed.
    pub fn builder() -> SalvageBuilder {
        SalvageBuilder::default()
    }

    /// Takes one frame, or passes over some damage.
    fn step(&mut self, batch: &mut Batch) -> Result<()> {
        let start = self.cursor;
        let frame = self
            .scanner
            .decode(start)
            .and_then(|next| self.check_sums(start.offset..next.offset).map(|()| next));
        match frame {
            Ok(next) => {
                self.release(batch)?;
                self.scanner.records().try_for_each(|record| self.held.push(record.key(), record.value()))?;
                (self.cursor, self.held_start) = (next, (!next.follows_marker).then_some(start.offset));
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::Io => Err(error),
            Err(error) => self.recover(batch, &error),
        }
    }

    fn check_sums(&self, range: Range<u64>) -> Result<()> {
        let next = self.changed.get(self.changed.partition_point(|changed| changed.end <= range.start));
        if next.is_some_and(|changed| changed.start < range.end) {
            return Err(Error::corrupt(crate::wording::worded(
                "the bytes do not match their .crc file; if that is stale, use {ignore_crc}",
            )));
        }
        Ok(())
    }

    fn release(&mut self, batch: &mut Batch) -> Result<()> {
        self.held.iter().try_for_each(|record| batch.push(record.key(), record.value()))?;
        self.drop_held();
        Ok(())
    }

    fn drop_held(&mut self) {
        self.held.begin(self.scanner.schema(), Origin::default());
        self.held_start = None;
    }

    /// Moves from the damaged frame at the cursor to the next place that can be trusted.
    fn recover(&mut self, batch: &mut Batch, error: &Error) -> Result<()> {
        let damaged = self.cursor;
        let declared_end = self.scanner.skip(damaged)?;
        if let Some(next) = declared_end.filter(|next| next.offset <= self.aligned_until) {
            self.release(batch)?;
            self.lose(damaged.offset, next, error);
            return Ok(());
        }

        let boundary = self.scanner.find_boundary(self.held_start, damaged)?;
        let is_cut = boundary.offset < damaged.offset
            || self.held_start.is_some() && self.runs_into_zeros(damaged.offset)?;
        let start = match self.held_start {
            Some(held) if is_cut => held,
            // A block's marker is lost with it.
            _ if damaged.follows_marker && self.scanner.layout() == Layout::Block => {
                damaged.offset - MARKER_SIZE as u64
            }
            _ => damaged.offset,
        };
        if Some(start) == self.held_start {
            self.drop_held();
        }
        let follows_unchecked_record = self.held_start.is_some() && !self.scanner.has_checksums();
        self.release(batch)?;

        // If only this frame is bad, or it is a damaged marker, the frames after it lead exactly to the boundary.
        let after_marker = Cursor { offset: damaged.offset + MARKER_SIZE as u64, follows_marker: true };
        let may_be_marker = !damaged.follows_marker && self.scanner.resembles_marker(damaged.offset)?;
        for next in declared_end.into_iter().chain(may_be_marker.then_some(after_marker)) {
            if next.offset < boundary.offset && self.scanner.leads_to(next, boundary.offset)? {
                self.aligned_until = boundary.offset;
                self.lose(start, next, error);
                return Ok(());
            }
        }

        let is_cut_tail =
            error.kind() == ErrorKind::Truncated && self.scanner.is_at_end(Cursor::at(boundary.offset));
        if follows_unchecked_record && start < boundary.offset && !is_cut_tail && !self.has_zeros(start, 8)? {
            self.doubt(start);
        }
        self.lose(start, Cursor::at(boundary.offset), error);
        if let Some((header, end)) = boundary.header {
            self.scanner.adopt(&header)?;
            self.cursor = Cursor::at(end);
        }
        Ok(())
    }

    /// Whether a crash zeroed the end of the held record or block, and what follows it.
    fn runs_into_zeros(&mut self, end: u64) -> Result<bool> {
        if self.scanner.has_checksums() || !self.has_zeros(end - 1, 9)? {
            return Ok(false);
        }
        // Text does not end in NUL, but a number may well end in a zero byte.
        let is_text = self.scanner.schema().value().is_text()
            && self.held.iter().last().is_some_and(|record| matches!(record.value(), [_, .., 0]));
        if !is_text {
            self.doubt(end);
        }
        Ok(is_text)
    }

    fn has_zeros(&mut self, offset: u64, count: usize) -> Result<bool> {
        Ok(self.scanner.peek_at(offset, count)?.iter().all(|&byte| byte == 0))
    }

    /// Without a checksum, nothing shows whether a record or block is whole.
    fn doubt(&self, end: u64) {
        let name = self.scanner.name();
        log::warn!("{name}: what ends at byte {end} was kept, but the damage after it may reach into it");
    }

    fn lose(&mut self, start: u64, next: Cursor, error: &Error) {
        if start < next.offset {
            let cause = error.bare_message().into();
            (self.report)(Loss { range: start..next.offset, cause });
        }
        self.cursor = next;
    }
}

impl Source for Salvage {
    fn schema(&self) -> &Arc<Schema> {
        self.scanner.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.begin(self.scanner.schema(), Origin::default());
        while !batch.is_full() {
            if self.scanner.is_at_end(self.cursor) {
                self.release(batch)?;
                break;
            }
            self.step(batch)?;
        }
        Ok(!batch.is_empty())
    }
}

crate::debug_by_name!(SalvageBuilder, Salvage);
