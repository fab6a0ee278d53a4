//! Columns in Iceberg's JSON.

use std::collections::HashMap;

use seqfile_core::Result;
use seqfile_core::model::Type;
use seqfile_table::TableField;

use super::unreadable;
use crate::columns::parse_decimal;
use crate::json::{self, Json, json, lacks};

/// Of two names for a type, the first is the one that is written.
const SCALARS: [(&str, Type); 12] = [
    ("boolean", Type::Bool),
    ("int", Type::Int32),
    ("long", Type::Int64),
    ("float", Type::Float32),
    ("double", Type::Float64),
    ("string", Type::String),
    ("binary", Type::Bytes),
    ("date", Type::Date),
    ("time", Type::Time),
    ("timestamp", Type::Timestamp),
    ("timestamptz", Type::Instant),
    ("uuid", Type::String),
];

/// The type of Iceberg's that holds every value of `scalar`.
pub fn widen(scalar: &Type) -> Result<Type> {
    Ok(match scalar {
        Type::Int8 | Type::Int16 => Type::Int32,
        Type::Null | Type::Any => Type::String,
        other => other.clone(),
    })
}

/// Gives the ids after `last_id` to the fields that have none, level by level.
pub fn number(fields: &mut [TableField], last_id: &mut i32) {
    for field in fields.iter_mut().filter(|field| field.id.is_none()) {
        *last_id = last_id.saturating_add(1);
        field.id = Some(*last_id);
    }
    fields.iter_mut().for_each(|field| number(&mut field.parts, last_id));
}

pub fn highest_id(fields: &[TableField]) -> i32 {
    fields.iter().map(|field| field.id.unwrap_or(0).max(highest_id(&field.parts))).max().unwrap_or(0)
}

/// The names by which files without ids know each field: those of Hive's that a table took in as they were.
#[derive(Default)]
pub struct NameMapping(HashMap<i64, Vec<String>>);

impl NameMapping {
    pub fn parse(property: Option<&str>) -> Result<Self> {
        let mut mapping = Self::default();
        if let Some(text) = property {
            mapping.add(json::parse(text.as_bytes())?.as_array().ok_or_else(|| lacks("name mapping"))?);
        }
        Ok(mapping)
    }

    fn add(&mut self, fields: &[Json]) {
        for field in fields {
            let names = json::items(field, "names").iter().filter_map(Json::as_str).map(String::from);
            self.0.extend(field["field-id"].as_i64().map(|id| (id, names.collect())));
            self.add(json::items(field, "fields"));
        }
    }
}

pub fn parse(row: &Json, mapping: &NameMapping) -> Result<Vec<TableField>> {
    let field = |field: &Json| {
        let name = json::text(field, "name")?;
        let parsed = parse_field(name, json::number(field, "id")?, &field["type"], mapping);
        Ok(TableField {
            comment: field["doc"].as_str().map(String::from),
            ..parsed.map_err(|error| error.in_column(name))?
        })
    };
    json::list(row, "fields")?.iter().map(field).collect()
}

fn parse_field(name: &str, id: i32, declared: &Json, mapping: &NameMapping) -> Result<TableField> {
    let part = |name: &str| {
        parse_field(name, json::number(declared, &format!("{name}-id"))?, &declared[name], mapping)
    };
    let field = match (declared.as_str(), declared["type"].as_str()) {
        (Some(scalar), _) => TableField::new(name, &parse_scalar(scalar)?),
        (_, Some("struct")) => {
            let parts = parse(declared, mapping)?;
            TableField::of_parts(name, Type::Row(TableField::plain(&parts)), parts)
        }
        (_, Some("list")) => {
            let item = part("element")?;
            TableField::of_parts(name, Type::list(item.data_type.clone()), vec![item])
        }
        (_, Some("map")) => {
            let key = part("key")?;
            let value = part("value")?;
            TableField::of_parts(
                name,
                Type::map(key.data_type.clone(), value.data_type.clone()),
                vec![key, value],
            )
        }
        _ => return Err(lacks("type")),
    };
    Ok(TableField {
        id: Some(id),
        stored_names: mapping.0.get(&id.into()).cloned().unwrap_or_default(),
        ..field
    })
}

fn parse_scalar(name: &str) -> Result<Type> {
    let known = SCALARS.into_iter().find(|(known, _)| *known == name).map(|(_, data_type)| data_type);
    let data_type =
        known.or_else(|| parse_decimal(name)).or(name.starts_with("fixed[").then_some(Type::Bytes));
    data_type.ok_or_else(|| unreadable(&format!("the type {name:.60}")))
}

/// The `fields` of a schema or a struct.
pub fn to_json(fields: &[TableField]) -> Json {
    let field = |field: &TableField| {
        let mut object =
            json!({"id": field.id, "name": field.name, "required": false, "type": type_of(field)});
        if let Some(comment) = &field.comment {
            object["doc"] = json!(comment);
        }
        object
    };
    fields.iter().map(field).collect()
}

fn type_of(field: &TableField) -> Json {
    match (&field.data_type, &field.parts[..]) {
        (Type::Row(_), parts) => json!({"type": "struct", "fields": to_json(parts)}),
        (Type::List(_), [item]) => {
            json!({"type": "list", "element-id": item.id, "element": type_of(item), "element-required": false})
        }
        (Type::Map(..), [key, value]) => json!({
            "type": "map",
            "key-id": key.id,
            "key": type_of(key),
            "value-id": value.id,
            "value": type_of(value),
            "value-required": false,
        }),
        (Type::Decimal { precision, scale }, _) => json!(format!("decimal({precision}, {scale})")),
        (scalar, _) => json!(SCALARS.iter().find(|(_, known)| known == scalar).map(|(name, _)| name)),
    }
}
