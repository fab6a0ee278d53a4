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

mod java;
mod record;
mod sample;
pub mod sql;

use std::num::NonZero;
use std::sync::{Arc, Once};

use seqfile_core::stream::{Batch, Need, Source, Stage, Staged};
use seqfile_core::wording::worded;
use seqfile_core::{Error, Result};

use java::Pattern;
use record::Rule;
pub use sample::sample;
use seqfile_table::array::{RowResult, each_row};
use seqfile_table::key::{self, Rekey};
use seqfile_table::{Stream, Table, TableBatch};

/// Conditions that a record must all meet to be kept.
#[must_use = "each condition gives a new filter"]
#[derive(Clone, Default)]
pub struct Filter {
    conditions: Vec<Rule>,
    is_inverted: bool,
}

impl Filter {
    /// Keeps every record.
    pub fn new() -> Self {
        Self::default()
    }

    /// RegexFilter: the Java pattern matches all of the key's `toString`.
    pub fn regex(self, pattern: &str) -> Result<Self> {
        Ok(self.and(Rule::KeyMatches(Pattern::whole(pattern)?)))
    }

    /// PercentFilter: records 0, `frequency`, 2 × `frequency` and so on of each file or split. It is no percentage.
    pub fn percent(self, frequency: u32) -> Result<Self> {
        Ok(self.and(Rule::EveryNth(nonzero(frequency)?)))
    }

    /// MD5Filter: about one key in `frequency`, and the same keys in every file.
    pub fn md5(self, frequency: u32) -> Result<Self> {
        Ok(self.and(Rule::KeyHash(nonzero(frequency)?)))
    }

    /// The Java pattern is found in the value: in the bytes of a Text or BytesWritable, in the Hive text of a
    /// table's row, or else in its `toString`.
    pub fn grep(self, pattern: &str) -> Result<Self> {
        Ok(self.and(Rule::ValueHolds(Pattern::anywhere(pattern)?)))
    }

    /// The key starts with `prefix`: the bytes of a Text or BytesWritable, or else its `toString`.
    pub fn prefix(self, prefix: impl Into<Vec<u8>>) -> Self {
        self.and(Rule::KeyPrefix(prefix.into()))
    }

    /// The key is at least the one that `text` spells, in the order of its class.
    pub fn start_key(self, text: impl Into<Vec<u8>>) -> Self {
        self.and(Rule::KeyFrom(text.into()))
    }

    /// The key is below the one that `text` spells, in the order of its class.
    pub fn stop_key(self, text: impl Into<Vec<u8>>) -> Self {
        self.and(Rule::KeyBelow(text.into()))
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
        self.stages(Rule::need)
            .into_iter()
            .fold(Box::new(source), |source, stage| Box::new(Staged::new(source, stage)))
    }

    /// Like [`apply`](Self::apply), for either kind of stream.
    pub fn apply_to_stream(&self, stream: Stream) -> Stream {
        match stream {
            Stream::Records(records) => self.apply(records).into(),
            Stream::Table(table) => self.apply_to_table(table, None).into(),
        }
    }

    /// The rows of `table` that are kept, by the keys that `rekey` would give them or else by their own. What is kept
    /// stays as it was.
    pub fn apply_to_table(&self, table: Table, rekey: Option<Arc<Rekey>>) -> Table {
        // New keys have to be decoded, and that is spared the rows which other conditions drop.
        let stages = self.stages(|rule| (rekey.is_some() && rule.need() == Need::Keys, rule.need()));
        stages.into_iter().fold(table, |table, stage| {
            let rekey = rekey.clone();
            table.then(move |batch| stage.run_on_rows(batch, rekey.as_deref()))
        })
    }

    /// One for each condition, in the order of its `cost`, unless all must be tested together.
    fn stages<C: Ord>(&self, cost: impl Fn(&Rule) -> C) -> Vec<AllOf> {
        if self.is_inverted {
            return vec![AllOf::new(self.clone())];
        }
        let mut conditions = self.conditions.clone();
        conditions.sort_by_key(cost);
        conditions.into_iter().map(|condition| AllOf::new(Self::new().and(condition))).collect()
    }

    /// Whether any condition looks at the keys.
    pub fn goes_by_keys(&self) -> bool {
        self.conditions.iter().any(|rule| rule.need() == Need::Keys)
    }

    /// Whether any condition goes by the order of the keys.
    pub fn has_range(&self) -> bool {
        self.conditions.iter().any(|rule| matches!(rule, Rule::KeyFrom(_) | Rule::KeyBelow(_)))
    }

    fn and(mut self, condition: Rule) -> Self {
        self.conditions.push(condition);
        self
    }
}

fn nonzero(frequency: u32) -> Result<NonZero<u32>> {
    NonZero::new(frequency).ok_or_else(|| Error::usage("the frequency must be at least 1"))
}

struct AllOf {
    filter: Filter,
    blank_keys: Once,
}

impl AllOf {
    fn new(filter: Filter) -> Self {
        Self { filter, blank_keys: Once::new() }
    }

    fn run_on_rows(&self, batch: &mut TableBatch, rekey: Option<&Rekey>) -> RowResult<()> {
        let mut meets_all = vec![true; batch.len()];
        for rule in &self.filter.conditions {
            let records = match rekey.filter(|_| rule.need() == Need::Keys) {
                Some(rekey) => {
                    let mut keyed = batch.clone();
                    rekey.run(&mut keyed)?;
                    keyed.to_records(Need::Keys)?
                }
                None => batch.to_records(rule.need())?,
            };
            if rule.need() == Need::Keys {
                self.warn_of_blank_keys(&records);
            }
            let mut test = rule.test(records.schema()).map_err(|error| batch.refusal(error))?;
            each_row(records.len(), |row| {
                meets_all[row] = meets_all[row] && test(records.get(row), records.number(row))?;
                Ok(())
            })?;
        }
        batch.retain(|row| meets_all[row] != self.filter.is_inverted);
        Ok(())
    }

    fn warn_of_blank_keys(&self, batch: &Batch) {
        if key::are_blank(batch) {
            let way_out = || worded("go by a column with {key}");
            self.blank_keys.call_once(|| {
                log::warn!("the keys are blank, so this keeps all records or none; {}", way_out())
            });
        }
    }
}

impl Stage for AllOf {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        if self.filter.goes_by_keys() {
            self.warn_of_blank_keys(batch);
        }
        let schema = batch.schema().clone();
        let tests = self.filter.conditions.iter().map(|condition| condition.test(&schema));
        let mut tests = tests.collect::<Result<Vec<_>>>().inspect_err(|_| batch.truncate(0))?;

        batch.try_retain(|record, number| {
            for test in &mut tests {
                if !test(record, number)? {
                    return Ok(self.filter.is_inverted);
                }
            }
            Ok(!self.filter.is_inverted)
        })
    }

    fn need(&self) -> Need {
        self.filter.conditions.iter().map(Rule::need).max().unwrap_or(Need::Count)
    }
}

seqfile_core::debug_by_name!(Filter);

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
