//! Writing a SequenceFile, with markers and blocks where Hadoop 3 puts them.

use std::io::Write;
use std::sync::Arc;

use byteorder::{BigEndian, ByteOrder};

use super::block::PlainBlock;
use super::frame::{ESCAPE, LENGTHS_SIZE, Sync};
use super::{Compression, Header, Layout, ReaderBuilder, SYNC_INTERVAL};
use crate::class::{Registry, Writable};
use crate::codec::Codec;
use crate::limits::{self, FORMAT_MAX_SIZE};
use crate::model::Value;
use crate::storage::{Destination, Output};
use crate::stream::{BATCH_SIZE, Batch, Need, Ordered, Pipeline, Schema, Sink, Stage};
use crate::{Error, ErrorKind, Result};

const DEFAULT_BLOCK_SIZE: usize = 1_000_000;
/// Hadoop never ends a block of NullWritable pairs; we do, at a size that can be read back.
const MAX_BLOCK_RECORDS: usize = 1 << 24;

/// The options for writing a SequenceFile.
#[derive(Clone)]
pub struct WriterBuilder {
    schema: Schema,
    compression: Option<Compression>,
    block_size: usize,
    sync: Option<Sync>,
    sync_interval: u64,
}

impl WriterBuilder {
    /// The compression, in place of the schema's or else of blocks with zlib.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression: Some(compression), ..self }
    }

    /// How many plain bytes fill a block: 1,000,000 by default, as in Hadoop.
    pub fn block_size(self, block_size: usize) -> Self {
        Self { block_size, ..self }
    }

    /// Adds a pair to the schema's metadata.
    pub fn metadata(self, key: &str, value: &str) -> Self {
        let mut metadata = self.schema.metadata().clone();
        metadata.insert(key, value);
        Self { schema: self.schema.with_metadata(metadata), ..self }
    }

    /// Fixed bytes for the sync marker instead of random ones, which makes the file reproducible.
    pub fn sync_marker(self, sync: [u8; 16]) -> Self {
        Self { sync: Some(sync), ..self }
    }

    /// How many bytes go between sync markers, unless there are blocks: 100 KiB by default, as in Hadoop.
    pub fn sync_interval(self, sync_interval: u64) -> Self {
        Self { sync_interval, ..self }
    }

    /// Starts a new file, which appears when the writer is finished.
    pub fn create(&self, destination: impl Into<Destination>) -> Result<Writer> {
        let compression =
            self.compression.as_ref().or(self.schema.compression()).cloned().unwrap_or_default();
        let sync = self.sync.unwrap_or_else(|| fastrand::u128(..).to_be_bytes());
        let header = Header::new(&self.schema, &compression, sync);

        let mut writer = self.writer(destination.into().file()?, compression, sync);
        writer.body.buffer = header.to_bytes();
        Ok(writer)
    }

    /// Continues a file as Hadoop appends, keeping its header, and its `.crc` sidecar if it has one.
    ///
    /// The file must be whole, and of these classes. A compression that was set must be the file's too.
    /// A writer that is dropped unfinished takes its records back.
    pub fn append(&self, destination: impl Into<Destination>) -> Result<Writer> {
        let (location, crc) = destination.into().into_existing()?;
        let registry = self
            .compression
            .iter()
            .filter_map(Compression::codec)
            .cloned()
            .fold(Registry::new(), Registry::with_codec);
        let options =
            ReaderBuilder::default().registry(registry).max_record_size(FORMAT_MAX_SIZE).refuse_quirks(true);

        let mut old = Pipeline::new(options.source(location.open()?)?).with_need(Need::Count);
        let header = old.source().header().clone();
        let (_, compression) = header.resolve(&options.registry)?;
        self.check_appendable(&header).map_err(|error| error.in_file(&location))?;
        while old.next_batch().map_err(|error| error.context("cannot append"))?.is_some() {}

        let output = Output::append(&location, crc)?;
        if output.position() != old.source().position() {
            return Err(
                Error::new(ErrorKind::Io, "cannot append: something else is writing to it").in_file(location)
            );
        }
        let mut writer = self.writer(output, compression, header.sync.unwrap_or_default());
        // Hadoop would write the marker at once. With no record after it, a second append would make two in a row.
        writer.body.marker_due =
            if old.source().follows_marker() { writer.body.position() + self.sync_interval } else { 0 };
        writer.body.last_marker_end = old.source().follows_marker().then(|| writer.body.position());
        Ok(writer)
    }

    /// The same options for other records.
    pub(super) fn for_schema(&self, schema: Schema) -> Self {
        Self { schema, ..self.clone() }
    }

    fn check_appendable(&self, header: &Header) -> Result<()> {
        let ours = Header::new(&self.schema, &self.compression.clone().unwrap_or_default(), Sync::default());
        let compression =
            |header: &Header| format!("{} {}", header.layout(), header.codec_class().unwrap_or_default());
        let mut musts = vec![
            ("version", header.version().to_string(), ours.version().to_string()),
            ("key class", header.key_class().into(), ours.key_class().into()),
            ("value class", header.value_class().into(), ours.value_class().into()),
            (
                "SPEC",
                format!("[{}]", header.metadata().own_notes()),
                format!("[{}]", ours.metadata().own_notes()),
            ),
        ];
        musts.extend(
            self.compression.is_some().then(|| ("compression", compression(header), compression(&ours))),
        );

        match musts.iter().find(|(_, theirs, ours)| theirs != ours) {
            Some((what, theirs, ours)) => {
                let cause = format!("cannot append: its {what} is {}, not {}", theirs.trim(), ours.trim());
                Err(Error::new(ErrorKind::Mismatch, cause))
            }
            None => Ok(()),
        }
    }

    fn writer(&self, output: Output, compression: Compression, sync: Sync) -> Writer {
        let (interval, marker_due) = (self.sync_interval, self.sync_interval);
        Writer {
            schema: Arc::new(self.schema.clone()),
            body: Body { output, buffer: Vec::new(), sync, interval, marker_due, last_marker_end: None },
            chunk_size: if compression.layout() == Layout::Block { self.block_size } else { BATCH_SIZE },
            compression,
            chunk: Chunk::default(),
            compressing: Ordered::new(),
            scratch: Vec::new(),
            changes_layout: self.schema.key().stored_class().or(self.schema.value().stored_class()).is_some(),
            has_failed: false,
        }
    }
}

/// Writes a SequenceFile, compressing on all cores. Nothing appears until [`finish`](Self::finish).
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
pub struct Writer {
    schema: Arc<Schema>,
    body: Body,
    compression: Compression,
    chunk: Chunk,
    chunk_size: usize,
    compressing: Ordered<Result<Chunk>>,
    scratch: Vec<u8>,
    /// Whether a class has a layout that exists only in memory.
    changes_layout: bool,
    /// Records may be missing after a failed write, so the file must not be published.
    has_failed: bool,
}

/// Records that are compressed as one job: a block, or some records of the record layout.
#[derive(Default)]
struct Chunk {
    plain: PlainBlock,
    stored: Vec<u8>,
}

impl Writer {
    /// Starts a file of the classes that `K` and `V` stand for, in blocks with zlib.
    pub fn create<'a, K: Writable<'a>, V: Writable<'a>>(destination: impl Into<Destination>) -> Result<Self> {
        Self::builder(Schema::of::<K, V>()).create(destination)
    }

    /// The options for a file with this schema, to be changed.
    pub fn builder(schema: Schema) -> WriterBuilder {
        WriterBuilder {
            schema,
            compression: None,
            block_size: DEFAULT_BLOCK_SIZE,
            sync: None,
            sync_interval: SYNC_INTERVAL,
        }
    }

    /// The classes of the keys and values.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Adds a record of Rust types, which must stand for the file's classes.
    pub fn write<'a, K: Writable<'a>, V: Writable<'a>>(&mut self, key: &K, value: &V) -> Result<()> {
        if (K::CLASS, V::CLASS) != (self.schema.key().name(), self.schema.value().name()) {
            self.schema.check_matches(&Schema::of::<K, V>())?;
        }
        self.write_with(|out| key.write(out), |out| value.write(out))
    }

    /// Adds a record from the typed model.
    pub fn write_values(&mut self, key: &Value<'_>, value: &Value<'_>) -> Result<()> {
        let schema = self.schema.clone();
        let [key_class, value_class] =
            [schema.key(), schema.value()].map(|class| class.stored_class().unwrap_or_else(|| class.clone()));
        self.write_with(|out| key_class.encode(key, out), |out| value_class.encode(value, out))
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
        if !self.changes_layout {
            return self.write_stored(key, value);
        }
        let schema = self.schema.clone();
        self.write_with(|out| schema.key().store(key, out), |out| schema.value().store(value, out))
    }

    /// Adds a record whose bytes are those that the file is to hold.
    #[inline]
    pub(super) fn write_stored(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if !(1..=FORMAT_MAX_SIZE / 2).contains(&(key.len() + value.len())) {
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

        self.chunk.plain.push(key, value);
        if self.chunk.plain.size() < self.chunk_size && self.chunk.plain.count() < MAX_BLOCK_RECORDS {
            return Ok(());
        }
        self.attempt(Self::submit_chunk)
    }

    #[cold]
    fn check_unusual_size(&self, size: usize) -> Result<()> {
        let is_null_pair = self.schema.key().is_null() && self.schema.value().is_null();
        match size {
            0 if !is_null_pair && self.compression.layout() == Layout::None => {
                Err(Error::value("an uncompressed record of no bytes would read as damage")
                    .hint("use --compression block"))
            }
            _ if size + self.chunk.plain.size() > FORMAT_MAX_SIZE => {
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
        self.attempt(Self::submit_chunk)?;
        self.position()?;
        self.body.flush()?;
        self.body.output.commit()
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.has_failed {
            return Err(Error::new(ErrorKind::Io, "an earlier write failed").in_file(self.body.output.name()));
        }
        step(self).inspect_err(|_| self.has_failed = true)
    }

    fn submit_chunk(&mut self) -> Result<()> {
        let Some(codec) = self.compression.codec().filter(|_| self.chunk.plain.count() > 0).cloned() else {
            return Ok(());
        };
        let (weight, layout) = (self.chunk.plain.size() * 3 / 2, self.compression.layout());

        let mut spare = None;
        while !self.compressing.has_room(weight) {
            spare = self.write_compressed()?;
        }

        let mut chunk = std::mem::replace(&mut self.chunk, spare.unwrap_or_default());
        self.compressing.submit(weight, move || {
            match layout {
                Layout::Block => chunk.plain.pack(&codec, &mut chunk.stored)?,
                _ => pack_records(&chunk.plain, &codec, &mut chunk.stored)?,
            }
            Ok(chunk)
        });
        Ok(())
    }

    /// Writes the oldest chunk that is being compressed, if there is one, and gives it back empty.
    fn write_compressed(&mut self) -> Result<Option<Chunk>> {
        let Some(mut chunk) = self.compressing.take().transpose()? else { return Ok(None) };

        let mut stored = &chunk.stored[..];
        while !stored.is_empty() {
            let size = if self.compression.layout() == Layout::Block {
                self.body.put_marker();
                stored.len()
            } else {
                self.body.put_marker_if_due();
                LENGTHS_SIZE + BigEndian::read_u32(stored) as usize
            };
            self.body.put(&stored[..size])?;
            stored = &stored[size..];
        }
        if self.body.buffer.len() >= BATCH_SIZE {
            self.body.flush()?;
        }

        chunk.plain.clear();
        chunk.stored.clear();
        Ok(Some(chunk))
    }
}

impl Sink for Writer {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        let schema = self.schema.clone();
        Some(Arc::new(move |batch: &mut Batch| {
            batch.expect_schema(&schema)?;
            batch.store_classes()
        }))
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        batch.try_for_each(|record| self.write_stored(record.key(), record.value()))
    }

    fn size(&mut self) -> Result<u64> {
        self.position()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Writer::finish(*self)
    }
}

/// The file's bytes in order, and the state that decides where markers go.
struct Body {
    output: Output,
    buffer: Vec<u8>,
    sync: Sync,
    interval: u64,
    marker_due: u64,
    last_marker_end: Option<u64>,
}

impl Body {
    #[inline]
    fn position(&self) -> u64 {
        self.output.position() + self.buffer.len() as u64
    }

    #[inline]
    fn put_marker_if_due(&mut self) {
        if self.position() >= self.marker_due && Some(self.position()) != self.last_marker_end {
            self.put_marker();
        }
    }

    fn put_marker(&mut self) {
        self.buffer.extend(ESCAPE);
        self.buffer.extend(self.sync);
        self.last_marker_end = Some(self.position());
        self.marker_due = self.position().saturating_add(self.interval);
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() < BATCH_SIZE / 4 {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        self.flush()?;
        Ok(self.output.write_all(bytes)?)
    }

    fn flush(&mut self) -> Result<()> {
        self.output.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

#[inline]
fn put_record(out: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    let mut lengths = [0; LENGTHS_SIZE];
    BigEndian::write_u32_into(&[(key.len() + value.len()) as u32, key.len() as u32], &mut lengths);
    out.extend_from_slice(&lengths);
    out.extend_from_slice(key);
    out.extend_from_slice(value);
}

/// Appends the records of the record layout, without markers.
fn pack_records(plain: &PlainBlock, codec: &Codec, stored: &mut Vec<u8>) -> Result<()> {
    let mut compressed = Vec::new();
    codec.with_compressor(|compressor| {
        for (key, value) in plain.records() {
            compressed.clear();
            compressor.compress(value, &mut compressed)?;
            if key.len() + compressed.len() > FORMAT_MAX_SIZE {
                return Err(limits::too_large("the compressed record", FORMAT_MAX_SIZE));
            }
            put_record(stored, key, &compressed);
        }
        Ok(())
    })
}

crate::debug_by_name!(WriterBuilder, Writer);
