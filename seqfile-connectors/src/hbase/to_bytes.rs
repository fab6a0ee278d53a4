//! Values in the bytes that HBase's `Bytes.toBytes` gives.

use std::borrow::Cow;

use seqfile_core::model::{Type, Value};

/// The bytes of `value`, or `None` for null. What `Bytes` has no form for becomes its plain text or JSON.
pub fn to_bytes<'a>(value: Value<'a>, data_type: &Type) -> Option<Cow<'a, [u8]>> {
    Some(match value {
        Value::Null => return None,
        Value::Bytes(bytes) => bytes,
        Value::String(Cow::Borrowed(text)) => text.as_bytes().into(),
        Value::Bool(flag) => vec![if flag { 0xff } else { 0 }].into(),
        Value::Int(number) => number.to_be_bytes()[8 - width(data_type)..].to_vec().into(),
        Value::Float32(number) => number.to_be_bytes().to_vec().into(),
        Value::Float64(number) => number.to_be_bytes().to_vec().into(),
        Value::Decimal(number) => {
            let scale = i32::from(number.scale());
            let unscaled = number.unscaled();
            // Java's BigInteger takes the fewest bytes that leave room for the sign.
            let spare_bytes = ((unscaled ^ (unscaled >> 127)).leading_zeros() as usize - 1) / 8;
            [&scale.to_be_bytes(), &unscaled.to_be_bytes()[spare_bytes..]].concat().into()
        }
        other => {
            let mut text = Vec::new();
            other.write_plain(&mut text);
            text.into()
        }
    })
}

fn width(integer: &Type) -> usize {
    match integer {
        Type::Int8 => 1,
        Type::Int16 => 2,
        Type::Int32 => 4,
        _ => 8,
    }
}
