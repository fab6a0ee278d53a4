//! Output that is written under a hidden name, and then renamed.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Component, Path};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use hdfs_native::WriteOptions;
use hdfs_native::file::FileWriter;
use seqfile_core::storage::{Access, Cleanup, Entry, PendingFile, PendingFolder};
use seqfile_core::{Error, Result};

use super::client::Client;
use super::rewrite::{make_way, staging_folder};
use super::rights::{Rights, narrow};
use super::settings::Settings;
use super::status;
use crate::remote::runtime::{Task, tidy, wait};

/// Closing a file can take half a second, so this many of a folder's files close at once.
const MOST_CLOSING: usize = 32;

/// The files of a folder that are being closed, oldest first.
#[derive(Clone, Default)]
struct Closing(Arc<Mutex<VecDeque<Task<()>>>>);

impl Closing {
    /// Adds `file`, if any, and waits until at most `most` are left.
    fn settle(&self, file: Option<Task<()>>, most: usize) -> Result<()> {
        let mut tasks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        tasks.extend(file);
        let excess = tasks.len().saturating_sub(most);
        tasks.drain(..excess).try_for_each(Task::wait)
    }
}

/// A file or folder under its hidden name.
pub(super) struct Staged {
    client: Client,
    settings: Arc<Settings>,
    rights: Rights,
    temporary: String,
    target: String,
    replace: bool,
    /// The file that it rewrites, as that was read.
    seen: Option<Entry>,
    closing: Closing,
    cleanup: Cleanup,
}

fn hidden_beside(path: &str) -> String {
    let (folder, _) = path.rsplit_once('/').unwrap_or_default();
    format!("{folder}/{}", seqfile_core::storage::unfinished_name())
}

impl Staged {
    pub fn new(client: &Client, settings: &Arc<Settings>, target: String, replace: bool) -> Result<Self> {
        Self::at(client, settings, hidden_beside(&target), target, replace, None)
    }

    pub fn at(
        client: &Client,
        settings: &Arc<Settings>,
        temporary: String,
        target: String,
        replace: bool,
        seen: Option<Entry>,
    ) -> Result<Self> {
        let rights = wait(Rights::at(client, settings, &target))?;
        let janitor = client.clone();
        let path = temporary.clone();
        let is_rewrite = seen.is_some();
        let remove = async move {
            janitor.ask(|| janitor.delete(&path, true)).await?;
            if is_rewrite {
                janitor.ask(|| janitor.delete(staging_folder(&path), false)).await?;
            }
            Ok(())
        };

        let ((), cleanup) = Cleanup::after(|| Ok(((), move || drop(tidy(remove)))))?;
        let client = client.clone();
        let settings = settings.clone();
        let closing = Closing::default();
        Ok(Self { client, settings, rights, temporary, target, replace, seen, closing, cleanup })
    }

    pub fn into_folder(self) -> Result<Self> {
        self.cleanup.guard(|| {
            wait(self.client.ask(|| self.client.mkdirs(&self.temporary, self.rights.folder_mode, true)))
        })?;
        wait(self.rights.hand_on(&self.client, &self.temporary, true)).map(|()| self)
    }

    pub fn into_file(self, options: WriteOptions) -> Result<NewFile> {
        let file = self.start_file(self.temporary.clone(), options)?;
        wait(self.rights.hand_on(&self.client, &self.temporary, false))?;
        Ok(NewFile { owner: Owner::Itself(self.into()), ..file })
    }

    fn start_file(&self, path: String, options: WriteOptions) -> Result<NewFile> {
        let options = options.permission(self.rights.file_mode);
        let writer = self.cleanup.guard(|| wait(self.client.ask(|| self.client.create(&path, &options))))?;
        let client = self.client.clone();
        let settings = self.settings.clone();
        Ok(NewFile { writer, path, client, settings, owner: Owner::Folder(self.closing.clone()) })
    }

    fn publish(&self, is_folder: bool) -> Result<()> {
        let Self { client, temporary, target, replace, .. } = self;
        let rename = async {
            if let Some(seen) = &self.seen {
                make_way(client, temporary, target, seen).await?;
                client.ask(|| client.rename(temporary, target, true)).await?;
                // It stays if another job has begun to use it.
                let _ = client.ask(|| client.delete(staging_folder(temporary), false)).await;
                return Ok(());
            }

            let old = status(client, target).await?;
            if !replace || old.is_none_or(|old| !old.isdir && !is_folder) {
                return client.ask(|| client.rename(temporary, target, *replace)).await;
            }

            // HDFS can replace only a file by a file in one step.
            let aside = hidden_beside(target);
            client.ask(|| client.rename(target, &aside, false)).await?;
            if let Err(error) = client.ask(|| client.rename(temporary, target, false)).await {
                let restored = client.ask(|| client.rename(&aside, target, false)).await;
                return Err(if restored.is_ok() {
                    error
                } else {
                    error.hint(format!("the old one is {aside}"))
                });
            }
            client.ask(|| client.delete(&aside, true)).await.map(drop)
        };
        self.cleanup.finish(|| wait(rename))
    }
}

impl PendingFolder for Staged {
    fn create(&self, path: &Path) -> Result<Box<dyn PendingFile>> {
        let mut full = self.temporary.clone();
        for name in path.components().filter(|&name| name != Component::CurDir) {
            full.push('/');
            full.push_str(name.as_os_str().to_str().ok_or_else(|| Error::value("the name is not UTF-8"))?);
        }
        Ok(Box::new(self.start_file(full, WriteOptions::default())?))
    }

    fn limit(&self, access: &Access) -> Result<()> {
        wait(narrow(&self.client, &self.temporary, |group| access.folder_mode(group)))
    }

    fn commit(&self) -> Result<()> {
        self.closing.settle(None, 0)?;
        self.publish(true)
    }
}

/// A file with a hidden name of its own, or in a folder that has one.
pub(super) struct NewFile {
    writer: FileWriter,
    path: String,
    client: Client,
    settings: Arc<Settings>,
    owner: Owner,
}

enum Owner {
    Itself(Box<Staged>),
    Folder(Closing),
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(wait(
            self.client.transfer(&self.settings, self.writer.write_bytes(Bytes::copy_from_slice(bytes))),
        )?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PendingFile for NewFile {
    fn limit(&mut self, access: &Access) -> Result<()> {
        wait(narrow(&self.client, &self.path, |group| access.file_mode(group)))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        let Self { mut writer, client, settings, owner, .. } = *self;
        let close = async move { client.transfer(&settings, writer.close()).await };
        match owner {
            Owner::Itself(staged) => wait(close).and_then(|()| staged.publish(false)),
            Owner::Folder(closing) => closing.settle(Some(Task::start(close)?), MOST_CLOSING),
        }
    }
}
