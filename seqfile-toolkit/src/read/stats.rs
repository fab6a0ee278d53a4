//! Figures about a whole SequenceFile.

use seqfile_core::Result;
use seqfile_core::seq::SeqSource;
use seqfile_core::stream::{Pipeline, Source};

/// What reading all of a SequenceFile shows.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// How many records there are.
    pub records: u64,
    /// How many blocks there are; none unless the layout is `block`.
    pub blocks: u64,
    /// The sizes of the serialized keys.
    pub keys: Sizes,
    /// The sizes of the serialized values, decompressed.
    pub values: Sizes,
    /// The bytes of all keys and values over those of the file, unless it is a pipe or a split.
    pub compression_ratio: Option<f64>,
    /// Whether the keys never decrease, unless their order is not known.
    pub is_sorted: Option<bool>,
}

/// Sizes in bytes, which are all 0 if there is no record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// The smallest.
    pub min: u64,
    /// The largest.
    pub max: u64,
    /// The sum.
    pub total: u64,
}

impl Sizes {
    fn add(&mut self, bytes: &[u8], is_first: bool) {
        let size = bytes.len() as u64;
        self.min = if is_first { size } else { self.min.min(size) };
        self.max = self.max.max(size);
        self.total += size;
    }
}

impl Stats {
    pub(super) fn measure(source: SeqSource, file_size: Option<u64>) -> Result<Self> {
        let order = source.schema().key().order().ok().cloned();
        let mut stats = Self::default();
        let mut is_sorted = true;
        let mut last_key = Vec::new();

        let mut pipeline = Pipeline::new(source);
        while let Some(batch) = pipeline.next_batch()? {
            for record in batch.iter() {
                let is_first = stats.records == 0;
                stats.keys.add(record.key(), is_first);
                stats.values.add(record.value(), is_first);
                stats.records += 1;
                if let Some(order) = order.as_ref().filter(|_| is_sorted) {
                    is_sorted = is_first || order.compare(&last_key, record.key()).is_le();
                    record.key().clone_into(&mut last_key);
                }
            }
        }

        let plain_size = (stats.keys.total + stats.values.total) as f64;
        let compression_ratio = file_size.map(|size| plain_size / size as f64);
        Ok(Self {
            blocks: pipeline.source().blocks(),
            compression_ratio,
            is_sorted: order.map(|_| is_sorted),
            ..stats
        })
    }
}
