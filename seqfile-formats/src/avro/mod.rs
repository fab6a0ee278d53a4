//! Avro's container files, to read. Each block is a batch, which a worker decompresses and decodes.

mod codec;
mod datums;
mod framing;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use arrow_array::ArrayRef;
use seqfile_classes::calendar::Clock;
use seqfile_classes::hive::HiveTimes;
use seqfile_classes::payload::avro::Datums;
use seqfile_core::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::storage::Input;
use seqfile_core::stream::Origin;
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_table::array::{self, Builder, RowError, RowResult};
use seqfile_table::{ColumnSource, Rows, Stream, Table, TableBatch};

use crate::ReadRequest;
use crate::days::{holds_days, retyped};
use crate::format::{Descriptor, Holds, Open};
use codec::{BlockCodec, damaged};
pub use datums::for_each_datum;
use framing::Header;

pub(crate) const AVRO: Descriptor = Descriptor {
    is_start,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size", "timezone"],
    open: Some(Open::File(open)),
    ..Descriptor::new("avro", &["avro"], Holds::Columns)
};

fn open(request: &ReadRequest, input: Input) -> Result<Stream> {
    request.refuse_key_spec()?;
    let reader = AvroReader {
        schema: request.table.as_ref().and_then(|table| table.avro_schema()).map(String::from),
        clock: request.clock()?,
        max_block_size: request.max_record_size,
        max_header_size: request.max_header_size,
    };
    reader.source(input).map(Stream::from)
}

/// Whether `input` starts as an Avro file does.
pub fn is_start(input: &mut Input) -> Result<bool> {
    let start = input.peek(64 << 10)?;
    Ok(start.starts_with(framing::MAGIC) && memchr::memmem::find(start, b"avro.").is_some())
}

/// The options for reading an Avro file.
#[derive(Debug, Clone)]
pub struct AvroReader {
    /// A newer schema, whose aliases and defaults apply.
    pub schema: Option<String>,
    /// The clock of the Hive 2 that wrote the file, which does not say it itself.
    pub clock: Clock,
    /// The most bytes that a block may have.
    pub max_block_size: usize,
    /// The most bytes that the header may have.
    pub max_header_size: usize,
}

impl Default for AvroReader {
    fn default() -> Self {
        Self {
            schema: None,
            clock: Clock::Unknown,
            max_block_size: DEFAULT_MAX_SIZE,
            max_header_size: DEFAULT_MAX_HEADER_SIZE,
        }
    }
}

impl AvroReader {
    /// The datums of `input` as rows. A datum that is no record is the one column `value`.
    pub fn source(&self, input: Input) -> Result<Table> {
        let name = input.name().to_owned();
        self.open(input).map_err(|error| error.in_file(name))
    }

    fn open(&self, mut input: Input) -> Result<Table> {
        let header = Header::read(&mut input, self.max_header_size)?;
        let note = |name: &str| header.notes.get(name).map(String::as_str);
        let written = note("avro.schema").ok_or_else(|| Error::corrupt("the Avro file has no schema"))?;
        let datums = Datums::of_file(written, self.schema.as_deref())
            .map_err(|error| error.with_kind(ErrorKind::Corrupt))?;

        let is_new_spark = note("org.apache.spark.version").is_some_and(|version| !version.starts_with("2."))
            && note("org.apache.spark.legacyDateTime").is_none();
        let times = match note("writer.time.zone") {
            Some(zone) => {
                Some(HiveTimes::noted(zone, note("writer.proleptic"), note("writer.zone.conversion.legacy"))?)
            }
            None if is_new_spark => None,
            None => HiveTimes::of_hive_2(&self.clock),
        };
        let mut fields: Fields = match datums.datum_type() {
            Type::Row(fields) => fields.clone(),
            other => [Field::new("value", other.clone())].into(),
        };
        if times.is_some() {
            fields = fields.iter().map(|field| retyped(field, &Type::Instant, &Type::Timestamp)).collect();
        }
        let layout = Layout {
            codec: BlockCodec::named(note("avro.codec").unwrap_or("null"))?,
            rows: Rows::new(fields)?,
            limit: self.max_block_size,
            datums,
            times,
        };
        let rows = layout.rows.clone();
        let mut source = AvroSource { input, header, layout: Arc::new(layout), count: 0 };
        Ok(rows.table(move || source.read()))
    }
}

/// What all blocks of a file share.
struct Layout {
    datums: Datums,
    times: Option<HiveTimes>,
    rows: Rows,
    codec: BlockCodec,
    limit: usize,
}

struct AvroSource {
    input: Input,
    header: Header,
    layout: Arc<Layout>,
    count: u64,
}

impl AvroSource {
    fn read(&mut self) -> Result<Option<TableBatch>> {
        let offset = self.input.position();
        let block = self.header.read_block(&mut self.input, self.layout.limit);
        let Some((count, stored)) =
            block.map_err(|error| error.at_offset(offset).in_file(self.input.name()))?
        else {
            return Ok(None);
        };
        let origin = Origin::new(self.input.name(), self.count).at_offset(offset);
        self.count += count as u64;
        let block = Block { layout: self.layout.clone(), count, stored, plain: OnceLock::new() };
        Ok(Some(TableBatch::of_columns(&self.layout.rows, origin, count, block)))
    }
}

struct Block {
    layout: Arc<Layout>,
    count: usize,
    stored: Vec<u8>,
    plain: OnceLock<Vec<u8>>,
}

impl Block {
    fn plain(&self) -> Result<&[u8]> {
        if let Some(plain) = self.plain.get() {
            return Ok(plain);
        }
        let plain = self.layout.codec.decompress(&self.stored, self.layout.limit)?;
        Ok(self.plain.get_or_init(|| plain))
    }

    #[inline(always)]
    fn push(&self, value: Value<'_>, field: &Field, builder: &mut Builder<'_>) -> Result<()> {
        let pushed = match &self.layout.times {
            Some(times) if holds_days(field.data_type()) => {
                array::map_scalars(value, &|value| mend(times, value)).and_then(|value| builder.push(&value))
            }
            _ => builder.push(&value),
        };
        pushed.map_err(|error| error.in_column(field.name()))
    }
}

fn mend<'a>(times: &HiveTimes, value: Value<'a>) -> Result<Value<'a>> {
    match value {
        Value::Date(date) => times.date(date).map(Value::Date),
        Value::Instant(instant) => times.wall_clock(instant).map(Value::Timestamp),
        other => Ok(other),
    }
}

impl ColumnSource for Block {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        let fields = self.layout.rows.fields();
        let plain = if rows.is_empty() { &[] } else { self.plain().map_err(RowError::at(0))? };
        let capacity = rows.len().min(plain.len() / places.len().max(1));
        let mut builders: Vec<_> = fields.iter().map(|_| None).collect();
        for &place in places {
            builders[place] = Some(Builder::new(fields[place].data_type(), capacity));
        }

        let mut datums = self.layout.datums.in_block(plain);
        let mut next = 0;
        for (index, &row) in rows.iter().enumerate() {
            let passed_over = (next..row).try_for_each(|_| datums.read_fields(|_, _| Ok(())));
            next = row + 1;
            let push = |place: usize, value: Value<'_>| match &mut builders[place] {
                Some(builder) => self.push(value, &fields[place], builder),
                None => Ok(()),
            };
            passed_over.and_then(|()| datums.read_fields(push)).map_err(RowError::at(index))?;
            if next as usize == self.count && !datums.is_at_end() {
                return Err(RowError { row: index, error: damaged("it has more bytes than its rows take") });
            }
        }
        builders.into_iter().flatten().map(Builder::finish).collect::<Result<_>>().map_err(RowError::at(0))
    }

    fn size(&self) -> usize {
        4 * self.stored.len()
    }
}
