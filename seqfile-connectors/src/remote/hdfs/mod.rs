//! HDFS, spoken natively.

mod client;
mod failure;
mod file;
mod mounts;
mod rewrite;
mod rights;
mod rpc;
mod settings;
mod staged;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use client::{Client, is_not_ready};
use failure::explain;
use file::File;
use hdfs_native::client::FileStatus;
use hdfs_native::{ClientBuilder, HdfsError, WriteOptions};
use mounts::Mounts;
use rights::Rights;
use seqfile_core::storage::{Entry, EntryKind, Input, PendingFile, PendingFolder, Storage};
use seqfile_core::{Error, ErrorKind, Result};
use settings::{AUTHENTICATION, Settings};
use staged::Staged;

use super::address::Root;
use super::ranged;
use super::runtime::{self, wait};

const FAILOVER_ATTEMPTS: &str = "dfs.client.failover.max.attempts";

/// One cluster, or one ViewFs mount table.
pub(super) struct Hdfs {
    root: Root,
    client: Client,
    settings: Arc<Settings>,
    mounts: Mounts,
    /// Finding one takes a look-up of hosts.
    usual_names: Mutex<HashMap<String, String>>,
}

impl Hdfs {
    pub fn connect(root: Root, timeout: Duration) -> Result<Self> {
        let mut settings = Settings::load();
        let url = match (root.authority.as_str(), settings.get("fs.defaultFS")) {
            ("", Some(default)) => settings.spell_out(default)?,
            ("", None) => {
                return Err(Error::new(ErrorKind::Io, "no fs.defaultFS is set")
                    .hint("name the NameNode in the URL, or set HADOOP_CONF_DIR"));
            }
            (authority, _) => {
                settings.spell_out(&format!("{}://{authority}", root.scheme.to_ascii_lowercase()))?
            }
        };
        // It is time that ends the tries, unless the settings count them.
        settings.0.entry(FAILOVER_ATTEMPTS.into()).or_insert_with(|| i32::MAX.to_string());
        let mounts = Mounts::new(&url, &mut settings)?;

        match greet(&url, &settings, mounts.any_path(), timeout)? {
            Some(client) => Ok(Self {
                root,
                client: client.map_err(explain)?,
                settings: settings.into(),
                mounts,
                usual_names: Mutex::default(),
            }),
            None if wants_kerberos(&url, settings, mounts.any_path(), timeout) => {
                Err(failure::kerberos_is_off())
            }
            None => Err(Error::new(ErrorKind::Io, format!("no active NameNode answered within {timeout:?}"))
                .suggest("check the address and HADOOP_CONF_DIR, or raise {remote_timeout}")),
        }
    }

    fn any_path(&self, url: &Path) -> Result<String> {
        Ok(format!("/{}", self.root.path_to(url)?))
    }

    /// The path of `url`, which must be on a cluster.
    fn path(&self, url: &Path) -> Result<String> {
        let path = self.any_path(url)?;
        if !self.mounts.covers(&path) {
            return Err(Error::new(ErrorKind::Io, "no link of the mount table leads there"));
        }
        Ok(path)
    }

    fn staged(&self, url: &Path, replace: bool) -> Result<Staged> {
        Staged::new(&self.client, &self.settings, self.path(url)?, replace)
    }
}

/// A client that has had an answer about `path`, or `None` after `timeout`. By itself it waits long for a
/// failover, which suits a job under way, but not a mistyped address.
fn greet(
    url: &str,
    settings: &Settings,
    path: &str,
    timeout: Duration,
) -> Result<Option<hdfs_native::Result<Client>>> {
    let builder =
        ClientBuilder::new().with_io_runtime(runtime::handle()?.clone()).with_config(settings.0.clone());
    let ask = async {
        let client = builder.with_url(url).build()?;
        match client.get_file_info(path).await {
            Err(failure) if !matches!(failure, HdfsError::FileNotFound(_)) && !is_not_ready(&failure) => {
                Err(failure)
            }
            _ => Ok(Client { library: client, timeout }),
        }
    };
    wait(async { Ok(tokio::time::timeout(timeout, ask).await.ok()) })
}

/// A secure NameNode hangs up on a plain client, which the library takes for a failover. So ask once more.
fn wants_kerberos(url: &str, mut settings: Settings, path: &str, timeout: Duration) -> bool {
    if settings.has_kerberos() {
        return false;
    }
    settings.0.insert(AUTHENTICATION.into(), "kerberos".into());
    settings.0.insert(FAILOVER_ATTEMPTS.into(), "1".into());
    match greet(url, &settings, path, timeout) {
        Ok(Some(Ok(_))) => true,
        Ok(Some(Err(failure))) => failure::is_about_login(&failure),
        _ => false,
    }
}

async fn status(client: &Client, path: &str) -> Result<Option<FileStatus>> {
    let call = || async {
        match client.get_file_info(path).await {
            Err(HdfsError::FileNotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    };
    client.ask(call).await
}

fn entry(status: &FileStatus) -> Entry {
    let name = status.path.rsplit('/').next().unwrap_or_default();
    Entry::new(name, if status.isdir { EntryKind::Folder } else { EntryKind::File }, status.length as u64)
        .with_modified(std::time::UNIX_EPOCH + std::time::Duration::from_millis(status.modification_time))
        .with_mode(u32::from(status.permission) & 0o777)
        .with_group(&*status.group)
}

impl Storage for Hdfs {
    fn stat(&self, url: &Path) -> Result<Option<Entry>> {
        let path = self.any_path(url)?;
        if !self.mounts.children(&path).is_empty() {
            return Ok(Some(Entry::new(path.rsplit('/').next().unwrap_or_default(), EntryKind::Folder, 0)));
        }
        if !self.mounts.covers(&path) {
            return Ok(None);
        }
        Ok(wait(status(&self.client, &path))?.as_ref().map(entry))
    }

    fn list(&self, url: &Path) -> Result<Vec<Entry>> {
        let path = self.any_path(url)?;
        let mounted = self.mounts.children(&path);
        let mut entries = Vec::new();
        if mounted.is_empty() || self.mounts.covers(&path) && wait(status(&self.client, &path))?.is_some() {
            let path = self.path(url)?;
            let listing = wait(self.client.ask(|| self.client.list_status(&path, false)))?;
            let is_hidden =
                |found: &FileStatus| found.path.rsplit('/').next().is_some_and(|name| mounted.contains(name));
            entries.extend(listing.iter().filter(|found| !is_hidden(found)).map(entry));
        }
        for name in mounted {
            entries.extend(self.stat(&url.join(name))?);
        }
        Ok(entries)
    }

    fn open(&self, url: &Path) -> Result<Input> {
        Ok(ranged::open(url, wait(File::open(self.client.clone(), self.settings.clone(), self.path(url)?))?))
    }

    fn create(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(self.staged(url, replace)?.into_file(WriteOptions::default())?))
    }

    fn rewrite(&self, url: &Path, seen: &Entry) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(self.start_rewrite(self.path(url)?, seen)?))
    }

    fn earlier_copies(&self, url: &Path) -> Result<Vec<String>> {
        self.snapshots_of(&self.path(url)?)
    }

    fn create_folder(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFolder>> {
        Ok(Box::new(self.staged(url, replace)?.into_folder()?))
    }

    /// A new file makes its own folders, but a rename does not.
    fn make_folders(&self, url: &Path) -> Result<()> {
        if self.stat(url)?.is_some() {
            return Ok(());
        }
        let path = self.path(url)?;
        let rights = wait(Rights::at(&self.client, &self.settings, &path))?;
        wait(self.client.ask(|| self.client.mkdirs(&path, rights.folder_mode, true)))
    }

    fn is_distant(&self) -> bool {
        true
    }

    fn has_permissions(&self) -> bool {
        true
    }

    fn remove_all(&self, url: &Path) -> Result<()> {
        let path = self.path(url)?;
        wait(self.client.ask(|| self.client.delete(&path, true))).map(drop)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let from = self.path(from)?;
        let to = self.path(to)?;
        wait(self.client.ask(|| self.client.rename(&from, &to, true)))
    }

    fn canonical(&self, url: &Path) -> PathBuf {
        let Ok(path) = self.path(url) else { return url.into() };
        let (cluster, path) = self.mounts.resolve(&path);
        let mut names = self.usual_names.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.entry(cluster).or_insert_with_key(|cluster| self.settings.usual_name(cluster));
        format!("hdfs://{name}{path}").into()
    }
}
