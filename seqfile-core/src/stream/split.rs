//! Byte ranges of a file, the unit in which work is spread.

use std::fmt;
use std::str::FromStr;

use crate::storage::Input;
use crate::{Error, Result};

/// A byte range of a file. Each format has Hadoop's rule for which records belong to it, so that ranges that
/// tile a file yield each record once. It parses from, and prints as, `START+LENGTH`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Split {
    start: u64,
    length: u64,
}

impl Split {
    /// The `length` bytes from `start` on. It may reach past the end of the file.
    pub fn new(start: u64, length: u64) -> Self {
        Self { start, length }
    }

    /// Cuts a file into splits of `size` bytes as FileInputFormat does: the last may be a tenth larger.
    pub fn plan(file_size: u64, size: u64) -> impl Iterator<Item = Self> {
        let size = size.max(1);
        let at = move |start: u64| {
            let left = file_size - start;
            Self::new(start, if left as f64 / size as f64 > 1.1 { size } else { left })
        };
        std::iter::successors(Some(at(0)), move |last| (last.end() < file_size).then(|| at(last.end())))
    }

    /// The offset of the first byte.
    pub fn start(self) -> u64 {
        self.start
    }

    /// The number of bytes.
    pub fn length(self) -> u64 {
        self.length
    }

    /// The offset after the last byte.
    pub fn end(self) -> u64 {
        self.start.saturating_add(self.length)
    }

    /// Whether it is known to hold all of `input`.
    pub fn covers(self, input: &Input) -> bool {
        self.start == 0 && input.size().is_some_and(|size| self.end() >= size)
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse =
            |(start, length): (&str, &str)| Some(Self::new(start.parse().ok()?, length.parse().ok()?));
        text.split_once('+')
            .and_then(parse)
            .ok_or_else(|| Error::usage("a split is START+LENGTH, both in bytes"))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.start, self.length)
    }
}
