//! Reading a remote file in ranges, several at a time.
//!
//! How far it fetches ahead grows with what was read since the last seek. So a look at a header or a key costs
//! one small request, and a long scan keeps the network busy.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use seqfile_core::storage::{Budget, Claim, Input};
use seqfile_core::{Error, ErrorKind, Result};

use super::runtime::Task;

const SMALLEST_RANGE: u64 = 64 << 10;
const LARGEST_RANGE: u64 = 8 << 20;
/// For all open files together, so that merging hundreds takes little more memory than reading one.
static HELD: Budget = Budget::new(40 << 20);

/// One version of a file.
pub(super) trait RemoteFile: Send + Sync + 'static {
    fn size(&self) -> u64;

    /// The bytes in `range`, as they came off the network. If the file has changed, the error is [`replaced`].
    fn fetch(&self, range: Range<u64>) -> impl Future<Output = Result<Vec<Bytes>>> + Send;
}

pub(super) fn replaced() -> Error {
    Error::new(ErrorKind::Io, "the file was replaced or deleted while it was read")
}

pub(super) fn open(url: &Path, file: impl RemoteFile) -> Input {
    let size = file.size();
    Input::from_seekable(url.to_string_lossy(), RangeReader::new(file), size)
}

struct RangeReader<F> {
    file: Arc<F>,
    /// Where the caller began to read straight on, and where it is now.
    run_start: u64,
    position: u64,
    /// The bytes from `arrived_start` on, and then the requests that go on from there to `requested_end`.
    arrived: VecDeque<Bytes>,
    arrived_start: u64,
    arrived_claim: Claim,
    requests: VecDeque<(Task<Vec<Bytes>>, Claim)>,
    requested_end: u64,
}

impl<F: RemoteFile> RangeReader<F> {
    fn new(file: F) -> Self {
        Self::starting_at(Arc::new(file), 0)
    }

    fn starting_at(file: Arc<F>, position: u64) -> Self {
        Self {
            file,
            run_start: position,
            position,
            arrived: VecDeque::new(),
            arrived_start: position,
            arrived_claim: HELD.claim(0),
            requests: VecDeque::new(),
            requested_end: position,
        }
    }

    fn request(&mut self, length: u64) -> Result<()> {
        let range = self.requested_end..self.file.size().min(self.requested_end + length);
        let file = self.file.clone();
        let length = range.end - range.start;
        self.requested_end = range.end;

        let task = Task::start(async move {
            let pieces = file.fetch(range).await?;
            let is_whole = pieces.iter().map(|piece| piece.len() as u64).sum::<u64>() == length;
            if is_whole {
                Ok(pieces)
            } else {
                Err(Error::new(ErrorKind::Io, "the server sent a wrong range"))
            }
        })?;
        self.requests.push_back((task, HELD.claim(length)));
        Ok(())
    }

    /// Waits for the next range, for a caller who wants `wanted` bytes.
    fn receive(&mut self, wanted: u64) -> Result<()> {
        self.arrived_claim = HELD.claim(0);
        let run = self.position - self.run_start;
        let length = (run / 4).max(wanted).clamp(SMALLEST_RANGE, LARGEST_RANGE);

        let goal = self.file.size().min(self.position + run / 2);
        while self.requested_end < goal && HELD.has_room(length) {
            self.request(length)?;
        }
        if self.requests.is_empty() {
            self.request(wanted.clamp(SMALLEST_RANGE, LARGEST_RANGE))?;
        }

        let (task, claim) = self.requests.pop_front().expect("a request was just made");
        (self.arrived, self.arrived_claim) = (task.wait()?.into(), claim);
        Ok(())
    }
}

impl<F: RemoteFile> Read for RangeReader<F> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        while self.position < self.file.size() {
            let Some(piece) = self.arrived.front_mut() else {
                // The ranges after a lost one must not take its place.
                self.receive(room.len() as u64)
                    .inspect_err(|_| *self = Self::starting_at(self.file.clone(), self.position))?;
                continue;
            };

            let skipped = (self.position - self.arrived_start).min(piece.len() as u64);
            piece.advance(skipped as usize);
            self.arrived_start += skipped;
            if piece.is_empty() {
                self.arrived.pop_front();
                continue;
            }

            let count = piece.as_ref().read(room)?;
            self.position += count as u64;
            return Ok(count);
        }
        Ok(0)
    }
}

impl<F: RemoteFile> Seek for RangeReader<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        if (self.position..=self.requested_end).contains(&position) {
            self.position = position;
        } else {
            *self = Self::starting_at(self.file.clone(), position);
        }
        Ok(position)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    impl RemoteFile for Bytes {
        fn size(&self) -> u64 {
            self.len() as u64
        }

        async fn fetch(&self, range: Range<u64>) -> Result<Vec<Bytes>> {
            Ok(self[range.start as usize..range.end as usize]
                .chunks(9999)
                .map(|x| self.slice_ref(x))
                .collect())
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn any_seeks_and_reads_give_the_files_bytes(
            steps in prop::collection::vec((-300_000..300_000_i64, 0..600_000_usize), 1..12),
        ) {
            let file: Bytes = (0..300_000_u32).flat_map(u32::to_le_bytes).collect();
            let mut reader = RangeReader::new(file.clone());
            let mut position = 0_usize;

            for (step, count) in steps {
                position = position.saturating_add_signed(step as isize).min(file.len());
                reader.seek(SeekFrom::Start(position as u64))?;
                let mut found = Vec::new();
                reader.by_ref().take(count as u64).read_to_end(&mut found)?;
                prop_assert!(found == file[position..file.len().min(position + count)]);
                position += found.len();
            }
        }
    }
}
