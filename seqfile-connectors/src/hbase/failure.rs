//! The ways in which a call fails, and what each says about trying again.

use std::{fmt, io};

use seqfile_classes::thrift::Item;

#[derive(Debug)]
pub enum Failure {
    /// No connection could be made, so nothing was sent.
    Unreachable(io::Error),
    /// The connection broke or timed out, or what came back was not Thrift.
    Lost(String),
    /// HBase reported an error.
    Refused { message: String, can_retry: bool },
    /// The gateway does not have the method.
    UnknownMethod,
    /// The gateway threw something that Thrift2 has no way to report.
    Internal(String),
}

impl Failure {
    /// The exception that a reply holds in place of its result, if it does.
    pub fn in_reply(reply: &Item) -> Option<Self> {
        let exception = Some(reply.field(1)).filter(|item| **item != Item::Absent)?;
        let report = exception.field(1).text();
        let message = report.lines().next().unwrap_or("no reason was given").to_owned();
        Some(Self::Refused { message, can_retry: *exception.field(2) != Item::Bool(false) })
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Lost(_) | Self::Refused { can_retry: true, .. })
    }

    /// Whether the gateway is too old for the call, or its user lacks the right to it.
    pub fn is_barred(&self) -> bool {
        match self {
            Self::Refused { message, .. } => message.contains("AccessDeniedException"),
            other => matches!(other, Self::UnknownMethod),
        }
    }

    /// Whether the call is known to have changed nothing.
    pub fn had_no_effect(&self) -> bool {
        // The gateway retries inside a call, so most of its errors leave open what an earlier try did.
        const CHECKED_FIRST: [&str; 4] =
            ["Field is not a long", "AccessDeniedException", "NoSuchColumnFamilyException", "read-only mode"];

        match self {
            Self::Unreachable(_) | Self::UnknownMethod => true,
            Self::Refused { message, can_retry: false } => {
                CHECKED_FIRST.iter().any(|cause| message.contains(cause))
            }
            _ => false,
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Lost(error.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(error) => write!(f, "cannot connect: {error}"),
            Self::Lost(cause) => write!(f, "{cause}"),
            Self::Refused { message, .. } => write!(f, "HBase refused: {message}"),
            Self::UnknownMethod => write!(
                f,
                "the gateway lacks a call that this needs; use a Thrift2 gateway of HBase 2.2 or later"
            ),
            Self::Internal(message) => write!(f, "the gateway failed, and its log has the cause: {message}"),
        }
    }
}
