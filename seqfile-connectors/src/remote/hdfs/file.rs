//! Reading one version of a file.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use hdfs_native::client::FileStatus;
use hdfs_native::file::FileReader;
use seqfile_core::{Error, ErrorKind, Result};
use tokio::sync::Mutex;

use super::client::Client;
use super::failure::missing;
use super::settings::Settings;
use super::status;
use crate::remote::ranged::{self, RemoteFile};

/// The waits before each new try at a range, in tenths of the wait for the first answer.
const PAUSES: [u32; 3] = [0, 1, 3];

pub(super) struct File {
    client: Client,
    settings: Arc<Settings>,
    path: String,
    size: u64,
    modified: u64,
    /// It knows the blocks of this version only, so it can never read another's.
    blocks: Mutex<Arc<FileReader>>,
}

impl File {
    pub async fn open(client: Client, settings: Arc<Settings>, path: String) -> Result<Self> {
        let found = status(&client, &path).await?.ok_or_else(missing)?;
        if found.isdir {
            return Err(Error::usage("it is a folder"));
        }

        let blocks = client.ask(|| client.read(&path)).await?;
        let size = blocks.file_length() as u64;
        let modified = found.modification_time;
        if has_open_block(&client, &found, size).await {
            return Err(Error::new(ErrorKind::Io, "the file is still open for writing, so its last block cannot be read")
                .hint("wait for its writer, pipe it in with `hdfs dfs -cat`, or if the writer is dead run `hdfs debug recoverLease`"));
        }
        Ok(Self { client, settings, path, size, modified, blocks: Mutex::new(Arc::new(blocks)) })
    }

    /// Asks again where the blocks are: they move, their tokens expire, and a DataNode that failed may be back.
    async fn reopen(&self) -> Result<()> {
        let blocks = self.client.ask(|| self.client.read(&self.path)).await;
        if status(&self.client, &self.path).await?.is_none_or(|now| now.modification_time != self.modified) {
            return Err(ranged::replaced());
        }

        let blocks = blocks?;
        if (blocks.file_length() as u64) < self.size {
            return Err(ranged::replaced());
        }
        *self.blocks.lock().await = Arc::new(blocks);
        Ok(())
    }
}

/// Whether a block is being written after the complete ones, which hold `size` bytes. The library neither reads
/// such a block nor tells of it. But the file's length includes its first flush, and a quota counts it as full.
pub(super) async fn has_open_block(client: &Client, file: &FileStatus, size: u64) -> bool {
    if file.length as u64 > size {
        return true;
    }
    let Ok(usage) = client.ask(|| client.get_content_summary(&file.path)).await else { return false };
    let block_size = file.blocksize.unwrap_or(0);
    let copies = file.replication.unwrap_or(0).into();
    block_size > 0
        && usage.space_consumed > 0
        && usage.space_consumed == size.saturating_add(block_size).saturating_mul(copies)
}

impl RemoteFile for File {
    fn size(&self) -> u64 {
        self.size
    }

    async fn fetch(&self, range: Range<u64>) -> Result<Vec<Bytes>> {
        let start = range.start as usize;
        let length = (range.end - range.start) as usize;
        let mut pauses = PAUSES.into_iter().map(|tenths| self.client.timeout / 10 * tenths);
        loop {
            let blocks = self.blocks.lock().await.clone();
            match (
                self.client
                    .transfer(&self.settings, blocks.read_range_stream(start, length).try_collect())
                    .await,
                pauses.next(),
            ) {
                (Err(_), Some(pause)) => tokio::time::sleep(pause).await,
                (outcome, _) => return outcome,
            }
            self.reopen().await?;
        }
    }
}
