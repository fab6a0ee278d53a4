//! One socket to the gateway, and one call at a time over it.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use seqfile_classes::thrift::{self, Item, Protocol, Reply};

use super::failure::Failure;

const FRAME_HEADER: usize = 4;

/// How the gateway was told to speak when it was started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub framed: bool,
    pub compact: bool,
}

pub struct Connection {
    socket: BufReader<TimedSocket>,
    dialect: Dialect,
    last_used: Instant,
}

impl Connection {
    pub fn open(address: &str, dialect: Dialect, limit: Duration) -> Result<Self, Failure> {
        let stream = connect(address, limit).map_err(Failure::Unreachable)?;
        let socket =
            BufReader::with_capacity(64 << 10, TimedSocket { stream, started: Instant::now(), limit });
        Ok(Self { socket, dialect, last_used: Instant::now() })
    }

    pub fn idle_time(&self) -> Duration {
        self.last_used.elapsed()
    }

    /// Calls `method` with a struct of arguments, and gives its result. After a failure, drop the connection.
    pub fn call(&mut self, method: &str, arguments: &Item) -> Result<Item, Failure> {
        let request = self.encode(method, arguments);
        self.socket.get_mut().started = Instant::now();
        self.socket.get_mut().write_all(&request)?;

        let reply = self.receive(method)?;
        self.last_used = Instant::now();
        match (Failure::in_reply(&reply), reply) {
            (Some(failure), _) => Err(failure),
            (None, Item::Struct(mut fields)) => Ok(fields.pop().map_or(Item::Absent, |(_, result)| result)),
            (None, other) => Ok(other),
        }
    }

    fn protocol(&self) -> Protocol {
        if self.dialect.compact { Protocol::Compact } else { Protocol::Binary }
    }

    fn encode(&self, method: &str, arguments: &Item) -> Vec<u8> {
        let call = thrift::call(method, arguments, self.protocol());
        match self.dialect.framed {
            true => [&i32::try_from(call.len()).unwrap_or(i32::MAX).to_be_bytes()[..], &call].concat(),
            false => call,
        }
    }

    fn receive(&mut self, method: &str) -> Result<Item, Failure> {
        // A reply is one frame, and its content says where it ends.
        if self.dialect.framed {
            self.socket.read_exact(&mut [0; FRAME_HEADER])?;
        }
        let protocol = self.protocol();
        match thrift::read_reply(&mut self.socket, method, protocol) {
            Ok(Reply::Answer(answer)) => Ok(answer),
            Ok(Reply::UnknownMethod) => Err(Failure::UnknownMethod),
            Ok(Reply::Refusal(reason)) => Err(Failure::Internal(reason)),
            Ok(Reply::Foreign(_)) => Err(Failure::Lost(format!("the reply does not answer {method}"))),
            Err(error) if error.io_kind().is_some() => Err(Failure::Lost(error.bare_message().into())),
            Err(error) => Err(Failure::Lost(format!("the reply is not Thrift: {}", error.bare_message()))),
        }
    }
}

fn connect(address: &str, limit: Duration) -> io::Result<TcpStream> {
    let mut outcome = Err(io::Error::other("the host has no address"));
    for candidate in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&candidate, limit));
    }
    outcome.and_then(|stream| stream.set_nodelay(true).map(|()| stream))
}

/// A socket whose time limit holds for a whole call, however slowly the bytes trickle in.
struct TimedSocket {
    stream: TcpStream,
    started: Instant,
    limit: Duration,
}

impl TimedSocket {
    fn within_limit(
        &mut self,
        transfer: impl FnOnce(&mut TcpStream, Duration) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let late = || io::Error::other(format!("no answer within {:?}", self.limit));
        let left =
            self.limit.checked_sub(self.started.elapsed()).filter(|left| !left.is_zero()).ok_or_else(late)?;

        match transfer(&mut self.stream, left) {
            Ok(0) => Err(io::Error::other("the gateway closed the connection")),
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                Err(late())
            }
            outcome => outcome,
        }
    }
}

impl Read for TimedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.within_limit(|stream, left| {
            stream.set_read_timeout(Some(left)).and_then(|()| stream.read(buffer))
        })
    }
}

impl Write for TimedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.within_limit(|stream, left| {
            stream.set_write_timeout(Some(left)).and_then(|()| stream.write(bytes))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
