//! Hadoop's `.NAME.crc` sidecar: a magic, a chunk size, and a CRC-32 for each chunk of the file.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use byteorder::{BigEndian, ReadBytesExt};

use super::{Input, SharedFile};
use crate::{Error, ErrorKind, Result};

const MAGIC: &[u8; 4] = b"crc\0";
const HEADER_SIZE: u64 = 8;
const CHUNK_SIZE: usize = 512;
const MAX_CHUNK_SIZE: u32 = 64 << 20;

/// Reads a file, and passes on only bytes whose sums were checked.
pub(super) struct Checked {
    data: Input,
    sums: Input,
    chunk_size: u64,
    position: u64,
    /// A checked chunk of which only a part was asked for, and its offset.
    chunk: Vec<u8>,
    chunk_start: u64,
}

impl Checked {
    /// Gives `data` back unchecked if `sums` is no sidecar, which Hadoop ignores too.
    pub fn wrap(data: Input, mut sums: Input) -> Result<Input> {
        let (Some(size), Some(chunk_size)) = (data.size(), read_chunk_size(&mut sums)?) else {
            return Ok(data);
        };
        let open = move |data: Input, sums| {
            let name = data.name().to_owned();
            let checked = Self { data, sums, chunk_size, position: 0, chunk: Vec::new(), chunk_start: 0 };
            Input::from_seekable(name, checked, size)
        };
        let both = data.shared().cloned().zip(sums.shared().cloned());
        let shared = both.map(|(data, sums)| SharedFile::new(move || open(data.at_start(), sums.at_start())));
        Ok(open(data, sums).shared_as(shared))
    }

    /// Fills `room` with the whole chunks from `start` on, and says how many bytes are good.
    fn load(&mut self, start: u64, room: &mut [u8]) -> Result<usize> {
        let left = self.data.size().map_or(0, |size| size - start);
        let count = left.min(room.len() as u64) as usize;
        self.data.seek_to(start)?;
        self.data.read_exact(&mut room[..count])?;
        self.sums.seek_to(HEADER_SIZE + start / self.chunk_size * 4)?;

        let is_good = |chunk: &&[u8]| self.sums.read_u32::<BigEndian>().ok() == Some(crc32fast::hash(chunk));
        match room[..count].chunks(self.chunk_size as usize).take_while(is_good).map(<[u8]>::len).sum() {
            0 => Err(mismatch("the data does not match the checksum in its .crc file", start)),
            good => Ok(good),
        }
    }

    fn read_part_of_chunk(&mut self, room: &mut [u8]) -> Result<usize> {
        let skipped = self.position % self.chunk_size;
        let start = self.position - skipped;
        if self.chunk.is_empty() || self.chunk_start != start {
            let mut chunk = std::mem::take(&mut self.chunk);
            chunk.resize(self.chunk_size as usize, 0);
            let count = self.load(start, &mut chunk)?;
            chunk.truncate(count);
            (self.chunk, self.chunk_start) = (chunk, start);
        }
        Ok((&self.chunk[skipped as usize..]).read(room)?)
    }

    /// More sums than chunks mean that the file lost its end.
    fn check_end(&self) -> Result<()> {
        let expected = HEADER_SIZE + self.position.div_ceil(self.chunk_size) * 4;
        if self.sums.size().is_some_and(|size| size > expected) {
            return Err(mismatch(
                "the file is shorter than the checksums in its .crc file say",
                self.position,
            ));
        }
        Ok(())
    }
}

fn read_chunk_size(sums: &mut Input) -> Result<Option<u64>> {
    let stored = sums.peek(HEADER_SIZE as usize)?.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk);
    match stored.map(|size| u32::from_be_bytes(*size)) {
        Some(0 | MAX_CHUNK_SIZE..) => {
            Err(mismatch("the checksums have an impossible chunk size", 4).in_file(sums.name()))
        }
        size => Ok(size.map(u64::from)),
    }
}

/// The byte ranges of `data` that contradict their sums. A chunk without a sum, or cut short, contradicts nothing.
pub(super) fn find_mismatches(mut data: Input, mut sums: Input) -> Result<Vec<Range<u64>>> {
    let Some(chunk_size) = read_chunk_size(&mut sums)? else { return Ok(Vec::new()) };
    sums.seek_to(HEADER_SIZE)?;

    let mut ranges = Vec::<Range<u64>>::new();
    let mut chunk = Vec::new();
    while sums.peek(4)?.len() == 4 {
        let sum = sums.read_u32::<BigEndian>()?;
        let start = data.position();
        chunk.clear();
        let is_short = data.append_to(&mut chunk, chunk_size as usize)? < chunk_size as usize;
        if chunk.is_empty() || is_short && !sums.peek(1)?.is_empty() {
            break;
        }
        match ranges.last_mut() {
            _ if sum == crc32fast::hash(&chunk) => {}
            Some(last) if last.end == start => last.end = data.position(),
            _ => ranges.push(start..data.position()),
        }
    }
    Ok(ranges)
}

fn mismatch(cause: &str, offset: u64) -> Error {
    Error::new(ErrorKind::Checksum, cause)
        .suggest("if the .crc file is stale, use {ignore_crc}")
        .at_offset(offset)
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Some(self.position) >= self.data.size() {
            self.check_end()?;
            return Ok(0);
        }
        let whole = buffer.len() - buffer.len() % self.chunk_size as usize;
        let count = if whole > 0 && self.position.is_multiple_of(self.chunk_size) {
            self.load(self.position, &mut buffer[..whole])?
        } else {
            self.read_part_of_chunk(buffer)?
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Checked {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.position = position;
        Ok(position)
    }
}

/// Builds a sidecar from the bytes of a file.
pub(super) struct Summer {
    sidecar: Vec<u8>,
    chunk: crc32fast::Hasher,
    filled: usize,
}

impl Summer {
    pub fn new() -> Self {
        let sidecar = [*MAGIC, (CHUNK_SIZE as u32).to_be_bytes()].concat();
        Self { sidecar, chunk: crc32fast::Hasher::new(), filled: 0 }
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(CHUNK_SIZE - self.filled));
            self.chunk.update(piece);
            self.filled += piece.len();
            if self.filled == CHUNK_SIZE {
                self.end_chunk();
            }
            bytes = rest;
        }
    }

    /// Ends the last chunk, however short.
    pub fn end_chunk(&mut self) {
        if std::mem::take(&mut self.filled) > 0 {
            self.sidecar.extend(std::mem::take(&mut self.chunk).finalize().to_be_bytes());
        }
    }

    /// The sidecar's bytes so far. The caller may take them away.
    pub fn sidecar(&mut self) -> &mut Vec<u8> {
        &mut self.sidecar
    }
}
