//! A range of the file, fetched and decompressed a chunk at a time.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use nom::number::complete::le_u24;
use seqfile_core::codec::BlockCodec;
use seqfile_core::storage::Input;
use seqfile_core::{ErrorKind, Result};

use super::budget::Budget;
use super::{Parsed, damaged};

/// How much of a stream is fetched at once.
const FETCH_SIZE: usize = 256 << 10;
const CHUNK_HEADER_SIZE: usize = 3;

/// The file's bytes, which all its streams share.
#[derive(Clone)]
pub(super) struct Stored {
    pub input: Arc<Mutex<Input>>,
    pub codec: Option<BlockCodec>,
    /// The most that a chunk holds once it is decompressed.
    pub chunk_size: usize,
}

impl Stored {
    /// The caller has seen that `range` is within the file.
    pub fn stream(&self, range: Range<u64>, budget: &Budget) -> Stream {
        let (fetched, plain) = Default::default();
        Stream { file: self.clone(), unfetched: range, fetched, plain, budget: budget.clone(), paid: 0 }
    }

    /// All that `range` holds.
    pub fn read_whole(&self, range: Range<u64>, budget: &Budget) -> Result<Vec<u8>> {
        let mut stream = self.stream(range, budget);
        while stream.add_chunk()? {}
        stream.plain.bytes.truncate(stream.plain.end);
        Ok(stream.plain.bytes)
    }
}

/// Bytes that are used from the front, and added at the back.
#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Queue {
    #[inline]
    fn unused(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    fn drop_used(&mut self) {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
    }

    /// Adds `count` bytes, for the caller to fill in.
    fn extend(&mut self, count: usize) -> &mut [u8] {
        self.drop_used();
        self.end += count;
        self.bytes.resize(self.bytes.len().max(self.end), 0);
        &mut self.bytes[self.end - count..self.end]
    }
}

pub(super) struct Stream {
    file: Stored,
    unfetched: Range<u64>,
    fetched: Queue,
    plain: Queue,
    budget: Budget,
    /// How much of `plain` the budget has heard of.
    paid: usize,
}

impl Stream {
    /// The next bytes: at least `count`, unless the stream ends before.
    #[inline]
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        while self.plain.unused().len() < count && self.add_chunk()? {}
        Ok(self.plain.unused())
    }

    /// Parses one item, which takes at most `most` bytes.
    #[inline]
    pub fn parse<T>(&mut self, most: usize, parser: impl FnOnce(&[u8]) -> Parsed<'_, T>) -> Result<T> {
        let (rest, item) =
            parser(self.peek(most)?).map_err(|_| damaged("a column's values are cut or invalid"))?;
        let left = rest.len();
        self.plain.start = self.plain.end - left;
        Ok(item)
    }

    /// The next `count` bytes. Memory grows only as they arrive.
    pub fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(4 * FETCH_SIZE));
        while bytes.len() < count {
            let ready = self.peek(1)?;
            let step = ready.len().min(count - bytes.len());
            if step == 0 {
                return Err(damaged("a column's values are cut"));
            }
            bytes.extend_from_slice(&ready[..step]);
            self.plain.start += step;
        }
        Ok(bytes)
    }

    /// Adds to the plain bytes, unless the stream has ended.
    fn add_chunk(&mut self) -> Result<bool> {
        if self.unfetched.is_empty() && self.fetched.unused().is_empty() {
            return Ok(false);
        }
        match self.file.codec {
            None => fetch(&self.file, &mut self.unfetched, &mut self.plain, FETCH_SIZE)?,
            Some(codec) => self.decompress_chunk(codec)?,
        }
        self.budget.spend(self.plain.end.saturating_sub(self.paid), 1)?;
        self.paid = self.paid.max(self.plain.end);
        Ok(true)
    }

    fn decompress_chunk(&mut self, codec: BlockCodec) -> Result<()> {
        let header = self.next_stored(CHUNK_HEADER_SIZE)?;
        let header = le_u24::<_, ()>(&self.fetched.bytes[header]).map_or(0, |(_, header)| header);
        let size = header as usize >> 1;
        let is_plain = header & 1 == 1;
        let chunk = self.next_stored(size)?;
        let chunk = &self.fetched.bytes[chunk];
        let plain = &mut self.plain;
        if is_plain {
            plain.extend(size).copy_from_slice(chunk);
            return Ok(());
        }
        plain.drop_used();
        plain.end =
            codec.decompress(chunk, &mut plain.bytes, plain.end, self.file.chunk_size).map_err(|error| {
                match error.kind() {
                    ErrorKind::Limit => damaged("a chunk is larger than the file says that they are"),
                    _ => error,
                }
            })?;
        Ok(())
    }

    /// Where in `fetched` the next `count` stored bytes are.
    fn next_stored(&mut self, count: usize) -> Result<Range<usize>> {
        let lacking = count.saturating_sub(self.fetched.unused().len());
        if lacking > 0 {
            fetch(&self.file, &mut self.unfetched, &mut self.fetched, lacking.max(FETCH_SIZE))?;
        }
        if self.fetched.unused().len() < count {
            return Err(damaged("a chunk runs past the end of its stream"));
        }
        self.fetched.start += count;
        Ok(self.fetched.start - count..self.fetched.start)
    }
}

/// Moves up to `count` bytes from the front of `range` to `queue`.
fn fetch(file: &Stored, range: &mut Range<u64>, queue: &mut Queue, count: usize) -> Result<()> {
    let count = (range.end - range.start).min(count as u64);
    let mut input = file.input.lock().unwrap_or_else(PoisonError::into_inner);
    input.seek_to(range.start)?;
    input.read_exact(queue.extend(count as usize))?;
    range.start += count;
    Ok(())
}
