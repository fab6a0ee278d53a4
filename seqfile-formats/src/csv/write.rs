//! CSV as output. Null is an empty cell, and the empty string is `""`.

use std::sync::Arc;

use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Field, Type};
use seqfile_core::storage::Destination;
use seqfile_core::wording::Setting;
use seqfile_core::{Error, Result, Schema};
use seqfile_table::array::{RowResult, Values, View, each_row};
use seqfile_table::sink::TextSink;
use seqfile_table::{TableBatch, TableSchema};

use super::{SEPARATORS, one_byte, usual_separator};
use crate::encoded::ByteOutput;
use crate::{Encoding, WriteRequest};

pub(super) fn create(
    request: &WriteRequest,
    destination: Destination,
    schema: &Arc<Schema>,
) -> Result<TextSink> {
    let options = &request.options.csv;
    let usual = request.path.as_deref().map_or(b',', usual_separator);
    let writer = CsvWriter {
        separator: one_byte(request.separator.as_deref())?.unwrap_or(usual),
        guards_formulas: options.spreadsheet || options.bom,
        has_mark: options.bom,
        null: options.null.clone(),
    };
    writer.sink(request.columns(schema), ByteOutput::new(destination.file()?, request.outer_codec.clone()))
}

struct CsvWriter {
    separator: u8,
    guards_formulas: bool,
    has_mark: bool,
    null: Option<Vec<u8>>,
}

impl CsvWriter {
    fn sink(self, schema: TableSchema, mut output: ByteOutput) -> Result<TextSink> {
        output.write(self.header(schema.fields())?)?;
        let as_text = schema.clone().for_text();
        Ok(output.for_rows(move |batch, out| {
            let arrays = batch.all_columns(&as_text)?;
            self.write_rows(batch, &View::all(&arrays, as_text.fields()), schema.fields(), out)
        }))
    }

    fn header(&self, fields: &[Field]) -> Result<Vec<u8>> {
        let mut header = if self.has_mark { Encoding::BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
        for (place, field) in fields.iter().enumerate() {
            header.extend((place > 0).then_some(self.separator));
            let start = header.len();
            header.extend_from_slice(field.name().as_bytes());
            self.finish_cell(&mut header, start, &Type::String, true)?;
        }
        header.push(b'\n');
        Ok(header)
    }

    fn write_rows(
        &self,
        batch: &TableBatch,
        views: &[View<'_>],
        fields: &[Field],
        out: &mut Vec<u8>,
    ) -> RowResult<()> {
        let is_alone = views.len() == 1;
        let columns: Vec<_> = views
            .iter()
            .zip(fields)
            .map(|(view, field)| (view, field, self.is_plain(view) && !is_alone))
            .collect();
        let schema = batch.schema();
        each_row(batch.len(), |row| {
            View::fetch_ahead(views, row);
            for &(view, field, is_plain) in &columns {
                let start = out.len();
                if view.is_null(row) {
                    self.write_null(field, is_alone, schema.losses(), out)?;
                } else {
                    view.write_plain(row, out);
                    if !is_plain || out.len() == start {
                        let finished = self.finish_cell(out, start, field.data_type(), is_alone);
                        finished.map_err(|error| error.in_column(field.name()))?;
                    }
                }
                out.push(self.separator);
            }
            out.pop();
            out.push(b'\n');
            Ok(())
        })
    }

    /// Whether no value of the column but an empty one needs a second look.
    fn is_plain(&self, view: &View<'_>) -> bool {
        let is_special =
            |byte: u8| (byte == self.separator) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.:".contains(&byte);
        match (view.text(), &view.values) {
            _ if self.guards_formulas || self.null.is_some() => false,
            (Some(text), _) => !text.iter().fold(false, |found, &byte| found | is_special(byte)),
            (
                _,
                Values::Json(_) | Values::Bytes(_) | Values::List(..) | Values::Map(..) | Values::Row(..),
            ) => false,
            _ => !is_word(self.separator),
        }
    }

    fn write_null(&self, field: &Field, is_alone: bool, losses: &Losses, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.extend_from_slice(self.null.as_deref().unwrap_or_default());
        // Readers skip an empty line, so a lone null cannot be one.
        let would_vanish = is_alone && out.len() == start;
        if would_vanish && matches!(field.data_type(), Type::Bytes | Type::String) {
            let option = Setting::new("output_null");
            let cause = format_args!(
                "in CSV of one column, null would read back as empty; give it a word with {option}"
            );
            losses.report(LossKind::Changed, field.name(), cause)?;
        }
        if would_vanish || self.needs_quotes(&out[start..], false) {
            quote(out, start);
        }
        Ok(())
    }

    /// Guards and quotes the text from `start` on. Where it `may_mislead`, a reader looks in it for the separator.
    fn finish_cell(
        &self,
        out: &mut Vec<u8>,
        start: usize,
        data_type: &Type,
        may_mislead: bool,
    ) -> Result<()> {
        if self.null.as_deref() == Some(&out[start..]) {
            return Err(Error::value("the text is the word for null").hint("choose another"));
        }
        let is_number = data_type.digits().is_some()
            || matches!(data_type, Type::Float32 | Type::Float64) && !out.ends_with(b"Infinity");
        let first = out[start..].iter().find(|&&byte| byte != b' ');
        if self.guards_formulas
            && !is_number
            && matches!(first, Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r' | b'\n'))
        {
            out.insert(start, b'\'');
        }
        if out.len() == start || self.needs_quotes(&out[start..], may_mislead) {
            quote(out, start);
        }
        Ok(())
    }

    fn needs_quotes(&self, cell: &[u8], may_mislead: bool) -> bool {
        // A spreadsheet may take any of three for the separator, and run what follows it.
        let is_special = |byte: &u8| {
            self.guards_formulas && b",;\t".contains(byte)
                || may_mislead && (*byte == 0 || SEPARATORS.iter().any(|(other, ..)| other == byte))
        };
        memchr::memchr2(self.separator, b'"', cell).is_some()
            || memchr::memchr2(b'\n', b'\r', cell).is_some()
            || (self.guards_formulas || may_mislead) && cell.iter().any(is_special)
            || may_mislead && (cell.starts_with(b"sep=") || cell.starts_with(Encoding::BYTE_ORDER_MARK))
    }
}

fn quote(out: &mut Vec<u8>, start: usize) {
    if !out[start..].contains(&b'"') {
        out.insert(start, b'"');
        return out.push(b'"');
    }
    for piece in out.split_off(start).split(|&byte| byte == b'"') {
        out.push(b'"');
        out.extend_from_slice(piece);
        out.push(b'"');
    }
}
