//! The library's errors, put in our words.

use std::io;
use std::time::Duration;

use hdfs_native::HdfsError;
use seqfile_core::{Error, ErrorKind, Result};

/// Longer than the client spends on a failover with Hadoop's default settings.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// The outcome of a call. The library by itself would wait for ever on a NameNode that has frozen.
pub(super) async fn answer<T>(call: impl Future<Output = hdfs_native::Result<T>>) -> Result<T> {
    match tokio::time::timeout(LONGEST_SILENCE, call).await {
        Ok(outcome) => outcome.map_err(explain),
        Err(_) => Err(Error::new(ErrorKind::Io, format!("HDFS did not answer within {LONGEST_SILENCE:?}"))),
    }
}

pub(super) fn missing() -> Error {
    io::Error::new(io::ErrorKind::NotFound, "there is no such file").into()
}

pub(super) fn explain(failure: HdfsError) -> Error {
    // A Java stack trace follows the first line.
    let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();

    let (kind, message) = match &failure {
        HdfsError::FileNotFound(_) => return missing(),
        HdfsError::AlreadyExists(text) => (ErrorKind::Exists, first_line(text)),
        HdfsError::RPCError(class, text) if class.ends_with("ParentNotDirectoryException") => {
            (ErrorKind::Exists, first_line(text))
        }
        HdfsError::RPCError(_, text) | HdfsError::FatalRPCError(_, text) => (ErrorKind::Io, first_line(text)),
        HdfsError::DataTransferError(text) if text.starts_with("All DataNodes failed") => {
            (ErrorKind::Io, "no DataNode gave an intact copy of a block; try hdfs fsck".into())
        }
        HdfsError::GSSAPIError(..) | HdfsError::SASLError(_) | HdfsError::NoSASLMechanism => {
            (ErrorKind::Io, format!("the login failed: {failure}; with Kerberos, run kinit"))
        }
        _ => (ErrorKind::Io, first_line(&failure.to_string())),
    };
    Error::new(kind, message)
}
