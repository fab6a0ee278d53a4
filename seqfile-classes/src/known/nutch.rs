//! Nutch 1.x: the crawl database, fetched content, parses and links.

use std::sync::LazyLock;

use seqfile_core::class::{DataInput, utf8};
use seqfile_core::limits::DEFAULT_MAX_SIZE;
use seqfile_core::model::{Fields, Type, Value};
use seqfile_core::{Class, Codec, Error, Registry, Result};

use super::{code_name, fields, read_instant, row_class};

const STATUSES: [(u8, &str); 20] = [
    (0x01, "db_unfetched"),
    (0x02, "db_fetched"),
    (0x03, "db_gone"),
    (0x04, "db_redir_temp"),
    (0x05, "db_redir_perm"),
    (0x06, "db_notmodified"),
    (0x07, "db_duplicate"),
    (0x08, "db_orphan"),
    (0x09, "db_parse_failed"),
    (0x21, "fetch_success"),
    (0x22, "fetch_retry"),
    (0x23, "fetch_redir_temp"),
    (0x24, "fetch_redir_perm"),
    (0x25, "fetch_gone"),
    (0x26, "fetch_notmodified"),
    (0x41, "signature"),
    (0x42, "injected"),
    (0x43, "linked"),
    (0x44, "parse_metadata"),
    (0x45, "parse_failed"),
];

/// What each status below version 5 became.
const OLD_STATUSES: [u8; 8] = [0x41, 0x01, 0x02, 0x03, 0x43, 0x21, 0x22, 0x25];

static LINK: LazyLock<Fields> =
    LazyLock::new(|| fields([("url", Type::String), ("anchor", Type::String), ("metadata", Type::Any)]));
static PARSE_STATUS: LazyLock<Fields> = LazyLock::new(|| {
    fields([("major", Type::Int32), ("minor", Type::Int32), ("args", Type::list(Type::String))])
});

/// The MapWritables inside Nutch's classes hold its statuses.
static MAP: LazyLock<Class> =
    LazyLock::new(|| statuses().into_iter().fold(Registry::new(), Registry::with_class).class("MapWritable"));

fn statuses() -> [Class; 2] {
    let protocol =
        fields([("code", Type::Int32), ("last_modified", Type::Instant), ("args", Type::list(Type::String))]);
    [
        row_class("org.apache.nutch.parse.ParseStatus", &PARSE_STATUS, read_parse_status),
        row_class("org.apache.nutch.protocol.ProtocolStatus", &protocol, |input| {
            let version = read_version(input, 2)?;
            Ok(vec![Value::Int(input.u8()?.into()), read_instant(input)?, read_args(input, version)?])
        }),
    ]
}

pub(super) fn classes() -> Vec<Class> {
    let meta = || Type::map(Type::String, Type::list(Type::String));
    let links = || Type::list(Type::Row(LINK.clone()));
    let crawl_datum = fields([
        ("status", Type::String),
        ("fetch_time", Type::Instant),
        ("retries", Type::Int32),
        ("fetch_interval", Type::Int64),
        ("score", Type::Float32),
        ("modified_time", Type::Instant),
        ("signature", Type::Bytes),
        ("metadata", Type::Any),
    ]);
    let content = fields([
        ("url", Type::String),
        ("base", Type::String),
        ("content", Type::Bytes),
        ("content_type", Type::String),
        ("metadata", meta()),
    ]);
    let parse_data = fields([
        ("status", Type::Row(PARSE_STATUS.clone())),
        ("title", Type::String),
        ("outlinks", links()),
        ("content_metadata", meta()),
        ("parse_metadata", meta()),
    ]);

    let mut classes = vec![
        row_class("org.apache.nutch.crawl.CrawlDatum", &crawl_datum, read_crawl_datum),
        row_class("org.apache.nutch.protocol.Content", &content, read_content),
        row_class("org.apache.nutch.parse.ParseText", &fields([("text", Type::String)]), read_parse_text),
        row_class("org.apache.nutch.parse.ParseData", &parse_data, |input| {
            either_way(input, read_parse_data)
        }),
        row_class("org.apache.nutch.crawl.Inlinks", &fields([("inlinks", links())]), |input| {
            either_way(input, |input, has_extras| Ok(vec![read_links(input, Strings::Text, has_extras)?]))
        }),
    ];
    classes.extend(statuses());
    classes
}

/// How strings are stored: Nutch moved from UTF8 to Text in 2006.
#[derive(Clone, Copy)]
enum Strings {
    Utf,
    Text,
}

impl Strings {
    fn read<'a>(self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        Ok(Value::String(match self {
            Self::Utf => input.utf()?,
            Self::Text => input.text()?.into(),
        }))
    }

    fn read_meta<'a>(self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        input
            .list(|input| Ok((self.read(input)?, Value::List(input.list(|input| self.read(input))?))))
            .map(Value::Map)
    }
}

fn read_version(input: &mut DataInput<'_>, newest: u8) -> Result<u8> {
    let version = input.u8()?;
    if version > newest {
        Err(Error::corrupt(format!("its version is {version}, but the newest is {newest}")))
    } else {
        Ok(version)
    }
}

fn read_crawl_datum<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    let version = read_version(input, 7)?;
    let status = input.u8()?;
    let status = OLD_STATUSES.get(usize::from(status)).filter(|_| version < 5).unwrap_or(&status);
    let mut values =
        vec![code_name(*status, &STATUSES), read_instant(input)?, Value::Int(input.u8()?.into())];

    values.push(Value::Int(match version {
        ..5 => (f64::from(input.f32()?) * 86400.0).round() as i64,
        5 => input.f32()?.round() as i64,
        _ => input.i32()?.into(),
    }));
    values.push(Value::Float32(input.f32()?));

    if version >= 3 {
        values.push(read_instant(input)?);
        let length = input.u8()?;
        values.push(if length == 0 { Value::Null } else { Value::Bytes(input.take(length.into())?.into()) });
    }
    if version >= 4 {
        values.push(read_optional_map(input)?);
    }
    values.resize(8, Value::Null);
    Ok(values)
}

fn read_optional_map<'a>(input: &mut DataInput<'a>) -> Result<Value<'a>> {
    if input.bool()? { MAP.read(input) } else { Ok(Value::Null) }
}

fn read_content<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    fn read_fields<'a>(input: &mut DataInput<'a>, strings: Strings) -> Result<Vec<Value<'a>>> {
        let url = strings.read(input)?;
        let base = strings.read(input)?;
        let content = Value::Bytes(input.bytes()?.into());
        Ok(vec![url, base, content, strings.read(input)?, strings.read_meta(input)?])
    }

    if input.clone().i32()? < 0 {
        return input.i32().and_then(|_| read_fields(input, Strings::Text));
    }
    let plain = Codec::default().decompress(input.bytes()?, DEFAULT_MAX_SIZE)?;
    DataInput::read_all(&plain, |input| {
        let strings = if read_version(input, 2)? < 2 { Strings::Utf } else { Strings::Text };
        Ok(read_fields(input, strings)?.into_iter().map(Value::into_owned).collect())
    })
}

fn read_parse_text<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    Ok(vec![if read_version(input, 2)? == 2 { Strings::Text.read(input)? } else { gunzip(input.bytes()?)? }])
}

fn gunzip(stored: &[u8]) -> Result<Value<'static>> {
    let plain = "gzip".parse::<Codec>()?.decompress(stored, DEFAULT_MAX_SIZE)?;
    Ok(Value::String(utf8(&plain)?.to_owned().into()))
}

fn read_parse_status<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    let version = read_version(input, 2)?;
    Ok(vec![Value::Int(input.u8()?.into()), Value::Int(input.i16()?.into()), read_args(input, version)?])
}

/// A count of -1 stands for no list, and a length of -1 for no string. Version 1 compresses each string.
fn read_args<'a>(input: &mut DataInput<'a>, version: u8) -> Result<Value<'a>> {
    fn unless_absent<'a>(
        input: &mut DataInput<'a>,
        read: impl FnOnce(&mut DataInput<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        if input.clone().i32()? == -1 { input.i32().map(|_| Value::Null) } else { read(input) }
    }

    let read_string = |input: &mut DataInput<'a>| match input.bytes()? {
        bytes if version < 2 => gunzip(bytes),
        bytes => Ok(Value::String(utf8(bytes)?.into())),
    };
    unless_absent(input, |input| input.list(|input| unless_absent(input, read_string)).map(Value::List))
}

fn read_parse_data<'a>(input: &mut DataInput<'a>, has_extras: bool) -> Result<Vec<Value<'a>>> {
    let strings = if read_version(input, 5)? < 5 { Strings::Utf } else { Strings::Text };
    let status = Value::Row(PARSE_STATUS.clone(), read_parse_status(input)?);
    Ok(vec![
        status,
        strings.read(input)?,
        read_links(input, strings, has_extras)?,
        strings.read_meta(input)?,
        strings.read_meta(input)?,
    ])
}

fn read_links<'a>(input: &mut DataInput<'a>, strings: Strings, has_extras: bool) -> Result<Value<'a>> {
    let read_link = |input: &mut DataInput<'a>| {
        let url = strings.read(input)?;
        let anchor = strings.read(input)?;
        Ok(Value::Row(
            LINK.clone(),
            vec![url, anchor, if has_extras { read_optional_map(input)? } else { Value::Null }],
        ))
    };
    input.list(read_link).map(Value::List)
}

/// Links gained a map with no change of version. The right reading is the one that ends at the value's end.
fn either_way<'a>(
    input: &mut DataInput<'a>,
    read: impl Fn(&mut DataInput<'a>, bool) -> Result<Vec<Value<'a>>>,
) -> Result<Vec<Value<'a>>> {
    let bytes = input.take_rest();
    let attempt = |has_extras| DataInput::read_all(bytes, |input| read(input, has_extras));
    attempt(true).or_else(|error| attempt(false).map_err(|_| error))
}
