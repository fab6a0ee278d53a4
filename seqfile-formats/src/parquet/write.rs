//! Parquet as output.

use std::sync::Arc;

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, GzipLevel, ZstdLevel};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use seqfile_core::storage::Output;
use seqfile_core::stream::{self, Batch, Ordered, Sink, Stage};
use seqfile_core::{Codec, Error, Result};

use super::from_parquet;
use crate::arrow::ArrowEncoder;
use crate::columns::Columns;

/// How many row groups are compressed at once, at most.
const MAX_GROUPS_IN_FLIGHT: usize = 3;

/// The options for writing Parquet.
#[derive(Debug, Clone)]
pub struct ParquetWriter {
    codec: Option<Codec>,
    row_group_size: usize,
    has_nanoseconds: bool,
}

impl ParquetWriter {
    /// Compresses with Snappy, which every reader has.
    pub fn new() -> Self {
        Self { codec: "snappy".parse().ok(), row_group_size: 32 << 20, has_nanoseconds: false }
    }

    /// Compresses with `snappy`, `gzip`, `lz4` or `zstd` at that codec's level, or not at all.
    pub fn codec(self, codec: impl Into<Option<Codec>>) -> Self {
        Self { codec: codec.into(), ..self }
    }

    /// How many plain bytes end a row group, which is held in memory until then: 32 MiB by default.
    pub fn row_group_size(self, row_group_size: usize) -> Self {
        Self { row_group_size, ..self }
    }

    /// Whether times are in nanoseconds, rather than in the microseconds that every tool reads.
    pub fn nanoseconds(self, has_nanoseconds: bool) -> Self {
        Self { has_nanoseconds, ..self }
    }

    /// Starts writing these columns to `output`.
    pub fn sink(self, columns: Columns, output: Output) -> Result<Box<dyn Sink>> {
        let encoder = Arc::new(ArrowEncoder::new(columns).nanoseconds(self.has_nanoseconds));
        let properties = WriterProperties::builder().set_compression(self.compression()?).build();
        let writer = ArrowWriter::try_new(output, encoder.schema().clone(), Some(properties));
        let (file, factory) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(from_parquet)?;
        Ok(Box::new(ParquetSink {
            encoder,
            file,
            factory,
            group: Vec::new(),
            group_size: 0,
            full_group_size: self.row_group_size,
            compressing: Ordered::new(),
            in_flight: 0,
        }))
    }

    fn compression(&self) -> Result<Compression> {
        let Some(codec) = &self.codec else { return Ok(Compression::UNCOMPRESSED) };
        match &*codec.to_string() {
            "SnappyCodec" => Ok(Compression::SNAPPY),
            "Lz4Codec" => Ok(Compression::LZ4_RAW),
            "GzipCodec" => GzipLevel::try_new(codec.level().unwrap_or(6) as u32)
                .map(Compression::GZIP)
                .map_err(Error::usage),
            "ZStandardCodec" => {
                ZstdLevel::try_new(codec.level().unwrap_or(3)).map(Compression::ZSTD).map_err(Error::usage)
            }
            _ => {
                Err(Error::usage(format!("Parquet has no {codec}")).hint("choose snappy, gzip, lz4 or zstd"))
            }
        }
    }
}

impl Default for ParquetWriter {
    fn default() -> Self {
        Self::new()
    }
}

struct ParquetSink {
    encoder: Arc<ArrowEncoder>,
    file: SerializedFileWriter<Output>,
    factory: ArrowRowGroupWriterFactory,
    group: Vec<RecordBatch>,
    group_size: usize,
    full_group_size: usize,
    compressing: Ordered<parquet::errors::Result<Vec<ArrowColumnChunk>>>,
    in_flight: usize,
}

impl ParquetSink {
    fn submit_group(&mut self) -> parquet::errors::Result<()> {
        self.write_groups(stream::threads().min(MAX_GROUPS_IN_FLIGHT) - 1)?;
        let mut writers =
            self.factory.create_column_writers(self.file.flushed_row_groups().len() + self.in_flight)?;
        let group = std::mem::take(&mut self.group);
        (self.group_size, self.in_flight) = (0, self.in_flight + 1);

        // Row groups are far larger than the pool's budget allows for, so `in_flight` bounds them instead.
        self.compressing.submit(0, move || {
            for batch in group {
                let mut writers = writers.iter_mut();
                for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                    compute_leaves(field, column)?
                        .iter()
                        .zip(&mut writers)
                        .try_for_each(|(leaf, writer)| writer.write(leaf))?;
                }
            }
            writers.into_iter().map(|writer| writer.close()).collect()
        });
        Ok(())
    }

    /// Writes the oldest row groups until no more than `left` are in flight.
    fn write_groups(&mut self, left: usize) -> parquet::errors::Result<()> {
        while let Some(chunks) = (self.in_flight > left).then(|| self.compressing.take()).flatten() {
            self.in_flight -= 1;
            let mut group = self.file.next_row_group()?;
            chunks?.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close()?;
        }
        Ok(())
    }
}

impl Sink for ParquetSink {
    fn encoder(&self) -> Option<Arc<dyn Stage>> {
        Some(self.encoder.clone())
    }

    fn append_encoded(&mut self, batch: &mut Batch) -> Result<()> {
        if let Some(built) = batch.detach::<RecordBatch>().filter(|built| built.num_rows() > 0) {
            self.group_size += built.get_array_memory_size();
            self.group.push(built);
        }
        if self.group_size < self.full_group_size {
            Ok(())
        } else {
            self.submit_group().map_err(from_parquet)
        }
    }

    fn size(&mut self) -> Result<u64> {
        self.write_groups(0).map_err(from_parquet)?;
        Ok((self.file.bytes_written() + self.group_size) as u64)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if !self.group.is_empty() {
            self.submit_group().map_err(from_parquet)?;
        }
        self.write_groups(0).map_err(from_parquet)?;
        self.file.into_inner().map_err(from_parquet)?.commit()
    }
}
