//! CSV as input. What is ambiguous gets a message that names the flag, never a guess.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use csv::ByteRecord;
use seqfile_core::class::utf8;
use seqfile_core::limits::{self, DEFAULT_MAX_SIZE};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::storage::Input;
use seqfile_core::stream::{Batch, Origin, Source};
use seqfile_core::{Codec, Error, IntoOption, Result, Schema};

use super::quotes::QuoteWatch;
use crate::lines::{decompressed, unnamed_gzip};
use crate::rows::{Rows, find_column};
use crate::{Encoding, json};

/// The common separators, each with its name and its spelling in a shell.
const SEPARATORS: [(u8, &str, &str); 4] =
    [(b';', "semicolon", "';'"), (b'\t', "tab", r"'\t'"), (b'|', "bar", "'|'"), (b',', "comma", ",")];

const TITLE_HINT: &str = "if a title stands above the header, use --skip-lines";
const QUOTE_HINT: &str =
    r"mend the quote, or use --escape '\' if the file escapes quotes, or --no-quotes if they are text";

/// The options for reading CSV.
#[derive(Clone)]
pub struct CsvReader {
    separator: Option<u8>,
    usual_separator: u8,
    skipped_lines: u64,
    has_header: bool,
    keeps_empty_rows: bool,
    has_quotes: bool,
    escape: Option<u8>,
    types: Option<Fields>,
    key: Option<String>,
    null: Option<Vec<u8>>,
    codec: Option<Codec>,
    encoding: Option<Encoding>,
    max_record_size: usize,
}

impl CsvReader {
    /// Reads a header line and then rows of strings, with commas between cells.
    pub fn new() -> Self {
        Self {
            separator: None,
            usual_separator: b',',
            skipped_lines: 0,
            has_header: true,
            keeps_empty_rows: false,
            has_quotes: true,
            escape: None,
            types: None,
            key: None,
            null: None,
            codec: None,
            encoding: None,
            max_record_size: DEFAULT_MAX_SIZE,
        }
    }

    /// What stands between cells.
    pub fn separator(self, separator: impl Into<Option<u8>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// What stands between cells if no separator is named: a comma by default. A file that seems to have another
    /// is refused.
    #[doc(hidden)]
    pub fn usual_separator(self, usual_separator: u8) -> Self {
        Self { usual_separator, ..self }
    }

    /// How many lines to pass over first.
    pub fn skip_lines(self, skipped_lines: u64) -> Self {
        Self { skipped_lines, ..self }
    }

    /// Whether the first row names the columns. If not, they are those of `types`, or `_c0`, `_c1` and so on.
    pub fn header(self, has_header: bool) -> Self {
        Self { has_header, ..self }
    }

    /// Whether a row of separators alone is a record. By default it is skipped with a warning, as spreadsheets
    /// leave such rows.
    pub fn keep_empty_rows(self, keeps_empty_rows: bool) -> Self {
        Self { keeps_empty_rows, ..self }
    }

    /// Whether a cell may stand in quotes, as by default. If not, a quote is text like any other.
    pub fn quotes(self, has_quotes: bool) -> Self {
        Self { has_quotes, ..self }
    }

    /// A byte that makes the next one text within quotes, as Spark's backslash does.
    pub fn escape(self, escape: impl Into<Option<u8>>) -> Self {
        Self { escape: escape.into(), ..self }
    }

    /// The types of some or all columns, by name. An empty cell is null unless its column is a string.
    pub fn types(self, types: impl Into<Option<Fields>>) -> Self {
        Self { types: types.into(), ..self }
    }

    /// The column to use as the key, in place of the row number.
    pub fn key(self, key: impl IntoOption<String>) -> Self {
        Self { key: key.into_option(), ..self }
    }

    /// A cell's text that stands for null in any column.
    pub fn null(self, null: impl IntoOption<Vec<u8>>) -> Self {
        Self { null: null.into_option(), ..self }
    }

    /// The codec that the whole file is compressed with.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: codec.into(), ..self }
    }

    /// The character set, if it is neither UTF-8 nor UTF-16 with a byte order mark.
    pub fn encoding(self, encoding: impl Into<Option<Encoding>>) -> Self {
        Self { encoding: encoding.into(), ..self }
    }

    /// The limit on one row: 1 GiB by default.
    pub fn max_record_size(self, max_record_size: usize) -> Self {
        Self { max_record_size, ..self }
    }

    /// Reads the header of `input`, and gives its rows.
    pub fn source(&self, input: Input) -> Result<Box<dyn Source>> {
        let name = input.name().to_owned();
        self.open(input).map_err(|error| error.in_file(name))
    }

    fn open(&self, input: Input) -> Result<Box<dyn Source>> {
        let mut input = decompressed(input, self.codec.as_ref())?;
        unnamed_gzip(&mut input)?.map_or(Ok(()), Err)?;
        if let Some(encoding) = self.encoding.or(Encoding::of_utf16_mark(&mut input)?) {
            input = encoding.decode(input);
        }
        for _ in 0..self.skipped_lines {
            if input.skip_until(b'\n')? == 0 {
                break;
            }
        }

        let name = input.name().to_owned();
        let separator = self.separator.unwrap_or(self.usual_separator);
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .quoting(self.has_quotes)
            .escape(self.escape);
        let fenced = Fenced {
            start: input.position(),
            input: input.chain(&b"\n"[..]),
            quotes: self.has_quotes.then(|| QuoteWatch::new(separator, self.escape)),
            saw_end: false,
            has_cr: false,
            row_size: 0,
            limit: self.max_record_size,
        };
        let mut cells = Cells {
            reader: builder.from_reader(fenced),
            row: ByteRecord::new(),
            line: 0,
            skipped_lines: self.skipped_lines,
            blanks: 0,
            keeps_blanks: false,
        };

        if !cells.advance(2)? {
            return Err(Error::corrupt("the CSV file is empty, so its columns are not known"));
        }
        let header = cells.row.clone();
        let fields = self.fields(&header).map_err(|error| error.at_line(cells.line))?;
        (cells.blanks, cells.keeps_blanks) = (0, self.keeps_empty_rows);
        let has_row = !self.has_header || cells.advance(fields.len())?;
        if has_row {
            self.check_separator(&cells.row, self.has_header.then_some(&header))
                .map_err(|error| error.at_line(cells.line))?;
        }

        let rows = Rows::new(fields, self.key.as_deref())?;
        Ok(Box::new(CsvSource { name, cells, has_row, rows, number: 0, null: self.null.clone() }))
    }

    /// Another separator is likely if it is in a row of one cell, or in both a row and the header above it.
    fn check_separator(&self, row: &ByteRecord, header: Option<&ByteRecord>) -> Result<()> {
        let is_likely = |byte: &u8| {
            row.as_slice().contains(byte)
                && (row.len() == 1 || header.is_some_and(|header| header.as_slice().contains(byte)))
        };
        let usual = SEPARATORS.iter().find(|(byte, ..)| *byte == self.usual_separator);
        let other = SEPARATORS.iter().find(|(byte, ..)| *byte != self.usual_separator && is_likely(byte));
        match (self.separator, usual, other) {
            (None, Some((_, name, usual)), Some((.., other))) => {
                Err(Error::corrupt(format!("the separator does not seem to be a {name}"))
                    .hint(format_args!("use --separator {other}, or insist with --separator {usual}")))
            }
            _ => Ok(()),
        }
    }

    fn fields(&self, first: &ByteRecord) -> Result<Fields> {
        if first.as_slice().contains(&0) {
            return Err(Error::corrupt("the first row holds NULs")
                .hint("if the file is UTF-16, use --encoding utf-16"));
        }
        if first.as_slice().starts_with(b"sep=") {
            return Err(Error::corrupt("the first line names the separator")
                .hint("use --skip-lines 1 and --separator"));
        }
        self.check_separator(first, None)?;
        if let (false, Some(types)) = (self.has_header, &self.types) {
            return Ok(types.clone());
        }

        let names = first.iter().map(|name| if self.has_header { utf8(name).map(str::trim) } else { Ok("") });
        let names = names.collect::<Result<Vec<_>>>()?;
        if self.has_header && names.len() > 1 && names[1..].iter().all(|name| name.is_empty()) {
            return Err(Error::corrupt("the header names only its first column").hint(TITLE_HINT));
        }

        let named = |(place, name): (usize, &&str)| {
            if name.is_empty() { format!("_c{place}") } else { (*name).into() }
        };
        let strings: Fields =
            names.iter().enumerate().map(|column| Field::new(named(column), Type::String)).collect();
        let mut fields = strings.to_vec();
        for typed in self.types.iter().flat_map(|types| types.iter()) {
            let place = find_column(&strings, typed.name())
                .map_err(|error| Error::value(error.message()).hint(TITLE_HINT))?;
            fields[place] = typed.clone();
        }
        Ok(fields.into())
    }
}

impl Default for CsvReader {
    fn default() -> Self {
        Self::new()
    }
}

/// The file with a line end after it. A row that reaches the very end must then have a quote left open.
struct Fenced {
    input: io::Chain<Input, &'static [u8]>,
    start: u64,
    quotes: Option<QuoteWatch>,
    saw_end: bool,
    /// Whether the first line ends in CR, which decides how lines are counted.
    has_cr: bool,
    /// Bytes read since the last row ended; the parser reads a little ahead.
    row_size: usize,
    limit: usize,
}

impl Read for Fenced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row_size > self.limit {
            return Err(limits::too_large("the row", self.limit).into());
        }
        let is_first = self.input.get_ref().0.position() == self.start;
        let count = self.input.read(buffer)?;
        if let Some(quotes) = &mut self.quotes {
            quotes.see(&buffer[..count]);
        }
        if is_first {
            self.has_cr =
                memchr::memchr2(b'\r', b'\n', &buffer[..count]).is_some_and(|at| buffer[at] == b'\r');
        }
        (self.saw_end, self.row_size) = (count == 0, self.row_size + count);
        Ok(count)
    }
}

/// The rows that are not blank.
struct Cells {
    reader: csv::Reader<Fenced>,
    row: ByteRecord,
    /// The line on which `row` starts.
    line: u64,
    skipped_lines: u64,
    blanks: u64,
    keeps_blanks: bool,
}

impl Cells {
    /// Moves to the next row of a table with `width` columns.
    fn advance(&mut self, width: usize) -> Result<bool> {
        loop {
            self.reader.get_mut().row_size = 0;
            let found =
                self.reader.read_byte_record(&mut self.row).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => Error::from(error).at_line(self.line + 1),
                    other => Error::corrupt(format!("{other:?}")),
                })?;
            if !found {
                return Ok(false);
            }

            // The parser counts a row's LF with the row, but the LF of a CRLF with the next one.
            let (started, ended) =
                (self.row.position().map_or(1, csv::Position::line), self.reader.position().line());
            let inner_ends = memchr::memchr_iter(b'\n', self.row.as_slice()).count() as u64;
            let fenced = self.reader.get_ref();
            self.line = self.skipped_lines
                + started.max(ended - inner_ends - u64::from(!fenced.has_cr && !fenced.saw_end));

            let fault = fenced.quotes.as_ref().and_then(|quotes| quotes.fault);
            if fault.is_some_and(|offset| offset < self.reader.position().byte()) {
                let error = Error::corrupt("text follows a closing quote in the row that starts here");
                return Err(error.hint(format_args!("check --separator; {QUOTE_HINT}")).at_line(self.line));
            }
            if fenced.saw_end {
                let error = Error::corrupt("a quote is opened here and never closed");
                return Err(error.hint(QUOTE_HINT).at_line(self.line));
            }
            if self.row.as_slice().len() > fenced.limit {
                return Err(limits::too_large("the row", fenced.limit).at_line(self.line));
            }
            if (width == 1 || self.keeps_blanks) && self.row.len() == width
                || !self.row.as_slice().trim_ascii().is_empty()
            {
                return Ok(true);
            }
            self.blanks += u64::from(self.row.len() == width);
        }
    }
}

struct CsvSource {
    name: String,
    cells: Cells,
    has_row: bool,
    rows: Rows,
    number: u64,
    null: Option<Vec<u8>>,
}

impl CsvSource {
    fn push_row(&self, batch: &mut Batch) -> Result<()> {
        let (row, fields) = (&self.cells.row, self.rows.fields());
        if row.len() != fields.len() {
            let error = Error::corrupt(format!(
                "the row has {} cells, but there are {} columns",
                row.len(),
                fields.len()
            ));
            return Err(error.hint(format_args!("check its quotes and --separator; {TITLE_HINT}")));
        }

        let values = row.iter().zip(fields.iter()).map(|(cell, field)| match field.data_type() {
            _ if self.null.as_deref() == Some(cell) => Ok(Value::Null),
            data_type if cell.trim_ascii().is_empty() && *data_type != Type::String => Ok(Value::Null),
            data_type => {
                let way_out =
                    |error: Error| error.hint("make the column a string or, if this means null, use --null");
                let value = utf8(cell).and_then(|text| json::read_plain(text, data_type).map_err(way_out));
                value.map_err(|error| error.context(format_args!("column {}", field.name())))
            }
        });
        self.rows.push(batch, self.number, &values.collect::<Result<Vec<_>>>()?)
    }

    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        let first_line = self.cells.line;
        while self.has_row && !batch.is_full() {
            self.push_row(batch).map_err(|error| error.at_line(self.cells.line))?;
            batch.set_last_distance(self.cells.line.saturating_sub(first_line));
            self.number += 1;
            self.has_row = self.cells.advance(self.rows.fields().len())?;
        }
        Ok(())
    }
}

impl Source for CsvSource {
    fn schema(&self) -> &Arc<Schema> {
        self.rows.schema()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if !self.has_row {
            if let blanks @ 1.. = std::mem::take(&mut self.cells.blanks) {
                log::warn!(
                    "{}: rows of empty cells are skipped ({blanks} of them); --keep-empty-rows keeps them",
                    self.name
                );
            }
            return Ok(false);
        }
        batch.begin(self.rows.schema(), Origin::new(&*self.name, self.number).at_line(self.cells.line));
        self.fill(batch).unwrap_or_else(|error| batch.fail(error));
        Ok(true)
    }
}

seqfile_core::debug_by_name!(CsvReader);
