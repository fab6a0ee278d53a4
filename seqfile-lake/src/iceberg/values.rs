//! Values as manifests hold them: those of partitions, and the bounds of columns.

use seqfile_core::Result;
use seqfile_core::model::{Date, Type, Value};

use crate::json::{Json, json};

/// The whole number that stands for `value`: days for a date, and microseconds for a time.
pub fn as_number(value: &Value<'_>) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::Date(date) => Some(date.days().into()),
        Value::Time(time) => Some(time.nanos() / 1000),
        Value::Timestamp(moment) | Value::Instant(moment) => moment.nanos().div_euclid(1000).try_into().ok(),
        _ => None,
    }
}

/// The specification's "single-value serialization" of a value that is not null.
pub fn to_bytes(value: &Value<'_>, data_type: &Type) -> Vec<u8> {
    match value {
        Value::Bool(flag) => vec![u8::from(*flag)],
        Value::Float32(number) => number.to_le_bytes().into(),
        Value::Float64(number) => number.to_le_bytes().into(),
        Value::String(text) => text.as_bytes().into(),
        Value::Bytes(bytes) => bytes.to_vec(),
        Value::Decimal(number) => {
            let unscaled = number.unscaled();
            let sign_bits = if unscaled < 0 { unscaled.leading_ones() } else { unscaled.leading_zeros() };
            unscaled.to_be_bytes()[(sign_bits as usize - 1) / 8..].into()
        }
        other => {
            let size = if matches!(data_type, Type::Int32 | Type::Date) { 4 } else { 8 };
            as_number(other).unwrap_or_default().to_le_bytes()[..size].into()
        }
    }
}

/// Both bounds as bytes. Engines differ on whether the two zeros of a float are equal, so a zero takes in both.
pub fn bounds_to_bytes((least, greatest): &(Value<'_>, Value<'_>), data_type: &Type) -> [Value<'static>; 2] {
    [(least, -0.0_f32), (greatest, 0.0)].map(|(bound, zero)| {
        let bytes = match bound {
            Value::Float32(0.0) => zero.to_le_bytes().into(),
            Value::Float64(0.0) => f64::from(zero).to_le_bytes().into(),
            other => to_bytes(other, data_type),
        };
        Value::Bytes(bytes.into())
    })
}

/// The Avro type of the partition field `id`.
pub fn avro_type(data_type: &Type, id: i32) -> Json {
    match *data_type {
        Type::Bool => json!("boolean"),
        Type::Int32 => json!("int"),
        Type::Int64 => json!("long"),
        Type::Float32 => json!("float"),
        Type::Float64 => json!("double"),
        Type::Bytes => json!("bytes"),
        Type::Date => json!({"type": "int", "logicalType": "date"}),
        Type::Time => json!({"type": "long", "logicalType": "time-micros"}),
        Type::Timestamp | Type::Instant => {
            json!({"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": *data_type == Type::Instant})
        }
        Type::Decimal { precision, scale } => json!({
            "type": "fixed",
            "name": format!("decimal_{id}"),
            "size": (10_u128.pow(precision.into()).ilog2() + 9) / 8,
            "logicalType": "decimal",
            "precision": precision,
            "scale": scale,
        }),
        _ => json!("string"),
    }
}

/// A partition's value from a manifest, as the type that its column has now.
pub fn from_avro(stored: &Value<'_>, data_type: &Type) -> Result<Value<'static>> {
    Ok(match (stored, data_type) {
        (Value::Instant(moment), Type::Timestamp) => Value::Timestamp(*moment),
        (Value::Int(days), Type::Date) => Value::Date(Date::from_days(*days)?),
        (Value::Int(_), Type::Time | Type::Timestamp | Type::Instant) => {
            return Err(stored.mismatch(data_type));
        }
        _ => stored.clone().widen(data_type).into_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_takes_the_fewest_bytes_that_keep_its_sign() {
        let data_type = Type::Decimal { precision: 9, scale: 2 };
        for (text, hex) in [
            ("0", "00"),
            ("1.27", "7f"),
            ("1.28", "0080"),
            ("-1.28", "80"),
            ("-1.29", "ff7f"),
            ("-0.01", "ff"),
        ] {
            assert_eq!(
                const_hex::encode(to_bytes(&Value::parse(text, &data_type).unwrap(), &data_type)),
                hex
            );
        }
    }
}
