//! An open file or pipe.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::shared::{Positioned, SharedFile};
use crate::{Error, ErrorKind, Result, limits};

const BUFFER_SIZE: usize = 16 << 10;
/// Whoever jumps often wants only a header, so the first read after a jump is small.
const BUFFER_SIZE_AFTER_JUMP: usize = 512;

/// A named, buffered stream of bytes that knows its position.
///
/// A file is read as it was when opened: one that shrinks meanwhile is an error, and one that grows a warning.
pub struct Input {
    name: Arc<str>,
    bytes: Bytes,
    /// `buffer[next..]` was read ahead, or handed back.
    buffer: Vec<u8>,
    next: usize,
    /// How much the buffer is next filled with.
    buffer_size: usize,
    /// The position of `bytes`, which is that of the end of `buffer`.
    fetched: u64,
    /// An error that waits until the bytes before it are used up.
    failure: Option<Error>,
    meter: Option<Arc<AtomicU64>>,
    shared: Option<SharedFile>,
}

trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

enum Bytes {
    File { file: Box<dyn ReadSeek>, size: u64, saw_end: bool },
    Pipe(Box<dyn Read + Send>),
}

impl Input {
    /// Reads `file`, which is at its start and holds `size` bytes. It is only asked to seek from its start.
    pub fn from_seekable(
        name: impl Into<Arc<str>>,
        file: impl Read + Seek + Send + 'static,
        size: u64,
    ) -> Self {
        Self::new(name.into(), Bytes::File { file: Box::new(file), size, saw_end: false })
    }

    /// Reads a pipe, or anything else that only goes forward.
    pub fn from_reader(name: impl Into<Arc<str>>, reader: impl Read + Send + 'static) -> Self {
        Self::new(name.into(), Bytes::Pipe(Box::new(reader)))
    }

    /// Reads bytes in memory.
    pub fn from_bytes(name: impl Into<Arc<str>>, bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        let size = bytes.as_ref().len() as u64;
        Self::from_seekable(name, io::Cursor::new(bytes), size)
    }

    pub(super) fn from_file(name: Arc<str>, file: File, size: u64) -> Self {
        let file = Positioned::new(file);
        let open = move || Self::from_seekable(name.clone(), file.clone(), size);
        open().shared_as(Some(SharedFile::new(open)))
    }

    fn new(name: Arc<str>, bytes: Bytes) -> Self {
        Self {
            name,
            bytes,
            buffer: Vec::new(),
            next: 0,
            buffer_size: BUFFER_SIZE,
            fetched: 0,
            failure: None,
            meter: None,
            shared: None,
        }
    }

    pub(super) fn shared_as(self, shared: Option<SharedFile>) -> Self {
        Self { shared, ..self }
    }

    /// What lets other threads read the same file, if it is a local one.
    pub fn shared(&self) -> Option<&SharedFile> {
        self.shared.as_ref()
    }

    /// Adds the number of bytes that are read from now on to `meter`.
    pub fn metered(self, meter: Arc<AtomicU64>) -> Self {
        Self { meter: Some(meter), ..self }
    }

    /// The same file, of which nothing was read yet, as if it ended after `length` bytes.
    pub fn cut(mut self, length: u64) -> Self {
        if let Bytes::File { size, .. } = &mut self.bytes {
            *size = length.min(*size);
        }
        self.without_end_check().shared_as(None)
    }

    /// The same file, which is not asked at its end whether it has grown or lacks bytes that have sums.
    pub(super) fn without_end_check(mut self) -> Self {
        if let Bytes::File { saw_end, .. } = &mut self.bytes {
            *saw_end = true;
        }
        self
    }

    /// The same input, able to seek: what is left of a pipe goes to a temporary file first.
    pub fn into_seekable(mut self) -> Result<Self> {
        if self.size().is_some() {
            return Ok(self);
        }
        let mut file = tempfile::tempfile()?;
        let size = io::copy(&mut self, &mut file)?;
        file.rewind()?;
        Ok(Self::from_seekable(self.name, file, size))
    }

    /// The path or URL, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size in bytes, unless this is a pipe.
    pub fn size(&self) -> Option<u64> {
        match self.bytes {
            Bytes::File { size, .. } => Some(size),
            Bytes::Pipe(_) => None,
        }
    }

    /// The offset of the next byte.
    #[inline]
    pub fn position(&self) -> u64 {
        self.fetched - self.buffered().len() as u64
    }

    /// Moves to `position`, which may be past the end. A pipe only moves forward.
    pub fn seek_to(&mut self, position: u64) -> Result<()> {
        let buffer_start = self.fetched - self.buffer.len() as u64;
        if (buffer_start..=self.fetched).contains(&position) {
            self.next = (position - buffer_start) as usize;
            return Ok(());
        }

        match &mut self.bytes {
            Bytes::File { file, size, .. } => {
                file.seek(SeekFrom::Start(position.min(*size)))
                    .map_err(|error| Error::from(error).in_file(&self.name))?;
                self.buffer.clear();
                (self.next, self.fetched, self.failure) = (0, position.min(*size), None);
                self.buffer_size = BUFFER_SIZE_AFTER_JUMP;
            }
            Bytes::Pipe(_) => {
                let ahead = position.checked_sub(self.position());
                let ahead = ahead
                    .ok_or_else(|| Error::unsupported("a pipe cannot be read twice").in_file(&self.name))?;
                io::copy(&mut self.by_ref().take(ahead), &mut io::sink())?;
            }
        }
        Ok(())
    }

    /// Moves on to `position`, over bytes that another thread reads from the [`shared`](Self::shared) file.
    pub fn pass_to(&mut self, position: u64) -> Result<()> {
        if let Some(meter) = &self.meter {
            meter.fetch_add(position.saturating_sub(self.fetched), Ordering::Relaxed);
        }
        self.seek_to(position)
    }

    /// The next `count` bytes without using them up; fewer only at the end, or before an error.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        if self.buffered().len() < count {
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.drain(..std::mem::take(&mut self.next));
            let missing = count - buffer.len();
            let result = self.append_to(&mut buffer, missing);
            buffer.extend_from_slice(self.buffered());
            (self.buffer, self.next) = (buffer, 0);
            match result {
                Err(error) if self.buffer.is_empty() => return Err(error),
                Err(error) => self.failure = Some(error),
                Ok(_) => {}
            }
        }
        Ok(&self.buffered()[..count.min(self.buffered().len())])
    }

    /// Appends up to `count` bytes, and says how many. It gives 0 only at the end; fewer than `count` means
    /// that the end or an error is next.
    pub(crate) fn append_to(&mut self, bytes: &mut Vec<u8>, count: usize) -> Result<usize> {
        let start = bytes.len();
        let result = self.read_at_index(bytes, start, count);
        bytes.truncate(start + *result.as_ref().unwrap_or(&0));
        result
    }

    /// Like `append_to`, but writes from `start` on and leaves whatever lies past the new bytes.
    pub(crate) fn read_at_index(&mut self, bytes: &mut Vec<u8>, start: usize, count: usize) -> Result<usize> {
        let mut end = start;
        let goal = start.saturating_add(count);
        while end < goal {
            // Room is made only for bytes that are known to be there, or in step with those that came.
            let likely = self
                .size()
                .map_or(end.max(256 << 10) as u64, |size| size.saturating_sub(self.position()).max(1));
            let room_end = end + likely.min((goal - end) as u64) as usize;
            if end >= bytes.len() {
                limits::reserve(bytes, room_end - bytes.len()).map_err(|error| error.in_file(&self.name))?;
                bytes.resize(room_end, 0);
            }

            let room_end = room_end.min(bytes.len());
            match self.read_some(&mut bytes[end..room_end]) {
                Ok(0) => break,
                Ok(count) => end += count,
                Err(error) if end == start => return Err(error),
                Err(error) => {
                    self.failure = Some(error);
                    break;
                }
            }
        }
        Ok(end - start)
    }

    /// Hands back the bytes that were read last, so that they are read again.
    pub fn unread(&mut self, bytes: &[u8]) {
        match self.next.checked_sub(bytes.len()) {
            Some(next) => self.next = next,
            None => {
                self.buffer.splice(..self.next, bytes.iter().copied());
                self.next = 0;
            }
        }
    }

    #[inline]
    fn buffered(&self) -> &[u8] {
        &self.buffer[self.next..]
    }

    fn read_some(&mut self, room: &mut [u8]) -> Result<usize> {
        if self.buffered().is_empty() && room.len() >= self.buffer_size {
            self.buffer.clear();
            self.next = 0;
            return self.fetch(room);
        }
        let count = self.refill()?.read(room)?;
        self.next += count;
        Ok(count)
    }

    fn refill(&mut self) -> Result<&[u8]> {
        if self.buffered().is_empty() {
            let mut buffer = std::mem::take(&mut self.buffer);
            self.next = 0;
            let left = self.size().map_or(u64::MAX, |size| size - self.fetched);
            let most = std::mem::replace(&mut self.buffer_size, BUFFER_SIZE);
            buffer.resize(left.clamp(1, most as u64) as usize, 0);
            let count = self.fetch(&mut buffer)?;
            buffer.truncate(count);
            self.buffer = buffer;
        }
        Ok(self.buffered())
    }

    fn fetch(&mut self, room: &mut [u8]) -> Result<usize> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let count = loop {
            match self.bytes.read(room, self.fetched, &self.name) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => {
                    break result
                        .map_err(|error| Error::from(error).in_file(&self.name).at_offset(self.fetched))?;
                }
            }
        };

        self.fetched += count as u64;
        if let Some(meter) = &self.meter {
            meter.fetch_add(count as u64, Ordering::Relaxed);
        }
        Ok(count)
    }
}

impl Bytes {
    fn read(&mut self, room: &mut [u8], position: u64, name: &str) -> io::Result<usize> {
        match self {
            Self::Pipe(pipe) => pipe.read(room),
            Self::File { file, size, saw_end } if position == *size => {
                if !*saw_end && file.read(&mut [0])? > 0 {
                    log::warn!(
                        "{name}: the file grew while it was read; only its first {size} bytes were used"
                    );
                }
                *saw_end = true;
                Ok(0)
            }
            Self::File { file, size, .. } => {
                let wanted = (*size - position).min(room.len() as u64) as usize;
                match file.read(&mut room[..wanted])? {
                    0 => Err(Error::new(ErrorKind::Truncated, "the file shrank while it was read").into()),
                    count => Ok(count),
                }
            }
        }
    }
}

impl Read for Input {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_some(room)?)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.refill()?)
    }

    fn consume(&mut self, count: usize) {
        self.next = self.buffer.len().min(self.next + count);
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position().checked_add_signed(step),
            SeekFrom::End(step) => self.size().and_then(|size| size.checked_add_signed(step)),
        };
        self.seek_to(position.ok_or(io::ErrorKind::InvalidInput)?)?;
        Ok(self.position())
    }
}

crate::debug_by_name!(Input);
