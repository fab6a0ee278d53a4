//! HDFS, S3 and other stores as [`Storage`], so that files, folders and MapFiles work there as they do locally.
//!
//! ```no_run
//! use seqfile_connectors::remote::Remote;
//! use seqfile_core::Reader;
//!
//! let mut reader = Reader::open(Remote::new().locate("s3://logs/2020/part-00000")?)?;
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! The feature `hdfs` brings `hdfs://` and `viewfs://`, and `cloud` all other schemes. Every call blocks, so
//! none may be made from an asynchronous task.

mod address;
#[cfg(feature = "cloud")]
mod cloud;
#[cfg(feature = "hdfs")]
mod hdfs;
pub mod http;
#[cfg(any(feature = "cloud", feature = "hdfs"))]
mod ranged;
#[cfg(any(feature = "cloud", feature = "hdfs"))]
mod runtime;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub use address::is_url;
use address::{Root, SCHEMES, Service};
use seqfile_core::storage::{Location, Storage};
use seqfile_core::wording::Setting;
use seqfile_core::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How requests to S3, Google Cloud Storage and Azure are signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Credentials {
    /// With the keys in the store's usual environment variables. Having none is an error.
    #[default]
    Environment,
    /// Not at all, which is enough for a public bucket.
    Anonymous,
    /// With the keys in the environment or, if there are none, with those of the machine's metadata service.
    Instance,
}

/// Turns URLs into locations. It keeps one client for each bucket or cluster, which its clones share.
#[derive(Clone)]
pub struct Remote {
    endpoint: Option<String>,
    credentials: Credentials,
    timeout: Duration,
    part_size: Option<usize>,
    stores: Arc<Mutex<HashMap<String, Arc<dyn Storage>>>>,
}

impl Remote {
    /// Takes all settings from the environment: `AWS_*`, `GOOGLE_*`, `AZURE_*` and `HADOOP_CONF_DIR`.
    pub fn new() -> Self {
        Self {
            endpoint: None,
            credentials: Credentials::default(),
            timeout: DEFAULT_TIMEOUT,
            part_size: None,
            stores: Arc::default(),
        }
    }

    /// Sends S3 requests to this URL instead of Amazon's.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), stores: Arc::default(), ..self }
    }

    /// Sets how requests are signed.
    pub fn credentials(self, credentials: Credentials) -> Self {
        Self { credentials, stores: Arc::default(), ..self }
    }

    /// Sets how long to wait for a server's first answer. The default is 10 seconds.
    ///
    /// An object store that has answered may then stall a request for 6 times as long, and fail all for 18 times.
    /// HDFS may be silent or in safe mode for 18 times as long.
    pub fn first_answer_timeout(self, timeout: Duration) -> Self {
        Self { timeout, stores: Arc::default(), ..self }
    }

    /// Uploads to object stores in parts of just this size, from 5 MiB to 4,000 MiB, of which an object can have
    /// 10,000. By default parts have 8 MiB, and grow once an object has passed 39 GiB.
    pub fn upload_part_size(self, bytes: usize) -> Self {
        Self { part_size: Some(bytes), stores: Arc::default(), ..self }
    }

    /// Refuses a setting that is of no use for any URL within `words`.
    pub fn check_applies(&self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
        use Service::*;

        let words: Vec<_> =
            words.into_iter().map(|word| word.as_ref().to_string_lossy().to_lowercase()).collect();
        let is_named = |scheme: &str| words.iter().any(|word| word.contains(&format!("{scheme}://")));
        // A metastore's tables may be anywhere.
        if is_named("hive") {
            return Ok(());
        }
        let named: Vec<_> =
            SCHEMES.iter().filter(|(scheme, _)| is_named(scheme)).map(|(_, service)| service).collect();

        let rules: [(_, _, &[Service]); 5] = [
            ("endpoint", self.endpoint.is_some(), &[S3]),
            ("anonymous", self.credentials == Credentials::Anonymous, &[S3, Google, Azure]),
            ("instance_credentials", self.credentials == Credentials::Instance, &[S3, Google, Azure]),
            ("upload_part_size", self.part_size.is_some(), &[S3, Google, Azure]),
            ("remote_timeout", self.timeout != DEFAULT_TIMEOUT, &[S3, Google, Azure, Hdfs, Web]),
        ];
        for (option, is_set, services) in rules {
            if is_set && !named.iter().any(|service| services.contains(service)) {
                let error = Error::usage(format!("{} applies to none of these paths", Setting::new(option)));
                return Err(error.hint("it is for URLs such as s3://"));
            }
        }
        Ok(())
    }

    /// The place that `url` names. It need not exist.
    pub fn locate(&self, url: &str) -> Result<Location> {
        let root = Root::of(url)?;
        let mut stores = self.stores.lock().unwrap_or_else(PoisonError::into_inner);

        let name = root.to_string();
        let store = match stores.get(&name) {
            Some(store) => store.clone(),
            None => self.connect(root).map_err(|error| error.in_file(url))?,
        };
        stores.insert(name, store.clone());
        Ok(Location::new(store, url))
    }

    fn connect(&self, root: Root) -> Result<Arc<dyn Storage>> {
        match root.service {
            #[cfg(feature = "hdfs")]
            Service::Hdfs => Ok(Arc::new(hdfs::Hdfs::connect(root, self.timeout)?)),
            #[cfg(feature = "cloud")]
            service if service != Service::Hdfs => Ok(Arc::new(cloud::Bucket::connect(root, self)?)),
            service => Err(crate::lacks_feature(if service == Service::Hdfs { "hdfs" } else { "cloud" })),
        }
    }
}

impl Default for Remote {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote")
            .field("has_endpoint", &self.endpoint.is_some())
            .field("credentials", &self.credentials)
            .field("timeout", &self.timeout)
            .field("part_size", &self.part_size)
            .finish_non_exhaustive()
    }
}
