//! The structure of a pattern: groups, repetition and anchors.

use seqfile_core::limits::MAX_DEPTH;
use seqfile_core::{Error, Result};

use super::chars::Chars;
use super::sets::{self, Flags, VERTICAL_SPACE};

const LINE_END: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const NOT_INSIDE_CRLF: &str = r"(?!(?<=\r)\n)";

/// Spells a Java pattern in the syntax of `fancy-regex`, and of `regex` where that is enough.
pub fn translate(pattern: &str, is_whole: bool) -> Result<String> {
    let mut translator =
        Translator { chars: Chars::new(pattern), flags: Flags::default(), groups: Vec::new(), is_whole };
    let rust = translator.alternatives(0)?;
    if translator.chars.eat(')') {
        return Err(Error::usage("a ')' closes no group"));
    }
    Ok(if is_whole { format!(r"\A(?:{rust})\z") } else { rust })
}

struct Translator {
    chars: Chars,
    flags: Flags,
    /// The name of each capturing group so far, or an empty one.
    groups: Vec<String>,
    is_whole: bool,
}

impl Translator {
    fn peek(&mut self) -> Option<char> {
        if self.flags.has_comments {
            self.chars.skip_comments();
        }
        self.chars.peek()
    }

    /// All up to the end of the group or of the pattern.
    fn alternatives(&mut self, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(Error::usage("its groups nest too deeply"));
        }

        let mut rust = String::new();
        while let Some(next) = self.peek().filter(|&next| next != ')') {
            self.chars.next();
            let atom = match next {
                '|' => {
                    rust.push('|');
                    continue;
                }
                '(' => match self.group(depth)? {
                    Some(group) => group,
                    None => continue,
                },
                '*' | '+' | '?' | '{' => {
                    return Err(Error::usage(format!("there is nothing for '{next}' to repeat")));
                }
                '[' => sets::bracketed(&mut self.chars, self.flags, 0)?,
                '.' if self.flags.dot_is_all => "(?s:.)".into(),
                '.' => format!("[^{}]", self.line_ends()),
                '^' => self.line_start(),
                // Here only the very end will do, and without look-ahead the pattern runs in linear time.
                '$' if self.is_whole && depth == 0 && matches!(self.peek(), None | Some('|')) => r"\z".into(),
                '$' => self.line_end(self.flags.multiline),
                '\\' => self.escape()?,
                _ => sets::range(next, next, self.flags),
            };
            rust += &self.repeated(atom)?;
        }
        Ok(rust)
    }

    /// What follows a `(`; nothing if it only sets flags.
    fn group(&mut self, depth: usize) -> Result<Option<String>> {
        let outer_flags = self.flags;
        let mut capture = |name: String| {
            self.groups.push(name);
            ""
        };
        let kind = match () {
            () if !self.chars.eat('?') => capture(String::new()),
            () if self.chars.eat('=') => "?=",
            () if self.chars.eat('!') => "?!",
            () if self.chars.eat('>') => "?>",
            () if self.chars.eat('<') => match () {
                () if self.chars.eat('=') => "?<=",
                () if self.chars.eat('!') => "?<!",
                () => capture(self.chars.until('>')?),
            },
            () if self.set_flags()? == ':' => "?:",
            () => return Ok(None),
        };

        let inside = self.alternatives(depth + 1)?;
        self.chars.more("a group")?;
        self.flags = outer_flags;
        Ok(Some(format!("({kind}{inside})")))
    }

    /// Reads flags such as `i-s`, and gives the `:` or `)` after them.
    fn set_flags(&mut self) -> Result<char> {
        let flags = &mut self.flags;
        let mut is_on = true;
        loop {
            match self.chars.more("a group")? {
                end @ (':' | ')') => return Ok(end),
                '-' if is_on => is_on = false,
                'i' => flags.ignores_case = is_on,
                'u' => flags.unicode_case = is_on,
                'U' => (flags.unicode_classes, flags.unicode_case) = (is_on, is_on),
                's' => flags.dot_is_all = is_on,
                'm' => flags.multiline = is_on,
                'd' => flags.unix_lines = is_on,
                'x' => flags.has_comments = is_on,
                other => return Err(Error::usage(format!("(?{other} is not supported"))),
            }
        }
    }

    /// `atom` with the quantifier that follows it, if one does.
    fn repeated(&mut self, atom: String) -> Result<String> {
        let Some(start @ ('*' | '+' | '?' | '{')) = self.peek() else { return Ok(atom) };
        self.chars.next();
        let quantifier = if start == '{' { bounds(&self.chars.until('}')?)? } else { start.into() };

        let greedy = format!("(?:{atom}){quantifier}");
        Ok(match self.peek() {
            _ if self.chars.eat('?') => greedy + "?",
            _ if self.chars.eat('+') => format!("(?>{greedy})"),
            _ => greedy,
        })
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<String> {
        Ok(match self.chars.more("an escape")? {
            'A' | 'G' => r"\A".into(),
            'z' => r"\z".into(),
            'Z' => self.line_end(false),
            'R' => format!(r"(?:\r\n|[{VERTICAL_SPACE}])"),
            edge @ ('b' | 'B') if self.flags.unicode_classes => format!(r"\{edge}"),
            edge @ ('b' | 'B') => {
                let word = r"[\p{L}\d_\p{Mn}]";
                let (after_word, after_other) = if edge == 'b' { ('!', '=') } else { ('=', '!') };
                format!("(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))")
            }
            digit @ '1'..='9' => {
                let number = self.chars.extend_number(
                    u32::from(digit) - u32::from('0'),
                    10,
                    4,
                    self.groups.len() as u32,
                );
                self.back_reference(number as usize)?
            }
            'k' if self.chars.eat('<') => {
                let name = self.chars.until('>')?;
                let place = self.groups.iter().position(|group| *group == name);
                self.back_reference(
                    1 + place.ok_or_else(|| Error::usage(format!("no group is named '{name}'")))?,
                )?
            }
            letter => match sets::escaped(letter, &mut self.chars, self.flags)? {
                Some(set) => set,
                None => self.chars.escaped(letter).map(|one| sets::range(one, one, self.flags))?,
            },
        })
    }

    fn back_reference(&self, number: usize) -> Result<String> {
        match self.flags {
            Flags { ignores_case: false, .. } => Ok(format!(r"(?:\{number})")),
            Flags { unicode_case: true, .. } => Ok(format!(r"(?i:\{number})")),
            _ => {
                Err(Error::usage("a back reference cannot ignore the case of ASCII alone").hint("use (?iu)"))
            }
        }
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_END }
    }

    fn line_start(&self) -> String {
        match self.flags {
            Flags { multiline: false, .. } => r"\A".into(),
            Flags { unix_lines: true, .. } => r"(?:(?<![^\n])(?!\z))".into(),
            _ => format!(r"(?:(?<![^{LINE_END}]){NOT_INSIDE_CRLF}(?!\z))"),
        }
    }

    fn line_end(&self, is_multiline: bool) -> String {
        match (is_multiline, self.flags.unix_lines) {
            (true, true) => r"(?![^\n])".into(),
            (false, true) => r"(?=\n?\z)".into(),
            (true, false) => format!("(?:(?![^{LINE_END}]){NOT_INSIDE_CRLF})"),
            (false, false) => format!(r"(?:(?=(?:\r\n|[{LINE_END}])?\z){NOT_INSIDE_CRLF})"),
        }
    }
}

/// The quantifier with `inside` between its braces.
fn bounds(inside: &str) -> Result<String> {
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    match (least.parse::<u32>(), most.parse::<u32>()) {
        (Ok(least), Ok(most)) if least <= most => Ok(format!("{{{least},{most}}}")),
        (Ok(_), _) if most.is_empty() => Ok(format!("{{{inside}}}")),
        _ => Err(Error::usage(format!("{{{inside}}} is not a number of repeats"))),
    }
}
