//! Short runs of bytes that are read without a branch on their length.

use std::ops::Range;

/// The most bytes that are copied at a fixed size.
const SHORT: usize = 32;

/// Some bytes of a buffer, which still see those after them.
///
/// The lengths of cells come in no pattern, and a wrong guess at one costs more than the work on the cell. So a fixed
/// number of bytes is taken, and the excess is dropped.
#[derive(Debug, Clone, Copy)]
pub struct Excerpt<'a> {
    /// From its first byte to the end of the buffer.
    rest: &'a [u8],
    length: usize,
}

impl<'a> Excerpt<'a> {
    /// The bytes at `range`, if `buffer` has them.
    #[inline(always)]
    pub fn of(buffer: &'a [u8], range: Range<usize>) -> Option<Self> {
        let length = buffer.get(range.clone())?.len();
        Some(Self { rest: &buffer[range.start..], length })
    }

    /// Its bytes.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.length]
    }

    /// How many bytes it has.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Its bytes at `range`, if it has them.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Option<Self> {
        if range.end <= self.length { Self::of(self.rest, range) } else { None }
    }

    /// Its first eight bytes, the first in the lowest place. Past its end they are anything.
    #[inline(always)]
    pub fn word(self) -> u64 {
        match self.rest.first_chunk() {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => last_word(self.rest),
        }
    }

    /// Appends its bytes to `out`.
    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        match self.rest.first_chunk::<SHORT>() {
            Some(bytes) if self.length <= SHORT => {
                let end = out.len() + self.length;
                out.extend_from_slice(bytes);
                out.truncate(end);
            }
            _ => append_long(self.bytes(), out),
        }
    }
}

#[inline(never)]
fn append_long(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(bytes);
}

#[inline(never)]
fn last_word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl<'a> From<&'a [u8]> for Excerpt<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, length: bytes.len() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_gives_its_own_bytes() {
        let buffer = Vec::from_iter(1..80);
        for start in 0..=buffer.len() {
            for end in start..=buffer.len() {
                let excerpt = Excerpt::of(&buffer, start..end).unwrap();
                let mut out = vec![0];
                excerpt.append_to(&mut out);
                assert_eq!(out[1..], buffer[start..end]);

                let known = excerpt.len().min(8);
                assert_eq!(excerpt.word().to_le_bytes()[..known], buffer[start..][..known]);
                assert!(excerpt.part(0..excerpt.len() + 1).is_none());
            }
        }
    }
}
