//! MapFile: a folder with `data`, a sorted SequenceFile, and `index`, which says where some of its keys are.

use std::cmp::Ordering;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::reminder::Reminder;
use super::{Compression, Reader, ReaderBuilder, Writer, WriterBuilder};
use crate::class::{Class, Order};
use crate::storage::{Destination, Folder, Input, Location};
use crate::stream::{Batch, Record, Schema, Sink, Stage};
use crate::{Error, ErrorKind, Result};

/// The least number of records between two entries of the index (`io.map.index.interval`).
const INDEX_INTERVAL: u64 = 128;

/// Looks keys up in a MapFile. The index is held in memory.
pub struct MapFileReader {
    data: Reader,
    name: String,
    key_class: Class,
    order: Order,
    index_keys: Vec<u8>,
    /// Where each key is in `index_keys`, and the position in `data` to read it from.
    index: Vec<(Range<usize>, u64)>,
    wanted: Vec<u8>,
}

impl MapFileReader {
    /// Opens the MapFile in `folder` with the default options.
    pub fn open(folder: impl Into<Location>) -> Result<Self> {
        let folder = folder.into();
        Self::new(folder.join("data").open()?, folder.join("index").open()?, &ReaderBuilder::default(), None)
    }

    /// Reads the two files of a MapFile. `key_class` says how keys sort, in place of the header's class.
    pub fn new(data: Input, index: Input, options: &ReaderBuilder, key_class: Option<Class>) -> Result<Self> {
        let name = data.name().to_owned();
        let index_name = index.name().to_owned();
        let data = options.read_from(data)?;
        let mut entries = options.read_from(index)?;
        let index_schema = Schema::new(data.schema().key().clone(), Class::named("LongWritable"));
        index_schema.check_matches(entries.schema()).map_err(|error| error.in_file(&index_name))?;

        let key_class = key_class.unwrap_or_else(|| data.schema().key().clone());
        let order = key_class.order().map_err(|error| error.in_file(&name))?.clone();
        let mut index_keys = Vec::new();
        let mut index = Vec::<(Range<usize>, u64)>::new();
        while let Some(entry) = entries.read()? {
            let follows_last = |(last, _): &(Range<usize>, u64)| {
                order.compare(&index_keys[last.clone()], entry.key()).is_le()
            };
            let position = entry.value().try_into().ok().filter(|_| index.last().is_none_or(follows_last));
            let position =
                position.ok_or_else(|| stale_index("its keys are out of order").in_file(&index_name))?;

            index
                .push((index_keys.len()..index_keys.len() + entry.key().len(), u64::from_be_bytes(position)));
            index_keys.extend_from_slice(entry.key());
        }
        Ok(Self { data, name, key_class, order, index_keys, index, wanted: Vec::new() })
    }

    /// The classes of the keys and values.
    pub fn schema(&self) -> &Arc<Schema> {
        self.data.schema()
    }

    /// The first record with this serialized key.
    pub fn get(&mut self, key: &[u8]) -> Result<Option<Record<'_>>> {
        self.key_class.check(key)?;
        key.clone_into(&mut self.wanted);

        // Equal keys may start before an entry for them, so the scan starts from a smaller one.
        let smaller = self
            .index
            .partition_point(|(entry, _)| self.order.compare(&self.index_keys[entry.clone()], key).is_lt());
        let entry = smaller.checked_sub(1).map(|at| self.index[at].clone());
        self.data.seek(entry.as_ref().map_or(0, |(_, position)| *position))?;

        let mut expected = entry.map(|(key, _)| &self.index_keys[key]);
        while let Some(record) = self.data.read()? {
            if expected.take().is_some_and(|expected| self.order.compare(record.key(), expected).is_gt()) {
                return Err(stale_index("the index does not match the data").in_file(&self.name));
            }
            match self.order.compare(record.key(), key) {
                Ordering::Less => {}
                Ordering::Equal => return Ok(self.data.current()),
                Ordering::Greater => break,
            }
        }
        expected
            .map_or(Ok(None), |_| Err(stale_index("the data ends before its index does").in_file(&self.name)))
    }

    /// After a [`get`](Self::get) that found its key, the next record with the same key.
    pub fn next_match(&mut self) -> Result<Option<Record<'_>>> {
        Ok(self.data.read()?.filter(|record| self.order.compare(record.key(), &self.wanted).is_eq()))
    }

    /// Checks that the keys never decrease, and that each entry of the index leads to its key.
    pub fn verify(&mut self) -> Result<()> {
        self.data.seek(0)?;
        let mut last_key: Option<Vec<u8>> = None;
        while let (position, Some(record)) = (self.data.position(), self.data.read()?) {
            if last_key.as_ref().is_some_and(|last| self.order.compare(last, record.key()).is_gt()) {
                return Err(out_of_order().in_file(&self.name).at_offset(position));
            }
            record.key().clone_into(last_key.get_or_insert_default());
        }

        for (key, position) in &self.index {
            let mut find = || {
                self.data.seek(*position)?;
                while let Some(record) = self.data.read()? {
                    if let found @ (Ordering::Equal | Ordering::Greater) =
                        self.order.compare(record.key(), &self.index_keys[key.clone()])
                    {
                        return Ok(found.is_eq());
                    }
                }
                Ok::<_, Error>(false)
            };
            // The data was just read whole, so it is the position that is wrong.
            if !find().or_else(|error| if error.kind() == ErrorKind::Io { Err(error) } else { Ok(false) })? {
                return Err(stale_index("the index does not match the data")
                    .in_file(&self.name)
                    .at_offset(*position));
            }
        }
        Ok(())
    }
}

fn out_of_order() -> Error {
    Error::new(ErrorKind::Unsorted, "the key is out of order, and a MapFile must be sorted")
        .hint("write it with `seqtool sort`")
}

fn stale_index(cause: &str) -> Error {
    Error::corrupt(cause).suggest("rebuild the index by converting the folder with {to=mapfile}")
}

/// Writes a MapFile. Keys must never decrease. If it is dropped unfinished, it warns as a [`Writer`] does.
#[must_use = "nothing is written until the writer is finished"]
pub struct MapFileWriter {
    reminder: Reminder,
    folder: Folder,
    data: Writer,
    index: Writer,
    order: Order,
    last_key: Option<Vec<u8>>,
    since_entry: u64,
    entry_position: u64,
}

impl MapFileWriter {
    /// Starts a MapFile whose `data` is written with `options`. It appears when the writer is finished.
    pub fn create(options: &WriterBuilder, destination: impl Into<Destination>) -> Result<Self> {
        let folder = destination.into().folder()?;
        let data = options.create(folder.child("data")?)?;
        let key_class = data.schema().key();
        let order = key_class.order()?.clone();

        let name = Path::new(data.name()).parent().unwrap_or(Path::new("")).display().to_string();

        let index = options.for_schema(Schema::new(key_class.clone(), Class::named("LongWritable")));
        let index = index.compression(Compression::default()).create(folder.child("index")?)?;
        Ok(Self {
            reminder: Reminder::new(name),
            folder,
            data,
            index,
            order,
            last_key: None,
            since_entry: INDEX_INTERVAL,
            entry_position: 0,
        })
    }

    /// Adds a record that is serialized already, as a source of this schema yields it.
    pub fn write_raw(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let written = self.note_key(key).and_then(|()| self.data.write_serialized(key, value));
        self.reminder.note(written)
    }

    /// Checks the key of the next record, and adds it to the index if an entry is due.
    fn note_key(&mut self, key: &[u8]) -> Result<()> {
        self.data.schema().key().check(key)?;
        if self.last_key.as_ref().is_some_and(|last| self.order.compare(last, key).is_gt()) {
            return Err(out_of_order());
        }
        key.clone_into(self.last_key.get_or_insert_default());

        if self.since_entry >= INDEX_INTERVAL {
            let position = self.data.position()?;
            if position > self.entry_position {
                self.index.write_serialized(key, &position.to_be_bytes())?;
                self.since_entry = 0;
                self.entry_position = position;
            }
        }
        self.since_entry += 1;
        Ok(())
    }

    /// Writes what is left, and publishes the folder.
    pub fn finish(mut self) -> Result<()> {
        self.reminder.cancel();
        self.data.finish()?;
        self.index.finish()?;
        self.folder.commit()
    }

    /// Gives the MapFile up, without a warning.
    pub fn abandon(mut self) {
        self.reminder.cancel();
    }
}

impl Sink for MapFileWriter {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        self.data.encoder()
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        batch.try_for_each(|record| {
            self.note_key(record.key())?;
            self.data.write_stored(record.key(), record.value())
        })
    }

    fn size(&mut self) -> Result<u64> {
        self.data.position()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        MapFileWriter::finish(*self)
    }
}

crate::debug_by_name!(MapFileReader, MapFileWriter);
