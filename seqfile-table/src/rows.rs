//! What every source of a table yields: rows with their types, under a key.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_classes::recognise::spec_of;
use seqfile_classes::spec::stored::{self, KeyNote};
use seqfile_core::model::{Fields, Value};
use seqfile_core::stream::{KeyRole, Origin, Source};
use seqfile_core::{Class, Error, Record, Result, Schema};

use crate::array::{self, Builder, RowError, RowResult};
use crate::key::Key;
use crate::{ColumnSource, Table, TableBatch, packed};

/// What a table's rows are. As a record, a row is the value, and the key is its number or a copy of some of its columns.
#[derive(Clone)]
pub struct Rows {
    schema: Arc<Schema>,
    fields: Fields,
    /// `None` if rows keep the keys that they have.
    keys: Option<Keys>,
}

/// Where the keys of rows come from.
#[derive(Clone)]
pub(crate) enum Keys {
    Numbers,
    Columns(Arc<Key>),
    OfRecords,
}

impl Rows {
    /// Rows with these fields, under a LongWritable row number.
    pub fn new(fields: Fields) -> Result<Self> {
        Self::under(fields, None)
    }

    /// Rows with these fields, under `key` or else under their numbers.
    pub fn under(fields: Fields, key: Option<Key>) -> Result<Self> {
        let (class, note) = match &key {
            Some(key) => (key.class().clone(), key.note()),
            None => (Class::named("LongWritable"), KeyNote::RowNumber),
        };
        let schema = noted(Schema::new(class, packed::class(&fields)), &fields, Some(note))
            .with_key_role(KeyRole::MadeUp);
        Self::checked(schema, fields, Some(key.map_or(Keys::Numbers, |key| Keys::Columns(Arc::new(key)))))
    }

    /// Rows with these fields, under the keys of `schema`. All else carries over from it too.
    pub fn in_place_of_values(fields: Fields, schema: &Schema) -> Result<Self> {
        Self::checked(noted(schema.clone().with_value(packed::class(&fields)), &fields, None), fields, None)
    }

    fn checked(schema: Schema, fields: Fields, keys: Option<Keys>) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(twin) = fields.iter().find(|field| !names.insert(field.name())) {
            return Err(Error::value(format!("two columns are named '{}'", twin.name())).hint("rename one"));
        }
        if fields.is_empty() {
            return Err(Error::value("the table has no columns"));
        }
        Ok(Self { schema: Arc::new(schema), fields, keys })
    }

    /// The same rows, with the losses, the compression and the user's own metadata of the records that they were made of.
    pub fn made_from(self, old: &Schema) -> Self {
        let mut metadata =
            stored::forget(old.clone().with_key(Class::named("NullWritable"))).metadata().clone();
        self.schema.metadata().iter().for_each(|(key, value)| metadata.insert(&key, &value));
        let mut schema = Schema::clone(&self.schema).with_metadata(metadata).with_losses(old.losses());
        if let Some(compression) = old.compression() {
            schema = schema.with_compression(compression.clone());
        }
        Self { schema: Arc::new(schema), ..self }
    }

    /// What they are as records.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The columns.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    pub(crate) fn keys(&self) -> Option<&Keys> {
        self.keys.as_ref()
    }

    /// A table of such rows, from the batches that `read` gives until it has none.
    pub fn table(&self, mut read: impl FnMut() -> Result<Option<TableBatch>> + Send + 'static) -> Table {
        Table::new(&self.schema, std::iter::from_fn(move || read().transpose())).then(TableBatch::check)
    }

    /// A table with the row that `read` makes of each record.
    pub fn table_of_records(
        &self,
        records: impl Source + 'static,
        read: impl for<'a> Fn(Record<'a>) -> Result<Vec<Value<'a>>> + Send + Sync + 'static,
    ) -> Table {
        let rows = self.clone();
        Table::decode(records).project(self.clone(), move |batch| {
            let records = batch.undecoded().expect("this is the first step");
            rows.columns_of(batch.len(), |row| read(records.get(row)))
        })
    }

    /// A batch of the `count` rows that `row_at` gives.
    pub fn batch_of_values<'a>(
        &self,
        origin: Origin,
        count: usize,
        row_at: impl FnMut(usize) -> Result<Vec<Value<'a>>>,
    ) -> Result<TableBatch> {
        let arrays = self.columns_of(count, row_at).map_err(|failed| failed.error)?;
        Ok(self.batch_of_arrays(origin, arrays))
    }

    /// A batch with an array for each field.
    pub fn batch_of_arrays(&self, origin: Origin, arrays: Vec<ArrayRef>) -> TableBatch {
        TableBatch::of_columns(self, origin, arrays[0].len(), Arrays(arrays))
    }

    /// The columns of the `count` rows that `row_at` gives. A row has a value of the right type, or null, for each field.
    pub fn columns_of<'a>(
        &self,
        count: usize,
        mut row_at: impl FnMut(usize) -> Result<Vec<Value<'a>>>,
    ) -> RowResult<Vec<ArrayRef>> {
        let mut builders: Vec<_> =
            self.fields.iter().map(|field| Builder::new(field.data_type(), count)).collect();
        array::each_row(count, |row| {
            for ((builder, value), field) in builders.iter_mut().zip(&row_at(row)?).zip(self.fields.iter()) {
                builder.push(value).map_err(|error| error.in_column(field.name()))?;
            }
            Ok(())
        })?;
        builders.into_iter().map(Builder::finish).collect::<Result<_>>().map_err(RowError::at(0))
    }
}

struct Arrays(Vec<ArrayRef>);

impl ColumnSource for Arrays {
    fn read(&self, places: &[usize], rows: &[u32]) -> RowResult<Vec<ArrayRef>> {
        Ok(places.iter().map(|&place| array::take(&self.0[place], rows)).collect())
    }

    fn size(&self) -> usize {
        array::size(&self.0)
    }
}

fn noted(schema: Schema, fields: &Fields, key: Option<KeyNote<'_>>) -> Schema {
    stored::note(schema, &spec_of("hive", fields), key)
}

seqfile_core::debug_by_name!(Rows);
