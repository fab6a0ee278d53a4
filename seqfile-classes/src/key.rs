//! Keys that are made of any values, in bytes that sort as the values do. This is a stored format.
//!
//! A key is a BytesWritable, which Hadoop orders by its bytes. In it, null is `00` and any other value `01` and then:
//!
//! | type | bytes |
//! | --- | --- |
//! | integers, decimals | `02` for zero. Otherwise `03`, 128 plus the number of digits before the point, the significant digits in ASCII, and `00`. For a negative number `01`, and the complement of the rest |
//! | floats | the eight bytes of the double, all flipped if it is negative, and else only the sign |
//! | boolean; date, time, timestamps | one byte; days or nanoseconds in 4, 8 and 16 bytes, with the sign flipped |
//! | strings, binary, JSON | the bytes, with `00 ff` for each zero, and then `00 00` |
//! | lists, maps; structs | `01` before each item or pair, and then `00`; each field in turn |

use std::any::Any;

use seqfile_core::class::{DataInput, DataOutput, Serialization, utf8};
use seqfile_core::model::{Date, Decimal, Time, Timestamp, Type, Value};
use seqfile_core::{Class, Error, Result};

use crate::json;

const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;
const POSITIVE: u8 = 3;

/// The serialization of such keys.
#[derive(Debug)]
pub struct OrderedKey {
    data_type: Type,
    layout: String,
}

impl OrderedKey {
    /// The class of keys of this type.
    pub fn class(data_type: Type) -> Class {
        let bytes = Class::named("BytesWritable");
        let key = Self { layout: format!("key {}", shape(&data_type)), data_type };
        Class::new(bytes.name(), key).with_order(bytes.order().expect("BytesWritable has an order").clone())
    }

    /// Whether a serialized key is null, or has a null among its columns.
    pub fn holds_null(&self, key: &[u8]) -> bool {
        match self.read(&mut DataInput::new(key)) {
            Ok(Value::Row(_, values)) => values.contains(&Value::Null),
            other => matches!(other, Ok(Value::Null)),
        }
    }
}

/// What decides the bytes. Numbers of any width and scale share theirs, and names play no part.
fn shape(data_type: &Type) -> String {
    match data_type {
        _ if data_type.digits().is_some() => "number".into(),
        Type::Float32 => Type::Float64.to_string(),
        Type::List(item) => format!("array<{}>", shape(item)),
        Type::Map(key, value) => format!("map<{},{}>", shape(key), shape(value)),
        Type::Row(fields) => {
            format!("({})", fields.iter().map(|field| shape(field.data_type())).collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

impl Serialization for OrderedKey {
    fn data_type(&self) -> Type {
        self.data_type.clone()
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        DataInput::read_all(input.bytes()?, |input| read(&self.data_type, input))
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let mut bytes = Vec::new();
        write(&self.data_type, value, &mut bytes)?;
        out.put_bytes(&bytes)
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        input.bytes().map(drop)
    }

    fn layout(&self) -> Option<&str> {
        Some(&self.layout)
    }

    fn write_spelled(&self, text: &[u8], out: &mut Vec<u8>) -> Option<Result<()>> {
        Some(
            utf8(text)
                .and_then(|text| parse(text, &self.data_type))
                .and_then(|value| self.write(&value, out)),
        )
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

/// A key as a user types it. Commas part its columns, and those that are left out sort before all others.
fn parse<'a>(text: &'a str, data_type: &Type) -> Result<Value<'a>> {
    match data_type {
        Type::Row(fields) if !text.starts_with('{') => {
            let mut parts = text.splitn(fields.len(), ',');
            let values = fields
                .iter()
                .map(|field| parts.next().map_or(Ok(Value::Null), |part| parse(part, field.data_type())));
            Ok(Value::Row(fields.clone(), values.collect::<Result<_>>()?))
        }
        Type::Decimal { .. } => text.trim().parse().map(Value::Decimal),
        Type::Instant => {
            Value::parse(text, data_type).or_else(|error| text.parse().map(Value::Instant).map_err(|_| error))
        }
        _ => json::read_plain(text, data_type),
    }
}

/// Appends the bytes of `value`, without a length.
pub fn write(data_type: &Type, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    out.push(u8::from(*value != Value::Null));
    match (data_type, value) {
        (_, Value::Null) => {}
        (Type::Any, _) => {
            let mut json = Vec::new();
            value.write_json(&mut json);
            write_bytes(&json, out);
        }
        (Type::Bool, Value::Bool(flag)) => out.push(u8::from(*flag)),
        (_, Value::Int(number)) if data_type.digits().is_some() => write_number((*number).into(), out),
        (_, Value::Decimal(number)) if data_type.digits().is_some() => write_number(*number, out),
        (Type::Float32 | Type::Float64, Value::Float32(number)) => write_float((*number).into(), out),
        (Type::Float32, Value::Float64(number)) => write_float((*number as f32).into(), out),
        (Type::Float64, Value::Float64(number)) => write_float(*number, out),
        (Type::String, Value::String(text)) => write_bytes(text.as_bytes(), out),
        (Type::Bytes, Value::Bytes(bytes)) => write_bytes(bytes, out),
        (Type::Date, Value::Date(date)) => out.extend((date.days() ^ i32::MIN).to_be_bytes()),
        (Type::Time, Value::Time(time)) => out.extend((time.nanos() ^ i64::MIN).to_be_bytes()),
        (Type::Timestamp, Value::Timestamp(moment)) | (Type::Instant, Value::Instant(moment)) => {
            out.extend((moment.nanos() ^ i128::MIN).to_be_bytes());
        }
        (Type::List(item), Value::List(items)) => {
            for value in items {
                out.push(1);
                write(item, value, out)?;
            }
            out.push(0);
        }
        (Type::Map(key_type, value_type), Value::Map(pairs)) => {
            for (key, value) in pairs {
                out.push(1);
                write(key_type, key, out)?;
                write(value_type, value, out)?;
            }
            out.push(0);
        }
        (Type::Row(fields), Value::Row(_, values)) if fields.len() == values.len() => {
            fields.iter().zip(values).try_for_each(|(field, value)| write(field.data_type(), value, out))?;
        }
        _ => return Err(value.mismatch(data_type)),
    }
    Ok(())
}

fn write_number(number: Decimal, out: &mut Vec<u8>) {
    if number.unscaled() == 0 {
        return out.push(ZERO);
    }
    let digits = number.unscaled().unsigned_abs().to_string();
    let (sign, flip) = if number.unscaled() < 0 { (NEGATIVE, 0xff) } else { (POSITIVE, 0) };
    let exponent = 128 + digits.len() as u8 - number.scale();
    out.push(sign);
    out.extend(
        [exponent].into_iter().chain(digits.trim_end_matches('0').bytes()).chain([0]).map(|byte| byte ^ flip),
    );
}

/// The two zeros are one key, and so are all NaNs, which sort last.
fn write_float(number: f64, out: &mut Vec<u8>) {
    let bits = if number.is_nan() { f64::NAN.abs() } else { number + 0.0 }.to_bits();
    out.extend(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }.to_be_bytes());
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    for piece in bytes.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(piece);
        out.extend(piece.ends_with(&[0]).then_some(0xff));
    }
    out.extend([0, 0]);
}

/// Reads what [`write()`] appended.
pub fn read(data_type: &Type, input: &mut DataInput<'_>) -> Result<Value<'static>> {
    if !input.bool()? {
        return Ok(Value::Null);
    }
    let moment = |input: &mut DataInput<'_>| {
        Timestamp::from_nanos(i128::from(input.i64()? ^ i64::MIN) << 64 | i128::from(input.i64()? as u64))
    };
    let float = |bits: i64| f64::from_bits(if bits < 0 { bits ^ i64::MIN } else { !bits } as u64);
    let string = |input: &mut DataInput<'_>| String::from_utf8(read_bytes(input)?).map_err(Error::corrupt);
    Ok(match data_type {
        Type::Bool => Value::Bool(input.bool()?),
        // A join's keys may come from a table of another scale, so one that does not fit keeps its own.
        &Type::Decimal { precision, scale } => read_number(input)
            .map(|number| Value::Decimal(number.rescale(precision, scale).unwrap_or(number)))?,
        _ if data_type.is_integer() => match read_number(input)? {
            number if let (0, Ok(whole)) = (number.scale(), number.unscaled().try_into()) => {
                Value::Int(whole)
            }
            number => Value::Decimal(number),
        },
        Type::Float32 => Value::Float32(float(input.i64()?) as f32),
        Type::Float64 => Value::Float64(float(input.i64()?)),
        Type::String => Value::String(string(input)?.into()),
        Type::Any => json::read_plain(&string(input)?, data_type)?.into_owned(),
        Type::Bytes => Value::Bytes(read_bytes(input)?.into()),
        Type::Date => Value::Date(Date::from_days((input.i32()? ^ i32::MIN).into())?),
        Type::Time => Value::Time(Time::from_nanos(input.i64()? ^ i64::MIN)?),
        Type::Timestamp => Value::Timestamp(moment(input)?),
        Type::Instant => Value::Instant(moment(input)?),
        Type::List(item) => Value::List(read_items(input, |input| read(item, input))?),
        Type::Map(key, value) => {
            Value::Map(read_items(input, |input| Ok((read(key, input)?, read(value, input)?)))?)
        }
        Type::Row(fields) => Value::Row(
            fields.clone(),
            fields.iter().map(|field| read(field.data_type(), input)).collect::<Result<_>>()?,
        ),
        _ => return Err(Error::corrupt(format!("a key holds a value of the type {data_type}"))),
    })
}

fn read_items<T>(
    input: &mut DataInput<'_>,
    read_item: impl Fn(&mut DataInput<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while input.bool()? {
        items.push(read_item(input)?);
    }
    Ok(items)
}

fn read_number(input: &mut DataInput<'_>) -> Result<Decimal> {
    let (sign, flip) = match input.u8()? {
        ZERO => return Ok(0.into()),
        NEGATIVE => ("-", 0xff),
        _ => ("", 0),
    };
    let exponent = i32::from(input.u8()? ^ flip) - 128;
    let count = input.remaining().iter().position(|&byte| byte == flip).unwrap_or(input.remaining().len());
    let digits = input.take(count + 1)?[..count].iter().map(|byte| byte ^ flip);
    // Whole numbers are the commonest, and need no text.
    if (count as i32..=18).contains(&exponent)
        && count > 0
        && digits.clone().all(|digit| digit.is_ascii_digit())
    {
        let number = digits.fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
        let number = number * 10_i64.pow(exponent as u32 - count as u32);
        return Ok(if sign.is_empty() { number } else { -number }.into());
    }
    format!("{sign}.{}e{exponent}", String::from_iter(digits.map(char::from))).parse()
}

fn read_bytes(input: &mut DataInput<'_>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        match input.u8()? {
            0 if input.u8()? == 0 => return Ok(bytes),
            byte => bytes.push(byte),
        }
    }
}
