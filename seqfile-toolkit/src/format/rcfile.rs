//! RCFile.

use seqfile_core::model::Type;
use seqfile_core::storage::Input;
use seqfile_core::{Class, Error, Result};
use seqfile_formats::rcfile::{RcReader, is_start};
use seqfile_table::Stream;

use super::{Descriptor, Holds};
use crate::read::Opening;

pub const RC_FILE: Descriptor = Descriptor {
    is_start,
    is_hadoops: true,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size"],
    open: Some(open),
    ..Descriptor::new("rcfile", &["rc"], Holds::Records)
};

fn open(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    opening.refuse_key_spec()?;
    let (opener, cells) = (opening.opener, Class::named("BytesWritable"));
    let row_class = match opening.file.row_format() {
        Some(format) => Some(format.serde.apply(&cells)),
        None => opener.value.spec.as_ref().map(|spec| spec.apply(&cells)).transpose()?,
    };
    if row_class.is_none() && !opener.options.query.only_counts {
        let error = Error::value("an RCFile does not say what its cells mean");
        return Err(error.suggest(
            "give the table's CREATE TABLE with {ddl}, or see the raw cells with {value_as=bytes}",
        ));
    }
    let reader = RcReader {
        row_class: row_class.filter(|class| class.data_type() != Type::Bytes),
        split: opener.options.split,
        scan: opener.scan.clone(),
        registry: opener.registry.clone(),
        max_group_size: opener.limit(),
        max_header_size: opener.header_limit(),
        losses: opening.losses(),
    };
    reader.source(input).map(Stream::from)
}
