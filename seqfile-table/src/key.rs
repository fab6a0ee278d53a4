//! Keys that are made of columns. They order by value, with nulls first.
//!
//! One column that a class of Hadoop's own puts in order gets that class. Any other key is an [`OrderedKey`].

use std::any::Any;
use std::sync::Arc;

use seqfile_classes::key::OrderedKey;
use seqfile_classes::spec::stored::{self, KeyNote};
use seqfile_core::class::{DataInput, DataOutput, Serialization};
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::stream::{Batch, Source, Staged};
use seqfile_core::wording::worded;
use seqfile_core::{Class, Error, Result, Schema};

use crate::array::{self, RowResult};
use crate::scan::Scan;
use crate::{ColumnNames, Rows, Table, TableBatch, TableSchema, find_column};

/// The columns of a key, and its class.
#[derive(Debug, Clone)]
pub struct Key {
    places: Vec<usize>,
    fields: Fields,
    class: Class,
}

impl Key {
    /// The key that `names` spells, as in `a,b`. A column whose whole name that is comes first.
    pub fn parse(fields: &Fields, names: &str) -> Result<Self> {
        ColumnNames::from(names).places(fields).map(|places| Self::of_places(fields, places))
    }

    /// The key of the columns at `places` among `all`.
    pub fn of_places(all: &Fields, places: Vec<usize>) -> Self {
        let fields: Fields = places.iter().map(|&place| all[place].clone()).collect();
        let class = match &fields[..] {
            [field] => Nullable::class(field.data_type())
                .unwrap_or_else(|| OrderedKey::class(field.data_type().clone())),
            _ => OrderedKey::class(Type::Row(fields.clone())),
        };
        Self { places, fields, class }
    }

    /// The places of its columns.
    pub fn places(&self) -> &[usize] {
        &self.places
    }

    /// Its columns.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The class that it has in records.
    pub fn class(&self) -> &Class {
        &self.class
    }

    pub(crate) fn note(&self) -> KeyNote<'_> {
        if let [field] = &self.fields[..] { KeyNote::Column(field.name()) } else { KeyNote::Columns }
    }

    /// Appends the key of a row with these values in its columns.
    #[inline]
    pub(crate) fn write<'a>(
        &self,
        mut values: impl Iterator<Item = Value<'a>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let value = if self.places.len() == 1 {
            // Hadoop's classes order -0.0 before 0.0. As in SQL, the two are one key here, and adding zero makes them so.
            match values.next().unwrap_or(Value::Null) {
                Value::Float32(number) => Value::Float32(number + 0.0),
                Value::Float64(number) => Value::Float64(number + 0.0),
                other => other,
            }
        } else {
            Value::Row(self.fields.clone(), values.collect())
        };
        self.class.encode(&value, out)
    }
}

/// Puts rows under some of their columns. An old key that carries anything becomes a column itself.
#[derive(Debug)]
pub struct Rekey {
    columns: TableSchema,
    /// The places of the columns that the rows have.
    places: Vec<usize>,
    /// Those of them that the job looks at. The others are null.
    wanted: Vec<usize>,
    rows: Rows,
    /// Whether partition columns stay beside the rows, as they do unless the key has one.
    keeps_partition: bool,
}

impl Rekey {
    /// For records of `schema`, and the columns that `names` spells.
    pub fn new(schema: &Arc<Schema>, names: &ColumnNames) -> Result<Self> {
        let (columns, key) = Self::find(schema, names)?;
        let partition = columns.partition_places();
        let keeps_partition = !key.iter().any(|place| partition.contains(place));
        let places = (0..if keeps_partition { partition.start } else { partition.end }).collect();
        Self::of_places(schema, columns, places, key, keeps_partition)
    }

    /// Like [`new`](Self::new), for rows that will be mixed with those of other files, and so take their partition along.
    pub fn with_partition(schema: &Arc<Schema>, names: &ColumnNames) -> Result<Self> {
        let (columns, key) = Self::find(schema, names)?;
        let places = columns.all();
        Self::of_places(schema, columns, places, key, false)
    }

    /// Like [`new`](Self::new), for a stage that wants only the keys. The rows have no other columns.
    pub fn keys_alone(schema: &Arc<Schema>, names: &ColumnNames) -> Result<Self> {
        let (columns, places) = Self::find(schema, names)?;
        let key = (0..places.len()).collect();
        Self::of_places(schema, columns.picked(), places, key, false)
    }

    /// The same, with null in the columns that `scan` does not look at.
    pub fn within(mut self, scan: &Scan) -> Self {
        self.wanted.retain(|&place| scan.wants(&self.columns.fields()[place]));
        if scan.columns.is_some() { Self { columns: self.columns.picked(), ..self } } else { self }
    }

    fn find(schema: &Arc<Schema>, names: &ColumnNames) -> Result<(TableSchema, Vec<usize>)> {
        if !matches!(schema.value().data_type(), Type::Row(_)) {
            let error = Error::usage(worded("{key} names a column, but the values are no rows"));
            return Err(error.suggest("describe them with {value_as}, or read a table with {from=csv}"));
        }
        let columns = TableSchema::new(schema);
        names.places(columns.fields()).map(|places| (columns, places))
    }

    fn of_places(
        old: &Schema,
        columns: TableSchema,
        places: Vec<usize>,
        key: Vec<usize>,
        keeps_partition: bool,
    ) -> Result<Self> {
        let fields: Fields = places.iter().map(|&place| columns.fields()[place].clone()).collect();
        let rows = Rows::under(fields.clone(), Some(Key::of_places(&fields, key)))?.made_from(old);
        Ok(Self { columns, wanted: places.clone(), places, rows, keeps_partition })
    }

    fn schema_for(&self, old: &Schema) -> Arc<Schema> {
        match self.keeps_partition && !old.partition().is_empty() {
            true => Arc::new(Schema::clone(self.rows.schema()).with_partition_of(old)),
            false => self.rows.schema().clone(),
        }
    }

    /// The rows of `table`, which is of the schema that this was made for or is a file of the same table.
    pub fn apply(self: Arc<Self>, table: Table) -> Table {
        let schema = self.schema_for(table.schema().records());
        table.then(move |batch| self.run(batch)).with_schema(&schema)
    }

    /// The step for one batch.
    pub fn run(&self, batch: &mut TableBatch) -> RowResult<()> {
        let schema = self.schema_for(batch.schema());
        let mut decoded = self.wanted.iter().zip(batch.columns(&self.columns, &self.wanted)?).peekable();
        let column = |place: &usize| match decoded.next_if(|(wanted, _)| *wanted == place) {
            Some((_, array)) => Ok(array),
            None => array::repeat(self.columns.fields()[*place].data_type(), &Value::Null, batch.len()),
        };
        let arrays = self.places.iter().map(column).collect::<RowResult<_>>()?;
        batch.replace(&self.rows, arrays);
        batch.set_schema(schema);
        Ok(())
    }
}

/// The rows of `table`, each under the columns that `names` spells.
pub fn rekey(table: Table, names: &str) -> Result<Table> {
    Ok(Arc::new(Rekey::new(table.schema().records(), &names.into())?).apply(table))
}

/// Whether there are several keys, and each is empty, as a Hive table's are.
pub fn are_blank(batch: &Batch) -> bool {
    let class = batch.schema().key();
    let is_hives = class.name().contains(".hive.ql.");
    let is_blank = |key: &[u8]| class.content(key).is_ok_and(<[u8]>::is_empty) || is_hives && key == [0];
    batch.len() > 1 && batch.iter().all(|record| is_blank(record.key()))
}

/// Whether keys of this class can be null.
pub fn is_nullable(class: &Class) -> bool {
    class.serialization::<OrderedKey>().is_some() || class.serialization::<Nullable>().is_some()
}

/// Whether a key of this class is null, or has a null among its columns.
pub fn holds_null(class: &Class, key: &[u8]) -> bool {
    match class.serialization::<OrderedKey>() {
        Some(ordered) => ordered.holds_null(key),
        None => key.is_empty() && class.serialization::<Nullable>().is_some(),
    }
}

/// The class for keys of both `first` and `second`, which match.
pub fn common_class(first: &Class, second: &Class) -> Class {
    match (first.serialization::<OrderedKey>(), first.data_type().widen(&second.data_type())) {
        (Some(_), Some(wider)) if shape_is_kept(&wider, &first.data_type()) => OrderedKey::class(wider),
        _ if second.serialization::<Nullable>().is_some() => second.clone(),
        _ => first.clone(),
    }
}

/// TableSchema of other names would widen to more columns.
fn shape_is_kept(wider: &Type, narrower: &Type) -> bool {
    OrderedKey::class(wider.clone()).layout() == OrderedKey::class(narrower.clone()).layout()
}

/// `schema` as [`restore_nulls`] leaves it, if its keys are stored copies of a column.
pub fn with_nulls(schema: &Schema) -> Option<Schema> {
    let (Type::Row(fields), [name]) = (schema.value().data_type(), &stored::key_columns(schema)[..]) else {
        return None;
    };
    let class = Nullable::class(fields[find_column(&fields, name).ok()?].data_type())?;
    (schema.key().stored_class().is_none() && class.layout() == schema.key().layout())
        .then(|| schema.clone().with_key(class))
}

/// A SequenceFile holds a null key as the least of its class, and only the row tells the two apart.
pub fn restore_nulls(source: Box<dyn Source>) -> Box<dyn Source> {
    let Some(schema) = with_nulls(source.schema()).map(Arc::new) else { return source };
    let restored = schema.clone();
    let stage = move |batch: &mut Batch| {
        let least = &restored.key().serialization::<Nullable>().expect("it was just made").least;
        if batch.iter().all(|record| record.key() != least) {
            return Ok(());
        }
        batch.try_rewrite(|record, out| {
            let key =
                if stands_for_null(&restored, record.key(), record.value())? { &[] } else { record.key() };
            out.extend_from_slice(key);
            out.extend_from_slice(record.value());
            Ok(key.len())
        })
    };
    Box::new(Staged::new(source, stage).with_schema(schema))
}

/// `schema` with LongWritable keys, if its keys are the IntWritable copies of a column.
pub fn with_long_keys(schema: &Schema) -> Option<Schema> {
    let is_copy = !stored::key_columns(schema).is_empty() && schema.key().name().ends_with(".IntWritable");
    Nullable::class(&Type::Int64).filter(|_| is_copy).map(|class| schema.clone().with_key(class))
}

/// `source` as [`with_long_keys`] has it.
pub fn lengthen_keys(source: Box<dyn Source>) -> Box<dyn Source> {
    let Some(schema) = with_long_keys(source.schema()) else { return source };
    let lengthen = |batch: &mut Batch| {
        batch.try_rewrite(|record, out| {
            let key =
                record.key().try_into().ok().map(|int| i64::from(i32::from_be_bytes(int)).to_be_bytes());
            out.extend(key.iter().flatten());
            out.extend_from_slice(record.value());
            Ok(key.map_or(0, |long| long.len()))
        })
    };
    Box::new(Staged::new(restore_nulls(source), lengthen).with_schema(Arc::new(schema)))
}

/// Whether a stored key is there only in place of null. `schema` is what [`with_nulls`] gave.
pub fn stands_for_null(schema: &Schema, key: &[u8], value: &[u8]) -> Result<bool> {
    if schema.key().serialization::<Nullable>().is_none_or(|class| class.least != key) {
        return Ok(false);
    }
    let Value::Row(fields, values) = schema.value().decode(value)? else { return Ok(false) };
    let place = find_column(&fields, &stored::key_columns(schema).concat());
    Ok(place.is_ok_and(|place| values[place] == Value::Null))
}

/// One of Hadoop's classes, with no bytes at all for null.
struct Nullable {
    stored: Class,
    /// Whether the key is the text of a date or a timestamp.
    has_year: bool,
    /// The serialized key that stands for null in a SequenceFile.
    least: Vec<u8>,
}

impl Nullable {
    fn class(data_type: &Type) -> Option<Class> {
        let (name, least) = match data_type {
            Type::Int8 | Type::Int16 | Type::Int32 => ("IntWritable", Value::Int(i32::MIN.into())),
            Type::Int64 => ("LongWritable", Value::Int(i64::MIN)),
            Type::Bool => ("BooleanWritable", Value::Bool(false)),
            Type::Float32 => ("FloatWritable", Value::Float32(f32::NEG_INFINITY)),
            Type::Float64 => ("DoubleWritable", Value::Float64(f64::NEG_INFINITY)),
            Type::Bytes => ("BytesWritable", Value::String("".into())),
            Type::String | Type::Date | Type::Time | Type::Timestamp | Type::Any | Type::Null => {
                ("Text", Value::String("".into()))
            }
            _ => return None,
        };
        let stored = Class::named(name);
        let mut bytes = Vec::new();
        stored.encode(&least, &mut bytes).ok()?;
        let has_year = matches!(data_type, Type::Date | Type::Timestamp);
        Some(stored.clone().with_meaning(Self { stored, has_year, least: bytes }))
    }
}

impl Serialization for Nullable {
    fn data_type(&self) -> Type {
        self.stored.data_type()
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        match input.remaining() {
            [] => Ok(Value::Null),
            _ if self.has_year => {
                input.text().map(|text| Value::String(usual_year(text).map_or(text.into(), Into::into)))
            }
            _ => self.stored.read(input),
        }
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Null => Ok(()),
            Value::String(_) if !self.has_year => self.stored.encode(value, out),
            _ if self.stored.is_text() => {
                let mut text = Vec::new();
                value.write_plain(&mut text);
                self.write_spelled(&text, out).unwrap_or_else(|| self.stored.encode_text(&text, out))
            }
            _ => self.stored.encode(value, out),
        }
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        match input.remaining() {
            [] => {
                out.extend_from_slice(br"\N");
                Ok(())
            }
            _ if self.has_year => self.read(input).map(|value| value.write_plain(out)),
            _ => self.stored.read_text(input, out),
        }
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        if input.remaining().is_empty() { Ok(()) } else { self.stored.skip(input) }
    }

    fn stored_class(&self) -> Option<Class> {
        Some(self.stored.clone())
    }

    fn store(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(if bytes.is_empty() { &self.least } else { bytes });
        Ok(())
    }

    fn layout(&self) -> Option<&str> {
        self.stored.layout()
    }

    fn write_spelled(&self, text: &[u8], out: &mut Vec<u8>) -> Option<Result<()>> {
        let ordered = ordered_year(str::from_utf8(text).ok().filter(|_| self.has_year)?)?;
        out.put_text(ordered.as_bytes());
        Some(Ok(()))
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

const YEAR_BIAS: i32 = 1_000_000;

/// A date outside the years 0 to 9999, spelled so that it sorts as text among those inside: `!` and a million more
/// than the year, or `~` and the year, each in six digits.
pub fn ordered_year(text: &str) -> Option<String> {
    let digits = text.strip_prefix(['+', '-'])?.find('-')?;
    let (year, rest) = text.split_at(1 + digits);
    match year.parse::<i32>().ok().filter(|year| year.abs() < YEAR_BIAS)? {
        year @ ..0 => Some(format!("!{:06}{rest}", year + YEAR_BIAS)),
        year => Some(format!("~{year:06}{rest}")),
    }
}

fn usual_year(text: &str) -> Option<String> {
    let (digits, rest) = text.strip_prefix(['!', '~'])?.split_at_checked(6)?;
    let year = digits.parse::<i32>().ok()? - if text.starts_with('!') { YEAR_BIAS } else { 0 };
    Some(format!("{year:+05}{rest}"))
}
