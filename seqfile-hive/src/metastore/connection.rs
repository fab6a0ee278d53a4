//! A connection to one of a metastore's servers, and to the next if that fails.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use seqfile_classes::thrift::{self, Item, Protocol, Reply};
use seqfile_core::{Error, ErrorKind, Result};

use super::sasl::Session;
use super::site::{Login, Site, WHERE_IT_IS};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ANSWER_SIZE: u64 = 256 << 20;

pub struct Connection {
    /// The one in use comes first.
    servers: Vec<String>,
    login: Option<Login>,
    link: Option<Link>,
}

struct Link {
    stream: BufReader<TcpStream>,
    session: Option<Session>,
}

impl Connection {
    /// For `server`, or else for those in `hive-site.xml`. The first call connects.
    pub fn new(server: Option<&str>) -> Result<Self> {
        let site = Site::load()?;
        let servers = server.map_or_else(|| site.servers(), |server| Ok(vec![server.into()]))?;
        Ok(Self { servers, login: site.login()?, link: None })
    }

    /// The reply of the first server that gives one. All our calls only read, so it is safe to repeat them.
    pub fn call(&mut self, method: &str, arguments: &Item) -> Result<Reply> {
        let mut failures = Vec::new();
        loop {
            let error = match self.call_first(method, arguments) {
                Ok(reply) => return Ok(reply),
                Err(error) if self.servers.len() == 1 => return Err(error),
                Err(error) => error.context(&self.servers[0]),
            };
            self.servers.rotate_left(1);
            if failures.len() + 1 == self.servers.len() {
                return Err(error.context(format_args!("no server answered: {}; and", failures.join("; "))));
            }
            failures.push(error.bare_message().to_string());
        }
    }

    fn call_first(&mut self, method: &str, arguments: &Item) -> Result<Reply> {
        let mut link =
            self.link.take().map_or_else(|| Link::open(&self.servers[0], self.login.as_ref()), Ok)?;
        let refused = |cause: String| {
            let error = Error::new(ErrorKind::Io, cause);
            if self.login.is_some() {
                return error;
            }
            let ways = format!(
                "for a login with Kerberos (SASL), {WHERE_IT_IS}; passwords, TLS, framing and HTTP are not supported"
            );
            error.hint(ways).suggest("read the table's folder with {ddl}")
        };
        match link.exchange(method, arguments) {
            Err(error) if error.kind() == ErrorKind::Truncated => {
                Err(refused(format!("the metastore hung up on {method}")))
            }
            Err(error) => {
                Err(refused(format!("the metastore gave no answer to {method} ({})", error.bare_message())))
            }
            Ok(Reply::Foreign(3 | 4)) => Err(refused("the server asks for a login".into())),
            Ok(Reply::Foreign(_)) => Err(refused("the server does not answer as a metastore".into())),
            Ok(reply) => {
                self.link = Some(link);
                Ok(reply)
            }
        }
    }
}

impl Link {
    fn open(server: &str, login: Option<&Login>) -> Result<Self> {
        let mut stream = connect(server).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot connect to the metastore: {error}"))
        })?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        let log_in = |login: &Login| {
            let principal = login.principal_of(server);
            Session::log_in(&mut stream, &principal, &login.protections)
                .map_err(|error| error.context(format_args!("the Kerberos login to {principal:.200} failed")))
        };
        let session = login.map(log_in).transpose()?;
        Ok(Self { stream: BufReader::new(stream), session })
    }

    fn exchange(&mut self, method: &str, arguments: &Item) -> Result<Reply> {
        let call = &thrift::call(method, arguments, Protocol::Binary);
        let Some(session) = &mut self.session else {
            self.stream.get_mut().write_all(call)?;
            return thrift::read_reply(self.stream.by_ref().take(MAX_ANSWER_SIZE), method, Protocol::Binary);
        };
        self.stream.get_mut().write_all(&session.frame(call)?)?;
        thrift::read_reply(
            &session.read_frame(&mut self.stream, MAX_ANSWER_SIZE)?[..],
            method,
            Protocol::Binary,
        )
    }
}

fn connect(server: &str) -> io::Result<TcpStream> {
    let mut attempts =
        server.to_socket_addrs()?.map(|socket| TcpStream::connect_timeout(&socket, CONNECT_TIMEOUT));
    let first = attempts.next().unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()));
    first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
}

seqfile_core::debug_by_name!(Connection);
