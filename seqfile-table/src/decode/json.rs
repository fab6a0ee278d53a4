//! Columns from JSON objects.
//!
//! The members of many objects are found first, and then each column is filled. An object that is at all unusual, such
//! as one with a member that has no column, is left to its class.

use std::collections::HashMap;
use std::ops::Range;

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveType;
use seqfile_classes::json;
use seqfile_classes::spec::json_row::JsonRow;
use seqfile_core::Result;
use seqfile_core::class::utf8;
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type};
use wide::u8x16;

use super::hive_text::CELLS_AT_ONCE;
use super::{Undecoded, class_for, fill_text, push_values, values};
use crate::array::{Builder, RowError, RowResult};

pub(super) fn decode(
    json: &JsonRow,
    batch: &Undecoded<'_>,
    places: &[usize],
    is_whole: bool,
) -> RowResult<Vec<ArrayRef>> {
    let Type::Row(fields) = batch.schema().value().data_type() else { return Ok(Vec::new()) };
    let wanted: Vec<_> = places.iter().map(|&place| (place, &fields[place])).collect();
    let mut width = 0;
    let Some(object) = json.row_by_names().and_then(|row| Object::of(row, &mut width)) else {
        return values(batch, Some(fields.len()), &wanted, is_whole);
    };
    let class = class_for(batch, &wanted, is_whole);
    let mut builders: Vec<_> =
        wanted.iter().map(|(_, field)| Builder::new(field.data_type(), batch.len())).collect();
    let mut found = Found { json, losses: batch.schema().losses(), width, cells: Vec::new() };

    let mut row = 0;
    while row < batch.len() {
        let first = row;
        let end = batch.len().min(first + (CELLS_AT_ONCE / width).max(16));
        found.cells.clear();
        while row < end && class.content(batch.get(row).value()).is_ok_and(|text| found.push(&object, text)) {
            row += 1;
        }
        for (builder, (place, field)) in builders.iter_mut().zip(&wanted).filter(|_| row > first) {
            let filled = found.fill(&object.members[*place], field, builder);
            filled.map_err(|RowError { row, error }| RowError { row: first + row, error })?;
        }
        if row < end {
            let value = class.decode(batch.get(row).value());
            value
                .and_then(|value| push_values(value, Some(fields.len()), &wanted, &mut builders))
                .map_err(RowError::at(row))?;
            row += 1;
        }
    }
    builders.into_iter().map(Builder::finish).collect::<Result<_>>().map_err(RowError::at(0))
}

/// The members that a row or a struct in it may have.
struct Object<'t> {
    members: Vec<Member<'t>>,
    places: HashMap<&'t [u8], usize>,
}

struct Member<'t> {
    /// Its name in quotes, and a colon.
    label: Vec<u8>,
    data_type: &'t HiveType,
    /// Its place among the cells of a row.
    cell: usize,
    inner: Option<Object<'t>>,
}

impl<'t> Object<'t> {
    /// `None` unless `row` is a struct whose names need no escapes, and differ by more than their case.
    fn of(row: &'t HiveType, cell_count: &mut usize) -> Option<Self> {
        let Type::Row(fields) = row.data_type() else { return None };
        let mut folded: Vec<_> = fields.iter().map(|field| field.name().to_lowercase()).collect();
        folded.sort();
        folded.dedup();
        let is_simple = |name: &String| !name.starts_with("_col") && !name.bytes().any(ends_plain_text);
        if !row.is_struct()
            || fields.is_empty()
            || folded.len() < fields.len()
            || !folded.iter().all(is_simple)
        {
            return None;
        }
        let member = |(field, data_type): (&Field, &'t HiveType)| {
            let inner = Self::of(data_type, cell_count);
            *cell_count += 1;
            Member { label: format!("\"{}\":", field.name()).into(), data_type, cell: *cell_count - 1, inner }
        };
        let members = fields.iter().zip(row.parts()).map(member).collect();
        Some(Self { members, places: fields.iter().map(|field| field.name().as_bytes()).zip(0..).collect() })
    }
}

/// A member's value.
#[derive(Clone, Copy, PartialEq)]
enum Cell<'a> {
    Absent,
    Null,
    /// A string without escapes, with its quotes.
    Quoted(&'a [u8]),
    Number(&'a [u8]),
    /// An object whose members have cells of their own.
    Spread,
    Other(&'a [u8]),
}

/// The cells of some rows.
struct Found<'a> {
    json: &'a JsonRow,
    losses: &'a Losses,
    width: usize,
    cells: Vec<Cell<'a>>,
}

impl<'a> Found<'a> {
    /// Adds a row, unless `text` is unusual.
    #[inline]
    fn push(&mut self, object: &Object<'_>, text: &'a [u8]) -> bool {
        let first = self.cells.len();
        self.cells.resize(first + self.width, Cell::Absent);
        let is_usual = (text.is_ascii() || utf8(text).is_ok())
            && scan_object(object, skip_blanks(text), &mut self.cells[first..])
                .is_some_and(|rest| skip_blanks(rest).is_empty());
        if !is_usual {
            self.cells.truncate(first);
        }
        is_usual
    }

    fn column(&self, member: &Member<'_>) -> impl Iterator<Item = Cell<'a>> + use<'a, '_> {
        self.cells.iter().skip(member.cell).step_by(self.width).copied()
    }

    /// Adds the cells of `member`, which is the `column` or lies in it.
    fn fill(&self, member: &Member<'_>, column: &Field, builder: &mut Builder<'_>) -> RowResult<()> {
        let name = column.name();
        if let Some(inner) = &member.inner {
            let fields = builder.push_structs(self.column(member).map(|cell| cell == Cell::Spread));
            return inner
                .members
                .iter()
                .zip(fields)
                .try_for_each(|(member, field)| self.fill(member, column, field));
        }
        if self.json.is_plain(member.data_type)
            && !self.column(member).any(|cell| matches!(cell, Cell::Other(_)))
        {
            let texts = self.column(member).map(|cell| match cell {
                Cell::Quoted(text) => Some(&text[1..text.len() - 1]),
                Cell::Number(text) => Some(text),
                _ => None,
            });
            return fill_text(builder, texts, |_| true, &|text| {
                self.json.read_text(name, member.data_type, text, self.losses)
            });
        }
        for (row, cell) in self.column(member).enumerate() {
            let (Cell::Quoted(text) | Cell::Number(text) | Cell::Other(text)) = cell else {
                builder.push_null();
                continue;
            };
            let value = utf8(text)
                .and_then(json::parse)
                .and_then(|value| self.json.read(name, member.data_type, value, self.losses));
            let pushed = value.and_then(|value| builder.push(&value).map_err(|error| error.in_column(name)));
            pushed.map_err(RowError::at(row))?;
        }
        Ok(())
    }
}

/// Finds the members of the object that `text` starts with, and gives what follows it.
fn scan_object<'a>(object: &Object<'_>, text: &'a [u8], cells: &mut [Cell<'a>]) -> Option<&'a [u8]> {
    let mut rest = skip_blanks(text.strip_prefix(b"{")?);
    if let [b'}', after @ ..] = rest {
        return Some(after);
    }
    // Members nearly always come in the columns' order.
    let mut place = 0;
    loop {
        rest = match object.members.get(place).and_then(|member| rest.strip_prefix(&member.label[..])) {
            Some(after) => after,
            None => {
                let (name, after) = rest.split_at(plain_string_length(rest)?);
                place = *object.places.get(&name[1..name.len() - 1])?;
                skip_blanks(after).strip_prefix(b":")?
            }
        };
        let member = &object.members[place];
        let (cell, after) = scan_value(member, skip_blanks(rest), cells)?;
        if !matches!(std::mem::replace(&mut cells[member.cell], cell), Cell::Absent) {
            return None;
        }
        match skip_blanks(after) {
            [b',', after @ ..] => rest = skip_blanks(after),
            [b'}', after @ ..] => return Some(after),
            _ => return None,
        }
        place += 1;
    }
}

#[inline(always)]
fn scan_value<'a>(
    member: &Member<'_>,
    text: &'a [u8],
    cells: &mut [Cell<'a>],
) -> Option<(Cell<'a>, &'a [u8])> {
    let (kind, length): (fn(&'a [u8]) -> Cell<'a>, _) = match (text.first()?, &member.inner) {
        (b'n', _) => return Some((Cell::Null, text.strip_prefix(b"null")?)),
        (_, Some(inner)) => return Some((Cell::Spread, scan_object(inner, text, cells)?)),
        (b'"', _) if let Some(length) = plain_string_length(text) => (Cell::Quoted, length),
        (b'-' | b'0'..=b'9', _) if let Some(length) = plain_number_length(text) => (Cell::Number, length),
        _ => (Cell::Other, json::length_of_first(text)?),
    };
    Some((kind(&text[..length]), &text[length..]))
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = text {
        text = rest;
    }
    text
}

fn ends_plain_text(byte: u8) -> bool {
    byte == b'"' || byte == b'\\' || byte < b' '
}

/// The length of the string that `text` starts with, quotes and all, if it has no escape.
#[inline(always)]
fn plain_string_length(text: &[u8]) -> Option<usize> {
    let content = text.strip_prefix(b"\"")?;
    let (blocks, tail) = content.as_chunks::<16>();
    let in_block = |(index, block): (usize, &[u8; 16])| {
        let bytes = u8x16::from(*block);
        let is_control = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes);
        let ends = (bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\')) | is_control)
            .to_bitmask();
        (ends != 0).then(|| 16 * index + ends.trailing_zeros() as usize)
    };
    let in_tail = || Some(16 * blocks.len() + tail.iter().position(|&byte| ends_plain_text(byte))?);
    let end = blocks.iter().enumerate().find_map(in_block).or_else(in_tail)?;
    (content[end] == b'"').then_some(end + 2)
}

/// The length of the number that `text` starts with, if it has no exponent.
#[inline(always)]
fn plain_number_length(text: &[u8]) -> Option<usize> {
    let digits_from = |start: usize| -> Range<usize> {
        start..start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let whole = digits_from(usize::from(text[0] == b'-'));
    let last = if text.get(whole.end) == Some(&b'.') { digits_from(whole.end + 1) } else { whole.clone() };
    let is_whole_sound = whole.len() == 1 || whole.len() > 1 && text[whole.start] != b'0';
    (is_whole_sound && !last.is_empty() && !matches!(text.get(last.end), Some(b'e' | b'E')))
        .then_some(last.end)
}
