//! Random tables in memory, and a plain model of their order. The tests of other crates use this file too.
#![allow(dead_code, reason = "each crate's tests use a part of it")]

use std::cmp::Ordering;

use fastrand::Rng;
use seqfile_core::model::{Date, Decimal, Field, Fields, Time, Timestamp, Type, Value};
use seqfile_core::stream::{Batch, Origin, Records, Source};
use seqfile_core::{Result, Schema};
use seqfile_table::{Rows, Stream, Table, TableSchema};

pub type Row = Vec<Value<'static>>;

/// Pieces of text that some format treats in a special way.
const PIECES: [&str; 20] = [
    "a", "B", "10", "9", "007", " ", ",", ";", "\"", "'", "\\", r"\N", "\n", "\r", "\t", "\0", "\u{1}",
    "\u{2}", "é", "🙂",
];
const DAY: i128 = 86_400_000_000_000;

pub fn fields<'a>(columns: impl IntoIterator<Item = (&'a str, Type)>) -> Fields {
    columns.into_iter().map(|(name, data_type)| Field::new(name, data_type)).collect()
}

/// Every type that holds no other, and some that do.
pub fn types() -> Vec<Type> {
    use Type::*;
    let decimal = |precision, scale| Decimal { precision, scale };
    let point = Row(fields([("x", decimal(5, 1)), ("at", Timestamp), ("tags", Type::list(String))]));
    let plain =
        [Bool, Int8, Int16, Int32, Int64, Float32, Float64, String, Bytes, Date, Time, Timestamp, Instant];
    let decimals = [decimal(4, 2), decimal(18, 0), decimal(38, 10)];
    let nested = [Type::list(Int32), Type::map(String, Float64), Type::map(Date, Type::list(Bytes)), point];
    plain.into_iter().chain(decimals).chain(nested).collect()
}

/// Null, an extreme, or any value of the type.
pub fn value(random: &mut Rng, data_type: &Type) -> Value<'static> {
    if random.u8(..8) == 0 { Value::Null } else { present_value(random, data_type) }
}

pub fn present_value(random: &mut Rng, data_type: &Type) -> Value<'static> {
    let count = random.usize(..4);
    match data_type {
        Type::Bool => Value::Bool(random.bool()),
        Type::Int8 => Value::Int(number(random, i8::MAX.into()) as i64),
        Type::Int16 => Value::Int(number(random, i16::MAX.into()) as i64),
        Type::Int32 => Value::Int(number(random, i32::MAX.into()) as i64),
        Type::Int64 => Value::Int(number(random, i64::MAX.into()) as i64),
        Type::Float32 => Value::Float32(float(random) as f32),
        Type::Float64 => Value::Float64(float(random)),
        &Type::Decimal { precision, scale } => Value::Decimal(
            Decimal::new(number(random, 10_i128.pow(precision.into()) - 1), scale.into()).unwrap(),
        ),
        Type::String => Value::String((0..count).map(|_| random.choice(PIECES).unwrap()).collect()),
        Type::Bytes => Value::Bytes(
            (0..count).map(|_| random.choice([0, 1, b'a', b'\n', 0x80, 0xff]).unwrap()).collect(),
        ),
        Type::Date => Value::Date(Date::from_days(number(random, 5_000_000) as i64).unwrap()),
        Type::Time => {
            Value::Time(Time::from_nanos(number(random, DAY / 1000 - 1).abs() as i64 * 1000).unwrap())
        }
        Type::Timestamp => Value::Timestamp(moment(random)),
        Type::Instant => Value::Instant(moment(random)),
        Type::List(item) => Value::List((0..count).map(|_| value(random, item)).collect()),
        Type::Map(key, item) => {
            let mut pairs: Vec<_> =
                (0..count).map(|_| (present_value(random, key), value(random, item))).collect();
            pairs.sort_by(|left, right| order(&left.0, &right.0));
            pairs.dedup_by(|left, right| left.0 == right.0);
            Value::Map(pairs)
        }
        Type::Row(fields) => Value::Row(fields.clone(), row(random, fields)),
        other => panic!("there are no random values of {other}"),
    }
}

/// From `-most` to `most`, and as often short as long.
fn number(random: &mut Rng, most: i128) -> i128 {
    match random.u8(..10) {
        0 => most,
        1 => -most,
        _ => random.i128(-most..=most) >> random.u32(..=most.ilog2()),
    }
}

fn float(random: &mut Rng) -> f64 {
    match random.u8(..4) {
        0 => {
            random.choice([0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 5e-324]).unwrap()
        }
        1 => (random.f64() - 0.5) * 10_f64.powi(random.i32(-30..30)),
        _ => number(random, 1_000_000) as f64 / 100.0,
    }
}

/// In whole microseconds, which every format holds.
fn moment(random: &mut Rng) -> Timestamp {
    let days = if random.bool() { 30_000 } else { 5_000_000 };
    Timestamp::from_nanos(number(random, days * DAY / 1000) * 1000).unwrap()
}

pub fn row(random: &mut Rng, fields: &[Field]) -> Row {
    fields.iter().map(|field| value(random, field.data_type())).collect()
}

pub fn rows(random: &mut Rng, fields: &[Field], count: usize) -> Vec<Row> {
    (0..count).map(|_| row(random, fields)).collect()
}

/// A column of each of the [`types`].
pub fn all_fields() -> Fields {
    types()
        .into_iter()
        .enumerate()
        .map(|(place, data_type)| Field::new(format!("c{place}"), data_type))
        .collect()
}

/// The order of two values of one type: null first, NaN last, and item by item.
pub fn order(left: &Value<'_>, right: &Value<'_>) -> Ordering {
    use Value::*;
    let floats =
        |left: f64, right: f64| left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan()));
    match (left, right) {
        (Null, _) | (_, Null) => matches!(right, Null).cmp(&matches!(left, Null)),
        (Bool(left), Bool(right)) => left.cmp(right),
        (Int(left), Int(right)) => left.cmp(right),
        (Float32(left), Float32(right)) => floats((*left).into(), (*right).into()),
        (Float64(left), Float64(right)) => floats(*left, *right),
        (Decimal(left), Decimal(right)) => left.unscaled().cmp(&right.unscaled()),
        (String(left), String(right)) => left.cmp(right),
        (Bytes(left), Bytes(right)) => left.cmp(right),
        (Date(left), Date(right)) => left.cmp(right),
        (Time(left), Time(right)) => left.cmp(right),
        (Timestamp(left), Timestamp(right)) | (Instant(left), Instant(right)) => left.cmp(right),
        (List(left), List(right)) | (Row(_, left), Row(_, right)) => {
            let mut items = left.iter().zip(right).map(|(left, right)| order(left, right));
            items.find(|order| order.is_ne()).unwrap_or(left.len().cmp(&right.len()))
        }
        (Map(left), Map(right)) => {
            let [left, right] = [left.clone(), right.clone()]
                .map(|pairs| List(pairs.into_iter().flat_map(<[_; 2]>::from).collect()));
            order(&left, &right)
        }
        _ => panic!("{left:?} and {right:?} are of two types"),
    }
}

/// Fails at the first row that differs. NaN is equal to itself here, and the two zeros are not.
#[track_caller]
pub fn assert_same(found: &[Row], wanted: &[Row], case: impl std::fmt::Display) {
    for (number, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "{case}, row {number}");
    }
    assert_eq!(found.len(), wanted.len(), "{case}");
}

/// Serialized records as a source, in small batches.
pub struct Memory {
    schema: std::sync::Arc<Schema>,
    records: std::vec::IntoIter<(Vec<u8>, Vec<u8>)>,
    count: u64,
}

impl Source for Memory {
    fn schema(&self) -> &std::sync::Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.begin(&self.schema, Origin::new("memory", self.count));
        self.records.by_ref().take(300).try_for_each(|(key, value)| batch.push(&key, &value))?;
        self.count += batch.len() as u64;
        Ok(!batch.is_empty())
    }
}

pub fn records(schema: Schema, records: Vec<(Vec<u8>, Vec<u8>)>) -> Box<dyn Source> {
    Box::new(Memory { schema: schema.into(), records: records.into_iter(), count: 0 })
}

/// These rows under their numbers.
pub fn source(fields: &Fields, rows: &[Row]) -> Table {
    let kind = Rows::new(fields.clone()).unwrap();
    let batch = |(rows, first): (&[Row], u64)| {
        kind.batch_of_values(Origin::new("memory", first), rows.len(), |row| Ok(rows[row].clone()))
    };
    let batches: Vec<_> = rows.chunks(300).zip((0..).step_by(300)).map(batch).collect();
    Table::new(kind.schema(), batches.into_iter())
}

/// All rows of `source`, decoded a record at a time.
pub fn read(source: impl Into<Stream>) -> Result<Vec<Row>> {
    let source = source.into().into_records();
    let columns = TableSchema::new(source.schema());
    let mut records = Records::new(source);
    let mut rows = Vec::new();
    while let Some(record) = records.read()? {
        rows.push(columns.row(record)?.into_iter().map(Value::into_owned).collect());
    }
    Ok(rows)
}
