//! Reading a `.bz2` file from the middle.
//!
//! Its blocks are independent, and each starts with a 48-bit mark at any bit. A block is decompressed by
//! wrapping it as a stream of its own.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use seqfile_core::storage::Input;
use seqfile_core::{Codec, Error, ErrorKind, Result, Split};

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: u64 = 48;
/// The format bounds a block, both as stored and after its runs are expanded.
const MAX_STORED_SIZE: u64 = 2 << 20;
const MAX_PLAIN_SIZE: usize = 64 << 20;

/// The plain bytes of the blocks whose marks begin in a split, and then of the blocks after them.
pub(super) struct SplitBlocks {
    input: Input,
    codec: Codec,
    split: Split,
    starts_file: bool,
    /// The bit offset of the next block's mark.
    next: Option<u64>,
    plain: Cursor<Vec<u8>>,
    produced: u64,
    /// Set to the plain size of the split's own blocks, once a later block is reached.
    end: Arc<AtomicU64>,
}

impl SplitBlocks {
    pub fn new(input: Input, split: Split, codec: &Codec, end: Arc<AtomicU64>) -> Result<Self> {
        let mut input = input.into_seekable()?;
        let first_of_file = first_block_of_stream(&mut input, 0)?;
        let next =
            find_block(&mut input, split.start().saturating_mul(8))?.filter(|bit| bit / 8 < split.end());
        let starts_file = next == first_of_file;
        Ok(Self {
            input,
            codec: codec.clone(),
            split,
            starts_file,
            next,
            plain: Cursor::default(),
            produced: 0,
            end,
        })
    }

    /// Whether the first block is the file's first.
    pub fn starts_file(&self) -> bool {
        self.starts_file
    }

    fn decompress_block(&mut self, start: u64) -> Result<()> {
        let truncated =
            || Error::new(ErrorKind::Truncated, "the bzip2 file is truncated or damaged inside a block");
        let (end, end_mark) = find_mark(&mut self.input, start + MARK_BITS)?.ok_or_else(truncated)?;
        if !(MARK_BITS + 32..MAX_STORED_SIZE * 8).contains(&(end - start)) {
            return Err(truncated());
        }

        self.input.seek_to(start / 8)?;
        let bytes = self.input.peek((end / 8 - start / 8) as usize + 2)?;
        let shift = |pair: &[u8]| (u16::from_be_bytes([pair[0], pair[1]]) >> (8 - start % 8)) as u8;
        let mut stream: Vec<u8> = b"BZh9".iter().copied().chain(bytes.windows(2).map(shift)).collect();

        // The stream's checksum is that of its only block, which follows the block's mark.
        let whole_bytes = 4 + (end - start) as usize / 8;
        let spare_bits = (end - start) % 8;
        let checksum = stream.get(10..).and_then(<[u8]>::first_chunk).ok_or_else(truncated)?;
        let last_bits = u128::from(*stream.get(whole_bytes).ok_or_else(truncated)?) >> (8 - spare_bits);
        let tail = last_bits << 80 | u128::from(END_MARK) << 32 | u128::from(u32::from_be_bytes(*checksum));
        stream.truncate(whole_bytes);
        stream.extend(&(tail << (48 - spare_bits)).to_be_bytes()[..10 + usize::from(spare_bits > 0)]);

        if start / 8 >= self.split.end() {
            self.end.fetch_min(self.produced, Ordering::Relaxed);
        }
        self.plain = Cursor::new(self.codec.decompress(&stream, MAX_PLAIN_SIZE)?);
        self.produced += self.plain.get_ref().len() as u64;
        self.next = if end_mark == END_MARK {
            first_block_of_stream(&mut self.input, after_stream(end))?
        } else {
            Some(end)
        };
        Ok(())
    }
}

impl Read for SplitBlocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let (true, Some(start)) = (self.plain.fill_buf()?.is_empty(), self.next) {
            self.decompress_block(start).map_err(|error| error.at_offset(start / 8))?;
        }
        self.plain.read(buffer)
    }
}

/// The offset of the byte after the stream whose end mark, and then checksum, is at `bit`.
fn after_stream(bit: u64) -> u64 {
    (bit + MARK_BITS + 32).div_ceil(8)
}

/// The first block of the streams from `offset` on. It does not search, which would pass over a damaged mark.
fn first_block_of_stream(input: &mut Input, mut offset: u64) -> Result<Option<u64>> {
    loop {
        input.seek_to(offset)?;
        let name = input.name().to_owned();
        let bit = (offset + 4) * 8;
        match input.peek(10)? {
            [] if offset > 0 => return Ok(None),
            [b'B', b'Z', b'h', _, mark @ ..] if mark == &BLOCK_MARK.to_be_bytes()[2..] => {
                return Ok(Some(bit));
            }
            [b'B', b'Z', b'h', _, mark @ ..] if mark == &END_MARK.to_be_bytes()[2..] => {
                offset = after_stream(bit)
            }
            _ => {
                return Err(Error::corrupt("no intact bzip2 stream starts here")
                    .in_file(name)
                    .at_offset(offset));
            }
        }
    }
}

fn find_block(input: &mut Input, mut from: u64) -> Result<Option<u64>> {
    loop {
        match find_mark(input, from)? {
            Some((bit, END_MARK)) => from = bit + MARK_BITS,
            found => return Ok(found.map(|(bit, _)| bit)),
        }
    }
}

/// The bit offset and the kind of the first mark that begins at bit `from` or later.
fn find_mark(input: &mut Input, from: u64) -> Result<Option<(u64, u64)>> {
    input.seek_to(from / 8)?;
    let mut recent = 0_u64;
    let mut end = from / 8 * 8;
    while let bytes @ [_, ..] = input.fill_buf()? {
        for &byte in bytes {
            (recent, end) = (recent << 8 | u64::from(byte), end + 8);
            for back in (0..8).rev() {
                let mark = recent >> back & ((1 << MARK_BITS) - 1);
                if (mark == BLOCK_MARK || mark == END_MARK) && end - back >= from + MARK_BITS {
                    return Ok(Some((end - back - MARK_BITS, mark)));
                }
            }
        }
        let count = bytes.len();
        input.consume(count);
    }
    Ok(None)
}
