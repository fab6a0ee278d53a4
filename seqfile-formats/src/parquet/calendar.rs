//! The calendar and the zone in which Spark or Hive counted a file's days, as its footer tells.

use std::collections::HashSet;
use std::sync::Arc;

use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Type as PhysicalType;
use seqfile_classes::calendar::{Clock, Zone, from_julian};
use seqfile_classes::hive::HiveTimes;
use seqfile_core::Result;
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_table::array::{self, View};

use super::{HIVE_CALENDAR_NOTE, HIVE_ZONE_NOTE};
use crate::arrow::source::Mend;
use crate::days::{holds_days, retyped};

pub(super) struct Calendar {
    writer: Writer,
    /// The places of the columns whose timestamps are INT96.
    int96_places: HashSet<usize>,
}

enum Writer {
    /// It follows Parquet's specification, which says nothing of INT96.
    Plain {
        has_int96_instants: bool,
    },
    Hive(HiveTimes),
    /// Its INT96 are instants. What is old was counted by Java's old classes, in `zone`.
    Spark {
        has_old_dates: bool,
        has_old_int96: bool,
        zone: Zone,
    },
}

impl Calendar {
    pub fn of(metadata: &ArrowReaderMetadata, clock: &Clock, has_int96_instants: bool) -> Result<Self> {
        let footer = metadata.metadata().file_metadata();
        let schema = metadata.parquet_schema();
        let pairs = footer.key_value_metadata().map_or(&[][..], Vec::as_slice);
        let get = |key: &str| {
            pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_deref().unwrap_or_default())
        };
        let is_by_java = footer.created_by().is_some_and(|program| program.starts_with("parquet-mr"));

        let writer = if let Some(version) = get("org.apache.spark.version") {
            let is_before = |other| version < other && version.get(1..2) == Some(".");
            let zone = get("org.apache.spark.timeZone").and_then(|name| Zone::named(name).ok());
            Writer::Spark {
                has_old_dates: is_before("3.0.0") || get("org.apache.spark.legacyDateTime").is_some(),
                has_old_int96: is_before("3.1.0") || get("org.apache.spark.legacyINT96").is_some(),
                zone: zone.or(clock.zone().cloned()).unwrap_or(Zone::UTC),
            }
        } else if get(ARROW_SCHEMA_META_KEY).is_some() {
            // That schema says of each INT96 whether it has a zone.
            Writer::Plain { has_int96_instants: false }
        } else if let Some(zone) = get(HIVE_ZONE_NOTE).or(get(HIVE_CALENDAR_NOTE).map(|_| "UTC")) {
            let times =
                HiveTimes::noted(zone, get(HIVE_CALENDAR_NOTE), get("writer.zone.conversion.legacy"))?;
            // Hive 4 names the calendar of its dates, but that of its INT96 is always Julian.
            Writer::Hive(if get(HIVE_CALENDAR_NOTE).is_some() { times.with_julian_times() } else { times })
        } else if let Some(times) = HiveTimes::of_hive_2(clock).filter(|_| is_by_java) {
            Writer::Hive(times)
        } else {
            Writer::Plain { has_int96_instants }
        };
        let int96_leaves = (0..schema.num_columns())
            .filter(|&leaf| schema.column(leaf).physical_type() == PhysicalType::INT96);
        Ok(Self { writer, int96_places: int96_leaves.map(|leaf| schema.get_column_root_idx(leaf)).collect() })
    }

    /// `fields`, in which INT96 has no zone, with the type that it has for this writer.
    pub fn retyped(&self, fields: &Fields) -> Fields {
        let has_instants =
            matches!(self.writer, Writer::Spark { .. } | Writer::Plain { has_int96_instants: true });
        let field = |(place, field): (usize, &Field)| match has_instants && self.int96_places.contains(&place)
        {
            true => retyped(field, &Type::Timestamp, &Type::Instant),
            false => field.clone(),
        };
        fields.iter().enumerate().map(field).collect()
    }

    /// The same for other columns, each of which has this place in the file.
    pub fn rearranged(self, places: &[Option<usize>]) -> Self {
        let is_int96 =
            |column: &usize| places[*column].is_some_and(|place| self.int96_places.contains(&place));
        Self { int96_places: (0..places.len()).filter(is_int96).collect(), writer: self.writer }
    }

    /// What turns the file's dates and times into those that were written, if anything must.
    pub fn mend(self, fields: &Fields) -> Option<Mend> {
        if matches!(
            self.writer,
            Writer::Plain { .. } | Writer::Spark { has_old_dates: false, has_old_int96: false, .. }
        ) {
            return None;
        }
        let fields = fields.clone();
        Some(Arc::new(move |place, column| {
            let data_type = fields[place].data_type();
            let is_int96 = self.int96_places.contains(&place);
            if !holds_days(data_type) {
                return Ok(column);
            }
            let view = View::new(&column, data_type);
            array::build(data_type, column.len(), |row| {
                array::map_scalars(view.value(row), &|value| self.writer.mend(value, is_int96))
            })
        }))
    }
}

impl Writer {
    fn mend<'a>(&self, value: Value<'a>, is_int96: bool) -> Result<Value<'a>> {
        Ok(match (self, value) {
            (Self::Hive(times), Value::Date(date)) => Value::Date(times.date(date)?),
            (Self::Hive(times), Value::Timestamp(stored)) if is_int96 => {
                Value::Timestamp(times.wall_clock(stored)?)
            }
            (Self::Spark { has_old_dates: true, .. }, Value::Date(date)) => Value::Date(from_julian(date)?),
            (Self::Spark { has_old_dates, has_old_int96, zone }, Value::Instant(stored)) => {
                let is_old = if is_int96 { *has_old_int96 } else { *has_old_dates };
                Value::Instant(if is_old { zone.instant_from_java(stored)? } else { stored })
            }
            (_, other) => other,
        })
    }
}
