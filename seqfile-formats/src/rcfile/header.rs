//! The two forms of an RCFile's header.

use nom::branch::alt;
use nom::bytes::streaming::{tag, take};
use nom::combinator::{cond, map_opt};
use nom::number::streaming::{be_u8, be_u32};
use nom::{IResult, Parser};
use seqfile_core::class::DataInput;
use seqfile_core::storage::Input;
use seqfile_core::{Error, ErrorKind, Result};

const NEW_START: &[u8] = b"RCF\x01";
/// Until Hive 0.9 it posed as a SequenceFile.
const OLD_START: &[u8] = b"SEQ\x06\x2dorg.apache.hadoop.hive.ql.io.RCFile$KeyBuffer\x2forg.apache.hadoop.hive.ql.io.RCFile$ValueBuffer";
const WIDTH_KEY: &str = "hive.io.rcfile.column.number";
const MAX_WIDTH: usize = 100_000;

/// Whether `input` starts as an RCFile.
pub fn is_start(input: &mut Input) -> Result<bool> {
    // Only a file that starts with SEQ is read further, since a pipe may be slow to give more.
    Ok(input.peek(4)? == NEW_START
        || input.peek(4)? == &OLD_START[..4] && input.peek(OLD_START.len())? == OLD_START)
}

/// What the start of an RCFile says about the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Header {
    /// The codec's class, if anything is compressed.
    pub codec: Option<String>,
    /// The pairs that the writer noted.
    pub metadata: Vec<(String, String)>,
    /// The marker between row groups.
    pub sync: [u8; 16],
    /// The number of columns.
    pub width: usize,
}

impl Header {
    /// Reads a header of at most `limit` bytes.
    pub fn read(input: &mut Input, limit: usize) -> Result<Self> {
        let mut size = 1024.min(limit);
        loop {
            let bytes = input.peek(size)?;
            let error = match parse(bytes) {
                Ok((rest, header)) => {
                    let length = bytes.len() - rest.len();
                    return input.seek_to(input.position() + length as u64).map(|()| header);
                }
                Err(nom::Err::Incomplete(_)) if bytes.len() < size => {
                    Error::new(ErrorKind::Truncated, "the file is truncated inside its header")
                }
                Err(nom::Err::Incomplete(_)) if size < limit => {
                    size = limit.min(size * 4);
                    continue;
                }
                Err(nom::Err::Incomplete(_)) => Error::new(
                    ErrorKind::Limit,
                    format!("the header is larger than the limit of {limit} bytes"),
                )
                .suggest("see {max_header_size}"),
                Err(_) => Error::corrupt("not an RCFile, or one whose header is damaged"),
            };
            return Err(error.in_file(input.name()).at_offset(0));
        }
    }
}

fn parse(bytes: &[u8]) -> IResult<&[u8], Header> {
    let new = (tag(NEW_START), be_u8).map(|(_, is_compressed)| is_compressed);
    let old = (tag(OLD_START), be_u8, tag(&[0][..])).map(|(_, is_compressed, _)| is_compressed);
    let (rest, is_compressed) = alt((new, old)).parse(bytes)?;
    let (mut rest, (codec, count)) = (cond(is_compressed != 0, text), be_u32).parse(rest)?;
    let mut metadata = Vec::new();
    for _ in 0..count {
        let pair;
        (rest, pair) = (text, text).parse(rest)?;
        metadata.push(pair);
    }

    let width = metadata.iter().find(|(key, _)| key == WIDTH_KEY).and_then(|(_, digits)| digits.parse().ok());
    let width = width.filter(|width| (1..=MAX_WIDTH).contains(width));
    let (rest, (sync, width)) =
        map_opt(take(16_usize), |sync: &[u8]| sync.try_into().ok().zip(width)).parse(rest)?;
    Ok((rest, Header { codec, metadata, sync, width }))
}

fn text(bytes: &[u8]) -> IResult<&[u8], String> {
    let (rest, length) = size(bytes)?;
    take(length).map(|text| String::from_utf8_lossy(text).into_owned()).parse(rest)
}

/// Hadoop's vint, which must not be negative.
pub(super) fn size(bytes: &[u8]) -> IResult<&[u8], usize> {
    let mut input = DataInput::new(bytes);
    let number = input.vlong().map_err(|_| nom::Err::Incomplete(nom::Needed::Unknown))?;
    let size = i32::try_from(number).ok().and_then(|number| usize::try_from(number).ok());
    size.map(|size| (input.remaining(), size))
        .ok_or(nom::Err::Error(nom::error::Error::new(bytes, nom::error::ErrorKind::Verify)))
}
