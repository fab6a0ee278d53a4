//! The tokens of Hive's DDL, also as it is pasted from beeline.

use seqfile_core::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// A keyword, a name or a number, in lower case.
    Word(String),
    /// A name in backticks, in lower case.
    Name(String),
    String(String),
    Sign(char),
    End,
}

/// Each token with its line. The last is [`Token::End`].
pub fn tokens(ddl: &str) -> Result<Vec<(Token, u64)>> {
    let ddl = without_frame(ddl.trim_start_matches('\u{feff}'));
    let mut tokens = Vec::new();
    let mut rest = &ddl[..];
    let mut line = 1;
    while let Some(first) = rest.chars().next() {
        let is_in_word = |found: char| found.is_alphanumeric() || found == '_';
        let unclosed = || Error::usage("a quote or a comment is never closed").at_line(line);
        let (token, after) = match first {
            _ if first.is_whitespace() => (None, &rest[first.len_utf8()..]),
            _ if rest.starts_with("--") => (None, &rest[rest.find('\n').unwrap_or(rest.len())..]),
            _ if rest.starts_with("/*") => (None, rest.split_once("*/").ok_or_else(unclosed)?.1),
            '\'' | '"' => string(&rest[1..], first)
                .map(|(text, after)| (Some(Token::String(text)), after))
                .ok_or_else(unclosed)?,
            '`' => name(rest)
                .map(|(text, after)| (Some(Token::Name(text.to_lowercase())), after))
                .ok_or_else(unclosed)?,
            _ if is_in_word(first) => {
                let (word, after) =
                    rest.split_at(rest.find(|found| !is_in_word(found)).unwrap_or(rest.len()));
                (Some(Token::Word(word.to_lowercase())), after)
            }
            _ => (Some(Token::Sign(first)), &rest[first.len_utf8()..]),
        };
        tokens.extend(token.map(|token| (token, line)));
        line += rest[..rest.len() - after.len()].matches('\n').count() as u64;
        rest = after;
    }
    tokens.push((Token::End, line));
    Ok(tokens)
}

/// The statement without what beeline or Hive's own shell prints around it. Every line keeps its number.
fn without_frame(ddl: &str) -> String {
    let is_boxed = ddl.lines().any(|line| line.starts_with("+--"));
    let is_chatter = |line: &str| {
        ["OK", "createtab_stmt"].contains(&line.trim())
            || line.starts_with("Time taken:")
            || line.starts_with("hive>")
    };
    let mut is_inside = false;
    let inside = |line| {
        let mut text: &str = line;
        if is_boxed {
            // Spark's whole statement is one cell of many lines.
            is_inside |= text.starts_with('|');
            let is_kept = is_inside;
            is_inside &= !text.trim_end().ends_with('|');
            text = text.strip_prefix('|').unwrap_or(text).trim_end();
            text = if is_kept { text.strip_suffix('|').unwrap_or(text) } else { "" };
        }
        if is_chatter(text) { "" } else { text }
    };
    ddl.lines().map(inside).collect::<Vec<_>>().join("\n")
}

/// A name in backticks, in which one is doubled, and what follows it.
fn name(mut rest: &str) -> Option<(String, &str)> {
    let mut pieces = Vec::new();
    while let Some(inside) = rest.strip_prefix('`') {
        let piece;
        (piece, rest) = inside.split_once('`')?;
        pieces.push(piece);
    }
    Some((pieces.join("`"), rest))
}

/// The text up to the closing `quote`, and what follows that.
fn string(mut rest: &str, quote: char) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (plain, special) = rest.split_at(rest.find([quote, '\\'])?);
        text.push_str(plain);
        let Some(escaped) = special.strip_prefix('\\') else { return Some((text, &special[1..])) };

        let coded =
            |digits: Option<&str>, radix| u32::from_str_radix(digits?, radix).ok().and_then(char::from_u32);
        let (found, length) = match escaped.chars().next()? {
            'u' if let Some(found) = coded(escaped.get(1..5), 16) => (found, 5),
            '0' | '1' if let Some(found) = coded(escaped.get(..3), 8) => (found, 3),
            // These keep their backslash, for patterns.
            '%' | '_' => ('\\', 0),
            '0' => ('\0', 1),
            'b' => ('\x08', 1),
            'n' => ('\n', 1),
            'r' => ('\r', 1),
            't' => ('\t', 1),
            'Z' => ('\x1a', 1),
            other => (other, other.len_utf8()),
        };
        text.push(found);
        rest = &escaped[length..];
    }
}
