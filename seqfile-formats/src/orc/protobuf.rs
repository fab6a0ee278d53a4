//! As much of Protocol Buffers as ORC's footers use.

use nom::Parser;
use nom::bytes::complete::take;
use nom::multi::length_data;
use seqfile_core::Result;
use seqfile_core::class::unzigzag;

use super::{Parsed, damaged, fail};

/// A message whose fields are known to be well formed. They are parsed again at each look-up, which takes no memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Message<'a>(&'a [u8]);

enum Content<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    Fixed,
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut rest = bytes;
        while !rest.is_empty() {
            rest = field(rest).map_err(|_| damaged("a footer does not parse"))?.0;
        }
        Ok(Self(bytes))
    }

    fn contents(self, wanted: u64) -> impl Iterator<Item = Content<'a>> {
        let mut rest = self.0;
        let fields = std::iter::from_fn(move || {
            let found;
            (rest, found) = field(rest).ok()?;
            Some(found)
        });
        fields.filter(move |(id, _)| *id == wanted).map(|(_, content)| content)
    }

    pub fn number(self, id: u64) -> Option<u64> {
        self.numbers(id).last()
    }

    pub fn signed(self, id: u64) -> Option<i64> {
        self.number(id).map(unzigzag)
    }

    /// A repeated number, packed or not.
    pub fn numbers(self, id: u64) -> impl Iterator<Item = u64> {
        self.contents(id).flat_map(|content| {
            let (single, mut packed) = match content {
                Content::Number(number) => (Some(number), &[][..]),
                Content::Bytes(packed) => (None, packed),
                Content::Fixed => (None, &[][..]),
            };
            single.into_iter().chain(std::iter::from_fn(move || {
                let number;
                (packed, number) = varint(packed).ok()?;
                Some(number)
            }))
        })
    }

    pub fn all_bytes(self, id: u64) -> impl Iterator<Item = &'a [u8]> {
        self.contents(id).filter_map(|content| match content {
            Content::Bytes(bytes) => Some(bytes),
            _ => None,
        })
    }

    pub fn bytes(self, id: u64) -> Option<&'a [u8]> {
        self.all_bytes(id).last()
    }

    pub fn text(self, id: u64) -> Option<&'a str> {
        str::from_utf8(self.bytes(id)?).ok()
    }

    pub fn messages(self, id: u64) -> impl Iterator<Item = Result<Self>> {
        self.all_bytes(id).map(Self::parse)
    }

    /// A message that can be done without, if it is there and whole.
    pub fn message(self, id: u64) -> Option<Self> {
        Self::parse(self.bytes(id)?).ok()
    }
}

fn field(input: &[u8]) -> Parsed<'_, (u64, Content<'_>)> {
    let (input, key) = varint(input)?;
    let (input, content) = match key & 7 {
        0 => varint.map(Content::Number).parse(input),
        1 => take(8_usize).map(|_| Content::Fixed).parse(input),
        2 => length_data(varint.map_opt(|length| usize::try_from(length).ok()))
            .map(Content::Bytes)
            .parse(input),
        5 => take(4_usize).map(|_| Content::Fixed).parse(input),
        _ => fail(),
    }?;
    Ok((input, (key >> 3, content)))
}

/// Seven bits a byte, the lowest first.
#[inline]
pub(super) fn varint(input: &[u8]) -> Parsed<'_, u64> {
    let mut number = 0;
    for (index, &byte) in input.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((&input[index + 1..], number));
        }
    }
    fail()
}
