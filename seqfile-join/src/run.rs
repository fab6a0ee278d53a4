//! Records that are put aside, in memory or on disk, to be read back in the same order.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use seqfile_core::{Error, Result};

use crate::cursor::Cursor;

/// How much of a spilled run is read or written at a time.
pub const WINDOW_SIZE: usize = 128 << 10;
const LENGTHS_SIZE: usize = 2 * size_of::<u32>();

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

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> std::io::Result<T>) -> Result<T> {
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

/// Records, each behind its two lengths. Push them all, then [`rewind`](Self::rewind) to read them.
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
    /// All that is left of `cursor`, on disk.
    pub fn spill_all(mut cursor: impl Cursor, scratch: &Scratch) -> Result<Self> {
        let mut run = Self::default();
        while cursor.advance()? {
            let (key, value) = cursor.record();
            run.push(key, value);
            if run.memory() >= WINDOW_SIZE {
                run.spill(scratch)?;
            }
        }
        run.spill(scratch)?;
        run.rewind()?;
        Ok(Self { buffer: Vec::new(), ..run })
    }

    /// How many bytes are held in memory.
    #[inline]
    pub fn memory(&self) -> usize {
        self.buffer.len()
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.buffer.extend((key.len() as u64 | (value.len() as u64) << 32).to_le_bytes());
        self.buffer.extend_from_slice(key);
        self.buffer.extend_from_slice(value);
    }

    /// Moves what is held to the end of `scratch`, which no other run may write to until this one is complete.
    pub fn spill(&mut self, scratch: &Scratch) -> Result<()> {
        let start = scratch.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&self.buffer).map(|()| start)
        })?;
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
            let lengths =
                self.buffer[self.value_end..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
            let key_start = self.value_end + LENGTHS_SIZE;
            let key_end = key_start + lengths as u32 as usize;
            let value_end = key_end + (lengths >> 32) as usize;

            if value_end <= self.buffer.len() {
                (self.key, self.value_end) = (key_start..key_end, value_end);
                // A merge reads more runs at once than the processor fetches ahead for, so the next record is touched now.
                std::hint::black_box([64, 128, 192].map(|ahead| self.buffer.get(value_end + ahead).copied()));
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
