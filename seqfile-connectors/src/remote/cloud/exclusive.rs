//! An object that the store itself refuses if its key is taken.

use std::io::{self, Write};

use object_store::PutMode;
use seqfile_core::storage::PendingFile;
use seqfile_core::{Error, ErrorKind, Result};

use super::failure::explain;
use super::publish::Target;
use crate::remote::runtime::wait;

/// It waits in memory, since only an object that is sent in one request can have that condition in every store.
pub(super) struct ExclusiveFile {
    target: Target,
    bytes: Vec<u8>,
}

impl ExclusiveFile {
    pub fn new(target: Target) -> Self {
        Self { target, bytes: Vec::new() }
    }
}

impl Write for ExclusiveFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PendingFile for ExclusiveFile {
    fn commit(self: Box<Self>) -> Result<()> {
        let Self { target: Target { bucket, key, .. }, bytes } = *self;
        wait(async {
            match bucket.objects.put_opts(&key, bytes.into(), PutMode::Create.into()).await {
                Ok(_) => Ok(()),
                Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. }) => {
                    Err(Error::new(ErrorKind::Exists, "something else wrote the output meanwhile"))
                }
                Err(failure) => Err(explain(failure)),
            }
        })
    }
}
