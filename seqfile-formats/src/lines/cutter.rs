//! Finds the lines of a file or of a split, by the rules of Hadoop's `LineRecordReader`.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem::Finder;
use seqfile_core::loss::LossKind;
use seqfile_core::storage::{Input, SharedFile};
use seqfile_core::stream::ahead::{CutAhead, MAX_GUESSED_SIZE, OVERHANG, end_of_window};
use seqfile_core::stream::{Batch, Origin};
use seqfile_core::{Error, Result, Schema, limits};

use super::bzip2::SplitBlocks;
use super::{LineReader, decompressed, unnamed_gzip};
use crate::Encoding;

pub(super) struct Cutter {
    input: Input,
    rules: Rules,
    ahead: Option<CutAhead<Marked>>,
    has_relative_offsets: bool,
    /// The number of the next line, if it is known.
    line: Option<u64>,
    records: u64,
    is_done: bool,
}

/// What makes a line, and which lines are wanted.
#[derive(Clone)]
struct Rules {
    delimiter: Option<Finder<'static>>,
    /// Lines that start before this belong to an earlier split.
    first: u64,
    /// Where the split ends. In a bzip2 file that shows only once its blocks are decompressed.
    end: Arc<AtomicU64>,
    skips_blank_lines: bool,
    /// Whether a record's place is its line, and not its offset.
    counts_lines: bool,
    limit: usize,
}

/// What was learnt of the lines of one batch.
struct Marked {
    /// The offset of the first that is wanted.
    start: u64,
    lines: u64,
    is_last: bool,
}

impl Cutter {
    /// For Hadoop's formats, where every line is a record and bytes are only decoded on request.
    pub(super) fn undecoded(input: Input, options: &LineReader) -> Result<Self> {
        let mut cutter = Self::new(input, options)?;
        if cutter.rules.first == 0 && options.encoding.is_none() && looks_like_utf16(&mut cutter.input)? {
            let error = Error::value("this looks like UTF-16, which comes out garbled")
                .suggest("use {encoding=utf-16}");
            options.losses.report_whole(LossKind::File, None, error.in_file(cutter.name()))?;
        }
        if cutter.rules.first == 0
            && let Some(error) = unnamed_gzip(&mut cutter.input)?
        {
            options.losses.report_whole(LossKind::File, None, error)?;
        }
        Ok(cutter)
    }

    /// For our own formats, where blank lines mean nothing and UTF-16 is known by its mark.
    pub(super) fn decoded(input: Input, options: &LineReader) -> Result<Self> {
        let mut cutter = Self::new(input, options)?;
        cutter.rules.skips_blank_lines = true;
        unnamed_gzip(&mut cutter.input)?.map_or(Ok(()), Err)?;
        if let (0, Some(utf16)) = (cutter.rules.first, Encoding::of_utf16_mark(&mut cutter.input)?) {
            options.split.map_or(Ok(()), |_| Err(cannot_split_decoded(cutter.name())))?;
            cutter.input = utf16.decode(cutter.input);
        }
        Ok(cutter)
    }

    fn new(input: Input, options: &LineReader) -> Result<Self> {
        let delimiter = options.delimiter.as_deref();
        if delimiter.is_some_and(<[u8]>::is_empty) {
            return Err(Error::usage("the delimiter is empty"));
        }
        let split = options.split.filter(|split| !split.covers(&input));
        if split.is_some() && options.encoding.is_some() {
            return Err(cannot_split_decoded(input.name()));
        }

        // A record belongs to the split in which the delimiter before it begins.
        let width = delimiter.map_or(1, <[u8]>::len) as u64;
        let end = Arc::new(AtomicU64::new(u64::MAX));
        let (input, first) = match (split, &options.codec) {
            (None, codec) => (decompressed(input, codec.as_ref())?, 0),
            (Some(split), None) => {
                end.store(split.end(), Ordering::Relaxed);
                let input = seek_into_step(input, split.start(), delimiter.unwrap_or(b"\n"))?;
                (input, if split.start() == 0 { 0 } else { split.start().saturating_add(width) })
            }
            (Some(split), Some(codec)) if codec.is_splittable() && !delimiter.is_some_and(can_overlap) => {
                let name = input.name().to_owned();
                let blocks = SplitBlocks::new(input, split, codec, end.clone())?;
                let first = if blocks.starts_file() { 0 } else { width };
                (Input::from_reader(name, blocks), first)
            }
            (Some(_), Some(codec)) => {
                let error = Error::value(format!("this {codec} file cannot be split"))
                    .suggest("read it without {split}");
                return Err(error.in_file(input.name()));
            }
        };

        Ok(Self {
            input: match options.encoding {
                Some(encoding) => encoding.decode(input),
                None => input,
            },
            rules: Rules {
                delimiter: delimiter.map(|delimiter| Finder::new(delimiter).into_owned()),
                first,
                end,
                skips_blank_lines: false,
                counts_lines: first == 0,
                limit: options.max_record_size,
            },
            ahead: None,
            has_relative_offsets: first > 0 && options.codec.is_some(),
            line: (first == 0).then_some(1),
            records: 0,
            is_done: false,
        })
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    pub fn has_relative_offsets(&self) -> bool {
        self.has_relative_offsets
    }

    /// Fills `batch` with at least one line and gives the offset of the first, or gives `None` at the end.
    ///
    /// Each line's text is marked as the value. The key is all its bytes, so that offsets can be added up.
    pub fn cut(&mut self, batch: &mut Batch, schema: &Arc<Schema>) -> Result<Option<u64>> {
        while !self.is_done {
            let offset = self.input.position();
            let marked = self.mark_lines(batch, schema).map_err(|error| match self.line {
                Some(line) => error.in_file(self.name()).at_line(line),
                None => error.in_file(self.name()).at_offset(offset),
            })?;
            let origin = batch.origin().clone().after(self.records);
            batch.set_origin(self.line.map_or(origin.clone(), |line| origin.at_line(line)));

            self.line = self.line.map(|line| line + marked.lines);
            self.is_done = marked.is_last;
            if !batch.is_empty() {
                self.records += batch.len() as u64;
                return Ok(Some(marked.start));
            }
        }
        Ok(None)
    }

    fn mark_lines(&mut self, batch: &mut Batch, schema: &Arc<Schema>) -> Result<Marked> {
        let ahead = self.ahead.get_or_insert_with(|| {
            let (rules, schema) = (self.rules.clone(), schema.clone());
            CutAhead::new(rules.end.load(Ordering::Relaxed), move |file, window, batch| {
                rules.mark_window(file, window, batch, &schema)
            })
        });
        if let Some(marked) = ahead.take(&mut self.input, batch)? {
            batch.set_schema(schema);
            return Ok(marked);
        }
        let until = end_of_window(self.input.position());
        self.rules.mark(&mut self.input, until, batch, schema)
    }
}

impl Rules {
    /// Marks the lines that seem to start in `window`, for a worker that does not know where the first does.
    fn mark_window(
        &self,
        file: &SharedFile,
        window: Range<u64>,
        batch: &mut Batch,
        schema: &Arc<Schema>,
    ) -> Option<(Range<u64>, Marked)> {
        let mut input = file.at(window.start.checked_sub(self.width() as u64)?).ok()?;
        let rules = Self {
            first: window.start.max(self.first),
            limit: self.limit.min(MAX_GUESSED_SIZE),
            ..self.clone()
        };
        let marked =
            rules.mark(&mut input, window.end, batch, schema).ok().filter(|marked| marked.lines > 0)?;
        Some((marked.start..input.position(), marked))
    }

    /// Marks the lines that start before `until`, or at least the first of them.
    fn mark(&self, input: &mut Input, until: u64, batch: &mut Batch, schema: &Arc<Schema>) -> Result<Marked> {
        let offset = input.position();
        batch.begin(schema, Origin::new(input.name(), 0).at_offset(offset));

        // A long line doubles the read each time, so searching it again stays linear.
        let mut is_last = batch.fill(input, (until - offset) as usize + OVERHANG)? == 0;
        while !is_last && self.find_end(batch.filled(), is_last).is_none() {
            if batch.filled().len() > self.limit.saturating_add(self.width() + 1) {
                return Err(limits::too_large("the line", self.limit));
            }
            let more = batch.filled().len().min(self.limit + self.width() + 2 - batch.filled().len());
            is_last = batch.fill(input, more)? == 0;
        }

        let last_start = self.end.load(Ordering::Relaxed).saturating_add(self.width() as u64 - 1);
        let mut start = 0;
        let mut lines = 0;
        let mut first_offset = offset;
        while let Some((length, size)) = self.find_end(&batch.filled()[start..], is_last) {
            let position = offset + start as u64;
            let bytes = &batch.filled()[start..start + length];
            if position > last_start || position >= until || length > self.limit && start > 0 {
                break;
            }
            if length > self.limit {
                return Err(limits::too_large("the line", self.limit));
            }

            let mark = if position == 0 && bytes.starts_with(Encoding::BYTE_ORDER_MARK) {
                Encoding::BYTE_ORDER_MARK.len()
            } else {
                0
            };
            let is_blank =
                self.skips_blank_lines && bytes[mark..].iter().all(|byte| matches!(byte, b' ' | b'\r'));
            if position < self.first {
                first_offset = position + size as u64;
            } else {
                if !is_blank && mark < size {
                    let distance = if self.counts_lines { lines } else { start };
                    batch.mark(start..start + size, start + mark..start + length, distance);
                }
                lines += 1;
            }
            start += size;
        }

        let is_last = is_last && start == batch.filled().len() || offset + start as u64 > last_start;
        batch.unfill(input, start);
        Ok(Marked { start: first_offset, lines: lines as u64, is_last })
    }

    fn width(&self) -> usize {
        self.delimiter.as_ref().map_or(1, |delimiter| delimiter.needle().len())
    }

    /// The length of the first line without and with its end, if `bytes` hold all of it.
    #[inline]
    fn find_end(&self, bytes: &[u8], is_last: bool) -> Option<(usize, usize)> {
        let found = match &self.delimiter {
            Some(delimiter) => delimiter.find(bytes).map(|at| (at, at + delimiter.needle().len())),
            None => memchr::memchr2(b'\n', b'\r', bytes).and_then(|at| match bytes[at..] {
                [b'\r', b'\n', ..] => Some((at, at + 2)),
                [b'\r'] if !is_last => None,
                _ => Some((at, at + 1)),
            }),
        };
        found.or_else(|| (is_last && !bytes.is_empty()).then_some((bytes.len(), bytes.len())))
    }
}

fn cannot_split_decoded(name: &str) -> Error {
    Error::usage("a file in another character set cannot be read in splits").in_file(name)
}

/// Whether the delimiter's end can be the start of another, as in `||`.
fn can_overlap(delimiter: &[u8]) -> bool {
    (1..delimiter.len()).any(|shift| delimiter.starts_with(&delimiter[shift..]))
}

/// Moves to `start`, or far enough before it that a search finds the same delimiters as one from offset 0.
fn seek_into_step(mut input: Input, start: u64, delimiter: &[u8]) -> Result<Input> {
    let reach = delimiter.len() as u64 - 1;
    let mut position = start;
    let mut step = 1;
    while can_overlap(delimiter) && position > 0 {
        if input.size().is_none() || position < reach {
            position = 0;
            break;
        }
        input.seek_to(position - reach)?;
        if memchr::memmem::find(input.peek(2 * reach as usize)?, delimiter).is_none() {
            break;
        }
        (position, step) = (position.saturating_sub(step), step * 2);
    }
    input.seek_to(position)?;
    Ok(input)
}

fn looks_like_utf16(input: &mut Input) -> Result<bool> {
    let has_mark = Encoding::of_utf16_mark(input)?.is_some();
    let (pairs, _) = input.peek(256)?.as_chunks::<2>();
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count();
    Ok(has_mark || zeros(0).abs_diff(zeros(1)) * 8 > pairs.len())
}
