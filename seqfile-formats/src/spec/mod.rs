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
use seqfile_core::{Class, Error, Registry, Result, Schema};

pub(crate) use content::{Content, Framed};
pub use stored::apply_stored;
pub(crate) use syntax::{Column, TypeName};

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
}

impl SpecOptions {
    /// The classes that a SPEC may name, in place of those of [`registry`](crate::registry).
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Hive's delimiters between fields, between items, and between a map's key and value: bytes 1 to 3 by default.
    pub fn delimiters(self, field: Option<u8>, collection: Option<u8>, map_key: Option<u8>) -> Self {
        Self { delimiters: [field, collection, map_key], ..self }
    }

    /// Hive's escape byte: none by default.
    pub fn escape(self, escape: impl Into<Option<u8>>) -> Self {
        Self { escape: escape.into(), ..self }
    }

    /// Hive's text for null: `\N` by default.
    pub fn null(self, null: impl Into<Option<Vec<u8>>>) -> Self {
        Self { null: null.into(), ..self }
    }

    /// Whether a Hive or protobuf field that is missing, extra or unparsable is an error rather than a warning.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// The IANA zone in which Sqoop wrote its dates and times: UTC by default.
    pub fn timezone(self, timezone: impl Into<Option<String>>) -> Self {
        Self { timezone: timezone.into(), ..self }
    }
}

/// A parsed SPEC. When its last use ends, it logs how many Hive fields were missing, extra or unparsable.
#[derive(Clone)]
pub struct Spec {
    kind: Kind,
    name: &'static str,
}

#[derive(Clone)]
enum Kind {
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
        let content = |content: Arc<dyn Content>| Kind::Content(content);
        let mut parser = Parser::new(text);
        let word = parser.word("a SPEC")?;

        let (name, kind) = match (word.text.to_ascii_lowercase().as_str(), word.text) {
            (_, "utf8") => ("utf8", content(Arc::new(content::Utf8))),
            ("bytes", _) => ("bytes", content(Arc::new(content::Bytes))),
            ("json", _) => ("json", content(Arc::new(content::Json))),
            ("array", _) => {
                let item = parser.in_parentheses(Parser::type_name)?;
                ("array", Kind::Whole(fields::array(fields::class(&item, &registry)?)))
            }
            ("fields", _) => ("fields", Kind::Whole(fields::row(&parser.columns()?, &registry)?)),
            ("sqoop", _) => ("sqoop", Kind::Whole(sqoop::class(&parser.columns()?, zone(options)?)?)),
            ("hive", _) => {
                let dialect = Dialect::new(options.delimiters, options.escape, options.null.clone())?;
                (
                    "hive",
                    content(Arc::new(HiveText::new(hive::fields(&parser.columns()?)?, dialect, tally()))),
                )
            }
            ("hive-binary", _) => (
                "hive-binary",
                content(Arc::new(HiveBinary::new(hive::fields(&parser.columns()?)?, tally()))),
            ),
            #[cfg(feature = "protobuf")]
            ("protobuf", _) => {
                let (file, message) =
                    parser.in_parentheses(|parser| Ok((parser.path()?, parser.word("a message")?)))?;
                ("protobuf", content(Arc::new(protobuf::Message::compile(file, &message, tally())?)))
            }
            #[cfg(not(feature = "protobuf"))]
            ("protobuf", _) => {
                return Err(
                    Error::usage("this build lacks protobuf").hint("build it with the feature `protobuf`")
                );
            }
            (_, name) => match registry.class(name) {
                class if class.is_known() => ("class", Kind::Class(class)),
                _ => {
                    let choices = "a known class, utf8, bytes, json, array, fields, hive, hive-binary, sqoop or protobuf";
                    return Err(word.mistake(format_args!("expected {choices}")));
                }
            },
        };
        parser.end().map(|()| Self { kind, name })
    }

    /// The kind of SPEC: its first word, or `class`.
    pub fn kind(&self) -> &'static str {
        self.name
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
        match (&self.kind, self.name) {
            (Kind::Class(class) | Kind::Whole(class), _) => class.clone(),
            (_, "utf8" | "json" | "hive") => Class::named("Text"),
            _ => Class::named("BytesWritable"),
        }
    }

    /// The class `stored`, which a header names, as this SPEC reads it.
    pub fn apply(&self, stored: &Class) -> Result<Class> {
        match &self.kind {
            _ if stored.stored_class().is_some() => {
                Err(Error::usage("these values have their types already, so no SPEC applies"))
            }
            Kind::Class(class) => Ok(class.clone()),
            Kind::Whole(class) => Ok(class.clone().with_name(stored.name())),
            Kind::Content(content) => Ok(Framed::class(stored, content.clone(), false)),
        }
    }

    /// `schema` with its keys read as this SPEC.
    pub fn apply_to_keys(&self, schema: Schema) -> Result<Schema> {
        let class = self.apply(schema.key())?;
        Ok(schema.with_key(class).with_key_role(KeyRole::Data))
    }

    /// `schema` with its values read as this SPEC.
    pub fn apply_to_values(&self, schema: Schema) -> Result<Schema> {
        let class = self.apply(schema.value())?;
        let has_hive_keys =
            schema.key().is_bytes() || schema.key().name().ends_with("hive.ql.exec.ByteWritable");
        let schema = match &self.kind {
            Kind::Class(_) if class.name() != schema.value().name() => stored::forget(schema),
            _ if self.name.starts_with("hive") && has_hive_keys && schema.key_role() == KeyRole::Data => {
                schema.with_key_role(KeyRole::Blank)
            }
            _ => schema,
        };
        Ok(schema.with_value(class))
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
