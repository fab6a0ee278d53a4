//! Starting a SequenceFile, or continuing one.

use std::sync::Arc;

use super::body::Body;
use super::{Chunk, Writer};
use crate::class::Registry;
use crate::limits::FORMAT_MAX_SIZE;
use crate::seq::frame::Sync;
use crate::seq::reminder::Reminder;
use crate::seq::{Compression, Header, Layout, ReaderBuilder, SYNC_INTERVAL};
use crate::storage::{Destination, Output};
use crate::stream::{BATCH_SIZE, Need, Ordered, Pipeline, Schema};
use crate::{Error, ErrorKind, Result};

const DEFAULT_BLOCK_SIZE: usize = 1_000_000;

/// The options for writing a SequenceFile.
#[must_use = "each option gives a new builder"]
#[derive(Clone)]
pub struct WriterBuilder {
    schema: Schema,
    compression: Option<Compression>,
    block_size: usize,
    sync: Option<Sync>,
    sync_interval: u64,
}

impl WriterBuilder {
    pub(super) fn new(schema: Schema) -> Self {
        Self {
            schema,
            compression: None,
            block_size: DEFAULT_BLOCK_SIZE,
            sync: None,
            sync_interval: SYNC_INTERVAL,
        }
    }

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
        if self.block_size > FORMAT_MAX_SIZE {
            return Err(
                Error::usage("a block cannot hold 2 GiB or more").suggest("choose a smaller {block_size}")
            );
        }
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
        writer.body.resume(old.source().follows_marker());
        Ok(writer)
    }

    /// The same options for other records.
    pub(crate) fn for_schema(&self, schema: Schema) -> Self {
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
        Writer {
            schema: Arc::new(self.schema.clone()),
            reminder: Reminder::new(output.name()),
            body: Body::new(output, sync, self.sync_interval),
            chunk_size: if compression.layout() == Layout::Block { self.block_size } else { BATCH_SIZE },
            compression,
            chunk: Chunk::default(),
            compressing: Ordered::for_long_jobs(),
            spares: Vec::new(),
            scratch: Vec::new(),
            changes_layout: self.schema.key().stored_class().or(self.schema.value().stored_class()).is_some(),
            has_failed: false,
        }
    }
}

crate::debug_by_name!(WriterBuilder);
