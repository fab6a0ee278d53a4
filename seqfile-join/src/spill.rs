//! Sorted runs on disk, each written once and read once.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use seqfile_core::Result;
use seqfile_core::storage::Input;
use seqfile_core::stream::{Batch, Origin, Pipeline, Source, Staged};

use crate::feed::Feed;
use crate::run::{LENGTHS_SIZE, Scratch, put_record, record_at};

/// How much of a run is read at a time.
const WINDOW_SIZE: usize = 48 << 10;

/// Writes `sorted` to the end of `scratch`, which nothing else may write to meanwhile.
pub fn spill(sorted: impl Source, scratch: &Scratch) -> Result<Feed> {
    let schema = sorted.schema().clone();
    let encode = |batch: &mut Batch| {
        batch.try_encode(|record, out| {
            put_record(out, record.key(), record.value());
            Ok(())
        })
    };
    let mut batches = Pipeline::new(Staged::new(sorted, encode));
    let mut bytes = scratch.append(&[])?;
    while let Some(batch) = batches.next_batch()? {
        bytes.end = scratch.append(batch.encoded())?.end;
    }
    let mut input = Input::from_reader("a temporary file", Region { scratch: scratch.clone(), bytes });
    Ok(Feed::of_reading(move |mut batch| {
        batch.begin(&schema, Origin::default());
        read_window(&mut input, &mut batch)?;
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }))
}

/// The bytes of a run that are still to be read.
struct Region {
    scratch: Scratch,
    bytes: Range<u64>,
}

impl Read for Region {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let count = (self.bytes.end - self.bytes.start).min(room.len() as u64) as usize;
        self.scratch.with_file(|file| {
            file.seek(SeekFrom::Start(self.bytes.start))?;
            file.read_exact(&mut room[..count])
        })?;
        self.bytes.start += count as u64;
        Ok(count)
    }
}

/// Marks the records that start in the next window. The last is completed by reads of just its size.
fn read_window(input: &mut Input, batch: &mut Batch) -> Result<()> {
    let mut fill_to = |batch: &mut Batch, end: usize| match end.saturating_sub(batch.filled().len()) {
        0 => Ok(0),
        missing => batch.fill(input, missing),
    };
    let size = fill_to(batch, WINDOW_SIZE)?;
    let mut start = 0;
    while start < size {
        fill_to(batch, start + LENGTHS_SIZE)?;
        let (key, end) = record_at(batch.filled(), start);
        fill_to(batch, end)?;
        batch.mark(key.clone(), key.end..end, 0);
        start = end;
    }
    Ok(())
}
