//! Batches of records whose buffers are used again once their rows are done with.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};

use seqfile_core::stream::Batch;

/// The batches of one stream that are not in use. Its clones share them.
#[derive(Clone, Default)]
pub(crate) struct Spares(Arc<Mutex<Vec<Batch>>>);

/// A batch that goes back to its spares when it is dropped.
pub(crate) struct Lent {
    batch: Batch,
    spares: Option<Spares>,
}

impl Spares {
    pub fn lend(&self) -> Lent {
        let batch = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        Lent { batch, spares: Some(self.clone()) }
    }
}

impl From<Batch> for Lent {
    fn from(batch: Batch) -> Self {
        Self { batch, spares: None }
    }
}

impl Deref for Lent {
    type Target = Batch;

    fn deref(&self) -> &Batch {
        &self.batch
    }
}

impl DerefMut for Lent {
    fn deref_mut(&mut self) -> &mut Batch {
        &mut self.batch
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let Some(Spares(spares)) = &self.spares {
            spares.lock().unwrap_or_else(PoisonError::into_inner).push(std::mem::take(&mut self.batch));
        }
    }
}
