//! Parquet, in and out.

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, GzipLevel, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::SerializedFileWriter;
use seqfile_core::storage::{Input, Output};
use seqfile_core::stream::{self, Batch, Ordered, Sink, Source, Stage};
use seqfile_core::{Error, Result};

use crate::arrow::{ArrowEncoder, arrow_source};

/// A row group is held in memory until it is written. This many plain bytes end one.
const ROW_GROUP_SIZE: usize = 32 << 20;
/// How many row groups are compressed at once, at most.
const MAX_GROUPS_IN_FLIGHT: usize = 3;

/// Reads a Parquet file as rows, under row numbers or else under the column named `key`.
pub fn parquet_source(input: Input, key: Option<&str>) -> Result<Box<dyn Source>> {
    let input = input.into_seekable()?;
    let (name, size) = (input.name().to_owned(), input.size().unwrap_or(0));
    let open = || {
        let builder = ParquetRecordBatchReaderBuilder::try_new(SharedInput {
            input: Arc::new(Mutex::new(input)),
            size,
            position: 0,
        })?;
        // Batches are counted in rows, so large rows get short ones.
        let groups = builder.metadata().row_groups().iter();
        let row_size =
            groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(0);
        builder.with_batch_size(((1 << 20) / row_size.max(256)).max(1) as usize).build()
    };
    let mut reader = guarded(open)
        .and_then(|opened| opened.map_err(from_parquet))
        .map_err(|error| error.in_file(&name))?;

    let schema = reader.schema();
    let batches = std::iter::from_fn(move || {
        guarded(|| reader.next()).unwrap_or_else(|error| Some(Err(ArrowError::ExternalError(error.into()))))
    });
    arrow_source(&name, RecordBatchIterator::new(batches, schema), key)
}

/// The Parquet library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read)).map_err(|_| Error::corrupt("the Parquet file is damaged"))
}

fn from_parquet(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(Error::corrupt, |error| (*error).into())
        }
        other => Error::corrupt(other),
    }
}

/// One input, read from many positions.
#[derive(Clone)]
struct SharedInput {
    input: Arc<Mutex<Input>>,
    size: u64,
    position: u64,
}

impl Read for SharedInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut input = self.input.lock().unwrap_or_else(PoisonError::into_inner);
        input.seek_to(self.position)?;
        input.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Length for SharedInput {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedInput {
    type T = Self;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Self> {
        Ok(Self { position, ..self.clone() })
    }

    fn get_bytes(&self, position: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if length as u64 > self.size.saturating_sub(position) {
            return Err(ParquetError::EOF("a length runs past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.get_read(position)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The options for writing Parquet.
#[derive(Clone, Copy)]
pub struct ParquetWriter {
    compression: Compression,
}

impl ParquetWriter {
    /// Compresses with Snappy, which every reader has.
    pub fn new() -> Self {
        Self { compression: Compression::SNAPPY }
    }

    /// Compresses with `snappy`, `gzip`, `lz4`, `zstd` or `none`, at the codec's default level or at `level`.
    pub fn codec(self, name: &str, level: Option<i32>) -> Result<Self> {
        let compression = match (name, level) {
            ("gzip", level) => {
                Compression::GZIP(GzipLevel::try_new(level.unwrap_or(6) as u32).map_err(Error::usage)?)
            }
            ("zstd", level) => {
                Compression::ZSTD(ZstdLevel::try_new(level.unwrap_or(3)).map_err(Error::usage)?)
            }
            ("snappy" | "lz4" | "none", Some(_)) => {
                return Err(Error::usage(format!("{name} has no compression levels")));
            }
            ("snappy", _) => Compression::SNAPPY,
            ("lz4", _) => Compression::LZ4_RAW,
            ("none", _) => Compression::UNCOMPRESSED,
            _ => {
                return Err(Error::usage(format!("Parquet has no codec '{name}'"))
                    .hint("choose snappy, gzip, lz4 or zstd"));
            }
        };
        Ok(Self { compression })
    }

    /// Starts writing what `encoder` builds to `output`.
    pub fn sink(self, encoder: ArrowEncoder, output: Output) -> Result<Box<dyn Sink>> {
        let properties = WriterProperties::builder().set_compression(self.compression).build();
        let writer = ArrowWriter::try_new(output, encoder.schema().clone(), Some(properties));
        let (file, factory) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(from_parquet)?;
        let encoder = Arc::new(encoder);
        Ok(Box::new(ParquetSink {
            encoder,
            file,
            factory,
            group: Vec::new(),
            group_size: 0,
            compressing: Ordered::new(),
            in_flight: 0,
        }))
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

    fn append(&mut self, batch: &mut Batch) -> Result<()> {
        if let Some(built) = batch.detach::<RecordBatch>().filter(|built| built.num_rows() > 0) {
            self.group_size += built.get_array_memory_size();
            self.group.push(built);
        }
        if self.group_size < ROW_GROUP_SIZE { Ok(()) } else { self.submit_group().map_err(from_parquet) }
    }

    fn size(&mut self) -> Result<u64> {
        self.write_groups(0).map_err(from_parquet)?;
        Ok(self.file.bytes_written() as u64)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if !self.group.is_empty() {
            self.submit_group().map_err(from_parquet)?;
        }
        self.write_groups(0).map_err(from_parquet)?;
        self.file.into_inner().map_err(from_parquet)?.commit()
    }
}
