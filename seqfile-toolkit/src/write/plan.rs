//! One output file in its format.

use std::path::Path;
use std::sync::Arc;

use seqfile_core::model::Type;
use seqfile_core::seq::{Layout, MapFileWriter, ReaderBuilder, WriterBuilder};
use seqfile_core::storage::{Destination, Location};
use seqfile_core::stream::Sink;
use seqfile_core::{Codec, Compression, Error, ErrorKind, Result, Schema, Writer};
use seqfile_formats::archive::ArchiveWriter;
use seqfile_formats::columns::Columns;
use seqfile_formats::csv::CsvWriter;
use seqfile_formats::print::{Printer, Sides, Style};

use super::parts::piece_size;
use super::rules::check_options;
use crate::Format::{self, *};
use crate::WriteOptions;
use crate::format::{codec_ending, usual_separator};
use crate::options::csv_separator;

/// The options, checked, with the format and the codec that they and the path come to.
#[derive(Clone)]
pub struct Plan {
    pub options: WriteOptions,
    format: Format,
    /// What compresses the file as a whole.
    outer_codec: Option<Codec>,
    cell_separator: u8,
}

impl Plan {
    pub fn new(options: WriteOptions, path: &Path, is_folder: bool) -> Result<Self> {
        let format = options.format.map_or_else(|| Format::of_path(path), Ok)?;
        check_options(&options, format, is_folder)?;

        if path.as_os_str().as_encoded_bytes().ends_with(b"/")
            && !is_folder
            && !matches!(format, MapFile | Dir)
        {
            return Err(Error::usage("this names a folder, but the output is one file")
                .hint("use --parts 1 for a folder")
                .in_file(path.display()));
        }
        if format == Seq && path.extension().is_some_and(|ending| ending == "gz" || ending == "bz2") {
            log::warn!(
                "{}: despite its ending this is a SequenceFile, which is compressed only inside",
                path.display()
            );
        }

        let by_ending = format.codec_of(path)?;
        let by_option = options.codec.clone().filter(|_| format.takes_codec());
        if let Some(ending) = by_option.as_ref().map(codec_ending)
            && by_ending.as_ref().map(codec_ending) != Some(ending)
            && !is_folder
            && path != "-"
        {
            return Err(Error::usage(format!(
                "readers go by the ending, so with this codec the name must end in .{ending}"
            )));
        }

        let outer_codec = by_option.or(by_ending).map(|codec| at_level(codec, options.level)).transpose()?;
        if options.level.is_some() && format.takes_codec() && outer_codec.is_none() {
            return Err(Error::usage("--level needs a codec"));
        }
        let for_cells = options.separator.as_deref().filter(|_| format == Csv);
        let usual = if is_folder { b',' } else { usual_separator(path) };
        let cell_separator = csv_separator(for_cells)?.unwrap_or(usual);
        Ok(Self { options, format, outer_codec, cell_separator })
    }

    /// The ending by which a file in a folder reads back, with its dots. Hadoop's own formats go without.
    pub fn ending(&self) -> String {
        let own = self.format.ending().filter(|_| !matches!(self.format, Seq | Text | Kv));
        own.into_iter()
            .chain(self.outer_codec.as_ref().map(codec_ending))
            .map(|ending| format!(".{ending}"))
            .collect()
    }

    /// Whether the output for an input of this name may have the same name.
    pub fn keeps_name(&self, name: &Path) -> bool {
        let codec = self.format.codec_of(name).ok().flatten();
        Format::of_path(name).ok() == Some(self.format)
            && codec.as_ref().map(codec_ending) == self.outer_codec.as_ref().map(codec_ending)
    }

    /// Warns of what these records have and the format has no place for.
    pub fn warn_of_losses(&self, schema: &Schema) {
        if matches!(self.format, Seq | MapFile)
            && schema.value().name().ends_with("TupleWritable")
            && has_table_row(&schema.value().data_type())
        {
            log::warn!(
                "a TupleWritable has no place for the columns of rows; Parquet, CSV and JSONL keep them"
            );
        }
        if self.format == Kv
            && self.options.format.is_none()
            && matches!(schema.value().data_type(), Type::Row(_))
        {
            log::warn!(".tsv means kv, with each row as one value; for a column each, use --to csv");
        }

        let Some((name, _)) = schema.partition().first() else { return };
        match self.format {
            Seq | MapFile | Zip | Tar | Dir | Text | Kv => log::warn!(
                "{} has no place for partition columns such as {name}; --mirror keeps their folders",
                self.format
            ),
            Jsonl if self.options.sides == Sides::Values => {
                log::warn!("--values leaves out partition columns such as {name}; CSV and Parquet keep them");
            }
            _ => {}
        }
    }

    pub fn sink(&self, destination: Destination, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        let (options, codec) = (&self.options, self.outer_codec.clone());
        let style = match self.format {
            Seq => return Ok(Box::new(self.writer(schema)?.create(destination)?)),
            MapFile => return Ok(Box::new(MapFileWriter::create(&self.writer(schema)?, destination)?)),
            Csv => {
                let writer = CsvWriter::new()
                    .separator(self.cell_separator)
                    .null(options.null.clone())
                    .spreadsheet(options.spreadsheet)
                    .codec(codec);
                return writer.sink(Columns::of_sides(schema, options.sides), destination.file()?);
            }
            Dir => return ArchiveWriter::new().dir(destination),
            #[cfg(feature = "parquet")]
            Parquet => return self.parquet(destination, schema),
            #[cfg(feature = "archives")]
            Zip => return Ok(ArchiveWriter::new().zip(destination.file()?)),
            #[cfg(feature = "archives")]
            Tar => return Ok(ArchiveWriter::new().codec(codec).tar(destination.file()?)),
            #[cfg(not(feature = "parquet"))]
            Parquet => return Err(crate::options::missing_feature(self.format, "parquet")),
            #[cfg(not(feature = "archives"))]
            Zip | Tar => return Err(crate::options::missing_feature(self.format, "archives")),
            Text => Style::Text,
            Kv => Style::Kv,
            Hex => Style::Hex,
            Jsonl => Style::Jsonl,
            Printed => Style::Printed,
            Raw => Style::Raw,
        };

        let separator = options.separator.as_deref().unwrap_or(b"\t");
        Ok(Printer::new(style)
            .sides(options.sides)
            .separator(separator)
            .codec(codec)
            .sink(destination.file()?))
    }

    /// Adds to the SequenceFile at `location`.
    pub fn append(&self, location: &Location, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        let options = &self.options;
        let header = ReaderBuilder::default().header(&mut location.open()?)?;
        let refuse = |cause: String| {
            Err(Error::new(ErrorKind::Mismatch, format!("cannot append: {cause}")).in_file(location))
        };

        if options.metadata.iter().any(|(key, value)| header.metadata().get(key).as_deref() != Some(value))
            || options.sync_marker.is_some_and(|sync| header.sync() != Some(sync))
        {
            return refuse("its header stays as it is, but --meta or --sync would change it".into());
        }

        let old_codec = header.codec_class().map_or(Ok(Codec::default()), str::parse)?;
        let schema = Schema::clone(schema).with_compression(Compression::new(header.layout(), old_codec));
        Ok(Box::new(self.writer(&schema)?.append(Destination::from(location).crc(options.crc))?))
    }

    fn writer(&self, schema: &Schema) -> Result<WriterBuilder> {
        let (options, inherited) = (&self.options, schema.compression().cloned().unwrap_or_default());
        let layout = options.compression.unwrap_or(if options.codec.is_some() {
            Layout::Block
        } else {
            inherited.layout()
        });
        if layout == Layout::None && (options.codec.is_some() || options.level.is_some()) {
            return Err(Error::usage("--codec and --level need --compression block or record"));
        }
        if layout != Layout::Block && options.block_size.is_some() {
            return Err(Error::usage("--block-size needs --compression block"));
        }

        let codec = options.codec.as_ref().or(inherited.codec()).cloned().unwrap_or_default();
        let mut builder = Writer::builder(schema.clone())
            .compression(Compression::new(layout, at_level(codec, options.level)?));
        if let Some(size) = options.block_size.or(options.max_file_size.map(piece_size)) {
            builder = builder.block_size(size);
        }
        if let Some(sync) = options.sync_marker {
            builder = builder.sync_marker(sync);
        }
        Ok(options.metadata.iter().fold(builder, |builder, (key, value)| builder.metadata(key, value)))
    }

    #[cfg(feature = "parquet")]
    fn parquet(&self, destination: Destination, schema: &Arc<Schema>) -> Result<Box<dyn Sink>> {
        let options = &self.options;
        let codec = match (options.compression, options.codec.clone(), options.level) {
            (None, codec, level) => Some(at_level(codec.map_or_else(|| "snappy".parse(), Ok)?, level)?),
            (Some(Layout::None), None, None) => None,
            _ => return Err(Error::usage("for Parquet, use either --codec or --compression none")),
        };
        let mut writer =
            seqfile_formats::parquet::ParquetWriter::new().codec(codec).nanoseconds(options.nanoseconds);

        // Each open part holds a row group in memory, and a part is full only between two of them.
        let share = options.parts.map(|count| ((128 << 20) / count as u64).max(1 << 20));
        if let Some(size) = share.or(options.max_file_size.map(|size| size / 4)) {
            writer = writer.row_group_size(size.min(32 << 20) as usize);
        }
        writer.sink(Columns::of_sides(schema, options.sides), destination.file()?)
    }
}

/// Whether a slot of this tuple, or of a tuple in it, is a row with columns of its own.
fn has_table_row(tuple: &Type) -> bool {
    let Type::Row(fields) = tuple else { return false };
    (1..)
        .zip(fields.iter())
        .any(|(slot, field)| field.name() != format!("_{slot}") || has_table_row(field.data_type()))
}

fn at_level(codec: Codec, level: Option<i32>) -> Result<Codec> {
    level.map_or(Ok(codec.clone()), |level| codec.with_level(level))
}
