//! Records in bulk, in buffers that are reused.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::origin::Start;
use super::{Excerpt, Home, Need, Origin, Place, Record, Schema, Stage};
use crate::class::Class;
use crate::loss::BadRow;
use crate::storage::Input;
use crate::{Error, Result, limits};

/// Where one record is in the batch's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub key: [u32; 2],
    pub value: [u32; 2],
    /// Bytes or lines from the batch's origin to the record.
    pub distance: u32,
    /// Its place among the batch's records before any was dropped.
    pub index: u32,
}

/// Records in bulk. A [`Source`](super::Source) refills one again and again, so nothing is allocated per record.
pub struct Batch {
    schema: Arc<Schema>,
    origin: Origin,
    /// Only `bytes[..filled]` counts. What lies beyond is left from earlier, so that it need not be cleared.
    pub(crate) bytes: Vec<u8>,
    pub(crate) filled: usize,
    /// A second buffer, for a stage that cannot work in place.
    pub(crate) spare: Vec<u8>,
    pub(crate) spans: Vec<Span>,
    /// The offset in a SequenceFile at which the next batch starts.
    pub(crate) end_offset: Option<u64>,
    /// Decompression that runs only once something needs that much of the records.
    pub(crate) unpackers: VecDeque<(Need, Arc<dyn Stage>)>,
    pub(super) stages: VecDeque<Arc<dyn Stage>>,
    /// Records that were put off to a batch of their own, to bound memory.
    pub(super) rest: Option<Box<Batch>>,
    /// The error that follows the records.
    pub(super) failure: Option<Error>,
    /// The records that were left out, which are reported when the batch is handed on.
    pub(super) bad_rows: Vec<BadRow>,
    pub(super) is_screened: bool,
    encoded: Vec<u8>,
    home: Home,
}

/// What a batch's deferred work left besides its records.
#[derive(Debug, Default)]
pub struct Sequel {
    /// The records that were left out.
    pub bad_rows: Vec<BadRow>,
    /// The error that follows the records, and ends the stream.
    pub failure: Option<Error>,
    /// Records that were put off to a batch of their own, with all their work still to do.
    pub rest: Option<Box<Batch>>,
}

impl Batch {
    /// An empty batch, to [`begin`](Self::begin).
    pub fn new() -> Self {
        static NOTHING: LazyLock<Arc<Schema>> = LazyLock::new(|| {
            Arc::new(Schema::new(Class::named("NullWritable"), Class::named("NullWritable")))
        });

        Self {
            schema: NOTHING.clone(),
            origin: Origin::default(),
            bytes: Vec::new(),
            filled: 0,
            spare: Vec::new(),
            spans: Vec::new(),
            end_offset: None,
            unpackers: VecDeque::new(),
            stages: VecDeque::new(),
            rest: None,
            failure: None,
            encoded: Vec::new(),
            bad_rows: Vec::new(),
            is_screened: false,
            home: Home::default(),
        }
    }

    /// Makes room for `count` more records of `size` bytes in all.
    pub fn reserve(&mut self, count: usize, size: usize) {
        self.bytes.truncate(self.filled);
        self.bytes.reserve_exact(size);
        self.spans.reserve_exact(count);
    }

    /// Empties the batch for new records.
    pub fn begin(&mut self, schema: &Arc<Schema>, origin: Origin) {
        self.schema = schema.clone();
        self.origin = origin;
        self.filled = 0;
        self.end_offset = None;
        self.rest = None;
        self.failure = None;
        self.bad_rows.clear();
        self.is_screened = false;
        self.spans.clear();
        self.unpackers.clear();
        self.stages.clear();
        self.encoded.clear();
    }

    /// What the records are.
    #[inline]
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Says what the records are from now on. A stage that changes their classes calls it.
    pub fn set_schema(&mut self, schema: &Arc<Schema>) {
        self.schema = schema.clone();
    }

    /// Where the records come from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Says where the records come from. A stage that makes them may be the first to know.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no records, as after a filter that kept none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Whether enough records were [`push`](Self::push)ed for one batch.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.filled >= super::BATCH_SIZE || self.spans.len() >= 16 << 10
    }

    /// The record at `index`.
    ///
    /// # Panics
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn get(&self, index: usize) -> Record<'_> {
        self.spans[index].record(&self.bytes, &self.schema)
    }

    /// The records in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.spans.iter().map(|span| span.record(&self.bytes, &self.schema))
    }

    /// Where the value at `index` lies in the [`filled`](Self::filled) bytes.
    #[inline]
    pub fn value_range(&self, index: usize) -> Range<usize> {
        let [start, end] = self.spans[index].value;
        start as usize..end as usize
    }

    /// The key and the value of each record.
    #[inline(always)]
    pub fn excerpts(&self) -> impl Iterator<Item = [Excerpt<'_>; 2]> {
        let excerpt = |[start, end]: [u32; 2]| {
            Excerpt::of(&self.bytes, start as usize..end as usize).unwrap_or([].as_slice().into())
        };
        self.spans.iter().map(move |span| [excerpt(span.key), excerpt(span.value)])
    }

    /// How many bytes the key and the value of each record have together.
    #[inline]
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.spans
            .iter()
            .map(|Span { key, value, .. }| (key[1] - key[0]) as usize + (value[1] - value[0]) as usize)
    }

    /// How many records came before the one at `index` in its file or split, dropped ones included.
    #[inline]
    pub fn number(&self, index: usize) -> u64 {
        self.origin.first_record + u64::from(self.spans[index].index)
    }

    /// Adds to `error` the file, place and number of the record at `index`.
    #[cold]
    pub fn locate(&self, index: usize, error: Error) -> Error {
        self.origin.locate_record(error, self.place(index))
    }

    /// Where the record at `index` is, from the batch's [`Origin`].
    #[inline]
    pub fn place(&self, index: usize) -> Place {
        let Span { index, distance, .. } = self.spans[index];
        Place { index, distance }
    }

    /// Adds a record from its serialized key and value.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.push_with(|bytes| {
            bytes.extend_from_slice(key);
            bytes.extend_from_slice(value);
            Ok(key.len())
        })
    }

    /// Adds the record that `write` appends: a key and then a value. It returns the key's length.
    #[inline(always)]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<usize>) -> Result<()> {
        self.bytes.truncate(self.filled);
        let mut span = Span { key: [0; 2], value: [0; 2], distance: 0, index: self.spans.len() as u32 };
        span.write(&mut self.bytes, write)?;
        self.filled = self.bytes.len();
        self.spans.push(span);
        Ok(())
    }

    /// Says where the last record is, if that is not just after the one before it.
    #[inline]
    pub fn set_last_place(&mut self, place: Place) {
        if let Some(span) = self.spans.last_mut() {
            span.index = place.index;
            span.distance = place.distance;
        }
    }

    /// Reads up to `count` more bytes of `input`, to be marked as records, and says how many: 0 at the end.
    pub fn fill(&mut self, input: &mut Input, count: usize) -> Result<usize> {
        let count =
            input.read_at_index(&mut self.bytes, self.filled, count.min(u32::MAX as usize - self.filled))?;
        self.filled += count;
        self.settle();
        Ok(count)
    }

    /// The bytes that [`fill`](Self::fill) has read, or that the records were put into.
    #[inline]
    pub fn filled(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    /// Adds a record that lies in the [`filled`](Self::filled) bytes, `distance` bytes or lines past the origin.
    #[inline]
    pub fn mark(&mut self, key: Range<usize>, value: Range<usize>, distance: usize) {
        let key = [key.start as u32, key.end as u32];
        let value = [value.start as u32, value.end as u32];
        self.spans.push(Span { key, value, distance: distance as u32, index: self.spans.len() as u32 });
    }

    /// Hands the filled bytes from `start` on back to `input`, for the next batch.
    pub fn unfill(&mut self, input: &mut Input, start: usize) {
        input.unread(&self.bytes[start..self.filled]);
        self.filled = start;
    }

    /// Leaves work for a worker thread, after all that is deferred so far.
    pub fn defer(&mut self, stage: Arc<dyn Stage>) {
        self.stages.push_back(stage);
    }

    /// Leaves the making of the records for the moment when something has at least this `need`.
    pub fn defer_unpacking(&mut self, need: Need, stage: Arc<dyn Stage>) {
        self.unpackers.push_back((need, stage));
    }

    /// Ends the stream with `error`, which is delivered after the records that the batch holds.
    pub fn fail(&mut self, error: Error) {
        self.failure = Some(self.origin.locate(error, 0));
    }

    /// Keeps only the first `count` records.
    pub fn truncate(&mut self, count: usize) {
        self.spans.truncate(count);
    }

    /// A new batch with copies of the records at `indexes`, which keep their numbers and places.
    ///
    /// # Panics
    /// If an index is not below [`len`](Self::len).
    pub fn select(&self, indexes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut selected = Self::new();
        selected.begin(&self.schema, self.origin.clone());
        for index in indexes {
            let record = self.get(index);
            selected.push(record.key(), record.value())?;
            selected.set_last_place(self.place(index));
        }
        Ok(selected)
    }

    /// Calls `visit` on each record. At an error, that record and the later ones are dropped.
    #[inline]
    pub fn try_for_each(&mut self, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let failed = self.iter().enumerate().find_map(|(index, record)| Some((index, visit(record).err()?)));
        failed.map_or(Ok(()), |(index, error)| Err(self.cut_at(index, error)))
    }

    /// Keeps the records for which `keep`, given each one's [`number`](Self::number) too, says so.
    #[inline]
    pub fn try_retain(&mut self, mut keep: impl FnMut(Record<'_>, u64) -> Result<bool>) -> Result<()> {
        let mut kept = 0;
        let mut result = Ok(());
        for index in 0..self.len() {
            match keep(self.get(index), self.number(index)) {
                Ok(is_kept) => {
                    self.spans[kept] = self.spans[index];
                    kept += usize::from(is_kept);
                }
                Err(error) => {
                    result = Err(self.locate(index, error));
                    break;
                }
            }
        }
        self.spans.truncate(kept);
        result
    }

    /// Replaces each record by what `write` appends: a key and then a value. It returns the key's length.
    #[inline]
    pub fn try_rewrite(
        &mut self,
        mut write: impl FnMut(Record<'_>, &mut Vec<u8>) -> Result<usize>,
    ) -> Result<()> {
        std::mem::swap(&mut self.bytes, &mut self.spare);
        self.bytes.clear();

        let failed = self.spans.iter_mut().enumerate().find_map(|(index, span)| {
            let record = span.record(&self.spare, &self.schema);
            span.write(&mut self.bytes, |bytes| write(record, bytes)).err().map(|error| (index, error))
        });
        self.filled = self.bytes.len();
        failed.map_or(Ok(()), |(index, error)| Err(self.cut_at(index, error)))
    }

    /// Sets the [`encoded`](Self::encoded) bytes to what `write` appends for each record.
    #[inline]
    pub fn try_encode(
        &mut self,
        mut write: impl FnMut(Record<'_>, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut encoded = std::mem::take(&mut self.encoded);
        encoded.clear();
        let result = self.try_for_each(|record| {
            let start = encoded.len();
            write(record, &mut encoded).inspect_err(|_| encoded.truncate(start))
        });
        self.encoded = encoded;
        result
    }

    /// Checks that every key and value is well-formed, as far as its class is known.
    pub(crate) fn check_classes(&mut self) -> Result<()> {
        let schema = self.schema.clone();
        let keys = schema.key();
        let values = schema.value();
        if keys.are_plainly_valid(self.iter().map(|record| record.key()))
            && values.are_plainly_valid(self.iter().map(|record| record.value()))
        {
            return Ok(());
        }
        self.try_for_each(|record| keys.check(record.key()).and_then(|()| values.check(record.value())))
    }

    /// Rewrites keys and values whose layout exists only in memory as a SequenceFile holds them.
    pub fn store_classes(&mut self) -> Result<()> {
        let schema = self.schema.clone();
        let keys = schema.key();
        let values = schema.value();
        if keys.stored_class().is_none() && values.stored_class().is_none() {
            return Ok(());
        }

        self.schema =
            Arc::new(Schema::clone(&schema).with_key(keys.as_stored()).with_value(values.as_stored()));
        self.try_rewrite(|record, out| {
            let start = out.len();
            keys.store(record.key(), out)?;
            let key_length = out.len() - start;
            values.store(record.value(), out).map(|()| key_length)
        })
    }

    /// Fails, and drops all records, unless they match `schema`. Rows whose columns `schema` has in another order,
    /// type or layout are rewritten.
    pub fn expect_schema(&mut self, schema: &Schema) -> Result<()> {
        if std::ptr::eq(schema, &*self.schema) {
            return Ok(());
        }
        if let Err(error) = schema.check_holds(&self.schema) {
            self.spans.clear();
            return Err(self.origin.locate_input(error));
        }
        if !schema.holds_rewritten_rows_of(&self.schema) {
            return Ok(());
        }
        let class = schema.value();
        let data_type = schema.value().data_type();
        let rewritten = self.try_rewrite(|record, out| {
            out.extend_from_slice(record.key());
            class.encode(&record.schema().value().decode(record.value())?.widen(&data_type), out)?;
            Ok(record.key().len())
        });
        self.schema = Arc::new(Schema::clone(&self.schema).with_value(class.clone()));
        rewritten
    }

    /// What a sink's encoder made of the records.
    pub fn encoded(&mut self) -> &mut Vec<u8> {
        &mut self.encoded
    }

    /// The offset in a SequenceFile from which the record at `index` is read, even if that is in the next batch.
    pub(crate) fn offset_of(&self, index: usize) -> Option<u64> {
        match (self.spans.get(index), self.origin.start) {
            (Some(span), Start::Offset(offset)) => Some(offset + u64::from(span.distance)),
            _ => self.end_offset,
        }
    }

    /// Drops the record at `index` and the later ones, because of `error`.
    #[cold]
    pub fn cut_at(&mut self, index: usize, error: Error) -> Error {
        let error = self.locate(index, error);
        self.spans.truncate(index);
        error
    }

    /// Moves the records from `index` on, which are still packed in `spare`, to a batch that follows this one.
    pub(crate) fn put_off(&mut self, index: usize, packed_size: usize, unpacker: Arc<dyn Stage>) {
        let mut rest = Self::new();
        rest.begin(&self.schema, self.origin.clone());
        (rest.end_offset, self.end_offset) = (self.end_offset, self.offset_of(index));
        (rest.bytes, rest.filled) = (std::mem::take(&mut self.spare), packed_size);
        (rest.spans, rest.stages, rest.failure) =
            (self.spans.split_off(index), self.stages.clone(), self.failure.take());
        rest.defer_unpacking(Need::Records, unpacker);
        self.rest = Some(Box::new(rest));
    }

    /// Has `unpacker` fill a batch that follows this one.
    pub(crate) fn continue_with(&mut self, unpacker: Arc<dyn Stage>) {
        let mut rest = Self::new();
        rest.begin(&self.schema, self.origin.clone());
        rest.origin.first_record += self.len() as u64;
        (rest.end_offset, self.end_offset) = (self.end_offset, self.offset_of(0));
        (rest.stages, rest.failure) = (self.stages.clone(), self.failure.take());
        rest.defer_unpacking(Need::Count, unpacker);
        self.rest = Some(Box::new(rest));
    }

    /// Keeps the records whose indexes `keep` says so for.
    pub fn retain_indexes(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let spans = &mut self.spans[..];
        let mut kept = 0;
        for index in 0..spans.len() {
            spans[kept] = spans[index];
            kept += usize::from(keep(index));
        }
        self.spans.truncate(kept);
    }

    /// Does all deferred work. An error cuts the records short, so one from a later stage comes first.
    pub(super) fn run_stages(&mut self, need: Need) {
        self.settle();
        while let Some(stage) = self.next_stage(need) {
            if let Err(error) = stage.run(self) {
                self.rest = None;
                self.fail(error);
            }
        }
        if let Some(&(lacking, _)) = self.unpackers.front() {
            for span in &mut self.spans {
                span.value = [0; 2];
                if lacking == Need::Keys {
                    span.key = [0; 2];
                }
            }
            self.unpackers.clear();
        }
    }

    /// Does all deferred work, for a caller that is not a [`Pipeline`](super::Pipeline), and gives what follows the
    /// records.
    pub fn finish(&mut self, need: Need) -> Sequel {
        self.run_stages(need);
        self.take_sequel()
    }

    pub(super) fn take_sequel(&mut self) -> Sequel {
        Sequel {
            bad_rows: std::mem::take(&mut self.bad_rows),
            failure: self.failure.take(),
            rest: self.rest.take(),
        }
    }

    fn next_stage(&mut self, final_need: Need) -> Option<Arc<dyn Stage>> {
        let need = self.stages.front().map_or(final_need, |stage| stage.need());
        let unpacker = self.unpackers.pop_front_if(|(provides, _)| *provides <= need);
        unpacker.map(|(_, stage)| stage).or_else(|| self.stages.pop_front())
    }

    /// The thread that last worked on its buffers.
    pub fn home(&self) -> Home {
        self.home
    }

    /// Says that this thread works on its buffers.
    pub fn settle(&mut self) {
        self.home = Home::here();
    }

    /// The memory that the batch holds.
    pub fn weight(&self) -> usize {
        self.bytes.len() + self.spare.len() + self.encoded.len() + size_of_val(&self.spans[..])
    }
}

impl Default for Batch {
    fn default() -> Self {
        Self::new()
    }
}

impl Span {
    /// Runs `write`, and takes the places of the key and the value that it appended.
    #[inline(always)]
    fn write(
        &mut self,
        bytes: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<usize>,
    ) -> Result<()> {
        let start = bytes.len();
        let key_end = start + write(bytes)?;
        let end = u32::try_from(bytes.len())
            .map_err(|_| limits::too_large("the record", limits::FORMAT_MAX_SIZE))?;
        (self.key, self.value) = ([start as u32, key_end as u32], [key_end as u32, end]);
        Ok(())
    }

    #[inline(always)]
    pub fn record<'a>(&self, bytes: &'a [u8], schema: &'a Schema) -> Record<'a> {
        // Bytes that no stage has needed yet are not there.
        let slice = |[start, end]: [u32; 2]| bytes.get(start as usize..end as usize).unwrap_or_default();
        Record::new(slice(self.key), slice(self.value), schema)
    }
}

crate::debug_by_name!(Batch);
