//! S3, Google Cloud Storage, Azure and web servers. A folder is the common start of some objects' keys.

mod client;
mod exclusive;
mod failure;
mod nameless;
mod publish;
mod rewrite;
mod sender;
mod settings;
mod transport;
mod tree;
mod upload;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use exclusive::ExclusiveFile;
use failure::explain;
use futures_util::{StreamExt, TryStreamExt};
use object_store::client::HttpClient;
use object_store::multipart::MultipartStore;
use object_store::path::Path as Key;
use object_store::signer::{HeaderMap, Signer};
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use publish::{NewFile, NewFolder, Target};
use seqfile_core::storage::{Entry, EntryKind, Input, PendingFile, PendingFolder, Storage};
use seqfile_core::{Error, ErrorKind, Result};
use settings::Settings;
use transport::Health;

use super::Remote;
use super::address::{Root, Service};
use super::ranged::{self, RemoteFile};
use super::runtime::wait;

/// The most that S3 copies by itself in one request.
const LARGEST_COPY: u64 = 5 << 30;

/// The pages of one listing come in turn, so a larger tree is quicker to list by its folders, of which some are hidden.
const MOST_LISTED_FLAT: usize = 50_000;
/// How old Hadoop marks a folder.
const OLD_MARKER_ENDING: &str = "_$folder$";

/// A bucket, a container or a web server.
#[derive(Clone)]
pub(super) struct Bucket {
    root: Root,
    objects: Arc<dyn ObjectStore>,
    /// A web server has none.
    uploads: Option<Arc<dyn MultipartStore>>,
    /// For the requests that the library cannot make.
    direct: Option<(Arc<dyn Signer>, HttpClient)>,
    health: Arc<Health>,
    options: Remote,
    /// The same bucket, by other settings of encryption.
    encrypting: Arc<Mutex<BTreeMap<Settings, Bucket>>>,
}

impl Bucket {
    /// Waits for a short answer. Patience is for a job under way, not for an address that never answered.
    fn ask<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        wait(async {
            let mut request = pin!(request);
            match tokio::time::timeout(self.health.timeout, &mut request).await {
                Ok(answer) => answer.map_err(explain),
                Err(_) if self.health.has_answered() => request.await.map_err(explain),
                Err(_) => Err(failure::silent(self.health.timeout)),
            }
        })
    }

    fn key(&self, url: &Path) -> Result<Key> {
        let path = self.root.path_to(url)?;
        let key = if self.root.service == Service::Web { Key::from_url_path(path) } else { Key::parse(path) };
        key.map_err(Error::usage)
    }

    fn head(&self, key: &Key) -> Result<Option<ObjectMeta>> {
        if key.as_ref().is_empty() {
            return Ok(None);
        }
        self.ask(async {
            match self.objects.head(key).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                found => found.map(Some),
            }
        })
    }

    /// Azure may answer a request to copy before the copy is done.
    fn await_copy(&self, key: &Key) -> Result<()> {
        loop {
            let found = self.ask(self.objects.get_opts(key, GetOptions::new().with_head(true)))?;
            let status =
                found.extensions.get::<HeaderMap>().and_then(|headers| headers.get("x-ms-copy-status"));
            match status.map(|status| status.as_bytes()) {
                None | Some(b"success") => return Ok(()),
                Some(b"pending") => std::thread::sleep(Duration::from_millis(200)),
                Some(_) => return Err(Error::new(ErrorKind::Io, "the store failed to copy it")),
            }
        }
    }

    fn is_folder(&self, key: &Key) -> Result<bool> {
        if self.root.service == Service::Web {
            return Ok(false);
        }
        let holds_any = self.ask(async {
            match self.objects.list(Some(key)).try_next().await {
                // A key that the library cannot spell is there all the same.
                Err(object_store::Error::InvalidPath { .. }) => Ok(true),
                first => first.map(|first| first.is_some()),
            }
        })?;
        Ok(holds_any || key.as_ref().is_empty())
    }

    fn target(&self, url: &Path, replace: bool) -> Result<Target> {
        let uploads =
            self.uploads.clone().ok_or_else(|| Error::usage("a web server cannot be written to"))?;
        Ok(Target { bucket: self.clone(), uploads, key: self.key(url)?, replace, heritage: None })
    }
}

fn file_entry(name: &str, object: &ObjectMeta) -> Entry {
    Entry::new(name, EntryKind::File, object.size)
        .with_modified(object.last_modified.into())
        .with_version(bare_e_tag(object).map(String::from))
}

/// Some listings leave out an ETag's quotes.
fn bare_e_tag(object: &ObjectMeta) -> Option<&str> {
    object.e_tag.as_ref().map(|e_tag| e_tag.trim_matches('"'))
}

impl Storage for Bucket {
    fn stat(&self, url: &Path) -> Result<Option<Entry>> {
        let key = self.key(url)?;
        let name = key.filename().unwrap_or_default();
        let object = self.head(&key)?;

        // Some tools, and some servers, mark a folder with an empty object of its name.
        if object.as_ref().is_none_or(|object| object.size == 0) && self.is_folder(&key)? {
            return Ok(Some(Entry::new(name, EntryKind::Folder, 0)));
        }
        Ok(object.map(|object| file_entry(name, &object)))
    }

    fn list(&self, url: &Path) -> Result<Vec<Entry>> {
        if self.root.service == Service::Web {
            return Err(Error::usage("a web server cannot list its files; name each one"));
        }
        let key = self.key(url)?;
        let listing = self.ask(self.objects.list_with_delimiter(Some(&key)))?;

        let is_marker = |object: &ObjectMeta| {
            let at = &object.location;
            let names_folder =
                || at.as_ref().ends_with(OLD_MARKER_ENDING) || listing.common_prefixes.contains(at);
            *at == key || object.size == 0 && names_folder()
        };
        let name = |key: &Key| key.filename().unwrap_or_default().to_owned();
        let kind =
            |key: &Key| if name(key) == nameless::STAND_IN { EntryKind::Stream } else { EntryKind::Folder };
        let folders = listing.common_prefixes.iter().map(|key| Entry::new(name(key), kind(key), 0));
        let files = listing.objects.iter().filter(|object| !is_marker(object));
        Ok(files.map(|object| file_entry(&name(&object.location), object)).chain(folders).collect())
    }

    fn open(&self, url: &Path) -> Result<Input> {
        let version = self.head(&self.key(url)?)?.ok_or_else(failure::missing)?;
        Ok(ranged::open(url, Object { objects: self.objects.clone(), version }))
    }

    fn open_listed(&self, url: &Path, entry: &Entry) -> Result<Input> {
        // Without an ETag, only the time could show a change, and listings give that more exactly than answers do.
        let (Some(e_tag), Some(modified)) = (entry.version(), entry.modified()) else {
            return self.open(url);
        };
        let version = ObjectMeta {
            location: self.key(url)?,
            last_modified: modified.into(),
            size: entry.size(),
            e_tag: Some(e_tag.into()),
            version: None,
        };
        Ok(ranged::open(url, Object { objects: self.objects.clone(), version }))
    }

    fn list_tree(&self, url: &Path) -> Result<Vec<(PathBuf, Vec<Entry>)>> {
        if self.root.service == Service::Web {
            return Ok(Vec::new());
        }
        let key = self.key(url)?;
        let objects: Vec<_> = self.ask(self.objects.list(Some(&key)).take(MOST_LISTED_FLAT).try_collect())?;
        if objects.len() == MOST_LISTED_FLAT {
            return Ok(Vec::new());
        }
        Ok(tree::folders(&key, &objects)
            .into_iter()
            .map(|(path, entries)| (url.join(path), entries))
            .collect())
    }

    fn is_distant(&self) -> bool {
        true
    }

    fn create(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(NewFile::new(self.target(url, replace)?)?))
    }

    fn create_own(&self, url: &Path) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(NewFile::own(&self.target(url, true)?)))
    }

    fn create_exclusively(&self, url: &Path) -> Result<Box<dyn PendingFile>> {
        Ok(Box::new(ExclusiveFile::new(self.target(url, false)?)))
    }

    fn rewrite(&self, url: &Path, seen: &Entry) -> Result<Box<dyn PendingFile>> {
        let (heritage, bucket) = self.heritage(&self.target(url, true)?.key, seen)?;
        Ok(Box::new(NewFile::new(Target { heritage: Some(heritage), ..bucket.target(url, true)? })?))
    }

    /// An object has a version only where the bucket may keep several.
    fn earlier_copies(&self, url: &Path) -> Result<Vec<String>> {
        let version = self.head(&self.key(url)?)?.and_then(|object| object.version);
        Ok(version
            .filter(|id| id != "null")
            .map(|_| "the bucket's earlier versions of it".into())
            .into_iter()
            .collect())
    }

    fn create_folder(&self, url: &Path, replace: bool) -> Result<Box<dyn PendingFolder>> {
        Ok(Box::new(NewFolder::new(self.target(url, replace)?)))
    }

    fn remove_all(&self, url: &Path) -> Result<()> {
        self.target(url, true)?.clear()
    }

    /// No store can move an object, so this copies it and then deletes it.
    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        let source = self.target(from, true)?;
        let target = self.target(to, true)?;
        if source.key == target.key {
            return Ok(());
        }

        if self.head(&source.key)?.ok_or_else(failure::missing)?.size <= LARGEST_COPY {
            self.ask(self.objects.copy(&source.key, &target.key))?;
            if self.root.service == Service::Azure {
                self.await_copy(&target.key)?;
            }
        } else {
            let mut copy = Box::new(NewFile::new(target)?);
            io::copy(&mut self.open(from)?, &mut copy)?;
            copy.commit()?;
        }
        self.ask(self.objects.delete(&source.key))
    }

    fn canonical(&self, url: &Path) -> PathBuf {
        let Root { service, authority, .. } = &self.root;
        self.key(url).map_or_else(|_| url.into(), |key| format!("{service:?}://{authority}/{key}").into())
    }
}

struct Object {
    objects: Arc<dyn ObjectStore>,
    version: ObjectMeta,
}

impl Object {
    fn check_unchanged(&self, now: &ObjectMeta) -> Result<()> {
        let then = &self.version;
        let is_same = now.size == then.size
            && bare_e_tag(now) == bare_e_tag(then)
            && (now.e_tag.is_some() || now.last_modified == then.last_modified);
        if is_same { Ok(()) } else { Err(ranged::replaced()) }
    }
}

impl RemoteFile for Object {
    fn size(&self) -> u64 {
        self.version.size
    }

    /// The library itself resumes a response that breaks off, if the ETag is still the same.
    async fn fetch(&self, range: Range<u64>) -> Result<Vec<Bytes>> {
        let key = &self.version.location;
        let failure = match self.objects.get_opts(key, GetOptions::new().with_range(Some(range))).await {
            Ok(response) => {
                self.check_unchanged(&response.meta)?;
                match response.into_stream().try_collect().await {
                    Ok(pieces) => return Ok(pieces),
                    Err(failure) => failure,
                }
            }
            Err(failure) => failure,
        };

        // A change can also show as a range that is refused, or that does not resume.
        match self.objects.head(key).await {
            Ok(now) => self.check_unchanged(&now)?,
            Err(object_store::Error::NotFound { .. }) => return Err(ranged::replaced()),
            Err(_) => {}
        }
        Err(explain(failure))
    }
}
