//! An inflater for the very short zlib streams of record-compressed files (RFC 1950 and 1951).
//!
//! General inflaters spend most of such a stream building tables sized for long ones. This one builds a table
//! only as large as the longest code, from only the symbols in use. It takes one well-formed Huffman block and
//! declines everything else, damage included, so the general inflater alone decides what is an error.

use crate::cpu::with_best_instructions;

const MAX_STORED: usize = 512;
const MAX_PLAIN: usize = 4096;
const MAX_BITS: usize = 10;
const TABLE_SIZE: usize = 1 << MAX_BITS;

const END_OF_BLOCK: usize = 256;
/// Stands where no code leads; it is neither a length nor a distance.
const NO_SYMBOL: u16 = 511;

const CODE_LENGTH_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// Each 10-bit number with its bits reversed, as deflate packs its codes.
static REVERSED: [u16; TABLE_SIZE] = {
    let mut table = [0; TABLE_SIZE];
    let mut code = 0;
    while code < TABLE_SIZE {
        table[code] = (code as u16).reverse_bits() >> (16 - MAX_BITS);
        code += 1;
    }
    table
};

pub(super) struct ShortZlib(Box<State>);

struct State {
    /// The stream, with room after it so that eight bytes can always be loaded.
    stored: [u8; MAX_STORED + 8],
    plain: [u8; MAX_PLAIN],
    symbols: Symbols,
    fixed: [Table; 2],
    dynamic: [Table; 2],
    code_lengths: Table,
}

impl ShortZlib {
    pub fn new() -> Self {
        let mut symbols = Symbols { by_length: [[0; 512]; 16], counts: [0; 16] };
        let mut fixed = [Table::EMPTY; 2];
        for (range, length) in [(0..144, 8), (144..256, 9), (256..280, 7), (280..288, 8)] {
            range.for_each(|symbol| symbols.add(symbol, length));
        }
        fixed[0].build(&mut symbols);
        (0..32).for_each(|symbol| symbols.add(symbol, 5));
        fixed[1].build(&mut symbols);

        let (stored, plain) = ([0; MAX_STORED + 8], [0; MAX_PLAIN]);
        Self(Box::new(State {
            stored,
            plain,
            symbols,
            fixed,
            dynamic: [Table::EMPTY; 2],
            code_lengths: Table::EMPTY,
        }))
    }

    /// What `stream` holds, or `None` if it is not short, simple and intact.
    pub fn inflate(&mut self, stream: &[u8]) -> Option<&[u8]> {
        let length = with_best_instructions(
            #[inline(always)]
            || self.fill(stream),
        )?;
        Some(&self.0.plain[..length])
    }

    #[inline(always)]
    fn fill(&mut self, stream: &[u8]) -> Option<usize> {
        let state = &mut *self.0;
        let (body, checksum) = stream.split_last_chunk::<4>()?;
        let [0x78, 0x01 | 0x5e | 0x9c | 0xda, body @ ..] = body else { return None };
        state.stored[..MAX_STORED].get_mut(..body.len())?.copy_from_slice(body);

        let mut bits = Bits { bytes: &state.stored, next: 0, buffer: 0, count: 0 };
        bits.refill();
        let tables = match bits.take(3) {
            0b011 => &state.fixed,
            0b101 => {
                read_tables(&mut bits, &mut state.symbols, &mut state.code_lengths, &mut state.dynamic)?;
                &state.dynamic
            }
            _ => return None,
        };

        let length = read_block(&mut bits, tables, &mut state.plain)?;
        let plain = &state.plain[..length];
        (bits.bytes_used() == body.len() && adler32(plain) == u32::from_be_bytes(*checksum)).then_some(length)
    }
}

/// Past the stream's end it reads leftovers; `bytes_used` then shows that it went too far.
struct Bits<'a> {
    bytes: &'a [u8; MAX_STORED + 8],
    next: usize,
    buffer: u64,
    count: u32,
}

impl Bits<'_> {
    /// Makes at least 56 bits ready.
    #[inline(always)]
    fn refill(&mut self) {
        let word = self.bytes[self.next % MAX_STORED..].first_chunk().expect("the buffer is padded");
        self.buffer |= u64::from_le_bytes(*word) << self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    fn take(&mut self, count: u32) -> usize {
        let bits = self.buffer & ((1 << count) - 1);
        self.buffer >>= count;
        self.count -= count;
        bits as usize
    }

    #[inline(always)]
    fn symbol(&mut self, table: &Table) -> usize {
        let entry = table.entries[self.buffer as usize & table.mask & (TABLE_SIZE - 1)];
        self.take(u32::from(entry & 63));
        usize::from(entry >> 6)
    }

    fn bytes_used(&self) -> usize {
        self.next - self.count as usize / 8
    }
}

/// The symbols of a Huffman code, grouped by the length of their codes. Length 0 means unused.
struct Symbols {
    by_length: [[u16; 512]; 16],
    counts: [usize; 16],
}

impl Symbols {
    #[inline(always)]
    fn add(&mut self, symbol: usize, length: usize) {
        let count = &mut self.counts[length % 16];
        self.by_length[length % 16][*count % 512] = symbol as u16;
        *count += 1;
    }
}

/// Maps the next bits to a symbol and, in the low six bits, the length of its code.
struct Table {
    entries: [u16; TABLE_SIZE],
    mask: usize,
}

impl Table {
    const EMPTY: Self = Self { entries: [0; TABLE_SIZE], mask: 0 };

    /// Takes the symbols, and says whether they make a complete code of at most `MAX_BITS`.
    #[inline(always)]
    fn build(&mut self, symbols: &mut Symbols) -> bool {
        const SMALLEST: usize = 5;

        let counts = std::mem::take(&mut symbols.counts);
        if counts[MAX_BITS + 1..] != [0; 15 - MAX_BITS] {
            return false;
        }

        // Codes are counted left-aligned. Doubling the table repeats the shorter codes' entries.
        let mut code = 0;
        let mut size = 1 << SMALLEST;
        for (length, &count) in counts.iter().enumerate().take(MAX_BITS + 1).skip(1) {
            if length > SMALLEST {
                self.entries.copy_within(..size, size);
                size *= 2;
            }
            for &symbol in &symbols.by_length[length][..count % 512] {
                let mut index = usize::from(REVERSED[code % TABLE_SIZE]);
                while index < size {
                    self.entries[index % TABLE_SIZE] = symbol << 6 | length as u16;
                    index += 1 << length;
                }
                code += TABLE_SIZE >> length;
            }
            if code >= TABLE_SIZE {
                self.mask = size - 1;
                return code == TABLE_SIZE && counts[length + 1..].iter().all(|&count| count == 0);
            }
        }
        false
    }
}

/// Reads the header of a dynamic block into the tables of literals and lengths, and of distances.
#[inline(always)]
fn read_tables(
    bits: &mut Bits<'_>,
    symbols: &mut Symbols,
    code_lengths: &mut Table,
    tables: &mut [Table; 2],
) -> Option<()> {
    let sizes = [bits.take(5) + 257, bits.take(5) + 1];
    let listed = bits.take(4) + 4;
    if sizes[0] > 286 || sizes[1] > 30 {
        return None;
    }

    let mut lengths = [0; 19];
    for group in CODE_LENGTH_ORDER[..listed].chunks(18) {
        bits.refill();
        group.iter().for_each(|&symbol| lengths[symbol] = bits.take(3));
    }
    symbols.counts = [0; 16];
    lengths.iter().enumerate().for_each(|(symbol, &length)| symbols.add(symbol, length));
    code_lengths.build(symbols).then_some(())?;

    for (table, size) in tables.iter_mut().zip(sizes) {
        read_lengths(bits, code_lengths, size, symbols)?;
        // Zlib allows a lone code of one bit, or none, where a block has hardly any matches.
        if symbols.counts[2..] == [0; 14] && size <= 30 {
            (symbols.counts[1]..2).for_each(|_| symbols.add(NO_SYMBOL.into(), 1));
        }
        table.build(symbols).then_some(())?;
    }
    Some(())
}

/// Reads the code lengths of `size` symbols. A repeat that runs on into the next table is declined.
#[inline(always)]
fn read_lengths(bits: &mut Bits<'_>, code_lengths: &Table, size: usize, symbols: &mut Symbols) -> Option<()> {
    let mut symbol = 0;
    let mut previous = None;
    while symbol < size {
        bits.refill();
        let code = bits.symbol(code_lengths);
        if code == 16 {
            let repeats = 3 + bits.take(2);
            let length = previous?;
            (symbol..symbol + repeats).for_each(|symbol| symbols.add(symbol, length));
            symbol += repeats;
            continue;
        }

        // Single lengths and runs of zeros come in no pattern, so they share a path without a branch.
        let (length, least, extra_bits) = LENGTH_CODES[code % 32];
        symbols.add(symbol, length.into());
        symbol += usize::from(least) + bits.take(extra_bits.into());
        previous = Some(length.into());
    }
    (symbol == size).then_some(())
}

/// For each code of a dynamic header but 16: the length, the least number of symbols it covers, and extra bits.
static LENGTH_CODES: [(u8, u8, u8); 32] = {
    let mut codes = [(0, 1, 0); 32];
    let mut length = 0;
    while length < 16 {
        codes[length].0 = length as u8;
        length += 1;
    }
    codes[17] = (0, 3, 3);
    codes[18] = (0, 11, 7);
    codes
};

#[inline(always)]
fn read_block(
    bits: &mut Bits<'_>,
    [literals, distances]: &[Table; 2],
    plain: &mut [u8; MAX_PLAIN],
) -> Option<usize> {
    let mut end = 0;
    'block: while end < MAX_PLAIN - 264 {
        bits.refill();
        let mut symbol = 0;
        for round in 0..5 {
            symbol = bits.symbol(literals);
            if symbol >= END_OF_BLOCK {
                break;
            }
            plain[end] = symbol as u8;
            end += 1;
            if round == 4 {
                continue 'block;
            }
        }

        bits.refill();
        let length = match symbol - END_OF_BLOCK {
            0 => return Some(end),
            code @ 1..9 => code + 2,
            code @ 9..29 => 3 + with_extra_bits(bits, code - 1, 2),
            29 => 258,
            _ => return None,
        };
        let distance = match bits.symbol(distances) {
            code @ 0..4 => code + 1,
            code @ 4..30 => 1 + with_extra_bits(bits, code, 1),
            _ => return None,
        };

        let from = end.checked_sub(distance)?;
        (0..length).for_each(|index| plain[(end + index) % MAX_PLAIN] = plain[(from + index) % MAX_PLAIN]);
        end += length;
    }
    None
}

/// Lengths and distances are floating-point: a code holds an exponent and `mantissa` bits, and more bits follow.
#[inline(always)]
fn with_extra_bits(bits: &mut Bits<'_>, code: usize, mantissa: usize) -> usize {
    let extra = (code >> mantissa) - 1;
    (1 << mantissa | code & ((1 << mantissa) - 1)) << extra | bits.take(extra as u32)
}

/// The sums cannot overflow within `MAX_PLAIN` bytes.
#[inline]
fn adler32(bytes: &[u8]) -> u32 {
    let (low, high) = bytes.iter().fold((1_u32, 0_u32), |(low, high), &byte| {
        let low = low + u32::from(byte);
        (low, high + low)
    });
    (high % 65521) << 16 | (low % 65521)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::bufread::{ZlibDecoder, ZlibEncoder};

    use super::*;

    fn general_inflate(mut stream: &[u8]) -> Option<Vec<u8>> {
        let mut plain = Vec::new();
        ZlibDecoder::new(&mut stream).read_to_end(&mut plain).ok()?;
        stream.is_empty().then_some(plain)
    }

    #[test]
    fn agrees_with_zlib_on_intact_and_damaged_streams() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut short = ShortZlib::new();
        let mut taken = 0;
        for _ in 0..3000 {
            let alphabet = random.u8(1..60);
            let plain: Vec<u8> = (0..random.usize(..500)).map(|_| b'0' + random.u8(..alphabet)).collect();
            let mut stream = Vec::new();
            ZlibEncoder::new(&plain[..], flate2::Compression::new(random.u32(1..10)))
                .read_to_end(&mut stream)
                .unwrap();

            if let Some(inflated) = short.inflate(&stream) {
                assert_eq!(inflated, plain);
                taken += 1;
            }
            for _ in 0..10 {
                let mut damaged = stream.clone();
                damaged[random.usize(..stream.len())] ^= 1 << random.u8(..8);
                if let Some(inflated) = short.inflate(&damaged) {
                    assert_eq!(Some(inflated.to_vec()), general_inflate(&damaged));
                }
            }
        }
        assert!(taken > 2500, "only {taken} streams took the short path");
    }
}
