//! An Avro file one datum at a time, for metadata that is no table of the user's.

use std::collections::HashMap;

use seqfile_classes::payload::avro::Datums;
use seqfile_core::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE};
use seqfile_core::model::Value;
use seqfile_core::storage::Input;
use seqfile_core::{Error, Result};

use super::codec::{BlockCodec, damaged};
use super::framing::Header;

/// Calls `visit` on each datum of `input`, and gives the pairs of its header.
pub fn for_each_datum(
    mut input: Input,
    mut visit: impl FnMut(Value<'_>) -> Result<()>,
) -> Result<HashMap<String, String>> {
    let header = Header::read(&mut input, DEFAULT_MAX_HEADER_SIZE)?;
    let schema =
        header.notes.get("avro.schema").ok_or_else(|| Error::corrupt("the Avro file has no schema"))?;
    let datums = Datums::of_file(schema, None)?;
    let codec = BlockCodec::named(header.notes.get("avro.codec").map_or("null", String::as_str))?;

    while let Some((count, stored)) = header.read_block(&mut input, DEFAULT_MAX_SIZE)? {
        let plain = codec.decompress(&stored, DEFAULT_MAX_SIZE)?;
        let mut block = datums.in_block(&plain);
        for _ in 0..count {
            visit(block.read()?)?;
        }
        if !block.is_at_end() {
            return Err(damaged("it has more bytes than its rows take"));
        }
    }
    Ok(header.notes)
}
