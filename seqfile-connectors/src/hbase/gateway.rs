//! Where the gateway is, and how to speak to it.

use std::fmt;
use std::time::Duration;

use seqfile_classes::thrift::Item;
use seqfile_core::{Error, ErrorKind, Result};

use super::connection::{Connection, Dialect};
use super::failure::Failure;

const DEFAULT_PORT: u16 = 9090;

/// A gateway that was spoken to in the wrong dialect may wait for more, so its silence must not cost long.
const GREETING_LIMIT: Duration = Duration::from_secs(5);

/// The address and settings of one of HBase's Thrift2 gateways. Making one connects to nothing.
#[derive(Debug, Clone)]
pub struct Gateway {
    address: String,
    dialect: Dialect,
    timeout: Duration,
    pub(super) retries: u32,
    pub(super) connections: usize,
}

impl Gateway {
    /// The gateway at `thrift://HOST:PORT`. The port is 9090 if left out.
    pub fn parse(url: &str) -> Result<Self> {
        // The URL stays out of the message, since a mistaken one may hold a password.
        let malformed =
            || Error::usage("the gateway's URL must be thrift://HOST:PORT, with no user, password or path");
        let authority = url.strip_prefix("thrift://").ok_or_else(malformed)?.trim_end_matches('/');
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, port.parse().map_err(|_| malformed())?),
            _ => (authority, DEFAULT_PORT),
        };
        let marks = if host.starts_with('[') { "[]:.%" } else { ".-_" };
        if host.is_empty() || !host.chars().all(|c| c.is_alphanumeric() || marks.contains(c)) {
            return Err(malformed());
        }

        Ok(Self {
            address: format!("{host}:{port}"),
            dialect: Dialect { framed: false, compact: false },
            timeout: Duration::from_secs(60),
            retries: 6,
            connections: 4,
        })
    }

    /// Says whether the gateway uses the framed transport.
    pub fn framed(self, framed: bool) -> Self {
        Self { dialect: Dialect { framed, ..self.dialect }, ..self }
    }

    /// Says whether the gateway uses the compact protocol.
    pub fn compact(self, compact: bool) -> Self {
        Self { dialect: Dialect { compact, ..self.dialect }, ..self }
    }

    /// Sets the time limit of each call; 60 seconds by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how often in a row a scan or a put is tried again, with pauses that double from half a second; 6
    /// by default.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sets how many regions are scanned, or batches of puts sent, at once; 4 by default.
    pub fn connections(self, connections: usize) -> Self {
        Self { connections, ..self }
    }

    pub(super) fn connect(&self) -> Result<Connection, Failure> {
        Connection::open(&self.address, self.dialect, self.timeout)
    }

    pub(super) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Io, cause).context(self)
    }

    /// Checks that a Thrift2 gateway answers, and if not, finds out why.
    pub(super) fn greet(&self) -> Result<()> {
        const THRIFT1: Item = Item::i32(1);

        if self.connections == 0 {
            return Err(Error::usage("there must be at least one connection"));
        }
        match self.ask_server_type(self.dialect) {
            Ok(THRIFT1) => {
                Err(self.error("this is a Thrift1 gateway").hint("start one with `hbase thrift2 start`"))
            }
            Ok(_) => Ok(()),
            Err(failure @ Failure::Lost(_)) => Err(match self.find_dialect() {
                Some(dialect) if dialect == self.dialect => return Ok(()),
                Some(dialect) => self.error("the gateway uses another transport").suggest(advice(dialect)),
                None => self.error(failure).hint("is this a Thrift2 gateway, without HTTP or Kerberos?"),
            }),
            Err(failure) => Err(self.error(failure)),
        }
    }

    fn find_dialect(&self) -> Option<Dialect> {
        // In this order, each wrong guess is turned down at once.
        [(false, false), (false, true), (true, true), (true, false)]
            .map(|(framed, compact)| Dialect { framed, compact })
            .into_iter()
            .find(|&dialect| self.ask_server_type(dialect).is_ok())
    }

    fn ask_server_type(&self, dialect: Dialect) -> Result<Item, Failure> {
        let mut connection = Connection::open(&self.address, dialect, self.timeout.min(GREETING_LIMIT))?;
        match connection.call("getThriftServerType", &Item::of_fields([])) {
            // An older gateway has at least understood the question.
            Err(Failure::UnknownMethod) => Ok(Item::Absent),
            outcome => outcome,
        }
    }
}

fn advice(dialect: Dialect) -> &'static str {
    match (dialect.framed, dialect.compact) {
        (false, false) => "give neither {framed} nor {compact}",
        (true, false) => "give {framed} alone",
        (false, true) => "give {compact} alone",
        (true, true) => "give both {framed} and {compact}",
    }
}

impl fmt::Display for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thrift://{}", self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_has_a_default() {
        for (url, full) in [
            ("thrift://localhost", "thrift://localhost:9090"),
            ("thrift://127.0.0.1:1234/", "thrift://127.0.0.1:1234"),
            ("thrift://[::1]", "thrift://[::1]:9090"),
            ("thrift://[::1]:1", "thrift://[::1]:1"),
        ] {
            assert_eq!(Gateway::parse(url).unwrap().to_string(), full);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_repeated() {
        for url in [
            "secret:9090",
            "thrift://",
            "thrift://me:secret@host:1",
            "thrift://host:secret",
            "thrift://h/secret",
        ] {
            let error = Gateway::parse(url).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Usage);
            assert!(!error.to_string().contains("secret"));
        }
    }
}
