//! The grammar of `fields(…)`: Hive's types, with counts in brackets, hidden fields, and cases.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::model::{Field, Type};
use seqfile_core::{Class, Error, Registry, Result};

use super::scalars::{self, CHOICES};
use super::shape::{Arm, Content, Count, Entry, Register, Shape, width};
use crate::spec::syntax::Word;
use crate::spec::{Parser, TypeName};

const COUNT_TYPES: [&str; 12] = [
    "byte", "ubyte", "short", "ushort", "int", "long", "vint", "vlong", "varint", "varlong", "uvarint",
    "uvarlong",
];

pub(super) struct Grammar {
    registry: Registry,
    /// The earlier fields that are sure to have been read, and the registers of those that are numbers.
    scope: Vec<(String, Option<Register>)>,
    fields: usize,
    has_references: bool,
    depth: usize,
}

/// Entries, and the columns that they fill.
#[derive(Default)]
struct Sequence {
    entries: Vec<Entry>,
    columns: Vec<Field>,
}

impl Grammar {
    pub fn new(registry: Registry) -> Self {
        Self { registry, scope: Vec::new(), fields: 0, has_references: false, depth: 0 }
    }

    pub fn registers(&self) -> usize {
        if self.has_references { self.fields } else { 0 }
    }

    /// Entries, and then `close`.
    pub fn row(&mut self, parser: &mut Parser<'_>, close: char) -> Result<Shape> {
        let start = parser.peek_word();
        let outer = self.scope.len();
        let Sequence { mut entries, columns } = self.sequence(parser)?;
        // What follows a struct can name its fields, but a field outside it keeps its name.
        let mut own = self.scope.split_off(outer);
        own.retain(|(name, _)| self.scope.iter().all(|(earlier, _)| earlier != name));
        self.scope.extend(own);
        if !parser.eat(close) {
            return Err(parser.peek_word().mistake(format_args!("expected ',' or '{close}'")));
        }
        if columns.is_empty() {
            return Err(start.mistake("expected a field that is not hidden"));
        }
        let places = columns.iter().enumerate().map(|(place, column)| (column.name(), place)).collect();
        place_columns(&mut entries, &places);
        Ok(Shape::Row(columns.into(), entries))
    }

    fn sequence(&mut self, parser: &mut Parser<'_>) -> Result<Sequence> {
        let mut sequence = Sequence::default();
        loop {
            let start = parser.peek_word();
            let (entry, columns) = if starts_case(parser) { self.case(parser)? } else { self.field(parser)? };
            for column in columns {
                if sequence.columns.iter().any(|earlier| earlier.name() == column.name()) {
                    return Err(start.mistake(format_args!("there is a field '{}' already", column.name())));
                }
                sequence.columns.push(column);
            }
            sequence.entries.push(entry);
            if !parser.eat(',') {
                return Ok(sequence);
            }
        }
    }

    fn field(&mut self, parser: &mut Parser<'_>) -> Result<(Entry, Vec<Field>)> {
        let is_hidden = parser.sees('#');
        let name = field_name(parser)?;
        parser.eat(':');
        let shape = self.shape(parser)?;

        let register = self.fields;
        self.fields += 1;
        self.scope.push((name.clone(), shape.is_number().then_some(register)));
        let columns = if is_hidden { Vec::new() } else { vec![Field::new(&name, shape.data_type())] };
        Ok((Entry::Field { name, shape, column: (!is_hidden).then_some(0), register }, columns))
    }

    /// `case NAME {VALUES: ENTRIES; …}`
    fn case(&mut self, parser: &mut Parser<'_>) -> Result<(Entry, Vec<Field>)> {
        parser.word("case")?;
        let (name, register) = self.reference(parser)?;
        parser.expect('{')?;
        let mut arms = Vec::new();
        let mut columns = Vec::new();
        loop {
            let start = parser.peek_word();
            let mut values = vec![range(parser)?];
            while parser.eat(',') {
                values.push(range(parser)?);
            }
            let sequence = match parser.eat(':') {
                true => self.deeper(|grammar| grammar.scoped(|grammar| grammar.sequence(parser)))?,
                false => Sequence::default(),
            };
            share_columns(&mut columns, sequence.columns, &start)?;
            arms.push(Arm { values, entries: sequence.entries });
            if !parser.eat(';') {
                return parser.expect('}').map(|()| (Entry::Case { name, register, arms }, columns));
            }
        }
    }

    pub fn shape(&mut self, parser: &mut Parser<'_>) -> Result<Shape> {
        self.deeper(|grammar| {
            let mut ahead = parser.clone();
            let word = ahead.word("a type")?;
            let mut shape = if ahead.eat('<') {
                *parser = ahead;
                grammar.container(&word, parser)?
            } else {
                grammar.scalar(parser)?
            };
            // Hive's DDL may have these after any type, and they change nothing.
            parser.skip_ornaments()?;
            parser.sizes()?;
            parser.skip_ornaments()?;

            if let Shape::Array(_, count) | Shape::Map(_, _, count) = &mut shape
                && parser.eat('[')
            {
                *count = if parser.eat_words(&["while"]) { Count::Flagged } else { grammar.count(parser)? };
                parser.expect(']')?;
            }
            Ok(shape)
        })
    }

    fn scalar(&mut self, parser: &mut Parser<'_>) -> Result<Shape> {
        let data_type = parser.type_name()?;
        match content(&data_type.name) {
            Some(content) if parser.eat('[') => {
                let count = self.count(parser)?;
                parser.expect(']').map(|()| Shape::Sized(content, count))
            }
            _ => self.class(&data_type, parser).map(Shape::Class),
        }
    }

    fn class(&self, data_type: &TypeName<'_>, parser: &mut Parser<'_>) -> Result<Class> {
        let class = scalars::class(data_type, &self.registry)?;
        if !parser.eat('?') {
            return Ok(class);
        }
        scalars::nullable(class)
            .ok_or_else(|| data_type.word.mistake("only a number that can be -1 takes a '?'"))
    }

    /// What follows `word<`.
    fn container(&mut self, word: &Word<'_>, parser: &mut Parser<'_>) -> Result<Shape> {
        let mut part = |parser: &mut Parser<'_>, end: char| {
            let shape = self.scoped(|grammar| grammar.shape(parser))?;
            parser.expect(end).map(|()| Box::new(shape))
        };
        Ok(match word.text.to_ascii_lowercase().as_str() {
            "array" => Shape::Array(part(parser, '>')?, Count::int()),
            "map" => Shape::Map(part(parser, ',')?, part(parser, '>')?, Count::int()),
            "optional" => Shape::Optional(part(parser, '>')?),
            "struct" => self.row(parser, '>')?,
            "enum" => {
                let is_code =
                    |class: &Class| class.data_type() == Type::String || width(&class.data_type()).is_some();
                let code = match *part(parser, '>')? {
                    Shape::Class(class) if is_code(&class) => class,
                    _ => return Err(word.mistake("an enum is stored as a whole number, text or utf")),
                };
                parser.expect('{')?;
                Shape::Enum(code, parser.list('}', name)?)
            }
            "gzip" => {
                let inner = parser.word("text or bytes")?;
                let content = content(&inner.text.to_ascii_lowercase());
                parser.expect('>')?;
                Shape::Gzip(content.ok_or_else(|| inner.mistake("expected text or bytes"))?)
            }
            _ => {
                return Err(
                    word.mistake(format_args!("'{}' is not a type here; choose from {CHOICES}", word.text))
                );
            }
        })
    }

    fn count(&mut self, parser: &mut Parser<'_>) -> Result<Count> {
        let word = parser.peek_word();
        if let Ok(number) = word.text.parse() {
            return parser.word("a count").map(|_| Count::Fixed(number));
        }
        if !COUNT_TYPES.iter().any(|name| name.eq_ignore_ascii_case(word.text)) {
            return self.reference(parser).map(|(_, register)| Count::Earlier(register));
        }
        let data_type = parser.type_name()?;
        self.class(&data_type, parser).map(Count::Stored)
    }

    fn reference(&mut self, parser: &mut Parser<'_>) -> Result<(String, Register)> {
        let start = parser.peek_word();
        let name = field_name(parser)?;
        self.has_references = true;
        match self.scope.iter().rfind(|(earlier, _)| *earlier == name) {
            Some(&(_, Some(register))) => Ok((name, register)),
            Some(_) => {
                Err(start.mistake(format_args!("'{name}' is not a whole number, a boolean or an enum")))
            }
            None => Err(start.mistake(format_args!("no field '{name}' is sure to be read before this"))),
        }
    }

    /// Parses a part that a record may lack, so that nothing after it can name its fields.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope.len();
        let parsed = parse(self);
        self.scope.truncate(outer);
        parsed
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::usage(limits::too_deep("the SPEC").message()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}

/// A field may be called `case` too, so only the brace tells.
fn starts_case(parser: &Parser<'_>) -> bool {
    let mut ahead = parser.clone();
    ahead.eat_words(&["case"]) && field_name(&mut ahead).is_ok() && ahead.sees('{')
}

fn name(parser: &mut Parser<'_>) -> Result<String> {
    parser.quoted('`')?.map_or_else(|| parser.word("a name").map(|word| word.text.into()), Ok)
}

fn field_name(parser: &mut Parser<'_>) -> Result<String> {
    if parser.eat('#') { Ok(format!("#{}", name(parser)?)) } else { name(parser) }
}

fn content(name: &str) -> Option<Content> {
    match name {
        "text" | "string" => Some(Content::Text),
        "bytes" | "binary" => Some(Content::Bytes),
        _ => None,
    }
}

fn range(parser: &mut Parser<'_>) -> Result<RangeInclusive<i64>> {
    let word = parser.word("a value")?;
    let bound = |text: &str, open: i64| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let (low, high) = match word.text {
        "false" => ("0", "0"),
        "true" => ("1", "1"),
        "else" => ("", ""),
        text => text.split_once("..").unwrap_or((text, text)),
    };
    match (bound(low, i64::MIN), bound(high, i64::MAX)) {
        (Some(low), Some(high)) if low <= high => Ok(low..=high),
        _ => Err(word.mistake("expected a number, a range such as 2..5, true, false or else")),
    }
}

/// Adds an arm's columns to those of the arms before it. One name is one column, and each arm keeps its order.
fn share_columns(columns: &mut Vec<Field>, arm: Vec<Field>, start: &Word<'_>) -> Result<()> {
    let mut next = columns.len();
    for column in arm.into_iter().rev() {
        let Some(place) = columns.iter().position(|shared| shared.name() == column.name()) else {
            columns.insert(next, column);
            continue;
        };
        next = place;
        let old = columns[place].data_type();
        let new = column.data_type();
        match (width(old), width(new)) {
            (Some(old), Some(new)) if old < new => columns[place] = column,
            (Some(_), Some(_)) => {}
            _ if old == new => {}
            _ => return Err(start.mistake(format_args!("'{}' is both {old} and {new}", column.name()))),
        }
    }
    Ok(())
}

fn place_columns(entries: &mut [Entry], places: &HashMap<&str, usize>) {
    for entry in entries {
        match entry {
            Entry::Field { name, column, .. } => *column = column.and(places.get(name.as_str()).copied()),
            Entry::Case { arms, .. } => {
                arms.iter_mut().for_each(|arm| place_columns(&mut arm.entries, places))
            }
        }
    }
}
