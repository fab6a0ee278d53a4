//! One socket to the gateway, and one call at a time over it.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TCompactInputProtocol, TCompactOutputProtocol,
    TInputProtocol, TMessageIdentifier, TMessageType, TOutputProtocol,
};
use thrift::{ApplicationError, ApplicationErrorKind};

use super::failure::Failure;
use super::wire::Item;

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
        let request = self.encode(method, arguments)?;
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

    fn encode(&self, method: &str, arguments: &Item) -> thrift::Result<Vec<u8>> {
        let mut request = vec![0; if self.dialect.framed { FRAME_HEADER } else { 0 }];
        {
            let mut output: Box<dyn TOutputProtocol> = match self.dialect.compact {
                true => Box::new(TCompactOutputProtocol::new(&mut request)),
                false => Box::new(TBinaryOutputProtocol::new(&mut request, true)),
            };
            output.write_message_begin(&TMessageIdentifier::new(method, TMessageType::Call, 0))?;
            arguments.write(&mut *output)?;
            output.write_message_end()?;
        }

        if self.dialect.framed {
            let size = i32::try_from(request.len() - FRAME_HEADER).unwrap_or(i32::MAX);
            request[..FRAME_HEADER].copy_from_slice(&size.to_be_bytes());
        }
        Ok(request)
    }

    fn receive(&mut self, method: &str) -> Result<Item, Failure> {
        // A reply is one frame, and its content says where it ends.
        if self.dialect.framed {
            self.socket.read_exact(&mut [0; FRAME_HEADER])?;
        }
        let mut input: Box<dyn TInputProtocol> = match self.dialect.compact {
            true => Box::new(TCompactInputProtocol::new(&mut self.socket)),
            false => Box::new(TBinaryInputProtocol::new(&mut self.socket, true)),
        };

        let header = input.read_message_begin()?;
        match header.message_type {
            TMessageType::Reply if header.name == method => Ok(Item::read_struct(&mut *input)?),
            TMessageType::Exception => {
                Err(match thrift::Error::read_application_error_from_in_protocol(&mut *input)? {
                    ApplicationError { kind: ApplicationErrorKind::UnknownMethod, .. } => {
                        Failure::UnknownMethod
                    }
                    ApplicationError { message, .. } => Failure::Internal(message),
                })
            }
            _ => Err(Failure::Lost(format!("the reply does not answer {method}"))),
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
