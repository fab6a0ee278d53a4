//! Records that are put aside, in memory or on disk, to be read back in the same order.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use seqfile_core::{Error, Result};

use crate::cursor::Cursor;

/// How much of a spilled run is read or written at a time.
const WINDOW_SIZE: usize = 128 << 10;
pub const LENGTHS_SIZE: usize = 2 * size_of::<u32>();

/// A temporary file that is made at the first write. Its clones share it.
#[derive(Clone)]
pub struct Scratch {
    folder: PathBuf,
    file: Arc<Mutex<Option<File>>>,
}

impl Scratch {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: Arc::default() }
    }

    /// Another file in the same folder.
    pub fn fresh(&self) -> Self {
        Self::new(self.folder.clone())
    }

    /// Writes `bytes` to its end, and says where they are.
    pub fn append(&self, bytes: &[u8]) -> Result<Range<u64>> {
        self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes).map(|()| start..start + bytes.len() as u64)
        })
    }

    pub fn with_file<T>(&self, work: impl FnOnce(&mut File) -> std::io::Result<T>) -> Result<T> {
        let attempt = || match &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(file) => work(file),
            missing => work(missing.insert(tempfile::tempfile_in(&self.folder)?)),
        };
        attempt().map_err(|error| {
            let error = Error::from(error).context("cannot spill to a temporary file");
            error.suggest("choose another folder with {temp_dir}").in_file(self.folder.display())
        })
    }
}

/// Appends a record behind its two lengths.
#[inline]
pub fn put_record(out: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    out.extend((key.len() as u64 | (value.len() as u64) << 32).to_le_bytes());
    out.extend_from_slice(key);
    out.extend_from_slice(value);
}

/// Where the key of the record at `start` lies, and where its value ends. Lengths that are not there count as 0.
#[inline]
pub fn record_at(bytes: &[u8], start: usize) -> (Range<usize>, usize) {
    let lengths = bytes[start..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    let key = start + LENGTHS_SIZE..start + LENGTHS_SIZE + lengths as u32 as usize;
    (key.clone(), key.end + (lengths >> 32) as usize)
}

/// Records that can be read many times. Push them all, then [`rewind`](Self::rewind) to read them.
#[derive(Default)]
pub struct Run {
    /// All the records; or, once spilled, those still to be written or the window that is being read.
    buffer: Vec<u8>,
    spilled: Option<Spilled>,
    key: Range<usize>,
    value_end: usize,
}

struct Spilled {
    scratch: Scratch,
    all: Range<u64>,
    /// Where reading goes on, once it has begun.
    position: Option<u64>,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty() && self.spilled.is_none()
    }

    /// How many bytes are held in memory.
    #[inline]
    pub fn memory(&self) -> usize {
        self.buffer.len()
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        put_record(&mut self.buffer, key, value);
    }

    /// Moves what is held to the end of `scratch`, which no other run may write to until this one is complete.
    pub fn spill(&mut self, scratch: &Scratch) -> Result<()> {
        let start = scratch.append(&self.buffer)?.start;
        let first = || Spilled { scratch: scratch.clone(), all: start..start, position: None };
        self.spilled.get_or_insert_with(first).all.end += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    /// Stands before the first record.
    #[inline]
    pub fn rewind(&mut self) -> Result<()> {
        if let Some(Spilled { scratch, position: None, .. }) = &self.spilled {
            self.spill(&scratch.clone())?;
        }
        if let Some(spilled) = &mut self.spilled {
            spilled.position = Some(spilled.all.start);
            self.buffer.clear();
        }
        self.value_end = 0;
        Ok(())
    }

    /// Forgets all records, and cuts a scratch file that only this run used back to nothing.
    #[inline]
    pub fn clear(&mut self) -> Result<()> {
        self.buffer.clear();
        self.spilled.take().map_or(Ok(()), |spilled| spilled.scratch.with_file(|file| file.set_len(0)))
    }

    /// Reads on until `wanted` bytes follow the current record, or gives `false` at the end.
    fn refill(&mut self, wanted: usize) -> Result<bool> {
        let Some(Spilled { scratch, all, position: Some(position) }) = &mut self.spilled else {
            return Ok(false);
        };
        self.buffer.drain(..std::mem::take(&mut self.value_end));

        let held = self.buffer.len();
        let count = (all.end - *position).min(wanted.max(WINDOW_SIZE) as u64);
        self.buffer.reserve_exact(count as usize);
        self.buffer.resize(held + count as usize, 0);
        scratch.with_file(|file| {
            file.seek(SeekFrom::Start(*position))?;
            file.read_exact(&mut self.buffer[held..])
        })?;
        *position += count;
        Ok(count > 0)
    }
}

impl Cursor for Run {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        loop {
            let (key, value_end) = record_at(&self.buffer, self.value_end);
            if value_end <= self.buffer.len() {
                (self.key, self.value_end) = (key, value_end);
                return Ok(true);
            }
            if self.spilled.is_none() || !self.refill(value_end - self.buffer.len())? {
                return Ok(false);
            }
        }
    }

    #[inline]
    fn record(&self) -> (&[u8], &[u8]) {
        (&self.buffer[self.key.clone()], &self.buffer[self.key.end..self.value_end])
    }
}
