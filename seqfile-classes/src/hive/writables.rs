//! Hive's own Writables.

use seqfile_core::class::{DataInput, DataOutput, Serialization};
use seqfile_core::model::{Date, Decimal, Timestamp, Type, Value};
use seqfile_core::{Class, Error, Result};

/// The type of a decimal whose precision nobody declared. Such values keep their own scale where they can.
pub(crate) const ANY_DECIMAL: Type = Type::Decimal { precision: 38, scale: 18 };

const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub(crate) fn classes() -> Vec<Class> {
    let name = |short: &str| format!("org.apache.hadoop.hive.{short}");
    let alias = |short: &str, hadoops: &str| Class::named(hadoops).with_name(&name(short));
    vec![
        alias("ql.exec.ByteWritable", "ByteWritable"),
        alias("ql.io.HiveKey", "BytesWritable"),
        alias("serde2.io.ByteWritable", "ByteWritable"),
        alias("serde2.io.ShortWritable", "ShortWritable"),
        alias("serde2.io.DoubleWritable", "DoubleWritable"),
        alias("serde2.io.HiveVarcharWritable", "Text"),
        alias("serde2.io.HiveCharWritable", "Text"),
        alias("serde2.io.DateWritable", "VIntWritable").with_meaning(HiveDate),
        alias("serde2.io.DateWritableV2", "VIntWritable").with_meaning(HiveDate),
        Class::new(&name("serde2.io.HiveDecimalWritable"), HiveDecimal(ANY_DECIMAL)),
        Class::new(&name("serde2.io.TimestampWritable"), HiveTimestamp),
        Class::new(&name("serde2.io.TimestampWritableV2"), HiveTimestamp),
    ]
}

struct HiveDate;

impl Serialization for HiveDate {
    fn data_type(&self) -> Type {
        Type::Date
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        Date::from_days(input.vlong()?).map(Value::Date)
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Value::Date(date) = value else { return Err(value.mismatch("a date")) };
        out.put_vlong(date.days().into());
        Ok(())
    }
}

/// Holds the declared type.
pub(crate) struct HiveDecimal(pub Type);

impl Serialization for HiveDecimal {
    fn data_type(&self) -> Type {
        self.0.clone()
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        read_decimal(input).map(Value::Decimal)
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Value::Decimal(number) = value else { return Err(value.mismatch("a decimal")) };
        // Hive stores no zeros at the end of a fraction, and as few bytes as hold the sign.
        let shortest = (0..=number.scale())
            .find_map(|scale| number.rescale(Decimal::MAX_PRECISION, scale).ok())
            .unwrap_or(*number);
        let unscaled = shortest.unscaled();
        let sign_bits = if unscaled < 0 { unscaled.leading_ones() } else { unscaled.leading_zeros() };
        out.put_vlong(shortest.scale().into());
        out.put_text(&unscaled.to_be_bytes()[(sign_bits as usize - 1) / 8..]);
        Ok(())
    }
}

/// A scale, and the unscaled value in two's complement.
pub(super) fn read_decimal(input: &mut DataInput<'_>) -> Result<Decimal> {
    let scale = input.vint()?;
    let bytes = input.text_bytes()?;
    let (&first, rest) = bytes
        .split_first()
        .filter(|_| bytes.len() <= 16)
        .ok_or_else(|| Error::corrupt("a decimal has 1 to 16 bytes"))?;
    Decimal::new(
        rest.iter().fold((first as i8).into(), |number: i128, &byte| number << 8 | i128::from(byte)),
        scale,
    )
}

struct HiveTimestamp;

impl Serialization for HiveTimestamp {
    fn data_type(&self) -> Type {
        Type::Timestamp
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        read_timestamp(input).map(Value::Timestamp)
    }

    fn write(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Value::Timestamp(moment) = value else { return Err(value.mismatch("a timestamp")) };
        let seconds = moment.nanos().div_euclid(NANOS_PER_SECOND) as i64;
        let high = seconds >> 31;
        let reversed = reverse_digits(moment.nanos().rem_euclid(NANOS_PER_SECOND) as i64);

        let has_more = high != 0 || reversed != 0;
        out.extend((seconds as u32 & 0x7fff_ffff | u32::from(has_more) << 31).to_be_bytes());
        if has_more {
            out.put_vlong(if high == 0 { reversed } else { !reversed });
        }
        if high != 0 {
            out.put_vlong(high);
        }
        Ok(())
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        read_timestamp(input).map(|moment| super::write_timestamp(out, moment))
    }
}

/// The low 31 bits of the seconds. Their top bit announces the nanoseconds, whose sign announces the high bits.
pub(super) fn read_timestamp(input: &mut DataInput<'_>) -> Result<Timestamp> {
    let low = input.i32()?;
    let fraction = if low < 0 { input.vlong()? } else { 0 };
    let (reversed, high) = if fraction < 0 { (!fraction, input.vlong()?) } else { (fraction, 0) };
    let seconds = i128::from(high) << 31 | i128::from(low & i32::MAX);
    Timestamp::from_nanos(seconds * NANOS_PER_SECOND + i128::from(reverse_digits(reversed)))
}

/// Reverses a number of nine digits, leading zeros included.
fn reverse_digits(number: i64) -> i64 {
    (0..9).fold((0, number), |(reversed, rest), _| (reversed * 10 + rest % 10, rest / 10)).0
}
