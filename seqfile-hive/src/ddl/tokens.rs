//! A cursor over tokens, and the parts of the grammar that all clauses share.

use seqfile_classes::hive::{HiveType, Properties};
use seqfile_core::limits::{self, MAX_DEPTH};
use seqfile_core::{Error, Result};

use super::lexer::Token;
use crate::table::Column;

/// What may follow a column's type and changes nothing about its bytes.
const ORNAMENTS: [&str; 13] = [
    "not",
    "null",
    "primary",
    "key",
    "unique",
    "enable",
    "disable",
    "validate",
    "novalidate",
    "rely",
    "norely",
    "enforced",
    "precision",
];

pub struct Tokens {
    tokens: Vec<(Token, u64)>,
    next: usize,
}

impl Tokens {
    pub fn new(tokens: Vec<(Token, u64)>) -> Self {
        Self { tokens, next: 0 }
    }

    pub fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.next + ahead).map_or(&Token::End, |(token, _)| token)
    }

    pub fn advance(&mut self) -> Token {
        let token = self.peek(0).clone();
        self.next += usize::from(token != Token::End);
        token
    }

    pub fn line(&self) -> u64 {
        self.tokens[self.next].1
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.peek(0) {
            Token::Word(text) | Token::Name(text) | Token::String(text) => format!("'{text:.60}'"),
            Token::Sign(sign) => format!("'{sign}'"),
            Token::End => "the end".into(),
        };
        Error::usage(format!("expected {what}, but found {found}")).at_line(self.line())
    }

    /// Whether these keywords and signs, which have spaces between them, come next.
    pub fn sees(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(ahead, wanted)| match self.peek(ahead) {
            Token::Word(word) => word == wanted,
            Token::Sign(sign) => wanted.chars().eq([*sign]),
            _ => false,
        })
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        let is_next = self.sees(phrase);
        self.next += if is_next { phrase.split(' ').count() } else { 0 };
        is_next
    }

    pub fn eat_any<'a>(&mut self, phrases: &[&'a str]) -> Option<&'a str> {
        phrases.iter().copied().find(|phrase| self.eat(phrase))
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("'{}'", phrase.to_uppercase()))) }
    }

    pub fn name(&mut self) -> Result<String> {
        let (Token::Word(name) | Token::Name(name)) = self.peek(0).clone() else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        Ok(name)
    }

    /// A name, with any database and catalog in front.
    pub fn dotted_name(&mut self) -> Result<String> {
        let mut name = self.name()?;
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?);
        }
        Ok(name)
    }

    /// Strings in a row are one.
    pub fn string(&mut self) -> Result<String> {
        let mut pieces = Vec::new();
        while let Token::String(piece) = self.peek(0) {
            pieces.push(piece.clone());
            self.next += 1;
        }
        if pieces.is_empty() { Err(self.expected("a string in quotes")) } else { Ok(pieces.concat()) }
    }

    /// Items with commas between them, from `open` to `close`.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over what stands in parentheses, if that is next.
    pub fn skip_parentheses(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat("("));
        while depth > 0 {
            match self.advance() {
                Token::Sign('(') => depth += 1,
                Token::Sign(')') => depth -= 1,
                Token::End => return Err(self.expected("')'")),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn properties(&mut self) -> Result<Properties> {
        let pair =
            |tokens: &mut Self| Ok((tokens.string()?, tokens.expect("=").and_then(|()| tokens.string())?));
        Ok(self.list("(", ")", pair)?.into_iter().collect())
    }

    /// One entry in a list of columns, unless it is a constraint.
    pub fn column(&mut self) -> Result<Option<Column>> {
        let is_named_constraint = self.sees("constraint")
            && matches!(self.peek(2), Token::Word(word) if ["primary", "foreign", "unique", "check"].contains(&&**word));
        if is_named_constraint
            || ["primary key", "foreign key", "unique (", "check ("].iter().any(|start| self.sees(start))
        {
            while !self.sees(",") && !self.sees(")") && self.advance() != Token::End {
                self.skip_parentheses()?;
            }
            return Ok(None);
        }
        let line = self.line();
        let name = self.name()?;
        let in_column = |error: Error| error.context(format_args!("column {name}")).at_line(line);
        let data_type = self.type_name(0).and_then(|spelled| HiveType::parse(&spelled)).map_err(in_column)?;
        let comment = self.ornaments().map_err(in_column)?;
        Ok(Some(Column { name, data_type, comment }))
    }

    /// A type as a SPEC spells it.
    fn type_name(&mut self, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(limits::too_deep("the type"));
        }
        let Token::Word(mut spelled) = self.peek(0).clone() else { return Err(self.expected("a type")) };
        self.next += 1;
        if self.sees("<") {
            let part = |tokens: &mut Self| {
                let name = (spelled == "struct")
                    .then(|| tokens.name().inspect(|_| _ = tokens.eat(":")))
                    .transpose()?;
                Ok(name.map_or(String::new(), |name| format!("`{}`:", name.replace('`', "``")))
                    + &tokens.type_name(depth + 1)?)
            };
            spelled = format!("{spelled}<{}>", self.list("<", ">", part)?.join(","));
        } else if self.sees("(") {
            spelled = format!("{spelled}({})", self.list("(", ")", Self::name)?.join(","));
        }
        if self.eat("with local time zone") {
            spelled.push_str("tz");
        }
        if depth > 0 {
            self.ornaments()?;
        }
        Ok(spelled)
    }

    /// Reads what may follow a type, and gives the comment. Anything else is a mistake, so that a missing comma cannot
    /// swallow a column.
    fn ornaments(&mut self) -> Result<Option<String>> {
        let mut comment = None;
        loop {
            match self.eat_any(&["comment", "collate", "constraint", "references", "check", "default"]) {
                Some("comment") => comment = Some(self.string()?),
                Some("check") => {}
                Some("default") => {
                    self.eat("-");
                    self.advance();
                    while self.eat(".") || matches!(self.peek(0), Token::String(_)) {
                        self.advance();
                    }
                }
                Some(_) => drop(self.dotted_name()?),
                None if self.eat_any(&ORNAMENTS).is_some() => {}
                None => return Ok(comment),
            }
            self.skip_parentheses()?;
        }
    }
}
