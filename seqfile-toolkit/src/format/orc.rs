//! ORC.

use seqfile_core::storage::Input;
use seqfile_core::{Error, Result};
use seqfile_formats::orc::{OrcFile, OrcReader, is_start};
use seqfile_table::Stream;

use super::{Descriptor, Holds};
use crate::read::Opening;

pub const ORC: Descriptor = Descriptor {
    is_start,
    is_hadoops: true,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size", "timezone"],
    open: Some(open),
    ..Descriptor::new("orc", &["orc"], Holds::Columns)
};

fn open(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    opening.refuse_key_spec()?;
    let (opener, acid) = (opening.opener, opening.file.acid.as_ref());
    let file = OrcFile::open(input, opener.limit(), opener.header_limit())?;
    // The table pads a `char` again, if the column still is one.
    let file = if opening.file.is_in_table() { file.without_padding() } else { file };
    let reader = OrcReader {
        split: opener.options.split,
        scan: opening.scan_of_columns(&file.fields(acid.is_some())),
        clock: opening.clock()?,
        losses: opening.losses(),
    };
    opening.described(match acid {
        Some(place) => reader.live_source(file, place.live_rows(opener)?)?,
        None if opening.file.is_in_table() && file.holds_events() => {
            let error = Error::value("the file holds the events of a table with updates and deletes");
            return Err(
                error.hint("name that table's folder, with a definition that has 'transactional'='true'")
            );
        }
        None => reader.source(file)?,
    })
}
