//! Thrift's SASL transport with Kerberos: a handshake, and then messages in frames.

use std::io::{self, Read, Write};

use byteorder::{BigEndian, ReadBytesExt};
use seqfile_core::{Error, ErrorKind, Result};

use super::gssapi::Context;

const START: u8 = 1;
const OK: u8 = 2;
const BAD: u8 = 3;
const ERROR: u8 = 4;
const COMPLETE: u8 = 5;
const MAX_TOKEN_SIZE: u64 = 1 << 20;

/// What guards the messages after the login. Each is its bit in the handshake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    Authentication = 1,
    Integrity = 2,
    Privacy = 4,
}

impl Protection {
    /// The strongest comes first.
    pub const ALL: [Self; 3] = [Self::Privacy, Self::Integrity, Self::Authentication];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|protection| protection.name().eq_ignore_ascii_case(name))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Authentication => "authentication",
            Self::Integrity => "integrity",
            Self::Privacy => "privacy",
        }
    }

    /// The strongest that the server has `offered` and the client accepts.
    fn choose(offered: u8, accepted: &[Self]) -> Result<Self> {
        let offered = Self::ALL.into_iter().filter(|protection| offered & *protection as u8 != 0);
        offered.clone().find(|protection| accepted.contains(protection)).ok_or_else(|| {
            let names = offered.map(Self::name).collect::<Vec<_>>().join(", ");
            failed(format!("the server offers only {names}, which hadoop.rpc.protection does not allow"))
        })
    }
}

/// A login that has succeeded.
pub struct Session {
    context: Context,
    protection: Protection,
}

impl Session {
    pub fn log_in(
        stream: &mut (impl Read + Write),
        principal: &str,
        accepted: &[Protection],
    ) -> Result<Self> {
        let mut context = Context::new(principal)?;
        let (mut token, mut is_complete) = context
            .step(&[])
            .map_err(|error| error.hint("run kinit, or name a keytab in KRB5_CLIENT_KTNAME"))?;
        send(stream, START, b"GSSAPI")?;
        // The last token is sent even if it is empty, and is answered with the protections that the server offers.
        let offer = loop {
            send(stream, OK, &token)?;
            let answer = receive(stream, OK)?;
            if is_complete {
                break context.unwrap(&answer, false)?;
            }
            (token, is_complete) = context.step(&answer)?;
        };

        let [offered, _, _, _] = offer[..] else { return Err(failed("the server's offer is malformed")) };
        let protection = Protection::choose(offered, accepted)?;
        // The size of the largest frame that we take must be zero if frames are not wrapped.
        let size = if protection == Protection::Authentication { 0 } else { 0xff };
        send(stream, COMPLETE, &context.wrap(&[protection as u8, size, size, size], false)?)?;
        receive(stream, COMPLETE).map(|_| Self { context, protection })
    }

    /// The frame that holds `message`.
    pub fn frame(&mut self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(match self.protection {
            Protection::Authentication => with_length(message),
            protection => with_length(&self.context.wrap(message, protection == Protection::Privacy)?),
        })
    }

    /// The message in the next frame.
    pub fn read_frame(&mut self, stream: &mut impl Read, limit: u64) -> Result<Vec<u8>> {
        let frame = read_counted(stream, limit)?;
        match self.protection {
            Protection::Authentication => Ok(frame),
            protection => self.context.unwrap(&frame, protection == Protection::Privacy),
        }
    }
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn read_counted(stream: &mut impl Read, limit: u64) -> Result<Vec<u8>> {
    let length = u64::from(stream.read_u32::<BigEndian>()?);
    let mut bytes = Vec::new();
    if length > limit {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("the server announces a message of {length} bytes"),
        ));
    }
    if stream.take(length).read_to_end(&mut bytes)? < length as usize {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    Ok(bytes)
}

fn send(stream: &mut impl Write, status: u8, payload: &[u8]) -> Result<()> {
    Ok(stream.write_all(&[vec![status], with_length(payload)].concat())?)
}

fn receive(stream: &mut impl Read, expected: u8) -> Result<Vec<u8>> {
    let is_plain = || failed("the server does not answer in SASL; check hive.metastore.sasl.enabled");
    match stream.read_u8().map_err(|_| is_plain())? {
        status if status == expected => read_counted(stream, MAX_TOKEN_SIZE),
        BAD | ERROR => {
            let cause = read_counted(stream, MAX_TOKEN_SIZE)?;
            Err(failed(format!("the server says {:.200}", String::from_utf8_lossy(&cause))))
        }
        _ => Err(is_plain()),
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, cause)
}

#[cfg(test)]
mod tests {
    use super::Protection::*;
    use super::*;

    #[test]
    fn the_strongest_common_protection_is_chosen() {
        assert_eq!(Protection::choose(7, &Protection::ALL).unwrap(), Privacy);
        assert_eq!(Protection::choose(7, &[Authentication, Integrity]).unwrap(), Integrity);
        assert!(
            Protection::choose(3, &[Privacy]).unwrap_err().message().contains("integrity, authentication")
        );
    }

    #[test]
    fn a_message_reads_back_and_no_part_of_it_does() {
        let mut chance = fastrand::Rng::with_seed(1);
        for length in 0..100 {
            let payload = (0..length).map(|_| chance.u8(..)).collect::<Vec<_>>();
            let mut bytes = Vec::new();
            send(&mut bytes, OK, &payload).unwrap();
            assert_eq!(receive(&mut &bytes[..], OK).unwrap(), payload);
            assert!(receive(&mut &bytes[..], COMPLETE).is_err());
            assert!(receive(&mut &bytes[..chance.usize(..bytes.len())], OK).is_err());
        }
        assert_eq!(receive(&mut &b"\x02\xff\xff\xff\xff"[..], OK).unwrap_err().kind(), ErrorKind::Limit);
    }
}
