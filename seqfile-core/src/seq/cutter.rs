//! Cuts what follows a SequenceFile's header into batches, from some position on.

use std::ops::Range;

use memchr::memmem;

use super::frame::{self, ESCAPE, Frame, Framing, LENGTHS_SIZE, MARKER_SIZE, StoredBlock};
use super::unpack::{self, Unread};
use crate::codec::Codec;
use crate::storage::{Input, SharedFile};
use crate::stream::ahead::{MAX_GUESSED_SIZE, OVERHANG};
use crate::stream::{Batch, Span, has_helpers};
use crate::{Error, Result};

/// A part of a record is handed back only below this size, since that copies it twice.
const MAX_HANDED_BACK: usize = 16 << 10;
const SEARCH_SIZE: usize = 64 << 10;

/// Blocks of these sizes are read by the thread that decompresses them. For smaller ones that does not pay.
const DEFERRED_SIZES: Range<u64> = 32 << 10..4 << 20;

pub(super) struct Cutter {
    pub input: Input,
    pub framing: Framing,
    pub is_strict: bool,
    /// Reading ends at the first marker that starts here or later.
    pub stop: u64,
    pub state: State,
    last_block_size: u64,
}

/// What the frames so far mean for the next.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub is_done: bool,
    pub follows_marker: bool,
}

impl Cutter {
    pub fn new(input: Input, framing: Framing, is_strict: bool, stop: u64) -> Self {
        Self { input, framing, is_strict, stop, state: State::default(), last_block_size: 0 }
    }

    /// Moves to the next marker. As in Hadoop, only the sync bytes are looked for.
    pub fn seek_to_marker(&mut self) -> Result<()> {
        if let Some(sync) = self.framing.sync {
            let finder = memmem::Finder::new(&sync);
            while self.input.position() < self.stop {
                let start = self.input.position();
                let window = self.input.peek(SEARCH_SIZE)?;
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
        self.state.is_done = true;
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

    /// Marks the records that start before `until`, or at least the first of them.
    pub fn cut_records(&mut self, batch: &mut Batch, until: u64) -> Result<()> {
        let bytes = self.input.position()..until;
        self.fill(batch, &bytes)?;
        self.cut_filled(batch, bytes, 0)
    }

    /// Cuts the records that seem to start in `window`, for a worker that does not know where the first does.
    pub fn cut_window(
        file: &SharedFile,
        framing: Framing,
        stop: u64,
        window: Range<u64>,
        batch: &mut Batch,
    ) -> Option<(Range<u64>, State)> {
        let framing = Framing { limit: framing.limit.min(MAX_GUESSED_SIZE), ..framing };
        let mut cutter = Self::new(file.at(window.start).ok()?, framing, true, stop);
        cutter.fill(batch, &window).ok()?;
        let first = framing.guess_record(batch.filled())?;
        cutter.cut_filled(batch, window.clone(), first).ok()?;
        Some((window.start + first as u64..cutter.input.position(), cutter.state))
    }

    fn fill(&mut self, batch: &mut Batch, bytes: &Range<u64>) -> Result<()> {
        self.state.is_done = batch.fill(&mut self.input, (bytes.end - bytes.start) as usize + OVERHANG)? == 0;
        Ok(())
    }

    /// Marks the records that start in `bytes`, which the batch holds, from the one at the index `first` on.
    fn cut_filled(&mut self, batch: &mut Batch, bytes: Range<u64>, first: usize) -> Result<()> {
        let mut start = first;
        while !self.state.is_done {
            let obstacle = self.mark_records(batch, &mut start, (bytes.end - bytes.start) as usize);
            let here = bytes.start + start as u64;
            match obstacle {
                Obstacle::End => break,
                Obstacle::Marker => {
                    if std::mem::replace(&mut self.state.follows_marker, true) {
                        self.quirk(
                            "two sync markers stand in a row, where Hadoop drops all that follows",
                            here,
                        )?;
                    }
                    self.state.is_done = here >= self.stop;
                    start += if self.state.is_done { 0 } else { MARKER_SIZE };
                }
                Obstacle::Failure(nom::Err::Incomplete(_))
                    if start > first && batch.filled().len() - start < MAX_HANDED_BACK =>
                {
                    break;
                }
                Obstacle::Failure(failure) => self
                    .read_more(batch, start, failure, ESCAPE.len())
                    .map_err(|error| error.at_offset(here))?,
            }
        }
        batch.unfill(&mut self.input, start);
        Ok(())
    }

    /// Marks the records that start from the index `start` on, and before `end`.
    fn mark_records(&mut self, batch: &mut Batch, start: &mut usize, end: usize) -> Obstacle {
        let framing = self.framing;
        let bytes = &batch.bytes[..batch.filled];
        let mut spans = std::mem::take(&mut batch.spans);
        let mut rest = &bytes[*start..];
        let obstacle = loop {
            let at = bytes.len() - rest.len();
            // A marker goes with the records before it, so that each batch but the first starts at a record.
            if at >= end && !rest.starts_with(&ESCAPE) {
                break Obstacle::End;
            }
            match framing.record_or_marker(rest) {
                Ok((after, Frame::Record(key, _))) => {
                    let key = [(at + LENGTHS_SIZE) as u32, (at + LENGTHS_SIZE + key.len()) as u32];
                    let value = [key[1], (bytes.len() - after.len()) as u32];
                    spans.push(Span { key, value, distance: at as u32, index: spans.len() as u32 });
                    rest = after;
                }
                Ok(_) => break Obstacle::Marker,
                Err(failure) => break Obstacle::Failure(failure),
            }
        };
        batch.spans = spans;

        let reached = bytes.len() - rest.len();
        self.state.follows_marker &= reached == *start;
        *start = reached;
        obstacle
    }

    /// Cuts one block, and gives its record count, unless the file or the split has ended.
    pub fn cut_block(&mut self, batch: &mut Batch, codec: &Codec) -> Result<Option<usize>> {
        let offset = self.input.position();
        let unread = self.scout_block();
        let count = match &unread {
            Some(block) => self.input.pass_to(offset + block.size as u64).map(|()| Some(block.count))?,
            None => self.read_block(batch)?,
        };
        if count.is_some() {
            unpack::defer_block(batch, codec, self.framing.limit, unread);
        }
        self.last_block_size = self.input.position() - offset;
        Ok(count)
    }

    /// The next block, found from its lengths alone, if there is nothing unusual about it.
    fn scout_block(&self) -> Option<Unread> {
        let offset = self.input.position();
        let is_worth_it =
            has_helpers() && DEFERRED_SIZES.contains(&self.last_block_size) && offset < self.stop;
        let file = self.input.shared().filter(|_| is_worth_it)?;
        let mut scout = file.at(offset).ok()?;
        self.framing.frame(scout.peek(MARKER_SIZE).ok()?, false).ok()?;

        let mut end = offset + MARKER_SIZE as u64;
        let mut length_at = |position: &mut u64| {
            scout.seek_to(*position).ok()?;
            let bytes = scout.peek(frame::MAX_LENGTH_SIZE).ok()?;
            let (rest, length) = frame::length(bytes).ok()?;
            *position += (bytes.len() - rest.len()) as u64;
            Some(length)
        };
        let count = length_at(&mut end)?;
        for _ in 0..frame::BUFFERS_OF_BLOCK {
            end += length_at(&mut end)? as u64;
        }
        let size = end - offset;
        let fits = size < DEFERRED_SIZES.end.min(self.framing.limit as u64) && Some(end) <= self.input.size();
        (fits && count > 0).then(|| Unread { file: file.clone(), offset, size: size as usize, count })
    }

    /// Leaves the block, with its marker, in the batch's spare buffer.
    fn read_block(&mut self, batch: &mut Batch) -> Result<Option<usize>> {
        let offset = self.input.position();
        // Each buffer keeps its usual size if the stored bytes never go into the other.
        std::mem::swap(&mut batch.bytes, &mut batch.spare);
        self.state.is_done = batch.fill(&mut self.input, MARKER_SIZE)? == 0;

        let mut start = 0;
        while !self.state.is_done {
            match self.framing.frame(&batch.filled()[start..], start > 0) {
                Ok((rest, Frame::Block(StoredBlock { count, .. }))) => {
                    let end = batch.filled().len() - rest.len();
                    batch.unfill(&mut self.input, end);
                    if count == 0 {
                        self.quirk("a block has no records, which Hadoop cannot read", offset)?;
                    }
                    std::mem::swap(&mut batch.bytes, &mut batch.spare);
                    batch.filled = 0;
                    return Ok(Some(count));
                }
                Ok(_) if offset >= self.stop => {
                    batch.unfill(&mut self.input, 0);
                    self.state.is_done = true;
                }
                Ok(_) => start = MARKER_SIZE,
                Err(failure) => self.read_more(batch, start, failure, 8)?,
            }
        }
        Ok(None)
    }
}

/// What the marking of records stops at.
enum Obstacle {
    End,
    Marker,
    Failure(nom::Err<frame::Fault>),
}
