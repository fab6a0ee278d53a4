//! ORC, to read. Only the wanted columns are decompressed, and stripes that their statistics rule out are skipped.
//!
//! A file is stripes and then a tail (`file`), which has their places and the `types`. In a `stripe`, each `column` is a
//! few `stream`s of `runs`. The `source` decodes the columns side by side, some rows at a time.

mod acid;
mod budget;
mod column;
mod decimals;
mod file;
mod protobuf;
mod runs;
mod source;
mod statistics;
mod stream;
mod strings;
mod stripe;
#[cfg(test)]
mod tests;
mod times;
mod types;

use seqfile_core::storage::Input;
use seqfile_core::{Error, Result};
use seqfile_table::Stream;

use crate::format::{Descriptor, Holds, Open};
use crate::{Format, ReadRequest};

pub use acid::{EventRange, LiveRows, RowId};
pub use file::{OrcFile, is_start};
pub use source::OrcReader;

pub(crate) const ORC: Descriptor = Descriptor {
    is_start,
    is_hadoops: true,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size", "timezone"],
    open: Some(Open::File(open)),
    ..Descriptor::new("orc", &["orc"], Holds::Columns)
};

fn open(request: &ReadRequest, input: Input) -> Result<Stream> {
    request.refuse_key_spec()?;
    let is_in_table = request.table.is_some();
    let file = OrcFile::open(input, request.max_record_size, request.max_header_size)?;
    // The table pads a `char` again, if the column still is one.
    let file = if is_in_table { file.without_padding() } else { file };
    let reader = OrcReader {
        split: request.split,
        scan: request.scan_of_file(Format::Orc, Some(&file.fields(request.changes.is_some()))),
        clock: request.clock()?,
        losses: request.losses.clone(),
    };
    match &request.changes {
        Some(changes) => reader.live_source(file, changes.live_rows()?).map(Stream::from),
        None if is_in_table && file.holds_events() => {
            let error = Error::value("the file holds the events of a table with updates and deletes");
            Err(error.hint("name that table's folder, with a definition that has 'transactional'='true'"))
        }
        None => reader.source(file).map(Stream::from),
    }
}

/// What a parser gives. Its errors have no details, since the caller knows better what it was parsing.
type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

fn fail<'a, T>() -> Parsed<'a, T> {
    Err(nom::Err::Error(()))
}

#[cold]
fn damaged(cause: &str) -> Error {
    Error::corrupt(format!("the ORC file is damaged: {cause}"))
}
