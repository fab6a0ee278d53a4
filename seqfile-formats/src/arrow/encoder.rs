//! A table as record batches.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef, TimeUnit};
use seqfile_classes::calendar::Zone;
use seqfile_core::Result;
use seqfile_core::loss::Losses;
use seqfile_core::model::Fields;
use seqfile_table::array::{self, RowError, RowResult};
use seqfile_table::sink::Columns;
use seqfile_table::{Results, Table, TableBatch, TableSchema};

use super::{fit, zone};

/// Turns a table's batches into [`RecordBatch`]es.
#[derive(Clone)]
pub struct ArrowEncoder {
    columns: TableSchema,
    /// The zone in which wall clocks become instants, if they do.
    zone: Option<Zone>,
    /// The types of the columns after that.
    fields: Fields,
    /// The types that a table declares for them, if they are for one.
    declared: Option<Fields>,
    schema: SchemaRef,
}

impl ArrowEncoder {
    /// Times and timestamps are in microseconds, which every tool reads. One that does not fit is an error.
    pub fn new(columns: TableSchema) -> Self {
        Self::in_zone(columns, None)
    }

    /// Like [`new`](Self::new), with each timestamp as the instant at which the clocks of `zone` showed it.
    pub(crate) fn in_zone(columns: TableSchema, zone: Option<Zone>) -> Self {
        let fields = match zone {
            Some(_) => columns.fields().iter().map(zone::with_instants).collect(),
            None => columns.fields().clone(),
        };
        Self { columns, zone, fields, declared: None, schema: Arc::new(arrow_schema::Schema::empty()) }
            .nanoseconds(false)
    }

    /// Whether times and timestamps are in nanoseconds instead.
    pub fn nanoseconds(self, has_nanoseconds: bool) -> Self {
        let unit = if has_nanoseconds { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        let fields = array::exported_fields(&self.fields, unit);
        self.with_schema(Arc::new(arrow_schema::Schema::new(fields)))
    }

    /// Gives the columns in other types that they can be [exported](array::export) as.
    pub(crate) fn with_schema(self, schema: SchemaRef) -> Self {
        Self { schema, ..self }
    }

    /// Gives the columns in the types that a table has `declared` for them, and under its `schema`.
    #[cfg(feature = "parquet")]
    pub(crate) fn for_table(self, declared: Fields, schema: SchemaRef) -> Self {
        Self { declared: Some(declared), schema, ..self }
    }

    /// The schema of the record batches.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// All of `table` as record batches, which are built on the pool. Some may have no rows.
    pub fn batches(self, table: Table) -> Results<RecordBatch> {
        table.run(move |batch| {
            let columns = self.encode(batch)?;
            record_batch(&self.schema, columns).map_err(|error| batch.refusal(error))
        })
    }

    /// Those [`batches`](Self::batches) that have rows. Its errors are [`ArrowError::ExternalError`]s that hold an
    /// [`Error`](seqfile_core::Error).
    pub fn reader(self, table: Table) -> impl RecordBatchReader + Send + 'static {
        let schema = self.schema.clone();
        let batches = self
            .batches(table)
            .filter(|batch| !matches!(batch, Ok(batch) if batch.num_rows() == 0))
            .map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into())));
        arrow_array::RecordBatchIterator::new(batches, schema)
    }

    fn export_column(&self, place: usize, column: ArrayRef, losses: &Losses) -> RowResult<ArrayRef> {
        let field = &self.columns.fields()[place];
        let to = self.fields[place].data_type();
        let column = match &self.zone {
            Some(zone) if field.data_type() != to => zone::to_instants(&column, field, to, zone, losses)?,
            _ => column,
        };
        let exported = self.schema.field(place).data_type();
        let Some(declared) = &self.declared else { return array::export(&column, to, exported) };
        let wider = declared[place].data_type();
        array::export(&fit::fit(&column, &self.fields[place], wider, losses)?, wider, exported)
    }

    /// The columns of `batch`, in the types of the [`schema`](Self::schema).
    pub(crate) fn encode(&self, batch: &mut TableBatch) -> RowResult<Columns> {
        let exported = batch.all_columns(&self.columns)?.into_iter().enumerate().map(|(place, column)| {
            let exported = self.export_column(place, column, batch.schema().losses());
            exported.map_err(RowError::in_column(self.fields[place].name()))
        });
        Ok(Columns {
            fields: self.declared.as_ref().unwrap_or(&self.fields).clone(),
            arrays: exported.collect::<RowResult<_>>()?,
            count: batch.len(),
        })
    }
}

pub(crate) fn record_batch(schema: &SchemaRef, columns: Columns) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(columns.count));
    RecordBatch::try_new_with_options(schema.clone(), columns.arrays, &options).map_err(array::from_arrow)
}

seqfile_core::debug_by_name!(ArrowEncoder);
