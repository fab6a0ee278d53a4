//! The formats whose files are Parquet. They are declared here, so that a build without `parquet` can refuse them.

use crate::format::{Create, Descriptor, Holds, Open};

crate::options! {
    /// The options for writing Parquet.
    ParquetOptions
    "Writing text, CSV and Parquet" {
        /// In Parquet, store times in nanoseconds instead of microseconds
        nanoseconds: plain bool [.rare()],
        /// In Parquet, store timestamps and decimals as Hive 2 and 3 need them
        legacy_types: plain bool [.rare()],
    }
    nested {}
    internal {}
}

pub(crate) const PARQUET: Descriptor = Descriptor {
    // The last byte starts the first page's header, or else the footer.
    is_start: |input| Ok(input.peek(5)?.starts_with(b"PAR1\x15")),
    read_options: &["timezone"],
    write_options: &[
        "compression",
        "codec",
        "level",
        "max_file_size",
        "partition_by",
        "keys",
        "values",
        "nanoseconds",
        "legacy_types",
        "output_timezone",
    ],
    #[cfg(feature = "parquet")]
    open: Some(Open::File(crate::parquet::open)),
    #[cfg(feature = "parquet")]
    create: Some(Create::Columns(crate::parquet::create)),
    #[cfg(not(feature = "parquet"))]
    open: Some(Open::File(|_, _| crate::format::missing("parquet"))),
    #[cfg(not(feature = "parquet"))]
    create: Some(Create::Columns(|_, _, _| crate::format::missing("parquet"))),
    ..Descriptor::new("parquet", &["parquet"], Holds::Columns)
};

pub(crate) const ICEBERG: Descriptor = Descriptor {
    write_options: &[
        "compression",
        "codec",
        "level",
        "max_file_size",
        "partition_by",
        "keys",
        "values",
        "output_timezone",
        "catalog",
    ],
    ..table("iceberg")
};

pub(crate) const DELTA: Descriptor = Descriptor {
    write_options: &[
        "compression",
        "codec",
        "level",
        "max_file_size",
        "partition_by",
        "keys",
        "values",
        "output_timezone",
    ],
    ..table("delta")
};

/// `seqfile-lake` makes a table of the files.
const fn table(name: &'static str) -> Descriptor {
    Descriptor { is_folder: true, create: PARQUET.create, ..Descriptor::new(name, &[], Holds::Columns) }
}
