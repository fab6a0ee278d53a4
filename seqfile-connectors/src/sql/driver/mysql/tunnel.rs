//! TLS on our own terms. The library adds the public authorities to any that it is given, so that a certificate
//! which anyone can get would pass, and it tells the password to any server that asks. Here it speaks to a private
//! Unix socket, and a thread carries that over TLS.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use mysql::{Conn, OptsBuilder};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use seqfile_core::Result;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional_with_sizes};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio_rustls::TlsConnector;

use super::cause;
use super::login::is_stranger;
use crate::sql::driver::{PASSWORD_WITHHELD, cannot_connect, tls};
use crate::sql::server::{Server, Tls};

const BUFFER_SIZE: usize = 64 << 10;
/// `CLIENT_SSL`, within the second byte of either side's capabilities.
const HAS_TLS: u8 = 0x08;
/// A request for TLS is this much of the start of a login.
const TLS_REQUEST_SIZE: usize = 32;
const OK: u8 = 0x00;
const REFUSAL: u8 = 0xff;
/// The password was in the server's cache, and OK follows unasked.
const CACHED: [u8; 2] = [1, 3];
/// It was not, so the server wants the password itself.
const NOT_CACHED: [u8; 2] = [1, 4];

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<S: AsyncRead + AsyncWrite + Unpin + Send> Stream for S {}

pub(super) fn connect(server: &Server, config: ClientConfig, options: OptsBuilder) -> Result<Conn> {
    let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
    let socket = folder.path().join("mysql");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let listener = runtime.block_on(async { UnixListener::bind(&socket) })?;

    let (server, (report, failures)) = (server.clone(), mpsc::channel());
    let carry = async move {
        let (mut near, _) = listener.accept().await?;
        match log_in(&mut near, &server, config).await {
            Ok(mut far) => {
                copy_bidirectional_with_sizes(&mut near, &mut far, BUFFER_SIZE, BUFFER_SIZE).await.map(drop)
            }
            Err(failure) => report.send(failure).map_err(io::Error::other),
        }
    };
    thread::Builder::new().name("mysql-tls".into()).spawn(move || runtime.block_on(carry))?;

    Conn::new(options.socket(Some(socket.to_string_lossy()))).map_err(|failure| match failures.try_recv() {
        Ok(ours) if !matches!(failure, mysql::Error::MySqlError(_)) => {
            cannot_connect(tls::explain(&ours).unwrap_or_else(|| ours.to_string()))
        }
        _ => cannot_connect(cause(&failure)),
    })
}

/// Passes the login on.
async fn log_in(near: &mut UnixStream, server: &Server, config: ClientConfig) -> io::Result<Box<dyn Stream>> {
    let mut far = TcpStream::connect((server.host.as_str(), server.port)).await?;
    far.set_nodelay(true)?;
    SockRef::from(&far).set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)))?;

    let (_, greeting) = receive(&mut far).await?;
    send(near, 0, &greeting).await?;
    let (_, mut login) = receive(near).await?;
    // After the version's NUL come the session's number, 8 bytes of challenge, a filler, and the capabilities.
    let capabilities = greeting.iter().position(|&byte| byte == 0).and_then(|end| greeting.get(end + 15));
    let has_tls = capabilities.is_some_and(|bits| bits & HAS_TLS != 0) && login.len() >= TLS_REQUEST_SIZE;

    let mut far: Box<dyn Stream> = if has_tls {
        login[1] |= HAS_TLS;
        send(&mut far, 1, &login[..TLS_REQUEST_SIZE]).await?;
        let name = ServerName::try_from(server.host.clone()).map_err(io::Error::other)?;
        Box::new(TlsConnector::from(Arc::new(config)).connect(name, far).await?)
    } else if server.tls == Tls::Prefer && server.client_identity().is_none() {
        Box::new(far)
    } else {
        return Err(io::Error::other("the server offers no TLS"));
    };
    // Our request for TLS is one packet more, so the server's numbers run ahead.
    let lead = u8::from(has_tls);
    send(&mut far, 1 + lead, &login).await?;

    loop {
        let (number, answer) = receive(&mut far).await?;
        if answer.starts_with(&NOT_CACHED) && is_stranger(server) {
            return Err(io::Error::other(PASSWORD_WITHHELD));
        }
        send(near, number.wrapping_sub(lead), &answer).await?;
        if matches!(answer.first(), Some(&(OK | REFUSAL))) {
            return Ok(far);
        }
        if answer != CACHED {
            let (number, reply) = receive(near).await?;
            send(&mut far, number.wrapping_add(lead), &reply).await?;
        }
    }
}

/// A packet's number and content.
async fn receive(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<(u8, Vec<u8>)> {
    let header = stream.read_u32_le().await?;
    let length = u64::from(header & 0xff_ffff);
    let mut content = Vec::new();
    if stream.take(length).read_to_end(&mut content).await? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(((header >> 24) as u8, content))
}

async fn send(stream: &mut (impl AsyncWrite + Unpin), number: u8, content: &[u8]) -> io::Result<()> {
    let header = content.len() as u32 | u32::from(number) << 24;
    stream.write_all(&[&header.to_le_bytes(), content].concat()).await?;
    stream.flush().await
}
