//! Avro's container files.

use seqfile_core::Result;
use seqfile_core::storage::Input;
use seqfile_formats::avro::{AvroReader, is_start};
use seqfile_hive::avro::SCHEMA_PROPERTY;
use seqfile_table::Stream;

use super::{Descriptor, Holds};
use crate::read::Opening;

pub const AVRO: Descriptor = Descriptor {
    is_start,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size", "timezone"],
    open: Some(open),
    ..Descriptor::new("avro", &["avro"], Holds::Columns)
};

fn open(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    opening.refuse_key_spec()?;
    let table = opening.file.table.as_ref().map(|place| place.table.definition());
    let reader = AvroReader {
        schema: table.and_then(|table| table.properties.get(SCHEMA_PROPERTY)).cloned(),
        clock: opening.clock()?,
        max_block_size: opening.opener.limit(),
        max_header_size: opening.opener.header_limit(),
    };
    opening.described(reader.source(input)?)
}
