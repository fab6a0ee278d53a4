//! CSV as output. Null is an empty cell, and the empty string is `""`.

use seqfile_core::model::Value;
use seqfile_core::storage::Output;
use seqfile_core::stream::{Batch, Sink};
use seqfile_core::{Codec, Error, IntoOption, Result};

use crate::columns::Columns;
use crate::encoded::EncodedSink;

/// The options for writing CSV, with a header line.
#[derive(Clone)]
pub struct CsvWriter {
    separator: u8,
    guards_formulas: bool,
    null: Option<Vec<u8>>,
    codec: Option<Codec>,
}

impl CsvWriter {
    /// Writes commas, and the data as it is.
    pub fn new() -> Self {
        Self { separator: b',', guards_formulas: false, null: None, codec: None }
    }

    /// What goes between cells.
    pub fn separator(self, separator: u8) -> Self {
        Self { separator, ..self }
    }

    /// Whether to put `'` in front of text that a spreadsheet would run as a formula.
    pub fn spreadsheet(self, guards_formulas: bool) -> Self {
        Self { guards_formulas, ..self }
    }

    /// The text to write for null, in place of an empty cell. A value with the same text is an error.
    pub fn null(self, null: impl IntoOption<Vec<u8>>) -> Self {
        Self { null: null.into_option(), ..self }
    }

    /// Compresses the whole output.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: codec.into(), ..self }
    }

    /// Starts writing these columns to `output`.
    pub fn sink(self, columns: Columns, output: Output) -> Result<Box<dyn Sink>> {
        let mut header = Vec::new();
        for (place, field) in columns.fields().iter().enumerate() {
            self.write_cell(place, &Value::String(field.name().into()), &mut header)?;
        }
        header.push(b'\n');

        let codec = self.codec.clone();
        let encoder = move |batch: &mut Batch| {
            columns.check(batch)?;
            batch.try_encode(|record, out| {
                let start = out.len();
                columns.for_each(record, |place, value| self.write_cell(place, &value, out))?;
                // Readers skip an empty line, so a lone null cannot be one.
                out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
                Ok(())
            })
        };
        Ok(Box::new(EncodedSink::new(output, codec, encoder).with_header(header)?))
    }

    fn write_cell(&self, place: usize, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        out.extend((place > 0).then_some(self.separator));
        let start = out.len();
        value.write_plain(out);
        match &self.null {
            Some(null) if *value == Value::Null => out.extend_from_slice(null),
            Some(null) if out[start..] == *null => {
                return Err(Error::value("the text is the word for null").hint("choose another"));
            }
            _ => {}
        }

        let is_number = matches!(value, Value::Int(_) | Value::Decimal(_));
        let is_number = is_number
            || matches!(value, Value::Float32(_) | Value::Float64(_)) && !out.ends_with(b"Infinity");
        let first = out[start..].iter().find(|&&byte| byte != b' ');
        if self.guards_formulas
            && !is_number
            && matches!(first, Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r' | b'\n'))
        {
            out.insert(start, b'\'');
        }

        let cell = &out[start..];
        let is_special = |&byte: &u8| byte == self.separator || matches!(byte, b'"' | b'\n' | b'\r');
        // A spreadsheet may take either of these for the separator, and run what follows it.
        let may_split = self.guards_formulas && cell.iter().any(|byte| b",;\t".contains(byte));
        if may_split || cell.iter().any(is_special) || cell.is_empty() && *value != Value::Null {
            let cell = out.split_off(start);
            for piece in cell.split(|&byte| byte == b'"') {
                out.push(b'"');
                out.extend_from_slice(piece);
                out.push(b'"');
            }
        }
        Ok(())
    }
}

impl Default for CsvWriter {
    fn default() -> Self {
        Self::new()
    }
}

seqfile_core::debug_by_name!(CsvWriter);
