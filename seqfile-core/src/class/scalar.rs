//! Hadoop's Writables that hold no other Writable.

use super::data::{self, DataInput, DataOutput};
use crate::model::{Type, Value, java};
use crate::{Result, vint};

/// They are an enum rather than [`Serialization`](super::Serialization)s so that hot loops inline them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    VInt,
    VLong,
    Float,
    Double,
    Text,
    Utf8,
    Bytes,
    Md5,
}

impl Scalar {
    /// Each with its class's name in `org.apache.hadoop.io`.
    pub const ALL: [(Self, &str); 14] = [
        (Self::Null, "NullWritable"),
        (Self::Boolean, "BooleanWritable"),
        (Self::Byte, "ByteWritable"),
        (Self::Short, "ShortWritable"),
        (Self::Int, "IntWritable"),
        (Self::Long, "LongWritable"),
        (Self::VInt, "VIntWritable"),
        (Self::VLong, "VLongWritable"),
        (Self::Float, "FloatWritable"),
        (Self::Double, "DoubleWritable"),
        (Self::Text, "Text"),
        (Self::Utf8, "UTF8"),
        (Self::Bytes, "BytesWritable"),
        (Self::Md5, "MD5Hash"),
    ];

    pub fn data_type(self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Boolean => Type::Bool,
            Self::Byte => Type::Int8,
            Self::Short => Type::Int16,
            Self::Int | Self::VInt => Type::Int32,
            Self::Long | Self::VLong => Type::Int64,
            Self::Float => Type::Float32,
            Self::Double => Type::Float64,
            Self::Text | Self::Utf8 => Type::String,
            Self::Bytes | Self::Md5 => Type::Bytes,
        }
    }

    /// Passes over one value, and gives its bytes without any length in front.
    #[inline]
    pub fn content<'a>(self, input: &mut DataInput<'a>) -> Result<&'a [u8]> {
        match self {
            Self::Text => input.text_bytes(),
            Self::Bytes => input.bytes(),
            Self::Utf8 => input.utf_bytes(),
            Self::Null => input.take(0),
            Self::Boolean | Self::Byte => input.take(1),
            Self::Short => input.take(2),
            Self::Int | Self::Float => input.take(4),
            Self::Long | Self::Double => input.take(8),
            Self::Md5 => input.take(16),
            Self::VInt | Self::VLong => {
                if self == Self::VInt {
                    input.clone().vint()?;
                }
                input.take(input.remaining().first().map_or(1, |&first| vint::size(first)))
            }
        }
    }

    /// The content of `bytes` if they are a well-formed value of one of the commonest kinds.
    /// `None` decides nothing: the caller goes on to [`content`](Self::content).
    #[inline(always)]
    pub fn quick_content(self, bytes: &[u8]) -> Option<&[u8]> {
        match (self, bytes) {
            (Self::Text, &[first, ..]) => {
                // A length from 128 to 255 has a byte in front. Rows often lie on both sides, so that takes no branch.
                let (&length, content) = bytes.get(usize::from(first == 0x8f)..)?.split_first()?;
                (u8::from(first < 0x80) + u8::from(first == 0x8f) > 0 && usize::from(length) == content.len())
                    .then_some(content)
            }
            (Self::Long, [_, _, _, _, _, _, _, _]) | (Self::Int, [_, _, _, _]) | (Self::Null, []) => {
                Some(bytes)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn read<'a>(self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Boolean => Value::Bool(input.bool()?),
            Self::Byte => Value::Int(input.i8()?.into()),
            Self::Short => Value::Int(input.i16()?.into()),
            Self::Int => Value::Int(input.i32()?.into()),
            Self::Long => Value::Int(input.i64()?),
            Self::VInt => Value::Int(input.vint()?.into()),
            Self::VLong => Value::Int(input.vlong()?),
            Self::Float => Value::Float32(input.f32()?),
            Self::Double => Value::Float64(input.f64()?),
            Self::Text => Value::String(input.text()?.into()),
            Self::Utf8 => Value::String(input.utf()?),
            Self::Bytes | Self::Md5 => Value::Bytes(self.content(input)?.into()),
        })
    }

    /// Java's `toString`.
    #[inline]
    pub fn read_text(self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Null => out.extend_from_slice(b"(null)"),
            Self::Text => java::write_lossy(out, input.text_bytes()?),
            Self::Bytes => java::write_spaced_hex(out, input.bytes()?),
            Self::Md5 => super::write_hex(out, input.take(16)?),
            Self::Utf8 => {
                let text = java::decode_utf(input.utf_bytes()?, Some('?')).ok_or_else(data::not_utf8)?;
                out.extend_from_slice(text.as_bytes());
            }
            _ => self.read(input)?.write_plain(out),
        }
        Ok(())
    }

    /// Serializes `value`, if this class holds it unchanged.
    pub fn write(self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let misfit = || value.mismatch(Self::ALL[self as usize].1);
        match (self, value) {
            (Self::Null, Value::Null) => {}
            (Self::Boolean, Value::Bool(flag)) => out.push(u8::from(*flag)),
            (Self::Byte, Value::Int(n)) => out.extend(i8::try_from(*n).map_err(|_| misfit())?.to_be_bytes()),
            (Self::Short, Value::Int(n)) => {
                out.extend(i16::try_from(*n).map_err(|_| misfit())?.to_be_bytes())
            }
            (Self::Int, Value::Int(n)) => out.extend(i32::try_from(*n).map_err(|_| misfit())?.to_be_bytes()),
            (Self::Long, Value::Int(n)) => out.extend(n.to_be_bytes()),
            (Self::VInt, Value::Int(n)) => out.put_vlong(i32::try_from(*n).map_err(|_| misfit())?.into()),
            (Self::VLong, Value::Int(n)) => out.put_vlong(*n),
            (Self::Float, Value::Float32(x)) => out.extend(x.to_be_bytes()),
            (Self::Float, Value::Float64(x)) if x.is_nan() || f64::from(*x as f32) == *x => {
                out.extend((*x as f32).to_be_bytes());
            }
            (Self::Float, Value::Int(n)) if *n as f32 as i128 == i128::from(*n) => {
                out.extend((*n as f32).to_be_bytes())
            }
            (Self::Double, Value::Float32(x)) => out.extend(f64::from(*x).to_be_bytes()),
            (Self::Double, Value::Float64(x)) => out.extend(x.to_be_bytes()),
            (Self::Double, Value::Int(n)) if *n as f64 as i128 == i128::from(*n) => {
                out.extend((*n as f64).to_be_bytes())
            }
            (Self::Text, Value::String(text)) => out.put_text(text.as_bytes()),
            (Self::Text, Value::Bytes(bytes)) => out.put_text(bytes),
            (Self::Utf8, Value::String(text)) => data::put_utf_bytes(out, &java::encode_utf(text, false))?,
            (Self::Bytes, Value::String(text)) => out.put_bytes(text.as_bytes())?,
            (Self::Bytes, Value::Bytes(bytes)) => out.put_bytes(bytes)?,
            (Self::Md5, Value::Bytes(bytes)) if bytes.len() == 16 => out.extend_from_slice(bytes),
            _ => return Err(misfit()),
        }
        Ok(())
    }
}
