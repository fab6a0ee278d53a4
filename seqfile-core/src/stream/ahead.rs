//! Batches that workers read and cut before their turn.
//!
//! A file is divided into windows, and a batch has the records that start in one. A worker cannot know where the first
//! of them starts, so it guesses. Its batch is used only if the one before it ends just there. Any other batch, and so
//! every error, comes from the source's own reading, and the batches are the same on any number of threads.

use std::ops::Range;
use std::sync::Arc;

use super::pool::{has_helpers, threads};
use super::{BATCH_SIZE, Batch, Ordered};
use crate::Result;
use crate::storage::{Input, SharedFile};

const WINDOW_SIZE: u64 = BATCH_SIZE as u64;
/// How much to read past the end of a window, so that its last record is likely to be whole.
pub const OVERHANG: usize = 2 << 10;
/// A worker takes no record that is larger, so that a wrong guess costs little.
pub const MAX_GUESSED_SIZE: usize = 1 << 20;
const WINDOWS_PER_THREAD: u64 = 2;
/// How many batches a source cuts itself first, for callers that want little.
const FIRST_BATCHES: usize = 2;
/// After so many more wrong guesses than a quarter of the right ones, no more are made.
const MOST_MISSES: usize = 8;

/// Guesses at a window's first record, and cuts from there. It gives the bytes that it cut, and what else it learnt.
type Cut<T> = dyn Fn(&SharedFile, Range<u64>, &mut Batch) -> Option<(Range<u64>, T)> + Send + Sync;

/// The next windows of one local file, which the pool is cutting.
pub struct CutAhead<T> {
    cut: Arc<Cut<T>>,
    running: Ordered<Piece<T>>,
    /// The windows that are running.
    windows: Range<u64>,
    /// No window starts here or later.
    stop: u64,
    spares: Vec<Batch>,
    asked: usize,
    hits: usize,
    misses: usize,
}

struct Piece<T> {
    batch: Batch,
    found: Option<(Range<u64>, T)>,
}

/// The end of the window that `position` is in. The last record of a batch starts before it.
pub fn end_of_window(position: u64) -> u64 {
    (position / WINDOW_SIZE + 1) * WINDOW_SIZE
}

impl<T: Send + 'static> CutAhead<T> {
    /// For the windows that start before `stop`.
    pub fn new(
        stop: u64,
        cut: impl Fn(&SharedFile, Range<u64>, &mut Batch) -> Option<(Range<u64>, T)> + Send + Sync + 'static,
    ) -> Self {
        Self {
            cut: Arc::new(cut),
            running: Ordered::new(),
            windows: 0..0,
            stop,
            spares: Vec::new(),
            asked: 0,
            hits: 0,
            misses: 0,
        }
    }

    /// If a worker has cut the batch that starts where `input` stands, makes `batch` that one, and moves past it.
    pub fn take(&mut self, input: &mut Input, batch: &mut Batch) -> Result<Option<T>> {
        self.asked += 1;
        if self.asked > FIRST_BATCHES && self.misses <= MOST_MISSES + self.hits / 4 && has_helpers() {
            self.start_more(input);
        }
        let position = input.position();
        while self.windows.start <= position
            && let Some(mut piece) = self.running.take()
        {
            self.windows.start += WINDOW_SIZE;
            let found =
                piece.found.filter(|(bytes, _)| bytes.start == position && position < self.windows.start);
            if let Some((bytes, learnt)) = found {
                self.hits += 1;
                std::mem::swap(batch, &mut piece.batch);
                self.spares.push(piece.batch);
                return input.pass_to(bytes.end).map(|()| Some(learnt));
            }
            self.misses += 1;
        }
        Ok(None)
    }

    fn start_more(&mut self, input: &Input) {
        let (Some(file), Some(size)) = (input.shared(), input.size()) else { return };
        if self.windows.is_empty() {
            let next = self.windows.end.max(end_of_window(input.position()));
            self.windows = next..next;
        }
        // Two for each that is taken, so that the queue grows slowly.
        for _ in 0..2 {
            let reach = self.windows.start + WINDOWS_PER_THREAD * threads() as u64 * WINDOW_SIZE;
            if self.windows.end >= size.min(self.stop).min(reach) || !self.running.has_room(2 * BATCH_SIZE) {
                return;
            }
            let window = self.windows.end..self.windows.end + WINDOW_SIZE;
            self.windows.end = window.end;
            let (cut, file) = (self.cut.clone(), file.clone());
            let mut batch = self.spares.pop().unwrap_or_default();
            self.running.submit_at(batch.home(), batch.weight().max(BATCH_SIZE), move || Piece {
                found: cut(&file, window, &mut batch),
                batch,
            });
        }
    }
}

crate::debug_by_name!(CutAhead<T>);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Location;
    use crate::stream::set_threads;

    /// Reads a file whose records start 7 bytes into each window, and gives the windows that workers cut.
    fn cut_by_workers(guess: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Vec<u64> {
        set_threads(3);
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(60 * WINDOW_SIZE).unwrap();
        let mut input = Location::from(file.path()).open().unwrap();
        let mut ahead = CutAhead::new(u64::MAX, move |_, window, _| {
            let number = window.start / WINDOW_SIZE;
            Some((window.start + guess(number)..window.end + 7, number))
        });

        let mut taken = Vec::new();
        while Some(input.position()) < input.size() {
            match ahead.take(&mut input, &mut Batch::new()).unwrap() {
                Some(number) => taken.push(number),
                None => input.seek_to(end_of_window(input.position()) + 7).unwrap(),
            }
        }
        taken
    }

    #[test]
    fn only_right_guesses_are_used() {
        let taken = cut_by_workers(|number| if number % 10 == 0 { 8 } else { 7 });
        assert_eq!(taken, Vec::from_iter((3..60).filter(|number| number % 10 != 0)));
    }

    #[test]
    fn guessing_ends_after_many_wrong_guesses() {
        assert_eq!(cut_by_workers(|number| if number < 30 { 0 } else { 7 }), [0; 0]);
    }
}
