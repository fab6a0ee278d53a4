//! The options for writing, checked, with the format and the codec that they and a path come to.

use std::path::Path;
use std::sync::Arc;

use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::Type;
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::{self, Sink};
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Error, Result, Schema};
use seqfile_lake::TableFormat;
use seqfile_table::sink::AnyTableSink;
use seqfile_table::{Stream, is_table_row};

use super::parts;
use super::tree::Tree;
use crate::options::{Declared, refuse_any};
use crate::{Format, WriteOptions};
use seqfile_formats::WriteRequest;
use seqfile_formats::format::{Create, Direction, Holds, check_applies};

const MAX_PARTS: usize = 100_000;
/// How many plain bytes of rows all open parts may gather together.
const MEMORY_OF_PARTS: usize = 64 << 20;

#[derive(Clone)]
pub struct WritePlan {
    pub options: WriteOptions,
    pub format: Format,
    /// What is asked of that format for each file.
    pub request: WriteRequest,
}

/// An output that is begun.
pub enum Started {
    Records(Box<dyn Sink>),
    Table(Box<dyn AnyTableSink>),
}

impl WritePlan {
    pub fn new(options: WriteOptions, path: &Path, is_folder: bool) -> Result<Self> {
        let format = options.format_at(path)?;
        check_options(&options, format, is_folder)?;

        if path.as_os_str().as_encoded_bytes().ends_with(b"/") && !is_folder && !format.descriptor().is_folder
        {
            let error = Error::usage("this names a folder, but the output is one file");
            return Err(error.suggest("use {parts=1} for a folder").in_file(path.display()));
        }
        if format == Format::Seq && path.extension().is_some_and(|ending| ending == "gz" || ending == "bz2") {
            log::warn!(
                "{}: despite its ending this is a SequenceFile, which is compressed only inside",
                path.display()
            );
        }

        let by_ending = format.codec_of(path)?;
        if by_ending.as_ref().and_then(Codec::ending) == Some("lzo") {
            return Err(Error::usage("lzop can be read, but not written")
                .hint("choose another ending, such as .gz")
                .in_file(path.display()));
        }
        let by_option = options.codec.clone().filter(|_| format.descriptor().takes_codec);
        if let Some(codec) = &by_option {
            let ending = codec
                .ending()
                .ok_or_else(|| Error::usage("this codec has no ending by which a reader would know it"))?;
            if by_ending.as_ref().and_then(Codec::ending) != Some(ending) && !is_folder && path != "-" {
                return Err(Error::usage(format!(
                    "readers go by the ending, so with this codec the name must end in .{ending}"
                )));
            }
        }

        let mut request = WriteRequest {
            options: options.formats.clone(),
            sides: options.chosen_sides(),
            compression: options.compression,
            codec: options.codec.clone(),
            level: options.level,
            separator: options.separator.clone(),
            timezone: options.output_timezone.clone(),
            crc: options.crc,
            is_named: options.format.is_some(),
            path: (!is_folder).then(|| path.into()),
            max_file_size: options.max_file_size,
            max_gathered: options.parts.map(|count| (MEMORY_OF_PARTS / count).max(1 << 18)),
            ..WriteRequest::default()
        };
        request.outer_codec = by_option.or(by_ending).map(|codec| request.at_level(codec)).transpose()?;
        let lacks_codec = format.descriptor().takes_codec && request.outer_codec.is_none();
        refuse_any(&[(options.level.is_some() && lacks_codec, "{level} needs a codec")])?;
        Ok(Self { options, format, request })
    }

    /// The ending by which a file in a folder reads back, with its dots. Hadoop's own formats go without.
    pub fn ending(&self) -> String {
        let descriptor = self.format.descriptor();
        let own = descriptor.endings.first().copied().filter(|_| !descriptor.is_hadoops);
        own.into_iter()
            .chain(self.request.outer_codec.as_ref().and_then(Codec::ending))
            .map(|ending| format!(".{ending}"))
            .collect()
    }

    /// Whether the output for an input of this name may have the same name.
    pub fn keeps_name(&self, name: &Path) -> bool {
        let codec = self.format.codec_of(name).ok().flatten();
        Format::of_path(name).ok() == Some(self.format)
            && codec.as_ref().and_then(Codec::ending)
                == self.request.outer_codec.as_ref().and_then(Codec::ending)
    }

    /// Whether the files in a partition's folder hold its columns too.
    pub fn stores_partition_columns(&self) -> bool {
        TableFormat::of(self.format).is_some_and(TableFormat::stores_partition_columns)
    }

    /// Where the values go that a folder's name cannot hold. That is no loss where a table's metadata has them.
    pub fn losses_in_folders<'a>(&self, losses: &'a Losses) -> &'a Losses {
        if TableFormat::of(self.format).is_some() { Losses::ignored() } else { losses }
    }

    /// Starts one output: a file, or a folder of parts.
    pub fn start(&self, destination: Destination, schema: &Arc<Schema>) -> Result<Started> {
        self.check_losses(schema)?;
        if self.options.parts.is_none() && self.options.max_file_size.is_none() {
            return self.sink(destination, schema);
        }
        parts::start_own_folder(self, Tree::staged(destination, &self.options.monitor)?, schema)
    }

    /// Starts one file.
    pub fn sink(&self, destination: Destination, schema: &Arc<Schema>) -> Result<Started> {
        Ok(match self.create() {
            Create::Records(create) => Started::Records(create(&self.request, destination, schema)?),
            Create::Text(create) => Started::Table(Box::new(create(&self.request, destination, schema)?)),
            Create::Columns(create) => Started::Table(Box::new(create(&self.request, destination, schema)?)),
        })
    }

    /// Starts adding to the file at `location`.
    pub fn append(&self, location: &Location, schema: &Arc<Schema>) -> Result<Started> {
        let append = self.format.descriptor().append.expect("the options were checked");
        append(&self.request, location, schema).map(Started::Records)
    }

    pub fn create(&self) -> Create {
        self.format.descriptor().create.expect("the options were checked")
    }

    /// Writes all of `source` to the output that `start` makes for it, and gives the number of records.
    pub fn fill(&self, source: Stream, start: impl FnOnce(&Arc<Schema>) -> Result<Started>) -> Result<u64> {
        // A SequenceFile's writer would store a table's rows one by one.
        let stores_rows = self.format == Format::Seq
            && self.options.parts.is_none()
            && is_table_row(source.schema().value());
        let source = if stores_rows { source.into_table().encode_for_storing().into() } else { source };
        match start(source.schema())? {
            Started::Table(sink) => sink.write(source.into_table()),
            Started::Records(mut sink) => {
                let count = stream::copy(source.into_records_for(sink.need()), &mut *sink)?;
                sink.finish().map(|()| count)
            }
        }
    }

    /// Reports what these records have and the format has no place for.
    pub fn check_losses(&self, schema: &Schema) -> Result<()> {
        let descriptor = self.format.descriptor();
        let is_tuple = schema.value().name().ends_with("TupleWritable");
        if descriptor.holds == Holds::Records
            && descriptor.is_hadoops
            && is_tuple
            && has_table_row(&schema.value().data_type())
        {
            log::warn!(
                "{}",
                worded(
                    "a TupleWritable has no place for the columns of rows; {flat}, Parquet, CSV and JSONL keep them"
                )
            );
        }

        for (name, _) in schema.partition().iter().filter(|_| self.loses_partitions()) {
            let error = Error::value(format!("{} has no place for the partition column {name}", self.format));
            let error = error.suggest("{mirror} and {partition_by} keep its folders");
            schema.losses().report_whole(LossKind::Partition, Some(name), error)?;
        }
        Ok(())
    }

    /// Whether the format has no place for partition columns, and the user has not chosen to do without them.
    fn loses_partitions(&self) -> bool {
        let descriptor = self.format.descriptor();
        let options = &self.options;
        let is_outright = options.format.is_some() && descriptor.holds == Holds::Text;
        let is_chosen = is_outright || options.keys || options.values || descriptor.is_bare;
        descriptor.holds != Holds::Columns && !is_chosen
    }
}

fn check_options(options: &WriteOptions, format: Format, is_folder: bool) -> Result<()> {
    refuse_any(&[
        (options.keys && options.values, "{keys} and {values} cannot go together"),
        (
            options.parts.is_some() && options.max_file_size.is_some(),
            "{parts} and {max_file_size} cannot go together",
        ),
        (
            options.append && (is_folder || options.force),
            "{append} adds to one file, and cannot go with {force} or a folder of output",
        ),
        (
            options.parts.is_some_and(|count| !(1..=MAX_PARTS).contains(&count)),
            "{parts} must be from 1 to 100000",
        ),
        (options.gone.is_some() && !options.resume, "{gone} needs {resume}"),
        (
            options.crc && TableFormat::of(format).is_some(),
            "{crc} does not apply to an Iceberg or Delta table",
        ),
        (options.max_file_size == Some(0), "{max_file_size} must be above 0"),
    ])?;
    if format.descriptor().create.is_none() {
        return Err(Error::usage(format!("{format} can be read, but not written")));
    }
    options.given().iter().try_for_each(|option| check_applies(option, &[format], Direction::Output))
}

/// Whether a slot of this tuple, or of a tuple in it, is a row with columns of its own.
fn has_table_row(tuple: &Type) -> bool {
    let Type::Row(fields) = tuple else { return false };
    (1..)
        .zip(fields.iter())
        .any(|(slot, field)| field.name() != format!("_{slot}") || has_table_row(field.data_type()))
}
