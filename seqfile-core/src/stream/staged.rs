//! The operator behind every filter and conversion.

use std::sync::Arc;

use super::{Batch, Need, Schema, Source, Stage};
use crate::Result;

/// A source with one more stage on each of its batches.
pub struct Staged<S> {
    source: S,
    stage: Option<Arc<dyn Stage>>,
    schema: Option<Arc<Schema>>,
    runs_first: bool,
}

impl<S: Source> Staged<S> {
    /// Adds `stage`, which leaves the schema as it is.
    pub fn new(source: S, stage: impl Stage + 'static) -> Self {
        Self::optional(source, Some(Arc::new(stage)))
    }

    /// Adds `stage` in front of those that `source` leaves on its batches.
    pub fn ahead(source: S, stage: impl Stage + 'static) -> Self {
        Self { runs_first: true, ..Self::new(source, stage) }
    }

    /// Says that the stage leaves records of `schema` instead.
    pub fn with_schema(self, schema: Arc<Schema>) -> Staged<Self> {
        Staged::changing_schemas(self, move |_| schema.clone())
    }

    /// The same bytes under another schema.
    pub fn relabelled(source: S, schema: Schema) -> Self {
        let schema = Arc::new(schema);
        Self::changing_schemas(source, move |_| schema.clone())
    }

    /// The same bytes, where each batch has what `change` makes of its own schema.
    pub fn changing_schemas(
        source: S,
        change: impl Fn(&Schema) -> Arc<Schema> + Send + Sync + 'static,
    ) -> Self {
        let schema = Some(change(source.schema()));
        let stage = super::stage(Need::Count, move |batch| {
            batch.set_schema(&change(batch.schema()));
            Ok(())
        });
        Self { schema, ..Self::new(source, stage) }
    }

    pub(super) fn optional(source: S, stage: Option<Arc<dyn Stage>>) -> Self {
        Self { source, stage, schema: None, runs_first: false }
    }

    /// Adds a check that every key and value is well-formed, as far as its class is known.
    pub fn checked(source: S) -> Self {
        Self::new(source, Batch::check_classes)
    }
}

impl<S: Source> Source for Staged<S> {
    fn schema(&self) -> &Arc<Schema> {
        self.schema.as_ref().unwrap_or_else(|| self.source.schema())
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if !self.source.read(batch)? {
            return Ok(false);
        }
        match self.stage.clone() {
            Some(stage) if self.runs_first => batch.stages.push_front(stage),
            stage => batch.stages.extend(stage),
        }
        Ok(true)
    }
}

crate::debug_by_name!(Staged<S>);
