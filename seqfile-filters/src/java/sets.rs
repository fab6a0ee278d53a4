//! Sets of characters: `[…]`, `\w`, `\p{…}`, and a letter in both its cases.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use seqfile_core::limits::MAX_DEPTH;
use seqfile_core::{Error, Result};

use super::chars::{Chars, hex};

/// Java's inline flags.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignores_case: bool,
    pub unicode_case: bool,
    pub unicode_classes: bool,
    pub dot_is_all: bool,
    pub multiline: bool,
    pub unix_lines: bool,
    pub has_comments: bool,
}

/// Each POSIX class by its name: what it holds, and what it holds under `(?U)`.
const POSIX: [(&str, &str, &str); 13] = [
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", "[:ascii:]", "[:ascii:]"),
    ("Alpha", "[:alpha:]", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "[:alnum:]", r"\p{Alphabetic}\d"),
    ("Punct", "[:punct:]", r"\p{P}"),
    ("Graph", "[:graph:]", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", "[:print:]", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", "[:blank:]", r"\t\p{Zs}"),
    ("Cntrl", "[:cntrl:]", r"\p{Cc}"),
    ("XDigit", "[:xdigit:]", r"\d\p{Hex_Digit}"),
    ("Space", "[:space:]", r"\s"),
];

pub const VERTICAL_SPACE: &str = r"\n-\r\x{85}\x{2028}\x{2029}";

/// The characters from `first` to `last`, in every letter case that counts.
pub fn range(first: char, last: char, flags: Flags) -> String {
    let set_of = |ranges: &[(char, char)]| {
        ClassUnicode::new(ranges.iter().map(|&(a, b)| ClassUnicodeRange::new(a, b)))
    };
    let mut set = set_of(&[(first, last)]);

    if flags.ignores_case {
        let ascii = set_of(&[('\0', '\x7f')]);
        let mut others = set.clone();
        if flags.unicode_case {
            others.case_fold_simple();
        } else {
            others.intersect(&ascii);
            others.case_fold_simple();
            others.intersect(&ascii);
        }
        set.union(&others);
    }

    // Java goes through upper and then lower case, which joins the Turkish letters to `i`.
    let turkish = set_of(&[('I', 'I'), ('i', 'i'), ('İ', 'ı')]);
    let mut common = turkish.clone();
    common.intersect(&set);
    if flags.ignores_case && flags.unicode_case && !common.ranges().is_empty() {
        set.union(&turkish);
    }
    format!(
        "[{}]",
        set.iter().map(|range| format!("{}-{}", hex(range.start()), hex(range.end()))).collect::<String>()
    )
}

/// The set that a backslash and `letter` stand for, if they stand for one.
pub fn escaped(letter: char, chars: &mut Chars, flags: Flags) -> Result<Option<String>> {
    let members = match letter.to_ascii_lowercase() {
        class @ ('d' | 's' | 'w') if flags.unicode_classes => format!(r"\{class}"),
        'd' => "0-9".into(),
        's' => "[:space:]".into(),
        'w' => "[:word:]".into(),
        'h' => r"\t\p{Zs}\x{180E}".into(),
        'v' => VERTICAL_SPACE.into(),
        'p' if chars.eat('{') => property(&chars.until('}')?, flags)?,
        'p' => property(&chars.more(r"\p")?.to_string(), flags)?,
        _ => return Ok(None),
    };
    Ok(Some(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
}

fn property(name: &str, flags: Flags) -> Result<String> {
    let (bare, is_unicode) =
        name.strip_prefix("Is").map_or((name, flags.unicode_classes), |bare| (bare, true));
    let (bare, is_unicode) = match (bare.to_ascii_lowercase().as_str(), name) {
        (_, "javaLowerCase") => ("Lower", true),
        (_, "javaUpperCase") => ("Upper", true),
        (_, "javaAlphabetic") => ("Alpha", true),
        (_, "javaDigit") => ("Digit", true),
        (_, "javaLetter") => ("L", true),
        (_, "javaLetterOrDigit" | "LD") => return Ok(r"\p{L}\d".into()),
        ("lowercase", _) if bare != name => ("Lower", true),
        ("uppercase", _) if bare != name => ("Upper", true),
        ("hex_digit" | "hexdigit", _) if bare != name => ("XDigit", true),
        _ => (bare.trim_start_matches("gc=").trim_start_matches("general_category="), is_unicode),
    };

    let is_category = bare.len() <= 2 && bare.starts_with(|first: char| first.is_ascii_uppercase());
    let is_script = bare.starts_with("sc=") || bare.starts_with("script=");
    let rust = format!(r"\p{{{bare}}}");
    match (POSIX.iter().find(|(posix, ..)| *posix == bare), bare) {
        (_, "Lower" | "Upper") if flags.ignores_case => {
            Ok(if is_unicode { r"\p{Cased}" } else { "[:alpha:]" }.into())
        }
        (_, "Ll" | "Lu" | "Lt") if flags.ignores_case => Ok(r"\p{LC}".into()),
        (Some(&(_, ascii, unicode)), _) => Ok(if is_unicode { unicode } else { ascii }.into()),
        _ if (is_category || is_script || name.starts_with("Is")) && regex_syntax::parse(&rust).is_ok() => {
            Ok(rust)
        }
        _ => Err(Error::usage(format!(r"\p{{{name}}} is not supported")).hint("spell it as ranges in […]")),
    }
}

/// What follows a `[`, up to its `]`.
pub fn bracketed(chars: &mut Chars, flags: Flags, depth: usize) -> Result<String> {
    if depth > MAX_DEPTH {
        return Err(Error::usage("its brackets nest too deeply"));
    }
    let negation = if chars.eat('^') { "^" } else { "" };
    let mut operands = Vec::new();
    let mut members = String::new();

    loop {
        if flags.has_comments {
            chars.skip_comments();
        }
        let first = match chars.more("a […]")? {
            ']' if !members.is_empty() || !operands.is_empty() => break,
            '[' => {
                members += &bracketed(chars, flags, depth + 1)?;
                continue;
            }
            '&' if chars.eat('&') => {
                operands.push(std::mem::take(&mut members));
                continue;
            }
            '\\' => {
                let letter = chars.more("an escape")?;
                if let Some(set) = escaped(letter, chars, flags)? {
                    members += &set;
                    continue;
                }
                chars.escaped(letter)?
            }
            first => first,
        };
        members += &range_from(first, chars, flags)?;
    }

    operands.push(members);
    operands.retain(|operand| !operand.is_empty());
    Ok(format!("[{negation}{}]", operands.join("&&")))
}

/// A character in brackets, with the rest of its range if it starts one.
fn range_from(first: char, chars: &mut Chars, flags: Flags) -> Result<String> {
    if !chars.eat('-') {
        return Ok(range(first, first, flags));
    }
    if matches!(chars.peek(), Some('[' | ']')) {
        return Ok(range(first, first, flags) + r"\-");
    }

    let last = match chars.more("a […]")? {
        '\\' => chars.more("an escape").and_then(|letter| chars.escaped(letter))?,
        last => last,
    };
    if last < first {
        return Err(Error::usage(format!("the range {first}-{last} runs backwards")));
    }
    Ok(range(first, last, flags))
}
