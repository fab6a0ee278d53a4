//! An Avro schema, from its JSON.

use std::collections::{HashMap, HashSet};
use std::io::BufReader;
use std::sync::Arc;

use json_comments::StripComments;
use seqfile_core::{Error, Result};
use serde_json::Value as Json;

/// Parsed JSON takes many times the memory of its text.
const MAX_SIZE: usize = 4 << 20;

#[derive(Debug, Clone)]
pub(super) enum Shape {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    /// Of a fixed size, or else with its length in front.
    Bytes(Option<usize>),
    Decimal {
        size: Option<usize>,
        precision: u64,
        scale: i32,
    },
    Uuid,
    Date,
    /// Each of these three has the nanoseconds in one of its units.
    Time(i64),
    Timestamp(i64),
    Instant(i64),
    Enum(Arc<[String]>),
    Array(Box<Shape>),
    Map(Box<Shape>),
    Union(Vec<Shape>),
    /// Its place among the records.
    Record(usize),
    /// A field that is not stored: the bytes of its default, and their shape.
    Absent(Arc<[u8]>, Box<Shape>),
}

pub(super) type Record = Vec<Member>;

/// A field of a record.
#[derive(Debug, Clone)]
pub(super) struct Member {
    pub name: String,
    pub shape: Shape,
    pub aliases: Vec<String>,
    pub default: Option<Json>,
}

/// The shape of a datum. The records that it refers to are added to `records`.
pub(super) fn parse(text: &str, records: &mut Vec<Record>) -> Result<Shape> {
    if text.len() > MAX_SIZE {
        return Err(mistake(format_args!("it is larger than the limit of {MAX_SIZE} bytes")));
    }
    let text = StripComments::new(text.trim_start_matches('\u{feff}').as_bytes());
    let json = serde_json::from_reader(BufReader::new(text)).map_err(mistake)?;
    Definitions { records, by_full_name: HashMap::new() }.shape(&json, "")
}

pub(super) fn mistake(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("mistake in the Avro schema: {cause}"))
}

struct Definitions<'a> {
    records: &'a mut Vec<Record>,
    by_full_name: HashMap<String, Shape>,
}

impl Definitions<'_> {
    fn shape(&mut self, json: &Json, namespace: &str) -> Result<Shape> {
        Ok(match json {
            Json::String(name) => self.named(name, namespace)?,
            Json::Array(branches) => Shape::Union(
                branches.iter().map(|branch| self.shape(branch, namespace)).collect::<Result<_>>()?,
            ),
            _ => match (member(json, "type", Some)?, json["type"].as_str()) {
                (_, Some("array")) => {
                    Shape::Array(self.shape(member(json, "items", Some)?, namespace)?.into())
                }
                (_, Some("map")) => Shape::Map(self.shape(member(json, "values", Some)?, namespace)?.into()),
                (_, Some(kind @ ("record" | "error" | "enum" | "fixed"))) => {
                    self.define(kind, json, namespace)?
                }
                (inner, _) => with_logical_type(self.shape(inner, namespace)?, json),
            },
        })
    }

    fn named(&self, name: &str, namespace: &str) -> Result<Shape> {
        Ok(match name {
            "null" => Shape::Null,
            "boolean" => Shape::Boolean,
            "int" => Shape::Int,
            "long" => Shape::Long,
            "float" => Shape::Float,
            "double" => Shape::Double,
            "string" => Shape::String,
            "bytes" => Shape::Bytes(None),
            _ => {
                let found =
                    self.by_full_name.get(&full_name(name, namespace)).or(self.by_full_name.get(name));
                found.cloned().ok_or_else(|| mistake(format_args!("the type '{name:.60}' is not defined")))?
            }
        })
    }

    fn define(&mut self, kind: &str, json: &Json, namespace: &str) -> Result<Shape> {
        let name =
            full_name(member(json, "name", Json::as_str)?, json["namespace"].as_str().unwrap_or(namespace));
        let shape = match kind {
            "enum" => Shape::Enum(member(json, "symbols", |symbols| {
                symbols.as_array()?.iter().map(|symbol| symbol.as_str().map(String::from)).collect()
            })?),
            "fixed" => {
                with_logical_type(Shape::Bytes(Some(member(json, "size", Json::as_u64)? as usize)), json)
            }
            _ => Shape::Record(self.records.len()),
        };
        if self.by_full_name.insert(name.clone(), shape.clone()).is_some() {
            return Err(mistake(format_args!("the type '{name:.60}' is defined twice")));
        }

        if let Shape::Record(place) = shape {
            self.records.push(Vec::new());
            self.records[place] =
                self.fields(json, name.rsplit_once('.').map_or("", |(namespace, _)| namespace))?;
        }
        Ok(shape)
    }

    fn fields(&mut self, record: &Json, namespace: &str) -> Result<Record> {
        let mut names = HashSet::new();
        let fields = member(record, "fields", Json::as_array)?.iter().map(|field| {
            let name = member(field, "name", Json::as_str)?;
            if !names.insert(name) {
                return Err(mistake(format_args!("the field '{name:.60}' stands twice")));
            }
            let aliases = field["aliases"].as_array().into_iter().flatten().filter_map(Json::as_str);
            Ok(Member {
                name: name.into(),
                shape: self.shape(member(field, "type", Some)?, namespace)?,
                aliases: aliases.map(String::from).collect(),
                default: field.get("default").cloned(),
            })
        });
        fields.collect()
    }
}

fn member<'a, T>(json: &'a Json, name: &str, read: impl FnOnce(&'a Json) -> Option<T>) -> Result<T> {
    let lacking = || mistake(format_args!("expected a valid '{name}' in {:.60}", json.to_string()));
    json.get(name).and_then(read).ok_or_else(lacking)
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

/// Avro's rule is to pass over a logical type that is not known, or does not suit what stores it.
fn with_logical_type(stored: Shape, json: &Json) -> Shape {
    let logical = json["logicalType"].as_str().unwrap_or_default();
    let (kind, unit) = match logical.rsplit_once('-') {
        Some((kind, "millis")) => (kind, Some(1_000_000)),
        Some((kind, "micros")) => (kind, Some(1_000)),
        Some((kind, "nanos")) => (kind, Some(1)),
        _ => (logical, None),
    };
    match (&stored, kind, unit) {
        (Shape::Int, "date", None) => Shape::Date,
        (Shape::Int | Shape::Long, "time", Some(unit)) => Shape::Time(unit),
        (Shape::Long, "timestamp", Some(unit)) => Shape::Instant(unit),
        (Shape::Long, "local-timestamp", Some(unit)) => Shape::Timestamp(unit),
        (Shape::Bytes(Some(16)), "uuid", None) => Shape::Uuid,
        (&Shape::Bytes(size), "decimal", None) => decimal(size, json).unwrap_or(stored),
        _ => stored,
    }
}

fn decimal(size: Option<usize>, json: &Json) -> Option<Shape> {
    let precision = json["precision"].as_u64()?;
    let scale = json.get("scale").map_or(Some(0), Json::as_u64)?;
    (precision > 0 && scale <= precision).then_some(Shape::Decimal {
        size,
        precision,
        scale: scale.try_into().ok()?,
    })
}
