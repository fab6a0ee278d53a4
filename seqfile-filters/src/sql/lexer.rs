//! The tokens of SQL, and errors that point into its text.

use std::fmt::Display;
use std::ops::Range;

use seqfile_core::{Error, Result};

/// The signs, the longer ones first.
const SIGNS: [&str; 22] = [
    "<=>", "<=", ">=", "<>", "!=", "==", "||", "=", "<", ">", "+", "-", "*", "/", "%", "(", ")", "[", "]",
    ",", ".", ":",
];

/// The text that the user gave.
#[derive(Debug)]
pub struct Text {
    what: &'static str,
    text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// A keyword or a name.
    Word(String),
    /// A name in double quotes or backticks.
    Name(String),
    String(String),
    Number(String),
    Sign(&'static str),
    End,
}

impl Text {
    pub fn new(what: &'static str, text: &str) -> Self {
        Self { what, text: text.into() }
    }

    pub fn slice(&self, span: &Range<usize>) -> &str {
        &self.text[span.clone()]
    }

    /// An error that shows the text with a caret under the byte `at`.
    pub fn mistake(&self, at: usize, cause: impl Display) -> Error {
        let (before, after) = self.text.split_at(at);
        let column = before.chars().count();
        let flat = |character: char| if character.is_whitespace() { ' ' } else { character };
        let before: String = before.chars().skip(column.saturating_sub(50)).map(flat).collect();
        let after: String = after.chars().take(30).map(flat).collect();
        let indent = " ".repeat(before.chars().count());
        Error::usage(format!(
            "mistake in {}, at character {}: {cause}\n    {before}{after}\n    {indent}^",
            self.what,
            column + 1
        ))
    }

    /// Each token with its place. The last is [`Token::End`].
    pub fn tokens(&self) -> Result<Vec<(Token, Range<usize>)>> {
        let mut tokens = Vec::<(Token, Range<usize>)>::new();
        let mut rest = self.text.trim_start();
        while let Some(first) = rest.chars().next() {
            let start = self.text.len() - rest.len();
            let starts_number = first.is_ascii_digit()
                || first == '.' && rest[1..].starts_with(|next: char| next.is_ascii_digit());
            let (token, length) = match first {
                '\'' | '"' | '`' => {
                    let (text, length) = quoted(rest, first)
                        .ok_or_else(|| self.mistake(start, "this quote is never closed"))?;
                    (if first == '\'' { Token::String(text) } else { Token::Name(text) }, length)
                }
                _ if starts_number => {
                    (Token::Number(rest[..number_length(rest)].into()), number_length(rest))
                }
                _ if is_in_word(first) => {
                    let length = rest.find(|next| !is_in_word(next)).unwrap_or(rest.len());
                    (Token::Word(rest[..length].into()), length)
                }
                _ if rest.starts_with("--") => {
                    rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
                    continue;
                }
                _ => match SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
                    Some(sign) => (Token::Sign(sign), sign.len()),
                    None => return Err(self.mistake(start, format_args!("'{first}' has no meaning here"))),
                },
            };
            tokens.push((token, start..start + length));
            rest = rest[length..].trim_start();
        }
        tokens.push((Token::End, self.text.len()..self.text.len()));
        Ok(tokens)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

/// A number goes on for as long as a word would, so that `12abc` is one mistake and not two tokens.
fn number_length(text: &str) -> usize {
    let is_sign_of_exponent =
        |at: usize, found| matches!(found, '+' | '-') && text[..at].ends_with(['e', 'E']);
    text.char_indices()
        .find(|&(at, found)| !is_in_word(found) && found != '.' && !is_sign_of_exponent(at, found))
        .map_or(text.len(), |(at, _)| at)
}

/// The text between the quotes that `text` starts with, in which a quote is doubled, and the length of it all.
fn quoted(text: &str, quote: char) -> Option<(String, usize)> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(inside) = rest.strip_prefix(quote) {
        let piece;
        (piece, rest) = inside.split_once(quote)?;
        pieces.push(piece);
    }
    Some((pieces.join(&quote.to_string()), text.len() - rest.len()))
}
