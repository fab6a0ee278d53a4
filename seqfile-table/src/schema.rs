//! The columns of a table, and where in a record each comes from.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::loss::{LossKind, Shown};
use seqfile_core::model::{Field, Fields, Type, Value, match_fields};
use seqfile_core::stream::{KeyRole, Need};
use seqfile_core::wording::Setting;
use seqfile_core::{Class, Error, ErrorKind, Record, Result, Schema};

use crate::array::{self, RowError, RowResult, each_row};
use crate::{TableBatch, decode};

/// Which parts of each record are wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sides {
    /// The key and the value.
    #[default]
    Both,
    /// Only the key.
    Keys,
    /// Only the value.
    Values,
}

/// The columns of a table: `key`, then `value` or a row's own fields, then any partition columns.
///
/// A key that carries nothing is left out. A name that is taken gets an underscore in front, as in `_key`.
#[derive(Clone)]
pub struct TableSchema {
    schema: Arc<Schema>,
    fields: Fields,
    has_key: bool,
    /// Whether a key that should be blank, and is not, is a loss.
    checks_key: bool,
    /// Whether the columns stand for the whole value, so that a field which has none is a loss.
    is_whole: bool,
    /// How many columns the value fills.
    value_width: usize,
    spreads_value: bool,
}

/// Where a column comes from.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Key,
    Value(usize),
    Partition(usize),
}

impl TableSchema {
    /// The columns of both sides of such records.
    pub fn new(records: &Arc<Schema>) -> Self {
        Self::of_sides(records, Sides::Both)
    }

    /// The columns of just these sides.
    pub fn sides(&self, sides: Sides) -> Self {
        Self::of_sides(&self.schema, sides)
    }

    /// What the rows are as records.
    pub fn records(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Warns of each column that holds the serialized bytes of a class that is not known. For columns that are written.
    pub fn warning_of_unknown_classes(self) -> Self {
        let sides = [
            (self.schema.key(), "key_as", self.has_key),
            (self.schema.value(), "value_as", self.value_width > 0),
        ];
        for (class, option, is_used) in sides {
            if is_used && !class.is_known() {
                log::warn!(
                    "{} is not known, so its column holds serialized bytes; describe it with {}, or name its jar with {}",
                    class.name(),
                    Setting::new(option),
                    Setting::new("jar")
                );
            }
        }
        self
    }

    /// The columns of one side of such records, or of both.
    pub fn of_sides(schema: &Arc<Schema>, sides: Sides) -> Self {
        let role = schema.key_role();
        let has_key =
            sides == Sides::Keys || sides == Sides::Both && matches!(role, KeyRole::Data | KeyRole::Offset);
        let value_type = schema.value().data_type();
        let mut fields = match &value_type {
            _ if sides == Sides::Keys || has_key && schema.value().is_null() => Vec::new(),
            Type::Row(fields) => fields.to_vec(),
            other => vec![Field::new("value", other.clone())],
        };
        let value_width = fields.len();

        if has_key {
            fields.insert(0, Field::new(free_name("key", &fields), schema.key().data_type()));
        }
        for (place, (name, _)) in schema.partition().iter().enumerate() {
            fields.push(Field::new(
                free_name(name, &fields),
                schema.partition_type(place).cloned().unwrap_or(Type::String),
            ));
        }

        Self {
            schema: schema.clone(),
            fields: fields.into(),
            has_key,
            checks_key: sides == Sides::Both && !has_key,
            is_whole: value_width > 0,
            value_width,
            spreads_value: matches!(value_type, Type::Row(_)),
        }
    }

    /// The same columns for an output of text. Values that have more to them than their column's type, such as the
    /// scale of each of Sqoop's decimals, become strings.
    pub fn for_text(mut self) -> Self {
        fn is_loose(data_type: &Type) -> bool {
            matches!(data_type, Type::Any | Type::Decimal { .. }) || data_type.is_nested()
        }
        let is_exact = is_tabular(self.schema.value());
        let retyped = |(place, field): (usize, &Field)| match self.part(place) {
            Part::Value(_) if is_exact => field.clone(),
            _ if is_loose(field.data_type()) => Field::new(field.name(), Type::String),
            _ => field.clone(),
        };
        self.fields = self.fields.iter().enumerate().map(retyped).collect();
        self
    }

    /// The same columns for a job that picks some of them, and so does not lose what it leaves.
    pub fn picked(self) -> Self {
        Self { checks_key: false, is_whole: false, ..self }
    }

    /// The names and types of the columns.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The name of the key's column, if the records are Avro's pairs, whose key is as much a part of the datum as the fields.
    pub fn avro_key(&self) -> Option<&str> {
        (self.has_key && self.schema.value().name().starts_with("org.apache.avro."))
            .then(|| self.fields[0].name())
    }

    /// The places of all columns.
    pub fn all(&self) -> Vec<usize> {
        (0..self.fields.len()).collect()
    }

    /// The places of the columns that come from folders.
    pub fn partition_places(&self) -> std::ops::Range<usize> {
        usize::from(self.has_key) + self.value_width..self.fields.len()
    }

    fn part(&self, place: usize) -> Part {
        match place.checked_sub(self.has_key.into()) {
            None => Part::Key,
            Some(place) if place < self.value_width => Part::Value(place),
            Some(place) => Part::Partition(place - self.value_width),
        }
    }

    pub(crate) fn read(&self, batch: &mut TableBatch, places: &[usize]) -> RowResult<Vec<ArrayRef>> {
        self.check_fits(batch, places)?;
        let schema = batch.schema().clone();
        if self.checks_key
            && schema.key_role() == KeyRole::Blank
            && let Some(records) = batch.records()
        {
            each_row(batch.len(), |row| check_blank_key(records.get(row).key(), &schema))?;
        }
        let field_of = |&place: &usize| {
            if let Part::Value(own) = self.part(place) { Some((own, &self.fields[place])) } else { None }
        };
        let wanted: Vec<_> = places.iter().filter_map(field_of).collect();
        let mut values = self.value_columns(batch, &wanted)?.into_iter();

        let column = |&place: &usize| {
            let field = &self.fields[place];
            let array = match self.part(place) {
                Part::Value(_) => Ok(values.next().expect("each was decoded")),
                Part::Key => key_column(batch, field.data_type()),
                Part::Partition(own) => partition_value(&schema, own)
                    .map_err(RowError::at(0))
                    .and_then(|value| array::repeat(field.data_type(), &value, batch.len())),
            };
            array.map_err(RowError::in_column(field.name()))
        };
        places.iter().map(column).collect()
    }

    /// The file that a batch is from may have its columns in another order, narrower, or not at all.
    fn value_columns(&self, batch: &mut TableBatch, wanted: &[(usize, &Field)]) -> RowResult<Vec<ArrayRef>> {
        let class = batch.schema().value();
        let (ours, theirs) = match (self.schema.value().data_type(), class.data_type(), batch.undecoded()) {
            (Type::Row(ours), Type::Row(theirs), _) if is_tabular(class) => (ours, theirs),
            (.., Some(records)) => {
                let width = self.spreads_value.then_some(self.value_width);
                return decode::values(&records, width, wanted, self.is_whole);
            }
            (_, theirs, None) => return Err(batch.refusal(Error::value(format!("its rows are {theirs}")))),
        };
        let matches =
            if ours == theirs { (0..ours.len()).map(Some).collect() } else { match_fields(&ours, &theirs) };
        let places: Vec<_> = wanted.iter().filter_map(|(place, _)| matches[*place]).collect();
        let mut arrays = batch.value_columns(&places, self.is_whole)?.into_iter();

        let column = |(place, field): &(usize, &Field)| match matches[*place] {
            Some(own) => array::cast(
                &arrays.next().expect("each was decoded"),
                theirs[own].data_type(),
                field.data_type(),
            ),
            None => array::repeat(field.data_type(), &Value::Null, batch.len()),
        };
        wanted.iter().map(column).collect()
    }

    fn check_fits(&self, batch: &TableBatch, places: &[usize]) -> RowResult<()> {
        if Arc::ptr_eq(&self.schema, batch.schema()) {
            return Ok(());
        }
        // A key that is no column may be of any class.
        let key = if self.has_key { self.schema.key() } else { batch.schema().key() };
        batch.expect(&Schema::clone(&self.schema).with_key(key.clone()))?;

        let names =
            |schema: &Schema| schema.partition().iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
        let ours = names(&self.schema);
        let theirs = names(batch.schema());
        let wants_partition = places.len() == self.fields.len()
            || places.iter().any(|place| self.partition_places().contains(place));
        if wants_partition && ours != theirs {
            let cause = format!("its partition folders are {theirs:?}, but the first input's are {ours:?}");
            return Err(batch.refusal(Error::new(ErrorKind::Mismatch, cause)));
        }
        Ok(())
    }

    /// The values of the columns of `record`.
    pub fn row<'a>(&self, record: Record<'a>) -> Result<Vec<Value<'a>>> {
        let schema = record.schema();
        let mut row = Vec::with_capacity(self.fields.len());
        if self.checks_key && schema.key_role() == KeyRole::Blank {
            check_blank_key(record.key(), schema)?;
        }
        if self.has_key {
            row.push(schema.key().decode(record.key())?);
        }
        if self.value_width > 0 {
            row.extend(decode::spread(
                schema.value().decode(record.value())?,
                self.spreads_value.then_some(self.value_width),
            )?);
        }
        for place in 0..schema.partition().len().min(self.schema.partition().len()) {
            row.push(partition_value(schema, place)?);
        }
        Ok(row)
    }
}

/// Whether the values of `class` are rows that always have their declared types, so that columns lose nothing of them.
pub fn is_tabular(class: &Class) -> bool {
    class.layout().is_some() && matches!(class.data_type(), Type::Row(_))
}

fn key_column(batch: &mut TableBatch, data_type: &Type) -> RowResult<ArrayRef> {
    let class = batch.schema().key().clone();
    if let Some(records) = batch.undecoded() {
        return array::build(data_type, records.len(), |row| class.decode(records.get(row).key()));
    }
    let records = batch.to_records(Need::Keys)?;
    array::build(data_type, records.len(), |row| class.decode(records.get(row).key()))
}

#[inline]
fn check_blank_key(key: &[u8], schema: &Schema) -> Result<()> {
    if key.iter().all(|&byte| byte == 0) { Ok(()) } else { report_key(key, schema) }
}

#[cold]
fn report_key(key: &[u8], schema: &Schema) -> Result<()> {
    let mut text = Vec::new();
    if schema.key().write_text(key, &mut text).is_err() {
        seqfile_core::class::write_hex(&mut text, key);
    }
    let cause =
        format_args!("the key {} is not blank, as a Hive table's are, and has no column", Shown(&text));
    schema.losses().report(LossKind::Key, "key", cause).map_err(|error| {
        let class =
            if schema.key().is_bytes() || !schema.key().is_known() { "bytes" } else { schema.key().name() };
        let class = class.trim_start_matches("org.apache.hadoop.io.");
        error.hint(format_args!("{} keeps the keys", Setting::new("key_as").to(class)))
    })
}

/// The value that the partition column at `place` has in all records of `schema`.
pub(crate) fn partition_value(schema: &Schema, place: usize) -> Result<Value<'_>> {
    let (_, text) = &schema.partition()[place];
    text.as_ref().map_or(Ok(Value::Null), |text| {
        Value::parse(text, schema.partition_type(place).unwrap_or(&Type::String))
    })
}

/// `wanted`, with underscores in front until no field has it. Databases and Spark ignore letter case in names.
pub fn free_name(wanted: &str, fields: &[Field]) -> String {
    let mut name = wanted.to_owned();
    while fields.iter().any(|field| field.name().eq_ignore_ascii_case(&name)) {
        name.insert(0, '_');
    }
    name
}

/// The place of the column with this name: as it is spelled or else, if only one has it, in any letter case.
pub fn find_column(fields: &[Field], name: &str) -> Result<usize> {
    if let Some(place) = fields.iter().position(|field| field.name() == name) {
        return Ok(place);
    }
    let folded = name.to_lowercase();
    let alike: Vec<_> =
        (0..fields.len()).filter(|&place| fields[place].name().to_lowercase() == folded).collect();
    match alike[..] {
        [place] => Ok(place),
        [one, other, ..] => {
            Err(Error::usage(format!("'{name}' could be {} or {}", fields[one].name(), fields[other].name()))
                .hint("spell it exactly"))
        }
        [] => {
            let names: Vec<_> = fields.iter().map(Field::name).collect();
            let scored = names.iter().map(|known| (strsim::jaro(&known.to_lowercase(), &folded), known));
            let nearest =
                scored.filter(|(score, _)| *score > 0.7).max_by(|left, right| left.0.total_cmp(&right.0));
            let guess = nearest.map_or(String::new(), |(_, known)| format!(" (the nearest is {known})"));
            let error = Error::usage(format!(
                "there is no column '{name:.100}'{guess}; the columns are {:.400}",
                names.join(", ")
            ));
            Err(match names[..] {
                ["key", "value", ..] | ["value", ..] if nearest.is_none() => {
                    error.suggest("if the value holds columns, name them with {ddl}, {value_as} or {jar}")
                }
                _ => error,
            })
        }
    }
}

seqfile_core::debug_by_name!(TableSchema);
