//! Making uploads visible. A store cannot rename a folder, so all its files stay incomplete uploads until the end.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Component, Path};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::multipart::MultipartStore;
use object_store::path::Path as Key;
use seqfile_core::storage::{Cleanup, PendingFile, PendingFolder, REQUESTS_AT_ONCE, side_by_side};
use seqfile_core::{Error, ErrorKind, Result};

use super::Bucket;
use super::failure::explain;
use super::rewrite::Heritage;
use super::upload::Upload;
use crate::remote::runtime::{tidy, wait};

/// Hundreds of a folder's files may be open at once, so each keeps the rest of its part in a temporary file.
const MEMORY_OF_A_MEMBER: usize = 64 << 10;

/// The place of a new file or folder.
pub(super) struct Target {
    pub bucket: Bucket,
    pub uploads: Arc<dyn MultipartStore>,
    pub key: Key,
    pub replace: bool,
    /// Set if it is in place of an object that was read.
    pub heritage: Option<Heritage>,
}

impl Target {
    /// Puts `files` in place of all that is here. No `_SUCCESS` is ever seen beside a mix of old and new.
    fn publish(&self, mut files: Vec<Upload>) -> Result<()> {
        files.iter_mut().try_for_each(Upload::drain)?;

        let old = self.old_keys()?;
        if !old.is_empty() && !self.replace {
            return Err(Error::new(ErrorKind::Exists, "something else wrote the output meanwhile"));
        }
        let new: BTreeSet<_> = files.iter().map(|file| file.key.clone()).collect();
        let is_mark = |key: &Key| key.filename() == Some("_SUCCESS");
        let (marks, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_mark(&file.key));

        let bucket = self.bucket.clone();
        let added = &new - &old;
        let ((), cleanup) = Cleanup::after(|| Ok(((), move || drop(tidy(delete(&bucket, &added))))))?;

        wait(delete(&self.bucket, old.iter().filter(|key| is_mark(key))))?;
        let files: Vec<_> = files.into_iter().map(|file| Mutex::new(Some(file))).collect();
        side_by_side(&files, REQUESTS_AT_ONCE, |file| lock(file).take().map_or(Ok(()), Upload::complete))?;
        cleanup.guard(|| {
            // Once an old file is gone, the new ones must stay, whatever fails.
            cleanup.finish(|| Ok(()))?;
            wait(delete(&self.bucket, old.difference(&new).filter(|key| !is_mark(key))))
        })?;
        marks.into_iter().try_for_each(Upload::complete)
    }

    /// Deletes what is here.
    pub fn clear(&self) -> Result<()> {
        wait(delete(&self.bucket, &self.old_keys()?))
    }

    /// The file or the folder that is here. If a store holds both under one name, only the file is seen.
    fn old_keys(&self) -> Result<BTreeSet<Key>> {
        let itself = self.bucket.head(&self.key)?;
        if itself.as_ref().is_some_and(|object| object.size > 0) {
            return Ok([self.key.clone()].into());
        }

        let inside = self.bucket.objects.list(Some(&self.key)).map_ok(|object| object.location);
        let mut keys: BTreeSet<_> = wait(async { inside.try_collect().await.map_err(explain) })?;
        keys.extend(itself.map(|object| object.location));
        Ok(keys)
    }
}

async fn delete<'a>(bucket: &Bucket, keys: impl IntoIterator<Item = &'a Key>) -> Result<()> {
    let keys: Vec<_> = keys.into_iter().cloned().map(Ok).collect();
    let mut outcomes = bucket.objects.delete_stream(stream::iter(keys).boxed());
    while let Some(outcome) = outcomes.next().await {
        match outcome {
            Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
            Err(failure) => return Err(explain(failure)),
        }
    }
    Ok(())
}

/// A file by itself, or in a [`NewFolder`].
pub(super) struct NewFile {
    upload: Upload,
    owner: Owner,
}

enum Owner {
    Itself(Box<Target>),
    /// Its name is the job's own, so nothing else can be there.
    Job,
    Folder(Arc<Mutex<Members>>),
}

impl NewFile {
    /// A file that takes its place without a look at what is there.
    pub fn own(target: &Target) -> Self {
        Self { upload: Upload::new(target, target.key.clone(), usize::MAX), owner: Owner::Job }
    }

    pub fn new(target: Target) -> Result<Self> {
        if target.key.as_ref().is_empty() {
            return Err(Error::usage("a file needs a name within the bucket"));
        }
        Ok(Self {
            upload: Upload::new(&target, target.key.clone(), usize::MAX),
            owner: Owner::Itself(target.into()),
        })
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.upload.flush()
    }
}

impl PendingFile for NewFile {
    fn commit(self: Box<Self>) -> Result<()> {
        let Self { mut upload, owner } = *self;
        match owner {
            Owner::Job => upload.complete(),
            Owner::Itself(target) if target.heritage.is_some() => upload.complete(),
            Owner::Itself(target) => target.publish(vec![upload]),
            Owner::Folder(members) => upload.close().map(|()| lock(&members).closed.push(upload)),
        }
    }
}

pub(super) struct NewFolder {
    target: Target,
    members: Arc<Mutex<Members>>,
}

#[derive(Default)]
struct Members {
    files: BTreeSet<Key>,
    folders: BTreeSet<Key>,
    closed: Vec<Upload>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl NewFolder {
    pub fn new(target: Target) -> Self {
        Self { target, members: Arc::default() }
    }
}

impl PendingFolder for NewFolder {
    fn create(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        let taken = || {
            Error::new(ErrorKind::Exists, "a file of this name, or of its folder's name, was written already")
        };
        let mut members = lock(&self.members);

        let mut key = self.target.key.clone();
        for name in path.components().filter(|&name| name != Component::CurDir) {
            let name = name.as_os_str().to_str().ok_or_else(|| Error::value("the name is not UTF-8"))?;
            let below = Key::parse(format!("{key}/{name}")).map_err(Error::value)?;
            if members.files.contains(&below) {
                return Err(taken());
            }
            members.folders.insert(std::mem::replace(&mut key, below));
        }
        if members.folders.contains(&key) {
            return Err(taken());
        }
        members.files.insert(key.clone());

        let upload = Upload::new(&self.target, key, MEMORY_OF_A_MEMBER);
        Ok(Box::new(NewFile { upload, owner: Owner::Folder(self.members.clone()) }))
    }

    fn commit(&self) -> Result<()> {
        let files = std::mem::take(&mut lock(&self.members).closed);
        self.target.publish(files)
    }
}
