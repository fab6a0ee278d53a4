//! The types that hold no other type.

use seqfile_core::class::{DataInput, DataOutput, Serialization, unzigzag};
use seqfile_core::model::{Timestamp, Type, Value};
use seqfile_core::{Class, Error, Registry, Result};

use super::shape::width;
use crate::hive::writables;
use crate::known::read_leb;
use crate::spec::TypeName;

pub(super) const CHOICES: &str = "boolean, byte, ubyte, short, ushort, char, int, long, vint, vlong, varint, varlong, \
    uvarint, uvarlong, float, double, millis, text, utf, bytes, decimal(P,S), array<T>, map<K,V>, struct<NAME:T>, \
    optional<T>, enum<T>{NAMES}, gzip<T>, or a known class";

/// The class that a type stands for.
pub(super) fn class(data_type: &TypeName<'_>, registry: &Registry) -> Result<Class> {
    let own = |scalar: Scalar| Ok(Class::new(&data_type.name, scalar));
    let name = match data_type.name.as_str() {
        _ if !data_type.parts.is_empty() => return Err(data_type.unknown(CHOICES)),
        "decimal" => {
            let decimal = data_type.decimal(writables::ANY_DECIMAL)?;
            return Ok(Class::new("decimal", writables::HiveDecimal(decimal)));
        }
        "utf" => return own(Scalar::Utf),
        "ubyte" => return own(Scalar::UnsignedByte),
        "ushort" => return own(Scalar::UnsignedShort),
        // Hive's `char(10)` is another thing.
        "char" if data_type.sizes.is_empty() => return own(Scalar::Char),
        "millis" => return own(Scalar::Millis),
        "varint" => return own(Scalar::Varint { bits: 32, is_zigzag: true }),
        "varlong" => return own(Scalar::Varint { bits: 64, is_zigzag: true }),
        "uvarint" => return own(Scalar::Varint { bits: 32, is_zigzag: false }),
        "uvarlong" => return own(Scalar::Varint { bits: 64, is_zigzag: false }),
        "boolean" | "bool" => "BooleanWritable",
        "byte" | "tinyint" => "ByteWritable",
        "short" | "smallint" => "ShortWritable",
        "int" | "integer" => "IntWritable",
        "long" | "bigint" => "LongWritable",
        "vint" => "VIntWritable",
        "vlong" => "VLongWritable",
        "float" => "FloatWritable",
        "double" => "DoubleWritable",
        "text" | "string" => "Text",
        "utf8" => "UTF8",
        "bytes" | "binary" => "BytesWritable",
        _ => data_type.word.text,
    };
    Some(registry.class(name)).filter(Class::is_known).ok_or_else(|| data_type.unknown(CHOICES))
}

/// `class` with -1 for null, if it can hold -1.
pub(super) fn nullable(class: Class) -> Option<Class> {
    let minus_one = match class.data_type() {
        Type::Instant => Value::Instant(Timestamp::from_millis(-1).ok()?),
        other => width(&other).map(|_| Value::Int(-1))?,
    };
    class.encode(&minus_one, &mut Vec::new()).ok()?;
    Some(Class::new("nullable", Nullable { class, minus_one }))
}

struct Nullable {
    class: Class,
    minus_one: Value<'static>,
}

impl Serialization for Nullable {
    fn data_type(&self) -> Type {
        self.class.data_type()
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        self.class.read(input).map(|value| if value == self.minus_one { Value::Null } else { value })
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Null => self.class.encode(&self.minus_one, out),
            _ if *value == self.minus_one => Err(value.mismatch("a number where -1 is null")),
            _ => self.class.encode(value, out),
        }
    }
}

/// What Java reads with one call, though Hadoop has no Writable for it.
#[derive(Clone, Copy)]
enum Scalar {
    Utf,
    UnsignedByte,
    UnsignedShort,
    Char,
    Millis,
    /// Seven bits a byte, from the lowest, as Mahout and Giraph write them.
    Varint {
        bits: u32,
        is_zigzag: bool,
    },
}

impl Serialization for Scalar {
    fn data_type(&self) -> Type {
        match self {
            Self::Utf | Self::Char => Type::String,
            Self::UnsignedByte => Type::Int16,
            Self::UnsignedShort | Self::Varint { bits: 32, .. } => Type::Int32,
            Self::Varint { .. } => Type::Int64,
            Self::Millis => Type::Instant,
        }
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        Ok(match *self {
            Self::Utf => Value::String(input.utf()?),
            Self::UnsignedByte => Value::Int(input.u8()?.into()),
            Self::UnsignedShort => Value::Int(input.u16()?.into()),
            Self::Char => {
                let half = || Error::value("the char is half of a surrogate pair").hint("read it as ushort");
                Value::String(char::from_u32(input.u16()?.into()).ok_or_else(half)?.to_string().into())
            }
            Self::Millis => Value::Instant(Timestamp::from_millis(input.i64()?)?),
            Self::Varint { bits, is_zigzag } => {
                let stored = read_leb(input)?;
                if stored > u64::MAX >> (64 - bits) {
                    return Err(Error::corrupt(format!("a varint has more than {bits} bits")));
                }
                let number = if is_zigzag { unzigzag(stored) } else { stored as i64 };
                Value::Int(if bits == 32 { (number as i32).into() } else { number })
            }
        })
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let misfit = |name: &str| value.mismatch(name);
        match (*self, value) {
            (Self::Utf, Value::String(text)) => out.put_utf(text)?,
            (Self::Utf, _) => return Err(misfit("utf")),
            (Self::UnsignedByte, &Value::Int(n)) => out.push(n.try_into().map_err(|_| misfit("ubyte"))?),
            (Self::UnsignedShort, &Value::Int(n)) => {
                out.extend(u16::try_from(n).map_err(|_| misfit("ushort"))?.to_be_bytes());
            }
            (Self::Char, Value::String(text)) => match text.encode_utf16().collect::<Vec<_>>()[..] {
                [unit] => out.extend(unit.to_be_bytes()),
                _ => return Err(misfit("char")),
            },
            (Self::Millis, Value::Instant(instant)) if instant.nanos() % 1_000_000 == 0 => {
                let millis = i64::try_from(instant.nanos() / 1_000_000).map_err(|_| misfit("millis"))?;
                out.extend(millis.to_be_bytes());
            }
            (Self::Varint { bits, is_zigzag }, &Value::Int(n)) if bits == 64 || i32::try_from(n).is_ok() => {
                let stored = if is_zigzag { (n << 1) ^ (n >> 63) } else { n };
                prost::encoding::encode_varint(stored as u64 & u64::MAX >> (64 - bits), out);
            }
            _ => return Err(value.mismatch(self.data_type())),
        }
        Ok(())
    }
}
