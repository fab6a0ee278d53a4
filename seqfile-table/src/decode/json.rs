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
use seqfile_core::stream::Excerpt;
use wide::u8x16;

use super::digits::Lanes;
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
    let mut found = Found {
        json,
        losses: batch.schema().losses(),
        bytes: batch.batch.filled(),
        width,
        cells: Vec::new(),
    };

    let mut row = 0;
    while row < batch.len() {
        let first = row;
        let end = batch.len().min(first + (CELLS_AT_ONCE / width).max(16));
        found.cells.clear();
        while row < end && batch.content_range(row, &class).is_ok_and(|text| found.push(&object, text)) {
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
    label: Label,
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
            Member { label: Label::new(field.name()), data_type, cell: *cell_count - 1, inner }
        };
        let members = fields.iter().zip(row.parts()).map(member).collect();
        Some(Self { members, places: fields.iter().map(|field| field.name().as_bytes()).zip(0..).collect() })
    }
}

/// A member's name in quotes, and a colon.
struct Label {
    text: Vec<u8>,
    /// Its first 16 bytes, and which of those it has.
    start: u128,
    mask: u128,
}

impl Label {
    fn new(name: &str) -> Self {
        let text = format!("\"{name}\":").into_bytes();
        let known = &text[..text.len().min(16)];
        let start = known.iter().rfold(0, |start, &byte| start << 8 | u128::from(byte));
        Self { start, mask: u128::MAX >> (128 - 8 * known.len()), text }
    }

    /// What follows it, if `text` starts with it.
    #[inline(always)]
    fn strip<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        match text.first_chunk() {
            Some(start) if u128::from_le_bytes(*start) & self.mask != self.start => None,
            Some(_) if self.text.len() <= 16 => text.get(self.text.len()..),
            _ => text.strip_prefix(&self.text[..]),
        }
    }
}

/// A member's value.
#[derive(Clone, Copy)]
struct Cell {
    kind: Kind,
    /// Where its text is in the batch's bytes. That of a [`Kind::Quoted`] is without the quotes.
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Absent,
    Null,
    /// A string without escapes.
    Quoted,
    Number,
    /// An object whose members have cells of their own.
    Spread,
    Other,
}

const ABSENT: Cell = Cell { kind: Kind::Absent, start: 0, end: 0 };
/// A row is scanned together with so many bytes after it, so that its end needs no slower loop.
const OVERHANG: usize = 16;

/// The cells of some rows.
struct Found<'a> {
    json: &'a JsonRow,
    losses: &'a Losses,
    /// What all the rows lie in.
    bytes: &'a [u8],
    width: usize,
    cells: Vec<Cell>,
}

impl<'a> Found<'a> {
    /// Adds a row, unless it is unusual.
    #[inline]
    fn push(&mut self, object: &Object<'_>, row: Range<usize>) -> bool {
        let first = self.cells.len();
        self.cells.resize(first + self.width, ABSENT);
        let text = &self.bytes[row.clone()];
        let end = self.bytes.len().min(row.end + OVERHANG);
        let mut scan = Scan { cells: &mut self.cells[first..], end };
        let is_usual = (text.is_ascii() || utf8(text).is_ok())
            && scan
                .object(object, skip_blanks(&self.bytes[row.start..end]))
                .and_then(|rest| self.bytes.get(end - rest.len()..row.end))
                .is_some_and(|rest| skip_blanks(rest).is_empty());
        if !is_usual {
            self.cells.truncate(first);
        }
        is_usual
    }

    fn column(&self, member: &Member<'_>) -> impl Iterator<Item = Cell> + use<'a, '_> {
        let place = member.cell;
        self.cells.chunks_exact(self.width).map(move |row| row[place])
    }

    /// Adds the cells of `member`, which is the `column` or lies in it.
    fn fill(&self, member: &Member<'_>, column: &Field, builder: &mut Builder<'_>) -> RowResult<()> {
        let name = column.name();
        if let Some(inner) = &member.inner {
            let fields = builder.push_structs(self.column(member).map(|cell| cell.kind == Kind::Spread));
            return inner
                .members
                .iter()
                .zip(fields)
                .try_for_each(|(member, field)| self.fill(member, column, field));
        }
        if self.json.is_plain(member.data_type) && !self.column(member).any(|cell| cell.kind == Kind::Other) {
            let texts = self.column(member).map(|Cell { kind, start, end }| {
                Excerpt::of(self.bytes, start as usize..end as usize)
                    .filter(|_| matches!(kind, Kind::Quoted | Kind::Number))
            });
            return fill_text(builder, texts, |_| true, &|text| {
                self.json.read_text(name, member.data_type, text, self.losses)
            });
        }
        for (row, Cell { kind, start, end }) in self.column(member).enumerate() {
            let text = match kind {
                Kind::Quoted => start - 1..end + 1,
                Kind::Number | Kind::Other => start..end,
                _ => {
                    builder.push_null();
                    continue;
                }
            };
            let value = utf8(&self.bytes[text.start as usize..text.end as usize])
                .and_then(json::parse)
                .and_then(|value| self.json.read(name, member.data_type, value, self.losses));
            let pushed = value.and_then(|value| builder.push(&value).map_err(|error| error.in_column(name)));
            pushed.map_err(RowError::at(row))?;
        }
        Ok(())
    }
}

/// The search for one row's cells.
struct Scan<'c> {
    cells: &'c mut [Cell],
    /// Where each text that it is given ends in the batch's bytes.
    end: usize,
}

impl Scan<'_> {
    /// Finds the members of the object that `text` starts with, and gives what follows it.
    fn object<'a>(&mut self, object: &Object<'_>, text: &'a [u8]) -> Option<&'a [u8]> {
        let mut rest = skip_blanks(text.strip_prefix(b"{")?);
        if let [b'}', after @ ..] = rest {
            return Some(after);
        }
        // Members nearly always come in the columns' order.
        let mut place = 0;
        loop {
            rest = match object.members.get(place).and_then(|member| member.label.strip(rest)) {
                Some(after) => after,
                None => {
                    let (name, after) = rest.split_at(plain_string_length(rest)?);
                    place = *object.places.get(&name[1..name.len() - 1])?;
                    skip_blanks(after).strip_prefix(b":")?
                }
            };
            let member = &object.members[place];
            let (cell, after) = self.value(member, skip_blanks(rest))?;
            if std::mem::replace(&mut self.cells[member.cell], cell).kind != Kind::Absent {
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
    fn value<'a>(&mut self, member: &Member<'_>, text: &'a [u8]) -> Option<(Cell, &'a [u8])> {
        let (kind, length) = match (text.first()?, &member.inner) {
            (b'n', _) => return Some((Cell { kind: Kind::Null, ..ABSENT }, text.strip_prefix(b"null")?)),
            (_, Some(inner)) => {
                return Some((Cell { kind: Kind::Spread, ..ABSENT }, self.object(inner, text)?));
            }
            (b'"', _) if let Some(length) = plain_string_length(text) => (Kind::Quoted, length),
            (b'-' | b'0'..=b'9', _) if let Some(length) = plain_number_length(text) => (Kind::Number, length),
            _ => (Kind::Other, json::length_of_first(text)?),
        };
        let start = (self.end - text.len()) as u32;
        let quote = u32::from(kind == Kind::Quoted);
        Some((Cell { kind, start: start + quote, end: start + length as u32 - quote }, &text[length..]))
    }
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [byte @ ..=b' ', rest @ ..] = text
        && matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
    {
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
        let rest = &text[start..];
        let count =
            match rest.first_chunk().map(|word| Lanes::new(u64::from_le_bytes(*word)).leading_digits()) {
                Some(count @ ..8) => count,
                _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            };
        start..start + count
    };
    let whole = digits_from(usize::from(text[0] == b'-'));
    let last = if text.get(whole.end) == Some(&b'.') { digits_from(whole.end + 1) } else { whole.clone() };
    let is_whole_sound = whole.len() == 1 || whole.len() > 1 && text[whole.start] != b'0';
    (is_whole_sound && !last.is_empty() && !matches!(text.get(last.end), Some(b'e' | b'E')))
        .then_some(last.end)
}
