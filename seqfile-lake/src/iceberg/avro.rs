//! Avro files, as far as manifests need them. A record is a [`Value::Row`], whose fields go by their names.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{Error, Result};
use uuid::Uuid;

use super::values;
use crate::json::{self, Json, json, lacks};

/// How many plain bytes fill a block.
const BLOCK_SIZE: usize = 64 << 10;

pub fn record<'a>(fields: impl IntoIterator<Item = (impl Into<String>, Value<'a>)>) -> Value<'a> {
    let (names, values): (Vec<_>, Vec<_>) =
        fields.into_iter().map(|(name, value)| (Field::new(name, Type::Any), value)).unzip();
    Value::Row(names.into(), values)
}

/// A field of a record, which is null if the record lacks it.
pub fn get<'r, 'a>(record: &'r Value<'a>, name: &str) -> &'r Value<'a> {
    let Value::Row(fields, values) = record else { return &Value::Null };
    fields.iter().zip(values).find(|(field, _)| field.name() == name).map_or(&Value::Null, |(_, value)| value)
}

/// Changes a field, if the record has it.
pub fn set<'a>(record: &mut Value<'a>, name: &str, value: Value<'a>) {
    if let Value::Row(fields, values) = record
        && let Some(place) = fields.iter().position(|field| field.name() == name)
    {
        values[place] = value;
    }
}

pub fn maybe_number(record: &Value<'_>, name: &str) -> Option<i64> {
    if let Value::Int(number) = get(record, name) { Some(*number) } else { None }
}

pub fn number(record: &Value<'_>, name: &str) -> Result<i64> {
    maybe_number(record, name).ok_or_else(|| lacks(name))
}

pub fn text<'r>(record: &'r Value<'_>, name: &str) -> Result<&'r str> {
    if let Value::String(text) = get(record, name) { Ok(text) } else { Err(lacks(name)) }
}

/// A field of a record's schema, with the id by which Iceberg knows it.
pub fn required(name: &str, id: i32, schema: impl Into<Json>) -> Json {
    json!({"name": name, "type": schema.into(), "field-id": id})
}

pub fn optional(name: &str, id: i32, schema: impl Into<Json>) -> Json {
    json!({"name": name, "type": ["null", schema.into()], "default": null, "field-id": id})
}

pub fn record_schema(name: &str, fields: impl IntoIterator<Item = Json>) -> Json {
    json!({"type": "record", "name": name, "fields": Json::from_iter(fields)})
}

/// A whole file of `records`, with `notes` in its header.
pub fn file<'a>(
    schema: &Json,
    mut notes: BTreeMap<String, String>,
    records: impl IntoIterator<Item = Value<'a>>,
) -> Result<Vec<u8>> {
    notes.insert("avro.schema".into(), schema.to_string());
    notes.insert("avro.codec".into(), "deflate".into());
    let sync = Uuid::new_v4().into_bytes();
    let mut file = b"Obj\x01".to_vec();
    write_long(notes.len() as i64, &mut file);
    notes
        .iter()
        .flat_map(|(name, note)| [name, note])
        .for_each(|text| write_bytes(text.as_bytes(), &mut file));
    file.push(0);
    file.extend(sync);

    let encoder = Encoder::new(schema);
    let mut records = records.into_iter().peekable();
    while records.peek().is_some() {
        let mut plain = Vec::new();
        let mut count = 0;
        while let Some(record) = records.next_if(|_| plain.len() < BLOCK_SIZE) {
            encoder.write(schema, &record, &mut plain)?;
            count += 1;
        }
        let mut deflater = DeflateEncoder::new(Vec::new(), Compression::default());
        deflater.write_all(&plain)?;
        write_long(count, &mut file);
        write_bytes(&deflater.finish()?, &mut file);
        file.extend(sync);
    }
    Ok(file)
}

/// Follows any schema, since another writer's manifest is written again with all that it holds.
struct Encoder<'s> {
    /// The types that have a name, by which a schema may use them again.
    named: HashMap<&'s str, &'s Json>,
}

impl<'s> Encoder<'s> {
    fn new(schema: &'s Json) -> Self {
        let mut named = HashMap::new();
        let mut unread = vec![schema];
        while let Some(schema) = unread.pop() {
            if let (Some("fixed" | "record"), Some(name)) = (schema["type"].as_str(), schema["name"].as_str())
            {
                named.insert(name, schema);
            }
            unread.extend(schema.as_array().into_iter().flatten());
            unread.extend(schema.as_object().into_iter().flat_map(|members| members.values()));
        }
        Self { named }
    }

    fn write(&self, schema: &Json, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        if let Some(branches) = schema.as_array() {
            let fits = |branch: &Json| (branch == "null") == (*value == Value::Null);
            let place = branches.iter().position(fits).ok_or_else(|| unfit(value))?;
            write_long(place as i64, out);
            return self.write(&branches[place], value, out);
        }
        let schema = schema.as_str().and_then(|name| self.named.get(name).copied()).unwrap_or(schema);
        match (schema.as_str().or(schema["type"].as_str()).unwrap_or_default(), value) {
            ("null", Value::Null) => {}
            ("int" | "long", _) => write_long(values::as_number(value).ok_or_else(|| unfit(value))?, out),
            ("boolean", Value::Bool(_)) | ("float", Value::Float32(_)) | ("double", Value::Float64(_)) => {
                out.extend(values::to_bytes(value, &Type::Any))
            }
            ("string", Value::String(_)) | ("bytes", Value::Bytes(_) | Value::Decimal(_)) => {
                write_bytes(&values::to_bytes(value, &Type::Any), out)
            }
            ("fixed", _) => {
                out.extend(fixed(value, json::number(schema, "size")?).ok_or_else(|| unfit(value))?)
            }
            ("array", Value::List(items)) => {
                if !items.is_empty() {
                    write_long(items.len() as i64, out);
                }
                items.iter().try_for_each(|item| self.write(&schema["items"], item, out))?;
                out.push(0);
            }
            ("record", Value::Row(..)) => {
                for field in json::list(schema, "fields")? {
                    let name = json::text(field, "name")?;
                    self.write(&field["type"], get(value, name), out).map_err(|error| error.context(name))?;
                }
            }
            _ => return Err(unfit(value)),
        }
        Ok(())
    }
}

fn fixed(value: &Value<'_>, size: usize) -> Option<Vec<u8>> {
    let bytes = match value {
        Value::Decimal(number) => number.unscaled().to_be_bytes()[16_usize.checked_sub(size)?..].to_vec(),
        Value::Bytes(bytes) => bytes.to_vec(),
        Value::String(uuid) => const_hex::decode(uuid.replace('-', "")).ok()?,
        _ => return None,
    };
    (bytes.len() == size).then_some(bytes)
}

fn unfit(value: &Value<'_>) -> Error {
    value.mismatch("a field of a manifest")
}

fn write_long(number: i64, out: &mut Vec<u8>) {
    let mut zigzag = (number << 1 ^ number >> 63) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::Decimal;
    use seqfile_core::storage::Input;
    use seqfile_formats::avro::for_each_datum;

    use super::*;

    #[test]
    fn records_read_back_over_many_blocks() {
        let money = json!({"type": "fixed", "name": "money", "size": 9, "logicalType": "decimal", "precision": 20, "scale": 2});
        let texts = json!({"type": "array", "items": "string"});
        let fields = [
            optional("n", 1, "long"),
            required("a", 2, money),
            required("b", 3, "money"),
            required("texts", 4, texts),
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let mut any_record = || {
            let money = Value::Decimal(Decimal::new(random.i64(..).into(), 2).unwrap());
            let number =
                if random.bool() { Value::Int(random.i64(..) >> random.u32(..64)) } else { Value::Null };
            let texts =
                Value::List(vec![Value::String("é".repeat(random.usize(..99)).into()); random.usize(..3)]);
            record([("n", number), ("a", money.clone()), ("b", money), ("texts", texts)])
        };
        let records: Vec<_> = (0..2000).map(|_| any_record()).collect();

        let bytes = file(&record_schema("r", fields), BTreeMap::new(), records.clone()).unwrap();
        let mut expected = records.iter();
        for_each_datum(Input::from_bytes("manifest", bytes), |found| {
            let expected = expected.next().unwrap();
            ["n", "a", "b", "texts"]
                .iter()
                .for_each(|name| assert_eq!(get(&found, name), get(expected, name)));
            Ok(())
        })
        .unwrap();
        assert_eq!(expected.len(), 0);
    }
}
