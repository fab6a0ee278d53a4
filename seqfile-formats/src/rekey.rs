//! Rows under one of their columns, in place of the keys that they had.

use std::sync::Arc;

use seqfile_core::model::Type;
use seqfile_core::stream::{Batch, Source, Staged};
use seqfile_core::{Error, Result, Schema};

use crate::columns::Columns;
use crate::rows::Rows;
use crate::spec::stored;

/// The rows of `source`, each under its `column`. An old key that carries anything becomes a column itself.
#[doc(hidden)]
pub fn rekey(source: Box<dyn Source>, column: &str) -> Result<Box<dyn Source>> {
    let old = source.schema().clone();
    if !matches!(old.value().data_type(), Type::Row(_)) {
        return Err(Error::usage("--key names a column, but the values are no rows")
            .hint("describe them with --value-as, or read a table with --from csv"));
    }

    let columns = Columns::new(&Arc::new(Schema::clone(&old).with_partition(Vec::new())));
    let rows = Rows::new(columns.fields().clone(), Some(column))?;

    let mut metadata = stored::forget(Schema::clone(&old)).metadata().clone();
    rows.schema().metadata().iter().for_each(|(key, value)| metadata.insert(&key, &value));
    let schema = Schema::clone(rows.schema())
        .with_metadata(metadata)
        .with_partition(old.partition().to_vec())
        .with_compression(old.compression().cloned().unwrap_or_default());

    let stage =
        move |batch: &mut Batch| batch.try_rewrite(|record, out| rows.write(0, &columns.row(record)?, out));
    Ok(Box::new(Staged::new(source, stage).with_schema(Arc::new(schema))))
}
