//! Parquet as input.

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use seqfile_core::storage::Input;
use seqfile_core::stream::Source;
use seqfile_core::{Error, IntoOption, Result};

use super::{from_parquet, int96};
use crate::arrow::arrow_source;

/// The options for reading Parquet.
#[derive(Debug, Clone, Default)]
pub struct ParquetReader {
    key: Option<String>,
}

impl ParquetReader {
    /// Reads all columns as rows, under row numbers.
    pub fn new() -> Self {
        Self::default()
    }

    /// The column to use as the key, in place of the row number.
    pub fn key(self, key: impl IntoOption<String>) -> Self {
        Self { key: key.into_option() }
    }

    /// The rows of `input`. A pipe goes to a temporary file first.
    pub fn source(&self, input: Input) -> Result<Box<dyn Source>> {
        let input = input.into_seekable()?;
        let (name, size) = (input.name().to_owned(), input.size().unwrap_or(0));
        let input = SharedInput { input: Arc::new(Mutex::new(input)), size, position: 0 };
        let mut reader = guarded(|| open(input)).flatten().map_err(|error| error.in_file(&name))?;

        let schema = reader.schema();
        let batches = std::iter::from_fn(move || {
            guarded(|| reader.next())
                .unwrap_or_else(|error| Some(Err(ArrowError::ExternalError(error.into()))))
        });
        arrow_source(&name, RecordBatchIterator::new(batches, schema), self.key.as_deref())
    }
}

fn open(input: SharedInput) -> Result<ParquetRecordBatchReader> {
    let metadata = ArrowReaderMetadata::load(&input, Default::default()).map_err(from_parquet)?;
    let groups = metadata.metadata().row_groups();
    let mut codecs = groups.iter().flat_map(|group| group.columns()).map(|column| column.compression());
    if codecs.any(|codec| matches!(codec, Compression::BROTLI(_) | Compression::LZO)) {
        return Err(Error::unsupported("Parquet with Brotli or LZO cannot be read")
            .hint("write it with Snappy or zstd"));
    }

    // Batches are counted in rows, so large rows get short ones.
    let row_size = groups.iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
    let batch_size = ((1 << 20) / row_size.unwrap_or(0).max(256)).max(1) as usize;

    let metadata = int96::choose_units(input.clone(), metadata)?;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input, metadata);
    builder.with_batch_size(batch_size).build().map_err(from_parquet)
}

/// The Parquet library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read)).map_err(|_| Error::corrupt("the Parquet file is damaged"))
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
