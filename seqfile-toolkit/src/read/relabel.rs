//! Saying what a source's records are, without touching their bytes.

use std::sync::Arc;

use seqfile_core::stream::{Batch, Need, Source, Stage, Staged};
use seqfile_core::{Result, Schema};

/// The same bytes under another schema.
pub fn relabel(source: impl Source + 'static, schema: Schema) -> Box<dyn Source> {
    let schema = Arc::new(schema);
    Box::new(Relabelled { source: Staged::new(source, Label(schema.clone())), schema })
}

struct Relabelled<S> {
    source: Staged<S>,
    schema: Arc<Schema>,
}

impl<S: Source> Source for Relabelled<S> {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        self.source.read(batch)
    }
}

struct Label(Arc<Schema>);

impl Stage for Label {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        batch.set_schema(&self.0);
        Ok(())
    }

    fn need(&self) -> Need {
        Need::Count
    }
}
