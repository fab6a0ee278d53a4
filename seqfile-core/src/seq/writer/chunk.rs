//! Records that are compressed as one job: a block, or some records of the record layout.

use std::ops::Range;
use std::sync::Arc;

use byteorder::{BigEndian, ByteOrder};

use crate::Result;
use crate::codec::Codec;
use crate::limits::{self, FORMAT_MAX_SIZE};
use crate::seq::Layout;
use crate::seq::block::PlainBlock;
use crate::seq::frame::LENGTHS_SIZE;
use crate::stream::{Batch, Home};

#[derive(Default)]
pub struct Chunk {
    plain: PlainBlock,
    /// The records after those in `plain`, which the job copies there.
    lent: Vec<(Arc<Batch>, Range<usize>)>,
    lent_count: usize,
    lent_size: usize,
    pub stored: Vec<u8>,
    pub home: Home,
}

impl Chunk {
    /// An empty chunk with room for about what this one holds.
    pub fn successor(&self) -> Self {
        Self { plain: self.plain.successor(), ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) {
        if !self.lent.is_empty() {
            self.gather();
            self.lent.clear();
        }
        self.plain.push(key, value);
    }

    /// Adds the records at `indexes`, which have `size` bytes, without copying them yet.
    pub fn borrow(&mut self, batch: &Arc<Batch>, indexes: Range<usize>, size: usize) {
        self.lent_count += indexes.len();
        self.lent_size += size;
        self.lent.push((batch.clone(), indexes));
    }

    /// Call it before the job starts: allocators keep freed memory for the thread that asked for it.
    pub fn make_room(&mut self) {
        self.plain.reserve(self.lent_count, self.lent_size);
    }

    fn gather(&mut self) {
        for (batch, indexes) in &self.lent {
            for record in indexes.clone().map(|index| batch.get(index)) {
                self.plain.push(record.key(), record.value());
            }
        }
        (self.lent_count, self.lent_size) = (0, 0);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.plain.count() + self.lent_count
    }

    /// The size by which Hadoop decides that a block is full.
    #[inline]
    pub fn size(&self) -> usize {
        self.plain.size() + self.lent_size
    }

    /// About the most memory that it holds while it is compressed.
    pub fn weight(&self) -> usize {
        let share =
            |(batch, indexes): &(Arc<Batch>, Range<usize>)| batch.weight() * indexes.len() / batch.len();
        self.size() * 3 / 2 + self.lent_size / 2 + self.lent.iter().map(share).sum::<usize>()
    }

    /// Fills `stored`: with a block as it follows its marker, or with records without markers.
    pub fn compress(&mut self, layout: Layout, codec: &Codec) -> Result<()> {
        self.home = Home::here();
        self.gather();
        if layout == Layout::Block {
            return self.plain.pack(codec, &mut self.stored);
        }
        let mut compressed = Vec::new();
        codec.with_compressor(|compressor| {
            for (key, value) in self.plain.records() {
                compressed.clear();
                compressor.compress(value, &mut compressed)?;
                if key.len() + compressed.len() > FORMAT_MAX_SIZE {
                    return Err(limits::too_large("the compressed record", FORMAT_MAX_SIZE));
                }
                put_record(&mut self.stored, key, &compressed);
            }
            Ok(())
        })
    }

    /// Empties it, and gives the batches that nobody needs any more.
    pub fn clear(&mut self) -> impl Iterator<Item = Batch> {
        self.plain.clear();
        self.stored.clear();
        self.lent.drain(..).filter_map(|(batch, _)| Arc::into_inner(batch))
    }
}

#[inline]
pub fn put_record(out: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    let mut lengths = [0; LENGTHS_SIZE];
    BigEndian::write_u32_into(&[(key.len() + value.len()) as u32, key.len() as u32], &mut lengths);
    out.extend_from_slice(&lengths);
    out.extend_from_slice(key);
    out.extend_from_slice(value);
}
