//! Iceberg and Delta. Their files are Parquet, and `write/lake` makes a table of those.

use seqfile_lake::TableFormat;

use super::parquet::PARQUET;
use super::{Descriptor, Holds};

pub const ICEBERG: Descriptor = Descriptor {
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
    ..table("iceberg", TableFormat::Iceberg)
};

pub const DELTA: Descriptor = Descriptor {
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
    ..table("delta", TableFormat::Delta)
};

const fn table(name: &'static str, format: TableFormat) -> Descriptor {
    Descriptor {
        is_folder: true,
        table_format: Some(format),
        create: PARQUET.create,
        ..Descriptor::new(name, &[], Holds::Columns)
    }
}
