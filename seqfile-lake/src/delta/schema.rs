//! Columns in Spark's JSON.

use seqfile_core::model::Type;
use seqfile_core::{Error, Result};
use seqfile_table::TableField;

use super::protocol::unreadable;
use crate::columns::parse_decimal;
use crate::json::{self, Json, json, lacks};

const SCALARS: [(&str, Type); 12] = [
    ("boolean", Type::Bool),
    ("byte", Type::Int8),
    ("short", Type::Int16),
    ("integer", Type::Int32),
    ("long", Type::Int64),
    ("float", Type::Float32),
    ("double", Type::Float64),
    ("string", Type::String),
    ("binary", Type::Bytes),
    ("date", Type::Date),
    ("timestamp", Type::Instant),
    ("timestamp_ntz", Type::Timestamp),
];

/// The type of Delta's that holds every value of `scalar`.
pub fn widen(scalar: &Type) -> Result<Type> {
    match scalar {
        Type::Null | Type::Any => Ok(Type::String),
        Type::Time => Err(Error::unsupported("Delta has no type for a time of day")
            .suggest("cast it to a string with {select}")),
        other => Ok(other.clone()),
    }
}

/// Refuses a name that Delta allows only with column mapping.
pub fn check_names(fields: &[TableField]) -> Result<()> {
    for field in fields {
        if let Some(found) = field.name.chars().find(|found| " ,;{}()\n\t=".contains(*found)) {
            let cause = format!("Delta allows no {found:?} in the name of the column '{}'", field.name);
            return Err(Error::unsupported(cause).suggest("rename it with {select}, or use {to=iceberg}"));
        }
        check_names(&field.parts)?;
    }
    Ok(())
}

pub fn has_wall_clocks(fields: &[TableField]) -> bool {
    fields.iter().any(|field| field.data_type == Type::Timestamp || has_wall_clocks(&field.parts))
}

pub fn parse(row: &Json) -> Result<Vec<TableField>> {
    let field = |field: &Json| {
        let name = json::text(field, "name")?;
        let parsed = parse_field(name, &field["type"]).map_err(|error| error.in_column(name))?;
        Ok(TableField { comment: field["metadata"]["comment"].as_str().map(String::from), ..parsed })
    };
    json::list(row, "fields")?.iter().map(field).collect()
}

fn parse_field(name: &str, declared: &Json) -> Result<TableField> {
    if let Some(scalar) = declared.as_str() {
        let known = SCALARS.into_iter().find(|(known, _)| *known == scalar).map(|(_, data_type)| data_type);
        let data_type = known.or_else(|| parse_decimal(scalar)).or((scalar == "void").then_some(Type::Null));
        return Ok(TableField::new(
            name,
            &data_type.ok_or_else(|| unreadable(&format!("the type {scalar:.60}")))?,
        ));
    }
    Ok(match json::text(declared, "type")? {
        "struct" => {
            let parts = parse(declared)?;
            TableField::of_parts(name, Type::Row(TableField::plain(&parts)), parts)
        }
        "array" => {
            let item = parse_field("element", &declared["elementType"])?;
            TableField::of_parts(name, Type::list(item.data_type.clone()), vec![item])
        }
        "map" => {
            let key = parse_field("key", &declared["keyType"])?;
            let value = parse_field("value", &declared["valueType"])?;
            TableField::of_parts(
                name,
                Type::map(key.data_type.clone(), value.data_type.clone()),
                vec![key, value],
            )
        }
        "udt" => parse_field(name, &declared["sqlType"])?,
        _ => return Err(lacks("type")),
    })
}

pub fn to_json(fields: &[TableField]) -> Json {
    let field = |field: &TableField| {
        let metadata = field.comment.as_ref().map_or(json!({}), |comment| json!({"comment": comment}));
        json!({"name": field.name, "type": type_of(field), "nullable": true, "metadata": metadata})
    };
    json!({"type": "struct", "fields": fields.iter().map(field).collect::<Vec<_>>()})
}

fn type_of(field: &TableField) -> Json {
    match (&field.data_type, &field.parts[..]) {
        (Type::Row(_), parts) => to_json(parts),
        (Type::List(_), [item]) => {
            json!({"type": "array", "elementType": type_of(item), "containsNull": true})
        }
        (Type::Map(..), [key, value]) => {
            json!({"type": "map", "keyType": type_of(key), "valueType": type_of(value), "valueContainsNull": true})
        }
        (scalar, _) => match SCALARS.iter().find(|(_, known)| known == scalar) {
            Some((name, _)) => json!(name),
            None => json!(scalar.to_string()),
        },
    }
}
