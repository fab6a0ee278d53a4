//! SequenceFiles and MapFiles.

use std::sync::Arc;

use seqfile_core::limits::FORMAT_MAX_SIZE;
use seqfile_core::seq::{Header, Layout, MapFileWriter, ReaderBuilder, WriterBuilder};
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::Sink;
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Compression, Error, ErrorKind, Result, Schema, Writer};
use seqfile_table::Stream;

use crate::WriteRequest;
use crate::format::{Create, Descriptor, Gives, Holds, Open};
use crate::options::refuse_any;

crate::options! {
    /// The options for writing a SequenceFile.
    SeqOptions
    "Writing a SequenceFile" {
        /// How many plain bytes fill a block (default: 1000000)
        block_size: maybe usize [.value("SIZE").rare()],
        /// Add a pair to the header's metadata; may be repeated
        metadata: gathered Vec<(String, String)> [.named("meta").keyword("metadata").value("K=V").rare()],
        /// A fixed sync marker, for reproducible files
        sync_marker: maybe [u8; 16] [.named("sync").value("HEX32").rare()],
    }
    nested {}
    internal {}
}

impl SeqOptions {
    /// Adds a pair to the header.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.push((key.into(), value.into()));
        self
    }
}

pub(crate) const SEQ: Descriptor = Descriptor {
    is_start: |input| Ok(Header::is_start(input.peek(4)?)),
    is_hadoops: true,
    needs_bytes: true,
    read_options: &["encoding", "max_record_size", "max_header_size", "jar"],
    write_options: &[
        "compression",
        "codec",
        "level",
        "block_size",
        "meta",
        "sync",
        "max_file_size",
        "partition_by",
        "append",
    ],
    open: Some(Open::File(|request, input| request.seq.source(input).map(Stream::records))),
    gives: Gives::Stored,
    holds_json: true,
    has_sync_markers: true,
    append: Some(append),
    create: Some(Create::Records(|request, destination, schema| {
        Ok(Box::new(writer(request, schema)?.create(destination)?))
    })),
    ..Descriptor::new("seq", &["seq"], Holds::Records)
};

pub(crate) const MAP_FILE: Descriptor = Descriptor {
    name: "mapfile",
    endings: &[],
    is_start: |_| Ok(false),
    is_folder: true,
    append: None,
    write_options: &["compression", "codec", "level", "block_size", "meta", "sync", "max_file_size"],
    create: Some(Create::Records(|request, destination, schema| {
        Ok(Box::new(MapFileWriter::create(&writer(request, schema)?, destination)?))
    })),
    ..SEQ
};

/// Adds to the SequenceFile at `location`.
fn append(request: &WriteRequest, location: &Location, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
    let options = &request.options.seq;
    let header = ReaderBuilder::default().header(&mut location.open()?)?;
    if options.metadata.iter().any(|(key, value)| header.metadata().get(key).as_deref() != Some(value))
        || options.sync_marker.is_some_and(|sync| header.sync() != Some(sync))
    {
        let cause = worded("cannot append: its header stays as it is, but {meta} or {sync} would change it");
        return Err(Error::new(ErrorKind::Mismatch, cause).in_file(location));
    }

    let old_codec = header.codec_class().map_or(Ok(Codec::default()), str::parse)?;
    let schema = Schema::clone(schema).with_compression(Compression::new(header.layout(), old_codec));
    Ok(Box::new(writer(request, &schema)?.append(Destination::from(location).crc(request.crc))?))
}

fn writer(request: &WriteRequest, schema: &Schema) -> Result<WriterBuilder> {
    let options = &request.options.seq;
    let inherited = schema.compression().cloned().unwrap_or_default();
    let usual_layout = if request.codec.is_some() { Layout::Block } else { inherited.layout() };
    let layout = request.compression.unwrap_or(usual_layout);
    refuse_any(&[
        (
            layout == Layout::None && (request.codec.is_some() || request.level.is_some()),
            "{codec} and {level} need {compression=block} or record",
        ),
        (
            options.block_size.is_some_and(|size| size > FORMAT_MAX_SIZE),
            "{block_size} must be below 2G, the most that a SequenceFile can hold",
        ),
        (layout != Layout::Block && options.block_size.is_some(), "{block_size} needs {compression=block}"),
    ])?;

    let codec = request.codec.as_ref().or(inherited.codec()).cloned().unwrap_or_default();
    let mut builder =
        Writer::builder(schema.clone()).compression(Compression::new(layout, request.at_level(codec)?));
    if let Some(size) = options.block_size.or(request.max_file_size.map(WriteRequest::piece_size)) {
        builder = builder.block_size(size);
    }
    if let Some(sync) = options.sync_marker {
        builder = builder.sync_marker(sync);
    }
    Ok(options.metadata.iter().fold(builder, |builder, (key, value)| builder.metadata(key, value)))
}
