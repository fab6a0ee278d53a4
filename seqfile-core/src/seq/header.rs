//! The header of a SequenceFile, in versions 1 to 6.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use nom::Parser;
use nom::bytes::streaming::take;
use nom::combinator::cond;
use nom::multi::length_data;
use nom::number::streaming::{be_i32, be_u16, u8};

use super::frame::{Fault, Parsed, Sync, fail, sized};
use crate::class::{DataOutput, Registry};
use crate::codec::Codec;
use crate::model::java;
use crate::storage::Input;
use crate::stream::Schema;
use crate::wording::counted;
use crate::{Error, ErrorKind, Result};

const MAGIC: &[u8] = b"SEQ";
const VERSION: u8 = 6;

/// The short class names that Hadoop's `WritableName` resolves in a header.
const ALIASES: [(&str, &str); 4] = [
    ("null", "org.apache.hadoop.io.NullWritable"),
    ("long", "org.apache.hadoop.io.LongWritable"),
    ("UTF8", "org.apache.hadoop.io.UTF8"),
    ("MD5Hash", "org.apache.hadoop.io.MD5Hash"),
];

/// What a SequenceFile compresses. It parses from, and prints as, `none`, `record` or `block`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Nothing.
    None,
    /// Each value by itself.
    Record,
    /// The keys and the values of many records together.
    Block,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["none", "record", "block"][*self as usize])
    }
}

impl std::str::FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::None, Self::Record, Self::Block]
            .into_iter()
            .find(|layout| layout.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::usage(format!("there is no compression '{name}'")).hint("choose none, record or block")
        })
    }
}

/// A [`Layout`] with its codec.
#[derive(Debug, Clone)]
pub enum Compression {
    /// Nothing is compressed.
    None,
    /// Each value is compressed by itself.
    Record(Codec),
    /// The keys and the values of many records are compressed together.
    Block(Codec),
}

impl Compression {
    /// Puts the two together; [`Layout::None`] has no use for the codec.
    pub fn new(layout: Layout, codec: Codec) -> Self {
        match layout {
            Layout::None => Self::None,
            Layout::Record => Self::Record(codec),
            Layout::Block => Self::Block(codec),
        }
    }

    /// What is compressed.
    pub fn layout(&self) -> Layout {
        match self {
            Self::None => Layout::None,
            Self::Record(_) => Layout::Record,
            Self::Block(_) => Layout::Block,
        }
    }

    /// The codec, if anything is compressed.
    pub fn codec(&self) -> Option<&Codec> {
        match self {
            Self::None => None,
            Self::Record(codec) | Self::Block(codec) => Some(codec),
        }
    }
}

/// Blocks with zlib, which every Hadoop can read.
impl Default for Compression {
    fn default() -> Self {
        Self::Block(Codec::default())
    }
}

/// The pairs of strings in a header, in the order of their keys. Bytes that are not UTF-8 are kept for writing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metadata(BTreeMap<Vec<u8>, Vec<u8>>);

impl Metadata {
    /// No pairs.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<Cow<'_, str>> {
        self.0.get(key.as_bytes()).map(|value| String::from_utf8_lossy(value))
    }

    /// Sets the value of `key`.
    pub fn insert(&mut self, key: &str, value: &str) {
        self.0.insert(key.into(), value.into());
    }

    /// The pairs by which seqtool says what the records mean. Files that differ in them cannot be mixed.
    pub(super) fn own_notes(&self) -> String {
        let notes = self.iter().filter(|(key, _)| key.starts_with("seqtool."));
        notes.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(", ")
    }

    /// Removes `key`, if it is there.
    pub fn remove(&mut self, key: &str) {
        self.0.remove(key.as_bytes());
    }

    /// The pairs.
    pub fn iter(&self) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
        self.0.iter().map(|(key, value)| (String::from_utf8_lossy(key), String::from_utf8_lossy(value)))
    }
}

/// What the start of a SequenceFile says about the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Header {
    version: u8,
    key_class: String,
    value_class: String,
    layout: Layout,
    codec_class: Option<String>,
    metadata: Metadata,
    pub(super) sync: Option<Sync>,
}

impl Header {
    pub(super) fn new(schema: &Schema, compression: &Compression, sync: Sync) -> Self {
        Self {
            version: VERSION,
            key_class: schema.key().name().into(),
            value_class: schema.value().as_stored().name().into(),
            layout: compression.layout(),
            codec_class: compression.codec().map(|codec| codec.class_name().into()),
            metadata: schema.metadata().clone(),
            sync: Some(sync),
        }
    }

    /// Whether a file that starts with these four bytes claims to be a SequenceFile.
    pub fn is_start(bytes: &[u8]) -> bool {
        matches!(bytes.strip_prefix(MAGIC), Some([0..9, ..]))
    }

    /// The version of the format, from 0 to 6.
    pub fn version(&self) -> u8 {
        self.version
    }

    /// The Java class of the keys.
    pub fn key_class(&self) -> &str {
        &self.key_class
    }

    /// The Java class of the values.
    pub fn value_class(&self) -> &str {
        &self.value_class
    }

    /// What is compressed.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The Java class of the codec, if anything is compressed.
    pub fn codec_class(&self) -> Option<&str> {
        self.codec_class.as_deref()
    }

    /// What the writer noted.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The bytes of the file's sync marker; version 1 has none.
    pub fn sync(&self) -> Option<[u8; 16]> {
        self.sync
    }

    /// Reads a header of at most `limit` bytes, and leaves `input` just after it.
    pub(super) fn read(input: &mut Input, limit: usize) -> Result<Self> {
        let start = input.position();
        let name = input.name().to_owned();
        let mut wanted = 256;
        loop {
            let bytes = input.peek(wanted.min(limit))?;
            let available = bytes.len();
            match Self::parse(bytes) {
                Ok((header, size)) => return input.seek_to(start + size as u64).map(|()| header),
                Err(error) if error.kind() != ErrorKind::Truncated => return Err(error.in_file(name)),
                Err(_) if available == limit => {
                    let limit = counted(limit as u64, "byte");
                    let cause = format!("the header is damaged, or larger than the limit of {limit}");
                    return Err(Error::new(ErrorKind::Limit, cause)
                        .suggest("see {max_header_size}")
                        .in_file(name));
                }
                Err(_) if available == wanted => wanted *= 4,
                Err(error) => {
                    // If a failed read cut the header short, that is the better message.
                    input.seek_to(start + available as u64)?;
                    return input.peek(1).and(Err(error.in_file(name)));
                }
            }
        }
    }

    /// Parses the header at the start of `bytes`, and gives its size too.
    pub(super) fn parse(bytes: &[u8]) -> Result<(Self, usize)> {
        let truncated = |cause| Error::new(ErrorKind::Truncated, cause).at_offset(bytes.len() as u64);
        let (version, fields) = match bytes.strip_prefix(MAGIC) {
            _ if bytes.is_empty() => {
                return Err(truncated("the file is empty, so it has no SequenceFile header"));
            }
            Some([version @ ..=VERSION, fields @ ..]) => (*version, fields),
            Some([version @ ..9, ..]) => {
                return Err(Error::unsupported(format!(
                    "SequenceFile version {version} is not known; the newest is 6"
                )));
            }
            _ if MAGIC.starts_with(bytes) => {
                return Err(truncated("the file is truncated inside its header"));
            }
            _ if is_packed_file(bytes) => {
                let error = Error::corrupt("not a SequenceFile, but an image or a document");
                return Err(error
                    .suggest("to read each file of a folder as one record, use {from=dir}")
                    .at_offset(0));
            }
            _ if let Some(kind) = kind_of_start(bytes) => {
                let hint = match kind {
                    "text" => "name its format, as in {from=text}, {from=csv} or {from=jsonl}".into(),
                    _ => format!("read it with {{from={}}}", kind.to_lowercase()),
                };
                return Err(Error::corrupt(format!("not a SequenceFile, but {kind}"))
                    .suggest(&hint)
                    .at_offset(0));
            }
            _ if bytes.starts_with(b"\x1f\x8b\x08") => {
                let hint = "pipe it through gunzip or, if it is text, end its name as in .txt.gz or .csv.gz";
                return Err(Error::corrupt("not a SequenceFile: this is compressed with gzip")
                    .hint(hint)
                    .at_offset(0));
            }
            _ => {
                let hint =
                    "name its format with {from} or, if its header is lost, use `seqtool repair` with {like}";
                return Err(Error::corrupt("not a SequenceFile: the header's magic is missing")
                    .suggest(hint)
                    .at_offset(0));
            }
        };

        match parse_fields(version, fields) {
            Ok((rest, header)) => Ok((header, bytes.len() - rest.len())),
            Err(nom::Err::Incomplete(_)) => Err(truncated("the file is truncated inside its header")),
            Err(nom::Err::Error(fault) | nom::Err::Failure(fault)) => {
                Err(Error::corrupt(format!("the header is damaged: {}", Error::from(fault).message()))
                    .at_offset(0))
            }
        }
    }

    /// The header in version 6.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &[VERSION]].concat();
        bytes.put_text(self.key_class.as_bytes());
        bytes.put_text(self.value_class.as_bytes());
        bytes.extend([u8::from(self.layout != Layout::None), u8::from(self.layout == Layout::Block)]);
        if let Some(codec) = &self.codec_class {
            bytes.put_text(codec.as_bytes());
        }

        bytes.extend((self.metadata.0.len() as i32).to_be_bytes());
        for (key, value) in &self.metadata.0 {
            bytes.put_text(key);
            bytes.put_text(value);
        }
        bytes.extend(self.sync.iter().flatten());
        bytes
    }

    /// Looks up the classes and the codec.
    pub(super) fn resolve(&self, registry: &Registry) -> Result<(Schema, Compression)> {
        if self.key_class.ends_with(".RCFile$KeyBuffer") {
            let cause = "this is a Hive RCFile, whose columns only start like a SequenceFile";
            return Err(Error::unsupported(cause).hint("read it with Hive or Spark"));
        }

        let codec = self.codec_class.as_deref().map(|class| registry.codec(class)).transpose()?;
        let compression = Compression::new(self.layout, codec.unwrap_or_default());
        let schema = Schema::new(registry.class(&self.key_class), registry.class(&self.value_class));
        Ok((schema.with_metadata(self.metadata.clone()).with_compression(compression.clone()), compression))
    }
}

fn parse_fields(version: u8, input: &[u8]) -> Parsed<'_, Header> {
    let class = |input| class_name(version, input);
    let flag = |since: u8| cond(version >= since, u8).map(|flag| flag.is_some_and(|flag| flag != 0));

    let (input, (key_class, value_class, is_compressed, is_block)) =
        (class, class, flag(3), flag(4)).parse(input)?;
    let (input, codec_class) = cond(is_compressed && version >= 5, class).parse(input)?;
    let (input, metadata) = cond(version >= 6, metadata).parse(input)?;
    let (input, sync) =
        cond(version >= 2, take(16_usize).map_opt(|sync: &[u8]| sync.try_into().ok())).parse(input)?;

    let layout = match (is_compressed, is_block) {
        (false, false) => Layout::None,
        (true, false) => Layout::Record,
        (true, true) => Layout::Block,
        (false, true) => return fail(Fault::Malformed("it has blocks but no compression")),
    };
    let codec_class =
        is_compressed.then(|| codec_class.unwrap_or_else(|| Codec::default().class_name().into()));
    Ok((
        input,
        Header {
            version,
            key_class,
            value_class,
            layout,
            codec_class,
            metadata: metadata.unwrap_or_default(),
            sync,
        },
    ))
}

fn class_name(version: u8, input: &[u8]) -> Parsed<'_, String> {
    let (input, bytes) = if version >= 4 { sized(input)? } else { length_data(be_u16).parse(input)? };
    let name =
        java::decode_utf(bytes, None).filter(|name| !name.is_empty() && !name.contains(char::is_control));
    let Some(name) = name else { return fail(Fault::Malformed("a class name is not readable")) };
    Ok((input, ALIASES.iter().find(|(alias, _)| *alias == name).map_or(&*name, |(_, full)| full).to_owned()))
}

fn metadata(input: &[u8]) -> Parsed<'_, Metadata> {
    let (mut input, count) = be_i32(input)?;
    if count < 0 {
        return fail(Fault::Malformed("the metadata count is negative"));
    }

    let mut metadata = Metadata::new();
    for _ in 0..count {
        let (rest, (key, value)) = (sized, sized).parse(input)?;
        metadata.0.insert(key.into(), value.into());
        input = rest;
    }
    Ok((input, metadata))
}

/// Whether `bytes` start one of the kinds of file that people pack into SequenceFiles.
pub fn is_packed_file(bytes: &[u8]) -> bool {
    let starts: [&[u8]; 7] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF", b"RIFF", b"II*\0", b"MM\0*"];
    starts.iter().any(|start| bytes.starts_with(start))
}

/// What a file that starts so is, if it is of a kind that lies beside SequenceFiles: text, Parquet, ORC or Avro.
pub fn kind_of_start(start: &[u8]) -> Option<&'static str> {
    match start {
        _ if MAGIC.starts_with(start) || is_packed_file(start) => None,
        [b'O', b'b', b'j', 1, ..] => Some("Avro"),
        _ if is_text(start) => Some("text"),
        [b'O', b'R', b'C', ..] => Some("ORC"),
        [b'P', b'A', b'R', b'1', ..] => Some("Parquet"),
        _ => None,
    }
}

/// Hive's delimiters count as text.
fn is_text(start: &[u8]) -> bool {
    let start = &start[..start.len().min(512)];
    let is_utf8 = str::from_utf8(start).map_or_else(|error| error.error_len().is_none(), |_| true);
    is_utf8 && !start.iter().any(|byte| matches!(byte, 0 | 4..=8 | 14..=26 | 28..=31))
}
