//! CSV as RFC 4180 has it, in and out.

mod cells;
mod cutter;
mod read;
mod separator;
mod spelling;
mod write;

use std::path::Path;

use seqfile_core::{Error, Result};

use crate::Format;
use crate::format::{Create, Descriptor, Gives, Holds, Open};

crate::options! {
    /// The options for reading CSV.
    CsvReadOptions
    "Reading text and CSV" {
        /// Pass over this many lines above a CSV file's header
        skip_lines: maybe u64 [.rare()],
        /// The CSV file has no header line
        no_header: plain bool [.rare()],
        /// A quote in CSV is text like any other
        no_quotes: plain bool [.rare()],
        /// Keep rows of CSV whose cells are all empty
        keep_empty_rows: plain bool [.rare()],
    }
    nested {}
    internal {}
}

crate::options! {
    /// The options for writing CSV.
    CsvWriteOptions
    "Writing text, CSV and Parquet" {
        /// In CSV, the text for null (default: an empty cell)
        null: maybe Vec<u8> [.named("output_null").value("S").rare()],
        /// In CSV, put ' before cells that a spreadsheet would run as formulas
        spreadsheet: plain bool [.rare()],
        /// Start CSV with the byte order mark by which Excel knows UTF-8
        bom: plain bool [.rare()],
    }
    nested {}
    internal {}
}

pub(crate) const CSV: Descriptor = Descriptor {
    takes_codec: true,
    needs_bytes: true,
    read_options: &[
        "encoding",
        "max_record_size",
        "separator",
        "skip_lines",
        "no_header",
        "no_quotes",
        "keep_empty_rows",
        "null",
        "escape",
    ],
    write_options: &[
        "codec",
        "level",
        "max_file_size",
        "partition_by",
        "keys",
        "values",
        "output_separator",
        "output_null",
        "spreadsheet",
        "bom",
    ],
    open: Some(Open::File(read::open)),
    gives: Gives::Described,
    create: Some(Create::Text(write::create)),
    torn_end: b"\"",
    ..Descriptor::new("csv", &["csv"], Holds::Columns)
};

/// The common separators, each with its name and its spelling.
const SEPARATORS: [(u8, &str, &str); 4] =
    [(b';', "semicolon", ";"), (b'\t', "tab", r"\t"), (b'|', "bar", "|"), (b',', "comma", ",")];
const TITLE_HINT: &str = "if a title stands above the header, use {skip_lines}";

/// How rows are divided into cells.
#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    has_quotes: bool,
    /// Within quotes, it makes the next byte text.
    escape: Option<u8>,
}

impl Dialect {
    /// The index after the quote that closes a cell, if `bytes` hold it. The cell's text starts at `at`.
    fn closing_quote(self, bytes: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += memchr::memchr2(b'"', self.escape.unwrap_or(b'"'), bytes.get(at..)?)?;
            if bytes[at] == b'"' && bytes.get(at + 1) != Some(&b'"') {
                return Some(at + 1);
            }
            at += 2;
        }
    }
}

/// What stands between the cells of a table at `path`, unless an option says: a tab in a `.tsv`, or else a comma.
fn usual_separator(path: &Path) -> u8 {
    if matches!(Format::of_path(path), Ok(Format::Kv)) { b'\t' } else { b',' }
}

fn one_byte(separator: Option<&[u8]>) -> Result<Option<u8>> {
    match separator {
        None => Ok(None),
        Some(&[byte]) if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        Some(_) => Err(Error::usage("a CSV separator is one byte, and neither a quote nor a line end")),
    }
}
