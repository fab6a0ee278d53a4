//! SequenceFiles and MapFiles.

use std::sync::Arc;

use seqfile_core::seq::{Header, Layout, MapFileWriter, ReaderBuilder, WriterBuilder};
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::Sink;
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Compression, Error, ErrorKind, Result, Schema, Writer};
use seqfile_table::Stream;

use super::{Create, Descriptor, Holds};
use crate::options::refuse_any;
use crate::write::{Plan, piece_size};

pub const SEQ: Descriptor = Descriptor {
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
    open: Some(|opening, input| {
        opening.stored(Box::new(opening.opener.seq.source(input)?)).map(Stream::from)
    }),
    create: Some(Create::Records(|plan, destination, schema| {
        Ok(Box::new(writer(plan, schema)?.create(destination)?))
    })),
    ..Descriptor::new("seq", &["seq"], Holds::Records)
};

pub const MAP_FILE: Descriptor = Descriptor {
    name: "mapfile",
    endings: &[],
    is_start: |_| Ok(false),
    is_folder: true,
    write_options: &["compression", "codec", "level", "block_size", "meta", "sync", "max_file_size"],
    create: Some(Create::Records(|plan, destination, schema| {
        Ok(Box::new(MapFileWriter::create(&writer(plan, schema)?, destination)?))
    })),
    ..SEQ
};

/// Adds to the SequenceFile at `location`.
pub fn append(plan: &Plan, location: &Location, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
    let options = &plan.options;
    let header = ReaderBuilder::default().header(&mut location.open()?)?;
    if options.metadata.iter().any(|(key, value)| header.metadata().get(key).as_deref() != Some(value))
        || options.sync_marker.is_some_and(|sync| header.sync() != Some(sync))
    {
        let cause = worded("cannot append: its header stays as it is, but {meta} or {sync} would change it");
        return Err(Error::new(ErrorKind::Mismatch, cause).in_file(location));
    }

    let old_codec = header.codec_class().map_or(Ok(Codec::default()), str::parse)?;
    let schema = Schema::clone(schema).with_compression(Compression::new(header.layout(), old_codec));
    Ok(Box::new(writer(plan, &schema)?.append(Destination::from(location).crc(options.crc))?))
}

fn writer(plan: &Plan, schema: &Schema) -> Result<WriterBuilder> {
    let (options, inherited) = (&plan.options, schema.compression().cloned().unwrap_or_default());
    let layout = options.compression.unwrap_or(if options.codec.is_some() {
        Layout::Block
    } else {
        inherited.layout()
    });
    refuse_any(&[
        (
            layout == Layout::None && (options.codec.is_some() || options.level.is_some()),
            "{codec} and {level} need {compression=block} or record",
        ),
        (layout != Layout::Block && options.block_size.is_some(), "{block_size} needs {compression=block}"),
    ])?;

    let codec = options.codec.as_ref().or(inherited.codec()).cloned().unwrap_or_default();
    let mut builder =
        Writer::builder(schema.clone()).compression(Compression::new(layout, plan.at_level(codec)?));
    if let Some(size) = options.block_size.or(options.max_file_size.map(piece_size)) {
        builder = builder.block_size(size);
    }
    if let Some(sync) = options.sync_marker {
        builder = builder.sync_marker(sync);
    }
    Ok(options.metadata.iter().fold(builder, |builder, (key, value)| builder.metadata(key, value)))
}
