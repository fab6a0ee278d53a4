//! Writing a SequenceFile, with markers and blocks where Hadoop 3 puts them.

mod body;
mod builder;
mod chunk;
mod typed;

use std::ops::RangeInclusive;
use std::sync::Arc;

use byteorder::{BigEndian, ByteOrder};

pub use builder::WriterBuilder;
pub use typed::TypedWriter;

use super::frame::LENGTHS_SIZE;
use super::reminder::Reminder;
use super::{Compression, Layout};
use crate::class::{Class, Writable};
use crate::limits::{self, FORMAT_MAX_SIZE};
use crate::model::Value;
use crate::storage::Destination;
use crate::stream::{BATCH_SIZE, Batch, Ordered, Schema, Sink, Stage, has_helpers};
use crate::{Error, ErrorKind, Result};
use body::Body;
use chunk::{Chunk, put_record};

/// Hadoop never ends a block of NullWritable pairs; we do, at a size that can be read back.
const MAX_BLOCK_RECORDS: usize = 1 << 24;
/// The sizes of the records that need no second look.
const USUAL_SIZES: RangeInclusive<usize> = 1..=FORMAT_MAX_SIZE / 2;
/// About as many batches as make a block.
const MAX_SPARES: usize = 6;
/// For larger blocks, holding their batches too would take too much memory.
const MAX_BORROWING_SIZE: usize = 4 << 20;

/// Writes a SequenceFile, compressing on all cores. Nothing appears until [`finish`](Self::finish), and until
/// then a stream ends in a torn record.
///
/// ```
/// # use seqfile_core::{Compression, Schema, Writer};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pages.seq");
/// let mut writer = Writer::builder(Schema::of::<&str, &[u8]>())
///     .compression(Compression::Block("snappy".parse()?))
///     .metadata("source", "crawler")
///     .create(&path)?;
/// writer.write(&"index.html", &b"<html>".as_slice())?;
/// writer.finish()?;
/// # Ok::<(), seqfile_core::Error>(())
/// ```
///
/// If you write records and then drop it unfinished, it warns in the log, unless it has just given you an error. As a
/// [`Sink`] it does not warn.
#[must_use = "nothing is written until the writer is finished"]
pub struct Writer {
    schema: Arc<Schema>,
    body: Body,
    compression: Compression,
    chunk: Chunk,
    chunk_size: usize,
    compressing: Ordered<Result<Chunk>>,
    /// Batches whose records are written by now.
    spares: Vec<Batch>,
    scratch: Vec<u8>,
    /// Whether a class has a layout that exists only in memory.
    changes_layout: bool,
    /// Records may be missing after a failed write, so the file must not be published.
    has_failed: bool,
    reminder: Reminder,
}

impl Writer {
    /// Starts a file of the classes that `K` and `V` stand for, in blocks with zlib.
    pub fn create<'a, K: Writable<'a>, V: Writable<'a>>(
        destination: impl Into<Destination>,
    ) -> Result<TypedWriter<K, V>> {
        Self::builder(Schema::of::<K, V>()).create(destination).map(TypedWriter::new)
    }

    /// The options for a file with this schema, to be changed.
    pub fn builder(schema: Schema) -> WriterBuilder {
        WriterBuilder::new(schema)
    }

    /// The classes of the keys and values.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Adds a record of Rust types, which must stand for the file's classes.
    pub fn write<'a, K: Writable<'a>, V: Writable<'a>>(&mut self, key: &K, value: &V) -> Result<()> {
        if (K::CLASS, V::CLASS) != (self.schema.key().name(), self.schema.value().name()) {
            self.schema.check_matches(&Schema::of::<K, V>()).inspect_err(|_| self.reminder.cancel())?;
        }
        let written = self.write_with(|out| key.write(out), |out| value.write(out));
        self.reminder.note(written)
    }

    /// Adds a record from the typed model.
    pub fn write_values(&mut self, key: &Value<'_>, value: &Value<'_>) -> Result<()> {
        let schema = self.schema.clone();
        let [key_class, value_class] = [schema.key(), schema.value()].map(Class::as_stored);
        let written = self.write_with(|out| key_class.encode(key, out), |out| value_class.encode(value, out));
        self.reminder.note(written)
    }

    fn write_with(
        &mut self,
        key: impl FnOnce(&mut Vec<u8>) -> Result<()>,
        value: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.scratch);
        bytes.clear();
        key(&mut bytes)?;
        let key_length = bytes.len();
        value(&mut bytes)?;

        let result = self.write_stored(&bytes[..key_length], &bytes[key_length..]);
        self.scratch = bytes;
        result
    }

    /// Adds a record that is serialized already, as a source of this schema yields it.
    #[inline]
    pub fn write_raw(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let written = self.write_serialized(key, value);
        self.reminder.note(written)
    }

    /// [`write_raw`](Self::write_raw) for a file that is part of a larger output, which has a reminder of its own.
    #[inline]
    pub(super) fn write_serialized(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if !self.changes_layout {
            return self.write_stored(key, value);
        }
        let schema = self.schema.clone();
        self.write_with(|out| schema.key().store(key, out), |out| schema.value().store(value, out))
    }

    /// Adds a record whose bytes are those that the file is to hold.
    #[inline]
    pub(super) fn write_stored(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if !USUAL_SIZES.contains(&(key.len() + value.len())) {
            self.check_unusual_size(key.len() + value.len())?;
        }

        if let Compression::None = self.compression {
            self.body.put_marker_if_due();
            put_record(&mut self.body.buffer, key, value);
            if self.body.buffer.len() < BATCH_SIZE {
                return Ok(());
            }
            return self.attempt(|writer| writer.body.flush());
        }

        self.chunk.push(key, value);
        if self.chunk.size() < self.chunk_size && self.chunk.count() < MAX_BLOCK_RECORDS {
            return Ok(());
        }
        self.attempt(Self::submit_chunk)
    }

    /// Whether the records are better copied by the jobs that compress them. Then they keep the whole batch in memory.
    fn should_borrow(&self, batch: &Batch) -> bool {
        if !has_helpers() || self.compression.codec().is_none() || self.chunk_size > MAX_BORROWING_SIZE {
            return false;
        }
        let size = batch.sizes().try_fold(0, |sum, size| USUAL_SIZES.contains(&size).then_some(sum + size));
        size.is_some_and(|size| size >= (BATCH_SIZE / 4).max(batch.weight() / 3))
    }

    fn borrow(&mut self, batch: &mut Batch) -> Result<()> {
        let batch = Arc::new(std::mem::replace(batch, self.spares.pop().unwrap_or_default()));
        let mut sizes = batch.sizes();
        let mut start = 0;
        while let Some(mut size) = sizes.next() {
            let room = self.chunk_size.saturating_sub(self.chunk.size());
            let mut end = start + 1;
            while size < room
                && let Some(more) = sizes.next()
            {
                (size, end) = (size + more, end + 1);
            }
            self.chunk.borrow(&batch, start..end, size);
            if size >= room {
                self.submit_chunk()?;
            }
            start = end;
        }
        Ok(())
    }

    #[cold]
    fn check_unusual_size(&self, size: usize) -> Result<()> {
        let is_null_pair = self.schema.key().is_null() && self.schema.value().is_null();
        match size {
            0 if !is_null_pair && self.compression.layout() == Layout::None => {
                Err(Error::value("an uncompressed record of no bytes would read as damage")
                    .suggest("use {compression=block}"))
            }
            _ if size + self.chunk.size() > FORMAT_MAX_SIZE => {
                Err(limits::too_large("the record", FORMAT_MAX_SIZE))
            }
            _ => Ok(()),
        }
    }

    /// Ends the current block, or writes a sync marker, so that a split can start at the next record.
    pub fn sync(&mut self) -> Result<()> {
        self.attempt(Self::submit_chunk)?;
        if self.compression.layout() != Layout::Block && Some(self.position()?) != self.body.last_marker_end {
            self.body.put_marker();
        }
        Ok(())
    }

    /// An offset from which a [`Reader`](super::Reader) reads the next record; in the block layout, its block.
    ///
    /// It waits for compression that is under way, so calling it often costs the gain from threads.
    pub fn position(&mut self) -> Result<u64> {
        self.attempt(|writer| {
            if writer.compression.layout() == Layout::Record {
                writer.submit_chunk()?;
            }
            while writer.write_compressed()?.is_some() {}
            Ok(())
        })?;
        Ok(self.body.position())
    }

    /// Writes what is left, and publishes the file.
    pub fn finish(mut self) -> Result<()> {
        self.reminder.cancel();
        self.attempt(Self::submit_chunk)?;
        self.position()?;
        self.body.commit()
    }

    /// Gives the file up, without a warning.
    pub fn abandon(mut self) {
        self.reminder.cancel();
    }

    /// The path or URL, for messages.
    pub(super) fn name(&self) -> &str {
        self.body.output.name()
    }

    /// Writes the blocks that are compressed by now, and lets go of their buffers.
    fn release(&mut self) -> Result<()> {
        while self.compressing.is_due() {
            self.write_compressed()?;
        }
        self.spares.clear();
        Ok(())
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.has_failed {
            return Err(Error::new(ErrorKind::Io, "an earlier write failed").in_file(self.name()));
        }
        step(self).inspect_err(|_| {
            self.has_failed = true;
            self.reminder.cancel();
        })
    }

    fn submit_chunk(&mut self) -> Result<()> {
        let Some(codec) = self.compression.codec().filter(|_| self.chunk.count() > 0).cloned() else {
            return Ok(());
        };
        let weight = self.chunk.weight();
        let layout = self.compression.layout();

        let mut spare = None;
        while !self.compressing.has_room(weight) {
            spare = self.write_compressed()?;
        }

        let next = spare.unwrap_or_else(|| self.chunk.successor());
        let mut chunk = std::mem::replace(&mut self.chunk, next);
        chunk.make_room();
        self.compressing
            .submit_at(chunk.home, weight, move || chunk.compress(layout, &codec).map(|()| chunk));
        Ok(())
    }

    /// Writes the oldest chunk that is being compressed, if there is one, and gives it back empty.
    fn write_compressed(&mut self) -> Result<Option<Chunk>> {
        let Some(mut chunk) = self.compressing.take().transpose()? else { return Ok(None) };

        if self.compression.layout() == Layout::Block {
            self.body.put_marker();
            self.body.put(&chunk.stored)?;
        } else {
            let mut rest = &chunk.stored[..];
            let sizes = std::iter::from_fn(|| {
                let size = LENGTHS_SIZE + BigEndian::read_u32(rest.get(..4)?) as usize;
                rest.split_off(..size).map(<[u8]>::len)
            });
            self.body.put_records(&chunk.stored, sizes)?;
        }
        self.spares.extend(chunk.clear());
        self.spares.truncate(MAX_SPARES);
        Ok(Some(chunk))
    }
}

impl Sink for Writer {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        let schema = self.schema.clone();
        let is_uncompressed = self.compression.layout() == Layout::None;
        Some(Arc::new(move |batch: &mut Batch| {
            let stored = batch.expect_schema(&schema).and_then(|()| batch.store_classes());
            batch.encoded().clear();
            if is_uncompressed && batch.sizes().all(|size| USUAL_SIZES.contains(&size)) {
                batch.try_encode(|record, out| {
                    put_record(out, record.key(), record.value());
                    Ok(())
                })?;
            }
            stored
        }))
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        // The encoder has framed the records if they are not to be compressed, and all are of usual sizes.
        if !batch.encoded().is_empty() {
            let framed = std::mem::take(batch.encoded());
            let sizes = batch.sizes().map(|size| LENGTHS_SIZE + size);
            let written = self.attempt(|writer| writer.body.put_records(&framed, sizes));
            *batch.encoded() = framed;
            return written;
        }
        if self.should_borrow(batch) {
            return self.attempt(|writer| writer.borrow(batch));
        }
        batch.try_for_each(|record| self.write_stored(record.key(), record.value()))?;
        // Small batches are the share of one part among many, and so many cannot each keep blocks in hand.
        if batch.filled < BATCH_SIZE / 4 { self.attempt(Self::release) } else { Ok(()) }
    }

    fn size(&mut self) -> Result<u64> {
        self.position()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Writer::finish(*self)
    }
}

crate::debug_by_name!(Writer);
