//! Avro's rules for reading old data under a newer schema, as far as names go: aliases and defaults.

use std::collections::HashSet;

use seqfile_core::Result;
use serde_json::Value as Json;

use super::schema::{Member, Record, Shape, mistake};

/// Gives the records in `written` the names that they have in `wanted`, and the defaults of the fields that they lack.
pub(super) fn resolve(written: &Shape, wanted: &Shape, records: &mut [Record]) -> Result<()> {
    let mut pending = vec![(written.clone(), wanted.clone())];
    let mut seen = HashSet::new();
    while let Some(pair) = pending.pop() {
        match pair {
            (Shape::Union(own), Shape::Union(other)) => pending.extend(not_null(own).zip(not_null(other))),
            (Shape::Union(own), other) => pending.extend(not_null(own).map(|own| (own, other.clone()))),
            (own, Shape::Union(other)) => {
                pending.extend(not_null(other).take(1).map(|other| (own.clone(), other)))
            }
            (Shape::Array(own), Shape::Array(other)) | (Shape::Map(own), Shape::Map(other)) => {
                pending.push((*own, *other))
            }
            (Shape::Record(own), Shape::Record(other)) if seen.insert(own) => {
                for field in records[other].clone() {
                    match (find(&records[own], &field), &field.default) {
                        (Some(place), _) => {
                            records[own][place].name = field.name;
                            pending.push((records[own][place].shape.clone(), field.shape));
                        }
                        (None, None | Some(Json::Null)) => {}
                        (None, Some(default)) => {
                            let mut bytes = Vec::new();
                            encode(default, &field.shape, records, &mut bytes).ok_or_else(|| {
                                mistake(format_args!(
                                    "the default of {:.60} does not fit its type",
                                    field.name
                                ))
                            })?;
                            let shape = Shape::Absent(bytes.into(), field.shape.clone().into());
                            records[own].push(Member { shape, ..field });
                        }
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn not_null(branches: Vec<Shape>) -> impl Iterator<Item = Shape> {
    branches.into_iter().filter(|branch| !matches!(branch, Shape::Null))
}

fn find(written: &Record, field: &Member) -> Option<usize> {
    let named = |name: &String| written.iter().position(|own| own.name.eq_ignore_ascii_case(name));
    named(&field.name).or_else(|| field.aliases.iter().find_map(named))
}

/// Appends the datum that a default stands for. Its JSON is no deeper than the parser allows.
fn encode(default: &Json, shape: &Shape, records: &[Record], out: &mut Vec<u8>) -> Option<()> {
    match shape {
        Shape::Null => default.as_null()?,
        Shape::Boolean => out.push(default.as_bool()?.into()),
        Shape::Int | Shape::Long | Shape::Date | Shape::Time(_) | Shape::Timestamp(_) | Shape::Instant(_) => {
            put_long(default.as_i64()?, out)
        }
        Shape::Float => out.extend((default.as_f64()? as f32).to_le_bytes()),
        Shape::Double => out.extend(default.as_f64()?.to_le_bytes()),
        Shape::String => put_bytes(default.as_str()?.as_bytes(), out),
        Shape::Bytes(None) | Shape::Decimal { size: None, .. } => put_bytes(&latin_1(default)?, out),
        Shape::Bytes(_) | Shape::Decimal { .. } | Shape::Uuid => out.extend(latin_1(default)?),
        Shape::Enum(symbols) => put_long(symbols.iter().position(|symbol| default == symbol)? as i64, out),
        Shape::Array(item) => {
            for value in default.as_array()? {
                put_long(1, out);
                encode(value, item, records, out)?;
            }
            put_long(0, out);
        }
        Shape::Map(item) => {
            for (key, value) in default.as_object()? {
                put_long(1, out);
                put_bytes(key.as_bytes(), out);
                encode(value, item, records, out)?;
            }
            put_long(0, out);
        }
        Shape::Union(branches) => out.extend(branches.iter().zip(0..).find_map(|(branch, tag)| {
            let mut bytes = Vec::new();
            put_long(tag, &mut bytes);
            encode(default, branch, records, &mut bytes).map(|()| bytes)
        })?),
        Shape::Record(place) => {
            for field in &records[*place] {
                // A field's own default may lead back to its record, so only one that holds no record is taken.
                let own = field.default.as_ref().filter(|own| !own.is_object() && !own.is_array());
                encode(default.as_object()?.get(&field.name).or(own)?, &field.shape, records, out)?;
            }
        }
        Shape::Absent(..) => {}
    }
    Some(())
}

/// Each character of such a default is one byte.
fn latin_1(default: &Json) -> Option<Vec<u8>> {
    default.as_str()?.chars().map(|character| u8::try_from(character).ok()).collect()
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

fn put_long(number: i64, out: &mut Vec<u8>) {
    let mut rest = ((number << 1) ^ (number >> 63)) as u64;
    while rest > 0x7f {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}
