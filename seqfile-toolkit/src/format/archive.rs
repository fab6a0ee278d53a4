//! The formats that have a file for each record.

use seqfile_formats::archive::ArchiveWriter;

use super::{Create, Descriptor, Holds};

pub const ZIP: Descriptor = Descriptor {
    // A name stands in an entry's header, and again in the list at the end.
    overhead: 400,
    read_options: DIR.read_options,
    write_options: &["max_file_size"],
    #[cfg(feature = "archives")]
    open: Some(|opening, input| opening.unpacked(opening.archives().zip(input)?)),
    #[cfg(feature = "archives")]
    create: Some(Create::Records(|_, destination, _| Ok(ArchiveWriter::new().zip(destination.file()?)))),
    #[cfg(not(feature = "archives"))]
    open: Some(|_, _| super::missing("archives")),
    #[cfg(not(feature = "archives"))]
    create: Some(Create::Records(|_, _, _| super::missing("archives"))),
    ..Descriptor::new("zip", &["zip"], Holds::Contents)
};

pub const TAR: Descriptor = Descriptor {
    torn_end: b"torn",
    name: "tar",
    endings: &["tar", "tgz"],
    takes_codec: true,
    // A header, padding, and the two blocks that end the archive.
    overhead: 4 * 512,
    write_options: &["codec", "level", "max_file_size"],
    #[cfg(feature = "archives")]
    open: Some(|opening, input| opening.unpacked(opening.archives().codec(opening.codec()?).tar(input)?)),
    #[cfg(feature = "archives")]
    create: Some(Create::Records(|plan, destination, _| {
        Ok(ArchiveWriter::new().codec(plan.outer_codec.clone()).tar(destination.file()?))
    })),
    ..ZIP
};

/// A folder is no stream of bytes, so the opener reads it itself.
pub const DIR: Descriptor = Descriptor {
    is_folder: true,
    read_options: &["encoding", "max_record_size"],
    open: Some(|_, _| Err(seqfile_core::Error::usage("this cannot be read as dir"))),
    create: Some(Create::Records(|_, destination, _| ArchiveWriter::new().dir(destination))),
    ..Descriptor::new("dir", &[], Holds::Contents)
};
