//! URLs, read as Hadoop reads them: the path is taken as it stands, with no percent-escapes.

use std::fmt;
use std::path::Path;

use seqfile_core::{Error, Result};

/// A kind of store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    Hdfs,
    S3,
    Google,
    Azure,
    Web,
}

pub(super) const SCHEMES: [(&str, Service); 13] = [
    ("hdfs", Service::Hdfs),
    ("viewfs", Service::Hdfs),
    ("s3", Service::S3),
    ("s3a", Service::S3),
    ("s3n", Service::S3),
    ("gs", Service::Google),
    ("az", Service::Azure),
    ("abfs", Service::Azure),
    ("abfss", Service::Azure),
    ("wasb", Service::Azure),
    ("wasbs", Service::Azure),
    ("http", Service::Web),
    ("https", Service::Web),
];

/// Whether `path` starts with a scheme, such as `s3://`.
pub fn is_url(path: &Path) -> bool {
    split_scheme(&path.to_string_lossy()).is_some()
}

fn split_scheme(url: &str) -> Option<(&str, &str)> {
    url.split_once("://")
        .filter(|(scheme, _)| scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// The part of a URL that names a bucket, a cluster or a host.
#[derive(Debug, Clone)]
pub(super) struct Root {
    pub service: Service,
    pub scheme: String,
    pub authority: String,
}

impl Root {
    /// No message quotes `url`, which may hold a secret.
    pub fn of(url: &str) -> Result<Self> {
        let (scheme, rest) = split_scheme(url).ok_or_else(|| Error::usage("a URL starts with SCHEME://"))?;
        let Some(&(_, service)) = SCHEMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(scheme)) else {
            return Err(Error::usage(format!("{scheme}:// is not a known kind of storage"))
                .hint("use hdfs, viewfs, s3, s3a, gs, az, abfss, wasbs, http or https"));
        };

        // A secret key may hold slashes, so its `@` can lie beyond what looks like the authority.
        let authority = rest.split('/').next().unwrap_or_default();
        let port = authority.rsplit(']').next().and_then(|tail| tail.split_once(':')).map(|(_, port)| port);
        let has_user = authority.contains('@') && service != Service::Azure;
        if has_user || port.is_some_and(|port| port.parse::<u16>().is_err()) {
            return Err(Error::usage(format!("the {scheme}:// URL holds a user, a password or a bad port"))
                .hint("keys belong in the environment"));
        }
        if service == Service::Web && rest.contains(['?', '#']) {
            return Err(Error::usage(format!("an {scheme}:// URL cannot have a query"))
                .hint("download it into a pipe, and read -"));
        }

        // Elsewhere a `?` is a wildcard, but then no signature follows it.
        let query = rest.split_once('?').unwrap_or_default().1.to_ascii_lowercase();
        if query.contains("sig=") || query.contains("signature=") {
            return Err(Error::usage(format!("the {scheme}:// URL holds a signature"))
                .hint("keys and tokens belong in the environment"));
        }

        let is_plain = authority.chars().all(|c| c.is_ascii_alphanumeric() || "-._:@[]".contains(c));
        if !is_plain || authority.is_empty() && service != Service::Hdfs {
            return Err(Error::usage(format!("the {scheme}:// URL lacks a valid bucket or host name")));
        }
        Ok(Self { service, scheme: scheme.into(), authority: authority.into() })
    }

    /// The names that lead from here to `url`, joined by `/`.
    #[cfg(any(feature = "cloud", feature = "hdfs"))]
    pub fn path_to(&self, url: &Path) -> Result<String> {
        let below = url.strip_prefix(self.to_string()).ok().and_then(Path::to_str);
        let below = below.ok_or_else(|| Error::usage(format!("it is not a UTF-8 path within {self}")))?;

        let names: Vec<_> =
            below.split(std::path::is_separator).filter(|name| !matches!(*name, "" | ".")).collect();
        if names.contains(&"..") {
            return Err(Error::usage("a URL cannot lead through '..'"));
        }
        Ok(names.join("/"))
    }
}

impl fmt::Display for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.scheme, self.authority)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_urls_from_paths() {
        for (path, expected) in
            [("s3://b/k", true), ("hdfs:///k", true), ("a/b://c", false), ("C://x", false)]
        {
            assert_eq!(is_url(Path::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn refuses_secrets_without_repeating_them() {
        for url in [
            "s3a://id:hunter2@bucket/key",
            "s3a://id:hun/hunter2@bucket/key",
            "https://hunter2@host/file",
            "az://box/file?sv=2020&sig=hunter2",
            "s3://bucket/key?X-Amz-Signature=hunter2",
            "https://host/file?signature=hunter2",
        ] {
            assert!(!Root::of(url).unwrap_err().to_string().contains("hunter2"), "{url}");
        }
        assert_eq!(Root::of("abfss://box@me.dfs.core.windows.net/x").unwrap().service, Service::Azure);
        assert_eq!(Root::of("hdfs://[::1]:8020/x").unwrap().authority, "[::1]:8020");
    }

    #[test]
    #[cfg(any(feature = "cloud", feature = "hdfs"))]
    fn takes_paths_as_they_stand() {
        let path = |url: &str| Root::of(url).unwrap().path_to(Path::new(url));
        assert_eq!(path("s3://b/dt=1%3A2//a b/").unwrap(), "dt=1%3A2/a b");
        assert_eq!(path("hdfs:///user/me").unwrap(), "user/me");
        assert_eq!(path("s3://b").unwrap(), "");
        assert!(path("s3://b/a/../c").is_err());
    }
}
