//! The delimiters, the escape and the null of Hive's text.

use std::borrow::Cow;

use seqfile_core::{Error, Result};

const DELIMITERS: [u8; 24] =
    [1, 2, 3, 4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29];

/// The settings of a table's `ROW FORMAT DELIMITED`.
#[derive(Debug, Clone)]
pub struct Dialect {
    delimiters: [u8; 24],
    /// The byte that makes the next one text.
    pub escape: Option<u8>,
    /// The text that stands for null.
    pub null: Vec<u8>,
    /// What stands between a row's fields, if it is more than one byte.
    pub long_delimiter: Option<Vec<u8>>,
    /// Whether the last field, of a row or a struct, keeps its delimiters.
    pub last_takes_rest: bool,
    /// For each byte, whether it must be escaped.
    is_special: [bool; 256],
    has_printable_delimiter: bool,
}

impl Dialect {
    pub(super) fn new(
        first_delimiters: [Option<u8>; 3],
        escape: Option<u8>,
        null: Option<Vec<u8>>,
    ) -> Result<Self> {
        let mut delimiters = DELIMITERS;
        delimiters
            .iter_mut()
            .zip(first_delimiters)
            .for_each(|(delimiter, chosen)| *delimiter = chosen.unwrap_or(*delimiter));
        if escape.is_some_and(|escape| delimiters.contains(&escape)) {
            return Err(Error::usage("the escape byte is also a delimiter"));
        }

        let mut is_special = [false; 256];
        let escaped = escape.into_iter().flat_map(|escape| [escape, b'\n', b'\r']);
        delimiters.into_iter().chain(escaped).for_each(|byte| is_special[usize::from(byte)] = true);
        Ok(Self {
            delimiters,
            escape,
            null: null.unwrap_or_else(|| br"\N".to_vec()),
            is_special,
            has_printable_delimiter: delimiters.into_iter().any(is_printable),
            long_delimiter: None,
            last_takes_rest: false,
        })
    }

    /// The delimiter between the fields of a row, at level 0, or between the parts of something nested.
    pub fn delimiter(&self, level: usize) -> Result<u8> {
        self.delimiters
            .get(level)
            .copied()
            .ok_or_else(|| Error::value("Hive text has no delimiter for so deep a nesting"))
    }

    /// The pieces of `text` between the delimiters that are not escaped.
    pub(super) fn split<'a>(
        &self,
        text: &'a [u8],
        delimiter: u8,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut rest = Some(text);
        let escape = self.escape.unwrap_or(delimiter);
        std::iter::from_fn(move || {
            let text = rest.take()?;
            let mut from = 0;
            while let Some(at) = text.get(from..).and_then(|tail| memchr::memchr2(delimiter, escape, tail)) {
                if text[from + at] == delimiter {
                    rest = Some(&text[from + at + 1..]);
                    return Some(&text[..from + at]);
                }
                from += at + 2;
            }
            Some(text)
        })
    }

    /// The fields of a row, or at a deeper `level` of a struct, that should have `width` of them.
    pub fn fields<'a>(&self, text: &'a [u8], level: usize, width: usize) -> Result<Vec<&'a [u8]>> {
        let mut fields = Vec::with_capacity(width);
        match self.long_delimiter.as_ref().filter(|_| level == 0) {
            Some(delimiter) => {
                let mut start = 0;
                for end in memchr::memmem::find_iter(text, delimiter).chain([text.len()]) {
                    fields.push(&text[start..end]);
                    start = end + delimiter.len();
                }
            }
            None => fields.extend(self.split(text, self.delimiter(level)?)),
        }
        if self.last_takes_rest && fields.len() > width {
            fields.truncate(width - 1);
            fields.push(&text[fields.iter().map(|field| field.len() + 1).sum()..]);
        }
        Ok(fields)
    }

    /// Whether `text` must be escaped.
    #[inline]
    pub fn has_special(&self, text: &[u8]) -> bool {
        // Comparing, which vector instructions do, clears most text without a look at the table.
        let escape = self.escape.unwrap_or(0);
        let is_doubtful =
            text.iter().fold(false, |found, &byte| found | !is_printable(byte) | (byte == escape));
        (is_doubtful || self.has_printable_delimiter)
            && text.iter().any(|&byte| self.is_special[usize::from(byte)])
    }

    /// All that decides how the bytes read.
    pub(super) fn describe(&self) -> String {
        format!(
            "{:?}",
            (&self.delimiters[..3], self.escape, &self.null, &self.long_delimiter, self.last_takes_rest)
        )
    }

    pub(super) fn unescape<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(escape) = self.escape.filter(|escape| text.contains(escape)) else { return text.into() };
        let mut bytes = text.iter().copied();
        let mut plain = Vec::with_capacity(text.len());
        while let Some(byte) = bytes.next() {
            plain.push(match (byte == escape).then(|| bytes.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                escaped => escaped.unwrap_or(byte),
            });
        }
        plain.into()
    }

    /// Escapes `out[start..]` in place.
    #[inline]
    pub fn escape(&self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let Some(first) = out[start..].iter().position(|&byte| self.is_special[usize::from(byte)]) else {
            return Ok(());
        };
        let escape =
            self.escape.ok_or_else(|| Error::value("the text holds a delimiter").suggest("set {escape}"))?;
        for byte in out.split_off(start + first) {
            match byte {
                b'\n' => out.extend([escape, b'n']),
                b'\r' => out.extend([escape, b'r']),
                _ if self.is_special[usize::from(byte)] => out.extend([escape, byte]),
                _ => out.push(byte),
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_printable(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_just_the_bytes_in_its_table() {
        for (delimiter, escape) in
            [(None, None), (None, Some(b'\\')), (Some(b','), None), (Some(0xfe), Some(b'~'))]
        {
            let dialect = Dialect::new([delimiter, None, None], escape, None).unwrap();
            for byte in 0..=255 {
                assert_eq!(dialect.has_special(&[b'a', byte, b'b']), dialect.is_special[usize::from(byte)]);
            }
        }
    }
}
