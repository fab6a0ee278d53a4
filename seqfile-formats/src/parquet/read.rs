//! Parquet as input. The columns of a row group are decoded side by side, a chunk of rows at a time.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::file::metadata::RowGroupMetaData;
use seqfile_classes::calendar::Clock;
use seqfile_core::model::Fields;
use seqfile_core::storage::Input;
use seqfile_core::stream::{self, Home, Ordered};
use seqfile_core::{Error, Result};
use seqfile_table::key::Key;
use seqfile_table::scan::Scan;
use seqfile_table::{Projection, Rows, Stream, Table, array};

use super::calendar::Calendar;
use super::input::SharedInput;
use super::projection::Pairing;
use super::{from_parquet, legacy, map_leaves, statistics};
use crate::arrow::source::{self, Chunk};
use crate::days::holds_days;
use crate::{Format, ReadRequest};

/// About how many bytes are decoded at a time.
const CHUNK_SIZE: i64 = 2 << 20;
const MAX_CHUNK_ROWS: i64 = 16 << 10;

/// A pipe goes to a temporary file first.
pub(crate) fn open(request: &ReadRequest, input: Input) -> Result<Stream> {
    request.refuse_key_spec()?;
    let projection = request.table.as_ref().and_then(|table| table.projection());
    let reader = ParquetReader {
        scan: request.scan_of_file(Format::Parquet, None),
        // Hive 2 wrote no file of an Iceberg or Delta table.
        clock: if projection.is_some() { Clock::Unknown } else { request.clock()? },
        has_int96_instants: request.table.is_some(),
        projection,
    };
    let input = input.into_seekable()?;
    let name = input.name().to_owned();
    guarded(|| reader.open(&name, SharedInput::new(input)))
        .map(Stream::from)
        .map_err(|error| error.in_file(&name))
}

struct ParquetReader {
    scan: Scan,
    clock: Clock,
    /// Whether an INT96 of an unknown writer in an unknown zone is an instant, and not its wall clock in UTC.
    has_int96_instants: bool,
    projection: Option<Arc<Projection>>,
}

impl ParquetReader {
    fn open(&self, name: &str, input: SharedInput) -> Result<Table> {
        // Field ids are in Parquet's own schema, which Arrow's would hide.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(self.projection.is_some());
        let metadata = ArrowReaderMetadata::load(&input, options).map_err(from_parquet)?;
        let mut codecs = metadata
            .metadata()
            .row_groups()
            .iter()
            .flat_map(|group| group.columns())
            .map(|column| column.compression());
        if codecs.any(|codec| matches!(codec, Compression::BROTLI(_) | Compression::LZO)) {
            return Err(Error::unsupported("Parquet with Brotli or LZO cannot be read")
                .hint("write it with Snappy or zstd"));
        }
        let calendar = Calendar::of(&metadata, &self.clock, self.has_int96_instants)?;
        let fields = calendar.retyped(&array::imported_fields(metadata.schema().fields())?);
        if let Some(projection) = &self.projection {
            let pairing = Arc::new(Pairing::new(projection, metadata.schema().fields(), &self.scan)?);
            let mend = calendar.rearranged(&pairing.places()).mend(&pairing.fields);
            let condition = self.scan.condition.as_ref().map(|_| pairing.clone() as _);
            let scan = Scan { condition, ..self.scan.clone() };
            let chunks = Chunks::new(input, metadata, fields, scan, pairing.wanted(), mend.is_some())?;
            let rows = Rows::under(pairing.fields.clone(), None)?;
            let project = move |chunk: Chunk| {
                guarded(|| Ok(Chunk { columns: pairing.columns(&chunk.columns), ..chunk }))
            };
            return Ok(source::table(name, rows, chunks.map(move |chunk| project(chunk?)), mend));
        }

        let mut notes = metadata.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let noted = notes.find(|pair| pair.key == super::KEY_NOTE).and_then(|pair| pair.value.clone());
        let key = noted.and_then(|name| fields.iter().position(|field| field.name() == name));
        let wants = |place: usize| self.scan.wants(&fields[place]) || key == Some(place);
        let rows = Rows::under(fields.clone(), key.map(|place| Key::of_places(&fields, vec![place])))?;
        let mend = calendar.mend(&fields);

        let wanted = (0..fields.len()).filter(|&place| wants(place)).collect();
        let chunks = Chunks::new(input, metadata, fields, self.scan.clone(), wanted, mend.is_some())?;
        Ok(source::table(name, rows, chunks, mend))
    }
}

/// `metadata` with INT96 as its bytes, and with strings as views, which do not copy a dictionary's entry for each row.
fn for_decoders(metadata: &ArrowReaderMetadata) -> parquet::errors::Result<ArrowReaderMetadata> {
    let mut stored = metadata.parquet_schema().columns().iter().map(|column| column.physical_type());
    let mut retype = |leaf: &DataType| match (leaf, stored.next()) {
        (_, Some(PhysicalType::INT96)) => array::INT96,
        (DataType::Utf8 | DataType::LargeUtf8, _) => DataType::Utf8View,
        (DataType::Binary | DataType::LargeBinary, _) => DataType::BinaryView,
        _ => leaf.clone(),
    };
    let fields =
        Vec::from_iter(metadata.schema().fields().iter().map(|field| map_leaves(field, &mut retype)));
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(legacy::with_fixed_bytes(metadata.metadata())?, options)
}

/// The Parquet library panics on some damaged files.
pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(damaged()))
}

fn damaged() -> Error {
    Error::corrupt("the Parquet file is damaged")
}

struct Chunks {
    input: SharedInput,
    metadata: ArrowReaderMetadata,
    for_decoders: ArrowReaderMetadata,
    fields: Fields,
    scan: Scan,
    /// The places of the columns that are read.
    wanted: Vec<usize>,
    has_old_calendar: bool,
    next_group: usize,
    next_row: u64,
    /// How many rows of the current group are still to come.
    left: usize,
    chunk_rows: usize,
    decoding: Ordered<Result<Decoded>>,
}

/// Reads some columns of a row group.
struct Lane {
    places: Vec<usize>,
    reader: ParquetRecordBatchReader,
}

struct Decoded {
    lane: Lane,
    columns: RecordBatch,
    sizes: Vec<usize>,
    home: Home,
}

impl Lane {
    fn decode(mut self) -> Result<Decoded> {
        let columns = guarded(|| self.reader.next().ok_or_else(damaged)?.map_err(array::from_arrow))?;
        let mut sizes = vec![0; columns.num_rows()];
        columns.columns().iter().for_each(|column| array::row_sizes(column, &mut sizes));
        Ok(Decoded { lane: self, columns, sizes, home: Home::here() })
    }
}

impl Chunks {
    fn new(
        input: SharedInput,
        metadata: ArrowReaderMetadata,
        fields: Fields,
        scan: Scan,
        wanted: Vec<usize>,
        has_old_calendar: bool,
    ) -> Result<Self> {
        Ok(Self {
            input,
            for_decoders: for_decoders(&metadata).map_err(from_parquet)?,
            metadata,
            fields,
            scan,
            wanted,
            has_old_calendar,
            next_group: 0,
            next_row: 0,
            left: 0,
            chunk_rows: 0,
            decoding: Ordered::new(),
        })
    }

    /// Starts on the next group that may have a wanted row, if there is one.
    fn start_group(&mut self) -> Result<bool> {
        let index = self.next_group;
        let file = self.metadata.metadata().clone();
        let Some(group) = file.row_groups().get(index) else { return Ok(false) };
        let count = usize::try_from(group.num_rows()).map_err(|_| damaged())?;
        self.next_group += 1;

        let bounds = |place: usize| {
            let is_mended = self.has_old_calendar && holds_days(self.fields[place].data_type());
            statistics::bounds(&self.metadata, group, &self.fields, place).filter(|_| !is_mended)
        };
        if count == 0 || !self.scan.may_want(&self.fields, &bounds) {
            self.next_row += count as u64;
            return Ok(true);
        }
        let most = self
            .scan
            .row_limit()
            .map_or(MAX_CHUNK_ROWS, |limit| MAX_CHUNK_ROWS.min(limit.max(1).min(i64::MAX as u64) as i64));
        (self.left, self.chunk_rows) = (count, (CHUNK_SIZE / row_size(group)).clamp(1, most) as usize);

        let lanes = self.wanted.len().min(stream::threads());
        for lane in 0..lanes {
            let places: Vec<_> = self.wanted.iter().copied().skip(lane).step_by(lanes).collect();
            let mask = ProjectionMask::roots(self.metadata.parquet_schema(), places.iter().copied());
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.input.clone(),
                self.for_decoders.clone(),
            );
            let reader = builder
                .with_row_groups(vec![index])
                .with_projection(mask)
                .with_batch_size(self.chunk_rows)
                .build();
            let lane = Lane { places, reader: reader.map_err(from_parquet)? };
            self.decoding.submit(0, || lane.decode());
        }
        Ok(true)
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.left == 0 {
            if !self.start_group()? {
                return Ok(None);
            }
        }
        let count = self.left.min(self.chunk_rows);
        let mut chunk = Chunk::new(self.next_row, count, self.fields.len());
        (self.left, self.next_row) = (self.left - count, self.next_row + count as u64);

        let finished: Vec<_> = std::iter::from_fn(|| self.decoding.take()).collect();
        for decoded in finished {
            let Decoded { lane, columns, sizes, home } = decoded?;
            if sizes.len() != count {
                return Err(damaged());
            }
            lane.places
                .iter()
                .zip(columns.columns())
                .for_each(|(&place, column)| chunk.columns[place] = Some(column.clone()));
            chunk.sizes.iter_mut().zip(sizes).for_each(|(total, size)| *total += size);
            if self.left > 0 {
                self.decoding.submit_at(home, 0, || lane.decode());
            }
        }
        Ok(Some(chunk))
    }
}

impl Iterator for Chunks {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        guarded(|| self.next_chunk()).transpose()
    }
}

/// About how many bytes a row takes once it is decoded. Runs of equal values take hardly any in the file.
fn row_size(group: &RowGroupMetaData) -> i64 {
    let decoded = group
        .columns()
        .iter()
        .map(|column| column.num_values().saturating_mul(column.column_descr().type_length().max(8).into()));
    (decoded.fold(0, i64::saturating_add).max(group.total_byte_size()) / group.num_rows()).max(1)
}
