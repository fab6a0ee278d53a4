//! Rows as OpenCSVSerde reads them: one line of strings, by the rules of opencsv 2.3.

use seqfile_core::Result;
use seqfile_core::class::utf8;
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Fields, Type, Value};

use crate::spec::Content;

pub(super) struct OpenCsv {
    pub fields: Fields,
    pub separator: char,
    pub quote: char,
    pub escape: char,
    pub layout: String,
}

impl OpenCsv {
    /// The cells, unless a quote is never closed.
    fn split(&self, line: &str) -> Option<Vec<String>> {
        let mut cells = Vec::new();
        let mut cell = String::new();
        let mut in_quotes = false;
        let mut in_field = false;
        let line: Vec<char> = line.chars().collect();
        let mut at = 0;
        while let Some(&current) = line.get(at) {
            let next = line.get(at + 1).copied();
            let is_escaped = |next: char| next == self.quote || next == self.escape && current == self.escape;
            match next {
                Some(next)
                    if (current == self.escape || current == self.quote)
                        && (in_quotes || in_field)
                        && is_escaped(next) =>
                {
                    cell.push(next);
                    at += 1;
                    in_field ^= current == self.quote;
                }
                // The parser drops an escape that stands before anything else.
                _ if current == self.escape => {}
                _ if current == self.quote => {
                    // It keeps a quote in the middle of a cell, except after blanks or near the line's start.
                    if at > 2
                        && line[at - 1] != self.separator
                        && next.is_some_and(|next| next != self.separator)
                    {
                        if !cell.is_empty() && cell.trim().is_empty() {
                            cell.clear()
                        } else {
                            cell.push(current)
                        }
                    }
                    (in_quotes, in_field) = (!in_quotes, !in_field);
                }
                _ if current == self.separator && !in_quotes => {
                    cells.push(std::mem::take(&mut cell));
                    in_field = false;
                }
                _ => {
                    cell.push(current);
                    in_field = true;
                }
            }
            at += 1;
        }
        cells.extend((!line.is_empty()).then_some(cell));
        (!in_quotes).then_some(cells)
    }
}

impl Content for OpenCsv {
    fn data_type(&self) -> Type {
        Type::Row(self.fields.clone())
    }

    fn decode<'a>(&self, content: &'a [u8], losses: &Losses) -> Result<Value<'a>> {
        let cells = self.split(utf8(content)?);
        if let (None, Some(column)) = (&cells, self.fields.iter().find(|field| losses.minds(field.name()))) {
            let cause = format_args!(
                "{} has a quote that is never closed, and to OpenCSVSerde a record is one line",
                Shown(content)
            );
            losses.report(LossKind::Unparsable, column.name(), cause)?;
        }
        let mut cells = cells.unwrap_or_default().into_iter();
        let values = self
            .fields
            .iter()
            .map(|_| cells.next().map_or(Value::Null, |cell| Value::String(cell.into())))
            .collect();
        for (extra, place) in cells.zip(self.fields.len()..).filter(|(extra, _)| !extra.is_empty()) {
            super::report_extra(extra.as_bytes(), place, None, losses)?;
        }
        Ok(Value::Row(self.fields.clone(), values))
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }
}
