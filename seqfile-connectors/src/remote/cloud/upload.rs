//! Sending one object in parts. Nobody sees it until it is completed.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path as Key;
use object_store::{
    MultipartId, ObjectStore, ObjectStoreExt, PutMode, PutMultipartOptions, PutOptions, PutPayload,
};
use seqfile_core::storage::{Cleanup, changed_meanwhile};
use seqfile_core::{Error, ErrorKind, PerProcess, Result};
use tempfile::SpooledTempFile;
use tokio::sync::Semaphore;

use super::failure::explain;
use super::publish::Target;
use super::rewrite::Heritage;
use super::transport::IF_MATCH;
use crate::remote::address::Service;
use crate::remote::runtime::{Task, tidy, wait};

/// What S3 and Azure both take.
pub(super) const PART_SIZES: RangeInclusive<usize> = 5 << 20..=4000 << 20;
const MOST_PARTS: usize = 10_000;

/// How many MiB may be on their way, over all uploads. A part counts as at least one, and at most a quarter.
const MIB_IN_FLIGHT: usize = 32;

static PARTS_IN_FLIGHT: PerProcess<Semaphore> = PerProcess::empty();

/// An object that is being written. Dropping it aborts the upload.
pub(super) struct Upload {
    pub key: Key,
    objects: Arc<dyn ObjectStore>,
    uploads: Arc<dyn MultipartStore>,
    service: Service,
    heritage: Option<Heritage>,
    /// The next part, of which `most_in_memory` bytes may be in memory.
    part: SpooledTempFile,
    part_length: usize,
    most_in_memory: usize,
    part_size: Option<usize>,
    sending: VecDeque<Task<PartId>>,
    sent: Vec<PartId>,
    /// Last, so that the parts are stopped before the upload is aborted.
    started: Option<(MultipartId, Cleanup)>,
}

impl Upload {
    pub fn new(target: &Target, key: Key, most_in_memory: usize) -> Self {
        Self {
            key,
            objects: target.bucket.objects.clone(),
            uploads: target.uploads.clone(),
            service: target.bucket.root.service,
            heritage: target.heritage.clone(),
            part: SpooledTempFile::new(most_in_memory),
            part_length: 0,
            most_in_memory,
            part_size: target.bucket.options.part_size,
            sending: VecDeque::new(),
            sent: Vec::new(),
            started: None,
        }
    }

    /// Sends what is left, so that the object takes no room here while it waits for others.
    pub fn close(&mut self) -> Result<()> {
        if self.part_length > 0 { self.send_part() } else { Ok(()) }
    }

    /// Waits until the store has every part.
    pub fn drain(&mut self) -> Result<()> {
        while let Some(task) = self.sending.pop_front() {
            self.sent.push(task.wait()?);
        }
        Ok(())
    }

    /// Makes the object visible. One that is smaller than a part needs just one request.
    pub fn complete(mut self) -> Result<()> {
        if self.started.is_none() {
            let bytes = self.take_part()?;
            let options =
                self.heritage.map_or_else(PutOptions::default, |Heritage { version, attributes, tags }| {
                    PutOptions { mode: PutMode::Update(version), attributes, tags, ..PutOptions::default() }
                });
            return wait(async {
                self.objects.put_opts(&self.key, bytes, options).await.map(drop).map_err(explain_swap)
            });
        }

        self.close()?;
        self.drain()?;
        let e_tag = self.heritage.as_ref().and_then(|heritage| heritage.version.e_tag.as_ref());
        if e_tag.is_some()
            && e_tag != wait(async { self.objects.head(&self.key).await.map_err(explain) })?.e_tag.as_ref()
        {
            return Err(changed_meanwhile());
        }
        // Only S3 takes a header that was not signed.
        let condition = e_tag.filter(|_| self.service == Service::S3).and_then(|e_tag| e_tag.parse().ok());

        let (id, cleanup) = self.started.take().expect("the upload has started");
        let completion =
            IF_MATCH.scope(condition, self.uploads.complete_multipart(&self.key, &id, self.sent));
        cleanup.finish(|| wait(async { completion.await.map(drop).map_err(explain_swap) }))
    }

    fn part_number(&self) -> usize {
        self.sent.len() + self.sending.len()
    }

    fn take_part(&mut self) -> Result<PutPayload> {
        let mut part = std::mem::replace(&mut self.part, SpooledTempFile::new(self.most_in_memory));
        let mut bytes = Vec::with_capacity(std::mem::take(&mut self.part_length));
        part.rewind()?;
        part.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn send_part(&mut self) -> Result<()> {
        let turns = PARTS_IN_FLIGHT.get_or_init(|| Semaphore::new(MIB_IN_FLIGHT));
        let weight = self.part_length.div_ceil(1 << 20).clamp(1, MIB_IN_FLIGHT / 4) as u32;
        let turn =
            wait(async { turns.acquire_many(weight).await.map_err(|x| Error::new(ErrorKind::Io, x)) })?;
        while let Some(task) = self.sending.pop_front_if(|task| task.is_finished()) {
            self.sent.push(task.wait()?);
        }

        let id = self.id()?;
        let number = self.part_number();
        let bytes = self.take_part()?;
        let uploads = self.uploads.clone();
        let key = self.key.clone();
        self.sending.push_back(Task::start(async move {
            let _turn = turn;
            uploads.put_part(&key, &id, number, bytes).await.map_err(explain)
        })?);
        Ok(())
    }

    /// The upload's id. The first call starts the upload.
    fn id(&mut self) -> Result<MultipartId> {
        if let Some((id, _)) = &self.started {
            return Ok(id.clone());
        }

        let uploads = self.uploads.clone();
        let key = self.key.clone();
        let options = self.heritage.clone().map_or_else(
            PutMultipartOptions::default,
            |Heritage { attributes, tags, .. }| PutMultipartOptions {
                attributes,
                tags,
                ..PutMultipartOptions::default()
            },
        );
        let started = Cleanup::after(|| {
            let id = wait(async { uploads.create_multipart_opts(&key, options).await.map_err(explain) })?;
            Ok((id.clone(), move || {
                if let Err(error) = tidy(async { uploads.abort_multipart(&key, &id).await.map_err(explain) })
                {
                    log::warn!("the unfinished upload of {key} could not be aborted: {error}");
                }
            }))
        })?;
        Ok(self.started.insert(started).0.clone())
    }
}

fn explain_swap(failure: object_store::Error) -> Error {
    match failure {
        object_store::Error::Precondition { .. } => changed_meanwhile(),
        failure => explain(failure),
    }
}

/// Some servers take only parts of equal size. But for an object to reach S3's 5 TB, the later ones must grow.
fn usual_part_size(number: usize) -> usize {
    let doublings = (number.saturating_sub(4500) / 500).min(9);
    (8_usize << 20).saturating_mul(1 << doublings).min(*PART_SIZES.end())
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.part_number() == MOST_PARTS {
            let error = Error::new(ErrorKind::Io, format!("an object can have only {MOST_PARTS} parts"));
            return Err(error.suggest("raise {upload_part_size}").into());
        }
        let part_size = self.part_size.unwrap_or_else(|| usual_part_size(self.part_number()));
        let count = self.part.write(&bytes[..bytes.len().min(part_size - self.part_length)])?;
        self.part_length += count;
        if self.part_length == part_size {
            self.send_part()?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_equal_for_long_and_still_reach_the_largest_object() {
        assert!((0..5000).all(|number| usual_part_size(number) == 8 << 20));
        assert!((0..MOST_PARTS).map(usual_part_size).sum::<usize>() > 5 << 40);
    }
}
