//! HDFS, spoken natively.

mod failure;
mod file;
mod settings;
mod staged;

use std::path::Path;
use std::time::Duration;

use failure::{answer, explain};
use file::File;
use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use seqfile_core::storage::{Entry, EntryKind, Input, PendingFile, PendingFolder, Storage};
use seqfile_core::{Error, ErrorKind, Result};
use staged::{NewFile, Staged};

use super::address::Root;
use super::ranged;
use super::runtime::{self, wait};

const DEFAULT_PORT: u16 = 8020;

/// One cluster, or one ViewFs mount table.
pub(super) struct Hdfs {
    root: Root,
    client: Client,
}

impl Hdfs {
    pub fn connect(root: Root, timeout: Duration) -> Result<Self> {
        let runtime = runtime::handle()?;
        let builder =
            || ClientBuilder::new().with_io_runtime(runtime.clone()).with_config(settings::corrections());
        let client = match root.authority.as_str() {
            "" => builder().build().map_err(|failure| {
                explain(failure).hint("name the NameNode in the URL, or set HADOOP_CONF_DIR")
            }),
            host => match builder().with_url(root.to_string()).build() {
                // As in Hadoop, a name that is no nameservice is that of a NameNode.
                Err(HdfsError::InvalidArgument(_)) if !host.contains(':') => {
                    builder().with_url(format!("{root}:{DEFAULT_PORT}")).build().map_err(explain)
                }
                client => client.map_err(explain),
            },
        }?;

        // The client waits minutes for a failover. That suits a job under way, but not a mistyped address.
        match wait(async { Ok(tokio::time::timeout(timeout, status(&client, "/")).await) })? {
            Ok(found) => found.map(|_| Self { root, client }),
            Err(_) => {
                Err(Error::new(ErrorKind::Io, format!("no active NameNode answered within {timeout:?}"))
                    .hint("check the address and HADOOP_CONF_DIR, or raise --remote-timeout"))
            }
        }
    }

    fn path(&self, url: &Path) -> Result<String> {
        Ok(format!("/{}", self.root.path_to(url)?))
    }
}

async fn status(client: &Client, path: &str) -> Result<Option<FileStatus>> {
    answer(async {
        match client.get_file_info(path).await {
            Err(HdfsError::FileNotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    })
    .await
}

fn entry(status: FileStatus) -> Entry {
    let name = status.path.rsplit('/').next().unwrap_or_default();
    Entry::new(name, if status.isdir { EntryKind::Folder } else { EntryKind::File }, status.length as u64)
}

impl Storage for Hdfs {
    fn stat(&self, url: &Path) -> Result<Option<Entry>> {
        Ok(wait(status(&self.client, &self.path(url)?))?.map(entry))
    }

    fn list(&self, url: &Path) -> Result<Vec<Entry>> {
        let listing = wait(answer(self.client.list_status(&self.path(url)?, false)))?;
        Ok(listing.into_iter().map(entry).collect())
    }

    fn open(&self, url: &Path) -> Result<Input> {
        Ok(ranged::open(url, wait(File::open(self.client.clone(), self.path(url)?))?))
    }

    fn create(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(NewFile::staged(Staged::new(&self.client, self.path(url)?, replace)?)?))
    }

    fn create_folder(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFolder>> {
        Ok(Box::new(Staged::folder(&self.client, self.path(url)?, replace)?))
    }

    fn remove_all(&self, url: &Path) -> Result<()> {
        wait(answer(self.client.delete(&self.path(url)?, true))).map(drop)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        wait(answer(self.client.rename(&self.path(from)?, &self.path(to)?, true)))
    }
}
