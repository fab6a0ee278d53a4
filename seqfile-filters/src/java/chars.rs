//! The characters of a pattern, and the escapes that stand for one.

use seqfile_core::{Error, Result};

/// What is left of a pattern.
pub struct Chars(std::iter::Peekable<std::vec::IntoIter<char>>);

impl Chars {
    /// As Java does, this first turns each character between `\Q` and `\E` into an escape.
    pub fn new(pattern: &str) -> Self {
        let mut plain = String::new();
        let mut rest = pattern;
        while let Some((before, after)) = rest.split_once('\\') {
            plain.push_str(before);
            if let Some(quoted) = after.strip_prefix('Q') {
                let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
                plain.extend(quoted.chars().map(hex));
                rest = after;
            } else {
                let (escaped, after) = after.split_at(after.ceil_char_boundary(1));
                plain.extend(["\\", escaped]);
                rest = after;
            }
        }
        Self(plain.chars().chain(rest.chars()).collect::<Vec<_>>().into_iter().peekable())
    }

    pub fn peek(&mut self) -> Option<char> {
        self.0.peek().copied()
    }

    pub fn next(&mut self) -> Option<char> {
        self.0.next()
    }

    /// The next character, which `what` needs to be complete.
    pub fn more(&mut self, what: &str) -> Result<char> {
        self.next().ok_or_else(|| Error::usage(format!("{what} is not complete")))
    }

    pub fn eat(&mut self, wanted: char) -> bool {
        self.0.next_if_eq(&wanted).is_some()
    }

    /// All up to `end`, which is passed over.
    pub fn until(&mut self, end: char) -> Result<String> {
        let text = std::iter::from_fn(|| self.0.next_if(|&next| next != end)).collect();
        if self.eat(end) { Ok(text) } else { Err(Error::usage(format!("a '{end}' is missing"))) }
    }

    /// Passes over what `(?x)` ignores.
    pub fn skip_comments(&mut self) {
        while let Some(skipped) = self.0.next_if(|next| " \t\n\x0b\x0c\r#".contains(*next)) {
            while skipped == '#' && self.0.next_if(|next| !"\n\r".contains(*next)).is_some() {}
        }
    }

    /// Adds digits to `number` for as long as it stays within `most`, and at most `count` of them.
    pub fn extend_number(&mut self, mut number: u32, radix: u32, count: usize, most: u32) -> u32 {
        for _ in 0..count {
            match self.peek().and_then(|digit| digit.to_digit(radix)).map(|digit| number * radix + digit) {
                Some(longer) if longer <= most => number = longer,
                _ => break,
            }
            self.next();
        }
        number
    }

    /// The character that a backslash, `letter` and what follows stand for.
    pub fn escaped(&mut self, letter: char) -> Result<char> {
        let code = match letter {
            'a' => 7,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'e' => 27,
            'c' => u32::from(self.more(r"\c")?) ^ 64,
            '0' if self.peek().is_some_and(|digit| digit.is_digit(8)) => self.extend_number(0, 8, 3, 0o377),
            'x' if self.eat('{') => parse_hex(&self.until('}')?)?,
            'x' => self.hex_digits(2)?,
            'u' => match self.hex_digits(4)? {
                high @ 0xd800..0xdc00 if self.eat('\\') && self.eat('u') => match self.hex_digits(4)? {
                    low @ 0xdc00..0xe000 => 0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff),
                    _ => high,
                },
                code => code,
            },
            _ if letter.is_ascii_alphanumeric() => {
                return Err(Error::usage(format!(r"\{letter} is not supported here")));
            }
            _ => letter.into(),
        };
        char::from_u32(code).ok_or_else(|| Error::usage(format!("U+{code:X} is not a whole character")))
    }

    fn hex_digits(&mut self, count: usize) -> Result<u32> {
        parse_hex(&(0..count).map(|_| self.more("an escape")).collect::<Result<String>>()?)
    }
}

fn parse_hex(digits: &str) -> Result<u32> {
    u32::from_str_radix(digits, 16).map_err(|_| Error::usage(format!("'{digits}' is not a number in hex")))
}

/// The one spelling of a character that means the same everywhere, in both languages.
pub fn hex(character: char) -> String {
    format!(r"\x{{{:X}}}", u32::from(character))
}
