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
mod descriptor;
mod fields;
pub mod json_row;
mod sqoop;
pub mod stored;
pub(crate) mod syntax;

use std::sync::Arc;

use seqfile_core::model::{Fields, Type};
use seqfile_core::stream::{KeyRole, Source};
use seqfile_core::{Class, Error, IntoOption, Registry, Result, Schema};

pub(crate) use content::{Content, Framed};
pub(crate) use descriptor::{Descriptor, Layout, descriptors};
pub use descriptor::{help, specs_with_option};
pub use stored::{apply_stored, has_counted_keys, has_row_numbers, is_noted};
pub(crate) use syntax::{Column, Parser, TypeName};

use crate::Encoding;
use crate::calendar::Clock;

/// The options that some SPECs take.
#[derive(Clone, Default)]
pub struct SpecOptions {
    registry: Option<Registry>,
    pub(crate) delimiters: [Option<u8>; 3],
    pub(crate) escape: Option<u8>,
    pub(crate) null: Option<Vec<u8>>,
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

    /// The character set of text, JSON and Hive rows inside a class other than Text: UTF-8 by default.
    pub fn encoding(self, encoding: impl Into<Option<Encoding>>) -> Self {
        Self { encoding: encoding.into(), ..self }
    }

    /// The IANA zone in which Sqoop, or a Hive before 3.1, wrote binary dates and times, or `none` for wall clocks.
    /// Without it they are refused.
    pub fn timezone(self, timezone: impl IntoOption<String>) -> Self {
        Self { timezone: timezone.into_option(), ..self }
    }

    pub(crate) fn classes(&self) -> Registry {
        self.registry.clone().unwrap_or_else(crate::registry)
    }

    pub(crate) fn clock(&self) -> Result<Clock> {
        Clock::named(self.timezone.as_deref())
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
    /// Any other.
    Other,
}

/// A parsed SPEC. A field that does not fit it is an error, unless [`Schema::with_losses`] says otherwise.
#[derive(Clone)]
pub struct Spec {
    layout: Layout,
    descriptor: &'static Descriptor,
    encoding: Option<Encoding>,
    files: Vec<std::path::PathBuf>,
}

impl Spec {
    /// Parses a SPEC, or reads it from a file if it is `@FILE`. An error points at the mistake.
    pub fn parse(text: &str, options: &SpecOptions) -> Result<Self> {
        match text.strip_prefix('@') {
            Some(path) => {
                let text =
                    std::fs::read_to_string(path).map_err(|error| Error::usage(error).in_file(path))?;
                let mut spec = Self::parse_text(text.trim_start_matches('\u{feff}'), options)
                    .map_err(|error| error.in_file(path))?;
                spec.files.push(path.into());
                Ok(spec)
            }
            None => Self::parse_text(text, options),
        }
    }

    fn parse_text(text: &str, options: &SpecOptions) -> Result<Self> {
        // A known class goes first, since `UTF8` is one and `utf8` is a SPEC.
        let mut parser = Parser::new(text);
        let word = parser.word("a SPEC")?;
        let class = options.classes().class(word.text);
        let (descriptor, layout) =
            match descriptors().find(|known| known.name.eq_ignore_ascii_case(word.text)) {
                _ if class.is_known() => (&descriptor::CLASS, Layout::Class(class)),
                Some(descriptor) => (descriptor, (descriptor.parse)(&mut parser, options)?),
                None => {
                    let names: Vec<_> = descriptors().map(|known| known.name).collect();
                    return Err(
                        word.mistake(format_args!("expected a known class, or one of {}", names.join(", ")))
                    );
                }
            };
        let encoding = options.encoding.filter(|_| descriptor.options.contains(&"encoding"));
        parser.end().map(|()| Self { layout, descriptor, encoding, files: parser.files })
    }

    /// The files that it was read from.
    pub fn files(&self) -> &[std::path::PathBuf] {
        &self.files
    }

    /// Which kind of SPEC it is.
    pub fn kind(&self) -> SpecKind {
        self.descriptor.kind
    }

    /// Whether the option of this name, such as `escape`, means anything to it.
    pub fn takes(&self, option: &str) -> bool {
        self.descriptor.options.contains(&option)
    }

    /// `source` with a record for each element, if this SPEC reads values that are batches of them.
    pub fn unbatch(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        (self.descriptor.unbatch)(source)
    }

    /// Whether each stored value is a batch of records.
    pub fn reads_batches(&self) -> bool {
        self.descriptor.name.starts_with("spark-")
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
        match &self.layout {
            Layout::Class(class) | Layout::Whole(class) => class.clone(),
            _ => Class::named(self.descriptor.usual_class),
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
            Layout::Content(content) => Ok(self.framed(stored, content.clone())),
            Layout::HiveRow { theirs, .. } => Ok(self.framed(stored, theirs.clone())),
        }
    }

    fn framed(&self, stored: &Class, content: Arc<dyn Content>) -> Class {
        match self.encoding.filter(|_| !stored.is_text()) {
            Some(encoding) => Framed::class(stored, Arc::new(content::Decoded(encoding, content)), false),
            None => Framed::class(stored, content, false),
        }
    }

    /// `schema` with its keys read as this SPEC.
    pub fn apply_to_keys(&self, schema: Schema) -> Result<Schema> {
        let class = self.apply(schema.key())?;
        Ok(schema.with_key(class).with_key_role(KeyRole::Data))
    }

    /// `schema` with its values read as this SPEC.
    pub fn apply_to_values(&self, schema: Schema) -> Result<Schema> {
        let class = match &self.layout {
            Layout::HiveRow { ours: Some(row), .. } if stored::has_own_rows(&schema) => {
                let class = Framed::class(schema.value(), row.clone(), false);
                refuse_moved_column(&schema.value().data_type(), &class.data_type())?;
                class
            }
            _ => self.apply(schema.value())?,
        };
        let has_hive_keys =
            schema.key().is_bytes() || schema.key().name().ends_with("hive.ql.exec.ByteWritable");
        let schema = match &self.layout {
            Layout::Class(_) if class.name() != schema.value().name() => stored::forget(schema),
            _ if matches!(self.kind(), SpecKind::Hive | SpecKind::HiveBinary)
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
fn refuse_moved_column(noted: &Type, described: &Type) -> Result<()> {
    let (Type::Row(noted), Type::Row(described)) = (noted, described) else { return Ok(()) };
    let is_noted = |name: &str| noted.iter().any(|field| field.name() == name);
    let mut names = noted.iter().zip(described.iter()).map(|(old, new)| (old.name(), new.name()));
    let Some((old, new)) = names.find(|(old, new)| old != new && is_noted(new)) else { return Ok(()) };
    let error = Error::usage(format!(
        "a SPEC goes by place, so its column {new} would hold what the header calls {old}"
    ));
    Err(error.suggest("list the columns in the header's order, and choose or reorder them with {select}"))
}

/// A Text that holds JSON.
pub fn json_text() -> Class {
    Framed::class(&Class::named("Text"), Arc::new(content::Json), true)
}

seqfile_core::debug_by_name!(SpecOptions, Spec);
