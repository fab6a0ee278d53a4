//! Hadoop's SequenceFileInputFilter, which keeps records by a regex, a count or a hash, and a few more filters.
//!
//! ```
//! use seqfile_core::{Reader, storage::Location, stream::Records};
//! use seqfile_filters::Filter;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
//! let source = Reader::builder().source(Location::from(path).open()?)?;
//! let mut records = Records::new(Filter::new().regex(r"\w+")?.percent(2)?.apply(source));
//! while let Some(record) = records.read()? {
//!     println!("{:?}", record.decode()?);
//! }
//! # Ok::<(), seqfile_core::Error>(())
//! ```

mod condition;
mod java;

use std::num::NonZero;

use seqfile_core::stream::{Batch, Need, Source, Stage, Staged};
use seqfile_core::{Error, Result};

use condition::Condition;
use java::Pattern;

/// Conditions that a record must all meet to be kept.
#[derive(Clone, Default)]
pub struct Filter {
    conditions: Vec<Condition>,
    is_inverted: bool,
}

impl Filter {
    /// Keeps every record.
    pub fn new() -> Self {
        Self::default()
    }

    /// RegexFilter: the Java pattern matches all of the key's `toString`.
    pub fn regex(self, pattern: &str) -> Result<Self> {
        Ok(self.and(Condition::KeyMatches(Pattern::whole(pattern)?)))
    }

    /// PercentFilter: records 0, `frequency`, 2 × `frequency` and so on of each file or split. It is no percentage.
    pub fn percent(self, frequency: u32) -> Result<Self> {
        Ok(self.and(Condition::EveryNth(nonzero(frequency)?)))
    }

    /// MD5Filter: about one key in `frequency`, and the same keys in every file.
    pub fn md5(self, frequency: u32) -> Result<Self> {
        Ok(self.and(Condition::KeyHash(nonzero(frequency)?)))
    }

    /// The Java pattern is found in the value: in the bytes of a Text or BytesWritable, in the Hive text of a
    /// table's row, or else in its `toString`.
    pub fn grep(self, pattern: &str) -> Result<Self> {
        Ok(self.and(Condition::ValueHolds(Pattern::anywhere(pattern)?)))
    }

    /// The key starts with `prefix`: the bytes of a Text or BytesWritable, or else its `toString`.
    pub fn prefix(self, prefix: impl Into<Vec<u8>>) -> Self {
        self.and(Condition::KeyPrefix(prefix.into()))
    }

    /// The key is at least the one that `text` spells, in the order of its class.
    pub fn start_key(self, text: impl Into<Vec<u8>>) -> Self {
        self.and(Condition::KeyFrom(text.into()))
    }

    /// The key is below the one that `text` spells, in the order of its class.
    pub fn stop_key(self, text: impl Into<Vec<u8>>) -> Self {
        self.and(Condition::KeyBelow(text.into()))
    }

    /// Whether to keep just the records that would be dropped.
    pub fn invert(self, is_inverted: bool) -> Self {
        Self { is_inverted, ..self }
    }

    /// Whether it has no condition.
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// The records of `source` that are kept. Values whose keys are dropped are not decompressed.
    pub fn apply(&self, source: impl Source + 'static) -> Box<dyn Source> {
        if self.is_inverted {
            return Box::new(Staged::new(source, AllOf(self.clone())));
        }

        let mut conditions = self.conditions.clone();
        conditions.sort_by_key(Condition::need);
        let stage_of = |condition| AllOf(Self::new().and(condition));
        conditions
            .into_iter()
            .fold(Box::new(source), |source, condition| Box::new(Staged::new(source, stage_of(condition))))
    }

    fn and(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }
}

fn nonzero(frequency: u32) -> Result<NonZero<u32>> {
    NonZero::new(frequency).ok_or_else(|| Error::usage("the frequency must be at least 1"))
}

struct AllOf(Filter);

impl Stage for AllOf {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        let schema = batch.schema().clone();
        let tests = self.0.conditions.iter().map(|condition| condition.test(&schema));
        let mut tests = tests.collect::<Result<Vec<_>>>().inspect_err(|_| batch.truncate(0))?;

        batch.try_retain(|record, number| {
            for test in &mut tests {
                if !test(record, number)? {
                    return Ok(self.0.is_inverted);
                }
            }
            Ok(!self.0.is_inverted)
        })
    }

    fn need(&self) -> Need {
        self.0.conditions.iter().map(Condition::need).max().unwrap_or(Need::Count)
    }
}

seqfile_core::debug_by_name!(Filter);
