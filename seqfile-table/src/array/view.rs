//! Values from columns. The column's type is looked up once, not for each value.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, BinaryArray, BooleanArray, StringArray};
use arrow_buffer::NullBuffer;
use seqfile_core::model::{self, Date, Decimal, Fields, Time, Timestamp, Type, Value};
use seqfile_core::stream::Excerpt;

const CHECKED: &str = "values are checked when a column is built or imported";
const FETCHED_ROWS: usize = 128;
const CACHE_LINE: usize = 64;

/// One of our columns, ready to be read.
#[derive(Debug)]
pub struct View<'a> {
    nulls: Option<&'a NullBuffer>,
    /// Its values. Where a row is null, they hold anything.
    pub values: Values<'a>,
}

/// The buffers of a column.
#[derive(Debug)]
// A tag of its own is quicker to match on, which is done for each cell.
#[repr(u8)]
pub enum Values<'a> {
    /// Nothing but nulls.
    Null,
    /// Booleans.
    Bool(&'a BooleanArray),
    /// `tinyint`.
    Int8(&'a [i8]),
    /// `smallint`.
    Int16(&'a [i16]),
    /// `int`.
    Int32(&'a [i32]),
    /// `bigint`.
    Int64(&'a [i64]),
    /// `float`.
    Float32(&'a [f32]),
    /// `double`.
    Float64(&'a [f64]),
    /// Digits without the point, and the scale.
    Decimal(&'a [i128], u8),
    /// Text.
    String(&'a StringArray),
    /// A JSON document each.
    Json(&'a StringArray),
    /// Bytes.
    Bytes(&'a BinaryArray),
    /// Days since 1970.
    Date(&'a [i32]),
    /// Nanoseconds since midnight.
    Time(&'a [i64]),
    /// Nanoseconds since 1970 on a wall clock.
    Timestamp(&'a [i128]),
    /// Nanoseconds since 1970 in UTC.
    Instant(&'a [i128]),
    /// The offsets of the rows, and all their items.
    List(&'a [i32], Box<View<'a>>),
    /// The offsets of the rows, and all their keys and values.
    Map(&'a [i32], Box<(View<'a>, View<'a>)>),
    /// A column for each field.
    Row(Fields, Vec<View<'a>>),
}

impl<'a> View<'a> {
    /// # Panics
    /// Unless `array` is our column for `data_type`.
    pub fn new(array: &'a dyn Array, data_type: &Type) -> Self {
        let wides = || array.as_primitive::<Decimal128Type>().values();
        let values = match data_type {
            Type::Null => Values::Null,
            Type::Bool => Values::Bool(array.as_boolean()),
            Type::Int8 => Values::Int8(array.as_primitive::<Int8Type>().values()),
            Type::Int16 => Values::Int16(array.as_primitive::<Int16Type>().values()),
            Type::Int32 => Values::Int32(array.as_primitive::<Int32Type>().values()),
            Type::Int64 => Values::Int64(array.as_primitive::<Int64Type>().values()),
            Type::Float32 => Values::Float32(array.as_primitive::<Float32Type>().values()),
            Type::Float64 => Values::Float64(array.as_primitive::<Float64Type>().values()),
            Type::Decimal { scale, .. } => Values::Decimal(wides(), *scale),
            Type::String => Values::String(array.as_string()),
            Type::Bytes => Values::Bytes(array.as_binary()),
            Type::Date => Values::Date(array.as_primitive::<Date32Type>().values()),
            Type::Time => Values::Time(array.as_primitive::<Time64NanosecondType>().values()),
            Type::Timestamp => Values::Timestamp(wides()),
            Type::Instant => Values::Instant(wides()),
            Type::List(item) => Values::List(
                array.as_list().value_offsets(),
                Self::new(array.as_list::<i32>().values(), item).into(),
            ),
            Type::Map(key, value) => {
                let pairs = array.as_list::<i32>().values().as_struct();
                Values::Map(
                    array.as_list().value_offsets(),
                    (Self::new(pairs.column(0), key), Self::new(pairs.column(1), value)).into(),
                )
            }
            Type::Row(fields) => Values::Row(fields.clone(), Self::all(array.as_struct().columns(), fields)),
            _ => Values::Json(array.as_string()),
        };
        Self { nulls: array.nulls(), values }
    }

    /// A view of each column.
    pub fn all(arrays: &'a [arrow_array::ArrayRef], fields: &[model::Field]) -> Vec<Self> {
        arrays.iter().zip(fields).map(|(array, field)| Self::new(array, field.data_type())).collect()
    }

    /// Whether the value in `row` is null.
    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row)) || matches!(self.values, Values::Null)
    }

    /// Whether any row is null.
    pub fn has_nulls(&self) -> bool {
        self.nulls.is_some_and(|nulls| nulls.null_count() > 0) || matches!(self.values, Values::Null)
    }

    /// The value of a row.
    pub fn value(&self, row: usize) -> Value<'a> {
        let items = |offsets: &[i32]| -> Range<usize> { offsets[row] as usize..offsets[row + 1] as usize };
        match &self.values {
            _ if self.is_null(row) => Value::Null,
            Values::Null => Value::Null,
            Values::Bool(flags) => Value::Bool(flags.value(row)),
            Values::Int8(numbers) => Value::Int(numbers[row].into()),
            Values::Int16(numbers) => Value::Int(numbers[row].into()),
            Values::Int32(numbers) => Value::Int(numbers[row].into()),
            Values::Int64(numbers) => Value::Int(numbers[row]),
            Values::Float32(numbers) => Value::Float32(numbers[row]),
            Values::Float64(numbers) => Value::Float64(numbers[row]),
            Values::Decimal(numbers, scale) => {
                Value::Decimal(Decimal::new(numbers[row], (*scale).into()).expect(CHECKED))
            }
            Values::String(texts) => Value::String(texts.value(row).into()),
            Values::Json(texts) => Value::Json(texts.value(row).into()),
            Values::Bytes(bytes) => Value::Bytes(bytes.value(row).into()),
            Values::Date(days) => Value::Date(Date::from_days(days[row].into()).expect(CHECKED)),
            Values::Time(nanos) => Value::Time(Time::from_nanos(nanos[row]).expect(CHECKED)),
            Values::Timestamp(nanos) => Value::Timestamp(Timestamp::from_nanos(nanos[row]).expect(CHECKED)),
            Values::Instant(nanos) => Value::Instant(Timestamp::from_nanos(nanos[row]).expect(CHECKED)),
            Values::List(offsets, item) => {
                Value::List(items(offsets).map(|index| item.value(index)).collect())
            }
            Values::Map(offsets, pair) => {
                Value::Map(items(offsets).map(|index| (pair.0.value(index), pair.1.value(index))).collect())
            }
            Values::Row(fields, columns) => {
                Value::Row(fields.clone(), columns.iter().map(|column| column.value(row)).collect())
            }
        }
    }

    /// Appends what [`Value::write_plain`] would, for a value that is not null.
    #[inline(always)]
    pub fn write_plain(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Int32(numbers) => model::write_integer(out, numbers[row].into()),
            Values::Int64(numbers) => model::write_integer(out, numbers[row]),
            Values::Decimal(numbers, scale) => Decimal::write(numbers[row], *scale, out),
            Values::String(texts) => excerpt(texts, row).append_to(out),
            Values::Date(days) => Date::write_days(days[row], out),
            _ => self.value(row).write_plain(out),
        }
    }

    /// Call it before each row is read across `views`. They are more streams than a processor fetches ahead for, so
    /// now and then it loads the next rows of each.
    #[inline(always)]
    pub fn fetch_ahead(views: impl IntoIterator<Item = &'a Self>, row: usize) {
        if row.is_multiple_of(FETCHED_ROWS) {
            views.into_iter().for_each(|view| view.fetch(row));
        }
    }

    fn fetch(&self, row: usize) {
        fn touch<T: Copy>(values: &[T], first: usize) {
            for &value in values[first..].iter().take(FETCHED_ROWS).step_by(CACHE_LINE / size_of::<T>()) {
                std::hint::black_box(value);
            }
        }
        match self.values {
            Values::Int32(numbers) | Values::Date(numbers) => touch(numbers, row),
            Values::Int64(numbers) => touch(numbers, row),
            Values::Decimal(numbers, _) => touch(numbers, row),
            Values::String(texts) => touch(texts.value_offsets(), row),
            _ => {}
        }
    }

    /// The bytes of all its strings end to end, if it is a column of strings.
    pub fn text(&self) -> Option<&'a [u8]> {
        let Values::String(texts) = self.values else { return None };
        let offsets = texts.value_offsets();
        Some(&texts.value_data()[offsets[0] as usize..offsets[offsets.len() - 1] as usize])
    }

    /// Whether its values are written as digits, with at most a sign, a point or dashes.
    pub fn is_digits(&self) -> bool {
        use Values::*;
        matches!(self.values, Int8(_) | Int16(_) | Int32(_) | Int64(_) | Decimal(..) | Date(_))
    }
}

/// The string in `row`.
#[inline(always)]
pub fn excerpt(texts: &StringArray, row: usize) -> Excerpt<'_> {
    let offsets = &texts.value_offsets()[row..row + 2];
    Excerpt::of(texts.value_data(), offsets[0] as usize..offsets[1] as usize).expect(CHECKED)
}
