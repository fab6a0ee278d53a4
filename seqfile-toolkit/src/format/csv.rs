//! CSV.

use std::path::Path;
use std::sync::Arc;

use seqfile_core::storage::{Destination, Input};
use seqfile_core::wording::worded;
use seqfile_core::{Error, Result, Schema};
use seqfile_formats::csv::{CsvReader, CsvWriter};
use seqfile_table::Stream;
use seqfile_table::sink::TextSink;

use super::{Create, Descriptor, Format, Holds};
use crate::options::refuse_any;
use crate::read::Opening;
use crate::write::Plan;

pub const CSV: Descriptor = Descriptor {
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
    open: Some(open),
    create: Some(Create::Text(create)),
    torn_end: b"\"",
    ..Descriptor::new("csv", &["csv"], Holds::Columns)
};

fn open(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    let (options, path) = (opening.options(), opening.file.path());
    refuse_any(&[(
        options.no_quotes && options.escape.is_some(),
        "in CSV, {escape} works within quotes, so it cannot go with {no_quotes}",
    )])?;
    opening.refuse_key_spec()?;

    let no_columns =
        || Error::usage(worded("for CSV, {value_as} lists the columns, as in hive(id int, name string)"));
    let types =
        opening.opener.value.spec.as_ref().map(|spec| spec.fields().ok_or_else(no_columns)).transpose()?;
    CsvReader::new()
        .separator(one_byte(options.separator.as_deref())?)
        .usual_separator(usual_separator(path))
        .skip_lines(options.skip_lines.unwrap_or(0))
        .header(!options.no_header)
        .quotes(!options.no_quotes)
        .escape(options.escape)
        .keep_empty_rows(options.keep_empty_rows)
        .types(types)
        .null(options.null.clone())
        .codec(Format::Csv.codec_of(path)?)
        .encoding(options.encoding)
        .losses(opening.losses())
        .max_record_size(opening.opener.limit())
        .source(input)
        .map(Stream::from)
}

fn create(plan: &Plan, destination: Destination, schema: &Arc<Schema>) -> Result<TextSink> {
    let options = &plan.options;
    let usual = plan.file_path.as_deref().map_or(b',', usual_separator);
    CsvWriter::new()
        .separator(one_byte(options.separator.as_deref())?.unwrap_or(usual))
        .null(options.null.clone())
        .spreadsheet(options.spreadsheet)
        .bom(options.bom)
        .codec(plan.outer_codec.clone())
        .sink(plan.columns(schema), destination.file()?)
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
