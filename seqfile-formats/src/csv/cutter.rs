//! Finds the rows of a CSV file. It looks only at quotes and line ends, and leaves the cells to the pool.

use std::io::Read;
use std::ops::Range;

use seqfile_core::storage::{Input, SharedFile};
use seqfile_core::stream::ahead::{CutAhead, MAX_GUESSED_SIZE, OVERHANG, end_of_window};
use seqfile_core::stream::{BATCH_SIZE, Batch};
use seqfile_core::{Error, Result, limits};

use super::Dialect;
use crate::Encoding;

pub(super) const MAX_BATCH_ROWS: usize = 32 << 10;
const QUOTE_HINT: &str =
    r"mend the quote, or use {escape=\} if the file escapes quotes, or {no_quotes} if they are text";

pub(super) struct Cutter {
    input: Input,
    dialect: Dialect,
    limit: usize,
    bytes: Vec<u8>,
    /// Where the next row starts in `bytes`.
    next: usize,
    /// The line on which it starts.
    line: u64,
    is_last: bool,
    /// A failed read, which waits until the rows before it are cut.
    failure: Option<Error>,
    ahead: Option<CutAhead<Window>>,
}

/// The rows that a worker has cut, with their lines counted from 0.
struct Window {
    bytes: Vec<u8>,
    rows: Vec<Row>,
    lines: u64,
}

/// A row without its line end.
pub(super) struct Row {
    pub range: Range<usize>,
    pub line: u64,
}

impl Cutter {
    pub fn new(mut input: Input, dialect: Dialect, limit: usize) -> Result<Self> {
        if input.peek(Encoding::BYTE_ORDER_MARK.len())? == Encoding::BYTE_ORDER_MARK {
            input.seek_to(input.position() + Encoding::BYTE_ORDER_MARK.len() as u64)?;
        }
        let limit = limit.min(limits::FORMAT_MAX_SIZE - 2 * BATCH_SIZE);
        Ok(Self::at(input, dialect, limit))
    }

    fn at(input: Input, dialect: Dialect, limit: usize) -> Self {
        Self {
            input,
            dialect,
            limit,
            bytes: Vec::new(),
            next: 0,
            line: 1,
            is_last: false,
            failure: None,
            ahead: None,
        }
    }

    /// The offset of the next row.
    pub fn position(&self) -> u64 {
        self.input.position() - (self.bytes.len() - self.next) as u64
    }

    /// The bytes and the rows of the next batch, if a worker has cut it. None of them [may be blank](Self::may_be_blank).
    pub fn take_cut_ahead(&mut self) -> Result<Option<(Vec<u8>, Vec<Row>)>> {
        if self.is_last || self.failure.is_some() || self.input.shared().is_none() {
            return Ok(None);
        }
        self.input.unread(&self.bytes[self.next..]);
        self.bytes.clear();
        self.next = 0;

        let (dialect, limit) = (self.dialect, self.limit.min(MAX_GUESSED_SIZE));
        let ahead = self.ahead.get_or_insert_with(|| {
            CutAhead::new(u64::MAX, move |file, window, _| Self::cut_window(file, dialect, limit, window))
        });
        let Some(Window { bytes, mut rows, lines }) = ahead.take(&mut self.input, &mut Batch::new())? else {
            return Ok(None);
        };
        rows.iter_mut().for_each(|row| row.line += self.line);
        self.line += lines;
        Ok(Some((bytes, rows)))
    }

    /// Cuts the rows that start in `window`, on the guess that its first line end is not in quotes.
    fn cut_window(
        file: &SharedFile,
        dialect: Dialect,
        limit: usize,
        window: Range<u64>,
    ) -> Option<(Range<u64>, Window)> {
        let mut cutter = Self::at(file.at(window.start - 1).ok()?, dialect, limit);
        cutter.read(BATCH_SIZE + OVERHANG).ok()?;
        cutter.dialect.has_quotes = false;
        cutter.next_row().ok()?;
        (cutter.dialect, cutter.line) = (dialect, 0);

        let start = cutter.position();
        let mut rows = Vec::new();
        while cutter.position() < window.end && rows.len() < MAX_BATCH_ROWS {
            rows.push(cutter.next_row().ok()?.filter(|row| !cutter.may_be_blank(row))?);
        }
        let end = cutter.position();
        Some((start..end, Window { bytes: cutter.take_rows(), rows, lines: cutter.line }))
    }

    /// Whether `row` has nothing but separators, quotes and spaces.
    #[inline]
    pub fn may_be_blank(&self, row: &Row) -> bool {
        let is_idle = |byte: &u8| byte.is_ascii_whitespace() || [self.dialect.separator, b'"'].contains(byte);
        self.bytes[row.range.clone()].iter().all(is_idle)
    }

    /// Passes over lines that need not be CSV.
    pub fn skip_lines(&mut self, count: u64) -> Result<()> {
        let dialect = self.dialect;
        self.dialect.has_quotes = false;
        while self.line <= count && self.next_row()?.is_some() {
            self.forget_rows();
        }
        self.dialect = dialect;
        Ok(())
    }

    /// The lines that follow, as far as a first look goes.
    pub fn peek_lines(&mut self) -> Result<impl Iterator<Item = &[u8]>> {
        if self.bytes.len() - self.next < BATCH_SIZE && !self.is_last && self.failure.is_none() {
            self.read(BATCH_SIZE)?;
        }
        let lines = self.bytes[self.next..].split(|byte| b"\r\n".contains(byte));
        Ok(lines.filter(|line| !line.trim_ascii().is_empty()))
    }

    pub fn set_separator(&mut self, separator: u8) {
        self.dialect.separator = separator;
    }

    /// The bytes that the ranges of rows are in.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes the bytes of the rows so far.
    pub fn take_rows(&mut self) -> Vec<u8> {
        let rest = self.bytes.split_off(std::mem::take(&mut self.next));
        std::mem::replace(&mut self.bytes, rest)
    }

    /// Lets go of the bytes of the rows so far, if they are many.
    pub fn forget_rows(&mut self) {
        if self.next > BATCH_SIZE {
            self.take_rows();
        }
    }

    /// Has `row`, which was the last, come again.
    pub fn put_back(&mut self, row: &Row) {
        (self.next, self.line) = (row.range.start, row.line);
    }

    /// The next row, be it blank.
    pub fn next_row(&mut self) -> Result<Option<Row>> {
        let line = self.line;
        loop {
            let found = self.find_end().map_err(|error| error.at_line(line))?;
            let size = found.as_ref().map_or(self.bytes.len(), |ending| ending.start) - self.next;
            match found {
                _ if size > self.limit + usize::from(found.is_none()) => {
                    return Err(limits::too_large("the row", self.limit).at_line(line));
                }
                Some(ending) => {
                    let range = std::mem::replace(&mut self.next, ending.end)..ending.start;
                    return Ok(Some(Row { range, line }));
                }
                None if self.is_last => return Ok(None),
                // A long row doubles the read each time, so searching it again stays linear.
                None => {
                    let rest_of_window =
                        end_of_window(self.position()).saturating_sub(self.input.position()) as usize;
                    let count = size.max(rest_of_window + OVERHANG).min(self.limit + 2 - size);
                    self.read(count).map_err(|error| error.at_line(line))?
                }
            }
        }
    }

    fn read(&mut self, count: usize) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.bytes.reserve(count.min(BATCH_SIZE + OVERHANG));
        match self.input.by_ref().take(count as u64).read_to_end(&mut self.bytes) {
            Ok(read) => self.is_last = read < count,
            Err(error) => self.failure = Some(error.into()),
        }
        Ok(())
    }

    /// The line end of the next row, if the bytes hold all of that row. Its lines are then counted.
    fn find_end(&mut self) -> Result<Option<Range<usize>>> {
        let bytes = &self.bytes[..];
        let dialect = self.dialect;
        let mut at = self.next;
        let mut lines = 1;
        let ending = loop {
            let quote = if dialect.has_quotes { b'"' } else { b'\n' };
            at = memchr::memchr3(b'\n', b'\r', quote, &bytes[at..]).map_or(bytes.len(), |found| at + found);
            match bytes[at..] {
                [] | [b'\r'] if !self.is_last => return Ok(None),
                [] if at == self.next => return Ok(None),
                [] => break at..at,
                [b'\r', b'\n', ..] => break at..at + 2,
                [b'\r' | b'\n', ..] => break at..at + 1,
                _ if at > self.next && bytes[at - 1] != dialect.separator => at += 1,
                _ => match dialect.closing_quote(bytes, at + 1) {
                    None if self.is_last => {
                        return Err(
                            Error::corrupt("a quote is opened here and never closed").suggest(QUOTE_HINT)
                        );
                    }
                    None => return Ok(None),
                    // A stray quote would otherwise swallow whole rows.
                    Some(end)
                        if bytes
                            .get(end)
                            .is_some_and(|byte| ![dialect.separator, b'\n', b'\r'].contains(byte)) =>
                    {
                        let error =
                            Error::corrupt("text follows a closing quote in the row that starts here");
                        return Err(error.suggest("check {separator}").suggest(QUOTE_HINT));
                    }
                    Some(end) => {
                        lines += bytes[at..end].iter().filter(|&&byte| byte == b'\n').count() as u64;
                        at = end;
                    }
                },
            }
        };
        self.line += lines;
        Ok(Some(ending))
    }
}
