//! Looking keys up in a MapFile, or in a folder of partitioned MapFiles.

use std::sync::Arc;

use seqfile_core::class::Order;
use seqfile_core::loss::LossKind;
use seqfile_core::seq::MapFileReader;
use seqfile_core::stream::{Batch, Origin, Source};
use seqfile_core::wording::worded;
use seqfile_core::{Error, Result, Schema};
use seqfile_formats::spec::stored;
use seqfile_table::Stream;
use seqfile_table::key::{ordered_year, stands_for_null, with_nulls};

use super::Files;
use crate::Format;

/// MapFiles that are opened as their keys are asked for. Make one with [`Files::lookup`].
///
/// A key is looked for in the part that Hadoop's HashPartitioner gives it, and after a miss in the others, since
/// another partitioner may have written them.
///
/// ```
/// use seqfile_toolkit::ReadOptions;
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/mapfile");
/// let mut lookup = ReadOptions::new().list([path])?.lookup()?;
/// let mut key = Vec::new();
/// lookup.schema().key().encode_text(b"key0998", &mut key)?;
/// assert!(lookup.get(&key)?.is_some());
/// # Ok::<(), seqfile_toolkit::Error>(())
/// ```
pub struct Lookup {
    files: Files,
    parts: Vec<Option<MapFileReader>>,
    stored: Arc<Schema>,
    described: Arc<Schema>,
    /// Set if the keys are copies of a column, and so may stand for null.
    nullable: Option<Schema>,
    order: Order,
    has_warned: bool,
}

impl Lookup {
    pub(super) fn new(files: Files) -> Result<Self> {
        let options = &files.plan.options;
        let has_other_format = !options.format.is_none_or(Format::is_sequence_file);
        if options.split.is_some() || options.keep_going || options.key.is_some() || has_other_format {
            return Err(Error::usage(worded(
                "{split}, {keep_going}, {key} and {from} do not apply to looking keys up",
            )));
        }

        let first = open_part(&files, 0)?;
        let stored = first.schema().clone();
        let described = Arc::new(files.plan.describe_stored(&files.files[0], &stored)?);
        let order = described.key().order()?.clone();

        let parts = std::iter::once(Some(first)).chain(files.iter().skip(1).map(|_| None)).collect();
        Ok(Self {
            nullable: with_nulls(&described),
            files,
            parts,
            stored,
            described,
            order,
            has_warned: false,
        })
    }

    /// What the keys and values are, by the header and the SPECs.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.described
    }

    /// The serialized key that `text` spells.
    pub fn key_of(&mut self, text: &[u8]) -> Result<Vec<u8>> {
        let class = self.described.key().clone();
        let mut key = Vec::new();
        // The copy of a date outside the years 0 to 9999 is spelled so that it sorts.
        let copies_column = class.is_text() && !stored::key_columns(&self.described).is_empty();
        if let Some(ordered) = str::from_utf8(text).ok().filter(|_| copies_column).and_then(ordered_year) {
            class.encode_text(ordered.as_bytes(), &mut key)?;
            if self.find(&key, false, |_, _| Ok(()))? {
                return Ok(key);
            }
            key.clear();
        }
        class.encode_text(text, &mut key).map(|()| key)
    }

    /// The serialized value of the first record with this serialized key.
    pub fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        if self.files.check_stored_form().is_err() {
            return Err(Error::usage(
                "a value is given as it is stored, so classes and an encoding do not apply",
            ));
        }

        let mut found = None;
        self.find(key, false, |_, value| {
            found = Some(value.to_vec());
            Ok(())
        })?;
        Ok(found)
    }

    /// The first record for each of the serialized `keys` in turn. `miss` hears of the places of keys that have none.
    pub fn first_records(
        self,
        keys: Vec<Vec<u8>>,
        miss: impl FnMut(usize) + Send + 'static,
    ) -> Result<Stream> {
        self.records(keys, false, miss)
    }

    /// Like [`first_records`](Self::first_records), with every record of each key.
    pub fn all_records(self, keys: Vec<Vec<u8>>, miss: impl FnMut(usize) + Send + 'static) -> Result<Stream> {
        self.records(keys, true, miss)
    }

    fn records(
        self,
        keys: Vec<Vec<u8>>,
        all: bool,
        miss: impl FnMut(usize) + Send + 'static,
    ) -> Result<Stream> {
        let files = self.files.clone();
        let first = self.files.files[0].clone();
        for (name, _) in files.plan.partition_of(&first) {
            let error = Error::value(format!("the partition column {name} is left out of the result"));
            files.losses().report_whole(LossKind::Partition, Some(&name), error)?;
        }

        let hits = Hits { lookup: self, keys: keys.into_iter().enumerate(), all, miss: Box::new(miss) };
        files.adapt(&first, Box::new(hits))
    }

    fn find(
        &mut self,
        key: &[u8],
        all: bool,
        mut hit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<bool> {
        self.described.key().check(key)?;
        let home = self.order.partition(key, self.parts.len());
        let mut is_found = false;

        for index in (home..self.parts.len()).chain(0..home) {
            let part = match &mut self.parts[index] {
                Some(part) => part,
                closed => closed.insert(open_part(&self.files, index)?),
            };
            self.stored
                .check_matches(part.schema())
                .map_err(|error| error.in_file(&self.files.files[index]))?;
            let mut next = part.get(key)?;
            let mut has_hit = false;
            while let Some(record) = next {
                // A null is stored as the least key of its class, but is not that key.
                if !self
                    .nullable
                    .as_ref()
                    .map_or(Ok(false), |schema| stands_for_null(schema, key, record.value()))?
                {
                    hit(record.key(), record.value())?;
                    has_hit = true;
                }
                next = if has_hit && !all { None } else { part.next_match()? };
            }
            if !has_hit {
                continue;
            }
            is_found = true;
            if index != home && !std::mem::replace(&mut self.has_warned, true) {
                log::warn!(
                    "{}: the parts are not HashPartitioner's, so Hadoop would miss keys",
                    self.files.files[index]
                );
            }
            if !all {
                break;
            }
        }
        Ok(is_found)
    }
}

fn open_part(files: &Files, index: usize) -> Result<MapFileReader> {
    files.plan.map_file(files.files.get(index).ok_or_else(|| Error::value("there is no MapFile to look in"))?)
}

struct Hits {
    lookup: Lookup,
    keys: std::iter::Enumerate<std::vec::IntoIter<Vec<u8>>>,
    all: bool,
    miss: Box<dyn FnMut(usize) + Send>,
}

impl Source for Hits {
    fn schema(&self) -> &Arc<Schema> {
        &self.lookup.stored
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some((place, key)) = self.keys.next() else { return Ok(false) };
        batch.begin(&self.lookup.stored, Origin::unnamed(0));
        if !self.lookup.find(&key, self.all, |key, value| batch.push(key, value))? {
            (self.miss)(place);
        }
        Ok(true)
    }
}

seqfile_core::debug_by_name!(Lookup);
