//! Join expressions, as `CompositeInputFormat.compose` spells them and in a short form.

use std::str::FromStr;

use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::{Error, Result};

/// How the records that share a key are joined. It parses from `inner`, `left`, `outer` or `override`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A tuple for each combination of values, if every source has the key.
    Inner,
    /// A tuple for each combination of the values of those sources that have the key.
    Outer,
    /// The bare values of the last source that has the key.
    Override,
    /// Like `Outer`, for the keys that the first source has.
    Left,
}

/// Tables, and how they are joined.
///
/// It parses from `inner(tbl(CLASS,"a"),tbl(CLASS,"b"))`, or from `inner(a.seq, outer(b.seq, "c d.seq"))`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expression<T = Table> {
    /// One table.
    Table(T),
    /// A join of tables, or of other joins.
    Join(Operation, Vec<Expression<T>>),
}

/// A table as an expression names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    paths: Vec<String>,
    format: Option<TableFormat>,
}

/// The input format that a `tbl(…)` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// SequenceFileInputFormat.
    SequenceFile,
    /// KeyValueTextInputFormat.
    KeyValueText,
    /// TextInputFormat.
    Text,
}

impl Table {
    /// The files, folders, globs or URLs.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// The format, if the expression names one.
    pub fn format(&self) -> Option<TableFormat> {
        self.format
    }
}

impl<T> Expression<T> {
    /// The same expression over what `convert` makes of each table, from left to right.
    pub fn try_map<U>(self, convert: &mut impl FnMut(T) -> Result<U>) -> Result<Expression<U>> {
        Ok(match self {
            Self::Table(table) => Expression::Table(convert(table)?),
            Self::Join(operation, children) => {
                let children = children.into_iter().map(|child| child.try_map(convert));
                Expression::Join(operation, children.collect::<Result<_>>()?)
            }
        })
    }
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "inner" => Ok(Self::Inner),
            "left" => Ok(Self::Left),
            "outer" => Ok(Self::Outer),
            "override" => Ok(Self::Override),
            _ => Err(Error::usage(format!("there is no join '{name:.60}'"))
                .hint("choose inner, left, outer or override")),
        }
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let whole = parser.expression(0).and_then(|expression| match parser.rest.trim() {
            "" => Ok(expression),
            _ => Err(Error::usage("expected its end")),
        });
        let column = text[..text.len() - parser.rest.trim_start().len()].chars().count() + 1;
        whole.map_err(|error| error.context(format_args!("the join expression, at character {column}")))
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Result<Expression> {
        let table = |path: String| Ok(Expression::Table(Table { paths: vec![path], format: None }));
        if self.eat('"') {
            return table(self.quoted()?);
        }
        let word = self.word()?;
        if !self.eat('(') {
            return table(word.into());
        }
        if depth >= MAX_DEPTH {
            return Err(Error::usage(limits::too_deep("it")));
        }

        let inside = if word == "tbl" { self.table()? } else { self.children(word.parse()?, depth)? };
        self.expect(')').map(|()| inside)
    }

    fn children(&mut self, operation: Operation, depth: usize) -> Result<Expression> {
        let mut children = vec![self.expression(depth + 1)?];
        while self.eat(',') {
            children.push(self.expression(depth + 1)?);
        }
        Ok(Expression::Join(operation, children))
    }

    fn table(&mut self) -> Result<Expression> {
        let format = match self.word()?.rsplit('.').next().unwrap_or_default() {
            "SequenceFileInputFormat" => TableFormat::SequenceFile,
            "KeyValueTextInputFormat" => TableFormat::KeyValueText,
            "TextInputFormat" => TableFormat::Text,
            other => {
                let error = Error::usage(format!("the input format {other:.60} is not supported"));
                return Err(
                    error.hint("use SequenceFileInputFormat, KeyValueTextInputFormat or TextInputFormat")
                );
            }
        };
        self.expect(',')?;
        self.expect('"')?;

        // Commas part the paths, except inside a glob's braces.
        let mut depth = 0;
        let is_between_paths = |character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == ',' && depth <= 0
        };
        let paths = self.quoted()?.split(is_between_paths).map(String::from).collect();
        Ok(Expression::Table(Table { paths, format: Some(format) }))
    }

    fn word(&mut self) -> Result<&'a str> {
        let (word, rest) =
            self.rest.split_at(self.rest.find(['(', ')', ',', '"']).unwrap_or(self.rest.len()));
        self.rest = rest;
        Some(word.trim())
            .filter(|word| !word.is_empty())
            .ok_or_else(|| Error::usage("expected a path or a join"))
    }

    /// What follows an opening quote.
    fn quoted(&mut self) -> Result<String> {
        let mut text = String::new();
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            match character {
                '"' => {
                    self.rest = characters.as_str();
                    return Ok(text);
                }
                '\\' => text.extend(characters.next()),
                _ => text.push(character),
            }
        }
        Err(Error::usage("a quote is never closed"))
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.trim_start().strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, wanted: char) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(Error::usage(format!("expected '{wanted}'"))) }
    }
}
