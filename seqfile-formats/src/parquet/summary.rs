//! What a file holds in each column, gathered from the statistics of its row groups as they are written.

use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use seqfile_core::model::{Date, Decimal, Field, Time, Timestamp, Type, Value};
use seqfile_table::written::{ColumnStatistics, stretch};

/// The statistics of one column so far. Times are in microseconds.
pub(super) struct Summary {
    data_type: Type,
    statistics: ColumnStatistics,
    /// Whether every row group has said how many nulls it has.
    has_counts: bool,
    /// Whether every row group that has a value has said its bounds.
    has_bounds: bool,
}

impl Summary {
    pub fn new(field: &Field) -> Self {
        let is_float = matches!(field.data_type(), Type::Float32 | Type::Float64);
        Self {
            data_type: field.data_type().clone(),
            statistics: ColumnStatistics {
                name: field.name().into(),
                nans: is_float.then_some(0),
                ..Default::default()
            },
            has_counts: !field.data_type().is_nested(),
            has_bounds: true,
        }
    }

    pub fn add(&mut self, chunk: &ColumnChunkMetaData) {
        let Some((stored, nulls)) =
            chunk.statistics().and_then(|stored| Some((stored, stored.null_count_opt()?)))
        else {
            self.has_counts = false;
            return;
        };
        self.statistics.nulls += nulls;
        if nulls == chunk.num_values() as u64 {
            return;
        }
        if let Some(total) = self.statistics.nans {
            self.statistics.nans = stored.nan_count_opt().map(|count| total + count);
            self.has_bounds &= self.statistics.nans == Some(0);
        }

        let least = stored.min_bytes_opt().and_then(|bytes| self.value(stored, bytes));
        let greatest = stored.max_bytes_opt().and_then(|bytes| self.value(stored, bytes));
        let Some((least, greatest)) = least.zip(greatest) else {
            self.has_bounds = false;
            return;
        };
        stretch(&mut self.statistics.bounds, &least);
        stretch(&mut self.statistics.bounds, &greatest);
    }

    pub fn finish(self) -> Option<ColumnStatistics> {
        let bounds = self.statistics.bounds.filter(|_| self.has_bounds);
        self.has_counts.then_some(ColumnStatistics { bounds, ..self.statistics })
    }

    /// One of the bounds of `stored`, from its plain encoding.
    fn value(&self, stored: &Statistics, bytes: &[u8]) -> Option<Value<'static>> {
        let number = || match stored {
            Statistics::Int32(_) => Some(i32::from_le_bytes(bytes.try_into().ok()?).into()),
            Statistics::Int64(_) => Some(i64::from_le_bytes(bytes.try_into().ok()?).into()),
            _ => big_endian(bytes),
        };
        let moment = || Timestamp::from_nanos(number()? * 1000).ok();
        Some(match self.data_type {
            Type::Bool => Value::Bool(*bytes.first()? != 0),
            Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => Value::Int(number()? as i64),
            Type::Float32 => Value::Float32(f32::from_le_bytes(bytes.try_into().ok()?)),
            Type::Float64 => Value::Float64(f64::from_le_bytes(bytes.try_into().ok()?)),
            Type::Decimal { scale, .. } => Value::Decimal(Decimal::new(number()?, scale.into()).ok()?),
            Type::String => Value::String(String::from_utf8(bytes.into()).ok()?.into()),
            Type::Bytes => Value::Bytes(bytes.to_vec().into()),
            Type::Date => Value::Date(Date::from_days(number()? as i64).ok()?),
            Type::Time => Value::Time(Time::from_nanos(number()? as i64 * 1000).ok()?),
            Type::Timestamp => Value::Timestamp(moment()?),
            Type::Instant => Value::Instant(moment()?),
            _ => return None,
        })
    }
}

fn big_endian(bytes: &[u8]) -> Option<i128> {
    let mut wide = [if *bytes.first()? < 0x80 { 0 } else { 0xff }; 16];
    wide[16_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Some(i128::from_be_bytes(wide))
}
