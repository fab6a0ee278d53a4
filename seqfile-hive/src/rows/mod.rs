//! How the files of a table become its rows. A table is any file format under a schema.

mod conform;
mod place;

use std::sync::Arc;

use seqfile_classes::calendar::Clock;
use seqfile_core::loss::Losses;
use seqfile_core::model::Type;
use seqfile_core::stream::KeyRole;
use seqfile_core::{Class, Result, Schema};
use seqfile_formats::Format;
use seqfile_table::Projection;

use crate::table::{Container, RowFormat, Storage, Table};
pub use place::PlaceInTable;

/// The names and values of some partition columns.
pub type Values = Vec<(String, Option<String>)>;

/// A table's definition, and what all its files share.
#[derive(Debug)]
pub struct HiveTable {
    definition: Table,
    format: Arc<RowFormat>,
    /// The types of its partition columns.
    pub partition_types: Arc<[Type]>,
    clock: Clock,
}

impl HiveTable {
    /// The table of this definition. `clock` is that of its writers, and `fetch` gives the text of an Avro schema at a URL.
    pub fn new(
        mut definition: Table,
        clock: Clock,
        fetch: impl Fn(&str) -> Result<String>,
    ) -> Result<Arc<Self>> {
        definition.adopt_spark_source()?;
        definition.adopt_avro_schema(fetch)?;
        let format = Arc::new(definition.row_format(&definition.storage, clock.clone())?);
        let partition_types =
            definition.partition_columns.iter().map(|column| column.data_type.data_type().clone()).collect();
        Ok(Arc::new(Self { definition, format, partition_types, clock }))
    }

    /// Its name, for messages.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// Whether transactions decide which of its files count.
    pub fn is_transactional(&self) -> bool {
        self.definition.is_transactional()
    }

    /// What its rows are, for when it has no file to tell.
    pub fn schema(&self) -> Schema {
        let rows = self.format.serde.apply(&Class::named("Text"));
        let partition =
            self.definition.partition_columns.iter().map(|column| (column.name.clone(), None)).collect();
        Schema::new(Class::named("BytesWritable"), rows)
            .with_key_role(KeyRole::MadeUp)
            .with_partition(partition)
            .with_partition_types(self.partition_types.clone())
    }

    /// How it holds rows now. An old partition may have another way.
    pub fn format(&self) -> &Arc<RowFormat> {
        &self.format
    }

    /// Its definition.
    pub fn definition(&self) -> &Table {
        &self.definition
    }

    /// The place of a file in these folders, unless they lack a partition column. Skew folders look alike.
    pub fn place_in(
        self: &Arc<Self>,
        folders: &Values,
        format: &Arc<RowFormat>,
    ) -> Result<Option<PlaceInTable>> {
        let mut partition = Vec::new();
        let mut unfit = Vec::new();
        for column in &self.definition.partition_columns {
            let Some((_, text)) = folders.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(&column.name))
            else {
                return Ok(None);
            };
            let read =
                |text: &str, losses: &Losses| column.data_type.partition_value(&column.name, text, losses);
            let value = text.as_ref().map(|text| read(text, Losses::ignored())).transpose()?;
            partition.push((column.name.clone(), value.flatten()));
            unfit.extend(
                text.iter()
                    .filter(|text| read(text, &Losses::default()).is_err())
                    .map(|text| (column.clone(), text.clone())),
            );
        }
        Ok(Some(PlaceInTable {
            table: self.clone(),
            format: format.clone(),
            partition,
            projection: None,
            unfit,
        }))
    }

    /// The place of a file whose table's metadata has these values for its partition.
    pub fn place_at(self: &Arc<Self>, partition: Values, projection: Arc<Projection>) -> PlaceInTable {
        let format = self.format.clone();
        PlaceInTable {
            table: self.clone(),
            format,
            partition,
            projection: Some(projection),
            unfit: Vec::new(),
        }
    }

    /// Hive reads a partition under the table's columns, by their places. Its rows keep the types they were written with.
    pub fn format_of_partition(&self, mut storage: Storage) -> Result<Arc<RowFormat>> {
        let written = std::mem::replace(&mut storage.columns, self.definition.storage.columns.clone());
        if !storage.has_own_columns() {
            storage
                .columns
                .iter_mut()
                .zip(written)
                .for_each(|(column, old)| column.data_type = old.data_type);
        }
        if storage == self.definition.storage {
            return Ok(self.format.clone());
        }
        self.definition.row_format(&storage, self.clock.clone()).map(Arc::new)
    }
}

impl RowFormat {
    /// The format of the files.
    pub fn file_format(&self) -> Format {
        match self.container {
            Container::Text | Container::Lzop => Format::Text,
            Container::SequenceFile => Format::Seq,
            Container::RcFile => Format::RcFile,
            Container::Parquet => Format::Parquet,
            Container::Avro => Format::Avro,
            Container::Orc => Format::Orc,
        }
    }
}
