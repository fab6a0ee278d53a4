//! Hive's rows and Writables.

mod binary;
mod text;
pub(crate) mod writables;

use std::sync::atomic::{AtomicU64, Ordering};

use seqfile_core::model::{Field, Fields, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

pub(crate) use binary::HiveBinary;
pub(crate) use text::{Dialect, HiveText};

use crate::spec::{Column, TypeName};

const CHOICES: &str = "tinyint, smallint, int, bigint, float, double, decimal(P,S), boolean, string, varchar, char, \
                       binary, date, timestamp, array<T>, map<K,V>, struct<NAME:T>";

/// The fields that columns in Hive's DDL stand for. `time`, `timestamptz` and `json` are our additions.
pub(crate) fn fields(columns: &[Column<'_>]) -> Result<Fields> {
    columns.iter().map(|column| Ok(Field::new(&column.name, data_type(&column.data_type)?))).collect()
}

fn data_type(name: &TypeName<'_>) -> Result<Type> {
    Ok(match (name.name.as_str(), &name.parts[..]) {
        ("array", [item]) => Type::list(data_type(&item.data_type)?),
        ("map", [key, value]) => Type::map(data_type(&key.data_type)?, data_type(&value.data_type)?),
        ("struct", columns @ [_, ..]) => Type::Row(fields(columns)?),
        ("tinyint", []) => Type::Int8,
        ("smallint", []) => Type::Int16,
        ("int" | "integer", []) => Type::Int32,
        ("bigint", []) => Type::Int64,
        ("float", []) => Type::Float32,
        ("double", []) => Type::Float64,
        ("decimal" | "numeric", []) => name.decimal(Type::Decimal { precision: 10, scale: 0 })?,
        ("boolean", []) => Type::Bool,
        ("string" | "varchar" | "char", []) => Type::String,
        ("binary", []) => Type::Bytes,
        ("date", []) => Type::Date,
        ("time", []) => Type::Time,
        ("timestamp", []) => Type::Timestamp,
        ("timestamptz", []) => Type::Instant,
        ("json", []) => Type::Any,
        ("void", []) => Type::Null,
        _ => return Err(name.unknown(CHOICES)),
    })
}

/// Appends a timestamp as Hive prints it: with a space, and without zeros at the end of its fraction.
fn write_timestamp(out: &mut Vec<u8>, moment: Timestamp) {
    Value::Date(moment.date()).write_plain(out);
    out.push(b' ');
    Value::Time(moment.time()).write_plain(out);
    if moment.time().nanos() % 1_000_000_000 != 0 {
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

/// A way in which a row can differ from its SPEC without being refused.
#[derive(Clone, Copy)]
pub(crate) enum Lapse {
    Missing,
    Unparsable,
    Extra,
    Rounded,
}

/// Counts lapses, and logs the totals when it is dropped.
pub(crate) struct Tally {
    is_strict: bool,
    counts: [AtomicU64; 4],
}

impl Tally {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, counts: Default::default() }
    }

    /// Counts a lapse at or after the field `name`, or refuses it.
    pub fn count(&self, lapse: Lapse, name: &str) -> Result<()> {
        if self.is_strict {
            return Err(Error::value(match lapse {
                Lapse::Missing => format!("field {name} is missing"),
                Lapse::Unparsable => format!("field {name} is unparsable as its type"),
                Lapse::Extra => format!("there are extra fields in or after {name}"),
                Lapse::Rounded => format!("field {name} has more decimal places than its type"),
            }));
        }
        self.counts[lapse as usize].fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let outcomes = [
            "missing (read as null)",
            "unparsable (read as null)",
            "extra (ignored)",
            "rounded to their type",
        ];
        let counts = self.counts.iter_mut().map(|count| *count.get_mut()).zip(outcomes);
        let report: Vec<_> = counts
            .filter(|(count, _)| *count > 0)
            .map(|(count, outcome)| format!("{count} {outcome}"))
            .collect();
        if !report.is_empty() {
            log::warn!("fields that do not fit the SPEC: {}; --strict refuses them", report.join(", "));
        }
    }
}
