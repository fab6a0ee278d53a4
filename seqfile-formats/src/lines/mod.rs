//! Files with one record on each line: TextInputFormat, KeyValueTextInputFormat, hex and JSONL.

mod bzip2;
mod cutter;
pub(crate) mod formats;
mod jsonl;

use std::num::NonZero;
use std::sync::Arc;

use seqfile_core::class::DataOutput;
use seqfile_core::limits::FORMAT_MAX_SIZE;
use seqfile_core::loss::Losses;
use seqfile_core::storage::Input;
use seqfile_core::stream::{Batch, KeyRole, Need, Source, Stage};
use seqfile_core::wording::worded;
use seqfile_core::{Class, Codec, Error, Result, Schema, Split};

use crate::{Encoding, ReadRequest};
use cutter::Cutter;
use jsonl::JsonSide;
use seqfile_table::Stream;

crate::options! {
    /// The options for reading text and kv.
    LineOptions
    "Reading text and CSV" {
        /// What ends a record of text or kv, in place of a line end
        delimiter: maybe Vec<u8> [.value("S").rare()],
    }
    nested {}
    internal {}
}

/// NLineInputFormat: calls `emit` with a split for each `lines` lines of `input`.
pub fn plan_by_lines(
    request: &ReadRequest,
    input: Input,
    lines: NonZero<u64>,
    emit: impl FnMut(Split) -> Result<()>,
) -> Result<()> {
    LineReader::new(request).plan_by_lines(input, lines, emit)
}

/// How a text file is cut into lines. Its methods that take an [`Input`] each read one format.
struct LineReader {
    delimiter: Option<Vec<u8>>,
    split: Option<Split>,
    codec: Option<Codec>,
    encoding: Option<Encoding>,
    max_record_size: usize,
    losses: Losses,
}

impl LineReader {
    fn new(request: &ReadRequest) -> Self {
        let tables_own = request.table.as_ref().and_then(|table| table.delimiter());
        Self {
            delimiter: request.options.lines.delimiter.as_deref().or(tables_own).map(Vec::from),
            split: request.split,
            codec: request.codec.clone(),
            encoding: request.encoding,
            max_record_size: request.max_record_size.min(FORMAT_MAX_SIZE - 16),
            losses: request.losses.clone(),
        }
    }

    /// TextInputFormat: the key is the line's offset as a LongWritable, and the value is the line as a Text.
    fn text(&self, input: Input) -> Result<Box<dyn Source>> {
        let cutter = Cutter::undecoded(input, self)?;
        if cutter.has_relative_offsets() {
            log::warn!("{}: in a bzip2 split, the offsets count from the split's first block", cutter.name());
        }

        let schema = Schema::of::<i64, &str>().with_key_role(KeyRole::Offset);
        Ok(LineSource::boxed(cutter, schema, |offset, _| {
            Arc::new(move |batch: &mut Batch| {
                let mut offset = offset;
                batch.try_rewrite(|line, out| {
                    out.extend(offset.to_be_bytes());
                    out.put_text(line.value());
                    offset += line.key().len() as u64;
                    Ok(size_of::<u64>())
                })
            })
        }))
    }

    /// KeyValueTextInputFormat: two Texts, from before and after the first `separator`.
    fn kv(&self, mut input: Input, separator: &[u8]) -> Result<Box<dyn Source>> {
        if separator.is_empty() {
            return Err(Error::usage("the separator is empty"));
        }
        let finder = memchr::memmem::Finder::new(separator).into_owned();
        let split_line = move |line: &[u8], out: &mut Vec<u8>| {
            let found =
                if let &[byte] = finder.needle() { memchr::memchr(byte, line) } else { finder.find(line) };
            let (key, value) =
                found.map_or((line, &[][..]), |at| (&line[..at], &line[at + finder.needle().len()..]));

            let start = out.len();
            out.put_text(key);
            let key_length = out.len() - start;
            out.put_text(value);
            Ok(key_length)
        };

        let name = input.name().to_owned();
        let is_plain = self.codec.is_none() && self.encoding.is_none();
        if is_plain && self.split.is_none() {
            let start = input.peek(4096)?;
            if memchr::memmem::find(start, separator).is_none() && start.trim_ascii().contains(&b'\n') {
                log::warn!(
                    "{name}: its first lines have no separator, so they are keys alone; {}",
                    worded("name another with {separator}")
                );
            }
        }
        Ok(LineSource::of_lines(Cutter::undecoded(input, self)?, Schema::of::<&str, &str>(), split_line))
    }

    /// The serialized key and value in hex, with a tab between them.
    fn hex(&self, input: Input, key: Class, value: Class) -> Result<Box<dyn Source>> {
        let schema = Schema::new(key.clone(), value.clone());
        let decode_line = move |line: &[u8], out: &mut Vec<u8>| {
            let tab = memchr::memchr(b'\t', line)
                .ok_or_else(|| Error::corrupt("there is no tab between key and value"))?;
            let key_length = append_hex(&key, &line[..tab], out)?;
            append_hex(&value, &line[tab + 1..], out).map(|_| key_length)
        };
        Ok(LineSource::of_lines(Cutter::decoded(input, self)?, schema, decode_line))
    }

    /// JSON, one document a line: `{"key":…,"value":…}`, or else any document under a row number.
    fn jsonl(&self, input: Input, key: JsonSide, value: JsonSide) -> Result<Stream> {
        jsonl::open(Cutter::decoded(input, self)?, key, value, self.losses.clone())
    }

    fn plan_by_lines(
        &self,
        input: Input,
        lines: NonZero<u64>,
        mut emit: impl FnMut(Split) -> Result<()>,
    ) -> Result<()> {
        if self.codec.is_some() || self.encoding.is_some() || self.delimiter.is_some() || self.split.is_some()
        {
            let cause = "only a whole, uncompressed file with the usual line ends can be split by lines";
            return Err(Error::value(cause).suggest("use {size}").in_file(input.name()));
        }

        // A split starts on the byte before its first line, since the line at a cut goes to the earlier split.
        let mut emit_group = |begin: u64, end: u64, is_followed: bool| match begin.saturating_sub(1) {
            // The first line alone would be `0+0`, and the next split would start at 0 and read it again.
            0 if end == 1 && is_followed => Ok(()),
            start => emit(Split::new(start, end - 1 - start)),
        };
        let mut cutter = Cutter::undecoded(input, self)?;
        let mut batch = Batch::new();
        let schema = Arc::new(Schema::of::<(), ()>());
        let mut begin = 0;
        let mut end = 0;
        let mut count = 0;
        while cutter.cut(&mut batch, &schema)?.is_some() {
            for line in batch.iter() {
                if count == lines.get() {
                    emit_group(begin, end, true)?;
                    (begin, count) = (end, 0);
                }
                end += line.key().len() as u64;
                count += 1;
            }
        }
        if count > 0 { emit_group(begin, end, false) } else { Ok(()) }
    }
}

/// Decompresses a whole file bit by bit.
pub(crate) fn decompressed(input: Input, codec: Option<&Codec>) -> Result<Input> {
    let Some(codec) = codec else { return Ok(input) };
    let name = input.name().to_owned();
    Ok(Input::from_reader(name, Decompressed(codec.reader(input)?, codec.clone())))
}

/// Says in each of a codec's terse errors what was being done.
struct Decompressed(Box<dyn std::io::Read + Send>, Codec);

impl std::io::Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let explain =
            |error| Error::from(error).context(format_args!("cannot decompress it with {}", self.1)).into();
        self.0.read(buffer).map_err(explain)
    }
}

fn append_hex(class: &Class, digits: &[u8], out: &mut Vec<u8>) -> Result<usize> {
    let digits = digits.trim_ascii();
    let start = out.len();
    out.resize(start + digits.len() / 2, 0);
    const_hex::decode_to_slice(digits, &mut out[start..])
        .map_err(|error| Error::corrupt(format!("bad hex: {error}")))?;
    class.check(&out[start..]).map(|()| digits.len() / 2)
}

/// Lines, with a stage that makes records of them.
struct LineSource<F> {
    cutter: Cutter,
    schema: Arc<Schema>,
    /// Gives the stage for a batch, from the offset and the number of its first line.
    stage: F,
}

impl<F: Fn(u64, u64) -> Arc<dyn Stage> + Send + 'static> LineSource<F> {
    fn boxed(cutter: Cutter, schema: Schema, stage: F) -> Box<dyn Source> {
        Box::new(Self { cutter, schema: Arc::new(schema), stage })
    }
}

impl LineSource<()> {
    /// `write` appends a line's key and value, and returns the key's length.
    fn of_lines(
        cutter: Cutter,
        schema: Schema,
        write: impl Fn(&[u8], &mut Vec<u8>) -> Result<usize> + Send + Sync + 'static,
    ) -> Box<dyn Source> {
        let stage: Arc<dyn Stage> =
            Arc::new(move |batch: &mut Batch| batch.try_rewrite(|line, out| write(line.value(), out)));
        LineSource::boxed(cutter, schema, move |_, _| stage.clone())
    }
}

impl<F: Fn(u64, u64) -> Arc<dyn Stage> + Send> Source for LineSource<F> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(offset) = self.cutter.cut(batch, &self.schema)? else { return Ok(false) };
        batch.defer_unpacking(Need::Count, (self.stage)(offset, batch.number(0)));
        Ok(true)
    }
}

/// The complaint, if gzip's bytes stand where text should: as in Hadoop, only a file's ending names its codec.
pub(crate) fn unnamed_gzip(input: &mut Input) -> Result<Option<Error>> {
    let is_gzip = input.peek(3)? == b"\x1f\x8b\x08";
    let error = || Error::corrupt("this is compressed with gzip").in_file(input.name());
    Ok(is_gzip.then(|| error().hint("end its name in .gz, or pipe it through gunzip")))
}
