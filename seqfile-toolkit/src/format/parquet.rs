//! Parquet.

use super::{Create, Descriptor, Holds};

pub const PARQUET: Descriptor = Descriptor {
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
    open: Some(built::open),
    #[cfg(feature = "parquet")]
    create: Some(Create::Columns(built::create)),
    #[cfg(not(feature = "parquet"))]
    open: Some(|_, _| super::missing("parquet")),
    #[cfg(not(feature = "parquet"))]
    create: Some(Create::Columns(|_, _, _| super::missing("parquet"))),
    ..Descriptor::new("parquet", &["parquet"], Holds::Columns)
};

#[cfg(feature = "parquet")]
mod built {
    use std::sync::Arc;

    use seqfile_classes::calendar::{Clock, Zone};
    use seqfile_core::seq::Layout;
    use seqfile_core::storage::{Destination, Input};

    use seqfile_core::wording::worded;
    use seqfile_core::{Error, Result, Schema};
    use seqfile_formats::parquet::{ParquetReader, ParquetWriter};
    use seqfile_table::Stream;
    use seqfile_table::sink::ColumnSink;

    use crate::read::Opening;
    use crate::write::Plan;

    /// How much the row groups of all open parts may take together.
    const MEMORY: u64 = 64 << 20;

    pub fn open(opening: &Opening<'_>, input: Input) -> Result<Stream> {
        opening.refuse_key_spec()?;
        let projection = opening.file.table.as_ref().and_then(|place| place.projection.clone());
        // Hive 2 wrote no file of an Iceberg or Delta table.
        let clock = if projection.is_some() { Clock::Unknown } else { opening.clock()? };
        let reader = ParquetReader::new().scan(opening.scan()).clock(clock).projection(projection);
        opening.described(reader.int96_as_instants(opening.file.is_in_table()).source(input)?)
    }

    pub fn create(plan: &Plan, destination: Destination, schema: &Arc<Schema>) -> Result<ColumnSink> {
        let options = &plan.options;
        let codec = match (options.compression, options.codec.clone(), options.level) {
            (None, codec, _) => Some(plan.at_level(codec.map_or_else(|| "snappy".parse(), Ok)?)?),
            (Some(Layout::None), None, None) => None,
            _ => return Err(Error::usage(worded("for Parquet, use either {codec} or {compression=none}"))),
        };

        let zone = options.output_timezone.as_deref().map(Zone::named).transpose()?;
        let mut writer = ParquetWriter::new()
            .codec(codec)
            .nanoseconds(options.nanoseconds)
            .legacy_types(options.legacy_types)
            .timezone(zone)
            .table_file(plan.table_file.clone());
        // Each open part holds a row group in memory, and a part is full only between two of them.
        let share = options.parts.map(|count| (MEMORY / count as u64).max(1 << 18));
        if let Some(size) = share.or(options.max_file_size.map(|size| size / 4)) {
            writer = writer.row_group_size(size.min(MEMORY) as usize);
        }
        writer.sink(plan.columns(schema), destination.file()?)
    }
}
