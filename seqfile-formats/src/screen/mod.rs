//! Rows as a table for a person to read: aligned under their names and types, and fitted to the screen.

mod cell;
mod layout;

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use seqfile_core::class::DataOutput;
use seqfile_core::model::Fields;
use seqfile_core::storage::Output;
use seqfile_core::stream::{Batch, Need};
use seqfile_core::wording::{counted, worded};
use seqfile_core::{Class, Result};
use seqfile_table::array::{RowResult, View};
use seqfile_table::sink::{ColumnSink, Columns, Encoder};
use seqfile_table::{Sides, TableBatch, TableSchema, TableSink, is_tabular};

use cell::Cell;
use layout::{Column, GAP};

use crate::format::{Create, Descriptor, Holds};

/// The columns are fitted to this many rows, or to those that came in this time.
const FITTED_ROWS: usize = 1000;
const PATIENCE: Duration = Duration::from_millis(300);
const BOLD: &str = "\x1b[1m";
const DIM: &str = "\x1b[2m";
const PLAIN: &str = "\x1b[0m";

pub(crate) const TABLE: Descriptor = Descriptor {
    is_named: false,
    write_options: &["keys", "values"],
    create: Some(Create::Columns(|request, destination, schema| {
        Ok(Screen::of_standard_output().sink(&TableSchema::new(schema), request.sides, destination.file()?))
    })),
    ..Descriptor::new("table", &[], Holds::Columns)
};

/// Where a table is shown.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    /// How many characters a line has room for. Without a limit, nothing is cut or left out.
    pub width: Option<usize>,
    /// Whether names are bold, and nulls dim.
    pub has_styles: bool,
}

impl Screen {
    fn of_standard_output() -> Self {
        let own_width = terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
        let wants_plain = std::env::var_os("NO_COLOR").is_some_and(|wish| !wish.is_empty());
        Self {
            width: own_width.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()),
            has_styles: std::io::stdout().is_terminal() && !wants_plain,
        }
    }

    /// Starts showing records of `schema`. Where later ones have other columns, a new table starts.
    pub fn sink(self, schema: &TableSchema, sides: Sides, output: Output) -> ColumnSink {
        let fields = schema.sides(sides).warning_of_unknown_classes().fields().clone();
        Box::new(ScreenSink { table: Table::new(self, fields), sides, output: Some(output) })
    }

    fn room(self) -> usize {
        self.width.unwrap_or(usize::MAX)
    }

    fn styled(self, style: &str, text: &str) -> String {
        if self.has_styles && !style.is_empty() { format!("{style}{text}{PLAIN}") } else { text.into() }
    }
}

fn columns_of(batch: &mut TableBatch, sides: Sides) -> RowResult<Columns> {
    let schema = TableSchema::of_sides(batch.schema(), sides);
    let arrays = match with_mended_text(batch)? {
        Some(mut mended) => mended.all_columns(&schema)?,
        None => batch.all_columns(&schema)?,
    };
    Ok(Columns { fields: schema.fields().clone(), arrays, count: batch.len() })
}

/// A Text need not be UTF-8, and is then shown as Hadoop prints it.
fn with_mended_text(batch: &mut TableBatch) -> RowResult<Option<TableBatch>> {
    let schema = batch.schema().clone();
    if is_tabular(schema.value()) || !(schema.key().is_text() || schema.value().is_text()) {
        return Ok(None);
    }
    let mend = |class: &Class, bytes: &[u8], out: &mut Vec<u8>| -> Result<()> {
        match class.is_text() {
            true => out.put_text(String::from_utf8_lossy(class.content(bytes)?).as_bytes()),
            false => out.extend_from_slice(bytes),
        }
        Ok(())
    };
    let records = batch.to_records(Need::Records)?;
    let mut mended = Batch::new();
    mended.begin(&schema, batch.origin().clone());
    batch.push_each(&mut mended, |row, out| {
        let start = out.len();
        mend(schema.key(), records.get(row).key(), out)?;
        let key_length = out.len() - start;
        mend(schema.value(), records.get(row).value(), out).map(|()| key_length)
    })?;
    Ok(Some(TableBatch::of_records(mended)))
}

struct Table {
    screen: Screen,
    fields: Fields,
    started: Instant,
    /// The rows that wait for the columns to be fitted.
    waiting: Vec<Vec<Cell>>,
    columns: Option<Vec<Column>>,
    row_count: u64,
    cut_count: u64,
}

impl Table {
    fn new(screen: Screen, fields: Fields) -> Self {
        Self {
            screen,
            fields,
            started: Instant::now(),
            waiting: Vec::new(),
            columns: None,
            row_count: 0,
            cut_count: 0,
        }
    }

    /// The lines that can be shown once these rows have come.
    fn add(&mut self, rows: Vec<Vec<Cell>>) -> String {
        self.row_count += rows.len() as u64;
        self.waiting.extend(rows);
        let has_enough = self.waiting.len() >= FITTED_ROWS
            || !self.waiting.is_empty() && self.started.elapsed() > PATIENCE;
        if self.columns.is_some() || has_enough { self.waiting_lines() } else { String::new() }
    }

    fn waiting_lines(&mut self) -> String {
        let mut lines = String::new();
        let rows = std::mem::take(&mut self.waiting);
        if self.columns.is_none() {
            let columns = layout::lay_out(&self.fields, &rows, self.screen.room());
            let (names, types): (Vec<_>, Vec<_>) =
                self.fields.iter().map(|field| layout::heading(field).into()).unzip();
            let rules: Vec<_> = columns.iter().map(|column| Cell::remark("─".repeat(column.width))).collect();
            self.columns = Some(columns);
            for (cells, style) in [(names, BOLD), (types, DIM), (rules, DIM)] {
                self.write_line(&cells, Some(style), &mut lines);
            }
        }
        rows.iter().for_each(|row| self.write_line(row, None, &mut lines));
        lines
    }

    fn write_line(&mut self, cells: &[Cell], heading_style: Option<&str>, lines: &mut String) {
        let mut line = String::new();
        for (cell, column) in cells.iter().zip(self.columns.iter().flatten()) {
            let may_be_cut = heading_style.is_some() || column.may_be_cut && self.screen.width.is_some();
            let shortened = cell.shortened(column.width).filter(|_| may_be_cut);
            self.cut_count += u64::from(shortened.is_some() && heading_style.is_none());

            let cell = shortened.as_ref().unwrap_or(cell);
            let text = self
                .screen
                .styled(heading_style.unwrap_or(if cell.is_remark { DIM } else { "" }), &cell.text);
            let padding = " ".repeat(column.width.saturating_sub(cell.width()));
            line.extend(if column.is_number { [&*padding, &*text, GAP] } else { [&*text, &*padding, GAP] });
        }
        lines.extend([line.trim_end_matches(' '), "\n"]);
    }

    /// The last lines, which say what was left out.
    fn finish(&mut self) -> String {
        let mut lines = self.waiting_lines();
        let left_out = &self.fields[self.columns.as_ref().map_or(0, Vec::len)..];
        let mut notes = Vec::new();
        if self.cut_count > 0 || !left_out.is_empty() {
            let cut = format!(", {} shortened", counted(self.cut_count, "value"));
            let rows = counted(self.row_count, "row") + if self.cut_count > 0 { &cut } else { "" };
            notes.push(format!("{rows}. {}", worded("Use {select}, or {format=csv} to see all.")));
        }
        if !left_out.is_empty() {
            let names: Vec<_> = left_out.iter().map(|field| field.name()).collect();
            notes.insert(
                0,
                format!("{} not shown: {}", counted(names.len() as u64, "column"), names.join(", ")),
            );
        }
        for note in notes {
            let note = Cell::plain(&note, usize::MAX);
            let note = note.shortened(self.screen.room().max(80)).unwrap_or(note);
            lines.extend([&*self.screen.styled(DIM, &note.text), "\n"]);
        }
        lines
    }
}

struct ScreenSink {
    table: Table,
    sides: Sides,
    output: Option<Output>,
}

impl ScreenSink {
    fn show(&mut self, lines: &str) -> Result<()> {
        let Some(output) = self.output.as_mut().filter(|_| !lines.is_empty()) else { return Ok(()) };
        output.write_all(lines.as_bytes())?;
        Ok(output.flush()?)
    }
}

impl TableSink for ScreenSink {
    type Encoded = Columns;

    fn encoder(&self) -> Encoder<Columns> {
        let sides = self.sides;
        Arc::new(move |batch| columns_of(batch, sides))
    }

    fn append(&mut self, Columns { fields, arrays, count }: Columns) -> Result<()> {
        if count > 0 && fields != self.table.fields {
            let next = Table::new(self.table.screen, fields.clone());
            let mut last = std::mem::replace(&mut self.table, next);
            self.show(&if last.row_count > 0 { last.finish() + "\n" } else { String::new() })?;
        }
        let views = View::all(&arrays, &fields);
        let room = self.table.screen.room();
        let cells = |row| views.iter().map(|view| Cell::of(&view.value(row), room)).collect();
        let lines = self.table.add((0..count).map(cells).collect());
        self.show(&lines)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let lines = self.table.finish();
        self.show(&lines)?;
        self.output.take().map_or(Ok(()), Output::commit)
    }
}

/// The rows before an error are shown too.
impl Drop for ScreenSink {
    fn drop(&mut self) {
        if self.output.is_some() && self.table.row_count > 0 {
            let lines = self.table.finish();
            self.show(&lines).ok();
        }
    }
}
