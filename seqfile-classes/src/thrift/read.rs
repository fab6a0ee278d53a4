//! Values from bytes that are stored, or that a server sends.

use std::io::{self, Read};

use seqfile_core::class::{DataInput, unzigzag};
use seqfile_core::limits::DEFAULT_MAX_SIZE;
use seqfile_core::{Error, Result};

use super::*;
use crate::payload::budget::Budget;

/// The type of a TApplicationException for a method that the server lacks.
const UNKNOWN_METHOD: i64 = 1;

/// Reads the struct that `stored` is, to its last byte.
pub fn read_struct(stored: &[u8], protocol: Protocol) -> Result<Item<&[u8]>> {
    if stored.is_empty() {
        return Ok(Item::Absent);
    }
    let reader = Reader { protocol, budget: Budget::new(stored) };
    DataInput::read_all(stored, |input| reader.item(input, Kind::Struct)).map_err(|error| {
        error.context(if reader.is_compact() { "as compact Thrift" } else { "as binary Thrift" })
    })
}

/// Reads the reply to a call of `method`, and no more.
pub fn read_reply(socket: impl Read, method: &str, protocol: Protocol) -> Result<Reply> {
    let reader = Reader { protocol, budget: Budget::of_size(DEFAULT_MAX_SIZE) };
    let input = &mut Socket(socket);
    let first = input.byte()?;
    let (kind, name) = match (protocol, first) {
        (Protocol::Binary, _) if first == BINARY_START[0] => {
            let [_, _, kind] = input.array()?;
            (kind, reader.bytes(input).and_then(|name| input.array::<4>().map(|_| name))?)
        }
        (Protocol::Compact, COMPACT_START) => {
            let kind = input.byte()? >> 5;
            (kind, input.varint().and_then(|_| reader.bytes(input))?)
        }
        _ => return Ok(Reply::Foreign(first)),
    };
    let body = reader.item(input, Kind::Struct)?;
    Ok(match kind {
        REPLY if name == method.as_bytes() => Reply::Answer(body),
        EXCEPTION if body.field(2).number() == Some(UNKNOWN_METHOD) => Reply::UnknownMethod,
        EXCEPTION => Reply::Refusal(body.field(1).text().into()),
        _ => Reply::Foreign(first),
    })
}

/// Where the bytes come from.
trait Wire {
    type Bytes;

    fn array<const N: usize>(&mut self) -> Result<[u8; N]>;

    /// No length sizes an allocation before its bytes have come.
    fn bytes(&mut self, length: usize) -> Result<Self::Bytes>;

    /// A number of items or bytes, unless it cannot be right.
    fn checked(&self, count: i64) -> Result<usize>;

    fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    fn varint(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Error::corrupt("a varint is too long"))
    }
}

impl<'a> Wire for DataInput<'a> {
    type Bytes = &'a [u8];

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("so many were taken"))
    }

    fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.take(length)
    }

    fn checked(&self, count: i64) -> Result<usize> {
        self.count(count)
    }
}

struct Socket<R>(R);

impl<R: Read> Wire for Socket<R> {
    type Bytes = Vec<u8>;

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(64 << 10));
        if self.0.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(bytes)
    }

    fn checked(&self, count: i64) -> Result<usize> {
        count.try_into().map_err(|_| Error::corrupt(format!("a length is {count}")))
    }
}

struct Reader {
    protocol: Protocol,
    budget: Budget,
}

impl Reader {
    fn is_compact(&self) -> bool {
        self.protocol == Protocol::Compact
    }

    fn kind(&self, code: u8) -> Result<Kind> {
        let found = self.protocol.codes().find(|(_, known)| *known == code);
        found
            .map(|(kind, _)| kind)
            .ok_or_else(|| Error::corrupt(format!("there is no type with the code {code}")))
    }

    fn item<W: Wire>(&self, input: &mut W, kind: Kind) -> Result<Item<W::Bytes>> {
        self.budget.nested(|| {
            Ok(match kind {
                Kind::Bool => Item::Bool(input.byte()? == 1),
                Kind::Int(bits) => Item::Int(bits, self.integer(input, bits)?),
                Kind::Double if self.is_compact() => Item::Double(f64::from_le_bytes(input.array()?)),
                Kind::Double => Item::Double(f64::from_be_bytes(input.array()?)),
                Kind::Bytes => Item::Bytes(self.bytes(input)?),
                Kind::Uuid => Item::Uuid(input.bytes(16)?),
                Kind::List => Item::List(self.list(input)?),
                Kind::Map => Item::Map(self.map(input)?),
                Kind::Struct => Item::Struct(self.fields(input)?),
            })
        })
    }

    fn integer(&self, input: &mut impl Wire, bits: u8) -> Result<i64> {
        let number = match bits {
            8 => i8::from_be_bytes(input.array()?).into(),
            _ if self.is_compact() => unzigzag(input.varint()?),
            16 => i16::from_be_bytes(input.array()?).into(),
            32 => i32::from_be_bytes(input.array()?).into(),
            _ => i64::from_be_bytes(input.array()?),
        };
        let fits = matches!(number >> (bits - 1), 0 | -1);
        if fits { Ok(number) } else { Err(Error::corrupt(format!("{number} is too large for an i{bits}"))) }
    }

    fn count(&self, input: &mut impl Wire) -> Result<usize> {
        let count = if self.is_compact() { input.varint()? as i64 } else { self.integer(input, 32)? };
        input.checked(count)
    }

    fn bytes<W: Wire>(&self, input: &mut W) -> Result<W::Bytes> {
        let length = self.count(input)?;
        input.bytes(length)
    }

    fn list<W: Wire>(&self, input: &mut W) -> Result<Vec<Item<W::Bytes>>> {
        let (code, count) = match input.byte()? {
            code if !self.is_compact() => (code, self.count(input)?),
            head if head >> 4 == LONG_LIST => (head & 0x0f, self.count(input)?),
            head => (head & 0x0f, (head >> 4).into()),
        };
        let kind = self.kind(code)?;
        (0..count).map(|_| self.item(input, kind)).collect()
    }

    fn map<W: Wire>(&self, input: &mut W) -> Result<Vec<Item<W::Bytes>>> {
        let (codes, count) = match self.is_compact() {
            false => (input.array()?, self.count(input)?),
            true => match self.count(input)? {
                0 => return Ok(Vec::new()),
                count => input.byte().map(|codes| ([codes >> 4, codes & 0x0f], count))?,
            },
        };
        (0..count.saturating_mul(2)).map(|place| self.item(input, self.kind(codes[place % 2])?)).collect()
    }

    fn fields<W: Wire>(&self, input: &mut W) -> Result<Vec<(i16, Item<W::Bytes>)>> {
        let mut fields = Vec::new();
        let mut id = 0_i16;
        loop {
            let (step, code) = match input.byte()? {
                STOP => return Ok(fields),
                head if self.is_compact() => (head >> 4, head & 0x0f),
                code => (0, code),
            };
            let kind = self.kind(code)?;
            id = if step == 0 { self.integer(input, 16)? as i16 } else { id.wrapping_add(step.into()) };
            let item = match kind {
                Kind::Bool if self.is_compact() => {
                    self.budget.nested(|| Ok(Item::Bool(code == COMPACT_TRUE)))?
                }
                _ => self.item(input, kind)?,
            };
            fields.push((id, item));
        }
    }
}

#[cfg(test)]
mod tests {
    use prost::encoding::encode_varint;

    use super::*;

    /// A random struct of integers, lists of booleans and structs, in both protocols.
    fn random_struct(
        random: &mut fastrand::Rng,
        depth: usize,
        outs: &mut [Vec<u8>; 2],
    ) -> Item<&'static [u8]> {
        let zigzag = |number: i64| ((number << 1) ^ (number >> 63)) as u64;
        let mut fields = Vec::new();
        for _ in 0..random.usize(..5) {
            let id = random.i16(..);
            let choice = random.usize(..if depth == 0 { 2 } else { 3 });
            let [binary, compact] = &mut *outs;
            binary.push([10, 15, 12][choice]);
            binary.extend(id.to_be_bytes());
            compact.push([6, 9, 12][choice]);
            encode_varint(zigzag(id.into()), compact);

            let item = match choice {
                0 => {
                    let number = random.i64(..) >> random.u32(..64);
                    binary.extend(number.to_be_bytes());
                    encode_varint(zigzag(number), compact);
                    Item::Int(64, number)
                }
                1 => {
                    let flags: Vec<_> = (0..random.u8(..30)).map(|_| random.u8(..2)).collect();
                    binary.extend([2, 0, 0, 0, flags.len() as u8].iter().chain(&flags));
                    compact.extend(
                        [0xf1, flags.len() as u8].into_iter().chain(flags.iter().map(|flag| 2 - flag)),
                    );
                    Item::List(flags.iter().map(|&flag| Item::Bool(flag == 1)).collect())
                }
                _ => random_struct(random, depth - 1, outs),
            };
            fields.push((id, item));
        }
        outs.iter_mut().for_each(|out| out.push(STOP));
        Item::Struct(fields)
    }

    #[test]
    fn random_structs_read_back_in_both_protocols() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut outs = [Vec::new(), Vec::new()];
            let item = random_struct(&mut random, 4, &mut outs);
            for (bytes, protocol) in outs.iter().zip([Protocol::Binary, Protocol::Compact]) {
                assert_eq!(read_struct(bytes, protocol).unwrap(), item);
                assert!(
                    bytes.len() == 1
                        || read_struct(&bytes[..random.usize(1..bytes.len())], protocol).is_err()
                );
            }
        }
    }

    #[test]
    fn depth_and_counts_are_bounded() {
        let message = |bytes: &[u8], protocol| read_struct(bytes, protocol).unwrap_err().to_string();
        assert!(message(&[0x1c; 500], Protocol::Compact).contains("100 levels"));
        assert!(message(b"\x0f\0\x01\x0c\x7f\xff\xff\xff\0", Protocol::Binary).contains("with 1 byte left"));
        assert!(message(b"\x14\xff\xff\x7f\0", Protocol::Compact).contains("too large for an i16"));
    }

    #[test]
    fn a_call_that_is_sent_back_reads_as_it_was_and_no_part_of_it_does() {
        let cell =
            Item::of([Item::of_bytes([0, 0xff]), Item::i64(i64::MIN), Item::Double(0.1), Item::Bool(true)]);
        let map = Item::Map(vec![Item::of_bytes("é"), Item::List(vec![Item::i32(-2); 20])]);
        let sent = Item::of([Item::Bool(false), Item::List(vec![cell]), map, Item::i16(-1)]);
        assert_eq!(call("get", &sent, Protocol::Binary)[..15], *b"\x80\x01\0\x01\0\0\0\x03get\0\0\0\0");

        for (protocol, place, kind) in [(Protocol::Binary, 3, REPLY), (Protocol::Compact, 1, REPLY << 5 | 1)]
        {
            let mut bytes = call("get", &sent, protocol);
            assert!(bytes.len() <= 15 + sent.size());
            bytes[place] = kind;
            assert!(
                matches!(read_reply(&bytes[..], "get", protocol), Ok(Reply::Answer(read)) if read == sent)
            );
            assert!(matches!(read_reply(&bytes[..], "put", protocol), Ok(Reply::Foreign(_))));
            assert!((0..bytes.len()).all(|length| read_reply(&bytes[..length], "get", protocol).is_err()));
        }
    }
}
