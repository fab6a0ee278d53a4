//! CSV as input. What is ambiguous gets a message that names the option, never a guess.

use std::sync::Arc;

use seqfile_core::class::utf8;
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Field, Fields, Type, match_fields};
use seqfile_core::storage::Input;
use seqfile_core::stream::Origin;
use seqfile_core::stream::ahead::end_of_window;
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Error, ErrorKind, Result};
use seqfile_table::{Rows, Stream, Table, TableBatch, find_column};

use super::cells::{self, Layout, Lines};
use super::cutter::{Cutter, MAX_BATCH_ROWS, Row};
use super::{Dialect, SEPARATORS, TITLE_HINT, one_byte, separator, usual_separator};
use crate::lines::{decompressed, unnamed_gzip};
use crate::options::refuse_any;
use crate::{Encoding, ReadRequest};

pub(super) fn open(request: &ReadRequest, input: Input) -> Result<Stream> {
    let options = &request.options.csv;
    refuse_any(&[(
        options.no_quotes && request.escape.is_some(),
        "in CSV, {escape} works within quotes, so it cannot go with {no_quotes}",
    )])?;
    request.refuse_key_spec()?;

    let no_columns =
        || Error::usage(worded("for CSV, {value_as} lists the columns, as in hive(id int, name string)"));
    let name = input.name().to_owned();
    let reader = CsvReader {
        separator: one_byte(request.separator.as_deref())?,
        usual_separator: usual_separator(name.as_ref()),
        skipped_lines: options.skip_lines.unwrap_or(0),
        has_header: !options.no_header,
        keeps_empty_rows: options.keep_empty_rows,
        has_quotes: !options.no_quotes,
        escape: request.escape,
        types: request.value.spec.as_ref().map(|spec| spec.fields().ok_or_else(no_columns)).transpose()?,
        null: request.null.clone(),
        codec: request.codec.clone(),
        encoding: request.encoding,
        max_record_size: request.max_record_size,
        losses: request.losses.clone(),
    };
    reader.open(input).map(Stream::from).map_err(|error| error.in_file(name))
}

#[derive(Clone)]
struct CsvReader {
    separator: Option<u8>,
    usual_separator: u8,
    skipped_lines: u64,
    has_header: bool,
    keeps_empty_rows: bool,
    has_quotes: bool,
    escape: Option<u8>,
    /// Those of some or all columns, by name.
    types: Option<Fields>,
    null: Option<Vec<u8>>,
    codec: Option<Codec>,
    encoding: Option<Encoding>,
    max_record_size: usize,
    losses: Losses,
}

impl CsvReader {
    fn open(&self, input: Input) -> Result<Table> {
        let mut input = decompressed(input, self.codec.as_ref())?;
        unnamed_gzip(&mut input)?.map_or(Ok(()), Err)?;
        if let Some(encoding) = self.encoding.or(Encoding::of_utf16_mark(&mut input)?) {
            input = encoding.decode(input);
        }
        let name = input.name().into();
        let mut dialect = Dialect {
            separator: self.separator.unwrap_or(self.usual_separator),
            has_quotes: self.has_quotes,
            escape: self.escape,
        };
        let mut cutter = Cutter::new(input, dialect, self.max_record_size)?;
        cutter.skip_lines(self.skipped_lines)?;
        let named = cutter.peek_lines()?.next().and_then(separator::named_by);
        if named.is_some() {
            Line::next_filled(&mut cutter, dialect)?;
        }
        // Without a header, one column of text that holds another separator is as likely.
        let has_columns = self.has_header || self.types.as_ref().is_some_and(|types| types.len() > 1);
        let shown = separator::shown_by(cutter.peek_lines()?)
            .filter(|&found| has_columns && found != dialect.separator);
        let options = &Self { separator: self.separator.or(named).or(shown), ..self.clone() };
        dialect.separator = options.separator.unwrap_or(dialect.separator);
        cutter.set_separator(dialect.separator);

        let first = Line::next_filled(&mut cutter, dialect)?;
        let first =
            first.ok_or_else(|| Error::corrupt("the CSV file is empty, so its columns are not known"))?;
        let fields = options.fields(&first).map_err(|error| error.at_line(first.row.line))?;
        if !self.has_header {
            cutter.put_back(&first.row);
        }
        let layout = Layout {
            dialect,
            rows: Rows::new(fields)?,
            null: self.null.clone(),
            losses: self.losses.clone(),
        };
        let header = self.has_header.then_some(first);
        let rows = layout.rows.clone();
        let mut source = CsvSource {
            name,
            cutter,
            layout: Arc::new(layout),
            options: options.clone(),
            header,
            number: 0,
            blanks: 0,
            empty_lines: 0,
            failure: None,
        };
        Ok(rows.table(move || source.read()))
    }

    /// Another separator is likely if it is in a row of one cell, or in both a row and the header above it.
    fn check_separator(&self, row: &Line, header: Option<&Line>) -> Result<()> {
        let is_likely = |byte: u8| {
            row.holds(byte) && (row.cells.len() == 1 || header.is_some_and(|header| header.holds(byte)))
        };
        let usual = SEPARATORS.iter().find(|(byte, ..)| *byte == self.usual_separator);
        let other = SEPARATORS.iter().find(|(byte, ..)| *byte != self.usual_separator && is_likely(*byte));
        match (self.separator, usual, other) {
            (None, Some((_, name, usual)), Some((.., other))) => {
                Err(Error::corrupt(format!("the separator does not seem to be a {name}"))
                    .suggest(&format!("use {{separator={other}}}, or insist with {{separator={usual}}}"))
                    .at_line(row.row.line))
            }
            _ => Ok(()),
        }
    }

    fn fields(&self, first: &Line) -> Result<Fields> {
        if first.holds(0) {
            return Err(Error::corrupt("the first row holds NULs")
                .suggest("if the file is UTF-16, use {encoding=utf-16}"));
        }
        self.check_separator(first, None)?;
        if let (false, Some(types)) = (self.has_header, &self.types) {
            return Ok(types.clone());
        }

        let name_in = |cell: &cells::Cell| match utf8(cell.text(&first.bytes)) {
            _ if !self.has_header => Ok(""),
            name => name.map(str::trim),
        };
        let names = first.cells.iter().map(name_in).collect::<Result<Vec<_>>>()?;
        if self.has_header && names.len() > 1 && names[1..].iter().all(|name| name.is_empty()) {
            return Err(Error::corrupt("the header names only its first column").suggest(TITLE_HINT));
        }
        let named = |(place, name): (usize, &&str)| {
            if name.is_empty() { format!("_c{place}") } else { (*name).into() }
        };
        let mut fields: Vec<_> =
            names.iter().enumerate().map(|column| Field::new(named(column), Type::String)).collect();

        let types = self.types.clone().unwrap_or_default();
        for (typed, place) in types.iter().zip(match_fields(&types, &fields)) {
            let place = place.map_or_else(|| find_column(&fields, typed.name()), Ok);
            let place = place.map_err(|error| error.with_kind(ErrorKind::Value).suggest(TITLE_HINT))?;
            fields[place] = typed.clone();
        }
        Ok(fields.into())
    }
}

/// A row that is looked at on its own.
struct Line {
    row: Row,
    bytes: Vec<u8>,
    cells: Vec<cells::Cell>,
}

impl Line {
    fn new(cutter: &Cutter, dialect: Dialect, row: Row) -> Self {
        let mut bytes = cutter.bytes()[row.range.clone()].to_vec();
        let mut cells = Vec::new();
        cells::split(dialect, &mut bytes, 0..row.range.len(), &mut cells);
        Self { row, bytes, cells }
    }

    fn next_filled(cutter: &mut Cutter, dialect: Dialect) -> Result<Option<Self>> {
        while let Some(line) = cutter.next_row()?.map(|row| Self::new(cutter, dialect, row)) {
            if !line.is_blank() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.text(&self.bytes).trim_ascii().is_empty())
    }

    /// Whether `byte` stands outside quotes.
    fn holds(&self, byte: u8) -> bool {
        self.cells.iter().any(|cell| !cell.is_quoted && cell.text(&self.bytes).contains(&byte))
    }
}

struct CsvSource {
    name: Arc<str>,
    cutter: Cutter,
    layout: Arc<Layout>,
    options: CsvReader,
    /// Until the first row was held against it.
    header: Option<Line>,
    number: u64,
    /// How many rows were skipped that may have been meant as nulls.
    blanks: u64,
    /// The empty lines since the last row of a table with one column. At the end of the file they mean nothing.
    empty_lines: u64,
    /// It waits until the rows before it are delivered.
    failure: Option<Error>,
}

impl CsvSource {
    fn is_record(&mut self, row: &Row) -> Result<bool> {
        let dialect = self.layout.dialect;
        let width = self.layout.rows.fields().len();
        if self.header.is_some() || self.cutter.may_be_blank(row) {
            let line = Line::new(&self.cutter, dialect, Row { range: row.range.clone(), line: row.line });
            let fits = line.cells.len() == width;
            if line.is_blank()
                && !(fits && (self.options.keeps_empty_rows || width == 1 && !row.range.is_empty()))
            {
                *(if width == 1 { &mut self.empty_lines } else { &mut self.blanks }) += u64::from(fits);
                return Ok(false);
            }
            self.header.take().map_or(Ok(()), |header| self.options.check_separator(&line, Some(&header)))?;
        }
        self.blanks += std::mem::take(&mut self.empty_lines);
        Ok(true)
    }

    fn cut(&mut self, rows: &mut Vec<Row>) -> Result<()> {
        let until = end_of_window(self.cutter.position());
        while rows.is_empty() || self.cutter.position() < until && rows.len() < MAX_BATCH_ROWS {
            match self.cutter.next_row()? {
                Some(row) if self.is_record(&row)? => rows.push(row),
                Some(_) if rows.is_empty() => self.cutter.forget_rows(),
                Some(_) => {}
                None => break,
            }
        }
        Ok(())
    }

    fn next_rows(&mut self) -> Result<(Vec<u8>, Vec<Row>)> {
        let mut rows = Vec::new();
        if self.failure.is_none() {
            if let Some(cut) = self.cutter.take_cut_ahead()? {
                self.blanks += std::mem::take(&mut self.empty_lines);
                return Ok(cut);
            }
            self.failure = self.cut(&mut rows).err();
        }
        Ok((self.cutter.take_rows(), rows))
    }

    fn read(&mut self) -> Result<Option<TableBatch>> {
        let (bytes, rows) = self.next_rows()?;
        let Some(first) = rows.first() else {
            let outcome = self.failure.take().map_or_else(|| self.report_blanks(), Err);
            return outcome.map(|()| None).map_err(|error| error.in_file(&self.name));
        };
        let origin = Origin::new(self.name.clone(), self.number).at_line(first.line);
        let count = rows.len();
        self.number += count as u64;
        let lines = Lines::new(self.layout.clone(), bytes, rows);
        Ok(Some(TableBatch::of_columns(&self.layout.rows, origin, count, lines)))
    }

    fn report_blanks(&mut self) -> Result<()> {
        let blanks @ 1.. = std::mem::take(&mut self.blanks) else { return Ok(()) };
        let cause =
            format!("rows of empty cells, which may be rows of nulls, are skipped ({blanks} of them)");
        let error = Error::value(cause).suggest("{keep_empty_rows} keeps them").in_file(&self.name);
        self.options.losses.report_whole(LossKind::EmptyRow, None, error)
    }
}
