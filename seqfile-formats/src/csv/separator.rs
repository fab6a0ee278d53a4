//! The separator that a file's first line shows.

use super::SEPARATORS;

/// The separator that a line such as `sep=;` names, as spreadsheets write it.
pub(super) fn named_by(line: &[u8]) -> Option<u8> {
    let line = line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line);
    match line.split_at_checked(4)? {
        (word, &[separator]) if word.eq_ignore_ascii_case(b"sep=") && separator != b'"' => Some(separator),
        _ => None,
    }
}

/// The one common separator that stands outside the quotes of the first row, unless the second belies it.
pub(super) fn shown_by<'a>(mut rows: impl Iterator<Item = &'a [u8]>) -> Option<u8> {
    let first = rows.next()?;
    let second = rows.next();
    let mut present = SEPARATORS.iter().map(|(byte, ..)| *byte).filter(|&byte| count(first, byte) > 0);
    let only = present.next().filter(|_| present.next().is_none())?;
    let runs_on = |row: &[u8]| memchr::memchr_iter(b'"', row).count() % 2 == 1;
    second.is_none_or(|row| count(row, only) == count(first, only) || runs_on(row)).then_some(only)
}

fn count(row: &[u8], separator: u8) -> usize {
    let outside_quotes = row.split(|&byte| byte == b'"').step_by(2);
    outside_quotes.flatten().filter(|&&byte| byte == separator).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_separator_is_shown_only_if_there_is_no_doubt() {
        let shown = |text: &str| shown_by(text.lines().map(str::as_bytes));
        assert_eq!(shown("a;b\n1,5;2"), Some(b';'));
        assert_eq!(shown("\"a,b\"\t\"c\""), Some(b'\t'));
        assert_eq!([shown("a;b,c\n1;2,3"), shown("a|b\n1"), shown("\"a;b\"\n1;2")], [None; 3]);
        assert_eq!(
            [named_by(b"sep=;"), named_by(b"\"SEP=|\""), named_by(b"sep=ab")],
            [Some(b';'), Some(b'|'), None]
        );
    }

    #[test]
    fn any_cells_in_quotes_leave_the_separator_plain() {
        let mut random = fastrand::Rng::with_seed(29);
        for (separator, ..) in SEPARATORS.into_iter().cycle().take(200) {
            let mut cell = || format!("\"{}\"", random.choice([",", ";", "|", "\t", "\"\"", "a"]).unwrap());
            let rows = [(); 2].map(|()| [cell(), cell(), cell()].join(&char::from(separator).to_string()));
            assert_eq!(shown_by(rows.iter().map(|row| row.as_bytes())), Some(separator));
        }
    }
}
