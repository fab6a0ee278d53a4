//! Calls to a NameNode that the library lacks, in Hadoop's RPC without Kerberos.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use seqfile_core::{Error, ErrorKind, Result};

const PROTOCOL: &str = "org.apache.hadoop.hdfs.protocol.ClientProtocol";
/// The magic, the version, no service class and no SASL.
const GREETING: &[u8] = b"hrpc\x09\0\0";
/// The ids of calls, in protobuf's zigzag form: -3 for the connection's context, and 0.
const CONTEXT_ID: u64 = 5;
const CALL_ID: u64 = 0;

/// A protobuf message.
#[derive(Default, PartialEq)]
pub(super) struct Message(Vec<u8>);

impl Message {
    pub fn number(mut self, field: u64, number: u64) -> Self {
        write_varint(&mut self.0, field << 3);
        write_varint(&mut self.0, number);
        self
    }

    pub fn bytes(mut self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        write_varint(&mut self.0, field << 3 | 2);
        write_delimited(&mut self.0, bytes.as_ref());
        self
    }

    /// The strings or messages in `field`.
    pub fn all(&self, field: u64) -> Result<Vec<Self>> {
        let mut rest = &self.0[..];
        let mut found = Vec::new();
        while !rest.is_empty() {
            let tag = read_varint(&mut rest)?;
            match tag & 7 {
                0 => drop(read_varint(&mut rest)?),
                2 => found.extend(Some(read_delimited(&mut rest)?).filter(|_| tag >> 3 == field)),
                _ => return Err(malformed()),
            }
        }
        Ok(found)
    }

    pub fn first(&self, field: u64) -> Result<Self> {
        Ok(self.all(field)?.into_iter().next().unwrap_or_default())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The NameNodes of one cluster, and whom to ask them as.
pub(super) struct NameNodes {
    pub addresses: Vec<String>,
    pub user: String,
    pub patience: Duration,
}

impl NameNodes {
    /// The active NameNode's answer.
    pub fn call(&self, method: &str, request: &Message) -> Result<Message> {
        let mut failure = Error::new(ErrorKind::Io, "no NameNode is active");
        for address in &self.addresses {
            let frame = match self.exchange(address, method, request) {
                Ok(frame) => frame,
                Err(error) => {
                    failure = Error::from(error).context(address);
                    continue;
                }
            };
            let mut rest = &frame[..];
            let header = read_delimited(&mut rest)?;
            match header.first(4)?.text() {
                exception if exception.is_empty() => return read_delimited(&mut rest),
                exception if exception.ends_with("StandbyException") => {}
                _ => {
                    return Err(Error::new(
                        ErrorKind::Io,
                        header.first(5)?.text().lines().next().unwrap_or_default(),
                    ));
                }
            }
        }
        Err(failure)
    }

    fn exchange(&self, address: &str, method: &str, request: &Message) -> io::Result<Vec<u8>> {
        // Without a client's id the NameNode does not take this call for the repeat of another.
        let header = |id| Message::default().number(1, 2).number(2, 0).number(3, id).bytes(4, []);
        let context = Message::default().bytes(2, Message::default().bytes(1, &self.user)).bytes(3, PROTOCOL);
        let call = Message::default().bytes(1, method).bytes(2, PROTOCOL).number(3, 1);

        let mut stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(self.patience))?;
        let frames = [frame(&[&header(CONTEXT_ID), &context]), frame(&[&header(CALL_ID), &call, request])];
        stream.write_all(&[GREETING, &frames.concat()].concat())?;

        let (mut length, mut answer) = ([0; 4], Vec::new());
        stream.read_exact(&mut length)?;
        stream.take(u32::from_be_bytes(length).into()).read_to_end(&mut answer)?;
        Ok(answer)
    }
}

fn frame(messages: &[&Message]) -> Vec<u8> {
    let mut body = Vec::new();
    messages.iter().for_each(|message| write_delimited(&mut body, &message.0));
    [&(body.len() as u32).to_be_bytes(), &body[..]].concat()
}

fn write_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn write_delimited(out: &mut Vec<u8>, bytes: &[u8]) {
    write_varint(out, bytes.len() as u64);
    out.extend(bytes);
}

fn read_varint(rest: &mut &[u8]) -> Result<u64> {
    let last = rest.iter().take(10).position(|byte| byte & 0x80 == 0).ok_or_else(malformed)?;
    let bytes = rest.split_off(..=last).ok_or_else(malformed)?;
    Ok(bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

fn read_delimited(rest: &mut &[u8]) -> Result<Message> {
    let length = usize::try_from(read_varint(rest)?).map_err(|_| malformed())?;
    rest.split_off(..length).map(|bytes| Message(bytes.into())).ok_or_else(malformed)
}

fn malformed() -> Error {
    Error::new(ErrorKind::Io, "the NameNode's answer is malformed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_reads_back_and_a_cut_one_is_an_error() {
        let long = "x".repeat(300);
        let message = Message::default().number(1, u64::MAX).bytes(2, &long).bytes(3, "y").bytes(2, "z");
        assert_eq!(message.all(2).unwrap().iter().map(Message::text).collect::<Vec<_>>(), [&long, "z"]);

        let whole_cuts = (1..message.0.len()).filter(|&cut| Message(message.0[..cut].into()).all(2).is_ok());
        assert_eq!(whole_cuts.count(), 3);
    }
}
