//! The inside of a block: for keys and for values, a buffer of lengths and a buffer of bytes.

use std::sync::Arc;

use super::frame::StoredBlock;
use crate::class::DataOutput;
use crate::codec::{self, Codec};
use crate::stream::{Batch, Span, Stage};
use crate::{Error, Result, limits, vint};

/// Decompresses the two buffers of one side of a block.
pub(super) struct Unpacker<'a> {
    pub codec: &'a Codec,
    pub limit: usize,
}

impl Unpacker<'_> {
    /// Decompresses `stored` into `bytes` from `start` on, and gives the end.
    fn inflate(&self, stored: &[u8], bytes: &mut Vec<u8>, start: usize) -> Result<usize> {
        self.codec.with_decompressor(|decompressor| {
            codec::decompress_at(decompressor, stored, bytes, start, self.limit)
        })
    }

    /// Decompresses all of a block that has too many records for one batch.
    pub fn crowded(&self, block: &StoredBlock<'_>) -> Result<Crowded> {
        let side = |[lengths, bytes]: [&[u8]; 2]| {
            let lengths = self.codec.decompress(lengths, self.limit)?;
            let bytes = self.codec.decompress(bytes, self.limit)?;
            if self.for_each_place(&lengths, block.count, 0, |_, _| {})? != bytes.len() {
                return Err(mismeasured());
            }
            Ok(Side { lengths: lengths.into(), bytes: bytes.into(), next_length: 0, next_byte: 0 })
        };
        Ok(Crowded { keys: side(block.keys)?, values: side(block.values)?, left: block.count })
    }

    /// Makes a span for each record, with its key's place. Gives the size of all the keys.
    pub fn mark_keys(
        &self,
        block: &StoredBlock<'_>,
        scratch: &mut Vec<u8>,
        spans: &mut Vec<Span>,
    ) -> Result<usize> {
        let end = self.inflate(block.keys[0], scratch, 0)?;
        if block.count > end {
            return Err(miscounted());
        }
        // Empty records take no room in the file, but do in memory.
        if block.count.saturating_mul(size_of::<Span>()) > self.limit.max(limits::DEFAULT_MAX_SIZE) {
            return Err(limits::too_large("the block", self.limit));
        }

        spans.clear();
        limits::reserve(spans, block.count)?;
        self.for_each_place(&scratch[..end], block.count, 0, |index, key| {
            spans.push(Span { key, value: [0; 2], distance: 0, index });
        })
    }

    /// Decompresses the keys to the start of `bytes`; their lengths added up to `size`.
    pub fn keys(&self, block: &StoredBlock<'_>, bytes: &mut Vec<u8>, size: usize) -> Result<()> {
        if self.inflate(block.keys[1], bytes, 0)? == size { Ok(()) } else { Err(mismeasured()) }
    }

    /// Decompresses the values into `bytes` from `start` on, sets their places in the spans that are left,
    /// and gives the end.
    pub fn values(
        &self,
        block: &StoredBlock<'_>,
        bytes: &mut Vec<u8>,
        start: usize,
        spans: &mut [Span],
    ) -> Result<usize> {
        let lengths_end = self.inflate(block.values[0], bytes, start)?;
        let mut spans = spans.iter_mut().peekable();
        let end = self.for_each_place(&bytes[start..lengths_end], block.count, start, |index, value| {
            if let Some(span) = spans.next_if(|span| span.index == index) {
                span.value = value;
            }
        })?;
        if self.inflate(block.values[1], bytes, start)? == end { Ok(end) } else { Err(mismeasured()) }
    }

    /// Lays `count` lengths end to end from `start`, and gives the end of the last.
    #[inline(always)]
    fn for_each_place(
        &self,
        mut lengths: &[u8],
        count: usize,
        start: usize,
        mut put: impl FnMut(u32, [u32; 2]),
    ) -> Result<usize> {
        let mut end = start as u64;
        for index in 0..count as u32 {
            let (length, rest) = vint::split(lengths).ok_or_else(miscounted)?;
            let length = u32::try_from(length).map_err(|_| mismeasured())?;
            put(index, [end as u32, (end as u32).wrapping_add(length)]);
            (end, lengths) = (end + u64::from(length), rest);
        }

        match end {
            _ if !lengths.is_empty() => Err(miscounted()),
            _ if end > self.limit as u64 => Err(limits::too_large("the block", self.limit)),
            _ => Ok(end as usize),
        }
    }
}

/// What is left of a block of tiny records, whose places would take far more memory than their bytes.
#[derive(Clone)]
pub(super) struct Crowded {
    keys: Side,
    values: Side,
    left: usize,
}

#[derive(Clone)]
struct Side {
    lengths: Arc<Vec<u8>>,
    bytes: Arc<Vec<u8>>,
    next_length: usize,
    next_byte: usize,
}

impl Side {
    fn next(&mut self) -> &[u8] {
        let (length, rest) =
            vint::split(&self.lengths[self.next_length..]).expect("the lengths were checked");
        let start = self.next_byte;
        (self.next_length, self.next_byte) = (self.lengths.len() - rest.len(), start + length as usize);
        &self.bytes[start..self.next_byte]
    }
}

impl Stage for Crowded {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let mut rest = self.clone();
        while rest.left > 0 && !batch.is_full() {
            batch.push(rest.keys.next(), rest.values.next())?;
            rest.left -= 1;
        }
        if rest.left > 0 {
            batch.continue_with(Arc::new(rest));
        }
        Ok(())
    }
}

fn miscounted() -> Error {
    Error::corrupt("the block is damaged: its record count does not match its lengths")
}

fn mismeasured() -> Error {
    Error::corrupt("the block is damaged: its lengths do not match its data")
}

/// Records that wait to be compressed.
#[derive(Default)]
pub(super) struct PlainBlock {
    count: usize,
    key_lengths: Vec<u8>,
    keys: Vec<u8>,
    value_lengths: Vec<u8>,
    values: Vec<u8>,
}

impl PlainBlock {
    /// An empty block with room for about what this one holds. Growing by doubling could take twice the memory.
    pub fn successor(&self) -> Self {
        let [key_lengths, keys, value_lengths, values] =
            [&self.key_lengths, &self.keys, &self.value_lengths, &self.values]
                .map(|buffer| Vec::with_capacity(buffer.len() + buffer.len() / 16));
        Self { count: 0, key_lengths, keys, value_lengths, values }
    }

    /// Makes room for `count` more records of `size` bytes. Room that stays unused takes no memory.
    pub fn reserve(&mut self, count: usize, size: usize) {
        let lengths_size = 2 * count;
        for (buffer, more) in [
            (&mut self.key_lengths, lengths_size),
            (&mut self.keys, size),
            (&mut self.value_lengths, lengths_size),
            (&mut self.values, size),
        ] {
            if buffer.capacity() - buffer.len() < more {
                buffer.reserve_exact(more + more / 16);
            }
        }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        self.count += 1;
        self.key_lengths.put_vlong(key.len() as i64);
        self.keys.extend_from_slice(key);
        self.value_lengths.put_vlong(value.len() as i64);
        self.values.extend_from_slice(value);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The size by which Hadoop decides that a block is full.
    #[inline]
    pub fn size(&self) -> usize {
        self.keys.len() + self.values.len()
    }

    pub fn clear(&mut self) {
        self.count = 0;
        for buffer in [&mut self.key_lengths, &mut self.keys, &mut self.value_lengths, &mut self.values] {
            buffer.clear();
        }
    }

    /// Appends the block as it is stored after its marker.
    pub fn pack(&self, codec: &Codec, stored: &mut Vec<u8>) -> Result<()> {
        stored.put_vlong(self.count as i64);
        for buffer in [&self.key_lengths, &self.keys, &self.value_lengths, &self.values] {
            let start = stored.len();
            codec.compress(buffer, stored)?;
            let size = i32::try_from(stored.len() - start)
                .map_err(|_| limits::too_large("the block", limits::FORMAT_MAX_SIZE))?;

            let mut length = Vec::new();
            length.put_vlong(size.into());
            stored.splice(start..start, length);
        }
        Ok(())
    }

    /// The keys and values.
    pub fn records(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        pieces(&self.key_lengths, &self.keys).zip(pieces(&self.value_lengths, &self.values))
    }
}

fn pieces<'a>(mut lengths: &'a [u8], mut bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = vint::split(lengths)?;
        lengths = rest;
        bytes.split_off(..length as usize)
    })
}
