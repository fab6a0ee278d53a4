//! Paths and URLs as locations.

use std::path::Path;
use std::time::Duration;

pub use seqfile_connectors::remote::Remote;
use seqfile_connectors::remote::{Credentials, is_url};
use seqfile_core::storage::Location;
use seqfile_core::{Error, Result};

use crate::options::refuse_any;

seqfile_formats::options! {
    /// The settings for URLs, as options.
    RemoteOptions
    "Remote stores" {
        /// Send S3 requests to this server instead of Amazon's (default: $AWS_ENDPOINT_URL)
        endpoint: maybe String [.value("URL").rare()],
        /// Use no keys, for a public bucket
        anonymous: plain bool [.rare()],
        /// If the environment has no keys, ask the cloud's metadata service for this machine's
        instance_credentials: plain bool [.rare()],
        /// How long to wait for a store's first answer (default: 10)
        remote_timeout: maybe Duration [.value("SECONDS").rare()],
        /// Upload in parts of just this size (default: 8M, and more once an object has passed 39G)
        upload_part_size: maybe usize [.value("SIZE").rare()],
    }
    nested {}
    internal {}
}

impl RemoteOptions {
    /// New clients with these settings, each of which must be of use for one of `paths`.
    pub fn connect(&self, paths: &[impl AsRef<Path>]) -> Result<Remote> {
        refuse_any(&[(
            self.anonymous && self.instance_credentials,
            "{anonymous} and {instance_credentials} exclude each other",
        )])?;
        let mut remote = Remote::new().credentials(match (self.anonymous, self.instance_credentials) {
            (true, _) => Credentials::Anonymous,
            (_, true) => Credentials::Instance,
            _ => Credentials::Environment,
        });
        remote = self.remote_timeout.into_iter().fold(remote, Remote::first_answer_timeout);
        remote = self.endpoint.iter().fold(remote, Remote::endpoint);
        remote = self.upload_part_size.into_iter().fold(remote, Remote::upload_part_size);
        remote.check_applies(paths.iter().map(|path| path.as_ref())).map(|()| remote)
    }
}

/// The place that a path or URL names. It need not exist.
pub fn locate(remote: &Remote, path: &Path) -> Result<Location> {
    let underlying = path.to_str().and_then(underlying_url);
    locate_plain(remote, underlying.as_ref().map_or(path, Path::new))?.through_archive()
}

/// `har://hdfs-HOST:PORT/PATH` as `hdfs://HOST:PORT/PATH`. Without a host it is on the default file system.
fn underlying_url(url: &str) -> Option<String> {
    let rest = url.strip_prefix("har:").filter(|rest| rest.starts_with('/'))?;
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    // Azure's URLs have the container before an `@`.
    let (container, host) = authority.split_at(authority.find('@').map_or(0, |at| at + 1));
    let has_cluster = ["HADOOP_CONF_DIR", "HADOOP_HOME"].iter().any(|name| std::env::var_os(name).is_some());
    Some(match host.split_once('-').unwrap_or((host, "")) {
        ("", _) if has_cluster => format!("hdfs://{path}"),
        ("" | "file", _) => format!("file://{path}"),
        (scheme, host) => format!("{scheme}://{container}{host}{path}"),
    })
}

fn locate_plain(remote: &Remote, path: &Path) -> Result<Location> {
    // Hadoop spells local URLs with one slash.
    if let Some(local) = path
        .to_str()
        .and_then(|url| url.strip_prefix("file:"))
        .filter(|rest| rest.starts_with('/') && !rest.starts_with("//"))
    {
        return Ok(local.into());
    }
    if !is_url(path) {
        let scheme = path.to_str().and_then(|path| path.split_once(":/")).map(|(scheme, _)| scheme);
        // One letter is a drive of Windows.
        if let Some(scheme) =
            scheme.filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            let error =
                Error::unsupported(format!("a location that starts with {scheme}:/ is not supported"));
            return Err(error
                .hint("name the folder where it is mounted, or a URL with its host")
                .in_file(path.display()));
        }
        return Ok(path.into());
    }

    let url = path.to_str().ok_or_else(|| Error::usage("a URL must be UTF-8"))?;
    match url.strip_prefix("file://") {
        Some(local) if local.starts_with('/') => Ok(local.into()),
        Some(_) => Err(Error::usage("a local URL starts with file:///")),
        None => remote.locate(url),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archives_url_names_the_store_that_holds_it() {
        for (url, expected) in [
            ("har://hdfs-name-node:8020/t/data.har/hr=1", "hdfs://name-node:8020/t/data.har/hr=1"),
            ("har://file-localhost/t/data.har", "file:///t/data.har"),
            ("har://my-box@abfs-me.example/data.har", "abfs://my-box@me.example/data.har"),
        ] {
            assert_eq!(underlying_url(url).unwrap(), expected);
        }
        assert_eq!(underlying_url("har:notes"), None);
    }
}
