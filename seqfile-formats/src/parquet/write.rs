//! Parquet as output. Columns are encoded side by side as their rows arrive, so a row group waits only in encoded form.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, RecordBatch};
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, GzipLevel, ZstdLevel};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use seqfile_classes::calendar::Zone;
use seqfile_core::model::Type;
use seqfile_core::seq::Layout;
use seqfile_core::storage::{Destination, Output};
use seqfile_core::stream::{self, Home, Ordered};
use seqfile_core::wording::worded;
use seqfile_core::{Codec, Error, ErrorKind, Result, Schema};
use seqfile_table::sink::{ColumnSink, Columns, Encoder};
use seqfile_table::written::{TableFile, WrittenFile};
use seqfile_table::{TableField, TableSchema, TableSink, array};

use super::footer::{self, Holding};
use super::summary::Summary;
use super::{field_ids, from_parquet, legacy};
use crate::WriteRequest;
use crate::arrow::{ArrowEncoder, record_batch};

/// How many plain bytes end a row group. One also ends when it takes a third of that in memory.
const ROW_GROUP_SIZE: usize = 96 << 20;
/// How many bytes of rows are handed to the encoders at a time.
const STEP_SIZE: usize = 4 << 20;
/// How many values decide whether a column gets a dictionary.
const SAMPLE_SIZE: usize = 8192;
/// The encoder of each column holds memory of its own, whatever the number of rows.
const MAX_COLUMNS: usize = 20_000;
/// The Arrow schema in the footer cannot be read back if it is much deeper.
const MAX_NESTING: usize = 56;
const MAX_DICTIONARIES: usize = 500;

pub(crate) fn create(
    request: &WriteRequest,
    destination: Destination,
    schema: &Arc<Schema>,
) -> Result<ColumnSink> {
    let codec = match (request.compression, request.codec.clone(), request.level) {
        (None, codec, _) => Some(request.at_level(codec.map_or_else(|| "snappy".parse(), Ok)?)?),
        (Some(Layout::None), None, None) => None,
        _ => return Err(Error::usage(worded("for Parquet, use either {codec} or {compression=none}"))),
    };
    // A file is full only between two row groups.
    let share_of_file = request.max_file_size.map(|size| (size / 4).min(64 << 20) as usize);
    let writer = ParquetWriter {
        codec,
        row_group_size: request.max_gathered.into_iter().chain(share_of_file).min().unwrap_or(ROW_GROUP_SIZE),
        has_nanoseconds: request.options.parquet.nanoseconds,
        has_legacy_types: request.options.parquet.legacy_types,
        zone: request.timezone.as_deref().map(Zone::named).transpose()?,
        table_file: request.table_file.clone(),
    };
    writer.sink(request.columns(schema), destination.file()?)
}

struct ParquetWriter {
    codec: Option<Codec>,
    row_group_size: usize,
    has_nanoseconds: bool,
    has_legacy_types: bool,
    zone: Option<Zone>,
    table_file: Option<TableFile>,
}

impl ParquetWriter {
    fn sink(self, columns: TableSchema, output: Output) -> Result<ColumnSink> {
        if columns.fields().iter().any(|field| depth(field.data_type()) > MAX_NESTING) {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("a column has more than the limit of {MAX_NESTING} levels for Parquet"),
            ));
        }
        let notes = self.notes(&columns);
        let mut encoder = ArrowEncoder::in_zone(columns, self.zone.clone()).nanoseconds(self.has_nanoseconds);
        if let Some(table_file) = &self.table_file {
            let schema = arrow_schema::Schema::new(field_ids::arrow_fields(&table_file.columns));
            encoder = encoder.for_table(TableField::plain(&table_file.columns), Arc::new(schema));
        }
        let schema = encoder.schema().clone();
        if schema.flattened_fields().len() > MAX_COLUMNS {
            let error = Error::new(
                ErrorKind::Limit,
                format!("the table has more than the limit of {MAX_COLUMNS} columns for Parquet"),
            );
            return Err(error.suggest("choose some with {select}"));
        }
        let encoder = if self.has_legacy_types {
            encoder.with_schema(legacy::encoded_schema(&schema))
        } else {
            encoder
        };
        Ok(Box::new(ParquetSink {
            encoder: Arc::new(encoder),
            schema,
            notes,
            has_legacy_types: self.has_legacy_types,
            compression: self.compression()?,
            full_group_size: self.row_group_size,
            table_file: self.table_file,
            output: Some(output),
            file: None,
            waiting: Vec::new(),
            waiting_size: 0,
        }))
    }

    /// Without these, Hive takes the dates for Julian ones, and INT96 for the wall clock of its own zone.
    fn notes(&self, columns: &TableSchema) -> Vec<KeyValue> {
        let zone = self.zone.as_ref().map_or("UTC".into(), Zone::to_string);
        let mut notes = vec![(super::HIVE_CALENDAR_NOTE, "true".to_owned())];
        notes.extend(self.has_legacy_types.then_some((super::HIVE_ZONE_NOTE, zone)));
        notes.extend(self.has_legacy_types.then(|| ("writer.zone.conversion.legacy", "false".into())));
        notes.extend(columns.avro_key().map(|name| (super::KEY_NOTE, name.into())));
        notes.into_iter().map(|(key, value)| KeyValue::new(key.into(), value)).collect()
    }

    fn compression(&self) -> Result<Compression> {
        let Some(codec) = &self.codec else { return Ok(Compression::UNCOMPRESSED) };
        match codec.ending().unwrap_or_default() {
            "snappy" => Ok(Compression::SNAPPY),
            "lz4" => Ok(Compression::LZ4_RAW),
            "gz" => GzipLevel::try_new(codec.level().unwrap_or(6) as u32)
                .map(Compression::GZIP)
                .map_err(Error::usage),
            "zst" => {
                ZstdLevel::try_new(codec.level().unwrap_or(3)).map(Compression::ZSTD).map_err(Error::usage)
            }
            _ => {
                Err(Error::usage(format!("Parquet has no {codec}")).hint("choose snappy, gzip, lz4 or zstd"))
            }
        }
    }
}

/// A map is a list of pairs, and so counts twice.
fn depth(data_type: &Type) -> usize {
    match data_type {
        Type::List(item) => 1 + depth(item),
        Type::Map(key, value) => 2 + depth(key).max(depth(value)),
        Type::Row(fields) => 1 + fields.iter().map(|field| depth(field.data_type())).max().unwrap_or(0),
        _ => 0,
    }
}

/// Spark takes NaN for the greatest number, and would skip a chunk by bounds that leave it out.
fn drop_bounds_without_nan(chunk: &mut ArrowColumnChunk) -> ParquetResult<()> {
    let closed = chunk.close_mut();
    if closed.metadata.statistics().and_then(Statistics::nan_count_opt).is_some_and(|count| count > 0) {
        closed.metadata = closed.metadata.clone().into_builder().clear_statistics().build()?;
        closed.column_index = None;
    }
    Ok(())
}

struct ParquetSink {
    encoder: Arc<ArrowEncoder>,
    schema: SchemaRef,
    notes: Vec<KeyValue>,
    has_legacy_types: bool,
    compression: Compression,
    full_group_size: usize,
    table_file: Option<TableFile>,
    /// Until the first rows have decided the file's settings.
    output: Option<Output>,
    file: Option<File>,
    waiting: Vec<RecordBatch>,
    waiting_size: usize,
}

impl ParquetSink {
    /// Hands the waiting rows to the encoders.
    fn step(&mut self) -> ParquetResult<&mut File> {
        if let Some(output) = self.output.take() {
            let mut file = File::new(output, &self.schema, self.properties(), self.has_legacy_types)?;
            if let Some(table_file) = &self.table_file {
                file.summaries = TableField::plain(&table_file.columns).iter().map(Summary::new).collect();
            }
            self.file = Some(file);
        }
        let file = self.file.as_mut().ok_or_else(|| std::io::Error::other("an earlier write failed"))?;
        file.wait()?;
        if file.group_size >= self.full_group_size || file.memory() >= self.full_group_size / 3 {
            file.end_group()?;
        }
        if !self.waiting.is_empty() {
            file.encode(std::mem::take(&mut self.waiting).into(), std::mem::take(&mut self.waiting_size))?;
        }
        Ok(file)
    }

    fn properties(&self) -> WriterProperties {
        let mut builder =
            WriterProperties::builder().set_compression(self.compression).set_write_batch_size(SAMPLE_SIZE);
        builder = builder.set_key_value_metadata(Some(self.notes.clone()));
        // Old readers know a map only by the names that the specification gives its parts.
        builder = builder.set_coerce_types(true);
        let fields = self.encoder.schema().fields();
        if fields.len() > MAX_DICTIONARIES {
            builder = builder.set_dictionary_enabled(false);
        } else if let Some(first) = self.waiting.iter().max_by_key(|batch| batch.num_rows()) {
            for (field, _) in
                fields.iter().zip(first.columns()).filter(|(_, column)| keeps_bringing_values(column))
            {
                builder = builder.set_column_dictionary_enabled(field.name().as_str().into(), false);
            }
        }
        builder.build()
    }
}

/// Whether a dictionary would only cost time and room: the second half of a sample has about as many new values as
/// the first. That also finds a sorted key which repeats a few times.
fn keeps_bringing_values(column: &dyn Array) -> bool {
    use arrow_array::cast::AsArray;

    let data = column.to_data();
    let count = column.len().min(SAMPLE_SIZE);
    let values: Vec<&[u8]> = match (column.as_string_opt::<i32>(), column.data_type().primitive_width()) {
        (Some(texts), _) => (0..count).map(|row| texts.value(row).as_bytes()).collect(),
        (_, Some(width)) => data.buffers()[0].chunks(width).skip(data.offset()).take(count).collect(),
        _ => return false,
    };
    let mut seen = HashSet::new();
    let [early, late] = <[_; 2]>::from(values.split_at(count / 2))
        .map(|half| half.iter().filter(|&value| seen.insert(value)).count());
    count > SAMPLE_SIZE / 8 && early > count / 16 && late > early * 9 / 10
}

/// A file whose last row group is open.
struct File {
    writer: SerializedFileWriter<Holding>,
    factory: ArrowRowGroupWriterFactory,
    /// The encoders of that group, unless they are at work.
    lanes: Vec<Lane>,
    working: Ordered<ParquetResult<Lane>>,
    group_size: usize,
    /// One for each column, if the file is a table's.
    summaries: Vec<Summary>,
}

/// The encoders of some neighbouring columns, which one thread runs.
struct Lane {
    places: Range<usize>,
    /// One for each leaf of those columns.
    writers: Vec<ArrowColumnWriter>,
    home: Home,
}

impl Lane {
    fn encode(mut self, batches: &[RecordBatch]) -> ParquetResult<Self> {
        self.home = Home::here();
        for batch in batches {
            let mut writers = self.writers.iter_mut();
            for place in self.places.clone() {
                let leaves = compute_leaves(batch.schema_ref().field(place), batch.column(place))?;
                leaves.iter().zip(&mut writers).try_for_each(|(leaf, writer)| writer.write(leaf))?;
            }
        }
        Ok(self)
    }
}

impl File {
    fn new(
        output: Output,
        schema: &SchemaRef,
        properties: WriterProperties,
        has_legacy_types: bool,
    ) -> ParquetResult<Self> {
        let output = Holding::new(output);
        let options = ArrowWriterOptions::new().with_properties(properties);
        let (writer, factory) = if has_legacy_types {
            let options = options.with_parquet_schema(legacy::parquet_schema(schema)?);
            let (writer, _) =
                ArrowWriter::try_new_with_options(output, legacy::declared_schema(schema), options)?
                    .into_serialized_writer()?;
            let factory = legacy::encoders(schema, writer.properties())?;
            (writer, factory)
        } else {
            ArrowWriter::try_new_with_options(output, schema.clone(), options)?.into_serialized_writer()?
        };
        Ok(Self {
            writer,
            factory,
            lanes: Vec::new(),
            working: Ordered::new(),
            group_size: 0,
            summaries: Vec::new(),
        })
    }

    fn start_group(&mut self, width: usize) -> ParquetResult<()> {
        let schema = self.writer.schema_descr();
        let step = width.div_ceil(8 * stream::threads());
        self.lanes = (0..width)
            .step_by(step)
            .map(|first| Lane {
                places: first..width.min(first + step),
                writers: Vec::new(),
                home: Home::default(),
            })
            .collect();
        for (leaf, writer) in self
            .factory
            .create_column_writers(self.writer.flushed_row_groups().len())?
            .into_iter()
            .enumerate()
        {
            self.lanes[schema.get_column_root_idx(leaf) / step].writers.push(writer);
        }
        Ok(())
    }

    fn encode(&mut self, batches: Arc<[RecordBatch]>, size: usize) -> ParquetResult<()> {
        if self.lanes.is_empty() {
            self.start_group(batches[0].num_columns())?;
        }
        self.group_size += size;
        for lane in self.lanes.drain(..) {
            let batches = batches.clone();
            self.working.submit_at(lane.home, 0, move || lane.encode(&batches));
        }
        Ok(())
    }

    fn wait(&mut self) -> ParquetResult<()> {
        while let Some(lane) = self.working.take() {
            self.lanes.push(lane?);
        }
        Ok(())
    }

    fn memory(&self) -> usize {
        self.lanes
            .iter()
            .flat_map(|lane| &lane.writers)
            .map(ArrowColumnWriter::get_estimated_total_bytes)
            .sum()
    }

    fn end_group(&mut self) -> ParquetResult<()> {
        self.wait()?;
        if std::mem::take(&mut self.group_size) == 0 {
            return Ok(());
        }
        let mut closing: Ordered<ParquetResult<Vec<ArrowColumnChunk>>> = Ordered::new();
        for lane in self.lanes.drain(..) {
            closing.submit(0, || lane.writers.into_iter().map(ArrowColumnWriter::close).collect());
        }
        let schema = self.writer.schema_descr().clone();
        let mut leaves = 0..schema.num_columns();
        let mut group = self.writer.next_row_group()?;
        while let Some(chunks) = closing.take() {
            for (mut chunk, leaf) in chunks?.into_iter().zip(&mut leaves) {
                legacy::relabel(&mut chunk, &schema.column(leaf))?;
                if let Some(summary) = self.summaries.get_mut(schema.get_column_root_idx(leaf)) {
                    summary.add(&chunk.close_mut().metadata);
                }
                drop_bounds_without_nan(&mut chunk)?;
                chunk.append_to_row_group(&mut group)?;
            }
        }
        group.close().map(drop)
    }
}

impl TableSink for ParquetSink {
    type Encoded = Columns;

    fn encoder(&self) -> Encoder<Columns> {
        let encoder = self.encoder.clone();
        Arc::new(move |batch| encoder.encode(batch))
    }

    fn append(&mut self, columns: Columns) -> Result<()> {
        if columns.count > 0 {
            let built = record_batch(self.encoder.schema(), columns)?;
            // A small batch holds more memory than its values take.
            self.waiting_size += array::size(built.columns()) + 128 * built.num_columns();
            self.waiting.push(built);
        }
        // Small groups mean many open files, each with two steps in memory. But a step below 1 MiB wastes time.
        let share_of_group = (self.full_group_size / 8).max(1 << 20).min(self.full_group_size / 4);
        if self.waiting_size >= STEP_SIZE.min(share_of_group) {
            self.step().map_err(from_parquet)?;
        }
        Ok(())
    }

    fn size(&mut self) -> Result<u64> {
        let Some(file) = &mut self.file else { return Ok(self.waiting_size as u64) };
        file.wait().map_err(from_parquet)?;
        Ok((file.writer.bytes_written() + file.memory() + self.waiting_size) as u64)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.step().and_then(File::end_group).map_err(from_parquet)?;
        let Some(file) = self.file else { return Ok(()) };
        let rows = file.writer.flushed_row_groups().iter().map(|group| group.num_rows() as u64).sum();
        let size = footer::finish(file.writer)?;
        if let Some(TableFile { written, report, .. }) = self.table_file {
            let columns = file.summaries.into_iter().filter_map(Summary::finish).collect();
            // Nobody listens only if the job has failed.
            let _ = report.send(WrittenFile { rows, size, columns, ..written });
        }
        Ok(())
    }
}
