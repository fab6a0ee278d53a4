//! The flags for URLs.

use std::time::Duration;

use clap::Args;
use seqfile_toolkit::connectors::remote::Credentials;
use seqfile_toolkit::{Error, Remote, Result};

use super::values::seconds;

const S3: &[&str] = &["s3", "s3a", "s3n"];
const CLOUDS: &[&str] = &["s3", "s3a", "s3n", "gs", "az", "abfs", "abfss"];
const STORES: &[&str] = &["hdfs", "viewfs", "s3", "s3a", "s3n", "gs", "az", "abfs", "abfss", "http", "https"];

#[derive(Args)]
#[command(next_help_heading = "Remote stores", next_display_order = 910)]
pub struct RemoteFlags {
    /// Send S3 requests to this server instead of Amazon's [default: $AWS_ENDPOINT_URL]
    #[arg(long, global = true, value_name = "URL", hide_short_help = true)]
    endpoint: Option<String>,

    /// Use no keys, for a public bucket
    #[arg(long, global = true, conflicts_with = "instance_credentials", hide_short_help = true)]
    anonymous: bool,

    /// If the environment has no keys, ask the cloud's metadata service for this machine's
    #[arg(long, global = true, hide_short_help = true)]
    instance_credentials: bool,

    /// How long to wait for a store's first answer [default: 10]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, hide_short_help = true)]
    remote_timeout: Option<Duration>,
}

impl RemoteFlags {
    pub fn settings(&self) -> Result<Remote> {
        self.check_they_apply()?;

        let mut remote = Remote::new().credentials(match (self.anonymous, self.instance_credentials) {
            (true, _) => Credentials::Anonymous,
            (_, true) => Credentials::Instance,
            _ => Credentials::Environment,
        });
        if let Some(url) = &self.endpoint {
            remote = remote.endpoint(url);
        }
        if let Some(timeout) = self.remote_timeout {
            remote = remote.timeout(timeout);
        }
        Ok(remote)
    }

    /// Any argument of any command may hold a URL, even within a join's expression, so this looks at them all.
    fn check_they_apply(&self) -> Result<()> {
        let words: Vec<_> =
            std::env::args_os().map(|word| word.to_string_lossy().to_ascii_lowercase()).collect();
        let is_named = |scheme: &&str| words.iter().any(|word| word.contains(&format!("{scheme}://")));

        let rules = [
            ("--endpoint", self.endpoint.is_some(), S3),
            ("--anonymous", self.anonymous, CLOUDS),
            ("--instance-credentials", self.instance_credentials, CLOUDS),
            ("--remote-timeout", self.remote_timeout.is_some(), STORES),
        ];
        match rules.into_iter().find(|(_, is_set, schemes)| *is_set && !schemes.iter().any(is_named)) {
            Some((flag, _, schemes)) => Err(Error::usage(format!("{flag} applies to none of these paths"))
                .hint(format_args!("it is for URLs such as {}://", schemes[0]))),
            None => Ok(()),
        }
    }
}
