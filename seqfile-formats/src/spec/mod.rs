//! SPECs: the user's word on what the bytes of a key or value mean.
//!
//! | SPEC | reads a key or value as |
//! | --- | --- |
//! | a class | that class, whatever the header says |
//! | `utf8`, `bytes`, `json` | the content of a Text or BytesWritable |
//! | `array(CLASS)` | an ArrayWritable of that class |
//! | `fields(id int, name text)` | a custom Writable that writes these fields in turn |
//! | `hive(…)`, `hive-binary(…)` | a Hive row, with columns in Hive's DDL |
//! | `sqoop(id int, name varchar)` | a record class that Sqoop generated |
//! | `protobuf(FILE.proto, Message)` | a protobuf message |

mod content;
mod fields;
#[cfg(feature = "protobuf")]
mod protobuf;
mod sqoop;
pub(crate) mod stored;
mod syntax;

use std::sync::Arc;

use jiff::tz::TimeZone;
use seqfile_core::model::{Fields, Type};
use seqfile_core::stream::KeyRole;
use seqfile_core::{Class, Error, IntoOption, Registry, Result, Schema};

pub(crate) use content::{Content, Framed};
pub use stored::{apply_stored, has_counted_keys, has_row_numbers, is_noted};
pub(crate) use syntax::{Column, TypeName};

use crate::Encoding;
use crate::hive::{self, Dialect, HiveBinary, HiveText, Tally};
use syntax::Parser;

/// The options that some SPECs take.
#[derive(Clone, Default)]
pub struct SpecOptions {
    registry: Option<Registry>,
    delimiters: [Option<u8>; 3],
    escape: Option<u8>,
    null: Option<Vec<u8>>,
    is_strict: bool,
    timezone: Option<String>,
    encoding: Option<Encoding>,
}

impl SpecOptions {
    /// The classes that a SPEC may name, in place of those of [`registry`](crate::registry).
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Hive's delimiter between fields: byte 1 by default.
    pub fn field_delimiter(mut self, delimiter: impl Into<Option<u8>>) -> Self {
        self.delimiters[0] = delimiter.into();
        self
    }

    /// Hive's delimiter between the items of an array, a map or a struct: byte 2 by default.
    pub fn collection_delimiter(mut self, delimiter: impl Into<Option<u8>>) -> Self {
        self.delimiters[1] = delimiter.into();
        self
    }

    /// Hive's delimiter between a map's key and value: byte 3 by default.
    pub fn map_key_delimiter(mut self, delimiter: impl Into<Option<u8>>) -> Self {
        self.delimiters[2] = delimiter.into();
        self
    }

    /// Hive's escape byte: none by default.
    pub fn escape(self, escape: impl Into<Option<u8>>) -> Self {
        Self { escape: escape.into(), ..self }
    }

    /// Hive's text for null: `\N` by default.
    pub fn null(self, null: impl IntoOption<Vec<u8>>) -> Self {
        Self { null: null.into_option(), ..self }
    }

    /// Whether a Hive or protobuf field that is missing, extra or unparsable is an error rather than a warning.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// The character set of text, JSON and Hive rows inside a class other than Text: UTF-8 by default.
    pub fn encoding(self, encoding: impl Into<Option<Encoding>>) -> Self {
        Self { encoding: encoding.into(), ..self }
    }

    /// The IANA zone in which Sqoop wrote its dates and times: UTC by default.
    pub fn timezone(self, timezone: impl IntoOption<String>) -> Self {
        Self { timezone: timezone.into_option(), ..self }
    }
}

/// The kinds of SPEC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecKind {
    /// `utf8`.
    Utf8,
    /// `bytes`.
    Bytes,
    /// `json`.
    Json,
    /// `array(…)`.
    Array,
    /// `fields(…)`.
    Fields,
    /// `sqoop(…)`.
    Sqoop,
    /// `hive(…)`.
    Hive,
    /// `hive-binary(…)`.
    HiveBinary,
    /// `protobuf(…)`.
    Protobuf,
    /// A class.
    Class,
}

/// A parsed SPEC. When its last use ends, it logs how many Hive fields were missing, extra or unparsable.
#[derive(Clone)]
pub struct Spec {
    layout: Layout,
    kind: SpecKind,
    encoding: Option<Encoding>,
    /// The same Hive columns with the escape that we write, for rows that a header shows to be ours.
    for_own_rows: Option<Arc<dyn Content>>,
}

#[derive(Clone)]
enum Layout {
    Class(Class),
    /// A layout for the whole serialized value.
    Whole(Class),
    /// A layout for the content of a Text or BytesWritable.
    Content(Arc<dyn Content>),
}

impl Spec {
    /// Parses a SPEC, or reads it from a file if it is `@FILE`. An error points at the mistake.
    pub fn parse(text: &str, options: &SpecOptions) -> Result<Self> {
        match text.strip_prefix('@') {
            Some(path) => {
                let text =
                    std::fs::read_to_string(path).map_err(|error| Error::usage(error).in_file(path))?;
                Self::parse_text(text.trim_start_matches('\u{feff}'), options)
                    .map_err(|error| error.in_file(path))
            }
            None => Self::parse_text(text, options),
        }
    }

    fn parse_text(text: &str, options: &SpecOptions) -> Result<Self> {
        let registry = options.registry.clone().unwrap_or_else(crate::registry);
        let tally = || Arc::new(Tally::new(options.is_strict));
        let content = |content: Arc<dyn Content>| Layout::Content(content);
        let mut parser = Parser::new(text);
        let word = parser.word("a SPEC")?;
        let mut for_own_rows: Option<Arc<dyn Content>> = None;

        let (kind, layout) = match (word.text.to_ascii_lowercase().as_str(), word.text) {
            (_, "utf8") => (SpecKind::Utf8, content(Arc::new(content::Utf8))),
            ("bytes", _) => (SpecKind::Bytes, content(Arc::new(content::Bytes))),
            ("json", _) => (SpecKind::Json, content(Arc::new(content::Json))),
            ("array", _) => {
                let item = parser.in_parentheses(Parser::type_name)?;
                (SpecKind::Array, Layout::Whole(fields::array(fields::class(&item, &registry)?)))
            }
            ("fields", _) => (SpecKind::Fields, Layout::Whole(fields::row(&parser.columns()?, &registry)?)),
            ("sqoop", _) => {
                (SpecKind::Sqoop, Layout::Whole(sqoop::class(&parser.columns()?, zone(options)?)?))
            }
            ("hive", _) => {
                let fields = hive::fields(&parser.columns()?)?;
                let row = |escape| {
                    let dialect = Dialect::new(options.delimiters, escape, options.null.clone())?;
                    Ok::<_, Error>(Arc::new(HiveText::new(fields.clone(), dialect, tally())))
                };
                for_own_rows = row(options.escape.or(Some(b'\\'))).ok().map(|row| row as _);
                (SpecKind::Hive, content(row(options.escape)?))
            }
            ("hive-binary", _) => (
                SpecKind::HiveBinary,
                content(Arc::new(HiveBinary::new(hive::fields(&parser.columns()?)?, tally()))),
            ),
            #[cfg(feature = "protobuf")]
            ("protobuf", _) => {
                let (file, message) =
                    parser.in_parentheses(|parser| Ok((parser.path()?, parser.word("a message")?)))?;
                (SpecKind::Protobuf, content(Arc::new(protobuf::Message::compile(file, &message, tally())?)))
            }
            #[cfg(not(feature = "protobuf"))]
            ("protobuf", _) => {
                return Err(
                    Error::usage("this build lacks protobuf").hint("build it with the feature `protobuf`")
                );
            }
            (_, name) => match registry.class(name) {
                class if class.is_known() => (SpecKind::Class, Layout::Class(class)),
                _ => {
                    let choices = "a known class, utf8, bytes, json, array, fields, hive, hive-binary, sqoop or protobuf";
                    return Err(word.mistake(format_args!("expected {choices}")));
                }
            },
        };
        let encoding =
            options.encoding.filter(|_| matches!(kind, SpecKind::Utf8 | SpecKind::Json | SpecKind::Hive));
        parser.end().map(|()| Self { layout, kind, encoding, for_own_rows })
    }

    /// Which kind of SPEC it is.
    pub fn kind(&self) -> SpecKind {
        self.kind
    }

    /// The fields, if the SPEC describes a row.
    pub fn fields(&self) -> Option<Fields> {
        match self.apply(&self.usual_class()).ok()?.data_type() {
            Type::Row(fields) => Some(fields),
            _ => None,
        }
    }

    /// The class that usually holds such values, for when no header names one.
    pub fn usual_class(&self) -> Class {
        match (&self.layout, self.kind) {
            (Layout::Class(class) | Layout::Whole(class), _) => class.clone(),
            (_, SpecKind::Utf8 | SpecKind::Json | SpecKind::Hive) => Class::named("Text"),
            _ => Class::named("BytesWritable"),
        }
    }

    /// The class `stored`, which a header names, as this SPEC reads it.
    pub fn apply(&self, stored: &Class) -> Result<Class> {
        match &self.layout {
            _ if stored.stored_class().is_some() => {
                Err(Error::usage("these values have their types already, so no SPEC applies"))
            }
            Layout::Class(class) => Ok(class.clone()),
            Layout::Whole(class) => Ok(class.clone().with_name(stored.name())),
            Layout::Content(content) => {
                let decoded = self
                    .encoding
                    .filter(|_| !stored.is_text())
                    .map(|encoding| Arc::new(content::Decoded(encoding, content.clone())) as _);
                Ok(Framed::class(stored, decoded.unwrap_or_else(|| content.clone()), false))
            }
        }
    }

    /// `schema` with its keys read as this SPEC.
    pub fn apply_to_keys(&self, schema: Schema) -> Result<Schema> {
        let class = self.apply(schema.key())?;
        Ok(schema.with_key(class).with_key_role(KeyRole::Data))
    }

    /// `schema` with its values read as this SPEC.
    pub fn apply_to_values(&self, schema: Schema) -> Result<Schema> {
        let class = match &self.for_own_rows {
            Some(row) if stored::has_own_rows(&schema) => {
                let class = Framed::class(schema.value(), row.clone(), false);
                warn_of_moved_column(&schema.value().data_type(), &class.data_type());
                class
            }
            _ => self.apply(schema.value())?,
        };
        let has_hive_keys =
            schema.key().is_bytes() || schema.key().name().ends_with("hive.ql.exec.ByteWritable");
        let schema = match &self.layout {
            Layout::Class(_) if class.name() != schema.value().name() => stored::forget(schema),
            _ if matches!(self.kind, SpecKind::Hive | SpecKind::HiveBinary)
                && has_hive_keys
                && schema.key_role() == KeyRole::Data =>
            {
                schema.with_key_role(KeyRole::Blank)
            }
            _ => schema,
        };
        Ok(schema.with_value(class))
    }
}

/// Hive's columns go by their place, which surprises those who know that the header has their names.
fn warn_of_moved_column(noted: &Type, described: &Type) {
    let (Type::Row(noted), Type::Row(described)) = (noted, described) else { return };
    let is_noted = |name: &str| noted.iter().any(|field| field.name() == name);
    let mut names = noted.iter().zip(described.iter()).map(|(old, new)| (old.name(), new.name()));
    if let Some((old, new)) = names.find(|(old, new)| old != new && is_noted(new)) {
        log::warn!("a SPEC goes by place, so its column {new} holds what the header calls {old}");
    }
}

fn zone(options: &SpecOptions) -> Result<TimeZone> {
    let Some(name) = &options.timezone else { return Ok(TimeZone::UTC) };
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Error::usage(format!("there is no time zone '{name}'"))
            .hint("use a name such as Europe/Berlin, or +02:00")
    })
}

/// A Text that holds JSON.
pub(crate) fn json_text() -> Class {
    Framed::class(&Class::named("Text"), Arc::new(content::Json), true)
}

seqfile_core::debug_by_name!(SpecOptions, Spec);
